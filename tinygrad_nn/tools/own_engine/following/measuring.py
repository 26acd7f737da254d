"""Run one of their ops again, alone and on new leaves, for its number or its slopes."""

import math
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from tinygrad_nn.ops import Op
from tinygrad_nn.tools.own_engine.following.followed_nodes import (
    FollowedNode,
    followed_nodes,
    found_in,
    replace_each,
)
from tinygrad_nn.tools.own_engine.isolation import unseen
from tinygrad_nn.tools.own_engine.links import behind

# This is relative, and wide enough for float32 and for an epsilon that guards a
# division.
TOLERANCE = 1e-3
ROUNDING = 1e-6  # of float32, with a margin


def _results(
    followed: FollowedNode, numbers: Sequence[float] = (), after_an_op: bool = False
) -> tuple[list[Any], list[Any]]:
    """The nodes that its call gives, and the leaves that stood for its inputs."""
    call, engine, inputs = followed.call, followed.follower.engine, followed.inputs
    assert call
    at = call.numbers | dict(zip(inputs, numbers, strict=False))
    leaves = {
        x: engine.make(number, f"x{i}") for i, (x, number) in enumerate(at.items())
    }
    given = {
        x: leaf * engine.make(1.0) if after_an_op else leaf
        for x, leaf in leaves.items()
    }
    args, kwargs = replace_each((call.args, call.kwargs), FollowedNode, given.get)
    return found_in(call.function(*args, **kwargs), engine.cls), [
        leaves[x] for x in inputs
    ]


@unseen
def places_of(followed: FollowedNode) -> list[int]:
    """Which results have its number when its call runs again.

    None, if that call has other inputs.
    """
    engine = followed.follower.engine
    try:
        results = _results(followed)[0]
        if followed.follower.has_links and any(
            id(x) in followed_nodes for x in behind(results, engine.cls)
        ):
            return []
        return [
            place
            for place, x in enumerate(results)
            if engine.value_of(x) == followed.number
        ]
    except Exception:
        return []


def follows_its_inputs(followed: FollowedNode) -> bool:
    """A helper that is handed the number does not."""
    points = (
        [x + 0.25 * i for i in range(len(followed.inputs))]
        for x in (0.7, -1.3, 0.01, 30.0)
    )
    return any(number_at(followed, point) != followed.number for point in points)


@unseen
def number_at(followed: FollowedNode, numbers: Sequence[float]) -> float:
    """NaN if their code raises there."""
    try:
        return followed.follower.engine.value_of(
            _results(followed, numbers)[0][followed.place]
        )
    except Exception:
        return math.nan


@unseen
def passed_back(
    followed: FollowedNode, upstream: float = 1.0, after_an_op: bool = False
) -> list[float]:
    """What each input gets when the op's result has that gradient.

    Their code may raise.
    """
    engine = followed.follower.engine
    for is_seeded_by_hand in (False, True):
        results, leaves = _results(followed, (), after_an_op)
        result = results[followed.place]
        root = result if upstream == 1 else result * engine.make(upstream, "upstream")
        if is_seeded_by_hand:
            with suppress(Exception):
                exec(engine.gradient_line("y", 1.0), {"y": root})
        grads = engine.run_backward(root)
        shares = [engine.gradient_of(leaf, grads) for leaf in leaves]
        if any(shares) or engine.gradient_of(root, grads):
            break
    return shares


def is_cut(followed: FollowedNode) -> bool:
    """Whether its inputs get their shares, but the pass then never comes to them."""
    with suppress(Exception):
        pairs = zip(
            passed_back(followed), passed_back(followed, after_an_op=True), strict=True
        )
        return any(direct and not further for direct, further in pairs)
    return False


@unseen
def works_in_its_gradient(followed: FollowedNode) -> bool:
    """Whether the op keeps a working number in its result's own gradient.

    It would do so once it has used that gradient.
    """
    with suppress(Exception):
        engine, result = followed.follower.engine, _results(followed)[0][followed.place]
        return engine.gradient_of(result, engine.run_backward(result)) not in (0, 1)
    return False


def measured_op(followed: FollowedNode) -> Op:
    """An Op that runs their code. Each slope is theirs if a measurement allows it."""
    assert followed.call

    @cache
    @unseen
    def slopes(*numbers: float) -> tuple[float, ...]:
        claims = [math.nan] * len(numbers)
        with suppress(Exception):
            claims = passed_back(followed)
        assert followed.call
        point = [followed.call.numbers[x] for x in followed.inputs]
        return tuple(
            _slope(followed, point, i, claim) for i, claim in enumerate(claims)
        )

    return Op(
        followed.call.name.strip("_"),
        lambda *numbers: number_at(followed, numbers),
        slopes,
    )


def _slope(followed: FollowedNode, point: list[float], i: int, claim: float) -> float:
    """At a kink, any slope between the left one and the right one is a fair choice."""
    x, y = point[i], followed.number
    is_float32 = (
        followed.follower.engine.value_of(followed.follower.engine.make(0.1)) != 0.1
    )
    precision = 2.0 ** (-23 if is_float32 else -52)
    h = precision ** (1 / 3) * (abs(x) or 1.0)
    heights = (
        number_at(followed, [*point[:i], x + side, *point[i + 1 :]]) for side in (h, -h)
    )
    sides = [(height - y) / side for height, side in zip(heights, (h, -h), strict=True)]
    if not (sides := [*filter(math.isfinite, sides)]):
        return claim
    slack = TOLERANCE * abs(claim) + 8 * precision * max(abs(y), 1.0) / h
    is_fair = len(sides) == 1 or min(sides) - slack <= claim <= max(sides) + slack
    return claim if is_fair and math.isfinite(claim) else sum(sides) / len(sides)
