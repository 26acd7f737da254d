import random
from functools import partial, reduce
from operator import add

from micrograd.nn import MLP

random.seed(5)
net = MLP(2, [6, 1])
points = [(random.uniform(-1, 1), random.uniform(-1, 1)) for _ in range(14)]
samples = [(p, p[0] * p[1]) for p in points]


def residual(f, sample):
    x, y = sample
    return (f(x) - y) ** 2


def clear(p):
    p.grad = 0.0


def descend(rate, p):
    p.data -= rate * p.grad


def step(history, _):
    map(clear, net.parameters())
    loss = reduce(add, map(partial(residual, net), samples)) / len(samples)
    loss.backward()
    list(map(partial(descend, 0.03), net.parameters()))
    return [*history, loss.data]


print(*reduce(step, range(60), [])[::6], sep="\n")
