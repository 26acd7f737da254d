"""Run a check at the points that Hypothesis picks, and keep what came of each."""

import math
from collections.abc import Callable
from typing import Any

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from hypothesis.errors import FailedHealthCheck

from tinygrad_nn.tools.checking.finite_differences import OUTSIDE_DOMAIN
from tinygrad_nn.tools.checking.inputs import CannotCheck
from tinygrad_nn.tools.checking.properties.domains import Point, Strategy
from tinygrad_nn.tools.checking.properties.tally import SINGULAR, Tally
from tinygrad_nn.tools.checking.report import Report

Outcome = Report | Exception  # of the check at one point: what it gave, or raised

_DONORS = 5  # how many good points lend an input, to find the one that is to blame


class Counterexample(Exception):
    """A point with a wrong gradient. Hypothesis shrinks the point if this is raised."""

    def __init__(self, point: Point, report: Report) -> None:
        super().__init__(point, report)
        self.point = point
        self.report = report


class PointSearch:
    """A search for a point at which `check` fails. run() fills in its fields."""

    def __init__(self, check: Callable[[Point], Report]) -> None:
        self.check = check
        self.tally = Tally()
        self.points: list[Point] = []  # all that were tried
        self.singular: list[Point] = []  # those with no value, or no gradient
        self.counterexample: Counterexample | None = None  # the simplest, if any

    def run(self, drawn: dict[str, Strategy], count: int) -> None:
        """Check `count` points. `drawn` has the strategy for each argument."""
        __tracebackhide__ = True
        repeatably = settings(
            max_examples=count,
            deadline=None,
            derandomize=True,
            database=None,
            report_multiple_bugs=False,
            suppress_health_check=list(HealthCheck),
            phases=[Phase.generate, Phase.shrink],
        )

        # Hypothesis takes its seed from this function's source, so any edit to it
        # changes the points that every user's test tries.
        def gradients_agree(arguments: tuple[Any, ...]) -> None:
            __tracebackhide__ = True
            self._visit(dict(zip(drawn, arguments, strict=True)))

        try:
            at_many_points = given(st.tuples(*drawn.values()))
            test = repeatably(at_many_points(gradients_agree))
            test()
        except Counterexample as counterexample:
            self.counterexample = counterexample
        except FailedHealthCheck as error:
            # Our health checks are off, so this is an enclosing test's.
            raise RuntimeError(
                "assert_gradients picks its own points, so it cannot run inside "
                "@given. Call it from a plain test, or write: "
                'assert gradcheck(fn, point).verdict != "fail"'
            ) from error

    def _visit(self, point: Point) -> None:
        """Check one point, and count it. Raise if its gradient is wrong."""
        self.points.append(point)
        outcome = self.outcome_at(point)
        if isinstance(outcome, Exception):
            self._set_aside_as_singular(point, outcome)
        elif outcome.verdict == "fail":
            raise Counterexample(point, outcome)
        elif not _has_gradient(outcome):
            self._set_aside_as_singular(point, outcome)
        elif outcome.verdict == "pass":
            self.tally.add_pass(outcome)
        else:
            self.tally.add(outcome.reason)

    def _set_aside_as_singular(self, point: Point, outcome: Outcome) -> None:
        self.singular.append(point)
        self.tally.add(cause_of(outcome), SINGULAR)

    def outcome_at(self, point: Point) -> Outcome:
        """Give the report at `point`, or the error if that is outside the domain."""
        try:
            return self.check(point)
        except CannotCheck:  # a ValueError too, but no fault of the point
            raise
        except OUTSIDE_DOMAIN as error:
            return error

    def is_defined_at(self, point: Point) -> bool:
        """Say whether the code has a value and a gradient at a point that we made."""
        try:
            outcome = self.outcome_at(point)
        except (TypeError, LookupError):  # we have moved a label
            return False
        return isinstance(outcome, Report) and _has_gradient(outcome)

    def input_to_blame(self, point: Point) -> str:
        """Name an input that alone, if changed, makes the code run at a singular point.

        If there is none, name the first.
        """
        singular_ids = {id(other) for other in self.singular}
        good = [other for other in self.points if id(other) not in singular_ids]
        names = list(point)
        for name in reversed(names):  # labels, the likeliest cause, tend to be last
            for donor in good[-_DONORS:]:
                if self.is_defined_at(point | {name: donor[name]}):
                    return name
        return names[0]


def _has_gradient(report: Report) -> bool:
    return all(math.isfinite(row.analytic) for row in report.rows)


def cause_of(outcome: Outcome) -> str:
    """Give a report's reason, or an error's type and message."""
    if isinstance(outcome, Report):
        return outcome.reason
    return f"{type(outcome).__name__}: {outcome}"
