"""playground(): train a network on a page, and play the backward pass of any step."""

import operator
from collections import deque
from typing import Any

from tinygrad_nn import datasets, nn
from tinygrad_nn.ops import NumericError
from tinygrad_nn.tools.formatting import counted
from tinygrad_nn.tools.live.app import App, Snapshot, choice_in, number_in
from tinygrad_nn.tools.live.playground.recipe import Given, Recipe
from tinygrad_nn.tools.live.playground.settings import (
    DEFAULTS,
    OPTIMIZERS,
    design_in,
    tuning_in,
)
from tinygrad_nn.tools.live.playground.training_run import TrainingRun
from tinygrad_nn.tools.training.data import Examples, columns_of
from tinygrad_nn.tools.training.trainer import Loss
from tinygrad_nn.tools.viz.player import Player
from tinygrad_nn.tools.viz.player.layout import Json

MOST_UNDONE = 20  # runs that are kept for Undo
NEW_DESIGN = "That starts a new run."


class Playground(App):
    """`.model` holds the weights of the furthest step.

    No request drops a step: whatever starts afresh is a new run, and the old one waits
    for Undo.
    """

    title = "A network to train"
    files = App.files | dict.fromkeys(
        [
            "playground.html",
            "playground.css",
            "shading.js",
            "maps.js",
            "output.js",
            "gradients.js",
            "progress.js",
            "fields.js",
            "passes.js",
            "playground.js",
        ],
        __package__,
    )

    def __init__(self, given: Given, settings: Json) -> None:
        super().__init__()
        self._given = given
        self._locked = ["data", "noise"] if given.examples else []
        if given.model is not None:
            self._locked += ["layers", "activation"]
        self._run = _new_run(given, settings)
        self._earlier: list[TrainingRun] = []
        self._undone: list[TrainingRun] = []
        self._passes: deque[tuple[object, Json]] = deque(maxlen=8)  # each with its view
        self._lines = "weights"
        self._reason = ""  # why this run has taken the place of another
        self._news = ""  # says so, until it goes on

    @property
    def model(self) -> nn.Module:
        return self._run.recipe.model

    def recording(self) -> Snapshot:
        run = self._from_outside() or self._run
        try:
            step, data = run.step, run.backward(run.step, 0)
        except NumericError:  # training has diverged
            step, data = 0, run.backward(0, 0)
        return Snapshot(f"row 0 at step {step:,}", data, run.python())

    def on_open(self, request: Json) -> Json:
        self._follow_outside()
        return self._state(request)

    def on_ping(self, request: Json) -> Json:
        return {
            "behind": super().on_ping(request)["behind"]
            or self._run.replay.is_disturbed()
        }

    def on_go(self, request: Json) -> Json:
        """To a step that has been taken, or stay, and then on by up to `more` steps."""
        if self._follow_outside() and self._news:  # wait, so that it can be read
            return self._state(request) | {"stopped": True}
        run = self._run
        step = int(number_in({"step": run.step} | request, "step", 0))
        more = int(number_in(request, "more", 0, 1e6))
        # Another view may have started afresh.
        run.go(min(step, run.replay.furthest), more)
        if more:
            self._news = ""
        return self._state(request)

    def on_set(self, request: Json) -> Json:
        self._follow_outside()
        run = self._run
        name = choice_in(
            request, "name", [key for key in DEFAULTS if key not in self._locked]
        )
        settings = run.settings() | {name: request.get("value")}
        tuning = tuning_in(settings, len(run.recipe.examples))
        if design_in(settings) != run.recipe.design:
            with run.replay.at(0):  # the user's own model starts from its first weights
                fresh = _new_run(self._given, settings)
            self._begin(fresh, NEW_DESIGN)
        elif tuning != run.tuning and run.step < run.length:
            self._begin(
                run.branch(run.step, tuning), f"The run now ends at step {run.step:,}."
            )
        elif tuning != run.tuning:
            run.replay.retune(tuning)
        return self._state(request)

    def on_reset(self, request: Json) -> Json:
        self._follow_outside()
        if self._run.length:
            self._begin(
                self._run.branch(0, self._run.tuning), "These are the first weights."
            )
        return self._state(request)

    def on_undo(self, request: Json) -> Json:
        return self._swap(self._earlier, self._undone, "Redo", request)

    def on_redo(self, request: Json) -> Json:
        return self._swap(self._undone, self._earlier, "Undo", request)

    def on_lines(self, request: Json) -> Json:
        self._lines = choice_in(request, "lines", ["weights", "grads"])
        return self.on_open(request)

    def on_backward(self, request: Json) -> Json:
        self._follow_outside()
        run = self._run
        row = int(number_in(request, "row", 0, len(run.recipe.examples) - 1))
        reply = {"player": run.backward(run.step, row), "row": row, "step": run.step}
        self._passes.appendleft((request.get("tab"), reply))
        return reply

    def on_record(self, request: Json) -> Json:
        """The pass that this view shows, whatever another has done since."""
        for tab, reply in self._passes:
            if tab == request.get("tab"):
                return {
                    "file": Player(self.title, reply["player"]).html,
                    "step": reply["step"],
                }
        raise ValueError("open the row again to save it")

    def _from_outside(self) -> TrainingRun | None:
        """If something else has changed the weights, a run that begins from them."""
        if not self._run.replay.is_disturbed():
            return None
        return _new_run(self._given._replace(model=self.model), self._run.settings())

    def _follow_outside(self) -> bool:
        if run := self._from_outside():
            self._begin(
                run, "The weights were changed from outside, so a new run starts here."
            )
            self._tabs_up_to_date.clear()
        return run is not None

    def _begin(self, run: TrainingRun, reason: str) -> None:
        # Trying one design after another, with no training in between, is one change
        # for Undo.
        if self._run.length or not reason == self._reason == NEW_DESIGN:
            self._earlier += [*self._undone, self._run]
        self._undone.clear()
        # The oldest goes, but an untrained one first.
        while len(self._earlier) > MOST_UNDONE:
            self._earlier.remove(
                min(self._earlier[:-1], key=lambda old: old.length > 0)
            )
        self._run, self._reason = run, reason
        steps = self._earlier[-1].length
        way_back = f"Undo brings back the run of {counted(steps, 'step')}."
        self._news = f"{reason} {way_back}" if steps else ""
        run.replay.resume()

    def _swap(
        self,
        source: list[TrainingRun],
        store: list[TrainingRun],
        way_back: str,
        request: Json,
    ) -> Json:
        self._follow_outside()
        if source:
            store.append(self._run)
            self._run, self._reason = source.pop(), ""
            steps = counted(self._run.length, "step")
            self._news = (
                f"This is another run, of {steps}. "
                f"{way_back} returns to the one you left."
            )
            self._run.replay.resume()
        return self._state(request)

    def _state(self, request: Json) -> Json:
        """All that a view needs, whichever figure it says that it has drawn."""
        state = self._run.frame() | {
            "news": self._news,
            "lines": self._lines,
            "undo": self._earlier[-1].length if self._earlier else None,
            "redo": self._undone[-1].length if self._undone else None,
        }
        if request.get("figure") != self._run.figure:
            state["setUp"] = self._run.views.fixed() | {
                "figure": self._run.figure,
                "locked": self._locked,
                "choices": {
                    "activation": list(nn.ACTIVATIONS),
                    "optimizer": list(OPTIMIZERS),
                },
                "previews": {
                    kind: datasets.make(kind, 80, 0.02) for kind in datasets.KINDS
                },
            }
        return state


