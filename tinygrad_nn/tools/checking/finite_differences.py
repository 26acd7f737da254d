"""Measure the slope of a function of one float, with a trustworthy error estimate."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple


def central_difference(f: Callable[[float], float], x: float, h: float = 1e-5) -> float:
    """The slope of a short chord across x.

    Every gradient check compares a derivative with this.

    >>> round(central_difference(lambda x: x**3, 2.0), 6)  # 3 * x**2 is 12
    12.0
    """
    return (f(x + h) - f(x - h)) / (2 * h)


# The rest of this file chooses h, and says how wrong the answer may be. A long chord
# misses the curve's bend (truncation error), and a short one drowns in rounding. So
# chords at h, h/2, h/4, ... are extrapolated to a step of 0 (Ridders' method). So is
# the gap between the slopes on the right and on the left, which is 0 unless there is a
# kink. No op has to declare its kinks or poles.

EPSILON = math.ulp(1.0)
# The rounding of the smallest floats, which is not relative to their size.
UNDERFLOW = 1e-320
PRECISE = 1e-6  # an error this small, relative to the slope, settles the matter
ROUGH = 1e-3  # an error this small, relative to the slope, shows that there is a slope
# An error this small, relative to the slope, is not worth another halving.
CONVERGED = 1e-10
SAFETY = 4  # a slope is wrong only beyond this many error estimates
CLEAR_MARGIN = 100  # what is this many times the rounding is not rounding
HALVINGS = 6  # of the step, for one extrapolation
OUTSIDE_DOMAIN = (ArithmeticError, ValueError, AssertionError)
OBSTACLES = EDGE, KINK, COARSE = (
    "at the edge of its domain",
    "at a kink",
    "too little precision",
)


class Slope(NamedTuple):
    value: float = math.nan
    error: float = math.inf
    step: float = 0.0
    # That of the steepest chord that was seen, or 0 where the function is flat.
    steepness: float = 0.0
    gap: float = 0.0  # between the two sides, if it does not shrink with the step
    # What rounding inside the function could add to the error.
    cancellation: float = 0.0
    is_smooth: bool = False  # whether only rounding is left in the error
    # The slope on one stair, if coarse rounding makes a staircase.
    stair_slope: float | None = None

    def differs_from(self, other: float, slack: float = 0.0) -> bool:
        return abs(other - self.value) > SAFETY * (self.error + slack)

    def refutes(self, claim: float, slack: float = 0.0) -> bool:
        if self.stair_slope is not None and math.isclose(
            claim, self.stair_slope, rel_tol=ROUGH
        ):
            # The stairs may be meant, as those of floor(x) are at a large x.
            return False
        slack += self.cancellation + PRECISE / SAFETY * abs(self.value)
        return not self.gap and self.differs_from(claim, slack)

    def confirms(self, claim: float) -> bool:
        return abs(claim - self.value) + self.error <= PRECISE * abs(claim)

    def obstacle(self, what: str) -> str:
        """Say why the slope could not be measured."""
        if math.isnan(self.value):
            return f"{what} is {EDGE}"
        if self.gap:
            return f"{what} is {KINK}, where the slopes on the two sides differ"
        cause = (
            ""
            if self.stair_slope is None
            else ": it rounds coarsely, by float32 or by cancellation"
        )
        return f"floats have {COARSE} to measure the slope of {what}{cause}"

    @property
    def is_significant(self) -> bool:
        return self.error < ROUGH * abs(self.value)

    @property
    def is_flat(self) -> bool:
        return self.steepness == 0 and self.value == 0


class Curve:
    """The function `f` near `x`.

    `noise` bounds its rounding, and `size` is that of its largest operand.
    """

    def __init__(
        self, f: Callable[[float], float], x: float, y: float, noise: float, size: float
    ) -> None:
        self.f, self.x, self.y, self.noise, self.size = f, x, y, noise + UNDERFLOW, size
        self.scale, self.epsilon = max(1.0, abs(x), size), EPSILON
        self.finest_step = math.ldexp(math.ulp(x), HALVINGS + 1)
        self._heights: dict[float, float] = {}

    def measure_quickly(self, steps: Iterable[float], claim: float) -> Slope:
        """Try a few steps until one confirms or contradicts `claim`.

        If none does, give the best.
        """
        best = Slope()
        for exponent in dict.fromkeys(math.frexp(step)[1] for step in steps if step):
            # A power of 2 halves exactly.
            slope = self.extrapolate(math.ldexp(0.5, exponent))
            if slope.confirms(claim) or slope.differs_from(claim):
                return slope
            best = slope if slope.error < best.error else best
        return best

    def error_bound(self, slope: Slope, claim: float) -> float:
        """How far the true slope could be from `claim`."""
        miss = abs(claim - slope.value) + slope.error
        if not math.isfinite(miss):
            return math.inf
        # A zero has no relative error to speak of. At a peak, compare with the slopes
        # around it.
        is_zero = abs(claim) <= CLEAR_MARGIN * EPSILON * slope.steepness * abs(self.x)
        is_flat = slope.is_flat and slope.error <= PRECISE * max(1, abs(self.y))
        is_peak = miss <= PRECISE * slope.steepness
        return (
            0.0
            if is_zero and slope.stair_slope is None and (is_flat or is_peak)
            else miss
        )

    def rounding(self, *heights: float) -> float:
        return self.epsilon * max(map(abs, heights)) + self.noise

    def height(self, x: float) -> float:
        if x not in self._heights:
            try:
                self._heights[x] = self.f(x)
            except OUTSIDE_DOMAIN:
                self._heights[x] = math.nan
        return self._heights[x]

    def extrapolate(self, step: float) -> Slope:
        x, y = self.x, self.y
        if step < self.finest_step:
            return Slope()
        slopes, gaps = list[float](), list[float]()
        steepness = widest_gap = 0.0
        for halving in range(HALVINGS):
            h = step / 2**halving
            up, down = self.height(x + h), self.height(x - h)
            right, left = (up - y) / h, (y - down) / h
            if not math.isfinite(right + left):
                return Slope()
            steepness = max(steepness, abs(right), abs(left))
            widest_gap = max(widest_gap, abs(right - left))
            chord = central_difference(self.height, x, h)
            slopes, earlier_slopes = _refine(slopes, chord, power=2), slopes
            gaps, earlier_gaps = _refine(gaps, right - left, power=1), gaps
            rounding = self.rounding(up, down, y) / h + UNDERFLOW
            if halving >= 2:
                moved = abs(slopes[-1] - earlier_slopes[-1]) + abs(
                    gaps[-1] - earlier_gaps[-1]
                )
                truncation = moved + abs(gaps[-1]) / 2
                if truncation <= max(rounding, CONVERGED * abs(slopes[-1])):
                    break
        if not math.isfinite(truncation + rounding):
            return Slope()
        value, error = slopes[-1], truncation + rounding
        gap = (
            abs(gaps[-1])
            if abs(gaps[-1]) > max(CLEAR_MARGIN * rounding, widest_gap / 2)
            else 0.0
        )
        is_precise = error <= PRECISE * abs(value)
        # sin(0.1 * x) rounds its argument, and log(1 + exp(x)) at -35 rounds like 1,
        # not like its tiny result. Only a curve with a clear, smooth bend is free of
        # the latter.
        inner = (
            0.0 if is_precise and ROUGH * widest_gap > error else EPSILON * self.scale
        )
        cancellation = (self.epsilon * abs(x * value) + inner) / h
        is_smooth = is_precise or error <= CLEAR_MARGIN * rounding
        return Slope(value, error, step, steepness, gap, cancellation, is_smooth)


def _refine(earlier: list[float], estimate: float, power: int) -> list[float]:
    """The next row of Richardson's table.

    It is for errors in h**power, h**(power + 2) and so on.
    """
    row = [estimate]
    for i, coarser in enumerate(earlier):
        row.append(row[-1] + (row[-1] - coarser) / (2 ** (power + 2 * i) - 1))
    return row
