"""Check many slopes at once. Along a direction d, a function's slope must be gradient · d.

If that holds for random directions, every entry is right. If not, halve the group and look again.
"""

import math
import random
from collections.abc import Callable, Iterable, Iterator, Sequence

from .slopes import EPSILON, Curve

FEW = 20  # up to this many inputs, each is measured alone
DIRECTIONS = 2  # errors that cancel by chance along one direction will not along another
STEPS = (2**-12, 2**-4, 2**-22)  # relative: the usual best, one for rounding, one for a near kink

Moves = dict[int, float]  # new numbers for some of the inputs, by position


class Surface:
    """A function of many floats, near `point`. `f` takes the inputs that differ from `point`."""

    def __init__(
        self, f: Callable[[Moves], float], point: Sequence[float], y: float, noise: float = 0.0
    ) -> None:
        self.f, self.point, self.y, self.noise = f, point, y, noise
        self._random = random.Random(0)

    def axis(self, i: int, size: float = 0.0) -> Curve:
        """The function of input `i` alone."""
        return Curve(lambda x: self.f({i: x}), self.point[i], self.y, self.noise, size)

    def direction(self, group: Iterable[int]) -> dict[int, float]:
        """A random direction. No entry is near 0, which would hide that input."""
        draw = self._random.uniform
        sizes = {i: draw(0.5, 1) * max(1.0, abs(self.point[i])) for i in group}
        return {i: math.copysign(size, draw(-1, 1)) for i, size in sizes.items()}

    def moved(self, direction: dict[int, float], distance: float) -> Moves:
        return {i: self.point[i] + distance * entry for i, entry in direction.items()}

    def sift(
        self, claims: dict[int, float], tolerance: Callable[[int], float]
    ) -> Iterator[tuple[int, float | None]]:
        """Yield each input with a bound on its claim's error, or None if it needs a closer look."""
        if len(claims) <= FEW or not all(map(math.isfinite, claims.values())):
            yield from dict.fromkeys(claims).items()
            return
        # Like sizes go together, so that a large slope does not drown a small one.
        groups = [sorted(claims, key=lambda i: -abs(claims[i]))]
        while groups:
            group = groups.pop()
            if len(group) == 1:
                yield group[0], None
            elif group:
                bound = self._error_bound({i: claims[i] for i in group})
                rest = [i for i in group if not bound <= tolerance(i)]
                yield from ((i, bound) for i in group if bound <= tolerance(i))
                half = len(rest) // 2
                groups += [rest] if len(rest) < len(group) else [rest[half:], rest[:half]]

    def _error_bound(self, claims: dict[int, float]) -> float:
        """How wrong any one of the claims could be. NaN if the function disagrees with them."""
        bound = 0.0
        for _ in range(DIRECTIONS):
            direction = self.direction(claims)
            claim = sum(claims[i] * entry for i, entry in direction.items())
            curve = self._along(direction, claims)
            slope = curve.glance(STEPS, claim)
            miss = curve.miss(slope, claim)
            if miss == math.inf or slope.differs_from(claim, slope.cancellation):
                return math.nan
            bound = max(bound, miss / min(map(abs, direction.values())))
        return bound

    def _along(self, direction: dict[int, float], claims: dict[int, float]) -> Curve:
        rounded_inputs = EPSILON * sum(abs(self.point[i] * claims[i]) for i in claims)
        noise = self.noise + rounded_inputs
        return Curve(lambda distance: self.f(self.moved(direction, distance)), 0.0, self.y, noise)
