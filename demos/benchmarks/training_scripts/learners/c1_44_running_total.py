"""A small RNN that should output a discounted sum of its inputs."""

import random

from tinygrad_nn import Value, dot, mean, optim

random.seed(2)
H = 3


def matrix(n, m):
    return [[Value(random.gauss(0, 0.4)) for _ in range(m)] for _ in range(n)]


net = {
    "Wxh": matrix(H, 1),
    "Whh": matrix(H, H),
    "bh": matrix(1, H),
    "Why": matrix(1, H),
}
opt = optim.Adam([p for k in ("Wxh", "bh", "Why") for r in net[k] for p in r], lr=0.02)


def run(seq):
    h = [0.0] * H
    for x in seq:
        h = [
            (dot(net["Whh"][i], h) + net["Wxh"][i][0] * x + net["bh"][0][i]).tanh()
            for i in range(H)
        ]
    return dot(net["Why"][0], h)


def target(seq):
    return sum(x * 0.9**age for age, x in enumerate(reversed(seq)))


for step in range(250):
    batch = [[random.uniform(-1, 1) for _ in range(4)] for _ in range(6)]
    loss = mean([(run(s) - target(s)) ** 2 for s in batch])
    opt.zero_grad()
    loss.backward()
    opt.step()
    if step % 25 == 0:
        print(step, f"{loss.data:.4f}")
