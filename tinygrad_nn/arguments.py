"""Read the arguments that many functions take, and refuse the wrong kind with its name."""

import math
import operator
import random
from collections.abc import Iterable, Mapping, Set
from numbers import Integral
from typing import Any, TypeAlias

from tinygrad_nn.engine import Value
from tinygrad_nn.ops import Number, as_float, is_real

Seed: TypeAlias = int | random.Random | None


class Refusal(ValueError):
    """Training would go wrong in silence."""


def as_list(numbers: Iterable[Number], caller: str) -> list[Number]:
    """Read a list, tuple, generator or NumPy row; refuse what has no order or holds no numbers."""
    if type(numbers) is list:
        return numbers
    if (
        len(shape := getattr(numbers, "shape", ())) > 1
    ):  # a data frame would give its headers
        raise TypeError(
            f"{caller} takes one row of numbers, got a table of shape {tuple(shape)}"
        )
    if hasattr(numbers, "tolist"):  # NumPy's and pandas' numbers become Python's
        numbers = numbers.tolist()
    if not isinstance(numbers, Iterable) or isinstance(
        numbers, str | bytes | Mapping | Set
    ):
        raise TypeError(
            f"{caller} takes a list of numbers, got {type(numbers).__name__}"
        )
    return list(numbers)


def as_row(x: Iterable[Number] | Value | float) -> list[Number]:
    """Read a model's inputs or outputs as a list. A bare number is a row of one."""
    if type(x) is list:
        return x
    return as_list(x, "a model or a loss") if isinstance(x, Iterable) else [x]


def as_root(root: object) -> Value:
    """Accept a Value, or a list of one, as a Layer of one neuron gives."""
    if isinstance(root, list | tuple):
        if len(root) != 1:
            raise TypeError(
                f"expected one Value, got {len(root)} outputs: pick one, as in y[0], or sum "
                "them into a loss"
            )
        [root] = root
    if not isinstance(root, Value):
        refuse_another_engine(root)
        raise TypeError(
            f"expected one Value, such as a loss, got {type(root).__name__}"
        )
    return root


def refuse_another_engine(*things: object) -> None:
    for kind in map(type, things):
        if hasattr(kind, "backward") and not issubclass(kind, Value):
            name = kind.__name__
            raise TypeError(
                f"this {name} is not tinygrad_nn's Value. To see its graph, build that and call "
                f"backward() inside `with track_source({name}):`. To check its class, run "
                f"check_engine({name})"
            )


def is_mask(x: Number) -> bool:
    return is_real(x) and x == -math.inf


def number_of(x: Number) -> float:
    """The float in a Value, or a plain number as a float."""
    return x.data if isinstance(x, Value) else as_float(x)


def positive_count(count: object, what: str) -> int:
    if not isinstance(count, Integral) or isinstance(count, bool):
        raise TypeError(f"{what} must be a whole number, got {count!r}")
    if int(count) < 1:
        raise ValueError(f"{what} must be at least 1, got {count}")
    return int(count)


def generator(seed: Seed) -> Any:
    """Give a private source of random numbers for a seed, or the global one for None."""
    if seed is None:
        return random
    return (
        seed if isinstance(seed, random.Random) else random.Random(operator.index(seed))
    )


def within(name: str, number: float, below: float = math.inf) -> float:
    if not 0 <= (number := as_float(number)) < below:
        limit = "finite" if below == math.inf else f"below {below:g}"
        raise ValueError(f"{name} must be 0 or more, and {limit}, got {number}")
    return number
