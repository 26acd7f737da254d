"""Check a gradient that was written by hand, for a function of floats or NumPy arrays."""

import itertools
import math
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..ops import NumericError, as_result, is_real
from ..support.arguments import as_list
from ..support.extras import needing
from ..support.progress import with_progress
from .directions import STEPS, Moves, Surface
from .functions import REPEATS, input_names, require_repeatable
from .report import Report, Row
from .slopes import PRECISE, ROUGH, SAFETY

# Of one input's entries. More would tell nothing new, and an unsure one takes hundreds of runs.
MOST = {"fail": 200, "unsure": 10}


@dataclass(frozen=True)
class _Input:
    name: str
    data: Any  # a float, or an array of float64

    @classmethod
    def read(cls, name: str, given: object) -> "_Input":
        data = _as_numbers(given, f"the input {name}")
        if not all(map(math.isfinite, _entries(data))):
            raise NumericError(f"the input {name} must be finite")
        return cls(name, data)

    def moved(self, moves: Moves) -> Any:
        """A copy, which the user's functions are free to change."""
        if isinstance(self.data, float):
            return moves.get(0, self.data)
        array = self.data.copy()
        array.flat[list(moves)] = list(moves.values())
        return array

    def entry_names(self) -> list[str]:
        indices = itertools.product(*map(range, _shape(self.data)))
        return [f"{self.name}{list(index) or ''}" for index in indices]


def check_handwritten(
    fn: Callable[..., Any], given: Iterable[Any], gradient: Callable[..., Any]
) -> Report:
    if not callable(gradient):
        raise TypeError("gradient= takes a function of the inputs, such as lambda W, b: (dW, db)")
    if hasattr(given, "shape"):
        raise TypeError("gradcheck takes a list of inputs: for one array, write [array]")
    given = as_list(given, "gradcheck")
    inputs = list(map(_Input.read, input_names(fn, len(given)), given))
    if not any(_entries(x.data) for x in inputs):
        raise ValueError("gradcheck needs one or more inputs, each a number or an array")
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # steps leave domains
        check = _HandwrittenCheck(fn, inputs)
        report = check.report(gradient)
        require_repeatable(check.run, check.y, 1 if report else REPEATS)
    return report


class _HandwrittenCheck:
    def __init__(self, fn: Callable[..., Any], inputs: list[_Input]) -> None:
        self.fn, self.inputs = fn, inputs
        self.y = self.run()
        if not math.isfinite(self.y):
            raise NumericError(f"the function gives {self.y} at these inputs")
        require_repeatable(self.run, self.y)
        self.size = max(abs(entry) for x in inputs for entry in _entries(x.data))

    def _arguments(self, moving: _Input | None = None, moves: Moves | None = None) -> list[Any]:
        return [x.moved(moves if x is moving and moves else {}) for x in self.inputs]

    def run(self, moving: _Input | None = None, moves: Moves | None = None) -> float:
        result = self.fn(*self._arguments(moving, moves))
        number = result.item() if math.prod(getattr(result, "shape", [0])) == 1 else result
        if not is_real(number) and not isinstance(number, complex):
            raise TypeError(
                "with gradient=, the function must return one plain number, such as a loss, got "
                f"{type(result).__name__}. For a layer, check (layer(x) * upstream).sum()"
            )
        return as_result(number)

    def report(self, gradient: Callable[..., Any]) -> Report:
        try:
            claims = self._read_claims(gradient(*self._arguments()))
        except ArithmeticError:
            claims = [x.data * math.nan for x in self.inputs]
        for x, claim in zip(self.inputs, claims, strict=True):
            if _shape(claim) != _shape(x.data):
                return Report("fail", _wrong_shape(x.name, _shape(x.data), _shape(claim)), ())
        entries = [_entries(claim) for claim in claims]
        largest = max(map(_largest, entries))
        tables = [self._rows(x, e, largest) for x, e in zip(self.inputs, entries, strict=True)]
        tables = _excusing_undefined(tables)
        faults = [_fault(x.name, rows) for x, rows in zip(self.inputs, tables, strict=True)]
        reason = "\n      ".join(filter(None, faults))
        return Report.from_rows([row for rows in tables for row in rows], reason)

    def _read_claims(self, result: Any) -> list[Any]:
        count = len(self.inputs)
        if count > 1:
            is_bare = not isinstance(result, tuple | list) and not _shape(result)
        else:  # dx or [dx], which is not the same as a list of the entries of dx
            is_bare = not (isinstance(result, tuple | list) and len(result) == 1) or (
                is_real(result[0]) and _shape(self.inputs[0].data) == (1,)
            )
        result = [result] if is_bare else result
        if len(result) != count:
            raise TypeError(
                f"gradient= must return a tuple with one gradient for each of the {count} inputs, "
                f"but gave {len(result)}"
            )
        pairs = zip(self.inputs, result, strict=True)
        return [_as_numbers(claim, f"the gradient of {x.name}") for x, claim in pairs]

    def _rows(self, x: _Input, claims: list[float], largest: float) -> list[Row]:
        surface = Surface(lambda moves: self.run(x, moves), _entries(x.data), self.y)
        rows = list(map(Row, x.entry_names(), claims))
        verdicts: Counter[str] = Counter()
        # The entries of one array come from the same sums, and so share their rounding.
        slack = PRECISE / SAFETY * _largest(claims)
        sifted = surface.sift(dict(enumerate(claims)), lambda i: PRECISE * largest)
        for i, bound in with_progress(sifted, len(rows), x.name):
            if bound is not None:
                rows[i] = replace(rows[i], error=bound, verdict="pass")
                continue
            rows[i] = self._measure_alone(surface, i, rows[i], slack, PRECISE * largest)
            verdicts[verdict := rows[i].verdict] += 1
            if len(rows) > MOST["fail"] and verdicts[verdict] == MOST.get(verdict):
                break
        return rows

    def _measure_alone(
        self, surface: Surface, i: int, row: Row, slack: float, tolerance: float
    ) -> Row:
        curve, claim = surface.axis(i, self.size), row.analytic
        slope = curve.glance([max(1.0, abs(curve.x)) * step for step in STEPS], claim)

        def agrees() -> bool:
            return curve.miss(slope, claim) <= tolerance and not slope.differs_from(claim, slack)

        if not agrees() or slope.flat:  # a glance may have seen only one stair of float32
            slope = curve.scan()
        row = replace(row, numeric=slope.value, error=slope.error)
        if agrees():
            return replace(row, verdict="pass")
        if slope.refutes(claim, slack) if math.isfinite(claim) else slope.settled or slope.flat:
            return replace(row, verdict="fail")
        return replace(row, reason=slope.obstacle(f"the function in {row.name}"))


