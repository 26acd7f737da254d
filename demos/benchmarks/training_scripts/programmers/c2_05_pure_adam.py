from functools import reduce
from random import Random
from typing import NamedTuple

from engine_lambda import Var, log, sigmoid


class Slot(NamedTuple):
    x: float
    m: float = 0.0
    v: float = 0.0


rng = Random(1)
points = [(rng.gauss(0, 1), rng.gauss(0, 1)) for _ in range(30)]
rows = [(a, b, a - b + rng.gauss(0, 0.6) > 0) for a, b in points]


def nll(u, v, c):
    chances = ((sigmoid(u * a + v * b + c), y) for a, b, y in rows)
    return -sum(log(p if y else 1 - p) for p, y in chances) / len(rows)


def adam(t, slot, g):
    m, v = 0.9 * slot.m + 0.1 * g, 0.999 * slot.v + 0.001 * g * g
    delta = (m / (1 - 0.9**t)) / ((v / (1 - 0.999**t)) ** 0.5 + 1e-8)
    return Slot(slot.x - 0.1 * delta, m, v)


def step(slots, t):
    leaves = [Var(s.x) for s in slots]
    loss = nll(*leaves)
    loss.backward()
    if t % 10 == 1:
        print(t, loss.value)
    return [adam(t, s, x.gradient) for s, x in zip(slots, leaves, strict=True)]


reduce(step, range(1, 81), [Slot(0.0)] * 3)
