"""Give each twin its op and its inputs: one of our ops if it is one, and else a measured one."""

import inspect
import math
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from tinygrad_nn import ops
from tinygrad_nn.engine import Value
from tinygrad_nn.ops import Helper, NumericError, Op, is_real
from tinygrad_nn.tools.own_engine.check.snippets import close
from tinygrad_nn.tools.own_engine.following.followed_nodes import TheirCall, Twin
from tinygrad_nn.tools.own_engine.following.measuring import (
    follows_its_inputs,
    links_of,
    measured_op,
    places_of,
)

_OTHER_NAMES = {"truediv": "div", "ln": "log"}


class Known(NamedTuple):
    """One of our ops, with the arguments of their call, and what it gives for their numbers."""

    op: Op
    arguments: list[Twin | float]
    number: float

    def slopes(self, call: TheirCall) -> dict[int, float]:
        try:
            inputs = [x.ours if isinstance(x, Twin) else x for x in self.arguments]
            return self.op.slopes(inputs, their_operands(call, self.arguments))
        except (ArithmeticError, ValueError):
            return {}


def our_op(call: TheirCall) -> Known | None:
    op, is_reflected = _op_named(call.name, len(call.args))
    if not op or call.kwargs or not all(type(x) is Twin or _is_number(x) for x in call.args):
        return None
    try:
        arguments = [x if type(x) is Twin else float(x) for x in call.args]
        arguments = arguments[::-1] if is_reflected else arguments
        return Known(op, arguments, op.evaluate(their_operands(call, arguments)))
    except (TypeError, ArithmeticError):  # it takes other arguments, or has a guard of its own
        return None


def _is_number(x: object) -> bool:
    return is_real(x) or getattr(x, "shape", None) == ()


def their_operands(call: TheirCall, arguments: list[Twin | float]) -> list[float]:
    return [call.numbers[x] if isinstance(x, Twin) else x for x in arguments]


@cache
def _op_named(method: str, arguments: int) -> tuple[Op | None, bool]:
    name = method.strip("_").lower()
    name = name[1:] if method.startswith(("__r", "__i")) else name
    op = ops.PRIMITIVES.get(_OTHER_NAMES.get(name, name))
    if op and not isinstance(op, Helper):
        with suppress(TypeError):  # log(x, base) is not our log
            inspect.signature(op.rules[0]).bind(*range(arguments))
            return op, method.startswith("__r")
    return None, False


def twins_behind(root: Twin) -> list[Twin]:
    """The twins that `root` depends on, in the order in which they were made."""
    found: dict[Twin, None] = {}
    new: dict[Twin, Known] = {}
    stack = [root]
    while stack:
        if (twin := stack.pop()) not in found:
            found[twin] = None
            if not twin.is_settled and (known := _settle(twin)):
                new[twin] = known
            stack += twin.inputs
    order = sorted(found, key=lambda twin: twin.ours.serial)
    for twin in order:
        if twin in new:
            _give(twin, new[twin])
    return order


def measure(twin: Twin) -> None:
    """Take their own way with this op, in place of ours."""
    _give(twin, _measured(twin))


def _settle(twin: Twin) -> Known | None:
    """Decide what op a twin is. None makes it a leaf."""
    follower, callers = twin.follower, twin.callers
    twin.is_settled, twin.callers = True, ()
    if not math.isfinite(twin.number):
        return None
    if known := _as_known(twin):
        return known
    links = links_of(twin.theirs, follower.engine.cls) if follower.has_links else []
    is_op = twin.call and (links or not follower.has_links or not _is_detached(twin))
    if is_op and twin.place in places_of(twin) and follows_its_inputs(twin):
        return _measured(twin)
    for caller in callers if links else ():
        function, bound = caller.again()
        twin.call = follower.call_of(function.__name__, function, bound.args, bound.kwargs)
        if twin.inputs and (places := places_of(twin)[caller.alike :]):
            twin.place = places[0]
            if follows_its_inputs(twin):
                return _as_known(twin) or _measured(twin)
    twin.call, twin.is_unfollowed = None, bool(links)
    return None


def _as_known(twin: Twin) -> Known | None:
    """A number that differs from ours is their own convention, unless check_engine faults it."""
    if not twin.call or not (known := our_op(twin.call)):
        return None
    if close(twin.number, known.number):
        return known
    if twin.follower.finding_in(twin.call.name, "value", "swapped"):
        twin.wrong_result = twin.number
        return known
    return None


def _is_detached(twin: Twin) -> bool:
    """Of a node that holds no other: a copy is meant to, and any other op has been cut."""
    return bool(twin.call and twin.number in twin.call.numbers.values())


def _measured(twin: Twin) -> Known:
    return Known(measured_op(twin), [*twin.inputs], twin.number)


def _give(twin: Twin, known: Known) -> None:
    """Our numbers follow from our own, so that a wrong one of theirs goes no further here."""
    assert twin.call
    node, theirs = twin.ours, their_operands(twin.call, known.arguments)
    node.op, node._number = known.op, known.number
    node.inputs = tuple(x.ours if isinstance(x, Twin) else x for x in known.arguments)
    node.has_constants = not all(isinstance(x, Value) for x in node.inputs)
    node.operands = tuple(
        x.ours.data if isinstance(x, Twin) and x.call and number == x.number else number
        for x, number in zip(known.arguments, theirs, strict=True)
    )
    if list(node.operands) != theirs:
        try:
            node._number = known.op.evaluate(node.operands)
        except NumericError:
            node.operands = tuple(theirs)
