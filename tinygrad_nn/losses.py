"""The loss of one row, from the model's output and the target, and a penalty on weights."""

from collections.abc import Iterable

from . import ops
from .engine import Value
from .functional import dot
from .ops import Number, Op
from .ops.notation import Entry
from .support.arguments import as_list, as_row


def squared_error(prediction: Number, target: Number) -> Number:
    """(prediction - target)². For a model with several outputs, the sum of their squares."""
    predictions, targets = as_row(prediction), as_row(target)
    if len(predictions) != len(targets):
        raise ValueError(
            f"squared error needs a target for each of the {len(predictions)} outputs, "
            f"got {len(targets)}; for class numbers, use losses.cross_entropy"
        )
    first, *rest = (ops.sub(p, t) ** 2 for p, t in zip(predictions, targets, strict=True))
    return sum(rest, first)


def half_squared_error(prediction: Number, target: Number) -> Number:
    """Half the squared error, so that its slope is simply prediction - target."""
    return 0.5 * squared_error(prediction, target)


def hinge(score: Number, target: Number) -> Number:
    """relu(1 - target * score), for a target of -1 or 1."""
    score, target = _one(score, "hinge", "score"), _one(target, "hinge", "target")
    advice = "hinge expects a target of -1 or 1 (from 0/1 labels, use 2*y - 1)"
    _require(ops.equal(abs(target), 1), advice, target)
    return ops.relu(1 - ops.mul(target, score))


def binary_cross_entropy(logit: Number, target: Number) -> Number:
    """The log loss of sigmoid(logit), for a target of 0 or 1, or a probability in between.

    Given the result of a sigmoid, it takes the logit from behind it.
    """
    name = "binary_cross_entropy"
    logit, target = _one(logit, name, "logit"), _one(target, name, "target")
    if _op_of(logit) is ops.sigmoid:
        [logit] = logit.inputs
    elif _from_softmax(logit):
        raise ValueError(f"{name} expects a logit, got one of softmax's probabilities")
    advice = f"{name} expects a target from 0 to 1 (from -1/1 labels, use (y + 1) / 2)"
    _require(1 - ops.step(-target) - ops.step(target - 1), advice, target)
    return target * ops.softplus(-logit) + (1 - target) * ops.softplus(logit)


def cross_entropy(logits: Iterable[Number], index: Number) -> Number:
    """-log(softmax(logits)[index]), as one node. Classes are numbered from 0.

    Given the results of a softmax, it takes the logits from behind them.
    """
    logits = _behind_softmax(as_row(logits))
    index = _one(index, "cross_entropy", "class number", " (from one-hot rows, use np.argmax)")
    if len(logits) < 2:
        raise ValueError(
            f"cross_entropy expects a logit for each class, got {len(logits)}; "
            "for a model with one output, use binary_cross_entropy"
        )
    advice = f"cross_entropy expects a class that is a whole number from 0 to {len(logits) - 1}"
    _require(sum(_one_hot(index, len(logits))), advice, index)
    return _cross_entropy(index, *logits)


def l2(params: Iterable[Value]) -> Number:
    """The sum of the squares of the parameters, as one node."""
    params = as_list(params, "l2")
    return dot(params, params)


def cross_entropy_forward(index: Number, *logits: Number) -> Number:
    true_logit = dot(_one_hot(index, len(logits)), logits)
    return ops.logsumexp(*(logit - true_logit for logit in logits))


def cross_entropy_derivative(index: Number, *logits: Number) -> Number:
    # softmax - one_hot, with the true class's p - 1 found as minus the others' sum, which is exact
    hot = _one_hot(index, len(logits))
    others = [p * (1 - h) for p, h in zip(ops.logsumexp_derivative(*logits), hot, strict=True)]
    missing = sum(others)
    return 0.0, *(p - h * missing for p, h in zip(others, hot, strict=True))


def cross_entropy_formula(index: Number, *logits: Number) -> Number:
    classes = range(len(logits))
    return 0.0, *(Entry("softmax", logits, k) - Entry("one_hot", [index], k) for k in classes)


_cross_entropy = Op(
    "cross_entropy", cross_entropy_forward, cross_entropy_derivative, cross_entropy_formula
)


def _op_of(x: Number) -> Op | None:
    return x.op if isinstance(x, Value) else None


def _from_softmax(x: Number) -> bool:
    """Whether x is exp(...) over a sum that has it as a term."""
    if _op_of(x) is not ops.div or _op_of(x.inputs[0]) is not ops.exp:
        return False
    top, total = x.inputs
    while _op_of(total) is ops.add and not any(term is top for term in total.inputs):
        total = total.inputs[0]
    return _op_of(total) is ops.add


def _behind_softmax(xs: list[Number]) -> list[Number]:
    if not any(map(_from_softmax, reversed(xs))):
        return xs
    if not all(_op_of(x) is ops.div and _op_of(x.inputs[0]) is ops.exp for x in xs):
        raise ValueError("cross_entropy expects logits, got probabilities: leave the softmax out")
    return [x.inputs[0].inputs[0] for x in xs]


def _one_hot(index: Number, classes: int) -> list[Number]:
    return [ops.equal(index, k) for k in range(classes)]


def _one(numbers: Number, loss: str, what: str, advice: str = "") -> Number:
    """Accept a number, or a list of one, as a Layer of one neuron gives."""
    numbers = as_row(numbers)
    if len(numbers) != 1:
        raise ValueError(f"{loss} expects one {what}, got {len(numbers)}{advice}")
    return numbers[0] if isinstance(numbers[0], Value) else ops.as_float(numbers[0])


def _require(valid: Number, advice: str, target: Number) -> None:
    try:
        ops.div(1, valid)  # an op, not an `if`, so that native code makes this check on every row
    except ArithmeticError:
        raise ValueError(f"{advice}, got {target:g}") from None
