"""Read the arguments of the losses, and refuse a target or an output of the wrong kind."""

import math
from collections.abc import Callable, Sequence

from tinygrad_nn import ops
from tinygrad_nn.arguments import as_row, is_mask
from tinygrad_nn.engine import Value
from tinygrad_nn.ops import Number, Op
from tinygrad_nn.value.parts import Softmax

SUM_TOLERANCE = 0.02  # probabilities may have been rounded, as in [0.33, 0.33, 0.33]


class Check(Op):
    """Raises ValueError unless `holds` gives 1. It is an op, so native=True checks every row too.

    `holds` is written like a derivative rule, in Ops and without `if`.
    """

    def __init__(self, holds: Callable[..., Number], expectation: str) -> None:
        super().__init__("check", holds, lambda *operands: [0.0] * len(operands))
        self.expectation = expectation

    def evaluate(self, operands: Sequence[float]) -> float:
        [number] = operands
        if not (math.isfinite(number) and self.forward(number)):
            raise ValueError(
                f"{self.expectation}, got {repr(number).removesuffix('.0')}"
            )
        return 1.0


def _from_0_to_1(x: Number) -> Number:
    return 1 - ops.step(-x) - ops.step(x - 1)


def one(numbers: Number, loss: str, what: str, advice: str = "") -> Number:
    """Accept a number, or a list of one, as a Layer of one neuron gives."""
    numbers = as_row(numbers)
    if len(numbers) != 1:
        raise ValueError(f"{loss} expects one {what}, got {len(numbers)}{advice}")
    return numbers[0] if isinstance(numbers[0], Value) else ops.as_float(numbers[0])


def sign_target(target: Number) -> Number:
    expectation = "hinge expects a target of -1 or 1 (from 0/1 labels, use 2*y - 1)"
    Check(lambda t: ops.equal(abs(t), 1.0), expectation)(
        target := one(target, "hinge", "target")
    )
    return target


def binary_target(target: Number, loss: str) -> Number:
    expectation = (
        f"{loss} expects a target from 0 to 1 (from -1/1 labels, use (y + 1) / 2)"
    )
    Check(_from_0_to_1, expectation)(target := one(target, loss, "target"))
    return target


def class_target(
    index: Number, loss: str, classes: int, masked: Sequence[int] = ()
) -> Number:
    index = one(index, loss, "class number", " (from one-hot rows, use np.argmax)")
    expectation = (
        f"{loss} expects a class that is a whole number from 0 to {classes - 1}"
    )
    if masked:
        expectation += ", and that is not masked by -inf"
    allowed = sorted(set(range(classes)).difference(masked))
    Check(lambda i: sum(ops.equal(i, float(k)) for k in allowed), expectation)(index)
    return index


def check_probabilities(ps: list[Number]) -> None:
    if not ps:
        raise ValueError(
            "log_loss expects a probability or a list of them, got an empty list"
        )
    advice = "(for logits, use cross_entropy or binary_cross_entropy)"
    check = Check(_from_0_to_1, f"log_loss expects probabilities from 0 to 1 {advice}")
    for p in ps:
        check(p)
    if len(ps) > 1:
        expectation = "log_loss expects a list of probabilities that add up to 1, as softmax gives"
        Check(lambda total: ops.step(SUM_TOLERANCE - abs(total - 1)), expectation)(
            sum(ps)
        )


def check_logits(logits: list[Number], loss: str) -> None:
    """Refuse what comes straight from our own sigmoid or softmax: it would be applied twice."""
    count, logits = len(logits), [x for x in logits if not is_mask(x)]
    if not logits or not all(isinstance(x, Value) for x in logits):
        return
    part, *other_parts = {x.part for x in logits}
    if all(x.op is ops.sigmoid for x in logits):
        squashing = "sigmoid"
    elif isinstance(part, Softmax) and part.name == "softmax" and not other_parts:
        if 1 < count < len(part.logits):  # a slice of it is no distribution
            return
        squashing = "softmax"
    else:
        return
    raise ValueError(
        f"{loss} expects logits, but got the result of a {squashing}: leave the {squashing} out, "
        "or use losses.log_loss, which takes probabilities"
    )
