"""gradcheck(): compare the gradient with measured slopes, op by op and from end to end."""

import inspect
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

from ..arguments import as_list, number_of
from ..derivatives import grad
from ..engine import Value, forward_order
from ..ops import NumericError, Op
from .audit import Audit, Trust, trouble
from .report import Report, Row, Verdict
from .slopes import EPSILON, PRECISE, Curve, Slope

Build = Callable[[], Value]  # runs the function on the leaves as they are now


def gradcheck(fn: Callable[..., Value], inputs: Iterable[Value | float], order: int = 1) -> Report:
    """Check the gradient of `fn(*Values)` at `inputs`, which are numbers or existing leaves.

    The verdict is "pass", "fail" (with the cause) or "unsure" (with the obstacle). Leaves keep
    their .data and .grad. `order=2` checks the second derivatives as well.

    >>> gradcheck(lambda x, y: x * y.tanh(), [1.0, 2.0]).verdict
    'pass'
    """
    if order not in (1, 2):
        raise ValueError(f"order must be 1 or 2, got {order!r}")
    inputs = as_list(inputs, "gradcheck")
    leaves = [x if isinstance(x, Value) else Value(x) for x in inputs]
    if not leaves or any(leaf.op for leaf in leaves):
        raise ValueError("gradcheck needs one or more inputs, each a number or a leaf Value")
    spare = [*parameter_names(fn), *[""] * len(leaves)]
    names = [str(leaf.label or spare[i] or f"x{i}") for i, leaf in enumerate(leaves)]
    # A function of no arguments can reach existing leaves by itself, as a model does.
    arguments = [] if leaves == inputs and _takes_nothing(fn) else leaves

    def build() -> Value:
        result = fn(*arguments)
        if not isinstance(result, Value):
            raise TypeError(f"the function must return one Value, got {type(result).__name__}")
        return result

    def build_slope(leaf: Value) -> Value:
        slope: Value = grad(build(), [leaf], create_graph=True)[0]
        return slope

    with _restored(leaves):
        report = _check(build, leaves, names)
        if order == 1 or report.verdict == "fail":
            return report
        rows = list(report.rows)
        for leaf, name, first in zip(leaves, names, report.rows, strict=True):
            if math.isfinite(first.analytic):
                pairs = [f"{name}, {other}" for other in names]
                second = _check(partial(build_slope, leaf), leaves, pairs)
                rows += second.rows
                if second.verdict == "fail":
                    return replace(second, rows=tuple(rows))
        return Report.from_rows(rows)


def parameter_names(fn: Callable[..., object]) -> list[str]:
    """The names of the positional arguments that `fn`, or an Op's rule, requires."""
    with suppress(ValueError):  # some built-in functions have no signature
        rule = fn.rules[-1] if isinstance(fn, Op) else fn
        parameters = inspect.signature(rule).parameters.values()
        return [p.name for p in parameters if p.kind < p.VAR_POSITIONAL and p.default is p.empty]
    return []


def _takes_nothing(fn: Callable[..., object]) -> bool:
    with suppress(ValueError):
        return not inspect.signature(fn).parameters
    return False


@contextmanager
def _restored(leaves: list[Value]) -> Iterator[None]:
    saved = [(leaf.data, leaf.grad) for leaf in leaves]
    try:
        yield
    finally:
        for leaf, (data, gradient) in zip(leaves, saved, strict=True):
            leaf.data, leaf.grad = data, gradient


def _check(build: Build, leaves: list[Value], names: list[str]) -> Report:
    root = build()
    _require_repeatable(build, root, times=2)
    audit = Audit(root, leaves)
    try:
        claims, undefined = grad(root, leaves), ""
    except NumericError as error:
        claims, undefined = [math.nan] * len(leaves), f"at the edge of a domain, {error}"

    rows: list[Row] = []
    shape = _shape(root, leaves)
    for leaf, name, claim in zip(leaves, names, claims, strict=True):
        probe = _Probe(build, root, leaf, leaves, shape, EPSILON * audit.noise)
        # Once the verdict is known, a glance is enough to fill the table.
        decided = bool(audit.guilty or undefined) or any(row.verdict == "fail" for row in rows)
        slope, verdict, reason = probe.judge(name, claim, audit.trust[leaf], thorough=not decided)
        rows.append(Row(name, claim, slope.value, slope.error, verdict, undefined or reason))
    report = Report.from_rows(rows)
    _require_repeatable(build, root, times=1 if report else 10)
    return Report("fail", audit.charge, report.rows, audit.guilty) if audit.guilty else report


