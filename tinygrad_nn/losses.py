"""The loss of one row, from the model's output and the target, and a penalty on weights."""

from collections.abc import Iterable, Sequence

from tinygrad_nn import ops
from tinygrad_nn.arguments import as_list, as_row, is_mask
from tinygrad_nn.engine import Value
from tinygrad_nn.functional import dot
from tinygrad_nn.loss_checks import (
    binary_target,
    check_logits,
    check_probabilities,
    class_target,
    one,
    sign_target,
)
from tinygrad_nn.ops import Number, NumericError, Op
from tinygrad_nn.ops.notation import Entry
from tinygrad_nn.value.parts import as_part


@as_part
def squared_error(prediction: Number, target: Number) -> Number:
    """(prediction - target)². For a model with several outputs, the sum of their squares."""
    predictions, targets = as_row(prediction), as_row(target)
    if len(predictions) != len(targets):
        raise ValueError(
            f"squared error needs a target for each of the {len(predictions)} outputs, "
            f"got {len(targets)}; for class numbers, use losses.cross_entropy"
        )
    first, *rest = (
        ops.sub(p, t) ** 2 for p, t in zip(predictions, targets, strict=True)
    )
    return sum(rest, first)


@as_part
def half_squared_error(prediction: Number, target: Number) -> Number:
    """Half the squared error, so that its slope is simply prediction - target."""
    return 0.5 * squared_error(prediction, target)


@as_part
def hinge(score: Number, target: Number) -> Number:
    """relu(1 - target * score), for a target of -1 or 1."""
    score, target = one(score, "hinge", "score"), sign_target(target)
    return ops.relu(1 - target * score)


@as_part
def log_loss(p: Number, target: Number) -> Number:
    """Minus the logarithm of the probability that the model gave to what happened.

    For one probability, the target is 0 or 1, or in between. For a list, it is the class number.

    >>> log_loss(0.5, 1) == log_loss([0.2, 0.3, 0.5], 2)
    True
    """
    check_probabilities(ps := as_row(p))
    if len(ps) == 1:
        p, target = ps[0], binary_target(target, "log_loss")
    else:
        p, target = chosen(class_target(target, "log_loss", len(ps)), ps), 1.0
    try:
        return _log_loss(p, target)
    except NumericError as error:
        raise NumericError(
            f"{error}: what happened was given a probability of 0. The cross-entropies take "
            "logits, and stay finite where a sigmoid or a softmax rounds to 0 or 1"
        ) from None


@as_part
def binary_cross_entropy(logit: Number, target: Number) -> Number:
    """log_loss(sigmoid(logit), target), in a form that is exact for logits of any size."""
    name = "binary_cross_entropy"
    logit, target = one(logit, name, "logit"), binary_target(target, name)
    check_logits([logit], name)
    return target * ops.softplus(-logit) + (1 - target) * ops.softplus(logit)


@as_part
def cross_entropy(logits: Iterable[Number], index: Number) -> Number:
    """log_loss(softmax(logits), index), as one node. A logit of -inf masks its class."""
    if len(logits := as_row(logits)) < 2:
        raise ValueError(
            f"cross_entropy expects a logit for each class, got {len(logits)}; "
            "for a model with one output, use binary_cross_entropy"
        )
    check_logits(logits, "cross_entropy")
    masked = [k for k, x in enumerate(logits) if is_mask(x)]
    index = class_target(index, "cross_entropy", len(logits), masked)
    if masked:  # leave those classes out, and number the others afresh
        index = index - sum(ops.step(index - k) for k in masked)
    return cross_entropy_op(index, *(x for x in logits if not is_mask(x)))


@as_part
def l2(params: Iterable[Value]) -> Number:
    """The sum of the squares of the parameters, as one node."""
    params = as_list(params, "l2")
    return dot(params, params)


# Two of the losses are ops of their own.


def log_loss_forward(p: Number, t: Number) -> Number:
    # Where t is 0 or 1 one term drops out, so keep its logarithm away from 0.
    return (t - 1) * ops.log1p(p * (ops.equal(t, 1.0) - 1)) - t * ops.log(
        p + ops.equal(t, 0.0)
    )


def log_loss_derivative(p: Number, t: Number) -> Number:
    return (1 - t) / (1 - p + ops.equal(t, 1.0)) - t / (p + ops.equal(t, 0.0))


def log_loss_target_derivative(p: Number, t: Number) -> Number:
    return ops.log1p(-p) - ops.log(p)


def log_loss_formula(p: Number, t: Number) -> Number:
    return (p - t) / (p * (1 - p))


_log_loss = Op(
    "log_loss",
    log_loss_forward,
    (log_loss_derivative, log_loss_target_derivative),
    formula=(log_loss_formula, log_loss_target_derivative),
)


def cross_entropy_forward(index: Number, *logits: Number) -> Number:
    true_logit = chosen(index, logits)
    return ops.logsumexp(*(logit - true_logit for logit in logits))


def cross_entropy_derivative(index: Number, *logits: Number) -> Number:
    # softmax - one_hot, with the true class's p - 1 found as minus the others' sum, which is exact
    hot = _one_hot(index, len(logits))
    others = [
        p * (1 - h) for p, h in zip(ops.logsumexp_derivative(*logits), hot, strict=True)
    ]
    missing = sum(others)
    return 0.0, *(p - h * missing for p, h in zip(others, hot, strict=True))


def cross_entropy_formula(index: Number, *logits: Number) -> Number:
    classes = range(len(logits))
    return 0.0, *(
        Entry("softmax", logits, k) - Entry("one_hot", [index], k) for k in classes
    )


cross_entropy_op = Op(
    "cross_entropy",
    cross_entropy_forward,
    cross_entropy_derivative,
    cross_entropy_formula,
)


def chosen(index: Number, numbers: Sequence[Number]) -> Number:
    """numbers[index], in arithmetic."""
    return dot(_one_hot(index, len(numbers)), numbers)


def _one_hot(index: Number, classes: int) -> list[Number]:
    return [ops.equal(index, float(k)) for k in range(classes)]
