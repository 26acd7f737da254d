"""Tell a lone point at which code raises from a whole stretch of them.

For example, x / y raises at the lone point y = 0.
"""

import random
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from typing import Any

from tinygrad_nn.arguments import number_of
from tinygrad_nn.tools.checking.number_blocks import Chunk, map_chunks
from tinygrad_nn.tools.checking.properties.domains import Point, holding

Runs = Callable[[Point], bool]  # whether the code has a value and a gradient there
Choice = Callable[[Chunk], bool]  # whether a chunk is nudged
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
            point, lambda chunk: drawn[chunk.path].extend(map(number_of, chunk.entries))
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
        lambda chunk: chunk.path[0] in moving and not chunk.is_whole,
        lambda chunk: not chunk.is_whole,
        lambda chunk: chunk.path[0] in moving,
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
    chunks: list[Chunk] = []
    for other in others:
        _each(other, chunks.append)

    def nudge(chunk: Chunk) -> Any:
        rows = [
            c.entries for c in chunks if (c.path, c.shape) == (chunk.path, chunk.shape)
        ]
        if not rows or not moves(chunk) or chunk.path in labels:
            return chunk.given
        columns = ([*map(number_of, xs)] for xs in zip(*rows, strict=True))
        pairs = zip(map(number_of, chunk.entries), columns, strict=True)
        return holding(chunk, [x + share * _way(x, column) for x, column in pairs])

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


def _each(point: Point, change: Callable[[Chunk], Any]) -> Point:
    return {name: map_chunks(x, change, (name,)) for name, x in point.items()}
