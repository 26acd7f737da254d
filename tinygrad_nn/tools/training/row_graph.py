"""Run a function on one row, and keep every node that it makes.

The graph is right for other rows and weights only if the function never looked at a
number. So the row, and all that is made in the call, are Tracers, and a look at one or
at a weight is refused.
"""

from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from functools import cached_property
from types import FunctionType
from typing import NoReturn, TypeVar

from tinygrad_nn.arguments import as_row, number_of
from tinygrad_nn.engine import Value, forward_order
from tinygrad_nn.ops import BUILT_IN, Number, NumericError
from tinygrad_nn.optim import despite_ctrl_c
from tinygrad_nn.tools.recording.user_code import is_users
from tinygrad_nn.tools.training.findings.refusals import Refusal
from tinygrad_nn.value.hooks import on_data_use, on_new_value

MOST_NODES = 500_000

T = TypeVar("T")
RowFunction = Callable[[list[Number]], Number]
_refusals: ContextVar[list["NotCompilable"] | None] = ContextVar(
    "refusals", default=None
)


class NotCompilable(Refusal):
    """Machine code might give another result than Python, so it is not used."""

    def __init__(self, cause: str, way_out: str = "") -> None:
        remedy = f"{way_out}, or use" if way_out else "Use"
        super().__init__(f"native=True cannot run this: {cause}. {remedy} native=False")


def _refuse(cause: str, way_out: str) -> NoReturn:
    refusal = NotCompilable(cause, way_out)
    if (refusals := _refusals.get()) is not None:
        refusals.append(refusal)  # in case the user's code catches it
    raise refusal


class Tracer(Value):
    """Stands for any row's number.

    In Python it may be a float, whose == and hash read it too.
    """

    __slots__ = ()

    def _branch(self, *other: object) -> NoReturn:
        _refuse(
            "it branches on a row's or a parameter's number, "
            "as `if x > 0` and max(a, b) do",
            "Write it with maximum, minimum, relu or step",
        )

    __lt__ = __le__ = __gt__ = __ge__ = __eq__ = __hash__ = __bool__ = _branch


def unseen(
    parameters: set[Value], hidden: Sequence[object], action: Callable[[], T]
) -> T:
    """Run `action`.

    Refuse if it uses the number of a Tracer, a parameter or what is `hidden`.
    """
    refusals: list[NotCompilable] = []

    def check(thing: object) -> None:
        if (
            isinstance(thing, Tracer)
            or thing in parameters
            or any(thing is x for x in hidden)
        ):
            _refuse(
                "it reads, sets or branches on a number that changes during training, "
                "as x.data, math.exp(x), logits[t], `if w > 0` and optimizer.steps do",
                "Write it in ops, such as ops.exp, maximum, "
                "relu and losses.cross_entropy",
            )

    # There is nothing to put back afterwards, and no other thread sees it.
    context = copy_context()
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
    parameters: set[Value]

    @cached_property
    def constants(self) -> dict[Number, float]:
        """The plain numbers and untrained Values that it uses, as they were then."""
        used = set(self.outputs).union(*(node.inputs for node in self.nodes))
        return {
            x: number_of(x)
            for x in used.difference(self.parameters, self.nodes, self.row)
        }

    @cached_property
    def shape(self) -> list[object]:
        """All of the graph but the numbers that depend on the row and parameters."""
        stand_ins: dict[Number, object] = {
            x: [number] for x, number in self.constants.items()
        }
        stand_ins |= {
            node: (place,) for place, node in enumerate([*self.row, *self.nodes])
        }

        def wiring(inputs: Sequence[Number]) -> list[object]:
            # A parameter stands for itself.
            return [*map(stand_ins.get, inputs, inputs)]

        def kind(op: Number) -> object:
            # An op that is not built in may be made anew in each call.
            return op if op in BUILT_IN else op.name

        return [
            *((kind(node.op), wiring(node.inputs)) for node in self.nodes),
            wiring(self.outputs),
        ]

    def made_from_parameters(self) -> set[Value]:
        """The nodes that need a gradient, and the parameters themselves."""
        found = set(self.parameters)
        found.update(node for node in self.nodes if not found.isdisjoint(node.inputs))
        return found

    @property
    def has_users_ops(self) -> bool:
        ops = {node.op for node in self.nodes if node.op and node.op not in BUILT_IN}
        rules = [rule for op in ops for rule in (op.forward, *op.rules)]
        return any(
            not isinstance(rule, FunctionType) or is_users(rule) for rule in rules
        )


def record(
    fn: RowFunction,
    numbers: list[Number],
    parameters: list[Value],
    hidden: Sequence[object] = (),
    hide_grads: bool = False,
) -> Recording:
    """`hidden` holds whatever else changes during training, and so must not be read."""
    row: list[Value] = [Tracer(x) for x in numbers]
    nodes: list[Value] = []
    trained = set(parameters)
    # Nothing is told when a .grad is read, so a Tracer takes the place of each.
    grads = {p: p.grad for p in parameters} if hide_grads else {}
    any_grad: Number = Tracer(1.0)

    def keep(node: Value) -> None:
        if node.op:  # a new leaf is just a constant
            nodes.append(node)
            node.__class__ = Tracer
        if len(nodes) > MOST_NODES:
            _refuse(f"one row makes over {MOST_NODES:,} nodes", "Sum products with dot")

    def call() -> Recording:
        on_new_value.set(keep)
        output = fn(list(row))
        return Recording(
            row, nodes, [*as_row(output)], isinstance(output, Iterable), trained
        )

    def put_back() -> None:
        for p, grad in grads.items():
            p.grad = grad
        for node in (*row, *nodes, any_grad):
            node.__class__ = Value

    try:
        for p in grads:
            p.grad = any_grad
        recording = unseen(trained, hidden, call)
    except (NotCompilable, NumericError):
        raise
    except Exception as error:  # Python has already run it on plain floats
        raise NotCompilable(
            "it needs a row's number as a plain float "
            f"({type(error).__name__}: {error})",
            "Use the row as it comes, in arithmetic and ops",
        ) from error
    finally:
        despite_ctrl_c(put_back)  # never leave a Tracer behind
    if any_grad in recording.constants:
        raise NotCompilable("it reads a gradient", "Do that in on_epoch")
    for x in recording.constants:
        if (
            isinstance(x, Value)
            and x.op
            and not trained.union(row).isdisjoint(forward_order(x))
        ):
            raise NotCompilable(
                "it uses a node that was made from the parameters beforehand, "
                "or in another thread",
                "Work that node out in each call",
            )
    return recording
