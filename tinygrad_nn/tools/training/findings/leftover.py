"""leftover: a gradient was used for an update, and was still there for the next."""

from itertools import pairwise

from tinygrad_nn.tools.formatting import rounded
from tinygrad_nn.tools.training.findings.evidence import Evidence
from tinygrad_nn.tools.training.findings.finding import TrainingFinding, listed
from tinygrad_nn.tools.training.run.training_record import Update

LEAST_LEFTOVERS = 3  # one step by hand before the loop may well leave one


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
