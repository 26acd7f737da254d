"""fit() in machine code: move the weights in, run blocks of epochs, and move the weights out."""

from functools import partial
from typing import Any

import numpy as np

from ...compiler.machine.kernels import OPTIMIZERS
from ...compiler.machine.memory import DATA, GRADIENT, STATE, TRAINED, Memory, Words
from ...compiler.machine.run import Run, unmatched
from ...compiler.purity import Fingerprint
from ...compiler.record import NotCompilable, unseen
from ...compiler.source import Source
from ...ops import Number
from ...optim import Optimizer
from ..trainer import Trainer
from .tables import lay_out

ROWS_PLANNED = 100_000  # whole epochs are shuffled ahead, up to about this many rows


class Training:
    def __init__(self, trainer: Trainer) -> None:
        self.trainer, self.optimizer = trainer, trainer.optimizer
        kind = type(self.optimizer)
        if kind not in OPTIMIZERS or any(map(callable, vars(self.optimizer).values())):
            raise NotCompilable(
                f"the optimizer {kind.__name__} is not one that it can compile",
                "Use optim.SGD or optim.Adam as they are",
            )
        self.rows = len(trainer.examples)
        self.shares = np.diff([*range(0, self.rows, trainer.batch_size), self.rows]) / self.rows
        self.changing = [*trainer.parameters, self.optimizer]
        self.hidden = [*trainer.parameters, Optimizer.steps, Optimizer.state]
        self.fingerprint = Fingerprint(self.changing, model=trainer.model, loss=trainer.loss)
        self.first_step = 0
        self.run: Run | None = None  # while the machine's weights are newer than the model's

    def train(self, bar: Any) -> None:
        trainer = self.trainer
        block = 1 if trainer.validation or trainer.on_epoch else max(1, ROWS_PLANNED // self.rows)
        try:
            for first in range(0, trainer.epochs, block):
                epochs = range(first, min(first + block, trainer.epochs))
                order, rates = self._shuffle(len(epochs)), self._rates(epochs)
                if not first or (trainer.on_epoch and self.fingerprint.change()):
                    with trainer.diverging(first):
                        self._compile(0 if order is None else int(order[0]))
                if trainer.end_epochs(*self._run_block(epochs, order, rates, bar), bar):
                    break
        finally:
            self._move_out()
        self.source.record_again()

    def _shuffle(self, epochs: int) -> Words | None:
        """The order that sorting by the trainer's keys gives, for several epochs at once."""
        if not self.trainer.shuffler:
            return None
        keys = np.frombuffer(self.trainer.shuffle_keys(epochs), np.uint32).reshape(epochs, -1)
        tagged = keys.astype(np.uint64) << np.uint64(32) | np.arange(keys.shape[1], dtype=np.uint64)
        return np.sort(tagged).astype(np.uint32).astype(np.int64).ravel()

    def _rates(self, epochs: range) -> list[float]:
        """Unless on_epoch stops the machine anyway, the schedule is asked ahead of training."""
        trainer = self.trainer
        if trainer.on_epoch or not trainer.schedule:
            return [trainer.start_epoch(epochs[0])] * len(epochs)
        if not epochs[0] and "grad" in Fingerprint(self.changing, schedule=trainer.schedule).names:
            raise NotCompilable("its schedule reads a gradient", "Set optimizer.lr in on_epoch")

        def ask(epoch: int) -> float:
            rate = trainer.start_epoch(epoch)
            if epoch < 8 or epoch.bit_count() == 1 or epoch == trainer.epochs - 1:  # a look is slow
                self.fingerprint.require_same()
            return rate

        return unseen(self.hidden, lambda: [*map(ask, epochs)])

    def _compile(self, first_row: int) -> None:
        trainer, examples = self.trainer, self.trainer.examples

        def row_loss(row: list[Number]) -> Number:
            x, target = row[: examples.X.width], row[examples.X.width :]
            return trainer.loss(trainer.model(x), target if len(target) > 1 else target[0])

        samples = [
            (examples.X[i] + examples.y[i], partial(self._in_python, i))
            for i in (first_row, (first_row - 1) % self.rows)
        ]
        hidden = list(self.hidden)
        if trainer.schedule or trainer.on_epoch:
            hidden.append(Optimizer.lr)
        self.source = Source(row_loss, samples, trainer.parameters, hidden, self.fingerprint)
        _, program = self.source.compile(is_loss=True)
        with trainer.undoing(BaseException):  # a loss that reads a .grad now gives another graph
            grads = [p.grad for p in trainer.parameters]
            for p, grad in zip(trainer.parameters, grads, strict=True):
                p.grad = (grad or 0.0) + 1
            self.source.record_again()
            for p, grad in zip(trainer.parameters, grads, strict=True):
                p.grad = grad
        self.memory = Memory(program, trainer.parameters, trainer.batch_size)
        self.trained = [self.memory.place[p] for p in self.optimizer.params]
        self.state_rows = range(STATE, STATE + len(self.optimizer.state[0]))
        self.data = lay_out(self.memory, examples.X, examples.y)
        if held_out := trainer.validation:
            self.held_out = lay_out(self.memory, held_out.X, held_out.y)

    def _in_python(self, i: int) -> Number:
        return self.trainer.row_loss(*self.trainer.examples[i])

    def _run_block(
        self, epochs: range, order: Words | None, rates: list[float], bar: Any
    ) -> tuple[list[float], list[float]]:
        """Return each epoch's loss, and its validation loss if there is one."""
        trainer, optimizer = self.trainer, self.optimizer
        first_step = self.first_step + self.run.steps if self.run else self._move_in()
        steps = first_step + 1 + np.arange(len(epochs) * len(self.shares))
        settings = optimizer.settings(np.repeat(rates, len(self.shares)), steps)
        table = np.column_stack(np.broadcast_arrays(steps, *settings)[1:]).astype(float, order="C")
        kind = list(OPTIMIZERS).index(type(optimizer))
        run = Run(self.memory, self.data, trainer.batch_size, len(epochs), order, kind, table)
        self.run, self.first_step, self.rates = run, first_step, rates
        for done in run.calls():
            bar.update(done)
        check = Run(self.memory, self.held_out, len(self.held_out)) if trainer.validation else None
        if run.failed or (check and not check.to_the_end()):
            self._move_out()
            with trainer.diverging(epochs[run.epoch]):  # Python meets the number, and says where
                if run.failed:
                    trainer.step([i % run.rows if order is None else order[i] for i in run.batch()])
                else:
                    trainer.validation_loss()
            unmatched()
        trainer.note_first_step(run.step_losses[0, 0])
        if trainer.on_epoch:
            self._move_out()
        return (run.step_losses @ self.shares).tolist(), [check.step_losses.item()] if check else []

    def _move_in(self) -> int:
        weights, place = self.memory.weights, self.memory.place
        weights[DATA, list(place.values())] = [p.data for p in place]
        weights[TRAINED, self.trained] = 1
        weights[np.ix_(self.state_rows, self.trained)] = np.transpose(self.optimizer.state)
        return int(self.optimizer.steps)

    def _move_out(self) -> None:
        if not self.run:
            return
        weights = self.memory.weights
        results = weights[np.ix_([DATA, *self.state_rows], self.trained)].tolist()
        self.optimizer.commit(list(zip(*results, strict=True)), self.first_step + self.run.steps)
        self.optimizer.lr = self.rates[self.run.epoch]
        gradients = weights[GRADIENT].tolist()
        for parameter, place in self.memory.place.items():
            parameter.grad = gradients[place]
        self.run = None
