"""Keep a frame's variables as they are at one line. restoring.py gives them back.

A snapshot must keep nothing alive that the program has let go of: a file would stay
open, and a Value, which points to its line, would be in a cycle. So it holds numbers
and text as they are, and objects by weak references. Of the user's own objects, such as
`self`, it keeps the attributes too.

Lists, tuples and dicts allow no weak reference. A short one is copied. Copying a long
or nested one at every line would take too long, so the snapshots note only its length,
and share one copy that is made when the program drops it, or when recording ends.
"""

import dis
import gc
import operator
import sys
import weakref
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import CodeType, FrameType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

from tinygrad_nn.engine import Value, serials
from tinygrad_nn.nn.containers import PLAIN_TYPES
from tinygrad_nn.nn.module import Module
from tinygrad_nn.tools.recording.foreign import as_ours
from tinygrad_nn.tools.recording.user_code import is_users
from tinygrad_nn.tools.recording.variables import is_data_set

MOST_COPIED_AT_ONCE = 64  # items of one container, or attributes of one object
_CONTAINERS = (list, tuple, dict, defaultdict, OrderedDict)
_DEFINITIONS = (FunctionType, ModuleType, type)


@dataclass(frozen=True)
class Placeholder:
    """Stands in a variable for something that cannot be shown."""

    reason: str

    def __repr__(self) -> str:
        return f"<{self.reason}>"


NOT_KEPT = Placeholder("not kept")


class KeptValue(weakref.ref[Value]):
    """A weak reference to a Value, with its number in case that is all that is left."""

    __slots__ = ("number",)
    number: float


@dataclass(slots=True, eq=False)
class KeptObject:
    """One of the user's objects, and the attributes that it had."""

    itself: Callable[[], object]  # gives None once it is gone
    cls: weakref.ref[type]
    attributes: dict[str, object]


@dataclass(slots=True, eq=False)
class SharedContainer:
    """A long or nested container: the program's own, and later a copy of kept items."""

    container: Any


@dataclass(slots=True, eq=False)
class FirstItems:
    """A container that had `length` items."""

    shared: SharedContainer
    length: int


@dataclass(slots=True, eq=False)
class FrameSnapshot:
    """The variables of one frame at one moment."""

    own: dict[str, object]
    used_globals: dict[str, object]  # those that a function names
    serial: int  # any Value with a higher one was made later


class Snapshots:
    """Takes snapshots, and sees to the containers that they share."""

    def __init__(self) -> None:
        # These three go by the id of a container, a list and some code.
        self._uncopied: dict[int, SharedContainer] = {}
        self._lists_of_values: dict[int, list[KeptValue]] = {}
        self._global_names: dict[int, list[str]] = {}
        self._next_sweep = 0  # at so many uncopied containers

    def take(self, frame: FrameType) -> FrameSnapshot:
        """Give a snapshot of a frame's variables."""
        own = self._keep_variables(frame.f_locals)
        used_globals = self._keep_variables(self._globals_used_by(frame))
        if len(self._uncopied) > self._next_sweep:
            self._copy_those_dropped()
        return FrameSnapshot(own, used_globals, next(serials))

    def let_go(self) -> None:
        """Copy every container that the snapshots still share with the program."""
        originals: list[object] = []  # alive until the end, so no id is used twice
        while True:
            waiting = list(self._uncopied.values())[len(originals) :]
            if not waiting:
                break
            for shared in waiting:
                originals.append(shared.container)
                self._copy(shared)  # which may find more containers inside
        self._uncopied.clear()
        self._lists_of_values.clear()

    def _globals_used_by(self, frame: FrameType) -> dict[str, object]:
        code = frame.f_code
        scope = frame.f_globals
        names = self._global_names.get(id(code))
        if names is None:
            names = [
                name
                for name in _global_names_in(code)
                if name in scope and not isinstance(scope[name], _DEFINITIONS)
            ]
            self._global_names[id(code)] = names
        return {name: scope[name] for name in names if name in scope} if names else {}

    def _copy_those_dropped(self) -> None:
        for key, shared in list(self._uncopied.items()):
            # One reference is `shared`, and the other is getrefcount's argument.
            if sys.getrefcount(shared.container) == 2:
                del self._uncopied[key]
                self._copy(shared)
        self._next_sweep = 2 * len(self._uncopied)

    def _copy(self, shared: SharedContainer) -> None:
        container = shared.container
        if isinstance(container, dict) or not is_data_set(container):
            shared.container = map_items(container, self._keep)

    # What a snapshot holds in place of each kind of thing

    def _keep_variables(self, variables: Mapping[str, Any]) -> dict[str, object]:
        kept = dict(variables)
        for name, thing in kept.items():
            kind = type(thing)
            if kind is Value:
                kept[name] = _keep_value(thing)
            elif kind is list:
                kept[name] = self._keep_container(thing)
            elif kind is FunctionType or kind is ModuleType:  # a script has many
                kept[name] = weakref.ref(thing)
            elif kind not in PLAIN_TYPES:
                kept[name] = self._keep_with_attributes(thing)
        return kept

    def _keep_with_attributes(self, thing: object) -> object:
        kept = self._keep(thing)
        if type(kept) is KeptValue or not has_plain_attributes(thing):
            return kept
        attributes = attributes_of(thing)
        if len(attributes) > MOST_COPIED_AT_ONCE:
            return kept
        itself = kept if isinstance(kept, weakref.ref) else lambda: None
        cls = weakref.ref(type(thing))
        return KeptObject(itself, cls, map_items(attributes, self._keep))

    def _keep(self, thing: Any) -> object:
        if type(thing) in PLAIN_TYPES:
            return thing
        if is_container(thing):
            return self._keep_container(thing)
        ours = as_ours(thing)
        if isinstance(ours, Value):
            return _keep_value(ours)
        if not gc.is_tracked(thing) and not is_array_of_objects(thing):
            return thing  # such as NumPy's numbers, which hold no other object
        try:
            return weakref.ref(thing)
        except TypeError:  # it allows no weak reference, as an iterator does not
            return NOT_KEPT

    def _keep_container(self, container: Any) -> object:
        earlier = self._lists_of_values.get(id(container))
        if earlier is not None and _is_copy_of(earlier, container):
            return earlier  # most lines leave such a list as it was
        shared = self._uncopied.get(id(container))
        if shared is None:
            if len(container) <= MOST_COPIED_AT_ONCE:
                copy = self._copy_if_flat(container)
                if copy is not None:
                    return copy
            shared = SharedContainer(container)
            self._uncopied[id(container)] = shared
        return FirstItems(shared, len(container))

    def _copy_if_flat(self, container: Any) -> Any:
        is_dict = isinstance(container, dict)
        kinds = set(map(type, container.values() if is_dict else container))
        if type(container) is list:  # the two usual kinds, without a Python loop
            if kinds <= PLAIN_TYPES:
                return container.copy()
            if kinds == {Value}:
                kept = list(map(_keep_value, container))
                self._lists_of_values[id(container)] = kept
                return kept
        if any(issubclass(kind, _CONTAINERS) for kind in kinds):
            return None
        return map_items(container, self._keep)


