"""Run a model in the engine, to take a step or to read plain floats for the views."""

from collections.abc import Sequence
from contextvars import copy_context
from typing import NamedTuple

from tinygrad_nn.arguments import as_row, number_of
from tinygrad_nn.engine import Value
from tinygrad_nn.ops import Number
from tinygrad_nn.tools.training.trainer import Trainer, as_loss
from tinygrad_nn.value.hooks import on_new_value


class Reading(NamedTuple):
    """Of one row."""

    outputs: list[float]  # empty if the model is undefined there
    loss: float  # 0 if there is no target
    nodes: list[float]  # empty if the model took another path than for the first row


class Probe:
    """Every call makes its nodes in the same order, so a place finds a node again."""

    def __init__(self, trainer: Trainer) -> None:
        self.trainer = trainer
        self.output, made = self._run(trainer.examples.X[0])
        self.places = {node: i for i, node in enumerate(made)}

    def is_current(self) -> bool:
        """Whether it still runs the model as that now is."""
        return True

    def train(self, batches: Sequence[Sequence[int]]) -> int:
        """Take a step on the first batch, and perhaps on more. Say how many."""
        self.trainer.step(batches[0])
        return 1

    def read(
        self,
        rows: Sequence[list[float]],
        targets: Sequence[Number],
        nodes: Sequence[Value],
    ) -> list[Reading]:
        """`nodes` are among the first row's. A map's points have no `targets`."""
        places, readings = [self.places[node] for node in nodes], []
        for i, row in enumerate(rows):
            try:
                output, made = self._run(row)
            except Exception:
                if targets:
                    raise
                # The point is no row of the user's, so the map has a gap.
                output, made = [], []
            loss = (
                as_loss(self.trainer.loss(output, targets[i])).data if targets else 0.0
            )
            found = (
                [made[place].data for place in places]
                if len(made) == len(self.places)
                else []
            )
            readings.append(Reading([*map(number_of, as_row(output))], loss, found))
        return readings

    def _run(self, row: list[float]) -> tuple[Number, list[Value]]:
        made: list[Value] = []
        context = copy_context()
        context.run(on_new_value.set, made.append)
        return context.run(self.trainer.model, row), made
