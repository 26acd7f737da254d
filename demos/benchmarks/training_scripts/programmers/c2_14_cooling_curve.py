from itertools import accumulate
from math import exp as fexp
from random import Random

from engine_lambda import Var, exp, square

noise = Random(2)
readings = [(t / 4, 2 * fexp(-0.2 * t) + noise.gauss(0, 0.02)) for t in range(14)]


def objective(amplitude, rate):
    errors = (square(amplitude * exp(-rate * t) - y) for t, y in readings)
    return sum(errors) / len(readings)


def value_and_grad(f, values):
    args = tuple(map(Var, values))
    out = f(*args)
    out.backward()
    return out.value, tuple(a.gradient for a in args)


def axpy(a, xs, ys):
    return tuple(a * x + y for x, y in zip(xs, ys, strict=True))


def advance(values, n):
    loss, grads = value_and_grad(objective, values)
    if n % 5 == 0:
        print(n, round(loss, 5))
    return axpy(0.02, grads, values)


*_, final = accumulate(range(50), advance, initial=(1.2, 1.0))
print(final)
