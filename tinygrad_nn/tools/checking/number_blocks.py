"""Find the numbers in lists, dicts, arrays and models."""

import itertools
from collections.abc import Callable
from numbers import Integral, Number
from typing import Any

from tinygrad_nn.arguments import as_list
from tinygrad_nn.engine import Value
from tinygrad_nn.nn.containers import DictKey, Path, map_nested
from tinygrad_nn.tools.checking.models import leaves_in, parameters_of


class NumberBlock:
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
        self.is_integer = all(issubclass(kind, Integral) for kind in kinds)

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

    def with_entries(self, entries: Any) -> Any:
        """A new thing of the same kind, with other entries. A model stays itself."""
        if self.is_array:
            import numpy as np  # only here, as it is optional

            return np.array(entries).reshape(self.shape)
        rows = as_list(entries, "gradcheck")
        for length in reversed(self.shape):
            rows = [rows[i : i + length] for i in range(0, len(rows), length)]
        return self.given if self.is_model else rows[0]


def map_blocks(
    tree: Any, change: Callable[[NumberBlock], Any], path: tuple[Any, ...] = ()
) -> Any:
    """Give the same lists, tuples and dicts, with change(block) for each block."""

    def is_branch(thing: Any) -> bool:
        if isinstance(thing, list):
            return not NumberBlock(thing).is_numbers
        return isinstance(thing, dict | tuple)

    def change_leaf(inner_path: Path, leaf: Any) -> Any:
        keys = [x.key if isinstance(x, DictKey) else x for x in inner_path]
        block = (
            leaf if isinstance(leaf, NumberBlock) else NumberBlock(leaf, (*path, *keys))
        )
        return change(block) if block.is_numbers else leaf

    return map_nested(tree, change_leaf, is_branch)


def entries_of(tree: Any) -> list[Any]:
    """List the numbers in a function's result. A model in it is no result."""
    blocks: list[NumberBlock] = []
    map_blocks(tree, blocks.append)
    return [x for block in blocks if not block.is_model for x in block.entries]
