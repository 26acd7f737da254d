# Update: it does work, I only had to wait longer.
import random

from engine_edges import Node

random.seed(1)
table = [
    ([Node(a), Node(b)], Node(float(a != b))) for a in (0.0, 1.0) for b in (0.0, 1.0)
]
hidden = [[Node(random.uniform(-1, 1)) for _ in range(3)] for _ in range(3)]
output = [Node(random.uniform(-1, 1)) for _ in range(4)]
weights = output + [w for n in hidden for w in n]


def fire(ws, xs):
    return sum((ws[i] * x for i, x in enumerate(xs)), ws[-1]).sigmoid()


for epoch in range(1000):
    error = 0
    for x, y in table:
        loss = (fire(output, [fire(n, x) for n in hidden]) - y) ** 2
        for w in weights:
            w.gradient = 0
        loss.backward()
        for w in weights:
            w.value -= 0.7 * w.gradient
        error += loss.value
    if epoch % 100 == 0:
        print(epoch, error / 4)
