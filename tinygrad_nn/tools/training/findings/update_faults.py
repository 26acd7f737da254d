"""Findings on how the updates use the gradients: leftover, uphill and untrained."""

import math
import re
from itertools import pairwise

from tinygrad_nn.tools.formatting import rounded
from tinygrad_nn.tools.training.findings.evidence import Evidence
from tinygrad_nn.tools.training.findings.finding import TrainingFinding, listed
from tinygrad_nn.tools.training.run.training_record import Update
from tinygrad_nn.tools.training.run.weights import Weight

LEAST_LEFTOVERS = 3  # one step by hand before the loop may well leave one
FIRST_UPDATES = 10  # later, momentum may carry a weight uphill for a while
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


def leftover(evidence: Evidence) -> TrainingFinding | None:
    """Find gradients that moved a weight, were never cleared, and moved it again."""
    if not any(any(update.carried) for update in evidence.updates[1:]):
        return None
    reuses: list[tuple[Update, set[int]]] = []
    uncleared: set[int] = set()  # the places of gradients that have been used
    for earlier, update in pairwise(evidence.updates):
        if update.index != earlier.index + 1 or update.was_cleared:
            uncleared = set()
            continue
        uncleared |= _moving(earlier)
        uncleared = {i for i in uncleared if update.carried[i] == earlier.gradients[i]}
        reused = {i for i in uncleared & _moving(update) if update.carried[i]}
        if reused:
            reuses.append((update, reused))
    if len(reuses) < min(LEAST_LEFTOVERS, max(1, len(evidence.updates) - 2)):
        return None

    update, places = reuses[0]
    reused = {i for _, each in reuses for i in each}
    idle = set(range(len(evidence.weights))) - _moving(update)  # as behind a ReLU
    groups = {evidence.weights[i].group for i in reused}
    weights = [evidence.weights[i] for i in reused | idle]
    names = evidence.names(weight for weight in weights if weight.group in groups)
    example = max(places, key=lambda i: abs(update.carried[i]))
    return TrainingFinding(
        "leftover",
        names,
        update.history.source,
        update.first_pass,
        f"The gradients of {listed(names)} were used for an update, and were still "
        f"there at the next backward(). That of {evidence.weights[example].name} was "
        f"{rounded(update.carried[example])} before that pass began.",
        "backward() adds to a gradient, so each update repeats the earlier ones. "
        "Set the gradients to 0 after every update, as zero_grad() does.",
    )


def _moving(update: Update) -> set[int]:
    return {i for i, move in enumerate(update.moves()) if move}


def uphill(evidence: Evidence) -> TrainingFinding | None:
    """Find groups of weights that move with their gradients, and not against them."""
    history = evidence.history
    is_log_likelihood = history.start < 0 and history.end > history.start
    if is_log_likelihood or evidence.is_solved or evidence.training.is_snapshot:
        return None
    updates = evidence.updates[:FIRST_UPDATES]
    rises: dict[str, list[float]] = {}  # of the result, by each move in each group
    for update in updates:
        for weight, rise in zip(evidence.weights, update.rises(), strict=True):
            if rise:
                rises.setdefault(weight.group, []).append(rise)
    # An optimizer that fit() is given may come with momentum from earlier steps.
    if len(updates) < (FIRST_UPDATES if evidence.training.is_meant_to_train else 1):
        return None
    least = min(3, len(updates))
    groups = [
        group
        for group, own in rises.items()
        if len(own) >= least and own[0] > 0 and sum(own) > 0.6 * sum(map(abs, own))
    ]
    # Weight decay may well take a few weights uphill, while the loss falls.
    if not groups or (len(groups) < len(rises) and evidence.loss_left < 1):
        return None

    weights = [weight for weight in evidence.weights if weight.group in groups]
    places = [evidence.place[weight] for weight in weights]
    update = next(x for x in updates if max(map(x.rises().__getitem__, places)) > 0)
    i = max(places, key=update.rises().__getitem__)
    return TrainingFinding(
        "uphill",
        groups,
        evidence.update_line(weights),
        update.last_pass,
        f"The updates of {listed(groups)} go with the gradient, which raises the "
        f"result. {evidence.weights[i].name} had a gradient of "
        f"{rounded(update.gradients[i])}, and changed by {rounded(update.moves()[i])}.",
        "That is right if you mean to make the result larger. To lower a loss, step "
        "against the gradient, as in p.data -= lr * p.grad: check each sign.",
    )


def follows_gradients(evidence: Evidence) -> bool:
    """Say whether this is training at all, and no sweep over x, as for a plot."""
    updates = evidence.updates[:FIRST_UPDATES]
    moves = [update.moves() for update in updates if update.before != update.after]
    if not moves:
        return False
    is_even_sweep = len(moves) > 1 and all(
        abs(a - b) <= 1e-9 * abs(a)
        for earlier, later in pairwise(moves)
        for a, b in zip(earlier, later, strict=True)
    )
    if not evidence.training.is_rebuilt:
        return not (is_even_sweep and len(evidence.trained) == 1)
    # New inputs look like new weights, but only weights keep to their gradients' signs.
    signs = [
        {move * x.gradients[i] > 0 for x, move in zip(updates, column, strict=False)}
        for i, column in enumerate(zip(*moves, strict=True))
        if all(column)
    ]
    return not is_even_sweep and len(moves) > 3 and any(len(x) == 1 for x in signs)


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
