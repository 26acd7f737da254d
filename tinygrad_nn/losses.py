"""Losses: how wrong a model's output is for one row of data, given the row's target.

A logit is a score of any size, which a sigmoid or a softmax turns into a probability.
`@as_part` only lets the views show a call of a loss as one box.
"""

from collections.abc import Iterable, Sequence

from tinygrad_nn import loss_checks, ops
from tinygrad_nn.arguments import as_list, as_row, is_mask
from tinygrad_nn.engine import Value
from tinygrad_nn.functional import dot
from tinygrad_nn.ops import Number, NumericError, Op
from tinygrad_nn.ops.notation import Entry
from tinygrad_nn.value.parts import as_part


@as_part
def squared_error(prediction: Number, target: Number) -> Number:
    """Give (prediction - target)². For several outputs, give the sum of the squares."""
    predictions = as_row(prediction)
    targets = as_row(target)
    if len(predictions) != len(targets):
        raise ValueError(
            f"squared error needs a target for each of the {len(predictions)} outputs, "
            f"got {len(targets)}; for class numbers, use losses.cross_entropy"
        )
    pairs = zip(predictions, targets, strict=True)
    first, *others = [ops.sub(p, t) ** 2 for p, t in pairs]
    return sum(others, start=first)  # starting from 0 would add a needless node


@as_part
def half_squared_error(prediction: Number, target: Number) -> Number:
    """Give half the squared error, whose slope is simply prediction - target."""
    return 0.5 * squared_error(prediction, target)


@as_part
def hinge(score: Number, target: Number) -> Number:
    """Give relu(1 - target * score), for a target of -1 or 1."""
    score = loss_checks.single_number(score, "hinge", "score")
    target = loss_checks.sign_target(target)
    return ops.relu(1 - target * score)


@as_part
def log_loss(p: Number, target: Number) -> Number:
    """Give minus the logarithm of the probability that the model gave to the target.

    For one probability, the target is 0 or 1, or in between. For a list of them, it
    is the number of the right class.

    >>> log_loss(0.5, 1) == log_loss([0.2, 0.3, 0.5], 2)
    True
    """
    probabilities = as_row(p)
    loss_checks.check_probabilities(probabilities)
    if len(probabilities) == 1:
        p = probabilities[0]
        target = loss_checks.binary_target(target, "log_loss")
    else:
        index = loss_checks.class_target(target, "log_loss", len(probabilities))
        p = pick(index, probabilities)
        target = 1.0  # the right class should have had a probability of 1
    try:
        return log_loss_op(p, target)
    except NumericError as error:
        raise NumericError(
            f"{error}: what happened was given a probability of 0. The cross-entropies "
            "take logits, and stay finite where a sigmoid or a softmax rounds to 0 or 1"
        ) from None


@as_part
def binary_cross_entropy(logit: Number, target: Number) -> Number:
    """Give log_loss(sigmoid(logit), target), exactly, for a logit of any size."""
    name = "binary_cross_entropy"
    logit = loss_checks.single_number(logit, name, "logit")
    target = loss_checks.binary_target(target, name)
    loss_checks.check_logits([logit], name)
    # -log(sigmoid(x)) is softplus(-x), and -log(1 - sigmoid(x)) is softplus(x).
    return target * ops.softplus(-logit) + (1 - target) * ops.softplus(logit)


@as_part
def cross_entropy(logits: Iterable[Number], index: Number) -> Number:
    """Give log_loss(softmax(logits), index), as one node.

    A logit of -inf is a mask, which rules its class out.
    """
    logits = as_row(logits)
    if len(logits) < 2:
        raise ValueError(
            f"cross_entropy expects a logit for each class, got {len(logits)}; "
            "for a model with one output, use binary_cross_entropy"
        )
    loss_checks.check_logits(logits, "cross_entropy")
    masked = [k for k, logit in enumerate(logits) if is_mask(logit)]
    index = loss_checks.class_target(index, "cross_entropy", len(logits), masked)
    if masked:
        # Leave those classes out. The index drops by 1 for each that came before it.
        logits = [logit for logit in logits if not is_mask(logit)]
        index = index - sum(ops.step(index - k) for k in masked)
    return cross_entropy_op(index, *logits)


