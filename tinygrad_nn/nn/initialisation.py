"""A network's first weights. They are random, so that its neurons learn different things."""

import math
from collections.abc import Sequence
from typing import TypeAlias

from tinygrad_nn.arguments import Seed, generator, positive_count
from tinygrad_nn.engine import Value
from tinygrad_nn.nn.activation_names import Activation, gain_of
from tinygrad_nn.saving import check_size


class Initialiser:
    """Draws all of one model's weights. The model hands it down to its layers and neurons."""

    def __init__(self, kind: str, seed: Seed) -> None:
        if kind not in ("scaled", "uniform"):
            raise ValueError(f"unknown init {kind!r}: use 'scaled' or 'uniform'")
        self.kind, self.random = kind, generator(seed)

    def weights(self, nin: int, activation: Activation) -> list[Value]:
        if self.kind == "uniform":
            return [Value(self.random.uniform(-1, 1)) for _ in range(nin)]
        spread = gain_of(activation) / math.sqrt(
            nin
        )  # a sum of nin terms grows as its root
        return [Value(self.random.normalvariate(0, spread)) for _ in range(nin)]


Init: TypeAlias = str | Initialiser


def initialiser(
    init: Init, seed: Seed, sizes: Sequence[int], activations: Sequence[Activation]
) -> Initialiser:
    """Check a new model's sizes, which are its inputs and then each layer's width."""
    if isinstance(
        init, Initialiser
    ):  # it comes from a larger model, which has been checked
        return init
    if len(sizes) < 2:
        raise ValueError("an MLP needs at least one layer, as in MLP(2, [16, 1])")
    count, nin = 0, positive_count(sizes[0], "the number of inputs")
    for size, activation in zip(sizes[1:], activations, strict=True):
        width = positive_count(size, "a layer's width")
        count += (nin + 1) * width * (2 if activation == "maxout" else 1)
        nin = width
    check_size(count)
    return Initialiser(init, seed)
