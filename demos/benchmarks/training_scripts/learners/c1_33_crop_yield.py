# Copied from my notebook cells. The loss prints the same number every time.
import random

from micrograd.nn import MLP

random.seed(21)

# cell 1
xs = [[random.uniform(-1, 1) for _ in range(3)] for _ in range(8)]
ys = [rain + 0.5 * sun - 0.7 * pests for rain, sun, pests in xs]

# cell 2
model = MLP(3, [4, 1])
ypred = [model(x) for x in xs]
print("first guesses", [round(p.data, 2) for p in ypred])

# cell 3
for k in range(30):
    loss = sum((p - y) ** 2 for p, y in zip(ypred, ys, strict=True))
    model.zero_grad()
    loss.backward()
    for p in model.parameters():
        p.data -= 0.01 * p.grad
    if k % 3 == 0:
        print(k, loss.data)
