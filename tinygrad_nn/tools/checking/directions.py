"""Check many slopes at once.

Along a direction d, a function's slope must be gradient · d. If that holds for a random
direction, every entry is right. If not, halve the group and look again.
"""

import math
import random
from collections.abc import Callable, Sequence

from tinygrad_nn.tools.checking.finite_differences import (
    EPSILON,
    PRECISE,
    SAFETY,
    Curve,
)

# Steps: one with little rounding, the usual one, and the last.
WIDE_STEP, NARROW_STEP, FINEST_STEP = 2**-2, 2**-14, 2**-34
SparseVector = dict[int, float]  # one for each of some inputs, by position
# From a direction to a function from the distance along it to the height.
Line = Callable[[SparseVector], Callable[[float], float]]


def random_weights(count: int, seed: int = 0) -> list[float]:
    """From 0.5 to 1, with either sign. One near 0 would hide what it weighs."""
    draw = random.Random(seed).random
    return [x if (x := draw()) > 0.5 else x - 1 for _ in range(count)]


class Surface:
    """A function of many floats, and the slopes claimed for it.

    It is measured near `point`, where its value is `y`.
    """

    def __init__(
        self, line: Line, point: Sequence[float], y: float, claims: SparseVector
    ) -> None:
        self.line, self.point, self.y, self.claims = line, point, y, claims
        # A bound on its rounding, and the step to try first.
        self.noise, self.step = 0.0, NARROW_STEP
        self.calls, self.size = 0, max(map(abs, point))
        self.error_bounds = dict.fromkeys(
            claims, math.inf
        )  # how wrong each claim could be
        # A large input moves in proportion to its size. A small one moves less if it is
        # steep.
        steep, self.reach = max(1.0, abs(y)), [x if abs(x) > 1 else 1.0 for x in point]
        for i, claim in claims.items():
            if steep < abs(claim) < math.inf:
                self.reach[i] = max(abs(point[i]), steep / abs(claim))

    def axis(self, i: int) -> Curve:
        """The function of input `i` alone."""
        return self.along({i: 1.0}, self.point[i], self.size)

    def random_direction(self, group: Sequence[int]) -> SparseVector:
        weights = random_weights(len(group), seed=self.calls + 1)
        return {
            i: weight * self.reach[i] for i, weight in zip(group, weights, strict=True)
        }

    def along(
        self, direction: SparseVector, x: float = 1.0, size: float = 0.0
    ) -> Curve:
        """The function on a line through the point, which lies at `x` on it."""
        height_at = self.line(direction)

        def height(moved: float) -> float:
            self.calls += 1
            return height_at(moved - x)

        return Curve(height, x, self.y, self.noise, size)

    def measure(self, group: list[int], step: float) -> tuple[bool, float]:
        """Whether a group's claims fit its slope, and the step to try on its halves."""
        direction = self.random_direction(group)
        terms = [self.claims[i] * entry for i, entry in direction.items()]
        curve, claim = self.along(direction), sum(terms)
        if not math.isfinite(claim):
            return False, step
        curve.noise += EPSILON * sum(map(abs, terms))  # each input is rounded
        best = last = curve.extrapolate(step)
        while step > FINEST_STEP and not (
            last.is_smooth or (last.is_significant and last.differs_from(claim))
        ):
            # The last step met a kink, or a sharp bend.
            last = curve.extrapolate(step := step / 256)
            best = min(best, last, key=lambda slope: slope.error)
        if last.differs_from(
            claim, last.cancellation + PRECISE / SAFETY * min(map(abs, terms))
        ):
            return False, step
        miss = curve.error_bound(best, claim)
        for i, entry in direction.items():
            self.error_bounds[i] = min(miss / abs(entry), self.error_bounds[i])
        return True, min(WIDE_STEP, 256 * best.step) or NARROW_STEP
