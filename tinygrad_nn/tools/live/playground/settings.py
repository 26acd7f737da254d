"""The playground's settings, checked."""

import re
from typing import NamedTuple

from tinygrad_nn import datasets, nn, optim
from tinygrad_nn.engine import Value
from tinygrad_nn.tools.live.app import choice_in, number_in
from tinygrad_nn.tools.viz.player.layout import Json

MOST_LAYERS, MOST_WIDTH = 10, 16  # of a network that is chosen on the page
DEFAULTS = {"data": "moons", "noise": 0.05, "layers": "8", "activation": "tanh"}
DEFAULTS |= {"optimizer": "SGD", "lr": 0.5, "batch_size": 10, "l2": 0}
OPTIMIZERS = {"SGD": optim.SGD, "Adam": optim.Adam}


class Design(NamedTuple):
    """The settings that a run cannot change."""

    data: str
    noise: float
    layers: tuple[int, ...]
    activation: str


class Tuning(NamedTuple):
    """The settings that can change between two steps."""

    optimizer: str
    lr: float
    batch_size: int
    l2: float

    def optimizer_for(self, parameters: list[Value]) -> optim.Optimizer:
        made: optim.Optimizer = OPTIMIZERS[self.optimizer](
            parameters, self.lr, weight_decay=self.l2
        )
        return made


def design_in(settings: Json) -> Design:
    widths = re.findall(r"[^\s,;\[\]()]+", str(settings["layers"]))
    if len(widths) > MOST_LAYERS or not set(widths) <= {
        str(n + 1) for n in range(MOST_WIDTH)
    }:
        raise ValueError(
            f"give up to {MOST_LAYERS} hidden layers of 1 to {MOST_WIDTH} neurons, "
            "as in 8, 4"
        )
    return Design(
        choice_in(settings, "data", datasets.KINDS),
        number_in(settings, "noise", 0, 1),
        tuple(map(int, widths)),
        choice_in(settings, "activation", nn.ACTIVATIONS),
    )


def tuning_in(settings: Json, rows: int) -> Tuning:
    """A batch holds at most all the `rows`."""
    batch_size = number_in(settings, "batch_size")
    if batch_size < 1 or not batch_size.is_integer():
        raise ValueError("batch_size must be a whole number of rows, 1 or more")
    return Tuning(
        choice_in(settings, "optimizer", OPTIMIZERS),
        number_in(settings, "lr", 0, 1e6),
        min(rows, int(batch_size)),
        number_in(settings, "l2", 0, 1e6),
    )
