"""Measure the slope of a function of one float, with an error estimate that can be trusted.

Central differences at steps h, h/2, h/4, ... are extrapolated to step 0 (Ridders' method). So is
the gap between the slope on the right and the slope on the left, which is 0 unless there is a
kink. No op has to declare its kinks or poles: a step that crosses one shows a large error.
"""

import math
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

EPSILON = sys.float_info.epsilon
UNDERFLOW = 1e-320
PRECISE = 1e-6  # an error this small, relative to the slope, settles the matter
SAFETY = 4  # a slope is wrong only beyond this many error estimates
_HALVINGS = 6


@dataclass(frozen=True)
class Slope:
    value: float = math.nan
    error: float = math.inf
    step: float = 0.0
    steepness: float = 0.0  # of the steepest chord that was seen; 0 where the function is flat
    gap: float = 0.0  # between the two sides, if it does not shrink with the step
    hidden: float = 0.0  # what cancellation inside the function could add to the error

    def differs_from(self, other: float, slack: float = 0.0) -> bool:
        return abs(other - self.value) > SAFETY * (self.error + slack)

    def refutes(self, claim: float, slack: float = 0.0) -> bool:
        slack += self.hidden + PRECISE / SAFETY * abs(self.value)
        return not self.gap and self.differs_from(claim, slack)

    def confirms(self, claim: float) -> bool:
        return abs(claim - self.value) + self.error <= PRECISE * abs(claim)

    @property
    def settled(self) -> bool:
        return self.error < 1e-3 * abs(self.value)

    @property
    def flat(self) -> bool:
        return self.steepness == 0 and self.value == 0


class Curve:
    """The function `f` near `x`. `noise` bounds its rounding; `scale` is its operands' size."""

    def __init__(
        self, f: Callable[[float], float], x: float, y: float, noise: float = 0, scale: float = 0
    ) -> None:
        self.f, self.x, self.y, self.noise = f, x, y, noise + UNDERFLOW
        self.scale = max(1.0, abs(x), scale)
        self._heights: dict[float, float] = {}

    def glance(self, steps: Iterable[float], claim: float) -> Slope:
        """Try a few steps, until one confirms or contradicts `claim`. Else give the best."""
        best = Slope()
        for step in dict.fromkeys(_power_of_two(step) for step in steps if step):
            slope = self._extrapolate(step)
            if slope.confirms(claim) or slope.differs_from(claim):
                return slope
            if slope.error < best.error:
                best = slope
        return best

    def scan(self) -> Slope:
        """Try steps of every size, and keep what they agree on."""
        exponents = {math.frexp(size)[1] // 2 * 2 for size in (1.0, self.x, self.scale)}
        tried = sorted({e + shift for e in exponents for shift in range(-46, 12, 2)})
        slopes = [self._extrapolate(math.ldexp(1, e)) for e in tried if e < 1023]
        slopes = [slope for slope in slopes if math.isfinite(slope.error)]
        if not slopes:
            return Slope()

        # A large step can jump over detail, so it counts only while it agrees with smaller ones.
        chain = [slopes[0]]
        for slope in slopes[1:]:
            if any(
                s.differs_from(slope.value, slope.error + slope.hidden + s.hidden) for s in chain
            ):
                break
            chain.append(slope)
            if slope.gap > 100 * slope.hidden:  # larger steps all cross this kink
                break
        best = min(chain, key=lambda s: s.error)

        kinked = [slope for slope in slopes if slope.gap]
        if not best.settled and any(slope.gap < 1e4 * best.error for slope in kinked):
            return max(kinked, key=lambda s: s.error)

        hidden = min(abs(s.value - best.value) + s.error + s.hidden for s in chain)
        # A function that rounds coarsely is a staircase, and only large steps see its true slope.
        near = math.inf if best.flat else max(1.0, abs(self.x) / 64)
        for rival in slopes:
            if rival.settled and rival.step <= near and best.differs_from(rival.value, rival.error):
                hidden = max(hidden, abs(rival.value - best.value))
        # Where floats are far apart, a wave can pass for a gentle curve at a few sizes of step.
        if abs(self.x) > 1e9 and not best.flat and sum(s.settled for s in chain) < 12:
            hidden = math.inf
        return replace(best, gap=0.0, hidden=hidden)

    def _height(self, x: float) -> float:
        if x not in self._heights:
            try:
                self._heights[x] = self.f(x)
            except (ArithmeticError, ValueError):  # outside the domain
                self._heights[x] = math.nan
        return self._heights[x]

    def _extrapolate(self, step: float) -> Slope:
        x, y = self.x, self.y
        if step < math.ulp(x) * 2 ** (_HALVINGS + 1):
            return Slope()
        slopes: list[float] = []
        gaps: list[float] = []
        steepness = widest_gap = 0.0
        for halving in range(_HALVINGS):
            h = step / 2**halving
            up, down = self._height(x + h), self._height(x - h)
            right, left = (up - y) / h, (y - down) / h
            if not math.isfinite(right + left):
                return Slope()
            steepness = max(steepness, abs(right), abs(left))
            widest_gap = max(widest_gap, abs(right - left))
            slopes, earlier_slopes = _refine(slopes, (right + left) / 2, power=2), slopes
            gaps, earlier_gaps = _refine(gaps, right - left, power=1), gaps
            rounding = (EPSILON * max(abs(up), abs(down), abs(y)) + self.noise) / h + UNDERFLOW
            if halving >= 2:
                moved = abs(slopes[-1] - earlier_slopes[-1]) + abs(gaps[-1] - earlier_gaps[-1])
                truncation = moved + abs(gaps[-1]) / 2
                if truncation <= max(rounding, 1e-10 * abs(slopes[-1])):
                    break
        if not math.isfinite(truncation + rounding):
            return Slope()
        kinked = abs(gaps[-1]) > max(100 * rounding, widest_gap / 2)
        slope = Slope(slopes[-1], truncation + rounding, step, steepness, kinked * abs(gaps[-1]))
        # sin(0.1 * x) rounds its argument, and log(1 + exp(x)) at -35 rounds like 1, not like
        # its tiny result. Only a smooth curve over a wide step is free of the latter.
        curved = widest_gap > 1e3 * slope.error and slope.confirms(slope.value)
        vouched = curved and step >= max(1 / 8, abs(x) / 1024)
        inner_size = abs(x * slope.value) + (0.0 if vouched else self.scale)
        return replace(slope, hidden=EPSILON * inner_size / h)


def _refine(earlier: list[float], estimate: float, power: int) -> list[float]:
    """The next row of Richardson's table, for errors in h**power, h**(power + 2) and so on."""
    row = [estimate]
    for i, coarser in enumerate(earlier):
        row.append(row[-1] + (row[-1] - coarser) / (2 ** (power + 2 * i) - 1))
    return row


def _power_of_two(size: float) -> float:
    """Round down to a step that can be added and halved exactly."""
    return math.ldexp(0.5, math.frexp(size)[1])
