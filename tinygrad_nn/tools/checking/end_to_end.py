"""Check a function of Values from end to end: backward() against measured slopes.

The gradient that backward() gives is right if three things hold:

1. Each op's derivative is right. op_rules.py measures that.
2. backward() applies the chain rule. It is compared with grad(), which does so too.
3. The graph is the whole story. It is taken to be "intact" if its ops, wiring and
   constants stay the same when all the inputs move a little. Value(x.data) would not.

Then the slope of the whole function is measured, and compared with the gradient. If all
three hold, the gradient is proven, and passes unless a difference shows. So x + 1e18
passes, though rounding hides its slope. If only 1 and 2 hold and the slope differs,
graph_cuts.py finds out why.

Several results are first summed with random weights. For second derivatives, the same
check is run on the function x ↦ gradient(x) · d, whose gradient is the Hessian times d.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from tinygrad_nn.arguments import number_of
from tinygrad_nn.derivatives import grad
from tinygrad_nn.engine import Value, forward_order, serials
from tinygrad_nn.functional import dot
from tinygrad_nn.ops import NumericError
from tinygrad_nn.tools.checking.directions import (
    FINEST_STEP,
    NARROW_STEP,
    SparseVector,
    Surface,
    random_weights,
)
from tinygrad_nn.tools.checking.finite_differences import (
    EPSILON,
    OUTSIDE_DOMAIN,
    PRECISE,
)
from tinygrad_nn.tools.checking.graph_cuts import (
    explain_stale_node,
    explain_unrecorded_path,
    nodes_used_by,
    structure_of,
)
from tinygrad_nn.tools.checking.held_values import values_in
from tinygrad_nn.tools.checking.inputs import CannotCheck, Inputs
from tinygrad_nn.tools.checking.number_blocks import NumberBlock, entries_of
from tinygrad_nn.tools.checking.op_rules import check_ops
from tinygrad_nn.tools.checking.report import Report
from tinygrad_nn.tools.checking.signatures import positional_parameters
from tinygrad_nn.tools.checking.verdicts import (
    MOST_MEASURED_ALONE,
    ClaimEvidence,
    compare_gradient,
)
from tinygrad_nn.tools.checking.with_weights import restored
from tinygrad_nn.tools.formatting import counted
from tinygrad_nn.tools.recording.foreign import refuse_another_engine


def check_graph(inputs: Inputs, order: int) -> Report:
    """Give the report on a function of Values, for derivatives up to `order`."""
    refuse_another_engine(*inputs.given.values())
    inputs.select(block for block in inputs.blocks if _is_checked(block, inputs))
    began = next(serials)
    leaves = _leaves_for(inputs)
    names = {}
    for leaf, name in zip(leaves, inputs.names, strict=True):
        names[leaf] = str(leaf.label or name)
    takes_no_arguments = _reaches_its_leaves_itself(inputs)

    def build() -> Any:
        if takes_no_arguments:
            return _as_one_value(inputs.fn())
        return _as_one_value(inputs.fn(*inputs.arguments(leaves)))

    with restored(leaves):
        check = _GraphCheck(build, names)
        report = check.report()
        gap = check.gap_in_the_evidence() if report.verdict == "pass" else ""
        if gap:
            report = _unsure(report, gap)
        elif order == 2 and not check.backward_error:
            report = _add_second_derivatives(report, check)
        if inputs.wrt is None:
            report = replace(report, not_checked=_other_leaves(build, inputs, began))
        return report


def _is_checked(block: NumberBlock, inputs: Inputs) -> bool:
    """Say whether to differentiate a block. Labels and flags must be named in wrt=."""
    return block in inputs.named_in_wrt or not block.is_labels_or_flag


def _leaves_for(inputs: Inputs) -> list[Value]:
    """Give a leaf for each selected entry: a new one, or the user's own Value."""
    leaves = []
    for entry, name in zip(inputs.entries, inputs.names, strict=True):
        if isinstance(entry, Value):
            leaves.append(entry)
        else:
            leaves.append(Value(entry, name))
    if any(leaf.op is not None for leaf in leaves):
        raise CannotCheck("a Value among gradcheck's inputs must be a leaf")
    return leaves


