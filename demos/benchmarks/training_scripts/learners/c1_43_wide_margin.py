# My loss is exactly 0.0 after a few epochs, is that a bug?
import random

from micrograd.engine import Value

random.seed(15)
data = []
for i in range(24):
    side = 1 if i % 2 else -1
    data.append(
        ([Value(random.gauss(side, 0.25)), Value(random.gauss(-side, 0.25))], side)
    )
w1, w2, b = Value(0.0), Value(0.0), Value(0.0)
MARGIN = Value(1.0)

for epoch in range(60):
    total = 0
    for (x1, x2), side in data:
        loss = (MARGIN - side * (w1 * x1 + w2 * x2 + b)).relu()
        w1.grad = w2.grad = b.grad = 0
        loss.backward()
        for p in (w1, w2, b):
            p.data -= 0.03 * p.grad
        total += loss.data
    if epoch % 6 == 0:
        print("epoch", epoch, "loss", total / len(data))
