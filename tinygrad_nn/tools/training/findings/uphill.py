"""uphill: the updates go with the gradient."""

from tinygrad_nn.tools.formatting import rounded
from tinygrad_nn.tools.training.findings.evidence import FIRST_UPDATES, Evidence
from tinygrad_nn.tools.training.findings.finding import TrainingFinding, listed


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
