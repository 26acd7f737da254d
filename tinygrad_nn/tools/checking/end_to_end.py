"""Check a function of Values from end to end: backward() against measured slopes."""

import math
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import copy_context
from dataclasses import replace
from functools import partial
from typing import Any

from tinygrad_nn.arguments import number_of
from tinygrad_nn.derivatives import grad, nodes_between
from tinygrad_nn.engine import Value, forward_order
from tinygrad_nn.functional import dot, mean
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
from tinygrad_nn.tools.checking.inputs import CannotCheck, Inputs
from tinygrad_nn.tools.checking.number_blocks import entries_of
from tinygrad_nn.tools.checking.op_rules import check_ops
from tinygrad_nn.tools.checking.report import NEXT_LINE, Report
from tinygrad_nn.tools.checking.signatures import positional_parameters
from tinygrad_nn.tools.checking.verdicts import (
    MOST_MEASURED_ALONE,
    ClaimEvidence,
    compare_gradient,
)
from tinygrad_nn.tools.formatting import source_line
from tinygrad_nn.tools.recording.foreign import refuse_another_engine
from tinygrad_nn.value.hooks import on_data_use


def check_graph(inputs: Inputs, order: int) -> Report:
    refuse_another_engine(*inputs.given.values())
    # Unless wrt= names it, an array of integers holds labels, and True or False is a
    # flag.
    fixed = {
        c
        for c in inputs.blocks
        if c.is_integer and (c.is_array or type(c.given) is bool)
    }
    inputs.select(
        c for c in inputs.blocks if c not in fixed or c in inputs.named_in_wrt
    )
    pairs = zip(inputs.entries, inputs.names, strict=True)
    leaves = [x if isinstance(x, Value) else Value(x, name) for x, name in pairs]
    names = {
        x: str(x.label or name) for x, name in zip(leaves, inputs.names, strict=True)
    }
    if any(leaf.op for leaf in leaves):
        raise CannotCheck("a Value among gradcheck's inputs must be a leaf")
    # A function can reach existing leaves by itself, as a model does. A flag is no
    # place for one.
    is_closed = all(isinstance(x, Value) for x in inputs.given.values())
    is_closed &= all(
        isinstance(p.default, bool | str | None)
        for p in positional_parameters(inputs.fn)
    )

    def build() -> Any:
        return _as_one_value(
            inputs.fn() if is_closed else inputs.fn(*inputs.arguments(leaves))
        )

    def slope_along(direction: SparseVector) -> Any:
        slopes = grad(build(), [first.leaves[i] for i in direction], create_graph=True)
        return dot(slopes, direction.values())

    with _restored(leaves):
        report = (first := _Gradient(build, names)).report()
        if report and names.keys().isdisjoint(forward_order(first.root)):
            rows = tuple(row._replace(verdict="unsure") for row in report.rows)
            reason = "nothing was checked: no input reaches the result"
            return replace(report, verdict="unsure", reason=reason, rows=rows)
        # For order 2, each input in turn or, as that takes their number squared, a
        # random mix.
        directions = [(name, {i: 1.0}) for i, name in enumerate(first.names)]
        if len(names) > MOST_MEASURED_ALONE:
            directions = [("all", first.surface.random_direction(range(len(names))))]
        for name, direction in directions if order == 2 and not first.undefined else []:
            if report.verdict != "fail":
                both = {leaf: f"{name}, {other}" for leaf, other in names.items()}
                second = _Gradient(partial(slope_along, direction), both).report()
                report = replace(
                    report if second else second, rows=report.rows + second.rows
                )
    return report


def _as_one_value(result: object) -> Any:
    """Several results are summed with random weights, so mistakes cannot cancel."""
    entries = [result] if isinstance(result, Value) else entries_of(result)
    if not any(isinstance(x, Value) for x in entries):
        refuse_another_engine(result)
        problem = (
            "the function must return one Value or several, "
            f"got {type(result).__name__}"
        )
        raise TypeError(
            f"{problem}. For a function of plain numbers, give its gradient= as well"
        )
    return (
        entries[0] if len(entries) == 1 else dot(random_weights(len(entries)), entries)
    )


@contextmanager
def _restored(nodes: Sequence[Value]) -> Iterator[None]:
    saved = [(node.data, node.grad) for node in nodes]
    try:
        yield
    finally:
        for node, (data, gradient) in zip(nodes, saved, strict=True):
            node.data, node.grad = data, gradient


