"""Tell training from a sweep over x, such as draws a function's derivative."""

import math
from itertools import pairwise

from tinygrad_nn.tools.training.findings.evidence import FIRST_UPDATES, Evidence
from tinygrad_nn.tools.training.run.training_record import Update


def is_training(evidence: Evidence) -> bool:
    """Say whether leaves have moved as weights do. backward() has other uses too."""
    updates = [x for x in evidence.updates[:FIRST_UPDATES] if x.before != x.after]
    if not updates:
        return False
    if not evidence.training.is_rebuilt:
        return len(evidence.trained) > 1 or not _are_even(updates)
    # New inputs look like new weights, but only weights heed their gradients' signs.
    rises_of_each = zip(*(update.rises() for update in updates), strict=True)
    heeds_the_sign = any(min(x) > 0 or max(x) < 0 for x in rises_of_each)
    return len(updates) > 3 and heeds_the_sign and not _are_even(updates)


def _are_even(updates: list[Update]) -> bool:
    """Say whether there are several, and all make the same moves."""
    moves = [update.moves() for update in updates]
    pairs = pairwise(moves)
    return len(moves) > 1 and all(all(map(math.isclose, *pair)) for pair in pairs)
