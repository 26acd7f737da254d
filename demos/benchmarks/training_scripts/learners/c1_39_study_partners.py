"""Distillation: a tutor learns from labels, and a pupil learns from the tutor."""

import random

from micrograd.nn import MLP

random.seed(6)
tutor, pupil = MLP(2, [6, 1]), MLP(2, [1])


def draw(n):
    return [[random.uniform(-1, 1), random.uniform(-1, 1)] for _ in range(n)]


def improve(model, rows, targets):
    loss = sum((model(x) - t) ** 2 for x, t in zip(rows, targets, strict=True)) / len(
        rows
    )
    model.zero_grad()
    loss.backward()
    for p in model.parameters():
        p.data -= 0.05 * p.grad
    return loss.data


for turn in range(160):
    labelled, unlabelled = draw(4), draw(4)
    a = improve(tutor, labelled, [1.5 * u - v + 0.4 for u, v in labelled])
    b = improve(pupil, unlabelled, [tutor(x).data for x in unlabelled])
    if turn % 20 == 0:
        print(f"turn {turn}: tutor {a:.4f} pupil {b:.4f}")