def _reaches_its_leaves_itself(inputs: Inputs) -> bool:
    """Say whether the inputs are existing Values that the function has no place for.

    It then reaches them as a model does. An optional flag is no place for a Value.
    """
    if not all(isinstance(argument, Value) for argument in inputs.given.values()):
        return False
    defaults = [parameter.default for parameter in positional_parameters(inputs.fn)]
    return all(isinstance(default, bool | str | None) for default in defaults)


def _as_one_value(result: object) -> Any:
    """Give the one result, or a sum with random weights, so mistakes cannot cancel."""
    if isinstance(result, Value):
        return result
    entries = entries_of(result)
    if not any(isinstance(entry, Value) for entry in entries):
        refuse_another_engine(result)
        raise TypeError(
            "the function must return one Value or several, "
            f"got {type(result).__name__}. "
            "For a function of plain numbers, give its gradient= as well"
        )
    if len(entries) == 1:
        return entries[0]
    return dot(random_weights(len(entries)), entries)


def _other_leaves(
    build: Callable[[], Value], inputs: Inputs, began: int
) -> tuple[str, ...]:
    """Name the leaves that the function reaches by itself, as through a global.

    Those are older than the check, whose first Value has the serial `began`.
    """
    known = values_in(list(inputs.given.values()))
    others = [
        node
        for node in nodes_used_by(build)
        if node.op is None and node.serial < began and node not in known
    ]
    if not others:
        return ()
    return (f"{counted(len(others), 'other Value')} that the function uses",)


def _unsure(report: Report, reason: str) -> Report:
    """Turn a pass that rests on no evidence into "unsure"."""
    rows = tuple(row._replace(verdict="unsure") for row in report.rows)
    return replace(report, verdict="unsure", reason=reason, rows=rows)


