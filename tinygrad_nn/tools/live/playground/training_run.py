"""One training run on the playground: its steps, its curve and the step shown."""

import copy
import itertools
import math
import time

from tinygrad_nn.ops import NumericError
from tinygrad_nn.tools.live.playground.compiled import probe_for
from tinygrad_nn.tools.live.playground.loss_curve import LossCurve
from tinygrad_nn.tools.live.playground.panels import Panels
from tinygrad_nn.tools.live.playground.recipe import Recipe
from tinygrad_nn.tools.live.playground.replay import Replay, Segment
from tinygrad_nn.tools.live.playground.settings import Tuning
from tinygrad_nn.tools.live.playground.updates import backward_pass
from tinygrad_nn.tools.training.findings.evidence import SOLVED, Evidence
from tinygrad_nn.tools.training.findings.judging import findings_of_training
from tinygrad_nn.tools.training.run.snapshot import snapshot_of
from tinygrad_nn.tools.training.trainer import Trainer
from tinygrad_nn.tools.viz.player.layout import Json

# A reply trains for several times as long as its frame takes to measure, so that most
# of the time goes into training. These limits keep the controls quick.
TRAINING_PER_FRAME, LEAST_SECONDS, MOST_SECONDS = 7, 0.03, 0.1
_figures = itertools.count()


class TrainingRun:
    def __init__(self, recipe: Recipe, tuning: Tuning) -> None:
        """It begins from the weights that the recipe's model now has."""
        trainer = Trainer(
            model=recipe.model,
            examples=recipe.examples,
            validation=recipe.held_out,
            loss=recipe.loss,
            optimizer=tuning.optimizer_for(recipe.model.parameters()),
            batch_size=tuning.batch_size,
        )
        trainer.row_loss(*recipe.examples[0])  # parts that do not go together show now
        probe = probe_for(trainer)
        self.recipe, self.views = recipe, Panels(probe)
        self._weights = self.views.named_parameters()
        self._first_numbers = [node.data for node in self._weights.values()]
        # By this number, a page knows that it has drawn these views.
        self.figure = next(_figures)
        self.replay, self.curve = Replay(probe, tuning, recipe.given.seed), LossCurve()
        self.step, self._seconds = 0, LEAST_SECONDS
        self.once_reached = 0  # if it is being trained again, as from a link

    @property
    def length(self) -> int:
        return max(self.replay.furthest, self.once_reached)

    @property
    def tuning(self) -> Tuning:
        return self.replay.tuning_at(self.step)

    def settings(self) -> Json:
        design = self.recipe.design
        layers = ", ".join(map(str, design.layers))
        return design._asdict() | {"layers": layers} | self.tuning._asdict()

    def branch(self, step: int, tuning: Tuning) -> "TrainingRun":
        """Make another run.

        It is this one up to that step, and goes on with that tuning.
        """
        branch = copy.copy(self)
        branch.replay, branch.curve = self.replay.until(step), self.curve.until(step)
        branch.replay.retune(tuning)
        branch.step, branch.once_reached = step, 0
        return branch

    def go(self, step: int, more: int) -> None:
        # The curve begins at step 0, even if no view has asked for it.
        if not self.curve.points:
            self.frame()
        self.step = self.replay.advance(step, more, self._seconds)

    def backward(self, step: int, row: int) -> Json:
        with self.replay.at(step):
            return backward_pass(self.replay, step, row)

    def frame(self) -> Json:
        """All that the page shows of the present step."""
        replay = self.replay
        failure = replay.failure if self.step == replay.furthest else ""
        began = time.perf_counter()
        try:
            frame = self._measures()
        except NumericError as error:
            frame, failure = {"training": None}, failure or str(error)
        seconds = TRAINING_PER_FRAME * (time.perf_counter() - began)
        self._seconds = max(LEAST_SECONDS, min(MOST_SECONDS, seconds))
        if failure:
            frame["warnings"] = [_way_back(failure, replay.segments(self.step))]
        else:
            frame["warnings"] = self._findings(
                frame["training"]["loss"], frame["states"]
            )
        return frame | {
            "stopped": bool(failure),
            "settings": self.settings(),
            "step": self.step,
            "furthest": replay.furthest,
            "epoch": self._epochs(),
            "curve": list(self.curve.points),
            "marks": self.curve.marks(replay.changes),
            "code": self.python(),
        }

    def python(self) -> str:
        return self.recipe.python(self.replay.segments(self.replay.furthest))

    def _measures(self) -> Json:
        views, curve = self.views, self.curve
        with self.replay.at(self.step):
            (training, states), held_out = views.measure(), views.held_out_score()
            shown = views.maps() | {"weights": views.weights()}
            # At step 0, a .grad is whatever the model came with.
            grads, layer_grads = (
                (views.grads(), views.layer_grads()) if self.step else ([], [])
            )
        curve.note_losses(
            self.step, training["loss"], held_out["loss"] if held_out else None
        )
        curve.note_dead(self.step, self._dead_among(states), self._dead_at)
        return shown | {
            "training": training,
            "held_out": held_out,
            "states": states,
            "grads": grads,
            "layer_grads": layer_grads,
        }

    def _findings(self, loss: float, states: list[str]) -> list[str]:
        """Say what is wrong at the present step. At step 0 there are no gradients."""
        first_loss = self.curve.points[0][1]
        if self.step == 0 or loss < SOLVED * first_loss:
            return []
        with self.replay.at(self.step):
            snapshot = snapshot_of(
                self._weights,
                self._first_numbers,
                [node.grad for node in self._weights.values()],
                [(0, first_loss), (self.step, loss)],
                [self.replay.trainer.telling_loss()],
            )
            snapshot.finish()
        # A batch may have few rows, but the states are known on all.
        sound = self.views.sound_parameters(states)
        for survey in snapshot.surveys:
            survey.blocked = {
                x for x in survey.blocked if self._weights[x] not in sound
            }
        return [finding.text for finding in findings_of_training(Evidence(snapshot))]

    def _dead_at(self, step: int) -> list[str]:
        with self.replay.at(step):
            _, states = self.views.measure()
        return self._dead_among(states)

    def _dead_among(self, states: list[str]) -> list[str]:
        pairs = zip(self.views.names, states, strict=True)
        return [name for name, state in pairs if state == "dead"]

    def _epochs(self) -> int:
        """How many times over the steps so far have used the rows."""
        rows, used = len(self.recipe.examples), 0
        for _, steps, tuning, _ in self.replay.segments(self.step):
            epochs, rest = divmod(steps, math.ceil(rows / tuning.batch_size))
            used += epochs * rows + rest * tuning.batch_size
        return used // rows


def _way_back(cause: object, segments: list[Segment]) -> str:
    """Say how to go on after an error. From before its cause, Play would repeat it."""
    suspects = [
        after.start
        for before, after in itertools.pairwise(segments)
        if after.tuning.lr >= before.tuning.lr and after.tuning.l2 >= before.tuning.l2
    ]
    back = f"Go back to the mark at step {suspects[-1]:,}" if suspects else "Go back"
    setting = "the rate or L2" if segments[-1].tuning.l2 else "the rate"
    return f"Training diverged: {cause}. {back} or press Reset, and lower {setting}."
