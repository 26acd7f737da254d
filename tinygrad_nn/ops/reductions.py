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
    """Give a dot's weights, inputs and bias, which come in one row in that order."""
    n = len(operands) // 2
    return operands[:n], operands[n:-1], operands[-1]


def dot_forward(*operands: Number) -> Number:
    if len(operands) % 2 == 0:
        raise TypeError("ops.dot takes the weights, as many inputs, and then a bias")
    weights, inputs, bias = split_dot(operands)
    products = map(operator.mul, weights, inputs)
    return sum(products, bias)


def dot_derivative(*operands: Number) -> Number:
    weights, inputs, _ = split_dot(operands)
    return [*inputs, *weights, 1.0]  # a weight's slope is its input, and vice versa


dot = Op("dot", dot_forward, dot_derivative)


def mean_forward(*xs: float) -> float:
    # The sum of huge numbers may overflow, though their mean does not. So scale them
    # down first, by a power of 2 above their count: floats divide by that exactly.
    scale: int = 2 ** len(xs).bit_length()
    return math.fsum(x / scale for x in xs) / len(xs) * scale


def mean_derivative(*xs: Number) -> Number:
    return [1 / len(xs)] * len(xs)


def mean_formula(*xs: Number) -> Number:
    return [Call(div, [1, len(xs)])] * len(xs)  # written as 1/3, and not as 0.3333


mean = Op("mean", mean_forward, mean_derivative, formula=mean_formula)


def maximum_derivative(*xs: Number) -> Number:
    largest = maximum(*xs)
    return _normalised([equal(x, largest) for x in xs])  # winners of a tie share it


maximum: Op = Op(
    "maximum",
    lambda *xs: max(xs),
    maximum_derivative,
    formula=lambda *xs: _winner_formulas(maximum, xs),
)


def minimum_derivative(*xs: Number) -> Number:
    return maximum_derivative(*[-x for x in xs])


minimum: Op = Op(
    "minimum",
    lambda *xs: min(xs),
    minimum_derivative,
    formula=lambda *xs: _winner_formulas(minimum, xs),
)


def logsumexp_forward(*xs: float) -> float:
    # With the largest taken out, no exp can overflow, and the largest's own term is 1.
    *others, largest = sorted(xs)
    return largest + math.log1p(sum(math.exp(x - largest) for x in others))


def logsumexp_derivative(*xs: Number) -> Number:
    # This is softmax(xs). Each term is exp(x - largest), taken in halves because the
    # difference of two huge numbers may itself overflow.
    largest = maximum(*xs)
    return _normalised([exp(x / 2 - largest / 2) ** 2 for x in xs])


logsumexp = Op(
    "logsumexp",
    logsumexp_forward,
    logsumexp_derivative,
    formula=lambda *xs: [Entry("softmax", xs, k) for k in range(len(xs))],
)


def _normalised(numbers: Sequence[Number]) -> list[Number]:
    """Give the numbers, scaled so that they add up to 1."""
    total = sum(numbers)
    return [number / total for number in numbers]


def _winner_formulas(op: Op, xs: Sequence[Number]) -> list[Number]:
    """Give the formula [x = maximum(...)] for each x, divided among a tie's winners."""
    winner = op(*xs)
    formulas = [equal(x, winner) for x in xs]
    numbers = [getattr(x, "number", x) for x in xs]  # an x is a Variable or a constant
    winners = numbers.count(op(*numbers))
    if winners > 1:
        return [formula / winners for formula in formulas]
    return formulas
