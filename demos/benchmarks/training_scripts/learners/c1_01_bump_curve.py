"""Homework 3: a sum of tanh units that fits a bump. Must be reproducible."""

import math
import random

from engine_closure import Value

SEED = 42


class Unit:
    def __init__(self):
        rng = random.Random(SEED)
        self.w = Value(rng.uniform(-2, 2))
        self.b = Value(rng.uniform(-1, 1))
        self.out = Value(rng.uniform(-1, 1))

    def __call__(self, x):
        return self.out * (self.w * x + self.b).tanh()


units = [Unit() for _ in range(5)]
offset = Value(0.0)
params = [offset] + [p for u in units for p in (u.w, u.b, u.out)]
data = [(i / 4, math.exp(-((i / 4) ** 2))) for i in range(-8, 9)]
picker = random.Random(SEED)


def cost(rows):
    return sum((sum(u(x) for u in units) + offset - y) ** 2 for x, y in rows) / len(
        rows
    )


for step in range(300):
    loss = cost(picker.sample(data, 6))
    loss.backward()
    for p in params:
        p.data -= 0.05 * p.grad
    for p in params:
        p.grad = 0.0
    if step % 30 == 0:
        print(step, round(cost(data).data, 4))
