"""Read a function's arguments: their names, and the numbers in them.

The numbers may be in lists, dicts, arrays and any other objects.
"""

import inspect
import itertools
from collections.abc import Callable, Iterable
from contextlib import suppress
from numbers import Integral, Number
from typing import Any

from tinygrad_nn.arguments import as_list
from tinygrad_nn.engine import Value
from tinygrad_nn.nn.containers import DictKey, Path, map_nested
from tinygrad_nn.nn.module import named_members
from tinygrad_nn.ops import Op
from tinygrad_nn.tools.checking.models import leaves_in, parameters_of

Function = Callable[..., Any]
Wrt = Iterable[str | int] | None


class Chunk:
    """A number, an array, a regular nested list, or a model's parameters.

    It is found at a `path` of keys.
    """

    def __init__(self, given: Any, path: tuple[Any, ...] = ()) -> None:
        self.given = given
        self.path = path
        self.shape: tuple[int, ...] = ()
        parameters = parameters_of(given)
        self.is_model = bool(parameters)
        self.entries: list[Any] = [parameters or given]
        self.is_array = hasattr(given, "__array__") and not isinstance(given, Number)
        if self.is_array:
            self.entries = given.__array__().ravel().tolist()
            self.shape = tuple(given.shape)
        kinds = set(map(type, self.entries))
        while kinds == {list} and len(set(map(len, self.entries))) == 1:
            self.shape += (len(self.entries[0]),)
            self.entries = [entry for row in self.entries for entry in row]
            kinds = set(map(type, self.entries))
        self.is_numbers = bool(kinds) and all(
            issubclass(kind, Number | Value) for kind in kinds
        )
        self.is_whole = all(issubclass(kind, Integral) for kind in kinds)

    @property
    def name(self) -> str:
        argument, *keys = self.path
        return f"{argument}" + "".join(
            f'["{k}"]' if type(k) is str else f"[{k!r}]" for k in keys
        )

    def entry_names(self) -> list[str]:
        indices = itertools.product(*(map(str, range(length)) for length in self.shape))
        comma = ", " if self.is_array else "]["
        name = self.name
        names = [f"{name}[{comma.join(index)}]" if index else name for index in indices]
        if not self.is_model:
            return names
        paths = leaves_in(self.given)
        pairs = zip(self.entries, names, strict=True)
        return [f"{name}.{paths[x]}" if x in paths else other for x, other in pairs]

    def holding(self, entries: Any) -> Any:
        """A new thing of the same kind, with other entries. A model stays itself."""
        if self.is_array:
            import numpy as np  # only here, as it is optional

            return np.array(entries).reshape(self.shape)
        rows = as_list(entries, "gradcheck")
        for length in reversed(self.shape):
            rows = [rows[i : i + length] for i in range(0, len(rows), length)]
        return self.given if self.is_model else rows[0]


def map_chunks(
    tree: Any, change: Callable[[Chunk], Any], path: tuple[Any, ...] = ()
) -> Any:
    """Give the same lists, tuples and dicts, with change(chunk) for each chunk."""

    def is_branch(thing: Any) -> bool:
        if isinstance(thing, list):
            return not Chunk(thing).is_numbers
        return isinstance(thing, dict | tuple)

    def change_leaf(inner_path: Path, leaf: Any) -> Any:
        keys = [x.key if isinstance(x, DictKey) else x for x in inner_path]
        chunk = leaf if isinstance(leaf, Chunk) else Chunk(leaf, (*path, *keys))
        return change(chunk) if chunk.is_numbers else leaf

    return map_nested(tree, change_leaf, is_branch)


def entries_of(tree: Any) -> list[Any]:
    """List the numbers in a function's result. A model in it is no result."""
    chunks: list[Chunk] = []
    map_chunks(tree, chunks.append)
    return [x for chunk in chunks if not chunk.is_model for x in chunk.entries]


class CannotCheck(ValueError):
    """The check was set up wrongly. No other point would do better."""