def _excusing_undefined(tables: list[list[Row]]) -> list[list[Row]]:
    """If one slope does not exist, the gradient may be undefined in every entry for its sake."""
    if not any(row.reason and not math.isfinite(row.analytic) for rows in tables for row in rows):
        return tables
    return [
        [row if math.isfinite(row.analytic) else replace(row, verdict="unsure") for row in rows]
        for rows in tables
    ]


def _fault(name: str, rows: list[Row]) -> str:
    """Name one input's worst entry, and the slip that would explain all of them."""
    wrong = [row for row in rows if row.verdict == "fail"]
    if not wrong:
        return ""
    worst = max(wrong, key=lambda row: _finite_or(math.inf, abs(row.analytic - row.numeric)))
    numbers = f"{worst.analytic:.8g}, but the slope is {worst.numeric:.8g}"
    if len(rows) == 1:
        return f"the gradient of {name} {_slip(rows, worst)}: it is {numbers}"
    is_complete = all(row.verdict != "unsure" or row.reason for row in rows)
    count = f"{len(wrong)}{'' if is_complete else ' or more'} of {len(rows)} entries"
    which = "the worst" if is_complete else "the worst of those"
    return (
        f"the gradient of {name} {_slip(rows, worst)}, in {count}: "
        f"{which} is {worst.name}, which is {numbers}"
    )


def _slip(rows: list[Row], worst: Row) -> str:
    has_slope = abs(worst.numeric) > SAFETY * worst.error
    factor = worst.analytic / worst.numeric if has_slope else math.nan

    def fits(row: Row) -> bool:
        if math.isnan(row.numeric):  # it was not measured, or it passed in a group
            return row.verdict != "pass" or abs(row.analytic) <= ROUGH * abs(worst.analytic)
        slack = ROUGH * abs(row.analytic) + SAFETY * abs(factor) * row.error
        return abs(row.analytic - factor * row.numeric) <= slack

    if not factor or not math.isfinite(factor + 1 / factor) or not all(map(fits, rows)):
        return "is wrong"
    ratio = max(abs(factor), 1 / abs(factor))
    tolerance = SAFETY * (PRECISE + worst.error / abs(worst.numeric))
    if is_whole := math.isclose(ratio, round(ratio), rel_tol=tolerance):
        ratio = round(ratio)
    elif sum(row.verdict == "fail" for row in rows) == 1:
        return "is wrong"  # any one number is some multiple of another
    slips = ["has its sign flipped"] if factor < 0 else []
    if ratio != 1 and abs(factor) > 1:
        hint = f" (a missing 1/{ratio}?)" if is_whole else ""
        slips.append(f"is {ratio:.6g} times too large{hint}")
    elif ratio != 1:
        slips.append(f"is {ratio:.6g} times too small")
    return " and ".join(slips) or "is wrong"


def _wrong_shape(name: str, right: tuple[int, ...], got: tuple[int, ...]) -> str:
    hint = ""
    if got == right[::-1]:
        hint = ": it is transposed"
    elif math.prod(got) > math.prod(right):
        hint = f": where {name} is broadcast, its gradient must be summed"
    return f"the gradient of {name} has shape {got}, but {name} has shape {right}{hint}"


def _as_numbers(given: Any, what: str) -> Any:
    """A float, or an array of float64: in float32 or integers, a small step would be lost."""
    if is_real(given):
        return as_result(given)
    if isinstance(given, list | tuple) or hasattr(given, "__array__"):
        with needing("native"):
            import numpy as np
        if (array := np.asarray(given)).dtype.kind in "biuf":
            return array.astype(float) if array.ndim else float(array)
    raise TypeError(f"{what} must be a number or an array of numbers, got {type(given).__name__}")


def _shape(data: Any) -> tuple[int, ...]:
    return tuple(getattr(data, "shape", ()))


def _entries(data: Any) -> list[float]:
    return [data] if isinstance(data, float) else list(data.ravel().tolist())


def _largest(numbers: Sequence[float]) -> float:
    return max((_finite_or(0.0, abs(x)) for x in numbers), default=0.0)


def _finite_or(default: float, x: float) -> float:
    return x if math.isfinite(x) else default
