import math
import random

from tinygrad_nn import Value, mean, nn, optim

random.seed(10)


class Block(nn.Module):
    def __init__(self, width):
        self.layer = nn.Layer(width, width, "tanh")
        self.gain = Value(0.0)

    def forward(self, x):
        return [a + self.gain * b for a, b in zip(x, self.layer(x), strict=True)]


class Net(nn.Module):
    def __init__(self):
        self.stem = nn.Layer(1, 3, "linear")
        self.blocks = [Block(3) for _ in range(6)]
        self.head = nn.Neuron(3, "linear")

    def forward(self, x):
        h = self.stem(x)
        for block in self.blocks:
            h = block(h)
        return self.head(h)


net = Net()
opt = optim.Adam(net.parameters(), lr=0.02)
xs = [i / 2 for i in range(-4, 5)]
for step in range(120):
    opt.zero_grad()
    loss = mean([(net([x]) - math.cos(1.5 * x)) ** 2 for x in xs])
    loss.backward()
    opt.step()
    if step % 12 == 0:
        print(step, f"{loss.data:.5f}")
