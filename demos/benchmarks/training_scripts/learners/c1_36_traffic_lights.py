"""Model answer: three-way softmax regression on colours."""

import random

from tinygrad_nn import Value, dot, losses, softmax

random.seed(19)
colours = [(1, 0, 0), (1, 0.7, 0), (0, 1, 0.2)]
data = [
    ([random.gauss(c, 0.1) for c in rgb], k)
    for k, rgb in enumerate(colours)
    for _ in range(7)
]
W = [[Value(0.0) for _ in range(3)] for _ in range(3)]
b = [Value(0.0) for _ in range(3)]
params = b + [w for row in W for w in row]

for epoch in range(80):
    for p in params:
        p.grad = 0.0
    total = 0.0
    for x, k in data:
        probs = softmax([dot(W[c], x, b[c]) for c in range(3)])
        loss = losses.log_loss(probs, k)
        loss.backward()
        total += loss.data
    for p in params:
        p.data -= 1.0 * p.grad / len(data)
    if epoch % 10 == 0:
        print(epoch, round(total / len(data), 4))
