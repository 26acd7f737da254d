# Posting my whole script. The loss goes down for a bit and then wanders around??
import random

from micrograd.engine import Value
from micrograd.nn import MLP

random.seed(3)
rows = [[random.uniform(-1, 1), random.uniform(-1, 1)] for _ in range(10)]
xs = [[Value(a), Value(b)] for a, b in rows]
ys = [Value(0.8 * a - 0.5 * b + 0.3 * a * b) for a, b in rows]
net = MLP(2, [5, 1])

for k in range(120):
    preds = [net(x) for x in xs]
    loss = sum((p - y) ** 2 for p, y in zip(preds, ys, strict=True)) / len(ys)
    for p in net.parameters():
        p.grads = 0.0
    loss.backward()
    for p in net.parameters():
        p.data += -0.05 * p.grad
    if k % 10 == 0:
        print(k, loss.data)
