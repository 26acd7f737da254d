"""A frame's variables as they were at one line, for looking back at that line.

A snapshot must keep nothing alive that the program has let go of: a file would stay
open, and a Value, which points to its line, would be in a cycle. So it holds numbers
and text as they are, and objects by weak references.

Lists, tuples and dicts allow no weak reference. A short one is copied. Copying a long
or nested one at every line would take too long, so the snapshots note only its length,
and share one copy that is made when the program drops it, or when recording ends.
"""

import gc
import sys
import weakref
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from tinygrad_nn.engine import Value
from tinygrad_nn.nn.containers import PLAIN_TYPES
from tinygrad_nn.tools.recording.foreign import as_ours
from tinygrad_nn.tools.recording.variables import is_data_set

MOST_COPIED_AT_ONCE = 32  # items of one container
_CONTAINERS = (list, tuple, dict)


class _Gone:
    """Stands for an object that has ceased to exist since."""

    def __repr__(self) -> str:
        return "<gone>"


GONE = _Gone()


@dataclass(slots=True, eq=False)
class _Contents:
    """A list, a tuple or a dict: the program's own, or else a copy of kept items."""

    container: Any
    is_copy: bool


@dataclass(slots=True)
class _FirstItems:
    """A container that had `length` items then."""

    contents: _Contents
    length: int


class FrameSnapshot:
    """The variables of one frame at one moment."""

    __slots__ = ("_kept",)

    def __init__(self, kept: dict[str, object]) -> None:
        self._kept = kept

    def variables(self) -> dict[str, Any]:
        """Give each variable what it held then.

        An object, such as `self`, is the real one, with its attributes as they are
        now. So are the items of a long or nested list that were replaced in place.
        """
        return {
            name: _restored(kept, ())
            for name, kept in self._kept.items()
            if not str(name).startswith("__")
        }


class Snapshots:
    """Takes snapshots, and sees to the containers that they share."""

    def __init__(self) -> None:
        self._uncopied: dict[int, _Contents] = {}  # by the container's id
        self._next_sweep = 0  # at so many of those

    def take(self, variables: Mapping[str, object]) -> FrameSnapshot:
        """Give a snapshot of a frame's variables."""
        kept = dict(variables)
        for name, thing in kept.items():
            if type(thing) is Value:
                kept[name] = weakref.ref(thing)
            elif type(thing) not in PLAIN_TYPES:
                kept[name] = self._keep(thing)
        if len(self._uncopied) > self._next_sweep:
            self._copy_those_dropped()
        return FrameSnapshot(kept)

    def let_go(self) -> None:
        """Copy every container that the snapshots still share with the program."""
        originals: list[object] = []  # alive until the end, so no id is used twice
        while True:
            waiting = list(self._uncopied.values())[len(originals) :]
            if not waiting:
                break
            for contents in waiting:
                originals.append(contents.container)
                self._copy(contents)  # which may find more containers inside
        self._uncopied.clear()

    def _copy_those_dropped(self) -> None:
        for key, contents in list(self._uncopied.items()):
            # One reference is `contents`, and the other is getrefcount's argument.
            if sys.getrefcount(contents.container) == 2:
                del self._uncopied[key]
                self._copy(contents)
        self._next_sweep = 2 * len(self._uncopied)

    def _copy(self, contents: _Contents) -> None:
        container = contents.container
        if isinstance(container, dict) or not is_data_set(container):
            contents.container = _map_items(container, self._keep)
            contents.is_copy = True

    def _keep(self, thing: Any) -> object:
        """Give what a snapshot holds in place of `thing`."""
        if type(thing) in PLAIN_TYPES:
            return thing
        if _is_container(thing):
            return self._keep_container(thing)
        if not gc.is_tracked(thing) and not _is_array_of_objects(thing):
            return thing  # such as NumPy's numbers, which hold no other object
        try:
            return weakref.ref(as_ours(thing))
        except TypeError:  # it allows no weak reference, as an iterator does not
            return GONE

    def _keep_container(self, container: Any) -> object:
        shared = self._uncopied.get(id(container))
        if shared is None:
            if len(container) <= MOST_COPIED_AT_ONCE:
                copy = self._copy_if_flat(container)
                if copy is not None:
                    return copy
            shared = _Contents(container, is_copy=False)
            self._uncopied[id(container)] = shared
        return _FirstItems(shared, len(container))

    def _copy_if_flat(self, container: Any) -> Any:
        is_dict = type(container) is dict
        kinds = set(map(type, container.values() if is_dict else container))
        if type(container) is list:  # the two usual kinds, without a Python loop
            if kinds <= PLAIN_TYPES:
                return container.copy()
            if kinds == {Value}:
                return list(map(weakref.ref, container))
        if any(issubclass(kind, _CONTAINERS) for kind in kinds):
            return None
        return _map_items(container, self._keep)


def _is_container(thing: object) -> bool:
    return type(thing) in _CONTAINERS or isinstance(thing, tuple)  # a named one too


def _is_array_of_objects(thing: Any) -> bool:
    return type(thing).__name__ == "ndarray" and thing.dtype.hasobject


def _map_items(
    container: Any, change: Callable[[Any], object], length: int | None = None
) -> Any:
    """Give a container of the same kind, with change(item) for its first items."""
    if isinstance(container, dict):
        return {key: change(x) for key, x in islice(container.items(), length)}
    items = [change(item) for item in islice(container, length)]
    if isinstance(container, list):
        return items
    return getattr(container, "_make", tuple)(items)  # _make is a named tuple's


def _restored(kept: Any, around: tuple[_Contents, ...]) -> Any:
    """Give the thing that Snapshots._keep was given. `around` holds it."""
    if isinstance(kept, weakref.ref):
        thing = kept()
        return GONE if thing is None else thing
    if _is_container(kept):
        return _map_items(kept, lambda item: _restored(item, around))
    if not isinstance(kept, _FirstItems):
        return kept
    contents = kept.contents
    if contents in around:  # a list that holds itself
        return ...
    restore = partial(_restored, around=(*around, contents))
    return _map_items(
        contents.container, restore if contents.is_copy else as_ours, kept.length
    )
