"""Read the arguments of the losses, and refuse a target or an output of a wrong kind.

`loss` is always the name of the loss that asks, for the error message.
"""

import math
from collections.abc import Callable, Sequence

from tinygrad_nn import ops
from tinygrad_nn.arguments import as_row, is_mask
from tinygrad_nn.engine import Value
from tinygrad_nn.ops import Number, Op
from tinygrad_nn.value.parts import Softmax

SUM_TOLERANCE = 0.02  # probabilities may have been rounded, as in [0.33, 0.33, 0.33]


class Check(Op):
    """A requirement. Called on a number, it raises ValueError if `condition` gives 0.

    fit(native=True) turns a loss's ops into machine code, and would lose a plain `if`.
    So a check is an op too, whose forward rule is the condition, written in Ops. On a
    Value it makes a node, which nothing uses: all that matters is evaluate()'s error.
    """

    def __init__(self, condition: Callable[[Number], Number], expectation: str) -> None:
        super().__init__("check", condition, derivative=lambda number: 0.0)
        self.expectation = expectation

    def evaluate(self, operands: Sequence[float]) -> float:
        [number] = operands
        if not (math.isfinite(number) and self.forward(number)):
            written = repr(number).removesuffix(".0")
            raise ValueError(f"{self.expectation}, got {written}")
        return 1.0


def single_number(numbers: Number, loss: str, what: str, advice: str = "") -> Number:
    """Give one Value or float. It may come in a list of one, as from a Layer."""
    numbers = as_row(numbers)
    if len(numbers) != 1:
        raise ValueError(f"{loss} expects one {what}, got {len(numbers)}{advice}")
    if isinstance(numbers[0], Value):
        return numbers[0]
    return ops.as_float(numbers[0])


def sign_target(target: Number) -> Number:
    """Give hinge's target, which must be -1 or 1."""
    target = single_number(target, "hinge", "target")
    require = Check(
        lambda t: ops.equal(abs(t), 1.0),
        "hinge expects a target of -1 or 1 (from 0/1 labels, use 2*y - 1)",
    )
    require(target)
    return target


def binary_target(target: Number, loss: str) -> Number:
    """Give a target that must be from 0 to 1."""
    target = single_number(target, loss, "target")
    require = Check(
        _is_from_0_to_1,
        f"{loss} expects a target from 0 to 1 (from -1/1 labels, use (y + 1) / 2)",
    )
    require(target)
    return target


def class_target(
    index: Number, loss: str, classes: int, masked: Sequence[int] = ()
) -> Number:
    """Give the number of a class, which must exist and must not be `masked`."""
    advice = " (from one-hot rows, use np.argmax)"
    index = single_number(index, loss, "class number", advice)
    expectation = (
        f"{loss} expects a class that is a whole number from 0 to {classes - 1}"
    )
    if masked:
        expectation += ", and that is not masked by -inf"
    allowed = sorted(set(range(classes)) - set(masked))
    require = Check(lambda i: sum(ops.equal(i, float(k)) for k in allowed), expectation)
    require(index)
    return index


def check_probabilities(probabilities: list[Number]) -> None:
    """Raise unless each is from 0 to 1 and, if there are several, they add up to 1."""
    if not probabilities:
        raise ValueError(
            "log_loss expects a probability or a list of them, got an empty list"
        )
    require_range = Check(
        _is_from_0_to_1,
        "log_loss expects probabilities from 0 to 1 "
        "(for logits, use cross_entropy or binary_cross_entropy)",
    )
    for probability in probabilities:
        require_range(probability)
    if len(probabilities) > 1:
        require_total = Check(
            lambda total: ops.step(SUM_TOLERANCE - abs(total - 1)),
            "log_loss expects a list of probabilities that add up to 1, "
            "as softmax gives",
        )
        require_total(sum(probabilities))


def check_logits(logits: list[Number], loss: str) -> None:
    """Raise if they come from our sigmoid or softmax, which the loss applies again."""
    function = _function_that_made_probabilities(logits)
    if function is not None:
        raise ValueError(
            f"{loss} expects logits, but got the result of a {function}: leave the "
            f"{function} out, or use losses.log_loss, which takes probabilities"
        )


def _function_that_made_probabilities(logits: list[Number]) -> str | None:
    """Give "sigmoid" or "softmax" if that made all the logits, and else None."""
    unmasked = [x for x in logits if not is_mask(x)]
    if not unmasked or not all(isinstance(x, Value) for x in unmasked):
        return None
    if all(x.op is ops.sigmoid for x in unmasked):
        return "sigmoid"

    part = unmasked[0].part
    if not isinstance(part, Softmax) or part.name != "softmax":
        return None
    is_one_call = all(x.part is part for x in unmasked)
    is_slice = 1 < len(logits) < len(part.logits)  # which does not add up to 1
    if is_one_call and not is_slice:
        return "softmax"
    return None


def _is_from_0_to_1(x: Number) -> Number:
    """Give 1 if 0 <= x <= 1, and else 0."""
    return 1 - ops.step(-x) - ops.step(x - 1)
