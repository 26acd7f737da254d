"""A node of someone's engine.

With it go the Value that stands for it and the call that made it.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from tinygrad_nn.engine import Value
from tinygrad_nn.tools.own_engine.following.callers import Caller

if TYPE_CHECKING:
    from tinygrad_nn.tools.own_engine.following.follower import Follower

# Past this many followed nodes, a backward() forgets those of the passes before it.
MOST_KEPT = 100_000


@dataclass(slots=True, eq=False)
class TheirCall:
    """A call of their code. Its arguments hold followed nodes in place of nodes."""

    name: str
    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    # Their numbers for those followed nodes, at the time.
    numbers: dict[FollowedNode, float]


@dataclass(slots=True, eq=False)
class FollowedNode:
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


followed_nodes: dict[int, FollowedNode] = {}  # by the id of their node
followed_classes = WeakSet[type]()


def as_ours(thing: object) -> object:
    """A followed node's Value, or None if it has none. Anything else stays as it is."""
    if followed := followed_nodes.get(id(thing)):
        return followed.ours
    return None if type(thing) in followed_classes else thing


def keep_only(recent: list[FollowedNode]) -> None:
    if len(followed_nodes) > MOST_KEPT + len(recent):
        followed_nodes.clear()
        followed_nodes.update((id(followed.theirs), followed) for followed in recent)


def mapped(thing: Any, kind: type, change: Callable[[Any], object]) -> Any:
    """Change each object of that kind in some arguments, even in lists and dicts."""
    if isinstance(thing, kind):
        return change(thing)
    if type(thing) in (tuple, list):
        return type(thing)([mapped(x, kind, change) for x in thing])
    if type(thing) is dict:
        return {key: mapped(x, kind, change) for key, x in thing.items()}
    return thing


def found_in(thing: object, kind: type) -> list[Any]:
    found: list[Any] = []
    mapped(thing, kind, found.append)
    return found
