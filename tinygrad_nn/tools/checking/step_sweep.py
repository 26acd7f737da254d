"""Measure a slope with steps of every size, where a glance has left it in doubt."""

import math

from tinygrad_nn.tools.checking.finite_differences import (
    CLEAR_MARGIN,
    EPSILON,
    ROUGH,
    Curve,
    Slope,
)
from tinygrad_nn.tools.checking.rounding_and_aliasing import (
    allow_for_stairs,
    hidden_slope,
)

# The steps are these powers of 2, times each size in play.
EXPONENTS = range(-46, 12, 2)


def sweep(curve: Curve) -> Slope:
    sizes = {math.frexp(size)[1] // 2 * 2 for size in (1.0, curve.x, curve.size)}
    exponents = sorted({size + shift for size in sizes for shift in EXPONENTS})
    # Only finite steps are kept.
    steps = [2.0**e for e in exponents if e < 1023 and 2.0**e >= curve.finest_step]
    stair_slope = allow_for_stairs(curve, steps) if steps else None
    slopes = [
        slope for slope in map(curve.extrapolate, steps) if math.isfinite(slope.error)
    ]
    if not slopes:
        return Slope()

    # A large step can jump over detail, so it counts only while it agrees with smaller
    # ones.
    chain = slopes[:1]
    for slope in slopes[1:]:
        slack = slope.error + slope.cancellation
        if any(s.differs_from(slope.value, slack + s.cancellation) for s in chain):
            break
        chain.append(slope)
        if (
            slope.gap > CLEAR_MARGIN * slope.cancellation
        ):  # larger steps all cross this kink
            break
    best = min(chain, key=lambda s: s.error)
    kinks = [slope for slope in slopes if 0 < slope.gap < CLEAR_MARGIN**2 * best.error]
    if kinks and not best.is_significant and curve.epsilon == EPSILON:
        # Its step may span several kinks, and blur them.
        kink = max(kinks, key=lambda s: s.error)
        return kink._replace(
            error=max(kink.error, abs(kink.value - best.value) + best.error)
        )

    cancellation = min(
        abs(s.value - best.value) + s.error + s.cancellation for s in chain
    )
    # A right rule rounds too, most of all where it finds a small slope as a difference.
    if curve.x and abs(best.value) < ROUGH * abs(curve.y):  # of terms like y/x
        cancellation += EPSILON * abs(curve.y / curve.x)
    if not best.differs_from(0.0):  # of terms like y
        cancellation += CLEAR_MARGIN * EPSILON * max(1.0, abs(curve.y))
    cancellation += hidden_slope(curve, chain, best)
    return best._replace(gap=0.0, cancellation=cancellation, stair_slope=stair_slope)
