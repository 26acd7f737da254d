"""A user's own classes and rules, which the pickles in this folder refer to by name."""

from tinygrad_nn import Op, Value, nn, ops


def cube_forward(x):
    return x**3


def cube_derivative(x):
    return ops.monomial(3, x, 2)


class Gated(nn.Module):
    def __init__(self):
        self.body = nn.MLP(2, [3, 1], Op("cube", cube_forward, cube_derivative), seed=0)
        self.gate = nn.Neuron(2, ops.sech, seed=1)
        self.squash = Op("squash", ops.tanh.forward, ops.tanh_derivative)
        self.scale = Value(0.5, label="mine")

    def __call__(self, x):
        return self.scale * self.squash(self.body(x)) * self.gate(x)


def ratio_top_derivative(a, b):
    return 1 / b


def ratio_bottom_derivative(a, b):
    return -a / b**2


def cube_formula(x):
    return 3 * x**2


class Remembering(nn.Module):
    """It has a `forward`, and keeps the graph of its last call."""

    def __init__(self):
        self.hidden = nn.Layer(2, 3, "maxout", seed=2)
        self.head = nn.MLP(3, [2, 2], Value.sin, seed=3)

    def forward(self, x):
        self.last = self.head(self.hidden(x))
        return self.last


class Keeping(nn.Module):
    """It keeps whatever it is given, as a notebook's model comes to."""

    def __init__(self):
        self.body = nn.MLP(2, [3, 1], "tanh", seed=4)
        self.gates = {"out": Value(0.75)}

    def forward(self, x):
        return self.gates["out"] * self.body(x)
