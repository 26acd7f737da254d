"""Two special cases, in which chords agree with each other and are all wrong.

A function that rounds to float32 is a staircase, and small steps see only the stair
that they stand on. A fast wave looks level to steps that are multiples of its length.
"""

import math

from tinygrad_nn.tools.checking.finite_differences import (
    CLEAR_MARGIN,
    EPSILON,
    Curve,
    Slope,
)

FLOAT32_EPSILON = 2.0**-23
# This is relative. A stair that is wider, and tall, is a real jump, as in floor().
WIDEST_STAIR = 8 * FLOAT32_EPSILON
BISECTIONS = 16  # enough to tell a jump from a kink
FINE_DETAIL = 1e-4  # a function may well have waves this short
LONG_AGREEMENT = 12  # so many sizes of step do not agree by chance


def allow_for_stairs(curve: Curve, steps: list[float]) -> float | None:
    """If the function rounds coarsely, widen all error estimates.

    In that case, also give the slope of one stair.
    """
    right, left = (
        _first_stair(curve, [side * step for step in steps]) for side in (1, -1)
    )
    if right and left:
        curve.epsilon, curve.noise = (
            FLOAT32_EPSILON,
            curve.noise + max(right[0], left[0]),
        )
        return right[1]
    # Stairs that are narrower than any step show only in the digits.
    heights = {curve.height(curve.x + side * steps[0]) for side in (-1, 0, 1)}
    if len(heights) == 3 and all(y and _fits_float32(y) for y in heights):
        curve.epsilon = FLOAT32_EPSILON
        return 0.0
    return None


def hidden_slope(curve: Curve, chain: list[Slope], best: Slope) -> float:
    """How much slope the steps of `chain`, from the finest up, may have skipped."""
    x, y = curve.x, curve.y
    near, far = (abs(curve.height(x + chain[0].step / k) - y) for k in (4, 1))
    if near > max(far / 2, CLEAR_MARGIN * curve.rounding(y, curve.scale)):
        return math.inf  # a jump, or a slope too steep to tell from one
    if curve.epsilon == FLOAT32_EPSILON and curve.epsilon * abs(x) > 1:
        return math.inf  # whole waves fit on one stair
    settled = [slope for slope in chain if slope.is_significant]
    is_sparse = max(curve.finest_step, curve.epsilon * abs(x)) > FINE_DETAIL
    if (
        is_sparse
        and len(settled) < LONG_AGREEMENT
        and not all(slope.is_flat for slope in chain)
    ):
        # Where floats are far apart, a wave can pass for a gentle curve.
        return math.inf
    hidden = [
        abs(s.value - best.value)
        for s in settled
        if best.differs_from(s.value, s.error)
    ]
    if best.is_flat:  # it may be a tail that float32 has rounded away
        size = max(1.0, abs(y)) if _fits_float32(y) else 1.0
        hidden.append(FLOAT32_EPSILON * size / max(1.0, best.step))
    return max(hidden, default=0.0)


def _first_stair(curve: Curve, offsets: list[float]) -> tuple[float, float] | None:
    """Walk away from x, looking for a straight stretch that ends in a tiny jump.

    If there is one, give its height and slope.
    """
    x, y, last_bend = curve.x, curve.y, math.inf
    for offset in [offset / k for offset in offsets for k in (2, 1)]:
        near, far = curve.height(x + offset / 2) - y, curve.height(x + offset) - y
        if not (bend := abs(far - 2 * near)) <= CLEAR_MARGIN * curve.rounding(
            y, y + far
        ):
            is_tiny = (
                bend
                <= CLEAR_MARGIN * curve.rounding(1.0, y) * FLOAT32_EPSILON / EPSILON
            )
            is_narrow = abs(offset) <= WIDEST_STAIR * abs(x)
            # A smooth bend grows by only a few times when the offset doubles.
            is_sudden = bend > CLEAR_MARGIN * last_bend and (is_tiny or is_narrow)
            stair_slope = 2 * near / offset
            return (
                (bend, stair_slope)
                if is_sudden and _jumps(curve, offset, stair_slope, bend)
                else None
            )
        last_bend = bend
    return None


def _jumps(curve: Curve, offset: float, stair_slope: float, bend: float) -> bool:
    """Close in on where the curve leaves its line.

    Past a jump it is far off the line, and past a kink it is not.
    """
    distance, width = bend, offset / 2
    for _ in range(BISECTIONS):
        nearer = offset - (width := width / 2)
        if (
            gap := abs(curve.height(curve.x + nearer) - curve.y - stair_slope * nearer)
        ) > bend / CLEAR_MARGIN:
            offset, distance = nearer, gap
    return distance > 2 * bend / CLEAR_MARGIN


def _fits_float32(x: float) -> bool:
    return (2 * math.frexp(x)[0] / FLOAT32_EPSILON).is_integer()
