import random

from engine_closure import Value

random.seed(4)
H, KEEP = 8, 0.8
points = [[random.uniform(-1, 1), random.uniform(-1, 1)] for _ in range(40)]
data = [(p, 1 if p[0] * p[1] > 0 else -1) for p in points]
W = [
    [Value(random.gauss(0, 1)), Value(random.gauss(0, 1)), Value(0.1)] for _ in range(H)
]
V = [Value(random.gauss(0, 0.3)) for _ in range(H)]
params = [w for row in W for w in row] + V


def score(x, training):
    h = [(a * x[0] + b * x[1] + c).relu() for a, b, c in W]
    if training:
        h = [v * Value((random.random() < KEEP) / KEEP) for v in h]
    return sum(v * u for v, u in zip(V, h, strict=True))


def logistic(s, y):
    return (1 + (-y * s).exp()).log()


for step in range(1501):
    x, y = random.choice(data)
    loss = logistic(score(x, True), y)
    for p in params:
        p.grad = 0.0
    loss.backward()
    for p in params:
        p.data -= 0.06 * p.grad
    if step % 250 == 0:
        full = sum(logistic(score(x, False), y).data for x, y in data) / len(data)
        print(f"{step}: this row {loss.data:.3f}, all rows {full:.3f}")
