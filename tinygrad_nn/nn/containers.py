"""The one walk through nested lists, dicts and objects, such as a model's attributes.

items() and attributes() say what is directly inside a thing. walk() visits all that
is inside it at any depth, and map_nested() makes a copy with the leaves changed.
Module uses them to find its parameters, and the tools to read a function's arguments
and a program's variables.
"""

import copy
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from types import MemberDescriptorType
from typing import Any, NamedTuple, TypeAlias


class Attribute(NamedTuple):
    """The way from an object to one of its attributes."""

    name: str


class DictKey(NamedTuple):
    """The way from a dict to one of its entries."""

    key: Any


# The way from the outermost thing to one inside it. An int is an index in a list. So
# model.layers[0] has the path (Attribute("layers"), 0).
PathEntry: TypeAlias = int | DictKey | Attribute
Path: TypeAlias = tuple[PathEntry, ...]
Children: TypeAlias = Iterable[tuple[PathEntry, Any]]

# Things of these types have nothing inside them.
PLAIN_TYPES = {float, int, bool, str, bytes, type(None)}

_PYTHONS_OWN_NAMES = ("__", "_abc_")  # how they begin


def items(thing: Any) -> Children:
    """Give each (index or key, item) of a container, and nothing for any other thing.

    A container is a list, a tuple, a deque, a mapping or a NumPy array of objects.
    """
    if isinstance(thing, (list, tuple, deque)):
        return enumerate(thing)
    if isinstance(thing, Mapping):
        return [(DictKey(key), item) for key, item in thing.items()]
    if _is_array_of_objects(thing):
        return enumerate(thing.tolist())
    return []


def _is_array_of_objects(thing: Any) -> bool:
    """Say whether this is an array that can hold Values, without importing NumPy."""
    if not hasattr(type(thing), "dtype") or not hasattr(type(thing), "tolist"):
        return False
    return getattr(thing.dtype, "kind", "") == "O" and thing.ndim > 0


def attributes(thing: object, empty_base: type = object) -> Children:
    """Give each (attribute, content) that an object stores, and run no property.

    That is what is in its __dict__, what is in its slots, and what its class shares.
    An empty slot, a method and a property each come with None.
    To save time, name a base class that is known to share nothing.
    """
    found = dict(getattr(thing, "__dict__", {}))
    for cls in type(thing).__mro__:
        if cls is object or cls is empty_base:
            continue
        for name, content in vars(cls).items():
            if name.startswith(_PYTHONS_OWN_NAMES) or name in found:
                continue
            if type(content) is MemberDescriptorType:  # a slot, which may be empty
                found[name] = getattr(thing, name, None)
            elif hasattr(type(content), "__get__"):  # a method or a property
                found[name] = None  # it hides any attribute of that name in a base
            elif not isinstance(content, Set):  # as a register of all its objects is
                found[name] = content
    return [(Attribute(name), content) for name, content in found.items()]


def walk(
    root: object, children_of: Callable[[Path, Any], Children]
) -> Iterator[tuple[Path, Any]]:
    """Yield (path, thing) for `root` and all inside it, in the order of reading.

    `children_of(path, thing)` decides what to look into. It gives items(thing),
    attributes(thing) or nothing. Plain numbers and strings are passed over. A thing
    that is held in two places is yielded for both, but only looked into once.
    """
    opened = {}  # by id; it keeps each thing alive, so that no other gets the same id
    stack: list[tuple[Path, Any]] = [((), root)]
    while stack:
        path, thing = stack.pop()
        yield path, thing
        if id(thing) in opened:
            continue
        children = []
        for entry, child in children_of(path, thing):
            if type(child) not in PLAIN_TYPES:
                children.append(((*path, entry), child))
        if children:
            opened[id(thing)] = thing
            stack += reversed(children)  # so that the first comes off the stack first


def map_nested(
    thing: Any,
    change: Callable[[Path, Any], Any],
    is_branch: Callable[[Any], bool],
    path: Path = (),
) -> Any:
    """Give a copy of nested lists, tuples and dicts, with change(path, leaf) for each.

    `is_branch` says which of those containers to copy. Anything else is a leaf.
    """
    if not is_branch(thing):
        return change(path, thing)
    changed = []
    for entry, item in items(thing):
        changed.append(map_nested(item, change, is_branch, (*path, entry)))
    if isinstance(thing, tuple):
        make = getattr(thing, "_make", type(thing))  # a named tuple has _make
        return make(changed)
    new = copy.copy(thing)  # and not its class's constructor, which may take anything
    if isinstance(thing, dict):
        for key, item in zip(thing, changed, strict=True):
            new[key] = item
    else:
        new[:] = changed
    return new
