"""How a Value keeps its numbers, acts as a plain number, and prints. None of this is backprop."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any, NoReturn

from .ops import Op, Symbol, as_float, is_real

# Tools such as track_source() set these, to be shown each new Value and each use of a .data.
on_new_value: ContextVar[Callable[[Any], Any] | None] = ContextVar("on_new_value", default=None)
on_data_use: ContextVar[Callable[[Any], None] | None] = ContextVar("on_data_use", default=None)

Shortcut = Callable[[Any], Iterable[tuple[Any, float]]]
_PRIVATE_ATTRIBUTES = ("_number", "_operands", "_first", "_second", "_shortcut")


def _in_place(sign: str) -> Callable[[Any, Any], Any]:
    """Guard `p -= lr * p.grad`, which would point the name p at a new node and train nothing."""

    def guard(self: NumberLike, other: object) -> Any:
        if self.op is None and self.grad and is_real(other):
            raise TypeError(
                f"`p {sign}= ...` makes a new Value and leaves this leaf as it was. To train it, "
                f"write p.data {sign}= ...; to compute with it, write q = p {sign} ..."
            )
        return NotImplemented  # Python goes on to the plain operator

    return guard


class NumberLike(Symbol):
    """The base of Value. Value.__init__ says what the attributes mean."""

    __slots__ = ("grad", "inputs", "label", "op", "source", *_PRIVATE_ATTRIBUTES)
    _number: float
    grad: float
    label: str
    op: Op | None
    inputs: tuple[Any, ...]
    source: str | None
    # One or two operands go in _first and _second: a tuple for each node would give the garbage
    # collector about as much work as all of backprop.
    _operands: tuple[float, ...] | None
    _first: float
    _second: float
    _shortcut: Shortcut | None

    @property
    def data(self) -> float:
        """The bare number. What is computed from it is not recorded."""
        if observe := on_data_use.get():
            observe(self)
        return self._number

    @data.setter
    def data(self, number: float) -> None:
        if observe := on_data_use.get():
            observe(self)
        if type(number) is not float and isinstance(number, NumberLike):
            raise TypeError(".data holds a plain number, not a Value: write p.data = p.data - ...")
        self._number = as_float(number)

    @property
    def operands(self) -> tuple[float, ...]:
        """The inputs' numbers when the op ran."""
        if self._operands is None:
            return (self._first, self._second)[: len(self.inputs)]
        return self._operands

    @operands.setter
    def operands(self, numbers: tuple[float, ...]) -> None:
        self._operands, self._shortcut = numbers, None
        self._first = self._second = 0.0

    def __getstate__(self) -> tuple[object, dict[str, Any]]:
        """Pickle .data and .operands, which every release has, in place of how they are kept."""
        state: Any = super().__getstate__()
        kept = {name: x for name, x in state[1].items() if name not in _PRIVATE_ATTRIBUTES}
        return state[0], kept | {"data": self._number, "operands": self.operands}

    def __repr__(self) -> str:
        fields = [f"label={self.label!r}"] if self.label else []
        fields += [f"data={self._number}", f"grad={self.grad}"]
        if self.op:  # enough to tell this node from its neighbours in a debugger
            pairs = zip(self.inputs[:3], self.operands, strict=False)
            names = [str(getattr(x, "label", "") or operand) for x, operand in pairs]
            more = ", ..." if len(self.inputs) > 3 else ""
            fields += [f"op={self.op.name!r}", f"inputs=({', '.join(names)}{more})"]
        return f"Value({', '.join(fields)})"

    def __lt__(self, other: Any) -> bool:
        return bool(self.data < other)

    def __le__(self, other: Any) -> bool:
        return bool(self.data <= other)

    def __gt__(self, other: Any) -> bool:
        return bool(self.data > other)

    def __ge__(self, other: Any) -> bool:
        return bool(self.data >= other)

    def __eq__(self, other: object) -> bool:
        """Compare .data with a number. Two Values go by identity, so that a Value can be a key."""
        return bool(self.data == other) if is_real(other) else NotImplemented

    __hash__ = object.__hash__

    def __bool__(self) -> bool:
        return bool(self.data)

    def __format__(self, spec: str) -> str:
        return format(self.data, spec) if spec else repr(self)

    def __float__(self, *digits: object) -> NoReturn:
        raise TypeError(
            f"turning the Value {self.data:g} into a plain number would cut its graph: write "
            "x.exp() in place of math.exp(x), and so on, or x.data for the bare number"
        )

    __int__ = __round__ = __trunc__ = __float__
    __iadd__, __isub__, __imul__, __itruediv__ = map(_in_place, "+-*/")

    def conjugate(self) -> Any:
        """A real number is its own conjugate. NumPy's var and std ask."""
        return self
