"""A node of someone's engine.

With it go the Value that stands for it and the call that made it.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

from tinygrad_nn.engine import Value
from tinygrad_nn.nn.containers import Path, map_nested
from tinygrad_nn.tools.overlay import Overlay
from tinygrad_nn.tools.own_engine.following.callers import Caller
from tinygrad_nn.tools.recording.foreign import ForeignNode, foreign_nodes

if TYPE_CHECKING:
    from tinygrad_nn.tools.own_engine.following.follower import Follower

# Past this many followed nodes, a backward() forgets those of the passes before it.
MOST_KEPT = 100_000


@dataclass(slots=True, eq=False, repr=False)
class TheirCall:
    """A call of their code. Its arguments hold followed nodes in place of nodes."""

    name: str
    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    # Their numbers for those followed nodes, at the time.
    numbers: dict[FollowedNode, float]


@dataclass(slots=True, eq=False, repr=False)
class FollowedNode(ForeignNode):
    follower: Follower
    theirs: Any  # it is kept alive, so that no other object gets its id
    number: float  # theirs, when it was made
    ours: Value  # it gets its op only when a view or a backward() needs it
    call: TheirCall | None
    place: int = 0  # among the call's results
    callers: Sequence[Caller] = ()  # until it is settled
    is_settled: bool = False
    # It has inputs, but what made it from them is not known.
    is_unfollowed: bool = False
    # What their op gave in place of the right number.
    wrong_result: float | str | None = None
    last_pass: Pass | None = None

    def connect(self) -> None:
        if not self.is_settled:
            self.follower.connect(self)

    def overlay(self) -> Overlay:
        return self.follower.compare(self)

    def ready_for_our_pass(self) -> Value:
        return self.follower.ready_for_our_pass(self)

    def run_backward(self) -> None:
        self.follower.engine.run_backward(self.theirs)

    @property
    def inputs(self) -> list[FollowedNode]:
        """An infinite one, such as a mask, counts as a constant."""
        return (
            [x for x, n in self.call.numbers.items() if math.isfinite(n)]
            if self.call
            else []
        )


@dataclass
class Pass:
    """Their gradients around one backward(). Nodes that keep none are left out."""

    before: dict[FollowedNode, float]
    after: dict[FollowedNode, float]
    is_seeded_by_hand: bool
    error: Exception | None
    failure: FollowedNode | None  # the first op before it that gave no node


# By the id of their node. Nothing but a Follower adds to it.
followed_nodes = cast(dict[int, FollowedNode], foreign_nodes)


def keep_only(recent: list[FollowedNode]) -> None:
    if len(followed_nodes) > MOST_KEPT + len(recent):
        followed_nodes.clear()
        followed_nodes.update((id(followed.theirs), followed) for followed in recent)


def replace_each(thing: Any, kind: type, change: Callable[[Any], object]) -> Any:
    """Give a copy of some arguments, with change(x) for each x of that kind in them."""
    if type(thing) is tuple and all(isinstance(x, kind) for x in thing):  # as most are
        return tuple(map(change, thing))

    def change_leaf(path: Path, leaf: object) -> object:
        return change(leaf) if isinstance(leaf, kind) else leaf

    return map_nested(thing, change_leaf, _is_plain_container)


def _is_plain_container(thing: object) -> bool:
    """A subclass may not be safe to copy, and the program must come to no harm."""
    return type(thing) in (tuple, list, dict)


def found_in(thing: object, kind: type) -> list[Any]:
    """List the objects of that kind in some arguments or results."""
    if isinstance(thing, kind):  # as most results are
        return [thing]
    found: list[Any] = []
    replace_each(thing, kind, found.append)
    return found
