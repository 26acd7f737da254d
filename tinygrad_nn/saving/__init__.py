"""An MLP's weights as plain data: in a versioned JSON file, or under PyTorch's keys."""

import json
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeVar

from tinygrad_nn.arguments import as_row
from tinygrad_nn.engine import Value
from tinygrad_nn.nn.activation_names import ACTIVATIONS, as_activation
from tinygrad_nn.nn.module import Module, label_parameters, members
from tinygrad_nn.saving.files import FileName, write_file

FORMAT, VERSION = "tinygrad_nn.MLP", 1
MOST_BYTES = 256_000_000
MOST_PARAMETERS = 4_000_000  # of a new model; each takes about 450 bytes of memory

Model = TypeVar("Model")
Weights = dict[str, Any]  # under each key, a list of Values or a list of such lists


def check_size(parameters: int) -> None:
    """Refuse at once a new model that would take minutes to build, and then fill the memory."""
    if parameters > MOST_PARAMETERS:
        raise ValueError(
            f"the model has about {parameters:,} parameters, and the limit is {MOST_PARAMETERS:,}: "
            "if you have the memory, raise tinygrad_nn.saving.MOST_PARAMETERS"
        )


class _OnClassOnly:
    """Guards MLP.load: `model.load(path)` would look as if it changed `model`, and would not."""

    def __init__(self, load: Callable[[FileName], Any]) -> None:
        self._load = load

    def __get__(self, model: object, owner: type[Model]) -> Callable[[FileName], Model]:
        if model is not None:
            raise AttributeError(
                "load returns a new model: write model = MLP.load(path)"
            )
        return self._load


class Saveable(Module):
    """The base of MLP, which gives it save, load and a state dict."""

    classes: ClassVar[tuple[type, type, type]]  # MLP, Layer and Neuron
    layers: list[Any]

    def state_dict(self) -> dict[str, Any]:
        """The weights as nested lists, under the keys of the matching torch.nn.Sequential."""
        return _numbers(self._weights() | self._other_parameters())

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Take the weights of a state dict, ours or PyTorch's. A failed load changes nothing."""
        for value, number in _matched(
            self._weights() | self._other_parameters(), state
        ):
            value.data = number

    def save(self, path: FileName) -> None:
        """Write the architecture and the exact weights as JSON."""
        activations = [str(layer.neurons[0].activation) for layer in self.layers]
        for k, (layer, name) in enumerate(zip(self.layers, activations, strict=True)):
            if name not in ACTIVATIONS or any(
                n.activation != name for n in layer.neurons
            ):
                raise ValueError(
                    f"layer {k} has a custom activation, which a file cannot restore: "
                    "keep model.state_dict(), and load it into a model that you build again"
                )
        kinds = {
            type(x) for layer in self.layers for x in (self, layer, *layer.neurons)
        }
        if kinds != set(self.classes) or self._other_parameters():
            raise TypeError(
                "a file cannot restore a subclass or added parameters: use pickle"
            )
        weights = self._weights()
        state = _numbers(weights)
        listed = [value for value, _ in _matched(weights, state)]
        if len(set(listed)) < len(listed):
            raise ValueError(
                "this model shares weights, which a file cannot restore: use pickle"
            )
        sizes = [
            len(self.layers[0].neurons[0].w),
            *(len(layer.neurons) for layer in self.layers),
        ]
        _write(path, _Contents(sizes, activations, state, self.feature_names_in_))

    @_OnClassOnly
    @staticmethod
    def load(path: FileName) -> Any:
        """Read a file that save() wrote, and return its MLP."""
        try:
            sizes, activations, state, columns = _read(path)
            model = _blank_model(sizes, activations)
            for value, number in _matched(model._weights(), state):
                value.data = number
        except ValueError as error:
            raise ValueError(f"cannot load {path}: {error}") from None
        label_parameters(model)
        model.feature_names_in_ = columns
        return model

    def _weights(self) -> Weights:
        """Shaped as in torch.nn.Linear: a row of weights for each neuron."""
        weights = {}
        for k, layer in enumerate(self.layers):
            for ours, theirs in _keys(layer.neurons[0].activation).items():
                # In a Sequential, odd places hold activations.
                weights[f"{2 * k}.{theirs}"] = [getattr(n, ours) for n in layer.neurons]
        return weights

    def _other_parameters(self) -> dict[str, Value]:
        """Those that are no layer's weight or bias, such as an activation's, by their paths."""
        rows = [row for rows in self._weights().values() for row in rows]
        found = dict(members(self, any_object=True, skip=rows))
        listed = {x for row in rows for x in as_row(row)} if found else set()
        leaves = (
            (path, x) for path, x in found.items() if isinstance(x, Value) and not x.op
        )
        return {path: x for path, x in leaves if x not in listed}


def _keys(activation: object) -> dict[str, str]:
    """A neuron's attributes, and PyTorch's names for them."""
    second_sum = (
        {"w_alt": "weight_alt", "b_alt": "bias_alt"} if activation == "maxout" else {}
    )
    return {"w": "weight", "b": "bias"} | second_sum


