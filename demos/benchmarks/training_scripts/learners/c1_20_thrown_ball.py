"""Practical 2: recover h0, v0 and g from the heights of a thrown ball."""

import random

from engine_edges import Node

random.seed(7)
HALF = Node(0.5)
times = [0.25 * i for i in range(7)]
heights = [1.5 + 8 * t - 4.905 * t * t + random.gauss(0, 0.05) for t in times]
guess = {"h0": Node(0.0), "v0": Node(1.0), "g": Node(1.0)}


def height(t):
    return guess["h0"] + guess["v0"] * t - HALF * guess["g"] * t * t


rate, decay = 0.2, 0.9
for step in range(1, 1126):
    loss = sum((height(t) - h) ** 2 for t, h in zip(times, heights, strict=True)) / 7
    loss.backward()
    for p in guess.values():
        p.value -= rate * p.gradient
        p.gradient = 0.0
    if step % 90 == 0:
        rate /= decay
    if step == 1 or step % 75 == 0:
        print(f"step {step:4d}  loss {loss.value:.5g}")
print({k: round(p.value, 2) for k, p in guess.items()})
