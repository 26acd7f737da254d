"""Programs to step backwards through. The tests know their line numbers."""

LOOP = """from tinygrad_nn import Value
def cell(h, x):
    z = w * h + u * x
    return z.tanh()
w, u = Value(0.3), Value(0.8)
h = 0.0
for x in [1.0, -0.5, 2.0]:
    h = cell(h, x) * 1
loss = (h - 0.5) ** 2
loss.backward()
print("the end", w.grad.hex(), u.grad.hex())
"""

RECURSION = """from tinygrad_nn import Value
def power(x, n):
    if n == 1:
        return x * 1
    rest = power(x, n - 1)
    return rest * x
x = Value(2.0)
y = power(x, 3)
y.backward()
"""

MODULE = """from tinygrad_nn import Value, nn
class Decay(nn.Module):
    def __init__(self):
        self.rate = Value(0.5)
        self.state = 8.0
    def forward(self, x):
        self.state = self.rate * self.state + x
        return self.state
model = Decay()
for x in [1, 2, 3]:
    y = model(x)
y.backward()
"""

FOLLOWED = """from micrograd.engine import Value
class Line:
    def __init__(self):
        self.w = [Value(2.0), Value(-1.0)]
    def __call__(self, x):
        return self.w[0] * x + self.w[1]
lines = [Line()]
for step in range(3):
    loss = 0
    for x in [1.0, 3.0]:
        loss = loss + lines[0](x) ** 2
    for p in lines[0].w:
        p.grad = 0
    loss.backward()
    for p in lines[0].w:
        p.data -= 0.015625 * p.grad
print("the end", [(p.data, p.grad) for p in lines[0].w])
"""

UNDEFINED = """from tinygrad_nn import Value
def norm(v):
    squares = sum(a * a for a in v)
    return squares.sqrt()
w = Value(2.0)
for step in range(4):
    loss = norm([w - step]) + 1
    loss.backward()
"""

CELLS = [
    """from tinygrad_nn import Value, debug_backward, track_source

def cell(h, x):
    z = w * h + u * x
    return z.tanh()""",
    """with track_source():
    w, u = Value(0.3), Value(0.8)
    h = 0.0
    for x in [1.0, -0.5, 2.0]:
        h = cell(h, x)
    loss = (h - 0.5) ** 2

debug_backward(loss)""",
]

# JupyterLab's commands that lead into the second turn's call, and where each stops.
INTO_THE_SECOND_TURN = [
    ("notebook:run-all-cells", "backward of <module>.*:6$"),
    ("debugger:next", "backward of <module>.*:5$"),
    ("debugger:next", "backward of <module>.*:4$"),
    ("debugger:next", "backward of <module>.*:5$"),
    ("debugger:stepIn", "backward of cell.*:5$"),
    ("debugger:next", "backward of cell.*:4$"),
]
