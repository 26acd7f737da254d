"""fit() and predict() in machine code: move the numbers in, keep watch, and move them out."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

import numpy as np

from ..engine import Value
from ..job import History, Job
from ..nn import Module
from ..ops import Number, NumericError
from ..table import Examples, Table
from .llvm import host_lanes
from .machine import OPTIMIZERS, Task, machine
from .memory import DATA, GRADIENT, STATE, TRAINED, Array, Memory, address, row_addresses, zeros
from .program import Program
from .record import Recording, record, watching
from .state import no_kept_state, no_randomness
from .symbols import NotCompilable

ROWS_PLANNED = 100_000  # whole epochs are shuffled ahead, up to about this many rows
SECONDS_A_CALL = 0.02  # Python sees Ctrl-C, and moves the bar, only between calls


def _compile(
    fn: Callable[[list[Number]], Number],
    rows: list[list[Number]],
    parameters: list[Value],
    is_loss: bool,
    **roots: object,
) -> tuple[Recording, Program]:
    with no_kept_state(**roots):
        recording = record(fn, rows, parameters)
        with watching(parameters), no_randomness():
            return recording, Program(recording, parameters, is_loss)


def _data(memory: Memory, *tables: Table) -> Array:
    data, column = zeros(len(tables[0]), memory.columns), 0
    for table in tables:
        data[:, column : column + table.width] = np.frombuffer(table.numbers).reshape(
            len(table), -1
        )
        column += table.width
    return data


class _Run:
    """Some epochs over some data. It trains if it is given an optimizer's number and settings."""

    def __init__(
        self,
        memory: Memory,
        data: Array,
        batch_size: int,
        epochs: int = 1,
        order: Array | None = None,
        optimizer: int = -1,
        settings: Array | None = None,
    ) -> None:
        self.memory, self.rows, self.batch_size = memory, len(data), batch_size
        self.end = epochs * self.rows
        self.failed = False
        self.step_losses = np.zeros((epochs, -(-self.rows // batch_size)))
        self._position = zeros(1, kind=np.int64)
        rows = row_addresses(data) if order is None else address(data) + data.strides[0] * order
        self._order = np.append(rows, [0] * memory.lanes)  # the machine reads whole vectors
        self._held = data, settings
        task = Task(
            position=address(self._position),
            rows=self.rows,
            batch_size=batch_size,
            tile_size=memory.tile_size,
            order=address(self._order),
            order_stride=0 if order is None else self.rows,
            lane_rows=memory.lane_rows,
            share=memory.share,
            program=memory.program,
            length=memory.forward_length if settings is None else memory.length,
            loss=address(memory.loss),
            step_losses=address(self.step_losses),
            optimizer=optimizer,
            settings=0 if settings is None else address(settings),
            weights=address(memory.weights),
            weight_count=memory.weights.shape[1],
        )
        self._task = np.array(task, np.int64)

    @property
    def position(self) -> int:
        return int(self._position[0])

    @property
    def steps(self) -> int:
        """How many are complete."""
        epoch, done = divmod(self.position, self.rows)
        return int(epoch * self.step_losses.shape[1] + done // self.batch_size)

    def batch(self) -> range:
        """The positions of the batch that is under way."""
        start = self.position - self.position % self.rows % self.batch_size
        return range(start, min(start + self.batch_size, start - start % self.rows + self.rows))

    def calls(self) -> Iterator[int]:
        """Run in short calls, yielding the rows done in each, until the end or a failure."""
        run, memory = machine(self.memory.lanes), self.memory
        rows_a_call = max(1, 2**27 // (memory.weights.size + 20 * memory.length))
        while self.position < self.end and not self.failed:
            start, began, saved = self.position, time.perf_counter(), memory.weights.copy()
            try:
                self.failed = True  # until the machine says otherwise, even through a Ctrl-C
                self.failed = bool(run(address(self._task), min(self.end, start + rows_a_call)))
            finally:
                if self.failed:
                    self._rewind(start, saved)
            speed = (self.position - start) / max(time.perf_counter() - began, 1e-6)
            rows_a_call = max(1, min(2 * rows_a_call, int(speed * SECONDS_A_CALL)))
            yield self.position - start

    def _rewind(self, start: int, saved: Array) -> None:
        """Weights change in place, unchecked. So go back, and redo the steps that were sound."""
        sound = self.batch().start
        self.memory.weights[:], self._position[0] = saved, start
        machine(self.memory.lanes)(address(self._task), sound)

    def to_the_end(self) -> bool:
        return sum(self.calls()) == self.end


def _unmatched() -> NoReturn:
    raise NumericError(
        "machine code met a number that is not finite, where Python carries on: plain floats "
        "hide it, or the model catches the error. Use native=False"
    )


def predict(model: Module, table: Table) -> list[Any]:
    parameters = model.parameters() if isinstance(model, Module) else []
    recording, program = _compile(
        model, [table[0], table[len(table) - 1]], parameters, is_loss=False, model=model
    )
    memory = Memory(program, parameters, host_lanes(), len(table))
    data = _data(memory, table)
    run = _Run(memory, data, memory.tile_size)
    if not run.to_the_end():
        for i in run.batch():
            model(table[i])  # raises Python's own error
        _unmatched()
    outputs = data[:, memory.first_output :][:, : len(recording.outputs)]
    return list((outputs if recording.is_list else outputs[:, 0]).tolist())


def train(job: Job, bar: Any) -> History:
    return _Training(job).run(bar)


class _Training:
    def __init__(self, job: Job) -> None:
        self.job, examples, optimizer = job, job.examples, job.optimizer
        if type(optimizer) not in OPTIMIZERS or any(map(callable, vars(optimizer).values())):
            raise NotCompilable(
                f"the optimizer {type(optimizer).__name__} is not one that it can compile",
                "Use optim.SGD or optim.Adam as they are",
            )
        self.epochs_planned = 1 if job.validation else max(1, ROWS_PLANNED // len(examples))
        self.order = self._shuffle(min(job.epochs, self.epochs_planned))
        self.rates = self._rates()

        def row_loss(row: list[Number]) -> Value:
            x, target = row[: examples.X.width], row[examples.X.width :]
            return job.row_loss(x, target if len(target) > 1 else target[0])

        first = 0 if self.order is None else int(self.order[0])
        rows = [examples.X[i] + examples.y[i] for i in (first, (first - 1) % len(examples))]
        with job.diverging(epoch=0):
            _, program = _compile(
                row_loss, rows, job.parameters, is_loss=True, model=job.model, loss=job.loss
            )
        self.memory = Memory(program, job.parameters, host_lanes(), job.batch_size)
        self.trained = [self.memory.place[p] for p in optimizer.params]
        self.state_rows = range(STATE, STATE + len(optimizer.state[0]))
        self.memory.weights[TRAINED, self.trained] = 1
        self.memory.weights[np.ix_(self.state_rows, self.trained)] = np.transpose(optimizer.state)

    def _shuffle(self, epochs: int) -> Array | None:
        """The order that sorting by the job's keys gives, for several epochs at once."""
        if not self.job.shuffler:
            return None
        keys = np.frombuffer(self.job.shuffle_keys(epochs), np.uint32).reshape(epochs, -1)
        tagged = keys.astype(np.uint64) << np.uint64(32) | np.arange(keys.shape[1], dtype=np.uint64)
        return np.sort(tagged).astype(np.uint32).astype(np.int64).ravel()

    def _rates(self) -> Sequence[float] | None:
        """Ask the schedule for every epoch's rate, which must not depend on how training goes."""
        job, first_rate, rates = self.job, self.job.optimizer.lr, []
        if not job.schedule:
            return None
        with (
            no_kept_state(model=job.model, loss=job.loss, optimizer=job.optimizer),
            watching(job.parameters),
        ):
            try:
                for epoch in range(job.epochs):
                    job.optimizer.lr = job.schedule(epoch)
                    rates.append(job.optimizer.lr)
            finally:
                job.optimizer.lr = first_rate
        return rates

    def run(self, bar: Any) -> History:
        job, history, rows = self.job, History(), len(self.job.examples)
        data = _data(self.memory, job.examples.X, job.examples.y)
        held_out = (
            _data(self.memory, job.validation.X, job.validation.y) if job.validation else None
        )
        shares = np.diff([*range(0, rows, job.batch_size), rows]) / rows
        first_step = job.optimizer.steps
        first_epoch, run, valid = 0, self._plan(data, 0), True
        try:
            while True:
                for done in run.calls():
                    bar.update(done)
                if run.failed:
                    break
                history.loss += (run.step_losses @ shares).tolist()
                bar.set_postfix(loss=history.loss[-1], refresh=False)
                if held_out is not None:
                    check = _Run(self.memory, held_out, len(held_out))
                    valid = check.to_the_end()
                    history.validation_loss.append(check.step_losses.item())
                if not valid or len(history.loss) == job.epochs:
                    break
                first_epoch, run = len(history.loss), self._plan(data, len(history.loss))
        finally:
            epoch = first_epoch + min(run.position, run.end - 1) // rows
            self._write_back(first_step + first_epoch * len(shares) + run.steps, epoch)
        if run.failed or not valid:
            with job.diverging(epoch):  # Python meets the same number, and says where
                self._replay(run, job.validation)
            _unmatched()
        return history

    def _plan(self, data: Array, first_epoch: int) -> _Run:
        job, optimizer = self.job, self.job.optimizer
        epochs = min(self.epochs_planned, job.epochs - first_epoch)
        if first_epoch:
            self.order = self._shuffle(epochs)
        steps_an_epoch = -(-len(data) // job.batch_size)
        steps = (
            optimizer.steps + first_epoch * steps_an_epoch + 1 + np.arange(epochs * steps_an_epoch)
        )
        rates = (
            np.repeat(self.rates[first_epoch : first_epoch + epochs], steps_an_epoch)
            if self.rates
            else optimizer.lr
        )
        columns = np.broadcast_arrays(steps, *optimizer.settings(rates, steps))[1:]
        kind = list(OPTIMIZERS).index(type(optimizer))
        return _Run(
            self.memory,
            data,
            job.batch_size,
            epochs,
            self.order,
            kind,
            np.column_stack(columns).astype(np.float64, order="C"),
        )

    def _write_back(self, steps: int, epoch: int) -> None:
        optimizer, weights = self.job.optimizer, self.memory.weights
        results = weights[np.ix_([DATA, *self.state_rows], self.trained)].tolist()
        optimizer.commit(list(zip(*results, strict=True)), steps)
        if self.rates:
            optimizer.lr = self.rates[epoch]
        gradients = weights[GRADIENT].tolist()
        for parameter, place in self.memory.place.items():
            parameter.grad = gradients[place]

    def _replay(self, run: _Run, validation: Examples | None) -> None:
        if run.failed:
            self.job.step(
                [i % run.rows if self.order is None else int(self.order[i]) for i in run.batch()]
            )
        elif validation:
            self.job.mean_loss(validation)
