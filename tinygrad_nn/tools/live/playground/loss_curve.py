"""The playground's loss curve, and the events that are marked on it."""

import copy
from collections.abc import Callable
from itertools import groupby, pairwise
from operator import itemgetter

from tinygrad_nn.tools.live.playground.settings import Tuning
from tinygrad_nn.tools.viz.player.layout import Json

MOST_POINTS, MOST_DEATHS = 400, 200


class LossCurve:
    def __init__(self) -> None:
        # Each point is a step, its loss and its held-out loss.
        self.points: list[tuple[int, float, float | None]] = []
        self._spacing = 1
        self._deaths: list[tuple[int, str]] = []  # step, neuron
        self._seen = 0  # the furthest step that has been looked at
        self._dead: list[str] = []  # at that step

    def until(self, step: int) -> "LossCurve":
        branch = copy.copy(self)
        branch.points = [point for point in self.points if point[0] <= step]
        branch._deaths = [death for death in self._deaths if death[0] <= step]
        branch._seen, branch._spacing = step, max(1, step // MOST_POINTS)
        return branch

    def note_losses(self, step: int, training: float, held_out: float | None) -> None:
        if not self.points or step >= self.points[-1][0] + self._spacing:
            self.points.append((step, training, held_out))
        if len(self.points) > MOST_POINTS:
            self.points = self.points[::2]
            self._spacing = step // len(self.points)

    def note_dead(
        self, step: int, dead: list[str], dead_at: Callable[[int], list[str]]
    ) -> None:
        """Find the step where each died, by halving the stretch since the last look."""

        def search(names: list[str], alive: int, died: int) -> None:
            if died - alive <= 1:
                self._deaths += [(died, name) for name in names]
            elif names:
                middle = (alive + died) // 2
                early = dead_at(middle)
                search([name for name in names if name in early], alive, middle)
                search([name for name in names if name not in early], middle, died)

        if step == self._seen == 0:
            self._deaths = [(0, name) for name in dead]
        elif step > self._seen:
            search([name for name in dead if name not in self._dead], self._seen, step)
        del self._deaths[:-MOST_DEATHS]  # a neuron may revive and die again without end
        if step >= self._seen:
            self._seen, self._dead = step, dead

    def marks(self, changes: dict[int, Tuning]) -> list[Json]:
        """Each change of tuning, and each step at which neurons died."""
        marks: list[Json] = [
            {"step": step, "kind": "change", "text": _difference(before, after)}
            for (_, before), (step, after) in pairwise(changes.items())
        ]
        for step, deaths in groupby(self._deaths, key=itemgetter(0)):
            names = ", ".join(name for _, name in deaths)
            text = f"{names} died" if step else f"{names} began dead"
            marks.append({"step": step, "kind": "death", "text": text})
        return sorted(marks, key=lambda mark: mark["step"])


def _difference(before: Tuning, after: Tuning) -> str:
    labels = "optimiser", "rate", "batch", "L2"
    return ", ".join(
        f"{label} {str(old).removesuffix('.0')} → {str(new).removesuffix('.0')}"
        for label, old, new in zip(labels, before, after, strict=True)
        if old != new
    )
