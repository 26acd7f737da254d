"""assert_gradients(): a whole property test in one line."""

from collections import Counter
from collections.abc import Callable
from typing import Any, Protocol, runtime_checkable

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.errors import FailedHealthCheck

from ..checking.functions import parameter_names
from ..checking.gradients import gradcheck
from ..ops import Op
from .expression import arity
from .strategies import numbers


@runtime_checkable
class Shaped(Protocol):
    @property
    def shape(self) -> tuple[int, ...]: ...


Domain = tuple[float, float] | st.SearchStrategy[Any] | Shaped | None


def assert_gradients(
    fn: Callable[..., Any],
    /,
    *domains: Domain,
    order: int = 1,
    max_examples: int = 200,
    gradient: Callable[..., Any] | None = None,
    **named: Domain,
) -> None:
    """Run gradcheck on inputs that Hypothesis picks, and raise AssertionError if one fails.

    Each input is drawn from -10 to 10, unless given a `(low, high)` range or a strategy, by
    position or by name. With `gradient`, an array stands for all arrays of its shape. Points
    outside the domain and "unsure" ones are set aside, but a tenth of the points must pass.

    >>> assert_gradients(lambda x, y: x.log() * y, x=(0.1, 100))
    """
    __tracebackhide__ = True
    outcomes: Counter[str] = Counter()
    obstacles = []
    # Outside its domain an Op raises NumericError, but math.log raises ValueError.
    undefined = (ArithmeticError, ValueError) if gradient else (ArithmeticError,)

    def gradients_agree(point: tuple[Any, ...]) -> None:
        __tracebackhide__ = True
        try:
            report = gradcheck(fn, point, order, gradient=gradient)
        except undefined as error:
            outcomes["outside the domain"] += 1
            obstacles.append(str(error))
            return
        if report.verdict == "fail":
            raise AssertionError(f"wrong gradient at {list(point)}\n{report}")
        outcomes[report.verdict] += 1
        obstacles.extend([] if report else [report.reason])

    points = st.tuples(*_strategies(fn, list(domains), named))
    repeatably = settings(
        max_examples=max_examples,
        deadline=None,
        derandomize=True,
        database=None,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    try:
        repeatably(given(points)(gradients_agree))()
    except FailedHealthCheck as error:  # ours are off, so this is an enclosing test's
        raise RuntimeError(
            "assert_gradients picks its own points, so it cannot run inside @given. Call it from "
            'a plain test, or write: assert gradcheck(fn, point).verdict != "fail"'
        ) from error
    if outcomes["pass"] < outcomes.total() / 10:
        counts = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.items())
        raise AssertionError(
            f"too few points could be judged ({counts}); for one, {obstacles[-1]}. "
            "Give each input a range where the function is defined and smooth"
        )


def _strategies(
    fn: Callable[..., Any], domains: list[Domain], named: dict[str, Domain]
) -> list[st.SearchStrategy[Any]]:
    names = parameter_names(fn)
    count = max(arity(fn) if isinstance(fn, Op) and not domains else len(names), len(domains))
    if not count:
        raise TypeError("cannot tell how many inputs the function takes: give a range for each")
    domains += [None] * (count - len(domains))
    for name, domain in named.items():
        if name not in names:
            raise TypeError(f"the function has no input named {name}; it has {', '.join(names)}")
        domains[names.index(name)] = domain
    return [_strategy(domain) for domain in domains]


def _strategy(domain: object) -> st.SearchStrategy[Any]:
    match domain:
        case None:
            return numbers()
        case st.SearchStrategy():
            return domain
        case Shaped():
            from hypothesis.extra.numpy import arrays  # only here, as it loads NumPy

            return arrays(float, domain.shape, elements=numbers())
        case (float() | int() as low, float() | int() as high) if low <= high:
            return numbers(low, high)
    raise TypeError(f"each input takes its own (low, high) range or strategy, got {domain!r}")
