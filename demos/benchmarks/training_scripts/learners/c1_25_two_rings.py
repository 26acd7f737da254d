# I read that deeper is better, but I'm stuck at 0.66. What am I missing?
import math
import random

from tinygrad_nn import losses, mean, nn, optim

random.seed(1)
data = []
for i in range(16):
    angle, radius = random.uniform(0, 2 * math.pi), (0.4, 1.4)[i % 3 > 0]
    data.append(([radius * math.cos(angle), radius * math.sin(angle)], int(i % 3 > 0)))

model = nn.MLP(2, [4] * 9 + [1], "sigmoid", seed=1)
sgd = optim.SGD(model.parameters(), lr=0.3)

for epoch in range(80):
    loss = mean([losses.binary_cross_entropy(model(x), y) for x, y in data])
    sgd.zero_grad()
    loss.backward()
    sgd.step()
    if epoch % 10 == 0:
        print("epoch", epoch, "loss", round(loss.data, 5))