def _blank_model(sizes: list[int], activations: list[str]) -> Saveable:
    """An MLP of zeros. As pickle does, this runs no __init__, so nothing random is drawn."""
    mlp, layer, neuron = Saveable.classes

    def make(kind: type, **attributes: object) -> Any:
        module: object = object.__new__(kind)
        vars(module).update(attributes)
        return module

    def make_neuron(nin: int, activation: str) -> Any:
        weights = {
            name: [Value(0.0) for _ in range(nin)]
            if name.startswith("w")
            else Value(0.0)
            for name in _keys(activation)
        }
        return make(neuron, activation=as_activation(activation), **weights)

    layers = [
        make(layer, neurons=[make_neuron(nin, activation) for _ in range(nout)])
        for nin, nout, activation in zip(sizes, sizes[1:], activations, strict=False)
    ]
    model: Saveable = make(mlp, layers=layers)
    return model


def _numbers(weights: Weights) -> dict[str, Any]:
    def numbers(values: Any) -> Any:
        return (
            values.data if isinstance(values, Value) else [numbers(x) for x in values]
        )

    return {key: numbers(values) for key, values in weights.items()}


def _matched(wanted: Weights, state: Mapping[str, Any]) -> list[tuple[Value, float]]:
    """Pair each Value in `wanted` with a finite number in `state`, which must hold nothing more."""
    if not isinstance(state, Mapping) or set(state) != set(wanted):
        got = list(state) if isinstance(state, Mapping) else type(state).__name__
        raise ValueError(
            f"expected a state dict with the keys {list(wanted)}, got {got}"
        )
    return [
        pair
        for key, values in wanted.items()
        for pair in _paired(values, state[key], key)
    ]


def _paired(values: Any, numbers: Any, where: str) -> Iterator[tuple[Value, float]]:
    if hasattr(numbers, "tolist"):  # a tensor or an array
        numbers = numbers.tolist()
    if not isinstance(values, Value):
        _check_length(numbers, len(values), where)
        for i, x in enumerate(values):
            yield from _paired(x, numbers[i], f"{where}[{i}]")
    elif type(numbers) in (int, float) and abs(numbers) <= sys.float_info.max:
        yield values, numbers
    else:
        raise ValueError(f"{where} is {numbers!r:.40}, not a finite number")


def _check_length(numbers: Any, length: int, where: str) -> None:
    if not isinstance(numbers, list | tuple) or len(numbers) != length:
        got = len(numbers) if isinstance(numbers, list | tuple) else f"{numbers!r:.40}"
        raise ValueError(f"{where} should have {length} entries, got {got}")


class _Contents(NamedTuple):
    sizes: list[int]
    activations: list[str]
    state: dict[str, Any]
    columns: list[str] | None


def _write(path: FileName, contents: _Contents) -> None:
    record = {"format": FORMAT, "version": VERSION, **contents._asdict()}
    if contents.columns is None:
        del record["columns"]
    try:
        _checked(record)  # never replace a good file with one that load() would refuse
    except ValueError as error:
        raise ValueError(
            f"a file cannot restore this model ({error}): use pickle"
        ) from None
    content = json.dumps(record).encode() + b"\n"
    if len(content) > MOST_BYTES:
        raise ValueError(
            f"a model file holds at most {MOST_BYTES:,} bytes, not {len(content):,}"
        )
    write_file(path, content)


def _read(path: FileName) -> _Contents:
    file = Path(path).expanduser()
    if file.stat().st_size > MOST_BYTES:
        raise ValueError(f"a model file holds at most {MOST_BYTES:,} bytes")
    try:
        record = json.loads(file.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is cut short, or is not JSON ({error})") from None
    return _checked(record)


def _checked(record: object) -> _Contents:
    """The sizes that this returns are those of the weights, so they are safe to build from."""
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise ValueError("it was not written by MLP.save")
    if (version := record.get("version")) != VERSION:
        advice = (
            ": upgrade tinygrad_nn"
            if type(version) is int and version > VERSION
            else ""
        )
        raise ValueError(
            f"it has format version {version!r:.20}; this release reads {VERSION}{advice}"
        )
    match record:
        case {
            "sizes": [_, _, *_] as sizes,
            "activations": [*activations],
            "state": dict(state),
        }:
            if any(type(size) is not int or size < 1 for size in sizes):
                raise ValueError("its sizes are not all whole numbers above 0")
            _check_length(activations, len(sizes) - 1, "activations")
            for k in range(len(activations)):
                key = f"{2 * k}.weight"
                _check_length(state.get(key), sizes[k + 1], key)
                for i, row in enumerate(state[key]):
                    _check_length(row, sizes[k], f"{key}[{i}]")
            if (columns := record.get("columns")) is not None:
                _check_length(columns, sizes[0], "columns")
                columns = [*map(str, columns)]
            return _Contents(list(sizes), activations, state, columns)
    raise ValueError("its sizes, activations or state are missing")
