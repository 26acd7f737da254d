import random

from micrograd.nn import Neuron

random.seed(0)
X = [[random.gauss(0, 1) for _ in range(3)] for _ in range(15)]
Y = [a - 2 * b + 0.3 * c + 1 + random.gauss(0, 0.1) for a, b, c in X]


def trial(lr, steps=35):
    unit = Neuron(3, nonlin=False)
    for _ in range(steps):
        unit.zero_grad()
        loss = sum((unit(x) - y) ** 2 for x, y in zip(X, Y, strict=True)) / len(X)
        loss.backward()
        for p in unit.parameters():
            p.data -= lr * p.grad
        yield loss.data


curves = {lr: list(trial(lr)) for lr in (0.2, 0.08, 0.03)}
for lr, curve in curves.items():
    print(lr, [round(v, 3) for v in curve[::8]])
