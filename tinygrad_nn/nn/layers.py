"""Neurons, layers of them, and the multi-layer perceptron."""

from collections.abc import Iterable, Mapping
from typing import Any

from tinygrad_nn import ops
from tinygrad_nn.arguments import Seed, as_list, as_row
from tinygrad_nn.engine import Value
from tinygrad_nn.nn import state_dicts
from tinygrad_nn.nn.activation_names import Activation, activation_name, as_activation
from tinygrad_nn.nn.initialisation import Init, Zeros, checked_initialiser
from tinygrad_nn.nn.module import Module, label_parameters
from tinygrad_nn.ops import Number
from tinygrad_nn.saving import model_file
from tinygrad_nn.saving.files import FileName


class Neuron(Module):
    """activation(w · x + b), for a row x of `nin` inputs.

    `activation` is a name in ACTIVATIONS, or any function from a Value to a Value.
    A "maxout" neuron has a second set of weights, and gives the larger of two sums.

    `init` says how the first weights are drawn: "scaled" or "uniform".
    """

    def __init__(
        self,
        nin: int,
        activation: Activation = "relu",
        init: Init = "scaled",
        seed: Seed = None,
    ) -> None:
        initialiser = checked_initialiser(
            init, seed, nin, widths=[1], activations=[activation]
        )
        self.activation = as_activation(activation)
        self.w = initialiser.weights(nin, self.activation)
        self.b = Value(0.0)
        if self.activation == "maxout":
            self.w_alt = initialiser.weights(nin, self.activation)
            self.b_alt = Value(0.0)

    def forward(self, x: Iterable[Number]) -> Value:
        """Give the neuron's output for one row of inputs."""
        x = as_row(x)
        if len(x) != len(self.w):
            raise _wrong_length(len(self.w), len(x))
        z = ops.dot(*self.w, *x, self.b)  # w[0] * x[0] + w[1] * x[1] + ... + b
        if self.activation == "maxout":
            z_alt = ops.dot(*self.w_alt, *x, self.b_alt)
            z = ops.maximum(z, z_alt)
        return self.activate(z)

    def activate(self, z: Value) -> Value:
        """Give the activation of the weighted sum `z`."""
        if callable(self.activation):
            return self.activation(z)
        if self.activation in ("linear", "maxout"):
            return z
        output: Value = getattr(z, self.activation)()  # z.relu(), z.tanh(), ...
        return output

    def __repr__(self) -> str:
        return f"Neuron({len(self.w)}, {activation_name(self.activation)})"


class Layer(Module):
    """`nout` neurons, side by side, which all read the same `nin` inputs."""

    def __init__(
        self,
        nin: int,
        nout: int,
        activation: Activation = "relu",
        init: Init = "scaled",
        seed: Seed = None,
    ) -> None:
        initialiser = checked_initialiser(
            init, seed, nin, widths=[nout], activations=[activation]
        )
        self.neurons = [Neuron(nin, activation, initialiser) for _ in range(nout)]

    def forward(self, x: Iterable[Number]) -> list[Value]:
        """Give a list of the neurons' outputs, even if there is only one."""
        x = as_row(x)
        return [neuron(x) for neuron in self.neurons]

    def __repr__(self) -> str:
        first = self.neurons[0]
        activation = activation_name(first.activation)
        return f"Layer({len(first.w)}, {len(self.neurons)}, {activation})"


class MLP(Module):
    """A multi-layer perceptron: layers of the widths in `nouts`, each feeding the next.

    The last layer has the `output` activation, and all others have `activation`. A
    `seed` gives the same first weights each time. Without one, random.seed() decides.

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
        nouts = as_list(nouts, "MLP, for the widths of its layers,")
        hidden_layers = len(nouts) - 1
        activations = [as_activation(activation)] * hidden_layers + [output]
        initialiser = checked_initialiser(init, seed, nin, nouts, activations)
        self.layers = _stack_layers(nin, nouts, activations, initialiser)

    def forward(self, x: Iterable[Number]) -> Any:
        """Give the list of outputs, or just the Value if there is only one."""
        x = as_row(x)
        for layer in self.layers:
            x = layer(x)
        if len(x) == 1:
            return x[0]
        return x

    def __repr__(self) -> str:
        layers = ", ".join(repr(layer) for layer in self.layers)
        return f"MLP({layers})"

    # Saving and loading

    def state_dict(self) -> dict[str, Any]:
        """Give the parameters as nested lists of floats, under PyTorch's keys."""
        return state_dicts.numbers_in(state_dicts.all_parameters(self))

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Set the parameters from a state dict, ours or PyTorch's: all, or none."""
        state_dicts.assign(state_dicts.all_parameters(self), state)

    def save(self, path: FileName) -> None:
        """Write the sizes, the activations and the exact weights to a JSON file."""
        contents = state_dicts.file_contents(self)
        classes: set[type] = {type(self)}
        for layer in self.layers:
            classes.add(type(layer))
            classes.update(type(neuron) for neuron in layer.neurons)
        if classes != {MLP, Layer, Neuron} or state_dicts.other_parameters(self):
            raise TypeError(
                "a file cannot restore a subclass or added parameters: use pickle"
            )
        model_file.write(path, contents)

    @model_file.OnlyOnTheClass
    @staticmethod
    def load(path: FileName) -> "MLP":
        """Give a new MLP, from a file that save() wrote."""
        try:
            contents = model_file.read(path)
            nin, *nouts = contents.sizes
            model = MLP.__new__(MLP)  # an empty one: a file may mix any activations
            model.layers = _stack_layers(nin, nouts, contents.activations, Zeros())
            state_dicts.assign(state_dicts.layer_parameters(model), contents.state)
        except ValueError as error:
            raise ValueError(f"cannot load {path}: {error}") from None
        label_parameters(model)
        model.feature_names_in_ = contents.columns
        return model


def _stack_layers(
    nin: int, nouts: Iterable[int], activations: Iterable[Activation], init: Init
) -> list[Layer]:
    """Give a Layer for each width. Each takes the outputs of the one before it."""
    layers = []
    for nout, activation in zip(nouts, activations, strict=True):
        layers.append(Layer(nin, nout, activation, init))
        nin = nout
    return layers


def _wrong_length(expected: int, got: int) -> ValueError:
    """Give the error for a row that has too few or too many inputs."""
    message = f"expected {expected} inputs, got {got}"
    if got == 1:
        message += " (in a data set, each row is a list, as in [[1, 2]])"
    return ValueError(message)
