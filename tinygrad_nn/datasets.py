"""Small generated data sets, as the playground offers them."""

import math
import random
from collections.abc import Callable

from tinygrad_nn.arguments import non_negative, positive_count

Point = list[float]

# Each of these five gives a random point in the plane, of the class `label`: 0 or 1.


def _blobs(rng: random.Random, label: int) -> Point:
    centre = 0.45 if label else -0.45
    return [rng.gauss(centre, 0.16), rng.gauss(centre, 0.16)]


def _xor(rng: random.Random, label: int) -> Point:
    x_sign = rng.choice([-1, 1])
    y_sign = -x_sign if label else x_sign
    return [x_sign * rng.uniform(0.1, 0.9), y_sign * rng.uniform(0.1, 0.9)]


def _rings(rng: random.Random, label: int) -> Point:
    radius = rng.uniform(0, 0.4) if label else rng.uniform(0.65, 0.95)
    angle = rng.uniform(0, math.tau)
    return [radius * math.cos(angle), radius * math.sin(angle)]


def _moons(rng: random.Random, label: int) -> Point:
    side = -1 if label else 1
    angle = rng.uniform(0, math.pi)
    x = 0.6 * math.cos(angle) - 0.3
    y = 0.75 * math.sin(angle) - 0.15
    return [side * x, side * y]


def _spiral(rng: random.Random, label: int) -> Point:
    radius = rng.uniform(0.08, 0.95)
    angle = 1.5 * math.tau * radius + math.pi * label
    return [radius * math.cos(angle), radius * math.sin(angle)]


_TWO_CLASSES: dict[str, Callable[[random.Random, int], Point]] = {
    "blobs": _blobs,
    "xor": _xor,
    "rings": _rings,
    "moons": _moons,
    "spiral": _spiral,
}
KINDS = (*_TWO_CLASSES, "curve")


def make(
    kind: str, rows: int = 120, noise: float = 0.05, seed: int = 0
) -> tuple[list[list[float]], list[float]]:
    """Give X and y: a list of rows, and a target for each.

    A row has two inputs, and its target is the class 0 or 1. For "curve" it has one
    input, and its target is the curve's height there. `noise` is the spread of what
    is added to the two inputs, or to the height.

    >>> X, y = make("moons", rows=4)
    >>> len(X[0]), y
    (2, [0, 1, 0, 1])
    """
    if kind not in KINDS:
        raise ValueError(f"unknown data set {kind!r}: use one of {', '.join(KINDS)}")
    noise = non_negative(noise, "noise")
    rng = random.Random(seed)
    X = []
    y = []
    for i in range(positive_count(rows, "rows")):
        if kind == "curve":
            x = rng.uniform(-1, 1)
            X.append([x])
            y.append(0.7 * math.sin(5 * x) + rng.gauss(0, noise))
        else:
            label = i % 2
            point = _TWO_CLASSES[kind](rng, label)
            X.append([coordinate + rng.gauss(0, noise) for coordinate in point])
            y.append(label)
    return X, y
