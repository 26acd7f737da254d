"""Ops that take any number of inputs. functional.py calls them with lists."""

import math
import operator
from collections.abc import Sequence
from typing import TypeVar

from tinygrad_nn.ops.basic import div, equal, exp
from tinygrad_nn.ops.notation import Call, Entry
from tinygrad_nn.ops.op import Number, Op

T = TypeVar("T")


def split_dot(operands: Sequence[T]) -> tuple[Sequence[T], Sequence[T], T]:
    """A dot's operands are its weights, then its inputs, then its bias."""
    n = len(operands) // 2
    return operands[:n], operands[n:-1], operands[-1]


def dot_forward(*operands: Number) -> Number:
    weights, inputs, bias = split_dot(operands)
    return sum(map(operator.mul, weights, inputs), bias)


def dot_derivative(*operands: Number) -> Number:
    weights, inputs, _ = split_dot(operands)
    return *inputs, *weights, 1.0  # a weight's slope is its input, and vice versa


dot = Op("dot", dot_forward, dot_derivative)


def mean_forward(*xs: float) -> float:
    scale = (
        1 << len(xs).bit_length()
    )  # dividing by it is exact, and keeps the sum finite
    return math.fsum(x / scale for x in xs) / len(xs) * scale


def mean_derivative(*xs: Number) -> Number:
    return [1 / len(xs)] * len(xs)


mean = Op(
    "mean",
    mean_forward,
    mean_derivative,
    lambda *xs: [Call(div, [1, len(xs)])] * len(xs),
)


def maximum_derivative(*xs: Number) -> Number:
    top = maximum(*xs)
    return _shares([equal(x, top) for x in xs])


maximum: Op = Op(
    "maximum", lambda *xs: max(xs), maximum_derivative, lambda *xs: _wins(maximum, xs)
)


def minimum_derivative(*xs: Number) -> Number:
    return maximum_derivative(*[-x for x in xs])


minimum: Op = Op(
    "minimum", lambda *xs: min(xs), minimum_derivative, lambda *xs: _wins(minimum, xs)
)


def logsumexp_forward(*xs: float) -> float:
    *rest, top = sorted(xs)
    return top + math.log1p(sum(math.exp(x - top) for x in rest))


def logsumexp_derivative(*xs: Number) -> Number:
    top = maximum(*xs)
    return _shares(
        [exp(x / 2 - top / 2) ** 2 for x in xs]
    )  # exp(x - top), safe from overflow


logsumexp = Op(
    "logsumexp",
    logsumexp_forward,
    logsumexp_derivative,
    formula=lambda *xs: [Entry("softmax", xs, k) for k in range(len(xs))],
)


def _shares(weights: Sequence[Number]) -> Number:
    total = sum(weights)
    return [weight / total for weight in weights]


def _wins(op: Op, xs: Sequence[Number]) -> Number:
    """Write [x = maximum(...)] for each x, over the number of winners if there is a tie."""
    numbers, winner = [getattr(x, "number", x) for x in xs], op(*xs)
    ties = numbers.count(op(*numbers))
    return [equal(x, winner) / ties if ties > 1 else equal(x, winner) for x in xs]
