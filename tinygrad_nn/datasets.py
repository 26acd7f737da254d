"""Small generated data sets, as the playground offers them."""

import math
import random
from collections.abc import Callable

from tinygrad_nn.arguments import positive_count, within

Point = tuple[list[float], float]


def _blobs(rng: random.Random, label: int) -> Point:
    centre = 0.45 if label else -0.45
    return [rng.gauss(centre, 0.16), rng.gauss(centre, 0.16)], label


def _xor(rng: random.Random, label: int) -> Point:
    side = rng.choice([-1, 1])
    return [
        side * rng.uniform(0.1, 0.9),
        (-side if label else side) * rng.uniform(0.1, 0.9),
    ], label


def _rings(rng: random.Random, label: int) -> Point:
    radius, angle = (
        rng.uniform(0, 0.4) if label else rng.uniform(0.65, 0.95),
        rng.uniform(0, math.tau),
    )
    return [radius * math.cos(angle), radius * math.sin(angle)], label


def _moons(rng: random.Random, label: int) -> Point:
    side, angle = -1 if label else 1, rng.uniform(0, math.pi)
    return [
        side * (0.6 * math.cos(angle) - 0.3),
        side * (0.75 * math.sin(angle) - 0.15),
    ], label


def _spiral(rng: random.Random, label: int) -> Point:
    radius = rng.uniform(0.08, 0.95)
    angle = 1.5 * math.tau * radius + math.pi * label
    return [radius * math.cos(angle), radius * math.sin(angle)], label


def _curve(rng: random.Random, _: int) -> Point:
    x = rng.uniform(-1, 1)
    return [x], 0.7 * math.sin(5 * x)


KINDS: dict[str, Callable[[random.Random, int], Point]] = {
    kind.__name__[1:]: kind for kind in (_blobs, _xor, _rings, _moons, _spiral, _curve)
}


def make(
    kind: str, rows: int = 120, noise: float = 0.05, seed: int = 0
) -> tuple[list[list[float]], list[float]]:
    """Return X and y: two inputs and a class of 0 or 1, or for "curve" one input and its height.

    `noise` is the spread of what is added to the inputs, or to the curve's height.

    >>> X, y = make("moons", rows=4)
    >>> len(X[0]), y
    (2, [0, 1, 0, 1])
    """
    if kind not in KINDS:
        raise ValueError(f"unknown data set {kind!r}: use one of {', '.join(KINDS)}")
    rng, noise = random.Random(seed), within("noise", noise)
    X, y = [], []
    for i in range(positive_count(rows, "rows")):
        row, target = KINDS[kind](rng, i % 2)
        X.append(row if kind == "curve" else [x + rng.gauss(0, noise) for x in row])
        y.append(target + rng.gauss(0, noise) if kind == "curve" else target)
    return X, y
