"""Tell training from a sweep over x, such as draws a function's derivative."""

from itertools import pairwise

from tinygrad_nn.tools.training.findings.evidence import FIRST_UPDATES, Evidence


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
