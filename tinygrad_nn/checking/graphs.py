"""Check a function of Values: what backward() gives, against slopes measured from end to end."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from ..derivatives import edges_between, grad
from ..engine import Value, forward_order
from ..ops import NumericError
from ..support.arguments import as_list, number_of
from ..support.progress import with_progress
from .audit import Audit, Trust
from .directions import FEW, STEPS, Moves, Surface
from .functions import REPEATS, input_names, outer_name, require_repeatable, takes_nothing
from .report import Report, Row, Verdict
from .slopes import PRECISE, Slope

Build = Callable[[], Value]  # runs the function on the leaves as they are now
NUDGE = 2**-28  # shortens a step so that it stays inside almost any domain


def check_graph(fn: Callable[..., Any], inputs: Iterable[Any], order: int) -> Report:
    inputs = as_list(inputs, "gradcheck")
    for x in inputs:
        _refuse_what_has_its_own_check(x)
    leaves = [x if isinstance(x, Value) else Value(x) for x in inputs]
    if not leaves or any(leaf.op for leaf in leaves):
        raise ValueError("gradcheck needs one or more inputs, each a number or a leaf Value")
    spare_names = input_names(fn, len(leaves))
    names = [str(leaf.label or name) for leaf, name in zip(leaves, spare_names, strict=True)]
    # A function of no arguments can reach existing leaves by itself, as a model does.
    arguments = [] if takes_nothing(fn) and all(isinstance(x, Value) for x in inputs) else leaves

    def build() -> Value:
        result = fn(*arguments)
        if not isinstance(result, Value):
            _refuse_what_has_its_own_check(result)
            raise TypeError(
                f"the function must return one Value, got {type(result).__name__}. "
                "To check a function of plain numbers, give its gradient= as well"
            )
        return result

    with _restored(leaves):
        first = _GraphCheck(fn, build, leaves, names)
        report = first.report()
        if report and set(leaves).isdisjoint(forward_order(first.root)):
            reason = "nothing was checked: no input reaches the result"
            return Report.from_rows([replace(r, verdict="unsure") for r in report.rows], reason)
        if order == 1 or report.verdict == "fail" or first.undefined:
            return report
        rows = list(report.rows)
        for name, direction in _second_order_directions(first.surface, names):
            pairs = [f"{name}, {other}" for other in names]
            build_slope = partial(_slope_along, build, leaves, direction)
            second = _GraphCheck(fn, build_slope, leaves, pairs).report()
            rows += second.rows
            if second.verdict == "fail":
                return replace(second, rows=tuple(rows))
        return Report.from_rows(rows)


def _refuse_what_has_its_own_check(x: object) -> None:
    kind = type(x).__name__
    if getattr(x, "ndim", 0) or isinstance(x, list):
        raise TypeError(
            f"gradcheck works on single numbers and Values, got {kind}. "
            "To check a function of arrays, give its gradient= as well"
        )
    if not isinstance(x, Value) and hasattr(x, "backward"):
        raise TypeError(
            f"this {kind} is not tinygrad_nn's Value: to check its class, run check_engine({kind})"
        )


def _second_order_directions(
    surface: Surface, names: list[str]
) -> list[tuple[str, dict[int, float]]]:
    """Each input in turn or, as that takes the square of their number, all in one random mix."""
    if len(names) <= FEW:
        return [(name, {i: 1.0}) for i, name in enumerate(names)]
    return [("all", surface.direction(range(len(names))))]


def _slope_along(build: Build, leaves: list[Value], direction: dict[int, float]) -> Value:
    slopes = grad(build(), [leaves[i] for i in direction], create_graph=True)
    terms = [slope * entry for slope, entry in zip(slopes, direction.values(), strict=True)]
    total: Value = sum(terms[1:], terms[0])
    return total


@contextmanager
def _restored(nodes: Sequence[Value]) -> Iterator[None]:
    saved = [(node.data, node.grad) for node in nodes]
    try:
        yield
    finally:
        for node, (data, gradient) in zip(nodes, saved, strict=True):
            node.data, node.grad = data, gradient


class _GraphCheck:
    """One gradient. If every op is right and the graph is the whole story, then so is it."""

    def __init__(
        self, fn: Callable[..., Any], build: Build, leaves: list[Value], names: list[str]
    ) -> None:
        self.fn, self.build, self.leaves, self.names = fn, build, leaves, names
        self.root = build()
        require_repeatable(lambda: build().data, self.root.data)
        self.shape = _shape(self.root, leaves)
        self.audit = Audit(self.root, leaves)
        self.trust = [self.audit.trust[leaf] for leaf in leaves]
        point = [leaf.data for leaf in leaves]
        self.surface = Surface(self._height, point, self.root.data, self.audit.noise)
        try:
            self.claims, self.undefined = self._run_backward(), ""
        except NumericError as error:
            self.claims = [math.nan] * len(leaves)
            self.undefined = f"at the edge of a domain, {error}"

    def _run_backward(self) -> list[float]:
        with _restored([*self.leaves, *forward_order(self.root)]):
            for leaf in self.leaves:
                leaf.grad = 0.0
            self.root.backward()
            return [leaf.grad for leaf in self.leaves]

    def report(self) -> Report:
        fault = self.audit.fault or self._fault_in_backward()
        report = Report.from_rows(self._rows(failed=bool(fault)), self.undefined)
        if fault:
            report = Report("fail", fault, report.rows, self.audit.wrong_op)
        require_repeatable(lambda: self.build().data, self.root.data, 1 if report else REPEATS)
        return report

    def _fault_in_backward(self) -> str:
        if not self.undefined:
            for i, right in enumerate(grad(self.root, self.leaves)):
                if (
                    math.isnan(miss := abs(self.claims[i] - right))
                    or miss > self.trust[i].tolerance
                ):
                    return (
                        f"every op is right, but backward() leaves {self.claims[i]:.8g} in "
                        f"{self.names[i]}.grad, where the chain rule gives {right:.8g}"
                    )
        return ""

    def _rows(self, failed: bool) -> list[Row]:
        count = len(self.leaves)
        intact = count > FEW and self._is_intact(self.surface.direction(range(count)))

        def tolerance(i: int) -> float:
            if not self.trust[i].is_sure:
                return PRECISE * abs(self.claims[i])
            return math.inf if intact else self.trust[i].tolerance

        rows = list(map(Row, self.names, self.claims))
        sifted = self.surface.sift(dict(enumerate(self.claims)), tolerance)
        decided, spare_rows = failed or bool(self.undefined), FEW
        for i, bound in with_progress(sifted, count, "inputs"):
            if bound is not None:
                rows[i] = replace(rows[i], error=bound, verdict="pass")
            elif decided and (spare_rows := spare_rows - 1) < 0:
                break  # the verdict is known, and the table has enough to show
            else:
                rows[i] = self._measure_alone(i, failed, thorough=not decided)
                failed |= rows[i].verdict == "fail"
                decided |= failed or (rows[i].verdict == "unsure" and bool(intact))
        return rows

    def _measure_alone(self, i: int, failed: bool, thorough: bool) -> Row:
        curve, claim, trust = self.surface.axis(i), self.claims[i], self.trust[i]
        slope = curve.glance([curve.scale * step for step in STEPS], claim)

        def row(verdict: Verdict, reason: str = "") -> Row:
            return Row(self.names[i], claim, slope.value, slope.error, verdict, reason)

        if slope.confirms(claim):
            return row("pass")
        intact = self._is_intact(*({i: size} for size in (curve.scale, curve.x, curve.x * NUDGE)))
        if thorough and not _agrees(slope, claim, trust, intact):
            slope = curve.scan()
            if intact and slope.flat and not curve.miss(slope, claim):  # as relu(x - x) is
                return row("pass")
        if _agrees(slope, claim, trust, intact):
            return row("pass")
        if failed and slope.refutes(claim):
            return row("fail")
        if intact is False and slope.refutes(claim, trust.uncertainty + trust.tolerance):
            return row("fail", self._why_unrecorded(i))
        obstacle = "" if trust.is_sure else trust.obstacle
        return row("unsure", obstacle or slope.obstacle(f"the function in {self.names[i]}"))

    def _why_unrecorded(self, i: int) -> str:
        """Say why input `i` moves the result in a way that its graph does not show."""
        name, rebuilt = self.names[i], set(forward_order(self.build()))
        for node, _ in edges_between(self.root, [self.leaves[i]]):
            if node in rebuilt and node.op:
                stale = node.label or outer_name(self.fn, node) or node.op.describe(node.operands)
                return (
                    f"every op is right, but {stale} is stale: it was computed from {name} "
                    f"beforehand, and does not follow when {name} moves. Compute it in the function"
                )
        return (
            f"every op is right, but the graph was cut: {name} reaches the result by a "
            "way that is not recorded, as in math.exp(x.data) or Value(x.data)"
        )

    def _build_at(self, moves: Moves) -> Value:
        for i, x in moves.items():
            self.leaves[i].data = x
        return self.build()

    def _height(self, moves: Moves) -> float:
        with _restored([self.leaves[i] for i in moves]):
            return self._build_at(moves).data

    def _is_intact(self, *directions: dict[int, float]) -> bool | None:
        """Whether the graph's ops, wiring and constants stay as leaves move; None if they can't."""
        for direction in directions:
            if any(direction.values()):
                with _restored(self.leaves), suppress(ArithmeticError, ValueError):
                    sides = [self.surface.moved(direction, side * STEPS[0]) for side in (-1, 1)]
                    shapes = [_shape(self._build_at(moves), self.leaves) for moves in sides]
                    return shapes == [self.shape] * 2
        return None


def _agrees(slope: Slope, claim: float, trust: Trust, intact: bool | None) -> bool:
    if slope.confirms(claim):
        return True
    if not trust.is_sure or slope.differs_from(claim, trust.tolerance):
        return False
    return math.isfinite(claim) and (intact or slope.error <= trust.tolerance)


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
