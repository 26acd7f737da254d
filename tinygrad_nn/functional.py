"""Functions of several numbers. Each gives Values if any input is a Value, and else floats."""

from collections.abc import Iterable, Mapping, Set

from . import ops
from .engine import Value
from .ops import Number


def as_list(numbers: Iterable[Number], caller: str) -> list[Number]:
    """Read a list, tuple, generator or NumPy row; refuse what has no order or holds no numbers."""
    if type(numbers) is list:
        return numbers
    if hasattr(numbers, "tolist"):  # NumPy's and pandas' numbers become Python's
        numbers = numbers.tolist()
    if not isinstance(numbers, Iterable) or isinstance(numbers, str | bytes | Mapping | Set):
        raise TypeError(f"{caller} takes a list of numbers, got {type(numbers).__name__}")
    return list(numbers)


def number_of(x: Number) -> float:
    """The float in a Value, or a plain number as a float."""
    return ops.as_float(x.data if isinstance(x, Value) else x)


def _some(numbers: Iterable[Number], caller: str) -> list[Number]:
    numbers = as_list(numbers, caller)
    if not numbers:
        raise ValueError(f"{caller} needs at least one number")
    return numbers


def dot(ws: Iterable[Number], xs: Iterable[Number], bias: Value | float = 0.0) -> Number:
    """The sum of w * x, plus the bias, as one node.

    >>> dot([Value(1), Value(2)], [3, 4], bias=0.5).data
    11.5
    """
    ws, xs = as_list(ws, "dot"), as_list(xs, "dot")
    if len(ws) != len(xs):
        raise ValueError(f"dot needs lists of one length, got {len(ws)} and {len(xs)}")
    return ops.dot(*ws, *xs, bias)


def mean(xs: Iterable[Number]) -> Number:
    """The average, as one node."""
    return ops.mean(*_some(xs, "mean"))


def maximum(*xs: Number) -> Number:
    """The largest of several numbers, or of one list. A tie splits the gradient evenly."""
    return ops.maximum(*_spread(xs, "maximum"))


def minimum(*xs: Number) -> Number:
    """The smallest of several numbers, or of one list. A tie splits the gradient evenly."""
    return ops.minimum(*_spread(xs, "minimum"))


def _spread(arguments: tuple[Number, ...], caller: str) -> list[Number]:
    one_list = len(arguments) == 1 and isinstance(arguments[0], Iterable)
    return _some(arguments[0] if one_list else arguments, caller)


def logsumexp(xs: Iterable[Number]) -> Number:
    """log(exp(x0) + exp(x1) + ...) without overflow, as one node."""
    return ops.logsumexp(*_some(xs, "logsumexp"))


def softmax(xs: Iterable[Number]) -> list[Number]:
    """Turn scores into probabilities.

    >>> softmax([1000, 1000])
    [0.5, 0.5]
    """
    exps = [ops.exp(x) for x in _less_maximum(_some(xs, "softmax"))]
    total = sum(exps[1:], exps[0])
    return [e / total for e in exps]


def log_softmax(xs: Iterable[Number]) -> list[Number]:
    """The logarithms of softmax(xs), finite even where a probability rounds to 0."""
    shifted = _less_maximum(_some(xs, "log_softmax"))
    total = ops.logsumexp(*shifted)
    return [x - total for x in shifted]


def _less_maximum(xs: list[Number]) -> list[Number]:
    """Shift the scores so that exp cannot overflow. Softmax is the same after any shift."""
    top = ops.maximum(*xs)
    return [ops.sub(x, top) for x in xs]
