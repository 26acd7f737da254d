"""diverging: the steps overshoot, and the loss grows."""

import math
import operator
import statistics
from itertools import pairwise
from typing import NamedTuple

from tinygrad_nn.tools.formatting import rounded
from tinygrad_nn.tools.training.findings.evidence import Evidence
from tinygrad_nn.tools.training.findings.finding import TrainingFinding
from tinygrad_nn.tools.training.run.loss_history import LossHistory, LossPoint
from tinygrad_nn.tools.training.run.training_record import Update

GROWN = 5  # times as large
EXPLODED = 1000
LEAST_UPDATES = 8  # in fewer, a few hard rows look the same as overshooting


class Growth(NamedTuple):
    """A rise of the loss."""

    first_pass: int
    low: float
    high: float


def diverging(evidence: Evidence) -> TrainingFinding | None:
    """Find a loss that has grown, where the steps go too far."""
    for history in evidence.training.histories.values():
        growth = _explosion(history) or _overshooting(history, evidence)
        if growth is not None:
            return TrainingFinding(
                "diverging",
                [],
                evidence.update_line(evidence.moved),
                growth.first_pass,
                f"The steps overshoot: the loss grew from {rounded(growth.low)} to "
                f"{rounded(growth.high)}.",
                "The learning rate is too high for the size of the inputs or targets. "
                "Lower it, by 10 times at first, or scale them to about 1.",
            )
    return None


def _explosion(history: LossHistory) -> Growth | None:
    """Give a rise too large for any other cause, though the loss may sink again.

    It does so as ReLUs die. After a single leap, their death is the better finding.
    """
    points = [point for point in history.points if not math.isnan(point.mean)]
    losses = [point.mean for point in points]
    if not losses:
        return None
    if history.last_loss < losses[0] / GROWN and history.end < losses[0]:
        return None  # it has recovered
    peak = losses.index(max(losses))
    before = [history.first_losses[0], *losses[: peak + 1]]
    leaps = sum(b > 2 * a > 0 for a, b in pairwise(before))
    factor = EXPLODED if leaps > 2 else EXPLODED**2
    usual = statistics.median(before[:3]) if history.is_noisy else before[0]
    if losses[peak] <= max(EXPLODED, factor * abs(min(usual, 10 * before[0]))):
        return None
    return _rise(points[: peak + 1], before[0])


def _overshooting(history: LossHistory, evidence: Evidence) -> Growth | None:
    """Give the rise of a loss that ends high, if the steps are seen to be to blame.

    A loss may also rise as its rows get harder, or as an opponent gets better.
    """
    points = history.smoothed()
    losses = [point.mean for point in points]
    start = losses[0]
    end = losses[-1]
    lowest = losses.index(min(losses))
    ends_higher = end - start > abs(start) / 2
    has_come_back = end > start / 2 and end - losses[lowest] > 10 * abs(losses[lowest])
    if not (ends_higher or has_come_back) or not math.isfinite(sum(losses)):
        return None
    top = losses.index(max(losses[lowest:]), lowest)
    growth = _rise(points[: top + 1], history.first_losses[0])
    if evidence.training.is_snapshot:
        return growth if end > max(1, GROWN * abs(start)) else None
    if history.passes >= LEAST_UPDATES and end > max(1, GROWN**3 * abs(start)):
        return growth

    updates = [
        update
        for update in evidence.updates
        if update.history is history and update.last_pass >= growth.first_pass - 1
    ]
    overshoots = [_overshoots(*pair) for pair in pairwise(updates)]
    is_beyond_noise = end > max(history.first_losses[:5]) or not history.is_noisy
    share = 0.25 if is_beyond_noise else 0.6
    if history.passes < LEAST_UPDATES:
        return growth if len(overshoots) > 2 and all(overshoots) else None
    return growth if sum(overshoots) > share * len(overshoots) else None


def _rise(points: list[LossPoint], first_loss: float) -> Growth:
    """Give the rise from the lowest of these points to the last."""
    bottom = min(range(len(points)), key=lambda i: points[i].mean)
    low = points[bottom].mean if bottom else min(first_loss, points[0].mean)
    # A point of one pass is the low itself, and a mean may hold the rise's beginning.
    is_one_pass = points[bottom].count == 1
    onset = points[min(bottom + is_one_pass, len(points) - 1)]
    return Growth(onset.first_pass, low, points[-1].mean)


def _overshoots(update: Update, following: Update) -> bool:
    """Say whether a step downhill ended well up the other side."""
    moves = update.moves()
    slope = sum(map(operator.mul, moves, update.gradients))
    slope_at_its_end = sum(map(operator.mul, moves, following.gradients))
    return slope < 0 and slope_at_its_end > -slope / 2
