"""Findings on what became of the loss: diverging and crash."""

import math
import operator
from itertools import pairwise

from tinygrad_nn.tools.formatting import rounded
from tinygrad_nn.tools.training.findings.evidence import Evidence
from tinygrad_nn.tools.training.findings.finding import TrainingFinding
from tinygrad_nn.tools.training.run.arithmetic_error import Crash
from tinygrad_nn.tools.training.run.loss_history import LossHistory, mean_loss
from tinygrad_nn.tools.training.run.training_record import Update

GROWN = 10  # times as large
EXPLODED = 1000


def diverging(evidence: Evidence) -> TrainingFinding | None:
    """Find a loss that has grown, where the steps go too far."""
    for history in evidence.training.histories.values():
        growth = _growth(history)
        if growth is None:
            continue
        since, low, high = growth
        updates = [
            x
            for x in evidence.updates
            if x.history is history and x.last_pass >= since - 1
        ]
        has_exploded = not high < max(1, EXPLODED * abs(low))
        if evidence.training.is_snapshot or has_exploded or _overshoots(updates):
            return TrainingFinding(
                "diverging",
                [],
                evidence.update_line(evidence.moved),
                since,
                f"The steps overshoot: the loss grew from {rounded(low)} to "
                f"{rounded(high)}.",
                "The learning rate is too high for the size of the inputs or targets. "
                "Lower it, by 10 times at first, or scale them to about 1.",
            )
    return None


def _growth(history: LossHistory) -> tuple[int, float, float] | None:
    """Give the pass at which the loss began to grow, and from what to what."""
    points = history.points
    width = max(1, len(points) // 20) if history.is_noisy else 1
    stretches = [points[i : i + width] for i in range(0, len(points), width)]
    if len(stretches) > 1 and len(stretches[-1]) < width:
        stretches[-2:] = [points[-width:]]
    losses = [mean_loss(stretch) for stretch in stretches]
    losses = [math.inf if math.isnan(loss) else loss for loss in losses]
    first = history.first_losses[0]
    end = losses[-1]
    peak = max(losses)
    before_peak = losses[: losses.index(peak) + 1]
    lowest = min(first, *before_peak) if peak > EXPLODED * abs(first) else min(losses)

    ends_higher = end - losses[0] > abs(losses[0]) / 2 and end > first
    has_come_back = end > losses[0] / 5 and end - lowest > GROWN * abs(lowest)
    grows = sum(b > 2 * a > 0 for a, b in pairwise([first, *before_peak]))
    has_exploded = (
        peak > EXPLODED * abs(first) and end > first / 5 and (grows > 2 or width > 1)
    )
    if not (ends_higher or has_come_back or has_exploded):
        return None
    top = (
        losses.index(peak)
        if has_exploded
        else max(range(losses.index(min(losses)), len(losses)), key=losses.__getitem__)
    )
    bottom = min(range(top + 1), key=losses.__getitem__)
    low = first if bottom == 0 else losses[bottom]
    onset = stretches[min(bottom + (width == 1), top)][0].first_pass
    return onset, low, losses[top]


def _overshoots(updates: list[Update]) -> bool:
    """Say whether steps often end where the slope is against them, and is steeper."""
    count = 0
    overshooting = 0
    for update, following in pairwise(updates):
        moves = update.moves()
        slope = sum(map(operator.mul, moves, update.gradients))
        slope_at_end = sum(map(operator.mul, moves, following.gradients))
        count += 1
        overshooting += slope < 0 and (
            slope_at_end > -0.5 * slope or following.loss > 2 * update.loss > 0
        )
    return overshooting > 0.25 * count or (overshooting > 0 and count < 8)


def crash(crash: Crash) -> TrainingFinding:
    return TrainingFinding(
        "crash",
        [],
        crash.source,
        crash.pass_number,
        f"The run ended in {crash.message}.",
        _crash_advice(crash.message),
        crash.origin,
    )


def _crash_advice(message: str) -> str:
    if "verflow" in message:
        return (
            "A number grew too large. Lower the learning rate, scale the inputs, and "
            "take the largest score off before a softmax."
        )
    return (
        "Keep that operand in its op's range: add a small number such as 1e-9 before a "
        "log, a root or a division. For a cross-entropy, work from the logits."
    )