def _keep_value(value: Value) -> KeptValue:
    kept = KeptValue(value)
    kept.number = value._data
    return kept


def _is_copy_of(kept: list[KeptValue], container: object) -> bool:
    if type(container) is not list or len(container) != len(kept):
        return False
    return all(map(operator.is_, map(operator.call, kept), container))


def _global_names_in(code: CodeType) -> set[str]:
    """Give the globals that a function reads or sets, in its comprehensions too."""
    names = set()
    codes = [] if code.co_name == "<module>" else [code]
    for each in codes:  # the list grows as we go
        codes += [x for x in each.co_consts if isinstance(x, CodeType)]
        for instruction in dis.get_instructions(each):
            if instruction.opname in ("LOAD_GLOBAL", "STORE_GLOBAL"):
                names.add(instruction.argval)
    return names


# Kinds of thing, which restoring.py tells apart in the same way


def is_container(thing: object) -> bool:
    """Say whether this is a container that can be read without the user's code."""
    if isinstance(thing, tuple):  # it may be a named one
        cls = type(thing)
        return cls.__iter__ is tuple.__iter__ and cls.__len__ is tuple.__len__
    return type(thing) in _CONTAINERS


def is_array_of_objects(thing: Any) -> bool:
    return type(thing).__name__ == "ndarray" and thing.dtype.hasobject


def has_plain_attributes(thing: object) -> bool:
    """Say whether this is the user's, and a copy of its attributes is a copy of it."""
    cls: Any = type(thing)
    if cls is SimpleNamespace:
        return True
    is_plain = cls.__new__ is object.__new__ and not hasattr(cls, "__del__")
    return is_plain and (issubclass(cls, Module) or is_users(cls))


def attributes_of(thing: object) -> dict[str, Any]:
    """Give what is in an object's __dict__ and slots, and run none of its code."""
    state: Any = object.__getstate__(thing)
    in_dict, in_slots = state if isinstance(state, tuple) else (state, None)
    return (in_dict or {}) | (in_slots or {})


def map_items(container: Any, change: Callable[[Any], object]) -> Any:
    """Give a container of the same kind, with change(item) for each of its items."""
    if isinstance(container, dict):
        return {key: change(x) for key, x in container.items()}
    items = [change(item) for item in container]
    if isinstance(container, list):
        return items
    return getattr(container, "_make", tuple)(items)  # _make is a named tuple's
