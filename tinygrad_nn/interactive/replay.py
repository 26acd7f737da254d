"""A training run that can be taken back to any of its steps.

It keeps a few checkpoints, and takes fit()'s own steps again from the nearest.
"""

import pickle
from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from ..training.trainer import Trainer

MOST_CHECKPOINTS = 256


class Checkpoint(NamedTuple):
    step: int
    numbers: "array[float]"  # for each parameter: its data, its grad and the optimizer's state
    shuffler: bytes  # as it was when the next step's epoch began


class Replay:
    """Outside `at`, the model holds the weights of the furthest step."""

    def __init__(self, trainer: Trainer) -> None:
        self.trainer, self.step = trainer, 0
        self.steps_an_epoch = -(-len(trainer.examples) // trainer.batch_size)
        self._begin_epoch()
        self._spacing = 1
        self.furthest = self._latest = self._checkpoint()
        self._checkpoints = [self.furthest]

    @contextmanager
    def at(self, step: int) -> Iterator[None]:
        """Within the block the model is as it was after `step` steps, and can be trained on."""
        known = [*self._checkpoints, self._latest, self.furthest]
        try:
            self._restore(max((c for c in known if c.step <= step), key=lambda c: c.step))
            while self.step < step:
                self.advance()
            yield
            self._latest = self._checkpoint()
        finally:
            self._restore(self.furthest)

    def rewind(self) -> None:
        """Give the model its first weights back."""
        self._restore(self._checkpoints[0])

    def is_disturbed(self) -> bool:
        """Whether something else has changed the weights."""
        params, numbers = self.trainer.optimizer.params, self.furthest.numbers
        return [p.data for p in params] != numbers[:: len(numbers) // len(params)].tolist()

    def advance(self) -> None:
        self._take_step()
        if self.step > self.furthest.step:
            self.furthest = self._checkpoint()
            self._keep(self.furthest)

    @contextmanager
    def one_step_on(self) -> Iterator[Sequence[int]]:
        """Take the next step only for the block, and give its rows."""
        now = self._checkpoint()
        try:
            yield self._take_step()
        finally:
            self._restore(now)

    def _take_step(self) -> Sequence[int]:
        batch = self._batches[self.step % self.steps_an_epoch]
        self.trainer.step(batch)
        self.step += 1
        if self.step % self.steps_an_epoch == 0:
            self.trainer.confirm()
            self._begin_epoch()
        return batch

    def _begin_epoch(self) -> None:
        self._shuffler = pickle.dumps(self.trainer.shuffler)
        self._batches = self.trainer.batches()

    def _keep(self, checkpoint: Checkpoint) -> None:
        if checkpoint.step % self._spacing == 0:
            self._checkpoints.append(checkpoint)
        if len(self._checkpoints) > MOST_CHECKPOINTS:
            self._checkpoints, self._spacing = self._checkpoints[::2], 2 * self._spacing

    def _checkpoint(self) -> Checkpoint:
        optimizer = self.trainer.optimizer
        pairs = zip(optimizer.params, optimizer.state, strict=True)
        numbers = array("d", [x for p, state in pairs for x in (p.data, p.grad, *state)])
        return Checkpoint(self.step, numbers, self._shuffler)

    def _restore(self, checkpoint: Checkpoint) -> None:
        optimizer = self.trainer.optimizer
        self.step, numbers, shuffler = checkpoint
        width = len(numbers) // len(optimizer.params)
        rows = [numbers[i : i + width].tolist() for i in range(0, len(numbers), width)]
        optimizer.commit([(data, *state) for data, _, *state in rows], self.step)
        for p, (_, grad, *_) in zip(optimizer.params, rows, strict=True):
            p.grad = grad
        self.trainer.shuffler = pickle.loads(shuffler)
        self._begin_epoch()
