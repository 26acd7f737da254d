"""An MLP's weights as plain data: in a versioned JSON file, or under PyTorch's keys."""

from __future__ import annotations

import json
import math
import os
import shutil
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from .engine import Value

if TYPE_CHECKING:
    from .nn import Layer

FORMAT, VERSION = "tinygrad_nn.MLP", 1
MOST_BYTES = 256_000_000

FileName = str | os.PathLike[str]
Loader = TypeVar("Loader")


class OnClassOnly(Generic[Loader]):
    """Guards MLP.load: `model.load(path)` would look as if it changed `model`, and would not."""

    def __init__(self, load: Loader) -> None:
        self._load = load

    def __get__(self, model: object, owner: type) -> Loader:
        if model is not None:
            raise AttributeError("load returns a new model: write model = MLP.load(path)")
        return self._load


def _values(layer: Layer) -> dict[str, Any]:
    """A layer's parameters, shaped as in torch.nn.Linear: a row of weights for each neuron."""
    neurons = layer.neurons
    values = {"weight": [n.w for n in neurons], "bias": [n.b for n in neurons]}
    if neurons[0].activation == "maxout":
        values |= {"weight_alt": [n.w_alt for n in neurons], "bias_alt": [n.b_alt for n in neurons]}
    return values


def _by_torch_key(layers: Sequence[Layer]) -> dict[str, Any]:
    # In a Sequential, every other module is an activation.
    return {
        f"{2 * k}.{name}": x for k, layer in enumerate(layers) for name, x in _values(layer).items()
    }


def _numbers(values: Any) -> Any:
    return float(values.data) if isinstance(values, Value) else [_numbers(x) for x in values]


def state_dict(layers: Sequence[Layer]) -> dict[str, Any]:
    return {key: _numbers(values) for key, values in _by_torch_key(layers).items()}


def load_state_dict(layers: Sequence[Layer], state: Mapping[str, Any]) -> None:
    """Check every key, size and number first, so that a failed load changes nothing."""
    wanted = _by_torch_key(layers)
    if not isinstance(state, Mapping) or set(state) != set(wanted):
        got = list(state) if isinstance(state, Mapping) else type(state).__name__
        raise ValueError(f"expected a state dict with the keys {list(wanted)}, got {got}")
    pairs = [pair for key, values in wanted.items() for pair in _paired(values, state[key], key)]
    for value, number in pairs:
        value.data = number


def _paired(values: Any, numbers: Any, where: str) -> list[tuple[Value, float]]:
    if hasattr(numbers, "tolist"):  # a tensor or an array
        numbers = numbers.tolist()
    if isinstance(values, Value):
        if type(numbers) not in (int, float) or not abs(numbers) <= math.nextafter(math.inf, 0):
            raise ValueError(f"{where} is {numbers!r:.40}, not a finite number")
        return [(values, float(numbers))]
    _check_length(numbers, len(values), where)
    return [pair for i, x in enumerate(values) for pair in _paired(x, numbers[i], f"{where}[{i}]")]


def _check_length(numbers: Any, length: int, where: str) -> None:
    if not isinstance(numbers, list | tuple) or len(numbers) != length:
        got = len(numbers) if isinstance(numbers, list | tuple) else f"{numbers!r:.40}"
        raise ValueError(f"{where} should have {length} entries, got {got}")


def write(layers: Sequence[Layer], path: FileName) -> None:
    for k, layer in enumerate(layers):
        activation = layer.neurons[0].activation
        if callable(activation) or any(n.activation != activation for n in layer.neurons):
            raise ValueError(
                f"layer {k} has a custom activation, which a file cannot restore: "
                "keep model.state_dict(), and load it into a model that you build again"
            )
    state = state_dict(layers)
    owners = [
        value
        for key, x in _by_torch_key(layers).items()
        for value, _ in _paired(x, state[key], key)
    ]
    if len(set(owners)) < len(owners):
        raise ValueError("this model shares weights, which a file cannot restore: use pickle")
    record = {
        "format": FORMAT,
        "version": VERSION,
        "sizes": [len(layers[0].neurons[0].w), *(len(layer.neurons) for layer in layers)],
        "activations": [layer.neurons[0].activation for layer in layers],
        "state": state,
    }
    content = json.dumps(record).encode() + b"\n"
    if len(content) > MOST_BYTES:
        raise ValueError(f"a model file holds at most {MOST_BYTES:,} bytes, not {len(content):,}")
    _replace(Path(path).resolve(), content)


def _replace(path: Path, content: bytes) -> None:
    """Write beside the file and then rename, so that a failure leaves the old file whole."""
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        os.replace(draft, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def read(path: FileName) -> tuple[list[int], list[str], dict[str, Any]]:
    """Return a file's sizes, activations and state. The sizes are safe to build a model from."""
    if os.path.getsize(path) > MOST_BYTES:
        raise ValueError(f"a model file holds at most {MOST_BYTES:,} bytes")
    try:
        record = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is cut short, or is not JSON ({error})") from None
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise ValueError("it was not written by MLP.save")
    if (version := record.get("version")) != VERSION:
        advice = ": upgrade tinygrad_nn" if type(version) is int and version > VERSION else ""
        raise ValueError(
            f"it has format version {version!r:.20}; this release reads {VERSION}{advice}"
        )
    match record:
        case {"sizes": [_, _, *_] as sizes, "activations": [*activations], "state": dict(state)}:
            if any(type(size) is not int for size in sizes):
                raise ValueError("its sizes are not all whole numbers")
            _check_length(activations, len(sizes) - 1, "activations")
            for k in range(len(activations)):
                key = f"{2 * k}.weight"
                _check_length(state.get(key), sizes[k + 1], key)
                for i, row in enumerate(state[key]):
                    _check_length(row, sizes[k], f"{key}[{i}]")
            return list(sizes), activations, state
    raise ValueError("its sizes, activations or state are missing")
