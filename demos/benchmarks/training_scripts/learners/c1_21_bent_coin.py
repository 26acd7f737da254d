"""Exercise 7: maximum likelihood for a coin whose bias depends on its tilt."""

import math
import random

from engine_edges import Node

random.seed(9)
flips = []
for _ in range(30):
    tilt = random.uniform(-2, 2)
    flips.append((tilt, random.random() < 1 / (1 + math.exp(-2 * tilt - 0.5))))

a, b = Node(0.0), Node(0.0)
for step in range(200):
    log_likelihood = Node(0.0)
    for tilt, heads in flips:
        p = (a * tilt + b).sigmoid()
        log_likelihood += (p if heads else 1 - p).log()
    a.gradient = b.gradient = 0.0
    log_likelihood.backward()
    a.value += 0.02 * a.gradient
    b.value += 0.02 * b.gradient
    if step % 20 == 0:
        print(step, "loss", round(-log_likelihood.value / len(flips), 4))
