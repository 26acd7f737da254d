"""Ops as users write them, and gradcheck's reports on them, right and flipped."""

import inspect
import math

import numpy as np

from tinygrad_nn import Op, gradcheck

f32 = np.float32


def sigmoid(x):
    return 1 / (1 + math.exp(-x))


def normal_cdf(x):
    return (1 + math.erf(x / 2**0.5)) / 2


def atan2_slopes(y, x):
    return x / (x * x + y * y), -y / (x * x + y * y)


def cosine_slopes(x, y):
    return y * y / math.hypot(x, y) ** 3, -x * y / math.hypot(x, y) ** 3


WAVE = 256 * math.pi
RULES = {
    "kinks": {
        "clip": (lambda x: min(max(x, -1e-3), 1e-3), lambda x: float(abs(x) < 1e-3)),
        "floor": (math.floor, lambda x: 0),
        "fraction": (lambda x: x % 1, lambda x: 1),
        "softsign": (lambda x: x / (1 + abs(x)), lambda x: 1 / (1 + abs(x)) ** 2),
        "huber": (
            lambda x: x * x / 2 if abs(x) < 1 else abs(x) - 0.5,
            lambda x: np.clip(x, -1, 1),
        ),
    },
    "two inputs": {
        "hypot": (
            math.hypot,
            lambda a, b: (a / math.hypot(a, b), b / math.hypot(a, b)),
        ),
        "atan2": (math.atan2, atan2_slopes),
        "cosine": (lambda x, y: x / math.hypot(x, y), cosine_slopes),
        "larger": (max, lambda a, b: (a > b, a <= b)),
        "logaddexp": (
            lambda a, b: math.log(math.exp(a) + math.exp(b)),
            lambda a, b: (sigmoid(a - b), sigmoid(b - a)),
        ),
    },
    "singular points and waves": {
        "tan": (math.tan, lambda x: 1 / math.cos(x) ** 2),
        "cbrt": (math.cbrt, lambda x: 1 / (3 * math.cbrt(x) ** 2)),
        "xlogx": (lambda x: x * math.log(x), lambda x: math.log(x) + 1),
        "steep": (
            lambda x: math.atan(1e20 * x),
            lambda x: 1e20 / (1 + (1e20 * x) ** 2),
        ),
        "snake": (lambda x: x + math.sin(x) ** 2, lambda x: 1 + math.sin(2 * x)),
        "fast": (lambda x: math.sin(WAVE * x), lambda x: WAVE * math.cos(WAVE * x)),
    },
    "cancellation": {
        "softplus": (lambda x: math.log(1 + math.exp(x)), sigmoid),
        "gelu": (
            lambda x: x * normal_cdf(x),
            lambda x: normal_cdf(x) + x * math.exp(-x * x / 2) / math.sqrt(math.tau),
        ),
        "tanh": (math.tanh, lambda x: 1 - math.tanh(x) ** 2),
        "bent": (
            lambda x: math.sqrt(x * x + 1) - x,
            lambda x: x / math.sqrt(x * x + 1) - 1,
        ),
        "one": (lambda x: x / x, lambda x: 1 / x - x / x**2),
        "sinc": (
            lambda x: math.sin(x) / x,
            lambda x: math.cos(x) / x - math.sin(x) / x**2,
        ),
        "versine": (lambda x: 1 - math.cos(x), lambda x: math.sin(x)),
    },
    "float32": {
        "tanh32": (lambda x: np.tanh(f32(x)), lambda x: 1 - math.tanh(x) ** 2),
        "sin32": (lambda x: f32(math.sin(x)), lambda x: math.cos(x)),
        "exp32": (lambda x: np.exp(f32(x)), lambda x: math.exp(x)),
        "softplus32": (lambda x: np.log(1 + np.exp(f32(x))), sigmoid),
        "scaled32": (
            lambda x: 0.3 * math.sin(f32(x)) + x,
            lambda x: 0.3 * math.cos(x) + 1,
        ),
        "product32": (lambda a, b: f32(a) * f32(b), lambda a, b: (b, a)),
    },
}
SPREADS = [
    lambda rng: rng.uniform(-5, 5),
    lambda rng: rng.uniform(-45, 45),
    lambda rng: rng.choice([-1, 1]) * 10 ** rng.uniform(-20, 12),
    lambda rng: rng.choice([0.0, 0.0, 1.0, -1.0, 0.1, 4.0, 1e-15, 1e-20]),
]


def reports(name, forward, derivative, point):
    """As an Op and as plain functions. Nothing, if a rule is undefined at the point."""
    try:
        with np.errstate(all="ignore"):
            if np.isfinite([forward(*point), *np.ravel(derivative(*point))]).all():
                op = Op(name, forward, derivative)
                return [
                    gradcheck(op, point),
                    gradcheck(forward, point, gradient=derivative),
                ]
    except (ArithmeticError, ValueError):
        pass
    return []


def trials(rules, count, rng):
    """Yield a name, a point in the domain, and reports on the rule and its flip."""
    for name, (forward, derivative) in rules.items():
        done = 0
        while done < count:
            point = [
                rng.choice(SPREADS)(rng)
                for _ in inspect.signature(derivative).parameters
            ]
            if right := reports(name, forward, derivative, point):
                done += 1

                def flipped(*xs, rule=derivative):
                    return -np.array(rule(*xs), float)

                matters = np.abs(flipped(*point)).max() > 1e-6
                yield (
                    name,
                    point,
                    right,
                    reports(name, forward, flipped, point) if matters else [],
                )