def _new_run(given: Given, settings: Json) -> TrainingRun:
    recipe = Recipe(given, design_in(settings))
    return TrainingRun(recipe, tuning_in(settings, len(recipe.examples)))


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
    """Make a page that trains `model` on `X` and `y`.

    What you leave out is chosen on the page. `settings` are the page's first choices,
    such as optimizer="Adam", lr=0.03 or batch_size=10. End a Jupyter cell with the
    page, or call .serve() in a script.
    """
    if unknown := settings.keys() - DEFAULTS.keys():
        raise TypeError(f"unknown setting {min(unknown)}: use {', '.join(DEFAULTS)}")
    if model is not None and not callable(model):
        raise TypeError(
            "the first argument is the model: for data alone, "
            "write playground(X=X, y=y)"
        )
    if (X is None) != (y is None) or (X is None and validation is not None):
        raise ValueError("give both X and y, or neither; validation goes with them")
    if not isinstance(settings.get("optimizer", ""), str):
        raise TypeError(
            'give the optimizer by its name, as in optimizer="Adam", lr=0.03'
        )
    examples = None if X is None else Examples(X, y, columns_of(model))
    held_out = (
        examples.alike(*validation) if examples and validation is not None else None
    )
    given = Given(model, examples, held_out, loss, operator.index(seed))
    return Playground(given, DEFAULTS | ({"lr": 0.03} if examples else {}) | settings)
