"""Neurons, layers of them, and the multi-layer perceptron."""

import math
import operator
import random
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral
from typing import Any, TypeAlias

from . import ops, saving
from .engine import Value
from .functional import as_list, dot, maximum
from .module import Module, label_parameters
from .ops import Number

__all__ = ["ACTIVATIONS", "MLP", "Layer", "Module", "Neuron"]

Activation: TypeAlias = str | Callable[[Value], Value]
Seed: TypeAlias = int | random.Random | None

# Each activation's gain: the initial weights' spread times sqrt(fan-in). It makes up for what
# the activation takes away, so that a signal keeps about its size from layer to layer.
ACTIVATIONS = {
    **dict.fromkeys(["linear", "maxout", "sigmoid", "step"], 1.0),
    "tanh": 5 / 3,
    **dict.fromkeys(["relu", "leaky_relu", "elu", "gelu", "silu", "softplus"], math.sqrt(2)),
}


class Neuron(Module):
    """activation(w · x + b). A maxout neuron gives the larger of that sum and w_alt · x + b_alt.

    `activation` is a name in ACTIVATIONS or any function from a Value to a Value. `init` is
    "scaled" (normal weights, scaled to the fan-in and the activation) or "uniform" (-1 to 1).
    """

    def __init__(
        self, nin: int, activation: Activation = "relu", init: str = "scaled", seed: Seed = None
    ) -> None:
        nin = positive_count(nin, "the number of inputs")
        self.activation = _named(activation)
        rng = generator(seed)
        self.w, self.b = _weights(nin, self.activation, init, rng), Value(0.0)
        if self.activation == "maxout":
            self.w_alt, self.b_alt = _weights(nin, self.activation, init, rng), Value(0.0)

    def __call__(self, x: Iterable[Number]) -> Value:
        x = as_row(x)
        if len(x) != len(self.w):
            hint = " (in a data set, each row is a list, as in [[1, 2]])" if len(x) == 1 else ""
            raise ValueError(f"expected {len(self.w)} inputs, got {len(x)}{hint}")
        z: Value = ops.dot(*self.w, *x, self.b)
        if self.activation == "maxout":
            z = maximum(z, dot(self.w_alt, x, self.b_alt))
        return self.activate(z)

    def activate(self, z: Value) -> Value:
        if callable(self.activation):
            return self.activation(z)
        return z if self.activation in ("linear", "maxout") else getattr(z, self.activation)()

    def __repr__(self) -> str:
        return f"Neuron({len(self.w)}, {activation_name(self.activation)})"


class Layer(Module):
    """`nout` neurons that read the same inputs. Calling it always gives a list."""

    def __init__(
        self,
        nin: int,
        nout: int,
        activation: Activation = "relu",
        init: str = "scaled",
        seed: Seed = None,
    ) -> None:
        rng = generator(seed)
        nout = positive_count(nout, "a layer's width")
        self.neurons = [Neuron(nin, activation, init, rng) for _ in range(nout)]

    def __call__(self, x: Iterable[Number]) -> list[Value]:
        x = as_row(x)
        return [neuron(x) for neuron in self.neurons]

    def __repr__(self) -> str:
        first = self.neurons[0]
        return f"Layer({len(first.w)}, {len(self.neurons)}, {activation_name(first.activation)})"


