"""Check a gradient with a small nudge, in words. Where the two differ, say why."""

import math
from collections.abc import Callable
from contextlib import suppress

from tinygrad_nn.tools.checking.finite_differences import one_sided_slopes
from tinygrad_nn.tools.viz.player.curves import Tangent

TOLERANCE = 0.02  # within which a measured slope agrees with the gradient


def nudge_in_words(
    fn: Callable[[float], float],
    tangent: Tangent,
    size: float,
    names: tuple[str, str],
    number: Callable[[float], str],
) -> str:
    """`names` are those of fn's input and of its result."""
    (x, y, gradient), (name, result), tiny = tangent, names, size / 1000

    def height(x: float) -> float:
        with suppress(Exception):  # however the function says that x is out of bounds
            return fn(x)
        return math.nan

    def slopes(size: float) -> dict[float, float]:
        """The slope for each nudge: to the right, and then to the left.

        A nudge that leaves the domain is left out.
        """
        right, left = one_sided_slopes(height, x, y, size)
        found = {size: right, -size: left}
        return {nudge: slope for nudge, slope in found.items() if not math.isnan(slope)}

    def miss(slopes: dict[float, float]) -> float:
        return max(abs(slope - gradient) for slope in slopes.values())

    if not (coarse := slopes(size)):
        return f"A nudge of {number(size)} takes {name} out of the domain, either way."
    nudge, slope = next(iter(coarse.items()))
    plain = (
        f"Nudging {name} by {number(nudge)} changes {result} by "
        f"{number(nudge * slope)}. Nudge · grad is {number(nudge * gradient)}."
    )
    noise = 4 * math.ulp(y)  # of one change in the result
    if miss(coarse) <= TOLERANCE * abs(gradient):
        return plain
    if miss(coarse) <= noise / size:
        return (
            f"{plain} A float keeps too few of {result}'s digits to show so small a "
            "change."
        )

    fine = slopes(tiny) or coarse
    right, left = coarse.get(size, math.nan), coarse.get(-size, math.nan)
    # Only a bend fades with the nudge.
    if miss(fine) <= miss(coarse) / 10 + noise / tiny:
        if right * left < 0:
            extreme, moves = ("minimum", "rises") if right > 0 else ("maximum", "falls")
            return (
                f"{name} is at or beside a {extreme}: nudged by {number(size)} either "
                f"way, {result} {moves} by about "
                f"{number(abs(right - left) * size / 2)}. That is the curve's bend. "
                f"The grad, {number(gradient)}, is the slope for a far smaller nudge."
            )
        return (
            f"{plain} They differ because the curve bends within the nudge: "
            "the grad is the slope for a far smaller one."
        )
    fine_right, fine_left = fine.get(tiny, math.nan), fine.get(-tiny, math.nan)
    gap = fine_right - fine_left
    if abs(gap) > miss(fine) / 10 and math.isclose(gap, right - left, rel_tol=0.5):
        # What is smaller comes from the bend.
        places = 3 - math.floor(math.log10(abs(gap)))
        return (
            f"{result} has a kink here: a nudge of {name} measures a slope of "
            f"{number(round(fine_left, places))} to the left, and "
            f"{number(round(fine_right, places))} to the right. "
            f"No one slope fits both sides, and the grad takes {number(gradient)}."
        )
    return (
        f"{plain} No nudge can check the grad here: {result} jumps or bends too "
        f"sharply, two kinks meet, or the graph misses a use of {name}."
    )
