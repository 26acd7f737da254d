"""Draw a map from a table of distances, one random pair of towns at a time."""

import math
import random

from tinygrad_nn import Value

random.seed(6)
N = 25
truth = [(random.uniform(0, 3), random.uniform(0, 3)) for _ in range(N)]
miles = [[math.dist(a, b) for b in truth] for a in truth]
pos = [[Value(random.gauss(0, 1)), Value(random.gauss(0, 1))] for _ in range(N)]

for step in range(2000):
    i, j = random.randrange(N), random.randrange(N)
    d = ((pos[i][0] - pos[j][0]) ** 2 + (pos[i][1] - pos[j][1]) ** 2).sqrt()
    loss = (d - miles[i][j]) ** 2
    if step % 10 == 0:
        print(step, round(loss.data, 4))
    loss.backward()
    for p in pos[i] + pos[j]:
        p.data -= 0.1 * p.grad
        p.grad = 0.0
