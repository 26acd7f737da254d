"""Mathematics as structure. Run a rule on Variables, and it gives its own formula as a tree."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

from tinygrad_nn.ops import basic
from tinygrad_nn.ops.op import Number, Op, Symbol


def _operator(op: Op, reflected: bool = False) -> Callable[..., Any]:
    if reflected:
        return lambda self, other: self.apply(op, (other, self))
    return lambda self, *others: self.apply(op, (self, *others))


class Operand(Symbol):
    """Has arithmetic, so that rules run on it. Has no number, so that nothing can branch on it."""

    __slots__ = ()
    __add__, __radd__ = _operator(basic.add), _operator(basic.add, reflected=True)
    __sub__, __rsub__ = _operator(basic.sub), _operator(basic.sub, reflected=True)
    __mul__, __rmul__ = _operator(basic.mul), _operator(basic.mul, reflected=True)
    __truediv__, __rtruediv__ = (
        _operator(basic.div),
        _operator(basic.div, reflected=True),
    )
    __pow__, __rpow__ = _operator(basic.pow), _operator(basic.pow, reflected=True)
    __neg__, __abs__ = _operator(basic.neg), _operator(basic.abs)

    def _has_no_number(self, *other: object) -> NoReturn:
        raise TypeError(
            "it branches on a number, or hands one to a function that is not an Op"
        )

    __bool__ = __float__ = __lt__ = __le__ = __gt__ = __ge__ = __eq__ = _has_no_number


class Term(Operand):
    """A formula. Its parts are Terms and plain numbers."""

    def apply(self, op: Op, arguments: Sequence[Number]) -> "Term":
        return Call(op, arguments)


@dataclass(eq=False)
class Variable(Term):
    name: str
    number: float


@dataclass(eq=False)
class Call(Term):
    op: Op
    arguments: Sequence[Number]


@dataclass(eq=False)
class Entry(Term):
    """One entry of a function that gives a list, such as softmax(a, b, c)[0]."""

    function: str
    arguments: Sequence[Number]
    index: int


class EntryOp(Op):
    """One entry of a function that gives a list. It is written as an Entry."""

    index: int
