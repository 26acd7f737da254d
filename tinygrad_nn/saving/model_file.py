"""The JSON file that holds an MLP. It has a version, so that later releases open it."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from tinygrad_nn import saving
from tinygrad_nn.saving.files import FileName, write_file

FORMAT = "tinygrad_nn.MLP"
VERSION = 1

Model = TypeVar("Model")


class Contents(NamedTuple):
    """What a file says of a model."""

    sizes: list[int]  # the number of inputs, and then each layer's width
    activations: list[str]  # one for each layer
    state: dict[str, Any]  # the state dict
    columns: list[str] | None  # the inputs' names, if it was trained on a data frame


def write(path: FileName, contents: Contents) -> None:
    """Write a model's file, unless read() would refuse it."""
    record = {"format": FORMAT, "version": VERSION, **contents._asdict()}
    if contents.columns is None:
        del record["columns"]
    try:
        _checked_contents(record)
    except ValueError as error:
        raise ValueError(
            f"a file cannot restore this model ({error}): use pickle"
        ) from None
    text = json.dumps(record).encode() + b"\n"
    if len(text) > saving.MOST_BYTES:
        raise ValueError(
            f"a model file holds at most {saving.MOST_BYTES:,} bytes, not {len(text):,}"
        )
    write_file(path, text)


def read(path: FileName) -> Contents:
    """Give a file's contents, or raise ValueError with what is wrong with it."""
    file = Path(path).expanduser()
    if file.stat().st_size > saving.MOST_BYTES:
        raise ValueError(f"a model file holds at most {saving.MOST_BYTES:,} bytes")
    try:
        record = json.loads(file.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is cut short, or is not JSON ({error})") from None
    return _checked_contents(record)


def _checked_contents(record: Any) -> Contents:
    """Give the Contents of a file's JSON, if its sizes are those of its weights.

    So a file cannot ask for a model that is larger than the file is.
    """
    _check_format(record)
    sizes = record.get("sizes")
    activations = record.get("activations")
    state = record.get("state")
    columns = record.get("columns")

    has_sizes = isinstance(sizes, list) and len(sizes) >= 2
    if not (has_sizes and isinstance(activations, list) and isinstance(state, dict)):
        raise ValueError("its sizes, activations or state are missing")
    if any(type(size) is not int or size < 1 for size in sizes):
        raise ValueError("its sizes are not all whole numbers above 0")
    check_length(activations, len(sizes) - 1, "activations")
    for k in range(len(activations)):
        key = f"{2 * k}.weight"
        check_length(state.get(key), sizes[k + 1], key)
        for i, row in enumerate(state[key]):
            check_length(row, sizes[k], f"{key}[{i}]")
    if columns is not None:
        check_length(columns, sizes[0], "columns")
        columns = [str(column) for column in columns]
    return Contents(sizes, activations, state, columns)


def _check_format(record: object) -> None:
    """Raise unless this is a model's file, of the version that this release reads."""
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise ValueError("it was not written by MLP.save")
    version = record.get("version")
    if version != VERSION:
        message = f"it has format version {version!r:.20}; this release reads {VERSION}"
        if type(version) is int and version > VERSION:
            message += ": upgrade tinygrad_nn"
        raise ValueError(message)


def check_length(entries: object, length: int, where: str) -> None:
    """Raise ValueError, naming `where`, unless `entries` is a list of that length."""
    if not isinstance(entries, list | tuple):
        raise ValueError(f"{where} should have {length} entries, got {entries!r:.40}")
    if len(entries) != length:
        raise ValueError(f"{where} should have {length} entries, got {len(entries)}")


class OnlyOnTheClass(Generic[Model]):
    """A decorator that allows MLP.load(path), and refuses model.load(path).

    The second would look as if it changed `model`, and would not.
    """

    def __init__(self, load: Callable[[FileName], Model]) -> None:
        self._load = load

    def __get__(self, model: object, cls: type) -> Callable[[FileName], Model]:
        """Give the function. Python passes None as `model` if it is asked of `cls`."""
        if model is not None:
            raise AttributeError(
                "load returns a new model: write model = MLP.load(path)"
            )
        return self._load
