"""What the playground trains, and the Python that does the same."""

from typing import NamedTuple

from tinygrad_nn import datasets, losses, nn
from tinygrad_nn.tools.live.playground.replay import Segment
from tinygrad_nn.tools.live.playground.settings import Design, Tuning
from tinygrad_nn.tools.training.data import Examples
from tinygrad_nn.tools.training.trainer import Loss

MOST_PARAMETERS, MOST_ROWS = 5000, 20_000


class Given(NamedTuple):
    """The arguments of playground(). What is None is chosen on the page."""

    model: nn.Module | None
    examples: Examples | None
    held_out: Examples | None
    loss: Loss | None
    seed: int


class Recipe:
    def __init__(self, given: Given, design: Design) -> None:
        self.given, self.design = given, design
        self._lines = ["from tinygrad_nn import datasets, fit, losses, nn, optim", ""]
        is_classes = not given.examples and design.data != "curve"
        usual_loss = losses.binary_cross_entropy if is_classes else losses.squared_error
        self.loss: Loss = given.loss or usual_loss
        self.examples, self.held_out = self._data()
        self.model = self._model()
        own_parameters = [] if given.model is None else given.model.parameters()
        if len(own_parameters) > MOST_PARAMETERS or len(self.examples) > MOST_ROWS:
            limits = f"{MOST_PARAMETERS:,} parameters and {MOST_ROWS:,} rows"
            raise ValueError(f"the playground takes at most {limits}")

    def _data(self) -> tuple[Examples, Examples | None]:
        if self.given.examples:
            self._lines.append("# X and y are yours.")
            return self.given.examples, self.given.held_out
        kind, noise = self.design.data, self.design.noise
        self._lines.append(f'X, y = datasets.make("{kind}", noise={noise!r})')
        sets = [
            datasets.make(kind, noise=noise),
            datasets.make(kind, 40, noise, seed=1),
        ]
        if self.loss is losses.hinge:
            self._lines.append("y = [2 * label - 1 for label in y]")
            sets = [(X, [2 * label - 1 for label in y]) for X, y in sets]
        return Examples(*sets[0]), Examples(*sets[1])

    def _model(self) -> nn.Module:
        if self.given.model is not None:
            self._lines.append(
                "# model is yours, with the weights that it had at step 0."
            )
            return self.given.model
        nin, outputs = self.examples.X.width, self.examples.y.width
        if self.loss is losses.cross_entropy:
            outputs = int(max(self.examples.y.numbers)) + 1
        widths = [*self.design.layers, outputs]
        activation, seed = self.design.activation, self.given.seed
        output = "sigmoid" if self.loss is losses.log_loss else "linear"
        squashed = ', output="sigmoid"' if output == "sigmoid" else ""
        self._lines.append(
            f'model = nn.MLP({nin}, {widths}, "{activation}"{squashed}, seed={seed})'
        )
        return nn.MLP(nin, widths, activation, output, seed=seed)

    def python(self, segments: list[Segment]) -> str:
        name = getattr(self.loss, "__name__", "")
        is_ours = getattr(losses, name, None) is self.loss
        lines = [
            *self._lines,
            f"loss = losses.{name}" if is_ours else "# loss is yours.",
        ]
        before = None
        for _, steps, tuning, seed in segments:
            lines += ["", *_optimizer_lines(before, tuning)]
            if steps:
                options = f"steps={steps}, batch_size={tuning.batch_size}, seed={seed}"
                lines.append(f"fit(model, X, y, loss, optimizer, {options})")
            before = tuning
        return "\n".join(lines)


def _optimizer_lines(before: Tuning | None, tuning: Tuning) -> list[str]:
    kind, lr, _, l2 = tuning
    if before is None or kind != before.optimizer:
        decay = f", weight_decay={l2!r}" if l2 else ""
        return [f"optimizer = optim.{kind}(model.parameters(), lr={lr!r}{decay})"]
    lines = []
    if lr != before.lr:
        lines.append(f"optimizer.lr = {lr!r}")
    if l2 != before.l2:
        lines.append(f"optimizer.weight_decay = {l2!r}")
    return lines
