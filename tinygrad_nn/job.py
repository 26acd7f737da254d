"""A training job: what fit() was asked to do, checked first, and the step that it repeats."""

import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from . import losses
from .engine import Value, forward_order
from .module import parts
from .nn import Module, as_row
from .ops import Number, NumericError
from .optim import Optimizer
from .table import Examples

Loss = Callable[[Number, Number], Number]


@dataclass
class History:
    """One number for each epoch."""

    loss: list[float] = field(default_factory=list)  # the mean of each row's loss when it was used
    validation_loss: list[float] = field(default_factory=list)  # after the epoch, if asked for


@dataclass
class Job:
    model: Module
    examples: Examples
    validation: Examples | None
    loss: Loss
    optimizer: Optimizer
    epochs: int
    batch_size: int
    schedule: Callable[[int], float] | None
    shuffler: random.Random | None

    def __post_init__(self) -> None:
        if not callable(self.loss):
            raise TypeError(f"loss must be a function, such as losses.hinge, got {self.loss!r}")
        if isinstance(self.optimizer, type) or not hasattr(self.optimizer, "step"):
            example = "optim.Adam(model.parameters())"
            raise TypeError(f"optimizer must be one such as {example}, got {self.optimizer!r}")
        own, trained = self.model.parameters(), getattr(self.optimizer, "params", None)
        if trained is not None and set(own).isdisjoint(trained):
            raise ValueError("the optimizer holds none of this model's parameters")
        self.parameters: list[Value] = list(dict.fromkeys([*own, *(trained or [])]))
        for path, kept in parts(self.model, whole=lambda x: isinstance(x, Value)):
            if (
                isinstance(kept, Value)
                and kept.op
                and set(forward_order(kept)).isdisjoint(self.parameters)
            ):
                raise ValueError(
                    f"the model's {path} is the result of an op, so it would never be trained: "
                    "write Value(0.5 * 0.1), not Value(0.5) * 0.1; for a constant, use a number"
                )
        if self.validation:
            ours, theirs = self.examples, self.validation
            for a, b in (theirs.X, ours.X), (theirs.y, ours.y):
                if a.width != b.width:
                    raise ValueError(f"{a.name} has {a.width} columns, but {b.name} has {b.width}")
        classifiers = (losses.hinge, losses.binary_cross_entropy, losses.cross_entropy)
        self._labels_unchecked = self.loss in classifiers

    def row_loss(self, x: list[Number], target: Number) -> Value:
        output = self.model(x)
        if self._labels_unchecked:  # the first output tells how many classes there are
            for examples in filter(None, (self.examples, self.validation)):
                self._check_labels(examples, outputs=len(as_row(output)))
            self._labels_unchecked = False
        return as_loss(self.loss(output, target))

    def _check_labels(self, examples: Examples, outputs: int) -> None:
        first_rows = {tuple(examples.y[i]): i for i in reversed(range(len(examples)))}
        for i in sorted(first_rows.values()):
            try:
                self.loss([0.0] * outputs, examples.y[i])
            except ValueError as error:
                raise ValueError(f"row {i} of {examples.y.name}: {error}") from None

    def mean_loss(self, examples: Examples) -> float:
        return sum(self.row_loss(*examples[i]).data / len(examples) for i in range(len(examples)))

    def step(self, batch: Sequence[int]) -> float:
        """Take one step of descent, and return the batch's mean loss before it."""
        for parameter in self.parameters:
            parameter.grad = 0.0
        mean_loss = 0.0
        for i in batch:  # gradients add up in the leaves, so only one row's graph is ever needed
            share = self.row_loss(*self.examples[i]) / len(batch)
            share.backward()
            mean_loss += share.data
        self.optimizer.step()
        return mean_loss

    def shuffle_keys(self, epochs: int = 1) -> memoryview:
        """A random key for each row in each of the next epochs. Rows go in order of their keys."""
        assert self.shuffler is not None
        return memoryview(self.shuffler.randbytes(4 * len(self.examples) * epochs)).cast("I")

    @contextmanager
    def diverging(self, epoch: int) -> Iterator[None]:
        try:
            yield
        except NumericError as error:
            raise NumericError(
                f"training diverged in epoch {epoch + 1} of {self.epochs}: {error}. "
                "Try a lower learning rate, or scale the inputs"
            ) from error


def as_loss(loss: object) -> Value:
    if isinstance(loss, Value):
        return loss
    if isinstance(loss, int | float) and loss == 0:  # as from max(0, 1 - margin)
        return Value(0.0)
    raise TypeError(f"the loss must be one Value, to have a gradient, got {type(loss).__name__}")
