"""What the compiler's stand-ins for numbers have in common, and how it refuses."""

from collections.abc import Callable
from typing import Any, NoReturn

from .. import ops
from ..ops import Op, Symbol


class NotCompilable(ValueError):
    """Machine code might give another result than Python, so it is not run."""

    def __init__(self, cause: str, way_out: str = "") -> None:
        remedy = f"{way_out}, or use" if way_out else "Use"
        super().__init__(f"native=True cannot run this: {cause}. {remedy} native=False")


def _method(op: Op, reflected: bool = False) -> Callable[..., Any]:
    if reflected:
        return lambda self, other: self.apply(op, (other, self))
    return lambda self, *others: self.apply(op, (self, *others))


class Operand(Symbol):
    """Has arithmetic, so that rules run on it. Has no number, so that nothing can branch on it."""

    __slots__ = ()
    __add__, __radd__ = _method(ops.add), _method(ops.add, reflected=True)
    __sub__, __rsub__ = _method(ops.sub), _method(ops.sub, reflected=True)
    __mul__, __rmul__ = _method(ops.mul), _method(ops.mul, reflected=True)
    __truediv__, __rtruediv__ = _method(ops.div), _method(ops.div, reflected=True)
    __pow__, __rpow__ = _method(ops.pow), _method(ops.pow, reflected=True)
    __neg__, __abs__ = _method(ops.neg), _method(ops.abs)

    def _has_no_number(self, *other: object) -> NoReturn:
        raise TypeError("it branches on a number, or hands one to a function that is not an Op")

    __bool__ = __float__ = __lt__ = __le__ = __gt__ = __ge__ = __eq__ = _has_no_number