@as_part
def l2(params: Iterable[Value]) -> Number:
    """Give the sum of the parameters' squares, as one node: a penalty on large ones."""
    params = as_list(params, "l2")
    return dot(params, params)


# Two of the losses are ops of their own. As in ops/basic.py, their rules have no `if`,
# and no indexing by a target either: ops.equal(a, b), which is 1 or 0, stands for both.


def log_loss_forward(p: Number, t: Number) -> Number:
    """Give -(1 - t) * log(1 - p) - t * log(p).

    Where t is 0 or 1, one logarithm is multiplied by 0. It must then not be log(0),
    so its argument is moved away from 0. log1p(x) is log(1 + x).
    """
    log_of_1_minus_p = ops.log1p(p * (ops.equal(t, 1.0) - 1))  # of 0 if t == 1, else -p
    log_of_p = ops.log(p + ops.equal(t, 0.0))  # of p + 1 if t == 0, else of p
    return (t - 1) * log_of_1_minus_p - t * log_of_p


def log_loss_derivative(p: Number, t: Number) -> Number:
    """Give the slope in p, (1 - t) / (1 - p) - t / p, and never divide 0 by 0."""
    return (1 - t) / (1 - p + ops.equal(t, 1.0)) - t / (p + ops.equal(t, 0.0))


def log_loss_target_derivative(p: Number, t: Number) -> Number:
    """Give the slope in t, which is only needed if the target is a Value."""
    return ops.log1p(-p) - ops.log(p)


def log_loss_formula(p: Number, t: Number) -> Number:
    """Give the slope in p as a textbook writes it, for the views."""
    return (p - t) / (p * (1 - p))


log_loss_op = Op(
    "log_loss",
    log_loss_forward,
    (log_loss_derivative, log_loss_target_derivative),
    formula=(log_loss_formula, log_loss_target_derivative),
)


def cross_entropy_forward(index: Number, *logits: Number) -> Number:
    """Give -log(softmax(logits)[index]), in a form that cannot overflow."""
    right_logit = pick(index, logits)
    return ops.logsumexp(*[logit - right_logit for logit in logits])


def cross_entropy_derivative(index: Number, *logits: Number) -> Number:
    """Give a slope of 0 for the index, and softmax - one_hot for the logits."""
    probabilities = ops.logsumexp_derivative(*logits)  # which is softmax(logits)
    one_hot = _one_hot(index, len(logits))
    # The right class's slope is p - 1, which loses its digits as p nears 1. Minus the
    # sum of the wrong classes' probabilities is the same number, and keeps them.
    wrong = [p * (1 - hot) for p, hot in zip(probabilities, one_hot, strict=True)]
    total_wrong = sum(wrong)
    slopes = [p - hot * total_wrong for p, hot in zip(wrong, one_hot, strict=True)]
    return [0.0, *slopes]


def cross_entropy_formula(index: Number, *logits: Number) -> Number:
    """Give the same slopes as a textbook writes them, for the views."""
    slopes = []
    for k in range(len(logits)):
        slopes.append(Entry("softmax", logits, k) - Entry("one_hot", [index], k))
    return [0.0, *slopes]


cross_entropy_op = Op(
    "cross_entropy",
    cross_entropy_forward,
    cross_entropy_derivative,
    formula=cross_entropy_formula,
)


def pick(index: Number, numbers: Sequence[Number]) -> Number:
    """Give numbers[index] by arithmetic, which also works if the index is a Symbol."""
    return dot(_one_hot(index, len(numbers)), numbers)


def _one_hot(index: Number, classes: int) -> list[Number]:
    """Give a list with 1 at `index`, and 0 for each other class."""
    return [ops.equal(index, float(k)) for k in range(classes)]
