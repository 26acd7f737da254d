"""An MLP's weights as plain data: in a versioned JSON file, or under PyTorch's keys."""

import json
import os
import shutil
import sys
import uuid
from collections import deque
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from .engine import Value

FORMAT, VERSION = "tinygrad_nn.MLP", 1
MOST_BYTES = 256_000_000
MOST_PARAMETERS = 4_000_000  # each takes about 450 bytes of memory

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


def check_size(parameters: int) -> None:
    """Refuse at once a model that would take minutes to build, and then fill the memory."""
    if parameters > MOST_PARAMETERS:
        raise ValueError(
            f"the model has about {parameters:,} parameters, and the limit is {MOST_PARAMETERS:,}: "
            "if you have the memory, raise tinygrad_nn.saving.MOST_PARAMETERS"
        )


def _numbers(values: Any) -> Any:
    return values.data if isinstance(values, Value) else [_numbers(x) for x in values]


def numbers_of(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Turn nested lists of Values into a state dict."""
    return {key: _numbers(values) for key, values in parameters.items()}


def check(wanted: Mapping[str, Any], state: Mapping[str, Any]) -> None:
    """Require a finite number in `state` for each Value in `wanted`, and nothing more."""
    if not isinstance(state, Mapping) or set(state) != set(wanted):
        got = list(state) if isinstance(state, Mapping) else type(state).__name__
        raise ValueError(f"expected a state dict with the keys {list(wanted)}, got {got}")
    for key, values in wanted.items():
        deque(_paired(values, state[key], key), maxlen=0)


def assign(wanted: Mapping[str, Any], state: Mapping[str, Any]) -> None:
    check(wanted, state)  # first, so that a failed load changes nothing
    for key, values in wanted.items():
        for value, number in _paired(values, state[key], key):
            value.data = number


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


class Contents(NamedTuple):
    sizes: list[int]
    activations: list[str]
    state: dict[str, Any]
    columns: list[str] | None


def write(path: FileName, contents: Contents) -> None:
    record = {"format": FORMAT, "version": VERSION, **contents._asdict()}
    if contents.columns is None:
        del record["columns"]
    try:
        _checked(record)  # never replace a good file with one that read() would refuse
    except ValueError as error:
        raise ValueError(f"a file cannot restore this model ({error}): use pickle") from None
    content = json.dumps(record).encode() + b"\n"
    if len(content) > MOST_BYTES:
        raise ValueError(f"a model file holds at most {MOST_BYTES:,} bytes, not {len(content):,}")
    _replace(Path(path).expanduser().resolve(), content)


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


def read(path: FileName) -> Contents:
    file = Path(path).expanduser()
    if file.stat().st_size > MOST_BYTES:
        raise ValueError(f"a model file holds at most {MOST_BYTES:,} bytes")
    content = file.read_bytes()
    check_size(content.count(b",") * 99 // 100)  # a comma follows each number, and little else
    try:
        record = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is cut short, or is not JSON ({error})") from None
    return _checked(record)


def _checked(record: object) -> Contents:
    """The sizes that this returns are those of the weights, so they are safe to build from."""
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
            if (columns := record.get("columns")) is not None:
                _check_length(columns, sizes[0], "columns")
                columns = [*map(str, columns)]
            return Contents(list(sizes), activations, state, columns)
    raise ValueError("its sizes, activations or state are missing")
