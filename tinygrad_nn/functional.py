"""Functions of several numbers. Each gives Values if any input is a Value, and else floats."""

from collections.abc import Iterable

from tinygrad_nn import ops
from tinygrad_nn.arguments import as_list, is_mask
from tinygrad_nn.engine import Value
from tinygrad_nn.ops import Number, NumericError
from tinygrad_nn.value.parts import Softmax, inside


def _some(numbers: Iterable[Number], caller: str) -> list[Number]:
    numbers = as_list(numbers, caller)
    if not numbers:
        raise ValueError(f"{caller} needs at least one number")
    return numbers


def dot(
    ws: Iterable[Number], xs: Iterable[Number], bias: Value | float = 0.0
) -> Number:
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
    return ops.logsumexp(*_unmasked(_some(xs, "logsumexp")))


def softmax(xs: Iterable[Number]) -> list[Number]:
    """Turn scores into probabilities. A score of -inf masks its class.

    >>> softmax([1000, 1000])
    [0.5, 0.5]
    """
    with inside(call := Softmax("softmax", _some(xs, "softmax"))):
        top = ops.maximum(
            *_unmasked(call.logits)
        )  # a shift changes nothing, and makes exp safe
        exps = [_exp_of_difference(x, top) for x in call.logits]
        total = sum(exps[1:], exps[0])
        return call.giving([e / total for e in exps])


def log_softmax(xs: Iterable[Number]) -> list[Number]:
    """The logarithms of softmax(xs), finite even where a probability rounds to 0, unless masked."""
    with inside(call := Softmax("log_softmax", _some(xs, "log_softmax"))):
        top = ops.maximum(*_unmasked(call.logits))
        shifted = [x if is_mask(x) else ops.sub(x, top) for x in call.logits]
        total = logsumexp(shifted)
        return call.giving([x if is_mask(x) else x - total for x in shifted])


def _unmasked(xs: list[Number]) -> list[Number]:
    return [
        x for x in xs if not is_mask(x)
    ] or xs  # with all masked, the op will refuse


def _exp_of_difference(x: Number, top: Number) -> Number:
    try:
        return ops.exp(ops.sub(x, top))
    except NumericError:  # x is further below the top than any float
        return 0.0