class MLP(Module):
    """Layers of the given widths, one feeding the next. The last has the `output` activation.

    With a `seed` the weights are reproducible by themselves; without, random.seed() decides.

    >>> MLP(3, [4, 2])
    MLP(Layer(3, 4, relu), Layer(4, 2, linear))
    """

    def __init__(
        self,
        nin: int,
        nouts: Iterable[int],
        activation: Activation = "relu",
        output: Activation = "linear",
        init: str = "scaled",
        seed: Seed = None,
    ) -> None:
        widths = as_list(nouts, "MLP, for the widths of its layers,")
        if not widths:
            raise ValueError("an MLP needs at least one layer, as in MLP(2, [16, 1])")
        rng = generator(seed)
        activations = [_named(activation)] * (len(widths) - 1) + [output]
        shapes = zip([nin, *widths], widths, activations, strict=False)
        self.layers = [Layer(*shape, init, rng) for shape in shapes]

    def __call__(self, x: Iterable[Number]) -> Any:
        """Return the list of outputs, or the bare Value if there is just one."""
        outputs = as_row(x)
        for layer in self.layers:
            outputs = layer(outputs)
        return outputs[0] if len(outputs) == 1 else outputs

    def state_dict(self) -> dict[str, Any]:
        """The weights as nested lists, under the keys of the matching torch.nn.Sequential."""
        return saving.state_dict(self.layers)

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Take the weights of a state dict, ours or PyTorch's. A failed load changes nothing."""
        saving.load_state_dict(self.layers, state)

    def save(self, path: saving.FileName) -> None:
        """Write the architecture and the exact weights as JSON."""
        kinds = {type(part) for layer in self.layers for part in (self, layer, *layer.neurons)}
        in_layers = {p for layer in self.layers for p in layer.parameters()}
        if kinds != {MLP, Layer, Neuron} or in_layers != set(self.parameters()):
            raise TypeError("a file cannot restore a subclass or added parameters: use pickle")
        saving.write(self.layers, path)

    @saving.OnClassOnly
    @staticmethod
    def load(path: saving.FileName) -> "MLP":
        """Read a file that save() wrote."""
        try:
            sizes, activations, state = saving.read(path)
            model = MLP(1, [1], seed=0)
            shapes = zip(sizes, sizes[1:], activations, strict=False)
            model.layers = [Layer(*shape, seed=0) for shape in shapes]
            model.load_state_dict(state)
        except ValueError as error:
            raise ValueError(f"cannot load {path}: {error}") from None
        label_parameters(model)
        return model

    def __repr__(self) -> str:
        return f"MLP({', '.join(map(repr, self.layers))})"


def as_row(x: Iterable[Number] | Value | float) -> list[Number]:
    """Read a model's inputs as a list. A bare number is a row of one."""
    if type(x) is list:
        return x
    return as_list(x, "a model") if isinstance(x, Iterable) else [x]


def activation_name(activation: Activation) -> str:
    name = getattr(activation, "name", getattr(activation, "__name__", type(activation).__name__))
    return activation if isinstance(activation, str) else str(name)


def positive_count(count: object, what: str) -> int:
    if not isinstance(count, Integral) or isinstance(count, bool):
        raise TypeError(f"{what} must be a whole number, got {count!r}")
    if int(count) < 1:
        raise ValueError(f"{what} must be at least 1, got {count}")
    return int(count)


def generator(seed: Seed) -> Any:
    """Give a private source of random numbers for a seed, or the global one for None."""
    if seed is None or seed is random:  # type: ignore[comparison-overlap]
        return random
    return seed if isinstance(seed, random.Random) else random.Random(operator.index(seed))


def _named(activation: Activation) -> Activation:
    """Check an activation. Value.tanh and ops.tanh become "tanh", which has a gain and saves."""
    if callable(activation):
        name = activation_name(activation)
        built_in = activation in (getattr(Value, name, None), getattr(ops, name, None))
        return name if built_in and name in ACTIVATIONS else activation
    if not isinstance(activation, str) or activation not in ACTIVATIONS:
        known = ", ".join(ACTIVATIONS)
        raise ValueError(f"unknown activation {activation!r}: use a function, or one of {known}")
    return activation


def _weights(nin: int, activation: Activation, init: str, rng: random.Random) -> list[Value]:
    if init == "uniform":
        return [Value(rng.uniform(-1, 1)) for _ in range(nin)]
    if init != "scaled":
        raise ValueError(f"unknown init {init!r}: use 'scaled' or 'uniform'")
    gain = ACTIVATIONS[activation] if isinstance(activation, str) else 1.0
    return [Value(rng.normalvariate(0, gain / math.sqrt(nin))) for _ in range(nin)]
