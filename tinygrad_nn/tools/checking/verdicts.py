"""The one policy for verdicts.

It serves for an op's rule, a graph's gradient, and a gradient written by hand.
"""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tinygrad_nn.tools.checking.directions import WIDE_STEP, Surface
from tinygrad_nn.tools.checking.finite_differences import PRECISE, Slope
from tinygrad_nn.tools.checking.inputs import CannotCheck
from tinygrad_nn.tools.checking.report import Report, Row, Verdict
from tinygrad_nn.tools.checking.step_sweep import sweep
from tinygrad_nn.tools.progress import with_progress

MOST_MEASURED_ALONE = 20  # up to this many inputs, each is measured alone
# With more inputs than that: how long to look for a fault once one is unsure.
CALLS_TO_SETTLE = 1500
# How long to look for further faults once the verdict is known.
CALLS_TO_EXPLAIN = 300
# Repeats before a function is blamed. A coin flip inside it will rarely hide this long.
REPEATS = 10


class ClaimEvidence(NamedTuple):
    """What is known of a claim, apart from its measured slope."""

    slack: float = 0.0  # what rounding may have done to it
    doubt: float = 0.0  # it fails only if it is further off than this, too
    obstacle: str = ""  # the cause of that doubt
    is_proven: bool = False  # it passes unless the slope is seen to differ
    siblings: Iterable[
        int
    ] = ()  # the inputs that need no look once this one has failed


class SlopeComparison:
    """Decide each claim about a surface's slopes.

    If there are many, decide only enough to settle the verdict.
    """

    def __init__(
        self, surface: Surface, known: list[ClaimEvidence], failed: bool = False
    ) -> None:
        self.surface, self.known, self.has_failed = surface, known, failed
        self.verdicts: dict[int, Verdict] = dict.fromkeys(surface.claims, "unsure")
        self.slopes: dict[int, Slope] = {}  # of the inputs that were measured alone
        # A slope too small to measure, such as 0, is held to a millionth of a typical
        # one.
        sizes = sorted(filter(math.isfinite, map(abs, surface.claims.values()))) or [
            0.0
        ]
        self.tolerance = PRECISE * min(
            sizes[-1], max(1.0, sizes[(len(sizes) - 1) // 2])
        )
        alone = (
            surface.claims
            if len(surface.claims) <= MOST_MEASURED_ALONE
            else self._suspects(surface)
        )
        for i in with_progress(alone, len(surface.claims), "inputs"):
            self.verdicts[i] = self._judge(i)

    def _suspects(self, surface: Surface) -> Iterator[int]:
        """Pass inputs in groups, halving those that resist.

        Yield the ones that are left on their own.
        """
        claims, bounds, known, most_calls = (
            surface.claims,
            surface.error_bounds,
            self.known,
            math.inf,
        )
        goals = {
            i: math.inf if known[i].is_proven else PRECISE * abs(claims[i])
            for i in claims
        }
        # Like sizes go together. Groups that disagree come before those that are only
        # blurred.
        disputed = [(sorted(claims, key=lambda i: -abs(claims[i])), surface.step)]
        blurred: list[tuple[list[int], float]] = []
        while (disputed or blurred) and surface.calls < most_calls:
            group, step = (disputed or blurred).pop()
            if len(group := [i for i in group if i in goals]) == 1:
                yield (i := group[0])
                for done in known[i].siblings if self.verdicts[i] == "fail" else ():
                    goals.pop(done, None)
                if self.verdicts[i] != "pass":
                    is_open = self.verdicts[i] == "unsure" and known[i].doubt < math.inf
                    most_calls = min(
                        most_calls, CALLS_TO_SETTLE if is_open else CALLS_TO_EXPLAIN
                    )
            elif group:
                agrees, next_step = surface.measure(group, step)
                rest = [i for i in group if not (agrees and bounds[i] <= goals[i])]
                loose = {
                    i for i in rest if not (agrees and bounds[i] <= self.tolerance)
                }
                self.verdicts.update(
                    (i, "unsure" if i in loose else "pass") for i in group
                )
                if loose:
                    halves = rest[len(rest) // 2 :], rest[: len(rest) // 2]
                    (blurred if agrees else disputed).extend(
                        (half, next_step) for half in halves
                    )
                elif step < WIDE_STEP or len(rest) < 0.75 * len(group):
                    # Try again without the large, which drown the small.
                    blurred.append((rest, WIDE_STEP))

    def _judge(self, i: int) -> Verdict:
        """Measure one input alone: at a glance if that will do, else by a sweep."""
        curve, claim, known = (
            self.surface.axis(i),
            self.surface.claims[i],
            self.known[i],
        )
        far = abs(curve.x) * WIDE_STEP / 2
        slope = curve.measure_quickly(
            [self.surface.step, far, curve.scale * WIDE_STEP / 2], claim
        )

        def agrees(tolerance: float) -> bool:
            is_close = known.is_proven or curve.error_bound(slope, claim) <= tolerance
            is_consistent = not slope.differs_from(claim, known.slack)
            return slope.confirms(claim) or (is_close and is_consistent)

        may_be_a_stair = slope.is_flat and slope.step < far / 2 and not known.is_proven
        # Ops are cheap.
        is_enough = agrees(0.0 if self.surface.step == WIDE_STEP else self.tolerance)
        if may_be_a_stair or not (
            is_enough or (self.has_failed and slope.confirms(slope.value))
        ):
            slope = sweep(curve)
        self.slopes[i], self.surface.error_bounds[i] = (
            slope,
            curve.error_bound(slope, claim),
        )
        if agrees(self.tolerance):
            return "pass"
        is_wrong = slope.refutes(claim, known.slack + known.doubt)
        if not math.isfinite(claim) and known.doubt < math.inf:
            # Any one slope that does not exist may spoil a whole gradient, so try them
            # all.
            whole = sweep(
                self.surface.along(
                    self.surface.random_direction(range(len(self.known)))
                )
            )
            is_wrong = all(s.is_significant or s.is_flat for s in (slope, whole))
        self.has_failed |= is_wrong
        return "fail" if is_wrong else "unsure"

    def row(self, i: int, name: str) -> Row:
        claim, verdict, slope = (
            self.surface.claims[i],
            self.verdicts[i],
            self.slopes.get(i),
        )
        if slope is None:
            return Row(name, claim, math.nan, self.surface.error_bounds[i], verdict)
        if verdict != "unsure" or (
            not math.isfinite(claim) and (slope.is_significant or slope.is_flat)
        ):
            return Row(name, claim, slope.value, slope.error, verdict)
        reason = self.known[i].obstacle or slope.obstacle(f"the function in {name}")
        return Row(
            name, claim, slope.value, slope.error + slope.cancellation, verdict, reason
        )


def compare(
    surface: Surface, names: list[str], known: list[ClaimEvidence], failed: bool = False
) -> Report:
    """Judge the whole gradient of a user's function, which must be repeatable."""
    rows = tuple(
        map(SlopeComparison(surface, known, failed).row, surface.claims, names)
    )
    hindered = [row for row in rows if row.verdict != "pass"]
    for again in map(surface.line({}), [0.0] * (REPEATS if hindered else 1)):
        if again != surface.y:
            fault = (
                f"gave different results on the same input ({surface.y} and {again})"
            )
            raise CannotCheck(
                f"the function {fault}: it must not be random or keep state"
            )
    if not hindered:
        return Report("pass", "every derivative agrees", rows)
    worst = max(hindered, key=lambda row: (row.verdict == "fail", bool(row.reason)))
    return Report(worst.verdict, worst.reason or "the gradient is no number here", rows)
