"""Tell a lone point at which code raises from a whole stretch of them.

For example, x / y raises at the lone point y = 0.
"""

import random
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from typing import Any

from tinygrad_nn.arguments import number_of
from tinygrad_nn.tools.checking.number_blocks import NumberBlock, map_blocks
from tinygrad_nn.tools.checking.properties.domains import Point, with_entries

Runs = Callable[[Point], bool]  # whether the code has a value and a gradient there
Choice = Callable[[NumberBlock], bool]  # whether a block is nudged
Path = tuple[Any, ...]
# A share of the way to the middle of other points, so that it stays within the ranges.
NUDGE = 1e-4
TRIES = 2  # each towards the middle of another sample...
SAMPLE = 10  # ...of so many
# Relative to a number. In a wider range it moves no further than in this one.
WIDEST = 10
# An input outside wrt that takes so few values again and again is a label.
MOST_CHOICES = 20


def point_in_singular_interval(
    singular: list[Point], others: list[Point], moving: Collection[str], runs: Runs
) -> Point | None:
    """The shortest singular point that is not lone.

    One that is well inside a stretch shows it best.
    """
    at_an_end, labels = (
        None,
        {path for path in _discrete(others) if path[0] not in moving},
    )
    for point in sorted(singular, key=lambda point: len(repr(point))):
        if not any(map(runs, _neighbours(point, others, moving, labels, NUDGE))):
            if not any(map(runs, _neighbours(point, others, moving, labels, -NUDGE))):
                return point
            at_an_end = at_an_end or point
    return at_an_end


def _discrete(points: list[Point]) -> set[Path]:
    drawn: dict[Path, list[float]] = defaultdict(list)
    for point in points:
        _each(
            point, lambda block: drawn[block.path].extend(map(number_of, block.entries))
        )
    return {
        path
        for path, xs in drawn.items()
        if len(set(xs)) <= min(MOST_CHOICES, len(xs) / 4)
    }


def _neighbours(
    point: Point,
    others: list[Point],
    moving: Collection[str],
    labels: set[Path],
    share: float,
) -> Iterator[Point]:
    # A label must not move, but what looks like one may be the very number that is
    # singular.
    choices: list[Choice] = [
        lambda block: block.path[0] in moving and not block.is_integer,
        lambda block: not block.is_integer,
        lambda block: block.path[0] in moving,
    ]
    rng = random.Random(0)
    samples = [rng.sample(others, min(SAMPLE, len(others))) for _ in range(TRIES)]
    return (
        _nudged(point, sample, moves, labels, share)
        for moves in choices
        for sample in samples
    )


def _nudged(
    point: Point, others: list[Point], moves: Choice, labels: set[Path], share: float
) -> Point:
    blocks: list[NumberBlock] = []
    for other in others:
        _each(other, blocks.append)

    def nudge(block: NumberBlock) -> Any:
        rows = [
            c.entries for c in blocks if (c.path, c.shape) == (block.path, block.shape)
        ]
        if not rows or not moves(block) or block.path in labels:
            return block.given
        columns = ([*map(number_of, xs)] for xs in zip(*rows, strict=True))
        pairs = zip(map(number_of, block.entries), columns, strict=True)
        return with_entries(block, [x + share * _way(x, column) for x, column in pairs])

    return _each(point, nudge)


def _way(x: float, others: list[float]) -> float:
    """The way from x to the middle of the others.

    It is scaled and not clipped, so that equal numbers come apart.
    """
    way, width = (
        sum(y / len(others) for y in others) - x,
        max(abs(y - x) for y in others),
    )
    return way / max(1.0, width / (WIDEST * max(1.0, abs(x))))


def _each(point: Point, change: Callable[[NumberBlock], Any]) -> Point:
    return {name: map_blocks(x, change, (name,)) for name, x in point.items()}
