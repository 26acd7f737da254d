"""Turn Python's and NumPy's many kinds of number into plain floats."""

import math
from numbers import Real
from typing import Any


class NumericError(ArithmeticError):
    """A value or a derivative is infinite or undefined."""


def is_real(thing: object) -> bool:
    """Say whether `thing` is one real number, of Python's or of NumPy's."""
    if isinstance(thing, (float, int, Real)):
        return True
    # NumPy's boolean is the one real number that does not call itself Real.
    return type(thing).__name__ in ("bool", "bool_")


def as_float(number: Any) -> float:
    """Give a real number as a float. Raise TypeError for anything else."""
    if type(number) is float:
        return number
    if not is_real(number):
        kind = type(number).__name__
        raise TypeError(f"expected a real number, got {kind}: {number!r:.60}")
    try:
        return float(number)
    except OverflowError:
        raise NumericError("the number is too large for a float") from None


def as_result(number: Any) -> float:
    """Give the result of a user's rule as a float, which is NaN if it is not real."""
    if getattr(number, "shape", None) == ():  # an array of one number, as from np.where
        number = number.item()
    if isinstance(number, complex):  # as from (-1) ** 0.5
        return math.nan
    return as_float(number)
