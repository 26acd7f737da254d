"""What gradcheck() returns."""

import math
from dataclasses import dataclass
from typing import Literal

from ..ops import Op
from ..support.formatting import printable

Verdict = Literal["pass", "fail", "unsure"]
_GRAVITY = {"pass": 0, "unsure": 1, "fail": 2}
_MOST_ROWS = 40


@dataclass(frozen=True)
class Row:
    name: str
    analytic: float
    numeric: float = math.nan  # NaN if this input was not measured alone
    error: float = math.inf  # the estimate of the measurement's own error
    verdict: Verdict = "unsure"
    reason: str = ""


@dataclass(frozen=True)
class Report:
    """True only if the verdict is "pass". Print it for the reason and a row for each input."""

    verdict: Verdict
    reason: str
    rows: tuple[Row, ...]
    op: Op | None = None  # the op whose derivative is wrong, if one is

    @classmethod
    def from_rows(cls, rows: list[Row], reason: str = "") -> "Report":
        worst = max(rows, key=lambda row: (_GRAVITY[row.verdict], bool(row.reason)))
        return cls(worst.verdict, reason or worst.reason or "every derivative agrees", tuple(rows))

    def __bool__(self) -> bool:
        return self.verdict == "pass"

    def __repr__(self) -> str:
        rows = list(self.rows)
        if len(rows) > _MOST_ROWS:
            rows = sorted(rows, key=_interest, reverse=True)[:_MOST_ROWS]
        names = [printable(row.name) for row in rows]
        width = max(map(len, ["input", *names]))
        lines = [f"{self.verdict}: {self.reason}"]
        if rows:
            lines.append(f"  {'input':{width}}  {'analytic':>15}  {'numeric':>15}  {'error':>7}")
        for name, row in zip(names, rows, strict=True):
            numbers = f"{_cell(row.analytic, '.8g'):>15}  {_cell(row.numeric, '.8g'):>15}"
            lines.append(
                f"  {name:{width}}  {numbers}  {_cell(row.error, '.0e'):>7}  {row.verdict}"
            )
        if len(self.rows) > len(rows):
            lines.append(f"  ... and {len(self.rows) - len(rows):,} more in .rows")
        if any(row.verdict == "pass" and math.isnan(row.numeric) for row in rows):
            lines.append("  Inputs that pass with no numeric slope were measured together.")
        return "\n".join(lines)


def _interest(row: Row) -> tuple[bool, int]:
    return bool(row.reason) or math.isfinite(row.error), _GRAVITY[row.verdict]


def _cell(number: float, spec: str) -> str:
    return format(number + 0.0, spec) if math.isfinite(number) else "-"