class _GraphCheck:
    """The check of one gradient: that of the result of build(), in the named leaves.

    Making one runs backward() and checks each op. report() does the rest.
    """

    def __init__(self, build: Callable[[], Value], names: dict[Value, str]) -> None:
        self.build = build
        self.leaves = list(names)
        self.names = list(names.values())
        self.root = build()
        self.backward_error = ""  # why there is no gradient, if there is none

        nodes = forward_order(self.root)
        with restored([*self.leaves, *nodes]):
            self.claims = self._run_backward()
            # Each op rounds its result, and its gradient carries that to the root.
            effects = [abs(node.data * node.grad) for node in nodes if node.op]
            noise = EPSILON * sum(effects)
            self.op_findings = check_ops(self.root, self.leaves)

        point = [leaf.data for leaf in self.leaves]
        self.surface = Surface(self._line, point, self.root.data, self.claims, noise)

    def _run_backward(self) -> SparseVector:
        """Give the gradient that backward() leaves, or NaNs if it raises."""
        for leaf in self.leaves:
            leaf.grad = 0.0
        try:
            # recording/passes.py tells a check's pass by this module's name.
            self.root.backward()
        except NumericError as error:
            self.backward_error = f"at the edge of a domain, {error}"
            return dict.fromkeys(range(len(self.leaves)), math.nan)
        return {i: leaf.grad for i, leaf in enumerate(self.leaves)}

    @contextmanager
    def _leaves_moved(self, direction: SparseVector, distance: float) -> Iterator[None]:
        """Within the block, the leaves are `distance` along `direction`."""
        with restored([self.leaves[i] for i in direction]):
            for i, entry in direction.items():
                self.leaves[i].data += distance * entry
            yield

    def _line(self, direction: SparseVector) -> Callable[[float], float]:
        """Give the result as a function of the distance moved in `direction`."""

        def height_at(distance: float) -> float:
            with self._leaves_moved(direction, distance):
                return number_of(self.build())

        return height_at

    def gap_in_the_evidence(self) -> str:
        """Say why slopes of 0 may agree by luck alone, or give "" if they cannot."""
        if set(self.leaves).isdisjoint(forward_order(self.root)):
            return "nothing was checked: no input reaches the result"
        if self._is_intact:
            return ""
        names = dict(zip(self.leaves, self.names, strict=True))
        return explain_stale_node(self.root, self.build(), names)

    def report(self) -> Report:
        """Measure the whole function, and give the verdict with its cause."""
        op_failure = self.op_findings.failure
        if op_failure is not None:
            rows = self._compare_after_a_fault().rows
            return replace(op_failure, rows=rows, root=self.root)

        fault = self._fault_in_backward()
        if fault:
            return self._fail_despite_right_ops(self._compare_after_a_fault(), fault)

        report = compare_gradient(self.surface, self.names, self._evidence())
        if report.verdict == "fail":
            i = [row.verdict for row in report.rows].index("fail")
            leaf = self.leaves[i]
            fault = explain_unrecorded_path(self.build, self.root, leaf, self.names[i])
            return self._fail_despite_right_ops(report, fault)
        reason = self.backward_error or report.reason
        return replace(report, reason=reason, root=self.root)

    def _compare_after_a_fault(self) -> Report:
        """Measure for the table's sake. One wrong input is enough to show the fault."""
        count = len(self.leaves)
        evidence = [ClaimEvidence(siblings=range(count))] * count
        return compare_gradient(self.surface, self.names, evidence, has_failed=True)

    def _fail_despite_right_ops(self, report: Report, fault: str) -> Report:
        reason = f"every op is right, but {fault}"
        return replace(report, verdict="fail", reason=reason, root=self.root)

    def _fault_in_backward(self) -> str:
        """Say where backward() departs from the chain rule, or give "" if nowhere."""
        if self.backward_error:
            return ""
        for i, expected in enumerate(grad(self.root, self.leaves)):
            claim = self.claims[i]
            if not math.isclose(claim, expected, rel_tol=PRECISE):
                return (
                    f"backward() leaves {claim:.8g} in {self.names[i]}.grad, "
                    f"where the chain rule gives {expected:.8g}"
                )
        return ""

    def _evidence(self) -> list[ClaimEvidence]:
        """Give what the ops and the graph say of each claim, if no op has failed."""
        evidence = []
        for i, leaf in enumerate(self.leaves):
            doubt = self.op_findings.doubts[leaf]
            rounding = PRECISE * abs(self.claims[i])
            ops_are_sure = doubt.size <= rounding
            obstacle = "" if ops_are_sure else doubt.obstacle
            leeway = doubt.size
            if self._is_intact or self.backward_error:
                leeway = math.inf  # only an op could be to blame, and none is
            is_proven = ops_are_sure and self._is_intact
            evidence.append(ClaimEvidence(rounding, leeway, obstacle, is_proven))
        return evidence

    @cached_property
    def _is_intact(self) -> bool:
        """Say whether ops, wiring and constants are seen to stay as the leaves move."""
        usual = self.surface.random_direction(range(len(self.leaves)))
        # If that leaves the domain, move each small input in proportion to its size.
        gentle = dict(usual)
        for i, leaf in enumerate(self.leaves):
            if 0 < abs(leaf.data) < 1:
                gentle[i] *= abs(leaf.data)

        moves = [(usual, NARROW_STEP), (gentle, NARROW_STEP), (gentle, FINEST_STEP)]
        for direction, step in moves:
            try:
                behind = self._structure_at(direction, -step)
                ahead = self._structure_at(direction, step)
            except OUTSIDE_DOMAIN:
                continue
            here = structure_of(self.root, self.leaves)
            return behind == here and ahead == here
        return False

    def _structure_at(self, direction: SparseVector, distance: float) -> list[object]:
        with self._leaves_moved(direction, distance):
            return structure_of(self.build(), self.leaves)


def _add_second_derivatives(report: Report, first: _GraphCheck) -> Report:
    """Give `report` with rows for the second derivatives, up to the first failure."""

    def slope_along(direction: SparseVector) -> Any:
        leaves = [first.leaves[i] for i in direction]
        slopes = grad(first.build(), leaves, create_graph=True)
        return dot(slopes, direction.values())

    for direction_name, direction in _second_order_directions(first):
        if report.verdict == "fail":
            break
        names = {}
        for leaf, name in zip(first.leaves, first.names, strict=True):
            names[leaf] = f"{direction_name}, {name}"
        second = _GraphCheck(partial(slope_along, direction), names).report()
        rows = report.rows + second.rows
        if second.verdict != "pass":
            report = second
        report = replace(report, rows=rows)
    return report


def _second_order_directions(first: _GraphCheck) -> list[tuple[str, SparseVector]]:
    """List the directions whose slopes to differentiate again, each with its name.

    Each input in turn makes n² rows, so many inputs get one random mix instead.
    """
    count = len(first.leaves)
    if count > MOST_MEASURED_ALONE:
        return [("all", first.surface.random_direction(range(count)))]
    return [(name, {i: 1.0}) for i, name in enumerate(first.names)]
