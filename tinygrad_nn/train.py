"""fit() and predict()."""

import random
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tqdm import tqdm

from . import losses
from .extras import needing
from .functional import number_of
from .job import History, Job, Loss
from .nn import Module, Seed, as_row, generator, positive_count
from .ops import Number
from .optim import Adam, Optimizer
from .table import Examples, Table


def fit(
    model: Module,
    X: Any,
    y: Any,
    loss: Loss = losses.squared_error,
    optimizer: Optimizer | None = None,
    epochs: int = 100,
    batch_size: int | None = None,
    shuffle: bool = True,
    seed: Seed = None,
    progress: bool = True,
    native: bool = False,
    *,
    validation: tuple[Any, Any] | None = None,
    schedule: Callable[[int], float] | None = None,
) -> History:
    """Train `model` to lower the mean of `loss(model(row), target)`, and return the history.

    The optimizer defaults to Adam at a rate of 0.01, and a batch to all the rows. `validation`
    is a pair (X, y). `schedule(epoch)` gives the learning rate of each epoch, counted from 0.
    `native=True` takes the same steps in machine code.
    After an error or Ctrl-C, the model holds the weights of the last completed step.
    """
    examples = Examples(X, y)
    rows = len(examples)
    size = rows if batch_size is None else min(rows, positive_count(batch_size, "batch_size"))
    if validation is not None and not (isinstance(validation, Sequence) and len(validation) == 2):
        raise ValueError("validation must be a pair (X, y)")
    job = Job(
        model=model,
        examples=examples,
        validation=None if validation is None else Examples(*validation, prefix="validation "),
        loss=loss,
        optimizer=optimizer or Adam(model.parameters(), lr=0.01),
        epochs=positive_count(epochs, "epochs"),
        batch_size=size,
        schedule=schedule,
        shuffler=random.Random(generator(seed).getrandbits(64))
        if shuffle and size < rows
        else None,
    )
    # A bar belongs on a terminal or in a notebook, not in a log or a pipe.
    in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    watched = progress and (in_notebook or (sys.stderr is not None and sys.stderr.isatty()))
    with tqdm(total=job.epochs * rows, unit=" rows", unit_scale=True, disable=not watched) as bar:
        if native:
            with needing("native"):
                from .native import run
            return run.train(job, bar)
        return _train(job, bar)


def _train(job: Job, bar: "tqdm[Any]") -> History:
    history, rows = History(), len(job.examples)
    for epoch in range(job.epochs):
        if job.schedule:
            job.optimizer.lr = job.schedule(epoch)
        order: Sequence[int] = range(rows)
        if job.shuffler:
            order = sorted(order, key=job.shuffle_keys().__getitem__)
        mean_loss = 0.0
        with job.diverging(epoch):
            for start in range(0, rows, job.batch_size):
                batch = order[start : start + job.batch_size]
                mean_loss += job.step(batch) * (len(batch) / rows)
                bar.update(len(batch))
            history.loss.append(mean_loss)
            if job.validation:
                history.validation_loss.append(job.mean_loss(job.validation))
        bar.set_postfix(loss=mean_loss, refresh=False)
    return history


def predict(model: Module, X: Any, native: bool = False) -> list[Any]:
    """Return the model's output for each row, as a float or a list of floats."""
    table = Table(X, "X")
    if native and table:
        with needing("native"):
            from .native import run
        return run.predict(model, table)
    return [_plain(model(row)) for row in table]


def _plain(output: Number) -> Number:
    return (
        [_plain(x) for x in as_row(output)] if isinstance(output, Iterable) else number_of(output)
    )
