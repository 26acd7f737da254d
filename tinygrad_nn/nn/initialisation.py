"""A network's first weights, which are random so that its neurons learn to differ."""

import math
from collections.abc import Sequence
from typing import TypeAlias

from tinygrad_nn import saving
from tinygrad_nn.arguments import Seed, positive_count, random_source
from tinygrad_nn.engine import Value
from tinygrad_nn.nn.activation_names import Activation, gain_of


class Initialiser:
    """Draws weights. A model hands one down to all its layers and neurons."""

    def __init__(self, seed: Seed = None) -> None:
        self.random = random_source(seed)

    def weights(self, nin: int, activation: Activation) -> list[Value]:
        """Give the weights for one neuron with `nin` inputs."""
        raise NotImplementedError


class Scaled(Initialiser):
    """Normal weights, of a size that keeps the outputs alike from layer to layer."""

    def weights(self, nin: int, activation: Activation) -> list[Value]:
        # A sum of nin random terms is about sqrt(nin) times as large as each of them.
        spread = gain_of(activation) / math.sqrt(nin)
        return [Value(self.random.normalvariate(0, spread)) for _ in range(nin)]


class Uniform(Initialiser):
    """Weights from -1 to 1, as in micrograd."""

    def weights(self, nin: int, activation: Activation) -> list[Value]:
        return [Value(self.random.uniform(-1, 1)) for _ in range(nin)]


class Zeros(Initialiser):
    """Placeholders, for a model whose weights are about to be loaded."""

    def weights(self, nin: int, activation: Activation) -> list[Value]:
        return [Value(0.0) for _ in range(nin)]


Init: TypeAlias = str | Initialiser


def checked_initialiser(
    init: Init,
    seed: Seed,
    nin: int,
    widths: Sequence[int],
    activations: Sequence[Activation],
) -> Initialiser:
    """Check a new model's sizes, and give the Initialiser that `init` names.

    Users pass a name. An MLP passes the Initialiser itself on to its layers, and they
    to their neurons, so that all draw from one seed and the sizes are checked once.
    """
    if isinstance(init, Initialiser):
        return init
    _check_sizes(nin, widths, activations)
    if init == "scaled":
        return Scaled(seed)
    if init == "uniform":
        return Uniform(seed)
    raise ValueError(f"unknown init {init!r}: use 'scaled' or 'uniform'")


def _check_sizes(
    nin: int, widths: Sequence[int], activations: Sequence[Activation]
) -> None:
    """Raise for a size that is no count, or for a model that would fill the memory."""
    if not widths:
        raise ValueError("an MLP needs at least one layer, as in MLP(2, [16, 1])")
    nin = positive_count(nin, "the number of inputs")
    parameters = 0
    for width, activation in zip(widths, activations, strict=True):
        width = positive_count(width, "a layer's width")
        sums = 2 * width if activation == "maxout" else width
        parameters += sums * (nin + 1)  # a weight for each input, and a bias
        nin = width
    if parameters > saving.MOST_PARAMETERS:
        raise ValueError(
            f"the model has about {parameters:,} parameters, and the limit is "
            f"{saving.MOST_PARAMETERS:,}: if you have the memory, raise "
            "tinygrad_nn.saving.MOST_PARAMETERS"
        )
