"""Training that can be taken back to any of its steps, and retuned there.

It keeps a few checkpoints, and takes fit()'s own steps again from the nearest. Each
segment of steps between two changes of tuning is one call of fit(), so it begins with a
new epoch.
"""

import copy
import pickle
import time
from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from tinygrad_nn.ops import NumericError
from tinygrad_nn.optim import despite_ctrl_c
from tinygrad_nn.tools.live.playground.probe import Probe
from tinygrad_nn.tools.live.playground.settings import Tuning
from tinygrad_nn.tools.training.trainer import shuffler_for

MOST_CHECKPOINTS = 256


class Checkpoint(NamedTuple):
    """All as a step left it.

    A change at that step comes afterwards, so it can still be revised.
    """

    step: int
    tuning: Tuning
    # For each parameter: its data, its grad and the optimizer's state.
    numbers: "array[float]"
    optimizer_steps: int
    shuffler: bytes  # as it was when the epoch began
    batches_left: int


class Segment(NamedTuple):
    start: int
    steps: int
    tuning: Tuning
    seed: int


class Replay:
    """Outside `at`, the model holds the weights of the furthest step."""

    def __init__(self, probe: Probe, tuning: Tuning, seed: int) -> None:
        self._probe, self.trainer, self._seed = probe, probe.trainer, seed
        self.changes = {0: tuning}  # by the step from which each holds, in order
        self.failure = ""  # why the step after the furthest could not be taken
        self._step, self._tuning, self._spacing = 0, tuning, 1
        self._shuffler = pickle.dumps(None)  # as it was when the epoch began
        self._furthest = self._latest = self._checkpoint()
        self._checkpoints = [self._furthest]

    @property
    def furthest(self) -> int:
        return self._furthest.step

    def tuning_at(self, step: int) -> Tuning:
        """That with which training goes on from this step."""
        return self.changes[max(start for start in self.changes if start <= step)]

    def segments(self, until: int) -> list[Segment]:
        starts = [start for start in self.changes if start <= until]
        return [
            Segment(start, end - start, self.changes[start], self._seed + start)
            for start, end in zip(starts, [*starts[1:], until], strict=True)
        ]

    def retune(self, tuning: Tuning) -> None:
        """From the furthest step on.

        Of several changes at one step, only the outcome counts.
        """
        self.changes.pop(self.furthest, None)
        if not self.changes or tuning != self.tuning_at(self.furthest):
            self.changes[self.furthest] = tuning
        self.failure = ""

    def until(self, step: int) -> "Replay":
        """A copy without the later steps. Once resumed, it trains the same model."""
        with self.at(step):
            branch = copy.copy(self)
        branch.changes = {
            start: each for start, each in self.changes.items() if start <= step
        }
        branch._checkpoints = [each for each in self._checkpoints if each.step <= step]
        branch._furthest, branch._spacing, branch.failure = branch._latest, 1, ""
        return branch

    def resume(self) -> None:
        """Give the model the weights of the furthest step."""
        self._restore(self._furthest)

    def is_disturbed(self) -> bool:
        """Whether something else has changed the weights, or the model."""
        params, numbers = self.trainer.parameters, self._furthest.numbers
        weights = numbers[:: len(numbers) // len(params)].tolist()
        return [p.data for p in params] != weights or not self._probe.is_current()

    @contextmanager
    def at(self, step: int) -> Iterator[None]:
        """Within the block the model is as it was after `step` steps."""
        try:
            self._go_to(step)
            yield
        finally:
            despite_ctrl_c(self.resume)

    def advance(self, step: int, more: int, seconds: float) -> int:
        """Go on from `step`, and give the step reached.

        It goes on by up to `more` steps, or for so long.
        """
        with self.at(step):
            deadline = time.perf_counter() + seconds
            try:
                while self._step < step + more:
                    to_checkpoint = self._spacing - self._step % self._spacing
                    self.take_steps(min(step + more - self._step, to_checkpoint))
                    if self._step % self._spacing == 0:
                        self._keep()
                    if time.perf_counter() > deadline:
                        break
            except NumericError as error:
                # The step that failed has left part of its gradients.
                self._go_to(self._step)
                self.failure = str(error)
            self._keep()
            return self._step

    def take_steps(self, most: int) -> Sequence[int]:
        """Take one or more steps, and give the first's rows.

        Every step is taken here, within `at`.
        """
        if self._step in self.changes:
            self._begin_segment(self.changes[self._step])
        if not self.trainer.batches_left:
            self._shuffler = pickle.dumps(self.trainer.shuffler)
        to_changes = [
            start - self._step for start in self.changes if start > self._step
        ]
        batches = self.trainer.take_steps(min([most, *to_changes]), self._probe.train)
        self._step += len(batches)
        return batches[0]

    def _begin_segment(self, tuning: Tuning) -> None:
        trainer, before = self.trainer, self.trainer.optimizer
        is_same_kind = tuning.optimizer == self._tuning.optimizer
        self._tune(tuning)
        if is_same_kind:  # Adam keeps its means
            trainer.optimizer.state, trainer.optimizer.steps = (
                before.state,
                before.steps,
            )
        is_shuffled = tuning.batch_size < len(trainer.examples)
        trainer.shuffler = (
            shuffler_for(self._seed + self._step) if is_shuffled else None
        )
        trainer.batches_left.clear()

    def _tune(self, tuning: Tuning) -> None:
        self._tuning, self.trainer.batch_size = tuning, tuning.batch_size
        self.trainer.optimizer = tuning.optimizer_for(self.trainer.parameters)

    def _go_to(self, step: int) -> None:
        known = [*self._checkpoints, self._latest, self._furthest]
        self._restore(max((c for c in known if c.step <= step), key=lambda c: c.step))
        while self._step < step:
            self.take_steps(step - self._step)
        self._latest = self._checkpoint()

    def _keep(self) -> None:
        self._latest = self._checkpoint()
        if self._step > self.furthest:
            self._furthest = self._latest
            if self._step % self._spacing == 0:
                self._checkpoints.append(self._latest)
        while len(self._checkpoints) > MOST_CHECKPOINTS:
            self._spacing *= 2
            self._checkpoints = [
                c for c in self._checkpoints if c.step % self._spacing == 0
            ]

    def _checkpoint(self) -> Checkpoint:
        optimizer = self.trainer.optimizer
        pairs = zip(optimizer.params, optimizer.state, strict=True)
        numbers = array(
            "d", [x for p, state in pairs for x in (p.data, p.grad, *state)]
        )
        return Checkpoint(
            self._step,
            self._tuning,
            numbers,
            optimizer.steps,
            self._shuffler,
            len(self.trainer.batches_left),
        )

    def _restore(self, checkpoint: Checkpoint) -> None:
        self._step = checkpoint.step
        self._tune(checkpoint.tuning)
        optimizer, numbers = self.trainer.optimizer, checkpoint.numbers
        width = len(numbers) // len(optimizer.params)
        weights, grads, *state = (numbers[k::width] for k in range(width))
        optimizer.commit(
            weights, [*zip(*state, strict=True)], checkpoint.optimizer_steps
        )
        for p, grad in zip(optimizer.params, grads, strict=True):
            p.grad = grad
        self._shuffler = checkpoint.shuffler
        self.trainer.shuffler = pickle.loads(checkpoint.shuffler)
        batches = self.trainer.new_batches()
        self.trainer.batches_left = batches[len(batches) - checkpoint.batches_left :]
