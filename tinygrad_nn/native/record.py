"""Run a function on one row, and keep every node that it makes.

The graph is right for other rows and weights only if the function never looked at a number. So
while it runs, the parameters and all that is made from the row are of a class that objects.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from ..engine import Value, forward_order, observer
from ..functional import number_of
from ..nn import as_row
from ..ops import Number, NumericError
from .state import no_randomness
from .symbols import NotCompilable

MOST_PARAMETERS = 1_000_000
MOST_NODES = 500_000

_refusals: ContextVar[list[NotCompilable]] = ContextVar("refusals")


def _refuse(cause: str, way_out: str = "") -> NoReturn:
    refusal = NotCompilable(cause, way_out)
    _refusals.get([]).append(refusal)  # in case the user's code catches it
    raise refusal


def _reads(*_: object) -> NoReturn:
    _refuse(
        "it reads or sets a row's or a parameter's number, as x.data, math.exp(x) and logits[t] do",
        "Write it in ops, such as ops.exp, maximum, relu and losses.cross_entropy",
    )


def _branches(*_: object) -> NoReturn:
    _refuse(
        "it branches on a row's or a parameter's number, as `if x > 0` and max(a, b) do",
        "Write it with maximum, minimum, relu or step",
    )


def _for_the_engine_only(name: str) -> Any:
    slot, engine = vars(Value)[name], Value.apply.__code__

    def read(node: Value) -> Any:
        return slot.__get__(node) if sys._getframe(1).f_code is engine else _reads()

    def write(node: Value, number: Any) -> None:
        slot.__set__(node, number) if sys._getframe(1).f_code is engine else _reads()

    return property(read, write)


class _Watched(Value):
    __slots__ = ()
    data, grad, operands = map(_for_the_engine_only, ("data", "grad", "operands"))
    __lt__ = __le__ = __gt__ = __ge__ = __bool__ = _branches
    __float__ = __int__ = __index__ = __round__ = _reads


class _FromRow(_Watched):
    """In Python this may be a plain float, whose == and hash look at the number too."""

    __slots__ = ()
    __eq__ = __hash__ = _branches

    def require(self) -> None:
        """Stop on any row for which this is 0: dividing by it is a check like any other."""
        _ = 1 / self


@dataclass
class Recording:
    row: list[Value]
    nodes: list[Value]  # in the order made, with those that lead to no output
    outputs: list[Number]
    is_list: bool

    def shape(self) -> list[object]:
        index = {node: (i,) for i, node in enumerate([*self.row, *self.nodes])}

        def wiring(x: Number) -> object:
            return index.get(x) or number_of(x)

        nodes = [(node.op and node.op.name, *map(wiring, node.inputs)) for node in self.nodes]
        return [*nodes, *map(wiring, self.outputs)]


@contextmanager
def watching(parameters: Sequence[Value]) -> Iterator[None]:
    """Within the block, only the engine may touch the parameters' numbers."""
    if len(parameters) > MOST_PARAMETERS:
        raise NotCompilable(f"it has {len(parameters):,} parameters, over {MOST_PARAMETERS:,}")
    if any(type(p) is not Value for p in parameters):
        raise NotCompilable("a parameter is of a subclass of Value")
    refusals: list[NotCompilable] = []
    token = _refusals.set(refusals)
    try:
        for p in parameters:
            p.__class__ = _Watched
        yield
    finally:
        _refusals.reset(token)
        for p in parameters:
            p.__class__ = Value
    if refusals:
        raise refusals[0]


def record(
    fn: Callable[[list[Number]], Number], rows: Sequence[list[Number]], parameters: Sequence[Value]
) -> Recording:
    """Record `fn` on the first row, and make sure that the last row gives the same graph."""
    first = second = _record_checked(fn, rows[0], parameters)
    with suppress(ArithmeticError):  # by that row's turn, the weights may have changed
        second = _record_checked(fn, rows[-1], parameters)
    if first.shape() != second.shape():
        raise NotCompilable("it differs from call to call, as with random numbers or kept state")
    _refuse_stale_nodes(first, parameters)
    return first


def _record_checked(
    fn: Callable[[list[Number]], Number], row: list[Number], parameters: Sequence[Value]
) -> Recording:
    """Record `fn(row)`, and make sure that it gives the same on plain floats."""
    try:
        recording = _record_once(fn, row, parameters)
    except (NotCompilable, NumericError):
        raise
    except Exception as error:
        fn(list(row))  # an error that Python would also raise comes out as it is
        raise NotCompilable(
            f"it needs a row's number as a plain float ({type(error).__name__}: {error})",
            "Use the row as it comes, in arithmetic and ops",
        ) from error
    with no_randomness():
        plain = as_row(fn(list(row)))
    ours, theirs = [*map(number_of, recording.outputs)], [*map(number_of, plain)]
    if len(ours) != len(theirs) or not np.allclose(ours, theirs, rtol=1e-11, atol=1e-13):
        raise NotCompilable(
            "it differs on a row of plain floats, as with float32 numbers, random ones or state"
        )
    return recording


def _record_once(
    fn: Callable[[list[Number]], Number], numbers: list[Number], parameters: Sequence[Value]
) -> Recording:
    row = [Value(x) for x in numbers]
    nodes: list[Value] = []

    def keep(node: Value) -> None:
        if sys._getframe(2).f_code is Value.apply.__code__:  # a new leaf is just a constant
            node.__class__ = _FromRow
            nodes.append(node)
            if len(nodes) > MOST_NODES:
                _refuse(f"one row makes over {MOST_NODES:,} nodes", "Sum products with dot")

    token = observer.set(keep)
    try:
        for x in row:
            x.__class__ = _FromRow
        with watching(parameters):
            output = fn(list(row))
            outputs = list(as_row(output))
    finally:
        observer.reset(token)
        for node in (*row, *nodes):
            node.__class__ = Value
    return Recording(row, nodes, outputs, is_list=hasattr(output, "__iter__"))


def _refuse_stale_nodes(recording: Recording, parameters: Sequence[Value]) -> None:
    used = {x for node in recording.nodes for x in node.inputs} | set(recording.outputs)
    for x in used.difference(recording.nodes):
        if isinstance(x, Value) and x.op and not set(forward_order(x)).isdisjoint(parameters):
            raise NotCompilable(
                "it uses a node that was made from the parameters beforehand, and is kept",
                "Work that node out in each call",
            )
