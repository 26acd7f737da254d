"""Worksheet: transfer learning. Part A trains it all; part B keeps the body fixed."""

import math
import random

from tinygrad_nn import mean, nn, optim

random.seed(0)
xs = [i / 4 for i in range(-6, 7)]
body = nn.Layer(1, 6, "tanh")


def train(head, params, f, steps):
    opt = optim.Adam(params, lr=0.03)
    for step in range(steps):
        loss = mean([(head(body([x])) - f(x)) ** 2 for x in xs])
        opt.zero_grad()
        loss.backward()
        opt.step()
        if step % 30 == 0:
            print(step, f"{loss.data:.5f}")


print("Part A")
first = nn.Neuron(6, "linear")
train(first, [*body.parameters(), *first.parameters()], lambda x: math.sin(2 * x), 150)
print("Part B")
second = nn.Neuron(6, "linear")
train(second, second.parameters(), lambda x: 0.5 - 0.7 * math.sin(2 * x), 150)
