"""Formulas as trees, which the views write out as text or LaTeX.

Run a derivative rule on Variables, in place of floats, and it computes nothing. It
gives its own formula: `1 / x` gives Call(div, (1, x)).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

from tinygrad_nn.ops import basic
from tinygrad_nn.ops.op import Number, Op, Symbol


def _operator(op: Op) -> Callable[..., Any]:
    """Give the method for `symbol + other`, or for `-symbol`."""
    return lambda self, *others: self.apply(op, (self, *others))


def _reflected_operator(op: Op) -> Callable[..., Any]:
    """Give the method for `other + symbol`."""
    return lambda self, other: self.apply(op, (other, self))


class Arithmetic(Symbol):
    """A Symbol that has arithmetic, so that rules run on it, but that has no number."""

    __slots__ = ()  # it has no fields, and leaves its subclasses to list theirs

    __add__ = _operator(basic.add)
    __radd__ = _reflected_operator(basic.add)
    __sub__ = _operator(basic.sub)
    __rsub__ = _reflected_operator(basic.sub)
    __mul__ = _operator(basic.mul)
    __rmul__ = _reflected_operator(basic.mul)
    __truediv__ = _operator(basic.div)
    __rtruediv__ = _reflected_operator(basic.div)
    __pow__ = _operator(basic.pow)
    __rpow__ = _reflected_operator(basic.pow)
    __neg__ = _operator(basic.neg)
    __abs__ = _operator(basic.abs)

    def _has_no_number(self, *other: object) -> NoReturn:
        raise TypeError(
            "it branches on a number, or hands one to a function that is not an Op"
        )

    __bool__ = __float__ = _has_no_number
    __lt__ = __le__ = __gt__ = __ge__ = __eq__ = _has_no_number


class Term(Arithmetic):
    """A formula: a Variable, a Call or an Entry."""

    def apply(self, op: Op, arguments: Sequence[Number]) -> "Term":
        return Call(op, arguments)


@dataclass(eq=False)
class Variable(Term):
    """A name in a formula, with the number that a view may write in its place."""

    name: str
    number: float


@dataclass(eq=False)
class Call(Term):
    """An op on Terms and plain numbers, such as tanh(x) or 2 * x."""

    op: Op
    arguments: Sequence[Number]


@dataclass(eq=False)
class Entry(Term):
    """One entry of a function that gives a list, such as softmax(a, b, c)[0]."""

    function: str
    arguments: Sequence[Number]
    index: int


class EntryOp(Op):
    """An op for one such entry. The views make these to show softmax as one step."""

    index: int
