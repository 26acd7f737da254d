"""Give each followed node its op and its inputs.

The op is one of ours if it matches one, and else a measured one.
"""

import inspect
import math
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from tinygrad_nn import ops
from tinygrad_nn.ops import Helper, NumericError, Op, is_real
from tinygrad_nn.tools.own_engine.check.snippets import close
from tinygrad_nn.tools.own_engine.following.followed_nodes import (
    FollowedNode,
    TheirCall,
)
from tinygrad_nn.tools.own_engine.following.measuring import (
    follows_its_inputs,
    measured_op,
    places_of,
)
from tinygrad_nn.tools.own_engine.links import links_of
from tinygrad_nn.tools.recording.program_parts import Line
from tinygrad_nn.value.parts import outwards

_OTHER_NAMES = {"truediv": "div", "ln": "log"}


class Known(NamedTuple):
    """One of our ops, with their call's arguments, and its result for their numbers."""

    op: Op
    arguments: list[FollowedNode | float]
    number: float

    def slopes(self, call: TheirCall) -> dict[int, float]:
        try:
            inputs = [
                x.ours if isinstance(x, FollowedNode) else x for x in self.arguments
            ]
            return self.op.slopes(inputs, their_operands(call, self.arguments))
        except (ArithmeticError, ValueError):
            return {}


def our_op(call: TheirCall) -> Known | None:
    op, is_reflected = _op_named(call.name, len(call.args))
    if (
        not op
        or call.kwargs
        or not all(type(x) is FollowedNode or _is_number(x) for x in call.args)
    ):
        return None
    try:
        arguments = [x if type(x) is FollowedNode else float(x) for x in call.args]
        arguments = arguments[::-1] if is_reflected else arguments
        return Known(op, arguments, op.evaluate(their_operands(call, arguments)))
    except (TypeError, ArithmeticError):
        # It takes other arguments, or has a guard of its own.
        return None


def _is_number(x: object) -> bool:
    return is_real(x) or getattr(x, "shape", None) == ()


def their_operands(
    call: TheirCall, arguments: list[FollowedNode | float]
) -> list[float]:
    return [call.numbers[x] if isinstance(x, FollowedNode) else x for x in arguments]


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


def followed_behind(root: FollowedNode) -> list[FollowedNode]:
    """The followed nodes that `root` depends on, in the order they were made."""
    found: dict[FollowedNode, None] = {}
    new: dict[FollowedNode, Known] = {}
    stack = [root]
    while stack:
        if (followed := stack.pop()) not in found:
            found[followed] = None
            if not followed.is_settled and (known := _settle(followed)):
                new[followed] = known
            stack += followed.inputs
    order = sorted(found, key=lambda followed: followed.ours.serial)
    for followed in order:
        if followed in new:
            _give(followed, new[followed])
    return order


def measure(followed: FollowedNode) -> None:
    """Take their own way with this op, in place of ours."""
    _give(followed, _measured(followed))


def _settle(followed: FollowedNode) -> Known | None:
    """Decide what op a followed node is. None makes it a leaf."""
    follower, callers = followed.follower, followed.callers
    followed.is_settled, followed.callers = True, ()
    if not math.isfinite(followed.number):
        return None
    if known := _as_known(followed):
        return known
    links = links_of(followed.theirs, follower.engine.cls) if follower.has_links else []
    is_op = followed.call and (
        links or not follower.has_links or not _is_detached(followed)
    )
    if is_op and followed.place in places_of(followed) and follows_its_inputs(followed):
        return _measured(followed)
    for caller in callers if links else ():
        function, bound = caller.again()
        followed.call = follower.call_of(
            function.__name__, function, bound.args, bound.kwargs
        )
        if followed.inputs and (places := places_of(followed)[caller.alike :]):
            followed.place = places[0]
            if follows_its_inputs(followed):
                return _as_known(followed) or _measured(followed)
    followed.call, followed.is_unfollowed = None, bool(links)
    if links:  # it was built by hand from its inputs' numbers, which cuts nothing
        for part in outwards(followed.ours.part):
            if isinstance(part, Line):
                part.taken = ()
    return None


def _as_known(followed: FollowedNode) -> Known | None:
    """A number unlike ours is their own convention, unless check_engine faults it."""
    if not followed.call or not (known := our_op(followed.call)):
        return None
    if close(followed.number, known.number):
        return known
    if followed.follower.finding_in(followed.call.name, "value", "swapped"):
        followed.wrong_result = followed.number
        return known
    return None


def _is_detached(followed: FollowedNode) -> bool:
    """Of a node that holds no other: a copy is meant to, and any other op was cut."""
    return bool(followed.call and followed.number in followed.call.numbers.values())


def _measured(followed: FollowedNode) -> Known:
    return Known(measured_op(followed), [*followed.inputs], followed.number)


def _give(followed: FollowedNode, known: Known) -> None:
    """Our numbers follow from our own, so a wrong one of theirs goes no further."""
    assert followed.call
    node, theirs = followed.ours, their_operands(followed.call, known.arguments)
    node.op, node._data = known.op, known.number
    node.inputs = tuple(
        x.ours if isinstance(x, FollowedNode) else x for x in known.arguments
    )
    node.operands = tuple(
        x.ours.data
        if isinstance(x, FollowedNode) and x.call and number == x.number
        else number
        for x, number in zip(known.arguments, theirs, strict=True)
    )
    if list(node.operands) != theirs:
        try:
            node._data = known.op.evaluate(node.operands)
        except NumericError:
            node.operands = tuple(theirs)
