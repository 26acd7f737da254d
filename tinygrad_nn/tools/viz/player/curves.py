"""The small plot of a function of one number: its curve, and a tangent at one point."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from decimal import ROUND_UP, Context
from typing import Any, NamedTuple

from tinygrad_nn import ops
from tinygrad_nn.engine import Value, local_derivatives
from tinygrad_nn.tools.viz.graph.description import Graph
from tinygrad_nn.tools.viz.graph.writing import Writer

_STRAIGHT = (ops.add, ops.sub, ops.mul, ops.neg, ops.dot, ops.mean)
_SCALES = Writer(2)


class Tangent(NamedTuple):
    x: float
    y: float
    slope: float


def curve(graph: Graph, node: Value) -> dict[str, Any] | None:
    """The plot of a node's op, if that bends and has one input that is a Value."""
    if (op := node.op) is None or op in _STRAIGHT:
        return None
    positions = [i for i, x in enumerate(node.inputs) if isinstance(x, Value)]
    if len(positions) != 1:
        return None
    [position], [(_, slope)], operands = (
        positions,
        local_derivatives(node),
        node.operands,
    )
    x, number = operands[position], graph.text.number

    def height(at: float) -> float:
        return op.evaluate([*operands[:position], at, *operands[position + 1 :]])

    plot = sketch(
        height, max(4.0, 1.25 * abs(x)), Tangent(x, graph.number(node), slope)
    )
    return plot and plot | {"caption": f"slope {number(slope)} at {number(x)}"}


def sketch(
    fn: Callable[[float], float],
    reach: float,
    tangent: Tangent | None,
    samples: int = 16,
    trail: Iterable[tuple[float, float]] = (),
) -> dict[str, Any] | None:
    """Describe `fn` from -reach to reach in a unit square.

    The page then only joins the dots.
    """
    x, y, slope = tangent or (0.0, 0.0, 0.0)
    if max(reach, abs(y), abs(slope)) > 1e100:
        return None
    reach = _outward(reach)
    grid = [reach * i / samples for i in range(-samples, samples + 1)]
    heights: dict[float, float | None] = dict.fromkeys(sorted([*grid, x]))
    for at in heights:
        # Outside the domain, however the function says so, leave a gap.
        with suppress(Exception):
            heights[at] = fn(at)

    # Let exp and 1/x run off the plot rather than flatten it.
    limit = max(reach, 4 * abs(y))
    kept = [
        0.0,
        *(max(-limit, min(limit, h)) for h in heights.values() if h is not None),
    ]
    low, high = (_outward(min(kept)), _outward(max(kept))) if any(kept) else (0.0, 1.0)
    span, number = high - low, _SCALES.number

    def place(at: float, height: float) -> list[float]:
        return [
            round((at + reach) / (2 * reach), 3),
            round(max(-99, min(99, (height - low) / span)), 3),
        ]

    arm = min(reach / 2.5, span / abs(slope)) if slope else reach / 2.5
    ends = [place(x - arm, y - slope * arm), place(x + arm, y + slope * arm)]
    return {
        "points": [None if h is None else place(at, h) for at, h in heights.items()],
        "origin": place(0, 0),
        "point": place(x, y) if tangent else None,
        "tangent": ends if tangent else [],
        "trail": [place(*point) for point in trail],
        "across": [number(-reach), "0", number(reach)],
        "up": [number(high), number(low)],
    }


def _outward(x: float) -> float:
    """Round away from 0 to two digits.

    That way the end of a scale is just what its label says.
    """
    return float(Context(prec=2, rounding=ROUND_UP).create_decimal(f"{x:.12g}"))
