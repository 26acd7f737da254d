"""playground(): train a network on a page, and play the backward pass of any step."""

import re
import time
from collections.abc import Sequence
from typing import Any

from .. import datasets, losses, nn, optim
from ..ops import NumericError
from ..training.data import Examples, columns_of
from ..training.trainer import Loss, Trainer, shuffler_for
from ..viz.player import Player, page
from ..viz.player.layout import Json
from .app import App, choice_in, number_in
from .replay import Replay
from .updates import backward_pass
from .views import Views

MOST_PARAMETERS, MOST_ROWS = 5000, 20_000
MOST_LAYERS, MOST_WIDTH = 4, 16  # of a network that is chosen on the page
MOST_POINTS = 400  # of the loss curve
SECONDS_A_REPLY = 0.04  # of training, so that the controls stay quick
DEFAULTS = {"data": "moons", "noise": 0.05, "layers": "8", "activation": "tanh"}
DEFAULTS |= {"optimizer": "SGD", "lr": 0.5, "batch_size": 10, "l2": 0}
OPTIMIZERS = {"SGD": optim.SGD, "Adam": optim.Adam}


class Playground(App):
    """`.model` holds the weights of the furthest step."""

    title = "A network to train"
    files = (
        *App.files,
        *("playground.html", "playground.css", "shading.js", "maps.js", "playground.js"),
    )

    def __init__(
        self,
        model: nn.Module | None,
        data: Examples | None,
        validation: Any,
        loss: Loss | None,
        seed: int,
        settings: Json,
    ) -> None:
        super().__init__()
        self._own_model, self._own_data, self._own_loss = model, data, loss
        self._validation, self._seed = validation, seed
        self._run: Replay
        self._start(DEFAULTS | {"lr": 0.5 if data is None else 0.03} | settings)

    @property
    def model(self) -> nn.Module:
        return self._run.trainer.model

    def _start(self, settings: Json) -> None:
        """Begin a new run. If a setting is refused, the old run goes on."""
        code = ["from tinygrad_nn import datasets, fit, losses, nn, optim", ""]
        examples, held_out = self._data(settings, code)
        is_classes = self._own_data is None and settings["data"] != "curve"
        loss = self._own_loss or (
            losses.binary_cross_entropy if is_classes else losses.squared_error
        )
        model = self._own_model or self._network(settings, examples, loss, code)
        if len(model.parameters()) > MOST_PARAMETERS or len(examples) > MOST_ROWS:
            limits = f"{MOST_PARAMETERS:,} parameters and {MOST_ROWS:,} rows"
            raise ValueError(f"the playground takes at most {limits}")
        kind = choice_in(settings, "optimizer", OPTIMIZERS)
        lr, l2 = number_in(settings, "lr", 0, 1e6), number_in(settings, "l2", 0, 1e6)
        size = min(len(examples), int(number_in(settings, "batch_size", 1, MOST_ROWS)))
        optimizer = OPTIMIZERS[kind](model.parameters(), lr, weight_decay=l2)
        shuffler = shuffler_for(self._seed) if size < len(examples) else None
        trainer = Trainer(model, examples, held_out, loss, optimizer, 1, size, None, None, shuffler)
        trainer.row_loss(*examples[0])  # a model, a loss and data that do not go together show now
        views = Views(trainer)
        if self._own_model and hasattr(self, "_run") and not self._run.is_disturbed():
            self._run.rewind()
        self._run, self._views, self._settings = Replay(trainer), views, settings
        self._curve: list[list[Any]] = []
        self._step, self._curve_spacing = 0, 1
        known = getattr(losses, name := getattr(loss, "__name__", ""), None) is loss
        self._code = [
            *code,
            f"optimizer = optim.{kind}(model.parameters(), {lr!r}, weight_decay={l2!r})",
            f"fit(model, X, y, {f'losses.{name}' if known else 'loss'}, optimizer, epochs=%d, "
            f"batch_size={size}, seed={self._seed})",
        ]

    def _data(self, settings: Json, code: list[str]) -> tuple[Examples, Examples | None]:
        if examples := self._own_data:
            return examples, None if self._validation is None else examples.alike(*self._validation)
        kind = choice_in(settings, "data", datasets.KINDS)
        noise = number_in(settings, "noise", 0, 1)
        code.append(f'X, y = datasets.make("{kind}", noise={noise!r})')
        sets = [datasets.make(kind, noise=noise), datasets.make(kind, 40, noise, seed=1)]
        if self._own_loss is losses.hinge:
            code.append("y = [2 * label - 1 for label in y]")
            sets = [(X, [2 * label - 1 for label in y]) for X, y in sets]
        return Examples(*sets[0]), Examples(*sets[1])

    def _network(self, settings: Json, examples: Examples, loss: Loss, code: list[str]) -> nn.MLP:
        words = re.findall(r"[^\s,;\[\]]+", str(settings.get("layers")))
        if len(words) > MOST_LAYERS or not set(words) <= {str(n + 1) for n in range(MOST_WIDTH)}:
            raise ValueError(
                f"give up to {MOST_LAYERS} hidden layers of 1 to {MOST_WIDTH} neurons, as in 8, 4"
            )
        nin, outputs = examples.X.width, examples.y.width
        if loss is losses.cross_entropy:
            outputs = int(max(examples.y.numbers)) + 1
        widths = [*map(int, words), outputs]
        activation = choice_in(settings, "activation", nn.ACTIVATIONS)
        output = "sigmoid" if loss is losses.log_loss else "linear"
        squashed = ', output="sigmoid"' if output == "sigmoid" else ""
        code.append(f'model = nn.MLP({nin}, {widths}, "{activation}"{squashed}, seed={self._seed})')
        return nn.MLP(nin, widths, activation, output, seed=self._seed)

    def _require_undisturbed(self) -> None:
        if self._run.is_disturbed():
            raise ValueError(
                "The weights were changed from outside. Press Reset to start from them."
            )

    def recording(self) -> Player:
        if self._run.is_disturbed():
            self._start(self._settings)
        return Player(page(self.title, self._backward(self._run.furthest.step, 0)))

    def on_open(self, request: Json) -> Json:
        if self._run.is_disturbed():
            self._start(self._settings)
        locked = []
        if self._own_data:
            locked += ["data", "noise"]
        if self._own_model:
            locked += ["layers", "activation"]
        choices = {"activation": list(nn.ACTIVATIONS), "optimizer": list(OPTIMIZERS)}
        previews = {kind: datasets.make(kind, 80, 0.02) for kind in datasets.KINDS}
        set_up = {
            "settings": self._settings,
            "locked": locked,
            "choices": choices,
            "previews": previews,
        }
        return {"setUp": set_up | self._views.fixed()} | self._show(self._step)

    def on_start(self, request: Json) -> Json:
        if not isinstance(settings := request.get("settings"), dict):
            raise ValueError("settings must be an object")
        self._start({key: settings.get(key, old) for key, old in self._settings.items()})
        return self.on_open(request)

    def on_go(self, request: Json) -> Json:
        """To a step that has been taken, or stay, and then on by up to `more` steps."""
        step = int(number_in({"step": self._step} | request, "step", 0, self._run.furthest.step))
        return self._show(step, int(number_in(request, "more", 0, 1e6)))

    def on_backward(self, request: Json) -> Json:
        row = int(number_in(request, "row", 0, len(self._run.trainer.examples) - 1))
        return {"player": self._backward(self._step, row), "row": row}

    def on_record(self, request: Json) -> Json:
        return {"file": page(self.title, self.on_backward(request)["player"])}

    def _show(self, step: int, more: int = 0) -> Json:
        self._require_undisturbed()
        run, views, troubles = self._run, self._views, []
        reply: Json = {"stopped": False}
        try:
            with run.at(step):
                deadline = time.perf_counter() + SECONDS_A_REPLY
                while run.step < step + more and (
                    run.step == step or time.perf_counter() < deadline
                ):
                    run.advance()
                measured, states = views.measure()
                reply |= views.maps() | views.weights() | {"states": states, "losses": measured}
                self._step, troubles = run.step, views.troubles(states)
                self._note_losses(measured)
            if measured[0] and measured[0] > max(1, 5 * self._curve[0][1]):
                troubles.insert(
                    0,
                    "The loss is far above where it began: the rate is too high, so the steps "
                    "overshoot.",
                )
        except NumericError as error:
            reply["stopped"] = True
            troubles = [f"Training diverged: {error}. Lower the rate."]
        epochs = self._step // run.steps_an_epoch
        return reply | {
            "step": self._step,
            "furthest": run.furthest.step,
            "epoch": epochs,
            "curve": self._curve,
            "troubles": troubles,
            "code": self._lines(epochs),
        }

    def _note_losses(self, measured: Sequence[float | None]) -> None:
        if not self._curve or self._step >= self._curve[-1][0] + self._curve_spacing:
            self._curve.append([self._step, *measured])
        if len(self._curve) > MOST_POINTS:
            self._curve = self._curve[::2]
            self._curve_spacing = self._step // len(self._curve)

    def _lines(self, epochs: int) -> str:
        """The Python that repeats the run, to the end of its last whole epoch."""
        epochs = max(1, epochs)
        remark = f"# This takes the first {epochs * self._run.steps_an_epoch:,} steps."
        return "\n".join([*self._code[:-1], remark, self._code[-1] % epochs])

    def _backward(self, step: int, row: int) -> Json:
        self._require_undisturbed()
        with self._run.at(step):
            return backward_pass(self._run, row, self._settings["l2"])


def playground(
    model: nn.Module | None = None,
    X: Any = None,
    y: Any = None,
    loss: Loss | None = None,
    *,
    validation: tuple[Any, Any] | None = None,
    seed: int = 0,
    **settings: Any,
) -> Playground:
    """Make a page that trains `model` on `X` and `y`. What you leave out is chosen on the page.

    `settings` are the page's first choices, such as optimizer="Adam", lr=0.03 or batch_size=10.
    End a Jupyter cell with it, or call .serve() in a script.
    """
    if unknown := settings.keys() - DEFAULTS.keys():
        raise TypeError(f"unknown setting {min(unknown)}: use {', '.join(DEFAULTS)}")
    if (X is None) != (y is None):
        raise ValueError("give both X and y, or neither")
    data = None if X is None else Examples(X, y, columns_of(model))
    return Playground(model, data, validation, loss, seed, settings)
