"""Measure a slope with steps of every size, where a few steps have left it in doubt.

The best step depends on the function: 1e-20 for atan(1e20 * x), and 1e3 for x + 1e12.
So Ridders' method (finite_differences.py) is run from each power of 4 in a wide range.
That takes about 130 calls of the function.

Short steps round badly, but their errors say so. Long steps can jump over a kink or a
wave, and still report a tiny error. So the slopes are read from the shortest step up,
and only while each agrees with all before it. Of those, the one with the least error is
the answer.

Such a slope is what fails a claim. So its `cancellation` is widened to cover every way
in which a right claim could still differ from it.
"""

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

# The steps are these powers of 2, times each size in play: from 64 times the rounding
# of that size to 1,024 times the size itself.
_RELATIVE_EXPONENTS = range(-46, 12, 2)
_LARGEST_EXPONENT = 1022  # twice such a step is still finite


def sweep(curve: Curve) -> Slope:
    """Give the best slope that steps of any size can measure."""
    steps = _steps_of_every_size(curve)
    if not steps:
        return Slope()
    stair_slope = allow_for_stairs(curve, steps)
    slopes = [curve.extrapolate(step) for step in steps]
    slopes = [slope for slope in slopes if math.isfinite(slope.error)]
    if not slopes:
        return Slope()

    agreeing = _agreeing_slopes(slopes)
    best = min(agreeing, key=lambda slope: slope.error)
    kink = _blurred_kink(curve, slopes, best)
    if kink is not None:
        return kink

    # Each measurement bounds how far `best` is from the truth. Take the tightest.
    cancellation = min(
        abs(slope.value - best.value) + slope.error + slope.cancellation
        for slope in agreeing
    )
    # A right rule rounds too, most of all where it finds a small slope as a difference.
    if curve.x != 0 and abs(best.value) < ROUGH * abs(curve.y):  # of terms like y / x
        cancellation += EPSILON * abs(curve.y / curve.x)
    if not best.differs_from(0.0):  # of terms like y
        cancellation += CLEAR_MARGIN * EPSILON * max(1.0, abs(curve.y))
    cancellation += hidden_slope(curve, agreeing, best)
    return best._replace(gap=0.0, cancellation=cancellation, stair_slope=stair_slope)


def _steps_of_every_size(curve: Curve) -> list[float]:
    """List powers of 4, rising, around the sizes of 1, of x and of the other inputs."""
    exponents: set[int] = set()
    for size in (1.0, curve.x, curve.size):
        _, exponent = math.frexp(size)
        exponent -= exponent % 2  # so that the three ranges share their steps
        exponents.update(exponent + shift for shift in _RELATIVE_EXPONENTS)
    steps = [2.0**e for e in sorted(exponents) if e <= _LARGEST_EXPONENT]
    return [step for step in steps if step >= curve.finest_step]


def _agreeing_slopes(slopes: list[Slope]) -> list[Slope]:
    """Give the slopes from the shortest step up, until one is at odds with another."""
    agreeing = [slopes[0]]
    for slope in slopes[1:]:
        slack = slope.error + slope.cancellation
        for finer in agreeing:
            if finer.differs_from(slope.value, slack + finer.cancellation):
                return agreeing
        agreeing.append(slope)
        if slope.gap > CLEAR_MARGIN * slope.cancellation:
            break  # all longer steps cross this kink
    return agreeing


def _blurred_kink(curve: Curve, slopes: list[Slope], best: Slope) -> Slope | None:
    """Give the slope at a kink, if a kink is why `best` is so rough.

    The step of `best` may span several kinks, and blur them into what looks like noise.
    """
    rounds_coarsely = curve.epsilon != EPSILON  # then its stairs look like kinks
    if best.is_significant or rounds_coarsely:
        return None
    # A gap that is out of all proportion to the error is not its cause.
    widest_gap = CLEAR_MARGIN**2 * best.error
    kinks = [slope for slope in slopes if 0 < slope.gap < widest_gap]
    if not kinks:
        return None
    kink = max(kinks, key=lambda slope: slope.error)
    error_to_cover_best = abs(kink.value - best.value) + best.error
    return kink._replace(error=max(kink.error, error_to_cover_best))
