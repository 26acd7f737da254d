"""assert_gradients(): a whole property test in one line."""

import math
import sys
from collections.abc import Callable
from numbers import Integral
from typing import Any, NoReturn

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from hypothesis.errors import FailedHealthCheck

from tinygrad_nn.engine import forward_order
from tinygrad_nn.ops import is_real
from tinygrad_nn.tools.checking.finite_differences import OUTSIDE_DOMAIN
from tinygrad_nn.tools.checking.gradcheck import gradcheck
from tinygrad_nn.tools.checking.inputs import CannotCheck, label_advice
from tinygrad_nn.tools.checking.models import parameters_of
from tinygrad_nn.tools.checking.properties.domains import (
    Point,
    Strategy,
    domains_of,
    strategy_for,
)
from tinygrad_nn.tools.checking.properties.reproduction import call_in, pasteable
from tinygrad_nn.tools.checking.properties.singular_points import (
    point_in_singular_interval,
)
from tinygrad_nn.tools.checking.properties.tally import SINGULAR, Tally
from tinygrad_nn.tools.checking.report import Report
from tinygrad_nn.tools.checking.signatures import Function, Wrt, chosen_names

Outcome = Report | Exception  # of the check at one point


class _Wrong(Exception):
    """Carries a failing point and its report out through Hypothesis.

    Hypothesis then shrinks the point.
    """


def assert_gradients(
    fn: Function,
    /,
    *domains: Any,
    order: int = 1,
    max_examples: int = 200,
    gradient: Function | None = None,
    wrt: Wrt = None,
    **named: Any,
) -> Tally:
    """Run gradcheck on inputs that Hypothesis picks.

    It raises AssertionError if one fails.

    Each input is drawn from -10 to 10, unless given a `(low, high)` range, a strategy,
    or an array, list, dict or model as an example, by position or by name. Code that
    raises on a whole stretch fails. Lone singular points and "unsure" ones are set
    aside, but a tenth must pass.

    >>> assert_gradients(lambda x, y: x.log() * y, x=(0.1, 100)).passed > 100
    True
    """
    __tracebackhide__ = True
    caller, said = sys._getframe(1), domains_of(fn, domains, named)
    moving = chosen_names(list(said), wrt)
    options: dict[str, Any] = {} if order == 1 else {"order": order}
    options |= {} if gradient is None else {"gradient": gradient}
    options |= {} if wrt is None else {"wrt": moving}

    def check(point: Point) -> Report:
        report = gradcheck(fn, list(point.values()), **options)
        for name in moving:
            _refuse_a_shallow_copy(name, said[name], point[name], report)
        return report

    search = _Search(check)

    def call_at(point: Point) -> str:
        return pasteable(call_in(caller), fn, point, said, options)

    drawn = {
        name: strategy_for(name, domain, name in moving)
        for name, domain in said.items()
    }
    if wrong := search.run(drawn, max_examples):
        point, report = wrong
        _fail(
            "wrong gradient. The smallest call that shows it:\n"
            f"{call_at(point)}\n{report}",
            report,
        )
    if inside := point_in_singular_interval(
        search.singular, search.points, moving, search.runs
    ):
        outcome = search.outcome(inside)
        problem = "no value or no gradient on a whole stretch of the range, as here:"
        lines = [
            problem,
            call_at(inside),
            _cause(outcome),
            _advice(inside, moving, search.blame(inside)),
        ]
        _fail("\n".join(lines), outcome)
    if search.tally.passed < search.tally.total / 10:
        advice = _advice(search.points[0], moving, moving[0])
        _fail(f"too few points could be judged: {search.tally}\n{advice}")
    return search.tally


def _refuse_a_shallow_copy(name: str, model: Any, copy: Any, report: Report) -> None:
    """A function that a model holds is not copied, and goes on using the original."""
    originals = parameters_of(model)
    if not originals or report.root is None:
        return
    used = set(forward_order(report.root))
    pairs = zip(originals, parameters_of(copy), strict=True)
    if any(old in used and new not in used for old, new in pairs):
        raise CannotCheck(
            f"a copy of {name} still uses the original's weights, as a lambda that it "
            "holds would: write that as a method, or call gradcheck on the model itself"
        )


class _Search:
    """Check the points that Hypothesis picks, and keep what came of them."""

    def __init__(self, check: Callable[[Point], Report]) -> None:
        self.check, self.tally = check, Tally()
        self.points: list[Point] = []
        self.singular: list[Point] = []  # with no value, or no gradient

    def run(
        self, drawn: dict[str, Strategy], count: int
    ) -> tuple[Point, Report] | None:
        """Give the simplest point with a wrong gradient, if any, and its report."""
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

        def gradients_agree(arguments: tuple[Any, ...]) -> None:
            __tracebackhide__ = True
            self._visit(dict(zip(drawn, arguments, strict=True)))

        try:
            repeatably(given(st.tuples(*drawn.values()))(gradients_agree))()
        except _Wrong as wrong:
            return wrong.args[0], wrong.args[1]
        except FailedHealthCheck as error:
            # Our health checks are off, so this is an enclosing test's.
            raise RuntimeError(
                "assert_gradients picks its own points, so it cannot run inside "
                "@given. Call it from a plain test, or write: "
                'assert gradcheck(fn, point).verdict != "fail"'
            ) from error
        return None

    def runs(self, point: Point) -> bool:
        try:
            return _has_gradient(self.outcome(point))
        except (TypeError, LookupError):  # a label has been moved
            return False

    def blame(self, point: Point) -> str:
        """An input with which the code runs again if it alone changes.

        Labels tend to be last.
        """
        singular = set(map(id, self.singular))
        sound = [other for other in self.points if id(other) not in singular][-5:]
        helps = (
            x
            for x in reversed(point)
            if any(self.runs(point | {x: p[x]}) for p in sound)
        )
        return next(helps, next(iter(point)))

    def _visit(self, point: Point) -> None:
        self.points.append(point)
        outcome = self.outcome(point)
        if isinstance(outcome, Report) and outcome.verdict == "fail":
            raise _Wrong(point, outcome)
        if not _has_gradient(outcome):
            self.singular.append(point)
            self.tally.add(_cause(outcome), SINGULAR)
        elif outcome:
            self.tally.passed += 1
        else:
            self.tally.add(_cause(outcome))

    def outcome(self, point: Point) -> Outcome:
        try:
            return self.check(point)
        except CannotCheck:
            raise
        except OUTSIDE_DOMAIN as error:
            return error


def _has_gradient(outcome: Outcome) -> bool:
    return isinstance(outcome, Report) and all(
        math.isfinite(row.analytic) for row in outcome.rows
    )


def _cause(outcome: Outcome) -> str:
    return (
        outcome.reason
        if isinstance(outcome, Report)
        else f"{type(outcome).__name__}: {outcome}"
    )


def _advice(point: Point, moving: list[str], name: str) -> str:
    domain = "(low, high)" if is_real(point[name]) else "like(example, low, high)"
    if isinstance(point[name], Integral):
        domain = "st.sampled_from([...])"
    advice = (
        "Mend the code, or draw only inputs for which it is defined, "
        f"as in {name}={domain}."
    )
    return f"{advice} {label_advice(point, moving)}".strip()


def _fail(message: str, outcome: Outcome | None = None) -> NoReturn:
    """At the `pytest --pdb` prompt, report.debug() steps into the wrong rule."""
    report = outcome if isinstance(outcome, Report) else None
    error: Any = AssertionError(message)
    error.report = report
    raise error from (outcome if isinstance(outcome, Exception) else None)
