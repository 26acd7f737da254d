"""Quicker ways to make the commonest nodes, and to pair their inputs with their slopes.

Each gives what Value.apply() and local_derivatives() would, and hands anything unusual to them.
A learner can skip this file.
"""

from collections.abc import Callable, Iterable, Sequence
from math import isfinite
from operator import mul
from typing import Any

from . import ops
from .ops import Number, Op, is_real

Pairs = Iterable[tuple[Any, float]]
_UNUSUAL = (ArithmeticError, ValueError, AttributeError, IndexError)


def method(op: Op) -> Callable[[Any], Any]:
    """Make a built-in op of one input a method, so that x.tanh() is ops.tanh(x)."""

    def call(self: Any) -> Any:
        try:
            x = self._number
            if isfinite(x + (result := op.forward(x))):
                return self._record(result, op, (self,), None, _pair_one, x)
        except _UNUSUAL:
            pass
        return op(self)

    call.__name__, call.__qualname__ = op.name, f"Value.{op.name}"
    call.__module__ = "tinygrad_nn.engine"  # where pickle looks for Value.tanh
    return call


def _pair_one(node: Any) -> Pairs:
    return ((node.inputs[0], node.op.derivative(node._first)),)


def binary(op: Op, a: Any, b: Any) -> Any:
    """Apply one of Python's operators. At least one of `a` and `b` is a Value."""
    try:
        if type(b) is float or type(b) is int:
            value, x, pair = a, a._number, None
            y = b = float(b)
        elif type(a) is float or type(a) is int:
            value, y, pair = b, b._number, None
            x = a = float(a)
        else:
            value, x, y = a, a._number, b._number
            pair = None if type(op.derivative) is tuple else _pair_two
        if isfinite(x + y + (result := op.forward(x, y))):
            return value._record(result, op, (a, b), None, pair, x, y)
    except _UNUSUAL:
        pass
    known = all(isinstance(x, ops.Symbol) or is_real(x) for x in (a, b))
    return op(a, b) if known else NotImplemented  # Python then asks the other, such as an array


def _pair_two(node: Any) -> Pairs:
    a, b = node.inputs
    by_a, by_b = node.op.derivative(node._first, node._second)
    return (a, by_a), (b, by_b)


def weighted_sum(ws: Sequence[Any], xs: Sequence[Number], bias: Any) -> Number:
    """A neuron's dot node. Its weights and its bias are Values."""
    try:
        weights, offset = [w._number for w in ws], bias._number
        if type(xs[0]) is float:
            numbers, pair = [x if type(x) is float else x._number for x in xs], None
        else:
            numbers, pair = [x._number for x in xs], _pair_all
        if isfinite(result := sum(map(mul, weights, numbers), offset)):
            operands = (*weights, *numbers, offset)
            return bias._record(result, ops.dot, (*ws, *xs, bias), operands, pair)
    except _UNUSUAL:
        pass
    return ops.dot(*ws, *xs, bias)


def _pair_all(node: Any) -> Pairs:
    return zip(node.inputs, node.op.derivative(*node._operands))  # noqa: B905 (strict is slow)
