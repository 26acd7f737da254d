"""Measure the slope of a function of one float, with an error estimate that can be trusted."""

import math
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace


def central_difference(f: Callable[[float], float], x: float, h: float = 1e-5) -> float:
    """The slope of a short chord across x. Every gradient check compares a derivative with this.

    >>> round(central_difference(lambda x: x**3, 2.0), 6)  # 3 * x**2 is 12
    12.0
    """
    return (f(x + h) - f(x - h)) / (2 * h)


# The rest of this file chooses h, and says how wrong the answer may be. A long chord misses the
# curve's bend (truncation error), and a short one drowns in rounding. So chords at h, h/2, h/4, ...
# are extrapolated to a step of 0 (Ridders' method). So is the gap between the slopes on the right
# and on the left, which is 0 unless there is a kink. No op has to declare its kinks or poles.

EPSILON = sys.float_info.epsilon
FLOAT32_EPSILON = 2.0**-23
UNDERFLOW = 1e-320  # the rounding of the smallest floats, which is not relative to their size
PRECISE = 1e-6  # an error this small, relative to the slope, settles the matter
ROUGH = 1e-3  # an error this small, relative to the slope, shows that there is a slope
CONVERGED = 1e-10  # an error this small, relative to the slope, is not worth another halving
SAFETY = 4  # a slope is wrong only beyond this many error estimates
CLEARLY = 100  # what is this many times the rounding is not rounding
HALVINGS = 6  # of the step, for one extrapolation
SCAN_EXPONENTS = range(-46, 12, 2)  # a scan's steps are these powers of 2, times each size in play
FINE_DETAIL = 1e-4  # a function may well have waves this short
LONG_AGREEMENT = 12  # so many sizes of step do not agree by chance
TALLEST_STAIR = 8 * FLOAT32_EPSILON  # relative; a taller one is a real jump, as in floor()


@dataclass(frozen=True)
class Slope:
    value: float = math.nan
    error: float = math.inf
    step: float = 0.0
    steepness: float = 0.0  # of the steepest chord that was seen; 0 where the function is flat
    gap: float = 0.0  # between the two sides, if it does not shrink with the step
    cancellation: float = 0.0  # what rounding inside the function could add to the error
    tread: float | None = None  # if coarse rounding makes a staircase: the slope on one stair

    def differs_from(self, other: float, slack: float = 0.0) -> bool:
        return abs(other - self.value) > SAFETY * (self.error + slack)

    def refutes(self, claim: float, slack: float = 0.0) -> bool:
        if self.tread is not None and math.isclose(claim, self.tread, rel_tol=ROUGH):
            return False  # the stairs may be meant, as those of floor(x) are at a large x
        slack += self.cancellation + PRECISE / SAFETY * abs(self.value)
        return not self.gap and self.differs_from(claim, slack)

    def confirms(self, claim: float) -> bool:
        return abs(claim - self.value) + self.error <= PRECISE * abs(claim)

    def obstacle(self, what: str) -> str:
        """Say why the slope could not be measured."""
        if math.isnan(self.value):
            return f"{what} is at the edge of its domain"
        if self.gap:
            return f"{what} is at a kink, where the slopes on the two sides differ"
        cause = "" if self.tread is None else ": it rounds coarsely, by float32 or by cancellation"
        return f"floats have too little precision to measure the slope of {what}{cause}"

    @property
    def settled(self) -> bool:
        return self.error < ROUGH * abs(self.value)

    @property
    def flat(self) -> bool:
        return self.steepness == 0 and self.value == 0


