# micrograd has no tanh so I added one. Loss stops improving really early.
import math
import random

from micrograd.engine import Value
from micrograd.nn import Layer

random.seed(4)


def tanh(z):
    return Value(math.tanh(z.data))


hidden = Layer(1, 6, nonlin=False)
head = Layer(6, 1, nonlin=False)
params = hidden.parameters() + head.parameters()
points = [(x / 3, math.sin(2 * x / 3)) for x in range(-6, 7)]

for i in range(100):
    loss = Value(0)
    for x, y in points:
        out = head([tanh(z) for z in hidden([x])])
        loss = loss + (out - y) ** 2
    loss = loss / len(points)
    loss.backward()
    for p in params:
        p.data -= 0.1 * p.grad
        p.grad = 0
    if i % 10 == 0:
        print("step", i, "loss", loss.data)
