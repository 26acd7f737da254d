"""How a Value keeps its numbers, acts as a plain number, and prints. None of this is backprop."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextvars import ContextVar
from copy import deepcopy
from threading import RLock
from typing import Any, NoReturn

from tinygrad_nn.ops import Op, Symbol, as_float, is_real
from tinygrad_nn.value.parts import Part, current_part, outwards

# Tools such as track_source() set these, to be shown each new Value and each use of a .data.
on_new_value: ContextVar[Callable[[Any], None] | None] = ContextVar(
    "on_new_value", default=None
)
on_data_use: ContextVar[Callable[[Any], None] | None] = ContextVar(
    "on_data_use", default=None
)

# The graphs of two threads may share leaves. A fork waits its turn too, or the child could not.
one_pass_at_a_time = RLock()
if hasattr(os, "register_at_fork"):  # pragma: no branch (only Windows lacks it)
    os.register_at_fork(
        before=one_pass_at_a_time.acquire,
        after_in_parent=one_pass_at_a_time.release,
        after_in_child=one_pass_at_a_time.release,
    )

_LONG_AGO = 2**62  # more Values than any program makes


def _is_in_a_model() -> bool:
    return any(part.module is not None for part in outwards(current_part.get()))


def _in_place(sign: str) -> Callable[[Any, Any], Any]:
    """Guard `p -= lr * p.grad`, which would point the name p at a new node and train nothing.

    Inside a model's call, as in `out = self.b; out += x[0]`, a new node is just what is meant.
    """

    def guard(self: NumberLike, other: object) -> Any:
        if self.op is None and is_real(other) and not _is_in_a_model() and self.grad:
            raise TypeError(
                f"`p {sign}= ...` makes a new Value and leaves this leaf as it was. To train it, "
                f"write p.data {sign}= ...; to compute with it, write q = p {sign} ..."
            )
        return NotImplemented  # Python goes on to the plain operator

    return guard


class NumberLike(Symbol):
    """The base of Value. Value.__init__ says what the attributes mean."""

    __slots__ = (
        "_number", "grad", "has_constants", "inputs", "label", "op", "operands", "part", "serial",
        "source",
    )  # fmt: skip
    _number: float
    grad: float
    label: str
    op: Op | None
    inputs: tuple[Any, ...]
    has_constants: bool
    operands: tuple[float, ...]
    serial: int
    part: Part | None
    source: str | None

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
            raise TypeError(
                ".data holds a plain number, not a Value: write p.data = p.data - ..."
            )
        self._number = as_float(number)

    def __getstate__(self) -> tuple[Any, dict[str, Any]]:
        """A copy leaves its part behind, which would bring the whole model along."""
        state: Any = super().__getstate__()
        return state[0], state[1] | {"part": None}

    def __setstate__(self, state: tuple[dict[str, Any] | None, dict[str, Any]]) -> None:
        """Become a copy, or an unpickled Value."""
        attributes, slots = state
        self.serial, self.part, self.has_constants = (
            0,
            None,
            True,
        )  # migration: older pickles
        for name, x in ((attributes or {}) | slots).items():
            object.__setattr__(self, name, x)
        # It may come from a process that has counted further than this one. Moved into the past,
        # copies keep their order, and come before all that is made from them here.
        after_inputs = [x.serial + 1 for x in self.inputs if hasattr(x, "serial")]
        self.serial = max([self.serial - _LONG_AGO, *after_inputs])

    def __deepcopy__(self, copies: dict[int, Any]) -> Any:
        """Copy the inputs first, and in a loop: a graph may be deeper than recursion can go."""
        stack = [self]
        while stack:
            inputs = (x for x in stack[-1].inputs if type(x) is not float)
            if uncopied := [x for x in inputs if id(x) not in copies]:
                stack += uncopied
            elif id(node := stack.pop()) not in copies:
                copies[id(node)] = twin = object.__new__(type(node))
                twin.__setstate__(deepcopy(node.__getstate__(), copies))
        return copies[id(self)]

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
