"""What gradcheck() returns, and the lines of source that it quotes."""

import inspect
import math
import sys
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from tinygrad_nn.engine import Value
from tinygrad_nn.ops import Op
from tinygrad_nn.tools.formatting import printable, source_line
from tinygrad_nn.tools.overlay import (
    Mark,
    Overlay,
    Viewable,
    name_with_place,
    source_of,
)

Verdict = Literal["pass", "fail", "unsure"]
_MOST_ROWS = 40
FURTHER = "\n      "  # begins a further line of a reason


class Row(NamedTuple):
    name: str
    analytic: float
    numeric: float  # NaN if this input was not measured alone
    uncertainty: float  # of that measurement
    verdict: Verdict
    reason: str = ""


class WrongEdge(NamedTuple):
    """The derivative of `node` by its input at `position`."""

    node: Value
    position: int
    claimed: float  # NaN if the rule raises
    measured: float  # NaN far out in a tail, where the fault only shows nearer in


@dataclass(frozen=True)
class Report(Viewable):
    """True only if the verdict is "pass".

    Print it for the reason and a row for each input.
    """

    verdict: Verdict
    reason: str
    rows: tuple[Row, ...]
    op: Op | None = None  # the op whose derivative is wrong, if one is
    # The root of the graph that was checked.
    root: Value | None = field(default=None, compare=False)
    # The first wrong edge, going backwards.
    wrong_edge: WrongEdge | None = field(default=None, compare=False)
    # A rule and its arguments.
    culprit: tuple[Any, Any] | None = field(default=None, compare=False)

    def debug(self) -> None:
        """Start pdb inside the wrong rule, at the failing numbers."""
        import pdb  # only here: it is slow to import, and pytest replaces parts of it

        if self.culprit is None:
            raise ValueError(f"this report blames no rule: {self.reason}")
        rule, arguments = self.culprit
        # This works at a debugger's prompt too.
        sys.call_tracing(pdb.runcall, (rule, *arguments))

    def overlay(self) -> Overlay:
        """Give the graph that was checked, with a mark on the edge of a wrong rule."""
        if self.root is None:
            raise ValueError(
                "a check with gradient= has no graph to show: print the report"
            )
        overlay = Overlay(self.root, ignores_grad=True)  # a check leaves none behind
        reason = " ".join(self.reason.split())
        if self.wrong_edge is None:
            overlay.remarks.append(printable(f"{self.verdict}: {reason}"))
        else:
            overlay.mark = self._mark_on(self.wrong_edge, reason)
            overlay.remarks.append(
                "These gradients are what backward() gives with the wrong rule."
            )
        return overlay

    def _mark_on(self, edge: WrongEdge, reason: str) -> Mark:
        assert self.op and self.culprit
        rule, _ = self.culprit
        input = edge.node.inputs[edge.position]
        place = name_with_place(f"the derivative of {self.op.name}", rule)
        advice = f"Look at {place}."
        if not math.isfinite(edge.measured):
            advice += f" Nearer in, {reason}"
        if math.isnan(edge.measured):
            sentence = (
                "Its rule gives {found} as its slope in {input}, which is too flat to "
                "measure here."
            )
        else:
            sentence = (
                "Its slope in {input} is {expected}, but its derivative rule gives "
                "{found}."
            )
        return Mark(
            title="First wrong step",
            node=edge.node,
            input=input,
            sentence=sentence,
            expected=edge.measured,
            found=edge.claimed if math.isfinite(edge.claimed) else "no number",
            terms={"input": input},
            advice=advice,
            code=source_of(rule),
        )

    def __bool__(self) -> bool:
        return self.verdict == "pass"

    def __repr__(self) -> str:
        rows = list(self.rows)
        if len(rows) > _MOST_ROWS:
            # Show the worst of those that were measured alone.
            rows.sort(key=lambda row: (math.isnan(row.numeric), row.verdict == "pass"))
        shown = [row._replace(name=printable(row.name)) for row in rows[:_MOST_ROWS]]
        width = max([len("input"), *(len(row.name) for row in shown)])
        lines = [f"{self.verdict}: {self.reason}"]
        if shown:
            lines.append(
                f"  {'input':{width}}  {'analytic':>15}  {'numeric':>15}  uncertainty"
            )
        for name, analytic, numeric, uncertainty, verdict, _ in shown:
            numbers = f"{_cell(analytic, '.8g'):>15}  {_cell(numeric, '.8g'):>15}"
            lines.append(
                f"  {name:{width}}  {numbers}  "
                f"{_cell(uncertainty, '.0e'):>11}  {verdict}"
            )
        if len(rows) > _MOST_ROWS:
            lines.append(f"  ... and {len(rows) - _MOST_ROWS:,} more in .rows")
        if any(math.isnan(row.numeric) and not row.reason for row in rows):
            lines.append(
                "  Inputs with no numeric slope were measured together, or not at all."
            )
        return "\n".join(lines)


def place_of(fn: Any) -> str:
    """Where a function begins, if it is written in Python.

    A partial holds its own function in .func.
    """
    code = getattr(inspect.unwrap(getattr(fn, "func", fn)), "__code__", None)
    return FURTHER + source_line(code.co_filename, code.co_firstlineno) if code else ""


def _cell(number: float, spec: str) -> str:
    return format(number + 0.0, spec) if math.isfinite(number) else "-"
