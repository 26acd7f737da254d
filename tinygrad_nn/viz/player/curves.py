"""The small plot that the player shows for a function of one Value: its curve and its tangent."""

from contextlib import suppress
from typing import Any

from ... import ops
from ...engine import Value, local_derivatives
from ..description import Graph

_SAMPLES_A_SIDE = 20
_STRAIGHT = (ops.add, ops.sub, ops.mul, ops.neg, ops.dot, ops.mean)


def curve(graph: Graph, node: Value) -> dict[str, Any] | None:
    """Describe the plot in a unit square, so that the page only has to join the dots."""
    positions = [i for i, x in enumerate(node.inputs) if isinstance(x, Value)]
    if node.op is None or node.op in _STRAIGHT or len(positions) != 1:
        return None
    [position] = positions
    [(_, slope)] = local_derivatives(node)
    x, y = node.operands[position], graph.number(node)
    if max(abs(x), abs(y), abs(slope)) > 1e100:
        return None
    reach = max(4.0, 1.25 * abs(x))
    grid = [reach * i / _SAMPLES_A_SIDE for i in range(-_SAMPLES_A_SIDE, _SAMPLES_A_SIDE + 1)]
    samples: dict[float, float | None] = dict.fromkeys(sorted([*grid, x]))
    for at in samples:
        with suppress(Exception):  # outside the domain, however the op says so: leave a gap
            operands = [*node.operands[:position], at, *node.operands[position + 1 :]]
            samples[at] = node.op.evaluate(operands)

    limit = max(reach, 4 * abs(y))  # let exp and 1/x run off the plot rather than flatten it
    heights = [0.0, *(max(-limit, min(limit, h)) for h in samples.values() if h is not None)]
    low, span = min(heights), max(heights) - min(heights) or 1.0

    def place(at: float, height: float) -> list[float]:
        return [round((at + reach) / (2 * reach), 3), round((height - low) / span, 3)]

    arm = min(reach / 2.5, span / abs(slope)) if slope else reach / 2.5
    return {
        "points": [
            None if h is None or abs(h) > 3 * limit else place(at, h) for at, h in samples.items()
        ],
        "origin": place(0, 0),
        "point": place(x, y),
        "tangent": [place(x - arm, y - slope * arm), place(x + arm, y + slope * arm)],
        "caption": f"slope {graph.text.number(slope)} at {graph.text.number(x)}",
    }
