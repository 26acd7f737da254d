"""Eight sigmoid layers with skip connections, or without, in plain + and *.

Run it to train it. To see a backward pass:
    tinygrad-nn demos/programs/residual.py -o residual.html
Without the skips:
    tinygrad-nn demos/programs/residual.py -o plain.html -- --no-skips
"""

import random
import sys

from tinygrad_nn import Value, optim

WIDTH, DEPTH, HAS_SKIPS = 4, 8, "--no-skips" not in sys.argv
random.seed(0)


def matrix(m, n):  # m rows of n weights
    return [[Value(random.gauss(0, n**-0.5)) for _ in range(n)] for _ in range(m)]


def times(rows, x):
    return [sum(w * v for w, v in zip(row, x, strict=True)) for row in rows]


def network(point):
    h = times(first, [*point, 1])
    for W in layers:
        change = [z.sigmoid() - 0.5 for z in times(W, h)]
        h = [a + b for a, b in zip(h, change, strict=True)] if HAS_SKIPS else change
    return times(last, h)[0]


first, last = matrix(WIDTH, 3), matrix(1, WIDTH)
layers = [matrix(WIDTH, WIDTH) for _ in range(DEPTH)]
optimizer = optim.SGD([w for W in (first, *layers, last) for r in W for w in r], lr=0.1)
XOR = {(-1, -1): -1, (-1, 1): 1, (1, -1): 1, (1, 1): -1}

for _ in range(400):
    errors = [(network(point) - target) ** 2 for point, target in XOR.items()]
    loss = sum(errors) / len(errors)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()

kind = "With" if HAS_SKIPS else "Without"
print(f"{kind} skips, the loss on XOR ends at {loss.data:.3f}.")
