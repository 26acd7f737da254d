"""What fit() was asked to do, checked first, and the steps that its two paths share."""

import math
import random
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from tinygrad_nn import losses
from tinygrad_nn.arguments import Seed, as_row, random_source
from tinygrad_nn.engine import Value
from tinygrad_nn.nn import Layer
from tinygrad_nn.nn.module import Module, named_members
from tinygrad_nn.ops import Number, NumericError, as_float, is_real
from tinygrad_nn.optim import Optimizer
from tinygrad_nn.tools.training.data import Examples
from tinygrad_nn.tools.training.findings.refusals import (
    EPOCHS_WATCHED,
    Refusal,
    Trainability,
)

Loss = Callable[[Number, Number], Number]
CLASSIFYING = (
    losses.hinge,
    losses.log_loss,
    losses.binary_cross_entropy,
    losses.cross_entropy,
)


@dataclass
class History:
    """One number for each epoch."""

    # The mean of each row's loss when it was used.
    loss: list[float] = field(default_factory=list)
    # The loss after the epoch, if asked for.
    validation_loss: list[float] = field(default_factory=list)


@dataclass
class Trainer:
    model: Module
    examples: Examples
    validation: Examples | None
    loss: Loss
    optimizer: Optimizer
    epochs: int
    batch_size: int
    schedule: Callable[[int], float] | None
    on_epoch: Callable[[History], object] | None
    shuffler: random.Random | None
    is_users_optimizer: bool = False
    uses_every_row: bool = True  # a few steps may not

    def __post_init__(self) -> None:
        if not callable(self.loss):
            raise TypeError(
                f"loss must be a function, such as losses.hinge, got {self.loss!r}"
            )
        for name, hook in ("schedule", self.schedule), ("on_epoch", self.on_epoch):
            if hook is not None and not callable(hook):
                raise TypeError(f"{name} must be a function, got {hook!r}")
        if isinstance(self.optimizer, type) or not hasattr(self.optimizer, "step"):
            example = "optim.Adam(model.parameters())"
            raise TypeError(
                f"optimizer must be one such as {example}, got {self.optimizer!r}"
            )
        if self.schedule and not hasattr(self.optimizer, "lr"):
            raise TypeError(
                "a schedule sets the optimizer's .lr, but this optimizer has none"
            )
        own, trained = (
            list(self.model.parameters()),
            getattr(self.optimizer, "params", None),
        )
        if trained is not None and set(own).isdisjoint(trained):
            raise ValueError("the optimizer holds none of this model's parameters")
        self.parameters: list[Value] = list(dict.fromkeys([*own, *(trained or [])]))
        self.history = History()
        self._first_weights = [p.data for p in self.parameters]
        self.trainability = Trainability(
            self.model, own, trained or [], self.is_users_optimizer
        )
        self._labels_unchecked = self.loss in CLASSIFYING
        self._first_step_loss: float | None = None

    def row_loss(self, x: list[Number], target: Number) -> Value:
        def loss_of(output: Number) -> Value:
            return as_loss(self.loss(output, target))

        return self.trainability.watch(lambda: self._output(x), loss_of)

    def _output(self, x: list[Number]) -> Number:
        output = self.model(x)
        if self._labels_unchecked:  # the first output tells how many classes there are
            for examples in filter(None, (self.examples, self.validation)):
                self._check_labels(examples, outputs=len(as_row(output)))
            self._labels_unchecked = False
        return output

    def _check_labels(self, examples: Examples, outputs: int) -> None:
        first_rows = {tuple(examples.y[i]): i for i in reversed(range(len(examples)))}
        undecided = [1 / max(outputs, 2)] * outputs  # fit to be logits or probabilities
        for i in sorted(first_rows.values()):
            try:
                self.loss(undecided, examples.y[i])
            except ValueError as error:
                raise ValueError(f"row {i} of {examples.y.name}: {error}") from None

    def validation_loss(self) -> list[float]:
        """A list of one mean, or of none."""
        if not (rows := self.validation):
            return []
        return [sum(self.row_loss(*rows[i]).data / len(rows) for i in range(len(rows)))]

    def step(self, batch: Sequence[int]) -> float:
        """Take one step of descent, and return the batch's mean loss before it."""
        for parameter in self.parameters:
            parameter.grad = 0.0
        mean_loss = 0.0
        # Gradients add up in the leaves, so only one row's graph is ever needed.
        for i in batch:
            share = self.row_loss(*self.examples[i]) / len(batch)
            share.backward()
            mean_loss += share.data
        self.optimizer.step()
        self.note_first_step(mean_loss)
        return mean_loss

    def note_first_step(self, loss: float) -> None:
        if self._first_step_loss is None:
            self._first_step_loss = loss

    def shuffle_keys(self, epochs: int = 1) -> memoryview:
        """A random key for each row in each of the next epochs.

        Rows go in order of their keys.
        """
        assert self.shuffler is not None
        return memoryview(
            self.shuffler.randbytes(4 * len(self.examples) * epochs)
        ).cast("I")

    def batches(self) -> list[Sequence[int]]:
        """The rows of each step of the next epoch."""
        order: Sequence[int] = range(len(self.examples))
        if self.shuffler:
            order = sorted(order, key=self.shuffle_keys().__getitem__)
        return [
            order[i : i + self.batch_size]
            for i in range(0, len(order), self.batch_size)
        ]

    @property
    def has_hooks(self) -> bool:
        """Whether code of the user's runs between epochs. It may change anything."""
        return self.schedule is not None or self.on_epoch is not None

    def start_epoch(self, epoch: int) -> None:
        if self.schedule:
            if (lr := self.schedule(epoch)) is None:
                raise TypeError(
                    "schedule must return the epoch's learning rate, but gave None"
                )
            self.optimizer.lr = lr
        if (self.has_hooks or not epoch) and isinstance(self.optimizer, Optimizer):
            trained, state = dict.fromkeys(self.optimizer.params), self.optimizer.state
            if not len(trained) == len(self.optimizer.params) == len(state):
                raise ValueError(
                    f"the optimizer has {len(trained)} different params, but its state "
                    f"is for {len(state)}: to train others, "
                    "call fit again with a new optimizer"
                )
            if self.has_hooks:
                self.parameters = list(dict.fromkeys(self.parameters) | trained)
        if self.has_hooks:
            params = getattr(self.optimizer, "params", None)
            self.trainability.after_hooks(params or self.parameters)

    def confirm(self) -> None:
        """After an epoch, check that the model learns; let it remember its columns."""
        self.trainability.end_epoch(self.uses_every_row)
        columns = self.examples.X.columns or None
        if isinstance(self.model, Module) and self.model.feature_names_in_ != columns:
            self.model.feature_names_in_ = columns

    def end_epochs(
        self, loss: list[float], validation_loss: list[float], bar: Any
    ) -> bool:
        """Record finished epochs, and say whether to stop."""
        self.confirm()
        self.history.loss += loss
        self.history.validation_loss += validation_loss
        bar.set_postfix(loss=loss[-1], refresh=False)
        return bool(self.on_epoch and self.on_epoch(self.history))

    def _layer_among(self, weights: set[Value]) -> str | None:
        """The path to a Layer that the optimizer holds, with only these weights."""
        weights = weights.intersection(getattr(self.optimizer, "params", None) or ())
        held = (
            named_members(self.model, stop_at=lambda thing: isinstance(thing, Layer))
            if weights
            else ()
        )
        layers = ((path, x.parameters()) for path, x in held if isinstance(x, Layer))
        return next((path for path, own in layers if weights.issuperset(own)), None)

    def warn_if_it_did_not_learn(self) -> None:
        history, first_step = self.history.loss, self._first_step_loss
        # A hook may add some parameters.
        weights = zip(self.parameters, self._first_weights, strict=False)
        unchanged = {p for p, first in weights if p.data == first}
        any_changed = len(unchanged) < len(self._first_weights)
        is_flat = history[0] and math.isclose(min(history), max(history))
        if is_flat and not any_changed:
            warnings.warn(
                "no weight has changed: the gradients are 0, as at a minimum or behind "
                "a step; or the learning rate is 0; or the optimizer holds another "
                "model's parameters",
                RuntimeWarning,
                stacklevel=3,
            )
        if any_changed and (layer := self._layer_among(unchanged)):
            warnings.warn(
                f"the model's {layer} has not changed, though other weights have. No "
                "gradient reaches a layer that is unused, or behind a Value(...) made "
                "from .data, dead ReLUs or weights of 0. To freeze it, "
                "give the optimizer only the others",
                RuntimeWarning,
                stacklevel=3,
            )
        start, end = history[0], history[-1]
        # Go by the highest loss, since it may sink again as ReLUs die.
        if first_step and max(history) > 1e6 * abs(first_step):
            start, end = first_step, max(history)
        if end > max(1, 10 * abs(start)):
            warnings.warn(
                f"the loss grew from {start:.3g} to {end:.3g}: the learning rate is "
                "probably too high for the size of the inputs or targets. Lower it, "
                "or scale them to about 1",
                RuntimeWarning,
                stacklevel=3,
            )

    @contextmanager
    def undoing_if_refused(self) -> Iterator[None]:
        """Some faults show only after a step.

        But a late one is a hook's, after sound training.
        """
        parameters = self.parameters
        grads = [p.grad for p in parameters]
        settings = getattr(self.optimizer, "__dict__", {})
        before = dict(settings)
        try:
            yield
        except Refusal as refusal:
            if (epochs := len(self.history.loss)) >= EPOCHS_WATCHED:
                refusal.add_note(
                    f"This showed in epoch {epochs + 1}. Training so far is kept."
                )
                raise
            for p, data, grad in zip(
                parameters, self._first_weights, grads, strict=True
            ):
                p.data, p.grad = data, grad
            settings.update(before)
            raise

    @contextmanager
    def diverging(self, epoch: int) -> Iterator[None]:
        try:
            yield
        except NumericError as error:
            raise NumericError(
                f"training diverged in epoch {epoch + 1} of {self.epochs}: {error}. "
                "Try a lower learning rate, or scale the inputs"
            ) from error


def shuffler_for(seed: Seed) -> random.Random:
    return random.Random(random_source(seed).getrandbits(64))


def as_loss(loss: object) -> Value:
    if isinstance(loss, Value):
        return loss
    if is_real(loss):  # as from max(0, 1 - margin), or min(error, 4.0)
        return Value(as_float(loss))
    raise TypeError(
        f"the loss must be one Value, to have a gradient, got {type(loss).__name__}"
    )