def parameters(fn: Function) -> list[inspect.Parameter]:
    """The parameters of `fn`, or of an Op's rule, that take arguments by position."""
    with suppress(ValueError):  # some built-in functions have no signature
        signature = inspect.signature(fn.rules[-1] if isinstance(fn, Op) else fn)
        return [p for p in signature.parameters.values() if p.kind <= p.VAR_POSITIONAL]
    return [inspect.Parameter("arguments", inspect.Parameter.VAR_POSITIONAL)]


def parameter_names(fn: Function) -> list[str]:
    """Those that it requires."""
    return [
        p.name
        for p in parameters(fn)
        if p.kind < p.VAR_POSITIONAL and p.default is p.empty
    ]


def input_names(fn: Function, count: int) -> list[str]:
    names = [p.name for p in parameters(fn) if p.kind < p.VAR_POSITIONAL][:count]
    return names + [f"x{i}" for i in range(len(names), count)]


def chosen(names: list[str], wrt: Wrt) -> list[str]:
    """The arguments that `wrt` gives by name or by position."""
    wanted = set(names if wrt is None else [wrt] if isinstance(wrt, str | int) else wrt)
    if unknown := wanted.difference(names, range(len(names))):
        raise TypeError(
            f"wrt= names {unknown.pop()!r}, but the inputs are {', '.join(names)}"
        )
    return [name for i, name in enumerate(names) if name in wanted or i in wanted]


def label_advice(given: dict[str, Any], moving: list[str]) -> str:
    others = [name for name in moving if not isinstance(given[name], Integral)]
    labels = [name for name in moving if name not in others]
    return (
        f" If {labels[0]} is a label, pass wrt={others}." if labels and others else ""
    )


class Inputs:
    """A function's arguments by name, and the chunks in those that `wrt` allows."""

    def __init__(self, fn: Function, given: Any, wrt: Wrt) -> None:
        given = [given] if isinstance(given, dict) else as_list(given, "gradcheck")
        names, self.chunks = input_names(fn, len(given)), list[Chunk]()
        self.fn, self.given = fn, dict(zip(names, given, strict=True))
        self._trees = map_chunks(
            {name: self.given[name] for name in chosen(names, wrt)}, lambda c: c
        )
        map_chunks(self._trees, self.chunks.append)
        self.named = {
            chunk for chunk in self.chunks if wrt is not None and len(chunk.path) == 1
        }

    def move(self, chunks: Iterable[Chunk]) -> None:
        """Choose the chunks to differentiate, and lay their entries end to end."""
        self.entries, self.names, self.spans = (
            list[Any](),
            list[str](),
            dict[Chunk, slice](),
        )
        for chunk in chunks:
            self.spans[chunk] = slice(
                len(self.entries), len(self.entries) + len(chunk.entries)
            )
            self.entries += chunk.entries
            self.names += chunk.entry_names()
        if not self.entries:
            raise CannotCheck(
                "gradcheck needs one or more inputs with a gradient to check"
            )

    def names_left_out(self) -> list[str]:
        """Name the numbers and the Values that `wrt` allows, but that are not moved."""
        names = [chunk.name for chunk in self.chunks if chunk not in self.spans]
        moved = {id(entry) for chunk in self.chunks for entry in chunk.entries}
        for name in self._trees:
            held = named_members(self.given[name], any_object=True)
            names += [f"{name}.{path}" for path, x in held if id(x) not in moved]
        return names

    def arguments(self, entries: Any) -> list[Any]:
        """With these entries, in copies that the user's functions may change."""
        new = {
            chunk: chunk.holding(entries[span]) for chunk, span in self.spans.items()
        }

        def filled(path: Path, leaf: Any) -> Any:
            return new.get(leaf, leaf.given) if isinstance(leaf, Chunk) else leaf

        return list((self.given | map_nested(self._trees, filled, _is_nest)).values())


def _is_nest(thing: Any) -> bool:
    return isinstance(thing, list | tuple | dict)
