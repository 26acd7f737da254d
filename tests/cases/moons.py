"""The model, the data, the loss and the rates of micrograd's moons demo."""

import random

from sklearn.datasets import make_moons

from tinygrad_nn import Value, dot, mean, nn


def moons(init):
    random.seed(1337)
    X, classes = make_moons(100, noise=0.1, random_state=1337)
    return nn.MLP(2, [16, 16, 1], init=init), X, 2 * classes - 1


def moons_loss(model, X, signs):
    margins = [
        t * model([Value(v) for v in row]) for row, t in zip(X, signs, strict=True)
    ]
    weights = model.parameters()
    return mean((1 - m).relu() for m in margins) + 1e-4 * dot(weights, weights), margins


def moons_rate(step):
    return 1 - 0.9 * step / 100