def _require_repeatable(build: Build, root: Value, times: int) -> None:
    for _ in range(times):
        if (again := build().data) != root.data:
            raise ValueError(
                f"the function gave different results on the same input ({root.data} and {again}):"
                " it must not draw random numbers or keep state"
            )


class _Probe:
    """Moves one leaf, and watches what the whole function does."""

    def __init__(
        self,
        build: Build,
        root: Value,
        leaf: Value,
        leaves: list[Value],
        shape: object,
        noise: float,
    ) -> None:
        self.build, self.leaf, self.leaves, self.shape = build, leaf, leaves, shape
        self.curve = Curve(self._height, float(leaf.data), root.data, noise)

    def judge(
        self, name: str, claim: float, trust: Trust, thorough: bool
    ) -> tuple[Slope, Verdict, str]:
        size = self.curve.scale
        slope = self.curve.glance([size / 2**12, size / 2**4, size / 2**22], claim)
        if slope.confirms(claim):
            return slope, "pass", ""
        intact = self._is_intact()
        if not self._agrees(slope, claim, trust, intact) and thorough:
            slope = self.curve.scan()
        if self._agrees(slope, claim, trust, intact):
            return slope, "pass", ""
        if not thorough:
            return slope, "fail" if slope.refutes(claim) else "unsure", ""
        if intact is False and slope.refutes(claim, trust.doubt + PRECISE * trust.bulk):
            return (
                slope,
                "fail",
                (
                    f"every op is right, but the graph was cut: {name} reaches the result by a "
                    "way that is not recorded, as in math.exp(x.data) or Value(x.data)"
                ),
            )
        ops_are_sure = trust.doubt <= PRECISE * trust.bulk
        return (
            slope,
            "unsure",
            trouble(slope, f"the function in {name}") if ops_are_sure else trust.why,
        )

    @staticmethod
    def _agrees(slope: Slope, claim: float, trust: Trust, intact: bool | None) -> bool:
        tolerance = PRECISE * trust.bulk
        if slope.confirms(claim) or (
            intact and slope.flat and claim == 0 and slope.error < PRECISE
        ):
            return True
        if not trust.doubt <= tolerance < math.inf or slope.differs_from(claim, tolerance):
            return False
        # Every op is right. Then so is the gradient, if the graph is the whole story.
        return math.isfinite(claim) and (intact or slope.error <= tolerance)

    def _height(self, x: float) -> float:
        with _restored([self.leaf]):
            self.leaf.data = x
            return self.build().data

    def _is_intact(self) -> bool | None:
        """Whether the graph's ops, wiring and constants stay as the leaf moves; None if stuck."""
        x = self.curve.x
        for step in (self.curve.scale / 2**12, abs(x) / 2**12, abs(x) / 2**40):
            shapes = []
            with _restored([self.leaf]), suppress(ArithmeticError, ValueError):
                for self.leaf.data in (x - step, x + step):
                    shapes.append(_shape(self.build(), self.leaves))
                return shapes == [self.shape] * 2 if step else None
        return None


def _shape(root: Value, leaves: list[Value]) -> list[object]:
    """All of a graph but the numbers that it works out from `leaves`."""
    index: dict[object, int] = {leaf: i for i, leaf in enumerate(leaves)}
    shape: list[object] = []
    for node in forward_order(root):
        if node not in index:
            index[node] = len(index)
            fresh = node.operands == tuple(map(number_of, node.inputs))
            wiring = [(index[x],) if isinstance(x, Value) else x for x in node.inputs]
            shape.append((node.op, wiring, fresh) if node.op else node.data)
    return shape
