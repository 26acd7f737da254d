"""Neurons, layers of them, and the multi-layer perceptron."""

import math
import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from . import ops, saving
from .engine import Value
from .functional import dot, maximum
from .module import Module, label_parameters, parts
from .ops import Number
from .shortcuts import weighted_sum
from .support.arguments import Seed, as_list, as_row, generator, positive_count

__all__ = ["ACTIVATIONS", "MLP", "Layer", "Module", "Neuron"]

Activation: TypeAlias = str | Callable[[Value], Value]

# Each activation's gain: the initial weights' spread times sqrt(fan-in).
ACTIVATIONS = {"linear": 1.0, "maxout": 1.0}
ACTIVATIONS |= {name: op.gain for name, op in ops.PRIMITIVES.items() if op.gain}


class Neuron(Module):
    """activation(w · x + b). A maxout neuron gives the larger of that sum and w_alt · x + b_alt.

    `activation` is a name in ACTIVATIONS or any function from a Value to a Value. `init` is
    "scaled" (normal weights, scaled to the fan-in and the activation) or "uniform" (-1 to 1).
    """

    def __init__(
        self, nin: int, activation: Activation = "relu", init: str = "scaled", seed: Seed = None
    ) -> None:
        nin, _ = _checked_sizes([nin, 1], [activation])
        self.activation = _named(activation)
        rng = generator(seed)
        self.w, self.b = _weights(nin, self.activation, init, rng), Value(0.0)
        if self.activation == "maxout":
            self.w_alt, self.b_alt = _weights(nin, self.activation, init, rng), Value(0.0)

    def forward(self, x: Iterable[Number]) -> Value:
        x = as_row(x)
        if len(x) != len(self.w):
            hint = " (in a data set, each row is a list, as in [[1, 2]])" if len(x) == 1 else ""
            raise ValueError(f"expected {len(self.w)} inputs, got {len(x)}{hint}")
        z: Value = weighted_sum(self.w, x, self.b)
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
        nin, nout = _checked_sizes([nin, nout], [activation])
        self.neurons = [Neuron(nin, activation, init, rng) for _ in range(nout)]

    def forward(self, x: Iterable[Number]) -> list[Value]:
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
        shapes = zip(_checked_sizes([nin, *widths], activations), widths, activations, strict=False)
        self.layers = [Layer(*shape, init, rng) for shape in shapes]

    def forward(self, x: Iterable[Number]) -> Any:
        """Return the list of outputs, or the bare Value if there is just one."""
        outputs = as_row(x)
        for layer in self.layers:
            outputs = layer(outputs)
        return outputs[0] if len(outputs) == 1 else outputs

    def state_dict(self) -> dict[str, Any]:
        """The weights as nested lists, under the keys of the matching torch.nn.Sequential."""
        return saving.numbers_of(self._by_key())

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Take the weights of a state dict, ours or PyTorch's. A failed load changes nothing."""
        saving.assign(self._by_key(), state)

    def save(self, path: saving.FileName) -> None:
        """Write the architecture and the exact weights as JSON."""
        kinds = {type(part) for layer in self.layers for part in (self, layer, *layer.neurons)}
        activations = [str(layer.neurons[0].activation) for layer in self.layers]
        for k, (layer, name) in enumerate(zip(self.layers, activations, strict=True)):
            if name not in ACTIVATIONS or any(n.activation != name for n in layer.neurons):
                raise ValueError(
                    f"layer {k} has a custom activation, which a file cannot restore: "
                    "keep model.state_dict(), and load it into a model that you build again"
                )
        weights = self._weights()
        if kinds != {MLP, Layer, Neuron} or self._by_key().keys() != weights.keys():
            raise TypeError("a file cannot restore a subclass or added parameters: use pickle")
        if len(set(listed := _flat(weights))) < len(listed):
            raise ValueError("this model shares weights, which a file cannot restore: use pickle")
        saving.check(weights, state := saving.numbers_of(weights))
        sizes = [len(self.layers[0].neurons[0].w), *(len(layer.neurons) for layer in self.layers)]
        saving.write(path, saving.Contents(sizes, activations, state, self.feature_names_in_))

    def _by_key(self) -> dict[str, Any]:
        """The weights, and then any other parameter, such as an activation's, by its path."""
        weights = self._weights()
        listed = set(_flat(weights))
        return weights | {path: x for path, x in parts(self, any_object=True) if x not in listed}

    def _weights(self) -> dict[str, Any]:
        """Shaped as in torch.nn.Linear: a row of weights for each neuron."""
        weights = {}
        for k, layer in enumerate(self.layers):
            names = {"weight": "w", "bias": "b"}
            if layer.neurons[0].activation == "maxout":
                names |= {"weight_alt": "w_alt", "bias_alt": "b_alt"}
            for theirs, ours in names.items():  # in a Sequential, odd places hold activations
                weights[f"{2 * k}.{theirs}"] = [getattr(n, ours) for n in layer.neurons]
        return weights

    @saving.OnClassOnly
    @staticmethod
    def load(path: saving.FileName) -> "MLP":
        """Read a file that save() wrote."""
        try:
            sizes, activations, state, columns = saving.read(path)
            _checked_sizes(sizes, activations)
            model = MLP(1, [1], seed=0)
            shapes = zip(sizes, sizes[1:], activations, strict=False)
            model.layers = [Layer(*shape, seed=0) for shape in shapes]
            model.load_state_dict(state)
        except ValueError as error:
            raise ValueError(f"cannot load {path}: {error}") from None
        label_parameters(model)
        model.feature_names_in_ = columns
        return model

    def __repr__(self) -> str:
        return f"MLP({', '.join(map(repr, self.layers))})"


def _flat(weights: Mapping[str, Any]) -> list[Value]:
    return [x for rows in weights.values() for row in rows for x in as_row(row)]


def _checked_sizes(sizes: Sequence[int], activations: Sequence[Activation]) -> list[int]:
    """The inputs, then each width."""
    sizes = [
        positive_count(n, "a layer's width" if k else "the number of inputs")
        for k, n in enumerate(sizes)
    ]
    shapes = zip(sizes, sizes[1:], activations, strict=False)
    count = sum((nin + 1) * nout * (2 if kind == "maxout" else 1) for nin, nout, kind in shapes)
    saving.check_size(count)
    return sizes


def activation_name(activation: Activation) -> str:
    name = getattr(activation, "name", getattr(activation, "__name__", type(activation).__name__))
    return activation if isinstance(activation, str) else str(name)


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
    named = isinstance(activation, str)
    gain = ACTIVATIONS[str(activation)] if named else getattr(activation, "gain", None) or 1.0
    return [Value(rng.normalvariate(0, gain / math.sqrt(nin))) for _ in range(nin)]