class _Gradient:
    """The gradient is right if every op is, and the graph is the whole story."""

    def __init__(self, build: Callable[[], Value], names: dict[Value, str]) -> None:
        self.build, self.leaves, self.names = build, list(names), list(names.values())
        self.root, self.undefined = build(), ""
        with _restored([*self.leaves, *(nodes := forward_order(self.root))]):
            for leaf in self.leaves:
                leaf.grad = 0.0
            try:
                self.root.backward()
            except NumericError as error:
                self.undefined = f"at the edge of a domain, {error}"
            self.claims = dict(
                enumerate(math.nan if self.undefined else x.grad for x in names)
            )
            noise = EPSILON * sum(
                abs(node.data * node.grad) for node in nodes if node.op
            )
            self.doubts, self.failure = check_ops(self.root, self.leaves)
        point, y = [leaf.data for leaf in self.leaves], self.root.data
        self.surface = Surface(
            lambda d: partial(self._moved, number_of, d), point, y, self.claims
        )
        self.surface.noise = noise

    def report(self) -> Report:
        fault = (
            self.failure.reason
            if self.failure is not None
            else self._fault_in_backward()
        )
        # With a fault, the table only needs one wrong input to show it.
        known = (
            [ClaimEvidence(siblings=range(len(self.leaves)))] * len(self.leaves)
            if fault
            else self._known()
        )
        report = replace(
            compare_gradient(self.surface, self.names, known, bool(fault)),
            root=self.root,
        )
        if self.failure is not None:
            return replace(self.failure, rows=report.rows, root=self.root)
        if fault or report.verdict == "fail":
            fault = fault or self._unrecorded(
                [row.verdict for row in report.rows].index("fail")
            )
            return replace(
                report, verdict="fail", reason=f"every op is right, but {fault}"
            )
        return replace(report, reason=self.undefined or report.reason)

    def _fault_in_backward(self) -> str:
        for i, right in enumerate(
            [] if self.undefined else grad(self.root, self.leaves)
        ):
            if not math.isclose(self.claims[i], right, rel_tol=PRECISE):
                left = f"{self.claims[i]:.8g} in {self.names[i]}.grad"
                return (
                    f"backward() leaves {left}, where the chain rule gives {right:.8g}"
                )
        return ""

    def _known(self) -> list[ClaimEvidence]:
        """Where the graph follows its inputs, only check_ops() can fault a gradient."""
        is_intact, known = self._is_intact(), []
        for i, leaf in enumerate(self.leaves):
            (doubt, obstacle), slack = self.doubts[leaf], PRECISE * abs(self.claims[i])
            obstacle = "" if (is_sure := doubt <= slack) else obstacle
            doubt = math.inf if is_intact or self.undefined else doubt
            known.append(
                ClaimEvidence(slack, doubt, obstacle, is_proven=is_sure and is_intact)
            )
        return known

    def _unrecorded(self, i: int) -> str:
        """Say why input `i` moves the result in a way that its graph does not show."""
        leaf, name, reads = (
            self.leaves[i],
            self.names[i],
            dict[tuple[str, int], list[Value]](),
        )

        def note_read(node: Value) -> None:
            frame = sys._getframe(2)  # past the property
            if not frame.f_globals.get("__name__", "").startswith("tinygrad_nn."):
                reads.setdefault((frame.f_code.co_filename, frame.f_lineno), []).append(
                    node
                )

        (watching := copy_context()).run(on_data_use.set, note_read)
        rebuilt = set(forward_order(watching.run(self.build)))
        for node, _ in nodes_between(self.root, [leaf]):
            if node in rebuilt and node.op:
                stale = node.label or node.source or node.op.describe(node.operands)
                return (
                    f"{stale} is stale: it was computed from {name} before "
                    "the function ran"
                )
        lines = [
            source_line(*line)
            for line in reads
            if leaf in forward_order(mean(reads[line]))
        ]
        cut = (
            f"the graph was cut: {name} reaches the result by a way that "
            "is not recorded"
        )
        return NEXT_LINE.join(
            [f"{cut}, as in math.exp(x.data) or Value(x.data)", *lines]
        )

    def _moved(
        self, read: Callable[[Value], Any], direction: SparseVector, distance: float
    ) -> Any:
        """What `read` makes of the graph, while the leaves are moved."""
        with _restored([self.leaves[i] for i in direction]):
            for i, entry in direction.items():
                self.leaves[i].data += distance * entry
            return read(self.build())

    def _is_intact(self) -> bool:
        """Whether ops, wiring and constants are seen to stay as the leaves move."""
        free = self.surface.random_direction(range(len(self.leaves)))
        gentle = {
            i: entry * min(1.0, abs(self.leaves[i].data) or 1.0)
            for i, entry in free.items()
        }
        for direction, step in (
            (free, NARROW_STEP),
            (gentle, NARROW_STEP),
            (gentle, FINEST_STEP),
        ):
            with suppress(*OUTSIDE_DOMAIN):
                shapes = [
                    self._moved(self._shape, direction, side * step) for side in (-1, 1)
                ]
                return shapes == [self._shape(self.root)] * 2
        return False

    def _shape(self, root: Value) -> list[object]:
        """All of a graph but the numbers that it works out from the leaves."""
        index: dict[object, int] = {leaf: i for i, leaf in enumerate(self.leaves)}
        shape: list[object] = [index.get(root)]
        for node in forward_order(root):
            if node not in index:
                index[node] = len(index)
                fresh = node.operands == tuple(map(number_of, node.inputs))
                wiring = [
                    (index[x],) if isinstance(x, Value) else x for x in node.inputs
                ]
                shape.append((node.op, wiring, fresh) if node.op else node.data)
        return shape
