"""Run a function on one row, and keep every node that it makes.

The graph is right for other rows and weights only if the function never looked at a number. So
the row, and all that is made in the call, are Tracers, and a look at one or at a weight is refused.
"""

from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from typing import Any, NoReturn, TypeVar

from ..engine import Value, forward_order
from ..number_like import on_data_use, on_new_value
from ..ops import Number, NumericError
from ..support.arguments import Refusal, as_row, number_of

MOST_NODES = 500_000

T = TypeVar("T")
RowFunction = Callable[[list[Number]], Number]
_refusals: ContextVar[list["NotCompilable"] | None] = ContextVar("refusals", default=None)
_tracing = ContextVar("tracing", default=False)


class NotCompilable(Refusal):
    """Machine code might give another result than Python, so it is not used."""

    def __init__(self, cause: str, way_out: str = "") -> None:
        remedy = f"{way_out}, or use" if way_out else "Use"
        super().__init__(f"native=True cannot run this: {cause}. {remedy} native=False")


def _refuse(cause: str, way_out: str = "") -> NoReturn:
    refusal = NotCompilable(cause, way_out)
    if (refusals := _refusals.get()) is not None:
        refusals.append(refusal)  # in case the user's code catches it
    raise refusal


def _branch(name: str) -> Any:
    def method(self: "Tracer", *other: object) -> Any:
        if not _tracing.get():  # outside a recording, a Tracer is a Value like any other
            return getattr(Value, name)(self, *other)
        _refuse(
            "it branches on a row's or a parameter's number, as `if x > 0` and max(a, b) do",
            "Write it with maximum, minimum, relu or step",
        )

    return method


class Tracer(Value):
    """Stands for any row's number. In Python it may be a float, whose == and hash read it too."""

    __slots__ = ()
    __lt__, __le__, __gt__, __ge__ = map(_branch, ("__lt__", "__le__", "__gt__", "__ge__"))
    __eq__, __hash__, __bool__ = map(_branch, ("__eq__", "__hash__", "__bool__"))


def unseen(hidden: Iterable[object], action: Callable[[], T]) -> T:
    """Run `action`, and refuse if it uses the number of a Tracer or of anything in `hidden`."""
    ids, refusals = set(map(id, hidden)), list[NotCompilable]()

    def check(thing: object) -> None:
        if (isinstance(thing, Tracer) and _tracing.get()) or id(thing) in ids:
            _refuse(
                "it reads, sets or branches on a number that changes during training, as x.data, "
                "math.exp(x), logits[t], `if w > 0` and optimizer.steps do",
                "Write it in ops, such as ops.exp, maximum, relu and losses.cross_entropy",
            )

    context = copy_context()  # nothing to put back afterwards, and no other thread sees it
    context.run(on_data_use.set, check)
    context.run(_refusals.set, refusals)
    result = context.run(action)
    if refusals:
        raise refusals[0]
    return result


@dataclass
class Recording:
    row: list[Value]
    nodes: list[Value]  # in the order made, with those that lead to no output
    outputs: list[Number]
    is_list: bool

    def shape(self, parameters: Sequence[Value]) -> list[object]:
        """All of the graph but the numbers that depend on the row and the parameters."""
        index = {id(x): (i,) for i, x in enumerate([*self.row, *self.nodes, *parameters])}

        def wiring(xs: Iterable[Number]) -> list[object]:
            return [index.get(id(x)) or number_of(x) for x in xs]

        nodes = [(node.op and node.op.name, wiring(node.inputs)) for node in self.nodes]
        return [*nodes, wiring(self.outputs)]


def record(fn: RowFunction, numbers: list[Number], hidden: Sequence[object]) -> Recording:
    row: list[Value] = [Tracer(x) for x in numbers]
    nodes: list[Value] = []

    def keep(node: Value) -> None:
        if node.op:  # a new leaf is just a constant
            node.__class__ = Tracer
            nodes.append(node)
        if len(nodes) > MOST_NODES:
            _refuse(f"one row makes over {MOST_NODES:,} nodes", "Sum products with dot")

    def call() -> Recording:
        on_new_value.set(keep)
        _tracing.set(True)
        output = fn(list(row))
        return Recording(row, nodes, list(as_row(output)), is_list=isinstance(output, Iterable))

    try:
        recording = unseen(hidden, call)
    except (NotCompilable, NumericError):
        raise
    except Exception as error:  # Python has already run it on plain floats
        raise NotCompilable(
            f"it needs a row's number as a plain float ({type(error).__name__}: {error})",
            "Use the row as it comes, in arithmetic and ops",
        ) from error
    used = {x for node in nodes for x in node.inputs}.union(recording.outputs)
    for x in used.difference(nodes):
        if isinstance(x, Value) and x.op and not {*row, *hidden}.isdisjoint(forward_order(x)):
            raise NotCompilable(
                "it uses a node that was made from the parameters beforehand, or in another thread",
                "Work that node out in each call",
            )
    return recording
