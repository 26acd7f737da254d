"""Fit Newton's law of cooling. The rate is kept positive by learning its log."""

import math
import random

from tinygrad_nn import Value, mean

random.seed(3)
ROOM = Value(2.0)  # tens of degrees
readings = [(t, 2 + 7 * math.exp(-0.25 * t) + random.gauss(0, 0.03)) for t in range(8)]

log_k = Value(0.0)
start = Value(5.0)
k = log_k.exp()


def temperature(t):
    return ROOM + (start - ROOM) * (-k * t).exp()


for step in range(1000):
    loss = mean([(temperature(t) - temp) ** 2 for t, temp in readings])
    log_k.grad = start.grad = 0.0
    loss.backward()
    log_k.data -= 0.01 * log_k.grad
    start.data -= 0.01 * start.grad
    if step % 100 == 0:
        print(f"{step:4d}  loss={loss.data:.4f}  start={start.data:.2f}")
