"""Read the arguments that many functions take, and refuse the wrong kind clearly."""

import math
import operator
import random
from collections.abc import Iterable, Mapping, Set
from numbers import Integral
from typing import Any, TypeAlias

from tinygrad_nn.engine import Value
from tinygrad_nn.ops import Number, as_float, is_real

Seed: TypeAlias = int | random.Random | None


def as_list(numbers: Any, caller: str) -> list[Number]:
    """Give a list, a tuple, a generator or a row of NumPy's or pandas' as a list.

    For anything else, raise TypeError with a message that names `caller`.
    """
    if type(numbers) is list:
        return numbers
    shape = tuple(getattr(numbers, "shape", ()))
    if len(shape) > 1:  # list() of a data frame would give its headers
        raise TypeError(
            f"{caller} takes one row of numbers, got a table of shape {shape}"
        )
    if hasattr(numbers, "tolist"):  # NumPy's and pandas' numbers become Python's
        numbers = numbers.tolist()
    is_text_or_unordered = isinstance(numbers, str | bytes | Mapping | Set)
    if is_text_or_unordered or not isinstance(numbers, Iterable):
        kind = type(numbers).__name__
        raise TypeError(f"{caller} takes a list of numbers, got {kind}")
    return list(numbers)


def as_row(x: Iterable[Number] | Value | float) -> list[Number]:
    """Give a model's inputs or outputs as a list. A lone number is a row of one."""
    if type(x) is list:
        return x
    if isinstance(x, Iterable):
        return as_list(x, "a model or a loss")
    return [x]


def as_root(root: object) -> Value:
    """Give the Value from which a pass starts. It may come in a list of one."""
    if isinstance(root, list | tuple):
        if len(root) != 1:
            raise TypeError(
                f"expected one Value, got {len(root)} outputs: pick one, as in y[0], "
                "or sum them into a loss"
            )
        root = root[0]
    if not isinstance(root, Value):
        kind = type(root).__name__
        raise TypeError(f"expected one Value, such as a loss, got {kind}")
    return root


def is_mask(x: Number) -> bool:
    """Say whether a score is -inf, which rules its class out."""
    return is_real(x) and x == -math.inf


def number_of(x: Number) -> float:
    """Give the float in a Value, or a plain number as a float."""
    if isinstance(x, Value):
        return x.data
    return as_float(x)


def positive_count(count: object, name: str) -> int:
    """Give `count` as an int, if it is a whole number and at least 1."""
    if not isinstance(count, Integral) or isinstance(count, bool):
        raise TypeError(f"{name} must be a whole number, got {count!r}")
    if int(count) < 1:
        raise ValueError(f"{name} must be at least 1, got {count}")
    return int(count)


def non_negative(number: float, name: str, below: float = math.inf) -> float:
    """Give `number` as a float, if it is 0 or more, and less than `below`."""
    number = as_float(number)
    if not 0 <= number < below:
        limit = "finite" if below == math.inf else f"below {below:g}"
        raise ValueError(f"{name} must be 0 or more, and {limit}, got {number}")
    return number


def random_source(seed: Seed) -> Any:
    """Give a generator of random numbers for a seed, or the global one for None."""
    if seed is None:
        return random
    if isinstance(seed, random.Random):
        return seed
    return random.Random(operator.index(seed))  # which also takes NumPy's integers
