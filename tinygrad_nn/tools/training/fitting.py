"""fit() and predict()."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tqdm import tqdm

from tinygrad_nn import losses
from tinygrad_nn.arguments import Seed, as_row, number_of, positive_count
from tinygrad_nn.nn import Module
from tinygrad_nn.ops import Number
from tinygrad_nn.optim import Adam, Optimizer
from tinygrad_nn.tools.extras import needing
from tinygrad_nn.tools.progress import is_watched
from tinygrad_nn.tools.training.data import Examples, Table, columns_of
from tinygrad_nn.tools.training.trainer import History, Loss, Trainer, shuffler_for


def fit(
    model: Module,
    X: Any,
    y: Any,
    loss: Loss = losses.squared_error,
    optimizer: Optimizer | None = None,
    epochs: int | None = None,
    batch_size: int | None = None,
    shuffle: bool = True,
    seed: Seed = None,
    progress: bool = True,
    native: bool = False,
    *,
    steps: int | None = None,
    validation: tuple[Any, Any] | None = None,
    schedule: Callable[[int], float] | None = None,
    lr: float | None = None,
    on_epoch: Callable[[History], object] | None = None,
) -> History:
    """Train `model` to lower the mean of `loss(model(row), target)`.

    It returns the history. The optimizer defaults to Adam at the rate `lr`, or 0.01,
    and a batch to all the rows. It trains for 100 epochs, or for `epochs`, or for
    `steps` batches, which may end in mid-epoch. `validation` is a pair (X, y).
    `schedule(epoch)` gives the learning rate of each epoch, counted from 0.
    `on_epoch(history)` is called after each epoch, and a true result stops training.
    `native=True` takes the same steps in machine code. After an error or Ctrl-C, the
    model holds the weights of the last completed step.
    """
    if lr is not None and (optimizer or schedule):
        raise ValueError(
            "lr= is for the default optimizer: yours, or your schedule, has its own"
        )
    if steps is not None and epochs is not None:
        raise ValueError("give epochs= or steps=, not both")
    examples = Examples(X, y, columns=columns_of(model))
    rows = len(examples)
    size = (
        rows
        if batch_size is None
        else min(rows, positive_count(batch_size, "batch_size"))
    )
    steps_an_epoch = math.ceil(rows / size)
    if steps is None:
        steps = steps_an_epoch * positive_count(
            100 if epochs is None else epochs, "epochs"
        )
    whole_epochs, last_steps = divmod(positive_count(steps, "steps"), steps_an_epoch)
    if validation is not None and not (
        isinstance(validation, Sequence) and len(validation) == 2
    ):
        raise ValueError("validation must be a pair (X, y)")
    trained = (
        getattr(optimizer, "params", []) if optimizer else list(model.parameters())
    )
    if native:
        with needing("native"):
            from tinygrad_nn.tools.training.native.compiler.row_compiler import (
                require_compilable,
            )
            from tinygrad_nn.tools.training.native.train import Training
        require_compilable(trained)  # before any work is spent on them
    trainer = Trainer(
        model=model,
        examples=examples,
        validation=None if validation is None else examples.alike(*validation),
        loss=loss,
        optimizer=optimizer or Adam(trained, 0.01 if lr is None else lr),
        epochs=math.ceil(steps / steps_an_epoch),
        batch_size=size,
        schedule=schedule,
        on_epoch=on_epoch,
        shuffler=shuffler_for(seed) if shuffle and size < rows else None,
        is_users_optimizer=optimizer is not None,
        uses_every_row=whole_epochs > 0,
    )
    watched = progress and is_watched()
    total = whole_epochs * rows + last_steps * size
    bar = tqdm(total=total, unit=" rows", unit_scale=True, disable=not watched)
    with bar, trainer.undoing_if_refused():
        if native:
            Training(trainer, total).train(bar)
        else:
            _train(trainer, steps, bar)
    trainer.warn_if_it_did_not_learn()
    return trainer.history


def _train(trainer: Trainer, steps: int, bar: "tqdm[Any]") -> None:
    for epoch in range(trainer.epochs):
        trainer.start_epoch(epoch)
        batches = trainer.batches()[:steps]
        steps -= len(batches)
        rows, mean_loss = sum(map(len, batches)), 0.0
        with trainer.diverging(epoch):
            for batch in batches:
                mean_loss += trainer.step(batch) * (len(batch) / rows)
                bar.update(len(batch))
            validation_loss = trainer.validation_loss()
        if trainer.end_epochs([mean_loss], validation_loss, bar):
            break


def predict(model: Module, X: Any, native: bool = False) -> list[Any]:
    """Return the model's output for each row, as a float or a list of floats."""
    table = Table(X, "X", columns_of(model))
    if native and table:
        with needing("native"):
            from tinygrad_nn.tools.training.native.predict import (
                predict as predict_natively,
            )
        return predict_natively(model, table)
    return [_plain(model(row)) for row in table]


def _plain(output: Number) -> Number:
    return (
        [_plain(x) for x in as_row(output)]
        if isinstance(output, Iterable)
        else number_of(output)
    )
