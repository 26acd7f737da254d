"""leftover: a gradient was used for an update, and was still there for the next."""

from itertools import pairwise

from tinygrad_nn.tools.formatting import rounded
from tinygrad_nn.tools.training.findings.evidence import Evidence
from tinygrad_nn.tools.training.findings.finding import TrainingFinding, listed
from tinygrad_nn.tools.training.run.training_record import Update

LEAST_LEFTOVERS = 3  # one step by hand before the loop may well leave one


def leftover(evidence: Evidence) -> TrainingFinding | None:
    """Find gradients that moved a weight, were never cleared, and moved it again."""
    reuses = _reuses(evidence.updates)
    if len(reuses) < min(LEAST_LEFTOVERS, max(1, len(evidence.updates) - 2)):
        return None
    update, places = reuses[0]
    example = max(places, key=lambda i: abs(update.carried[i]))

    reused = {evidence.weights[i] for _, each in reuses for i in each}
    groups = {weight.group for weight in reused}
    # A group's name may also stand for those of its weights that had no gradient.
    pairs = zip(evidence.weights, update.gradients, strict=True)
    idle = {x for x, gradient in pairs if gradient == 0 and x.group in groups}
    names = evidence.names(reused | idle)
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


def _reuses(updates: list[Update]) -> list[tuple[Update, set[int]]]:
    """List each update that used old gradients again, with those gradients' places."""
    if not any(any(update.carried) for update in updates[1:]):
        return []  # as for most runs
    reuses = []
    uncleared: set[int] = set()  # the places of gradients that have been used
    for earlier, update in pairwise(updates):
        if update.index != earlier.index + 1 or update.was_cleared:
            uncleared = set()
            continue
        uncleared |= _moving(earlier)
        uncleared = {i for i in uncleared if update.carried[i] == earlier.gradients[i]}
        reused = {i for i in uncleared & _moving(update) if update.carried[i]}
        if reused:
            reuses.append((update, reused))
    return reuses


def _moving(update: Update) -> set[int]:
    """Give the places of the weights that an update moved."""
    return {i for i, move in enumerate(update.moves()) if move}
