"""Neurons, layers of them, and the multi-layer perceptron."""

from collections.abc import Iterable
from typing import Any

from tinygrad_nn import ops
from tinygrad_nn.arguments import Seed, as_list, as_row
from tinygrad_nn.engine import Value
from tinygrad_nn.nn.activation_names import Activation, activation_name, as_activation
from tinygrad_nn.nn.initialisation import Init, initialiser
from tinygrad_nn.nn.module import Module
from tinygrad_nn.ops import Number
from tinygrad_nn.saving import Saveable


class Neuron(Module):
    """activation(w · x + b). A maxout neuron gives the larger of that sum and w_alt · x + b_alt.

    `activation` is a name in ACTIVATIONS or any function from a Value to a Value. `init` is
    "scaled" (normal weights, scaled to the fan-in and the activation) or "uniform" (-1 to 1).
    """

    def __init__(
        self,
        nin: int,
        activation: Activation = "relu",
        init: Init = "scaled",
        seed: Seed = None,
    ) -> None:
        draw = initialiser(init, seed, [nin, 1], [activation])
        self.activation = as_activation(activation)
        self.w, self.b = draw.weights(nin, self.activation), Value(0.0)
        if self.activation == "maxout":
            self.w_alt, self.b_alt = draw.weights(nin, self.activation), Value(0.0)

    def forward(self, x: Iterable[Number]) -> Value:
        x = as_row(x)
        if len(x) != len(self.w):
            hint = (
                " (in a data set, each row is a list, as in [[1, 2]])"
                if len(x) == 1
                else ""
            )
            raise ValueError(f"expected {len(self.w)} inputs, got {len(x)}{hint}")
        z = ops.dot(
            *self.w, *x, self.b
        )  # w[0] * x[0] + w[1] * x[1] + ... + b, as one node
        if self.activation == "maxout":
            z = ops.maximum(z, ops.dot(*self.w_alt, *x, self.b_alt))
        return self.activate(z)

    def activate(self, z: Value) -> Value:
        if callable(self.activation):
            return self.activation(z)
        return (
            z
            if self.activation in ("linear", "maxout")
            else getattr(z, self.activation)()
        )

    def __repr__(self) -> str:
        return f"Neuron({len(self.w)}, {activation_name(self.activation)})"


class Layer(Module):
    """`nout` neurons that read the same inputs. Calling it always gives a list."""

    def __init__(
        self,
        nin: int,
        nout: int,
        activation: Activation = "relu",
        init: Init = "scaled",
        seed: Seed = None,
    ) -> None:
        draw = initialiser(init, seed, [nin, nout], [activation])
        self.neurons = [Neuron(nin, activation, draw) for _ in range(nout)]

    def forward(self, x: Iterable[Number]) -> list[Value]:
        x = as_row(x)
        return [neuron(x) for neuron in self.neurons]

    def __repr__(self) -> str:
        first = self.neurons[0]
        return f"Layer({len(first.w)}, {len(self.neurons)}, {activation_name(first.activation)})"


class MLP(Saveable):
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
        init: Init = "scaled",
        seed: Seed = None,
    ) -> None:
        sizes = [nin, *as_list(nouts, "MLP, for the widths of its layers,")]
        activations = [as_activation(activation)] * (len(sizes) - 2) + [output]
        draw = initialiser(init, seed, sizes, activations)
        self.layers = [
            Layer(sizes[k], sizes[k + 1], f, draw) for k, f in enumerate(activations)
        ]

    def forward(self, x: Iterable[Number]) -> Any:
        """Return the list of outputs, or the bare Value if there is just one."""
        outputs = as_row(x)
        for layer in self.layers:
            outputs = layer(outputs)
        return outputs[0] if len(outputs) == 1 else outputs

    def __repr__(self) -> str:
        return f"MLP({', '.join(map(repr, self.layers))})"


Saveable.classes = MLP, Layer, Neuron  # for MLP.load() to build
