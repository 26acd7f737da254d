"""Functions of a list of numbers: dot, mean, maximum, softmax and their kin.

They work on plain numbers too, and then give floats.
"""

from collections.abc import Iterable

from tinygrad_nn import ops
from tinygrad_nn.arguments import as_list, is_mask
from tinygrad_nn.engine import Value
from tinygrad_nn.ops import Number, NumericError
from tinygrad_nn.value.parts import Softmax, inside


def dot(
    ws: Iterable[Number], xs: Iterable[Number], bias: Value | float = 0.0
) -> Number:
    """Give the sum of each w * x, plus the bias, as one node.

    >>> dot([Value(1), Value(2)], [3, 4], bias=0.5).data
    11.5
    """
    ws = as_list(ws, "dot")
    xs = as_list(xs, "dot")
    if len(ws) != len(xs):
        raise ValueError(f"dot needs lists of one length, got {len(ws)} and {len(xs)}")
    return ops.dot(*ws, *xs, bias)


def mean(xs: Iterable[Number]) -> Number:
    """Give the average, as one node."""
    return ops.mean(*_non_empty_list(xs, "mean"))


def maximum(*xs: Number) -> Number:
    """Give the largest of some numbers, or of one list. A tie splits the gradient."""
    return ops.maximum(*_numbers_or_list(xs, "maximum"))


def minimum(*xs: Number) -> Number:
    """Give the smallest of some numbers, or of one list. A tie splits the gradient."""
    return ops.minimum(*_numbers_or_list(xs, "minimum"))


def logsumexp(xs: Iterable[Number]) -> Number:
    """Give log(exp(x0) + exp(x1) + ...) as one node, and never overflow on the way."""
    xs = _non_empty_list(xs, "logsumexp")
    return ops.logsumexp(*_without_masks(xs))


def softmax(xs: Iterable[Number]) -> list[Number]:
    """Give a probability for each score. A score of -inf, a mask, gets exactly 0.

    >>> softmax([1000, 1000])
    [0.5, 0.5]
    """
    xs = _non_empty_list(xs, "softmax")
    part = Softmax("softmax", xs)  # so that the views can show all this as one step
    with inside(part):
        # Taking the largest off each score changes no result, and keeps exp small.
        largest = ops.maximum(*_without_masks(xs))
        exps = [_exp_of_difference(x, largest) for x in xs]
        total = sum(exps[1:], start=exps[0])
        probabilities = [exp / total for exp in exps]
    part.note_results(probabilities)
    return probabilities


def log_softmax(xs: Iterable[Number]) -> list[Number]:
    """Give the logarithms of softmax(xs). A mask stays -inf.

    This stays exact where the probability itself would round to 0.
    """
    xs = _non_empty_list(xs, "log_softmax")
    part = Softmax("log_softmax", xs)
    with inside(part):
        largest = ops.maximum(*_without_masks(xs))
        shifted = [x if is_mask(x) else ops.sub(x, largest) for x in xs]
        log_total = logsumexp(shifted)
        logs = [x if is_mask(x) else x - log_total for x in shifted]
    part.note_results(logs)
    return logs


def _non_empty_list(numbers: Iterable[Number], caller: str) -> list[Number]:
    """Give `numbers` as a list, or raise an error that names `caller`."""
    numbers = as_list(numbers, caller)
    if not numbers:
        raise ValueError(f"{caller} needs at least one number")
    return numbers


def _numbers_or_list(arguments: tuple[Number, ...], caller: str) -> list[Number]:
    """Give [a, b] for the arguments of maximum(a, b), and of maximum([a, b]) too."""
    if len(arguments) == 1 and isinstance(arguments[0], Iterable):
        return _non_empty_list(arguments[0], caller)
    return _non_empty_list(arguments, caller)


def _without_masks(xs: list[Number]) -> list[Number]:
    """Give the scores that are not -inf. If all are, give them for an op to refuse."""
    unmasked = [x for x in xs if not is_mask(x)]
    return unmasked or xs


def _exp_of_difference(x: Number, largest: Number) -> Number:
    """Give exp(x - largest), which is 0 for a mask."""
    try:
        return ops.exp(ops.sub(x, largest))
    except NumericError:  # x is -inf, or so far below that the difference overflows
        return 0.0
