"""Say what is wrong with a hand-written gradient: its sign, a factor, or neither.

The usual mistakes, such as a missing 1/m, multiply a whole array by one factor. The
worst entry suggests it: k = claim / slope. To see whether it holds for all the entries,
the claims divided by k are compared with the slope along one random direction.
"""

import math

from tinygrad_nn.tools.checking.directions import NARROW_STEP, STEP_RATIO, Surface
from tinygrad_nn.tools.checking.finite_differences import PRECISE, SAFETY
from tinygrad_nn.tools.checking.report import Row


def describe_mistake(
    name: str, span: slice, rows: tuple[Row, ...], surface: Surface
) -> str:
    """Say how the gradient of `name` is wrong, and quote its worst measured entry.

    Its entries are at `span` among the rows, and at least one of them has failed.
    """
    failed = [row for row in rows[span] if row.verdict == "fail"]
    worst = max(failed, key=lambda row: abs(row.analytic - row.numeric))
    mistake = _common_factor(worst, span, surface) or "is wrong"
    claim = worst.analytic + 0.0  # this turns -0 into 0
    return (
        f"the gradient of {name} {mistake}: it gives {claim:.8g} for {worst.name}, "
        f"but the slope is {worst.numeric:.8g}"
    )


def _common_factor(worst: Row, span: slice, surface: Surface) -> str:
    """Put into words the factor by which all of `span` is off, or give "" if none."""
    if worst.numeric == 0:
        return ""
    factor = worst.analytic / worst.numeric
    if factor == 0:
        return ""
    ratio = max(abs(factor), 1 / abs(factor))  # how many times too large or too small
    if not math.isfinite(ratio):
        return ""

    # The factor is known only as well as the slope that it came from.
    precision = SAFETY * (PRECISE + worst.uncertainty / abs(worst.numeric))
    entries = range(span.start, span.stop)
    if not _holds_for_all(factor, entries, surface, precision):
        return ""
    if math.isclose(ratio, round(ratio), rel_tol=precision):
        return _in_words(factor, round(ratio))
    if len(entries) == 1:
        return ""  # any number is some multiple of another, so it must be a whole one
    return _in_words(factor, ratio)


def _holds_for_all(
    factor: float, entries: range, surface: Surface, precision: float
) -> bool:
    """Say whether these entries' claims are right once they are divided by `factor`."""
    direction = surface.random_direction(entries)
    claim = sum(surface.claims[i] * entry for i, entry in direction.items())
    corrected = claim / factor
    steps = [NARROW_STEP, NARROW_STEP / STEP_RATIO]
    slope = surface.along(direction).measure_quickly(steps, corrected)
    return math.isclose(corrected, slope.value, rel_tol=precision)


def _in_words(factor: float, ratio: float) -> str:
    """Give a phrase such as "is 2 times too small". A whole `ratio` comes as an int."""
    phrases = []
    if factor < 0:
        phrases.append("has its sign flipped")
    if ratio > 1:
        if abs(factor) < 1:
            phrases.append(f"is {ratio:.6g} times too small")
        elif isinstance(ratio, int):
            phrases.append(f"is {ratio:.6g} times too large (a missing 1/{ratio}?)")
        else:
            phrases.append(f"is {ratio:.6g} times too large")
    return " and ".join(phrases)
