"""Read a function's arguments: their names, and the numbers in them.

The numbers may be in lists, dicts, arrays and any other objects.
"""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

from tinygrad_nn.arguments import as_list
from tinygrad_nn.nn.containers import Path, map_nested
from tinygrad_nn.nn.module import named_members
from tinygrad_nn.tools.checking.number_blocks import NumberBlock, map_blocks
from tinygrad_nn.tools.checking.signatures import (
    Function,
    Wrt,
    chosen_names,
    input_names,
)


class CannotCheck(ValueError):
    """The check was set up wrongly. No other point would do better."""


def label_advice(given: dict[str, Any], moving: list[str]) -> str:
    others = [name for name in moving if not isinstance(given[name], Integral)]
    labels = [name for name in moving if name not in others]
    return (
        f" If {labels[0]} is a label, pass wrt={others}." if labels and others else ""
    )


class Inputs:
    """A function's arguments by name, and the blocks in those that `wrt` allows."""

    def __init__(self, fn: Function, given: Any, wrt: Wrt) -> None:
        given = [given] if isinstance(given, dict) else as_list(given, "gradcheck")
        names, self.blocks = input_names(fn, len(given)), list[NumberBlock]()
        self.fn, self.given = fn, dict(zip(names, given, strict=True))
        self._trees = map_blocks(
            {name: self.given[name] for name in chosen_names(names, wrt)}, lambda c: c
        )
        map_blocks(self._trees, self.blocks.append)
        self.named_in_wrt = {
            block for block in self.blocks if wrt is not None and len(block.path) == 1
        }

    def select(self, blocks: Iterable[NumberBlock]) -> None:
        """Choose the blocks to differentiate, and lay their entries end to end."""
        self.entries, self.names, self.spans = (
            list[Any](),
            list[str](),
            dict[NumberBlock, slice](),
        )
        for block in blocks:
            self.spans[block] = slice(
                len(self.entries), len(self.entries) + len(block.entries)
            )
            self.entries += block.entries
            self.names += block.entry_names()
        if not self.entries:
            raise CannotCheck(
                "gradcheck needs one or more inputs with a gradient to check"
            )

    def names_left_out(self) -> list[str]:
        """Name the numbers and the Values that `wrt` allows, but that are not moved."""
        names = [block.name for block in self.blocks if block not in self.spans]
        moved = {id(entry) for block in self.blocks for entry in block.entries}
        for name in self._trees:
            held = named_members(self.given[name], any_object=True)
            names += [f"{name}.{path}" for path, x in held if id(x) not in moved]
        return names

    def arguments(self, entries: Any) -> list[Any]:
        """With these entries, in copies that the user's functions may change."""
        new = {
            block: block.with_entries(entries[span])
            for block, span in self.spans.items()
        }

        def filled(path: Path, leaf: Any) -> Any:
            return new.get(leaf, leaf.given) if isinstance(leaf, NumberBlock) else leaf

        return list((self.given | map_nested(self._trees, filled, _is_nest)).values())


def _is_nest(thing: Any) -> bool:
    return isinstance(thing, list | tuple | dict)
