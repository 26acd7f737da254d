"""An MLP's parameters as a state dict: nested lists of floats, under PyTorch's keys."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from tinygrad_nn.engine import Value
from tinygrad_nn.nn.activation_names import ACTIVATIONS
from tinygrad_nn.nn.module import members, named_members
from tinygrad_nn.saving.model_file import Contents, check_length

if TYPE_CHECKING:
    from tinygrad_nn.nn.layers import MLP, Layer

# Like a state dict, but it holds the Values themselves in place of their numbers.
Parameters: TypeAlias = dict[str, Any]


def all_parameters(model: MLP) -> Parameters:
    """Give all of a model's parameters, shaped as in its state dict."""
    return layer_parameters(model) | other_parameters(model)


def layer_parameters(model: MLP) -> Parameters:
    """Give the weights and biases as in torch.nn.Linear: a row for each neuron."""
    parameters: Parameters = {}
    for k, layer in enumerate(model.layers):
        place = 2 * k  # in a torch.nn.Sequential, the odd places hold activations
        neurons = layer.neurons
        parameters[f"{place}.weight"] = [neuron.w for neuron in neurons]
        parameters[f"{place}.bias"] = [neuron.b for neuron in neurons]
        if neurons[0].activation == "maxout":
            parameters[f"{place}.weight_alt"] = [neuron.w_alt for neuron in neurons]
            parameters[f"{place}.bias_alt"] = [neuron.b_alt for neuron in neurons]
    return parameters


def other_parameters(model: MLP) -> Parameters:
    """Give those that are no weight or bias, such as an activation's, by name."""
    in_layers = _flattened(layer_parameters(model))
    others = set(members(model, any_object=True)).difference(in_layers)
    if not others:  # as is usual; naming every weight would take a while
        return {}
    named = named_members(model, any_object=True)
    return {name: x for name, x in named if x in others and x.op is None}


def numbers_in(parameters: Parameters) -> dict[str, Any]:
    """Give the state dict: the same keys and lists, with each Value's number."""
    return {key: _numbers(values) for key, values in parameters.items()}


def assign(parameters: Parameters, state: Mapping[str, Any]) -> None:
    """Set each Value to its number in `state`. If one does not fit, set none."""
    for value, number in _matched(parameters, state):
        value.data = number


def _matched(
    parameters: Parameters, state: Mapping[str, Any]
) -> list[tuple[Value, float]]:
    """Pair each Value with its number in `state`. Raise unless the two fit exactly."""
    if not isinstance(state, Mapping) or set(state) != set(parameters):
        got = list(state) if isinstance(state, Mapping) else type(state).__name__
        raise ValueError(
            f"expected a state dict with the keys {list(parameters)}, got {got}"
        )
    pairs: list[tuple[Value, float]] = []
    for key, values in parameters.items():
        pairs += _paired(values, state[key], key)
    return pairs


def file_contents(model: MLP) -> Contents:
    """Give what a file holds of a model. Raise if that would not restore it."""
    activations = [_activation_of(layer, k) for k, layer in enumerate(model.layers)]
    parameters = layer_parameters(model)
    values = _flattened(parameters)
    if len(set(values)) < len(values):
        raise ValueError(
            "this model shares weights, which a file cannot restore: use pickle"
        )
    state = numbers_in(parameters)
    _matched(parameters, state)  # raises for a NaN, as load() would

    nin = len(model.layers[0].neurons[0].w)
    widths = [len(layer.neurons) for layer in model.layers]
    return Contents([nin, *widths], activations, state, model.feature_names_in_)


def _activation_of(layer: Layer, k: int) -> str:
    """Give the name of the built-in activation that all of layer k's neurons have."""
    name = str(layer.neurons[0].activation)
    is_shared = all(neuron.activation == name for neuron in layer.neurons)
    if name not in ACTIVATIONS or not is_shared:
        raise ValueError(
            f"layer {k} has a custom activation, which a file cannot restore: "
            "keep model.state_dict(), and load it into a model that you build again"
        )
    return name


def _flattened(parameters: Parameters) -> list[Value]:
    """List all the Values in what layer_parameters() gave."""
    values: list[Value] = []
    for rows in parameters.values():
        for row in rows:
            values += [row] if isinstance(row, Value) else row
    return values


def _numbers(values: Any) -> Any:
    """Give a Value's number, or the numbers of a list of them in the same shape."""
    if isinstance(values, Value):
        return values.data
    return [_numbers(item) for item in values]


def _paired(values: Any, numbers: Any, where: str) -> Iterator[tuple[Value, float]]:
    """Yield each Value with the finite number at the same place in `numbers`."""
    if hasattr(numbers, "tolist"):  # a tensor or an array
        numbers = numbers.tolist()
    if not isinstance(values, Value):
        check_length(numbers, len(values), where)
        for i, item in enumerate(values):
            yield from _paired(item, numbers[i], f"{where}[{i}]")
    elif type(numbers) in (int, float) and abs(numbers) <= sys.float_info.max:
        yield values, numbers
    else:
        raise ValueError(f"{where} is {numbers!r:.40}, not a finite number")
