"""untrained: a weight gets a gradient, and is never updated."""

import math
import re

from tinygrad_nn.tools.training.findings.evidence import FIRST_UPDATES, Evidence
from tinygrad_nn.tools.training.findings.finding import TrainingFinding, listed
from tinygrad_nn.tools.training.run.weights import Weight

LEAST_PASSES = 10  # before we say that something never happens
# Inputs, targets and constants get gradients too, and never move either. Where nothing
# else tells them from weights, their names must.
_WEIGHT_NAME = re.compile(
    r"(?i:weight|bias|param|theta|emb|kernel|filter|table|layer|slope|intercept|coef)"
    r"|^([wWbUV](\d+|_.*)?|W[a-z]{1,3}|b[a-z]|[A-FO-SUV])$"
)
_DATA_NAME = re.compile(
    r"^[xXyYz](s|[\d_].*)?$|data|input|target|label|feature|batch|sample|point|image"
)


def untrained(evidence: Evidence) -> TrainingFinding | None:
    """Find weights that get a gradient and never move, though not by design."""
    if not evidence.moved:
        return _nothing_moves(evidence)
    if all(map(_is_named_as_data, evidence.moved)):
        return None  # it is the input that is sought, as for an adversarial example
    trained_variables = {weight.variable for weight in evidence.moved}
    weights = [
        weight
        for weight in evidence.depths.keys() - evidence.trained
        if _is_meant_to_move(evidence, weight, trained_variables)
        and evidence.gets_a_gradient(weight, first_update=1)
    ]
    if not weights:
        return None
    first_pass = next(
        x.pass_number
        for x in evidence.surveys
        if not x.depths.keys().isdisjoint(weights)
    )
    names = evidence.names(weights)
    return TrainingFinding(
        "untrained",
        names,
        evidence.update_line(evidence.moved),
        first_pass,
        f"A gradient reaches {listed(names)}, but no update ever does, while other "
        "weights move.",
        "Most likely the list of parameters leaves them out, or was made before they "
        "were. Add them to it, unless you mean to freeze them.",
    )


def _is_meant_to_move(
    evidence: Evidence, weight: Weight, trained_variables: set[str]
) -> bool:
    """Say whether a leaf is kept, named or cleared as a weight would be."""
    if weight.is_frozen or _is_named_as_data(weight):
        return False
    if weight.is_in_a_layer or weight.variable in trained_variables:
        return True
    if _WEIGHT_NAME.search(_last_name(weight)):
        return True
    i = evidence.place[weight]
    first, *later = evidence.updates[:FIRST_UPDATES]
    is_cleared = first.gradients[i] != 0 and not any(x.carried[i] for x in later)
    return is_cleared and not evidence.training.is_meant_to_train


def _is_named_as_data(weight: Weight) -> bool:
    name = _last_name(weight)
    return bool(_DATA_NAME.search(name) and not _WEIGHT_NAME.search(name))


def _last_name(weight: Weight) -> str:
    """Give "w" for net.layers[0].w[2]."""
    return re.sub(r"\[\d+\]", "", weight.name).rpartition(".")[2]


def _nothing_moves(evidence: Evidence) -> TrainingFinding | None:
    """The same loss must come again, or it may be a table of derivatives."""
    history = evidence.history
    first, *later = history.first_losses
    is_repeated = first in later or history.last_loss == first
    training = evidence.training
    if training.is_snapshot:  # the weights may have moved, and been put back
        is_sure = bool(later) and math.isclose(min(later), max(later))
    else:
        is_long = history.passes >= LEAST_PASSES
        is_sure = training.is_meant_to_train or (is_long and is_repeated)
    if not is_sure:
        return None
    weights = {x for x in evidence.depths if evidence.gets_a_gradient(x)}
    if not weights:
        return None
    names = list(dict.fromkeys(x.group for x in evidence.weights if x in weights))
    return TrainingFinding(
        "untrained",
        names,
        evidence.update_line(weights),
        evidence.first_pass,
        f"A gradient reaches {listed(names)}, but no weight has changed.",
        "Either nothing sets their .data, as when `p -= ...` makes a new Value; or "
        "the learning rate is 0; or the gradients are set to 0 before the update; or "
        "the optimizer holds another model's parameters.",
    )