class Curve:
    """The function `f` near `x`. `noise` bounds its rounding; `size` is its largest operand's."""

    def __init__(
        self, f: Callable[[float], float], x: float, y: float, noise: float = 0, size: float = 0
    ) -> None:
        self.f, self.x, self.y, self.noise, self.size = f, x, y, noise + UNDERFLOW, size
        self.scale = max(1.0, abs(x), size)
        self.epsilon = EPSILON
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
        sizes = {math.frexp(size)[1] // 2 * 2 for size in (1.0, self.x, self.size)}
        exponents = sorted({size + shift for size in sizes for shift in SCAN_EXPONENTS})
        steps = [math.ldexp(1, e) for e in exponents if e < sys.float_info.max_exp - 1]
        steps = [step for step in steps if step >= self._finest_step]
        tread = self._allow_for_stairs(steps) if steps else None
        slopes = [slope for slope in map(self._extrapolate, steps) if math.isfinite(slope.error)]
        return replace(self._consensus(slopes), tread=tread) if slopes else Slope()

    def miss(self, slope: Slope, claim: float) -> float:
        """How far the true slope could be from `claim`."""
        miss = abs(claim - slope.value) + slope.error
        if not math.isfinite(miss):
            return math.inf
        # A zero has no relative error to speak of. At a peak, compare with the slopes around it.
        is_zero = abs(claim) <= CLEARLY * EPSILON * slope.steepness * abs(self.x)
        is_flat = slope.flat and slope.error <= PRECISE * max(1, abs(self.y))
        is_peak = miss <= PRECISE * slope.steepness
        return 0.0 if is_zero and slope.tread is None and (is_flat or is_peak) else miss

    def _consensus(self, slopes: list[Slope]) -> Slope:
        """The best of `slopes`, which come in order of growing step."""
        # A large step can jump over detail, so it counts only while it agrees with smaller ones.
        chain = slopes[:1]
        for slope in slopes[1:]:
            slack = slope.error + slope.cancellation
            if any(s.differs_from(slope.value, slack + s.cancellation) for s in chain):
                break
            chain.append(slope)
            if slope.gap > CLEARLY * slope.cancellation:  # larger steps all cross this kink
                break
        best = min(chain, key=lambda s: s.error)
        kinks = [slope for slope in slopes if 0 < slope.gap < CLEARLY**2 * best.error]
        if kinks and not best.settled and self.epsilon == EPSILON:
            return max(kinks, key=lambda s: s.error)

        cancellation = min(abs(s.value - best.value) + s.error + s.cancellation for s in chain)
        for rival in chain:  # a wave looks level to steps that are multiples of its length
            if rival.settled and best.differs_from(rival.value, rival.error):
                cancellation = max(cancellation, abs(rival.value - best.value))
        if best.flat:  # it may be a tail that float32 has rounded away
            size = max(1.0, abs(self.y)) if _fits_float32(self.y) else 1.0
            cancellation += FLOAT32_EPSILON * size / max(1.0, best.step)
        if self.x and abs(best.value) < ROUGH * abs(self.y):  # a rule may take y/x from about y/x
            cancellation += EPSILON * abs(self.y / self.x)
        if self._is_unresolved(chain):
            cancellation = math.inf
        return replace(best, gap=0.0, cancellation=cancellation)

    def _is_unresolved(self, chain: list[Slope]) -> bool:
        """Whether the function may have detail that even the finest step strides over."""
        near, far = (abs(self._height(self.x + chain[0].step / k) - self.y) for k in (4, 1))
        if near > max(far / 2, CLEARLY * self._rounding(self.y, self.scale)):
            return True  # a jump, or a slope too steep to tell from one
        if self.epsilon == FLOAT32_EPSILON and self.epsilon * abs(self.x) > 1:
            return True  # whole waves fit on one stair
        # Where floats are far apart, a wave can pass for a gentle curve at a few sizes of step.
        is_sparse = max(self._finest_step, self.epsilon * abs(self.x)) > FINE_DETAIL
        is_flat = all(slope.flat for slope in chain)
        return is_sparse and not is_flat and sum(s.settled for s in chain) < LONG_AGREEMENT

    def _allow_for_stairs(self, steps: list[float]) -> float | None:
        """If the function rounds coarsely, widen all error estimates and give one stair's slope."""
        right, left = (self._first_stair([side * step for step in steps]) for side in (1, -1))
        if right and left:  # on one side alone, it is a kink
            self.epsilon = FLOAT32_EPSILON
            self.noise += max(right[0], left[0])
            return right[1]
        # Stairs that are narrower than any step show only in the digits.
        heights = {self._height(self.x + side * steps[0]) for side in (-1, 0, 1)}
        if len(heights) == 3 and all(y and _fits_float32(y) for y in heights):
            self.epsilon = FLOAT32_EPSILON
            return 0.0
        return None

    def _first_stair(self, offsets: list[float]) -> tuple[float, float] | None:
        """Walk away from x. If a straight stretch ends in a tiny jump, give its height and slope.

        Small steps see only the stair that they stand on, and would be sure of its slope.
        """
        x, y, last_offset, last_bend = self.x, self.y, 0.0, 0.0
        for offset in [offset / k for offset in offsets for k in (2, 1)]:
            near, far = self._height(x + offset / 2) - y, self._height(x + offset) - y
            if not (bend := abs(far - 2 * near)) <= CLEARLY * self._rounding(y, y + far):
                is_tiny = bend <= TALLEST_STAIR * max(1.0, abs(y))
                is_narrow = abs(offset) <= TALLEST_STAIR * abs(x)
                # A smooth bend grows by only a few times when the offset doubles.
                is_sudden = offset == 2 * last_offset and bend > CLEARLY * last_bend
                return (bend, 2 * near / offset) if is_sudden and (is_tiny or is_narrow) else None
            last_offset, last_bend = offset, bend
        return None

    @property
    def _finest_step(self) -> float:
        return math.ldexp(math.ulp(self.x), HALVINGS + 1)

    def _rounding(self, *heights: float) -> float:
        return self.epsilon * max(map(abs, heights)) + self.noise

    def _height(self, x: float) -> float:
        if x not in self._heights:
            try:
                self._heights[x] = self.f(x)
            except (ArithmeticError, ValueError):  # outside the domain
                self._heights[x] = math.nan
        return self._heights[x]

    def _extrapolate(self, step: float) -> Slope:
        x, y = self.x, self.y
        if step < self._finest_step:
            return Slope()
        slopes: list[float] = []
        gaps: list[float] = []
        steepness = widest_gap = 0.0
        for halving in range(HALVINGS):
            h = step / 2**halving
            up, down = self._height(x + h), self._height(x - h)
            right, left = (up - y) / h, (y - down) / h
            if not math.isfinite(right + left):
                return Slope()
            steepness = max(steepness, abs(right), abs(left))
            widest_gap = max(widest_gap, abs(right - left))
            chord = central_difference(self._height, x, h)
            slopes, earlier_slopes = _refine(slopes, chord, power=2), slopes
            gaps, earlier_gaps = _refine(gaps, right - left, power=1), gaps
            rounding = self._rounding(up, down, y) / h + UNDERFLOW
            if halving >= 2:
                moved = abs(slopes[-1] - earlier_slopes[-1]) + abs(gaps[-1] - earlier_gaps[-1])
                truncation = moved + abs(gaps[-1]) / 2
                if truncation <= max(rounding, CONVERGED * abs(slopes[-1])):
                    break
        if not math.isfinite(truncation + rounding):
            return Slope()
        kinked = abs(gaps[-1]) > max(CLEARLY * rounding, widest_gap / 2)
        gap = abs(gaps[-1]) if kinked else 0.0
        slope = Slope(slopes[-1], truncation + rounding, step, steepness, gap)
        # sin(0.1 * x) rounds its argument, and log(1 + exp(x)) at -35 rounds like 1, not like
        # its tiny result. Only a curve with a clear, smooth bend is free of the latter.
        is_smooth = ROUGH * widest_gap > slope.error and slope.confirms(slope.value)
        inner = 0.0 if is_smooth else EPSILON * self.scale
        return replace(slope, cancellation=(self.epsilon * abs(x * slope.value) + inner) / h)


def _refine(earlier: list[float], estimate: float, power: int) -> list[float]:
    """The next row of Richardson's table, for errors in h**power, h**(power + 2) and so on."""
    row = [estimate]
    for i, coarser in enumerate(earlier):
        row.append(row[-1] + (row[-1] - coarser) / (2 ** (power + 2 * i) - 1))
    return row


def _fits_float32(x: float) -> bool:
    return (2 * math.frexp(x)[0] / FLOAT32_EPSILON).is_integer()


def _power_of_two(size: float) -> float:
    """Round down to a step that can be added and halved exactly."""
    return math.ldexp(0.5, math.frexp(size)[1])
