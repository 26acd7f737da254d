import math
from random import Random

from engine_lambda import Var, mul, square, tanh

rng = Random(4)
H, SPAN = 4, 8
cell = [[Var(rng.gauss(0, 0.4)) for _ in range(H + 2)] for _ in range(H)]
readout = [Var(rng.gauss(0, 0.4)) for _ in range(H)]
weights = [w for row in [*cell, readout] for w in row]


def inner(ws, xs):
    return sum(map(mul, ws, xs))


def signal(t):
    return 0.8 * math.sin(0.6 * t)


state = [Var(0.0) for _ in range(H)]
for window in range(90):
    loss = 0.0
    for t in range(window * SPAN, (window + 1) * SPAN):
        state = [tanh(inner(row, [*state, signal(t), 1.0])) for row in cell]
        loss = loss + square(inner(readout, state) - signal(t + 1)) / SPAN
    loss.backward()
    for w in weights:
        w.value, w.gradient = w.value - 0.15 * w.gradient, 0.0
    state = [Var(h.value) for h in state]
    if window % 10 == 0:
        print(window, loss.value)
