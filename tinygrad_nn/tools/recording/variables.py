"""Find the Values that variables hold, and name them as the user would.

An example of such a name is W["key"][0][1].
"""

import ast
import json
import math
from collections import deque
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from inspect import getattr_static
from itertools import chain, takewhile
from types import FrameType, MemberDescriptorType, ModuleType, SimpleNamespace
from typing import Any, Generic, TypeVar

from tinygrad_nn.engine import Value
from tinygrad_nn.nn.containers import (
    PLAIN_TYPES,
    Attribute,
    Children,
    DictKey,
    Path,
    attributes,
    items,
    walk,
)
from tinygrad_nn.nn.module import Module
from tinygrad_nn.tools.recording.foreign import as_ours
from tinygrad_nn.tools.recording.user_code import is_users, is_users_file

Item = TypeVar("Item")
Index = tuple[int, ...]
Key = tuple[int, int]
_HARMLESS = (ast.Name, ast.Constant, ast.BinOp, ast.UnaryOp, ast.Tuple, ast.JoinedStr)


@dataclass(eq=False)
class Array(Generic[Item]):
    """The Values in one variable, list or list of lists, by their index."""

    name: str
    items: dict[Index, Item]
    model: str = ""  # the name of the Module that it is in, if it is in one
    is_loose: bool = False  # a view has put these together, and no variable holds them
    run: str = ""  # such as #3, if its variable was set several times

    def as_keys(self: "Array[Value]") -> "Array[Key]":
        return Array(
            self.name, {i: key_of(x) for i, x in self.items.items()}, self.model
        )

    def heading(self) -> tuple[str, str]:
        """Its name, with any index that all its Values share, and its shape, as 8×4."""
        columns = [set(column) for column in zip(*self.items, strict=False)]
        shared = (
            () if self.is_loose else tuple(takewhile(lambda c: len(c) == 1, columns))
        )
        sizes = [len(column) for column in columns[len(shared) :]]
        is_whole = math.prod(max(c) + 1 for c in columns[len(shared) :]) == len(
            self.items
        )
        shape = "×".join(map(str, sizes)) if is_whole else ""
        name = self.name_of(tuple(min(column) for column in shared)) + self.run
        return name, shape or f"{len(self.items):,}"

    def name_of(self, index: Index) -> str:
        return self.name + "".join(f"[{i}]" for i in index)


def key_of(x: Value) -> Key:
    """Stands for a Value in a part: to hold the Value itself would make a cycle."""
    return x.serial, id(x)


def find_arrays(
    variables: Iterable[tuple[str, object]], first: int = 0
) -> list[Array[Value]]:
    """Look inside lists, dicts and the user's own objects.

    Outer lists are read from `first` on.
    """
    arrays: list[Array[Value]] = []
    for name, variable in variables:
        arrays += _arrays_in(name, variable, first)
    return arrays


def _arrays_in(name: str, variable: object, first: int) -> list[Array[Value]]:
    """Give an Array for each set of Values whose paths differ only in last indices."""

    def children_of(path: Path, thing: Any) -> Children:
        if first and not path and isinstance(thing, list):
            return enumerate(thing[first:], first)
        return _children(thing)

    arrays: dict[Path, Array[Value]] = {}
    model: Path | None = None  # of the last outermost Module that the walk has met
    for path, thing in walk(variable, children_of):
        thing = as_ours(thing)
        if isinstance(thing, Value):
            stem, index = _split_off_indices(path)
            if stem not in arrays:
                arrays[stem] = Array(name + _as_python(stem), {})
                if model is not None and _is_within(stem, model):
                    arrays[stem].model = name + _as_python(model)
            arrays[stem].items[index] = thing
        elif isinstance(thing, Module) and not _is_within(path, model):
            model = path
    return list(arrays.values())


def _children(thing: Any) -> Children:
    """Give what is inside a thing, if it is a kind in which users keep Values."""
    if isinstance(thing, Value) or as_ours(thing) is not thing:
        return []
    if isinstance(thing, tuple) and hasattr(thing, "_fields"):
        return zip(map(Attribute, thing._fields), thing, strict=True)
    if isinstance(thing, list | tuple | deque):
        return [] if _is_data_set(thing) else items(thing)
    if isinstance(thing, dict) or type(thing).__name__ == "ndarray":
        return items(thing)
    if isinstance(thing, Module | SimpleNamespace) or is_users(type(thing)):
        return attributes(thing)
    if isinstance(thing, ModuleType) and _is_users_module(thing):
        return [(Attribute(name), x) for name, x in of_the_user(vars(thing))]
    return []


def _is_data_set(rows: Iterable[Any]) -> bool:
    """Say quickly whether these are all lists of plain numbers. There may be many."""
    if not {list, tuple}.issuperset(map(type, rows)):
        return False
    return PLAIN_TYPES.issuperset(map(type, chain.from_iterable(rows)))


def _split_off_indices(path: Any) -> tuple[Path, Index]:
    """Give the path of m.W[1][2] as that of m.W, and the index (1, 2)."""
    end = len(path)
    while end and type(path[end - 1]) is int:
        end -= 1
    return path[:end], path[end:]


def _is_within(path: Path, outer: Path | None) -> bool:
    return outer is not None and path[: len(outer)] == outer


def _as_python(path: Path) -> str:
    """Give a path as a program writes it, such as .W["key"][0]."""
    text = ""
    for entry in path:
        if isinstance(entry, Attribute):
            text += f".{entry.name}"
        elif isinstance(entry, DictKey):
            text += _subscript(entry.key)
        else:
            text += f"[{entry}]"
    return text


def _is_users_module(module: ModuleType) -> bool:
    file = vars(module).get("__file__")
    return isinstance(file, str) and is_users_file(file)


def _subscript(key: object) -> str:
    if isinstance(key, str):
        return f"[{json.dumps(key, ensure_ascii=False)}]"
    is_plain = all(
        type(x) in PLAIN_TYPES for x in (key if isinstance(key, tuple) else [key])
    )
    return f"[{key!r}]" if is_plain else "[…]"


def of_the_user(variables: Mapping[str, object]) -> list[tuple[str, object]]:
    """Leave out such names as _3 and Out, in which Jupyter keeps past results."""
    is_notebook = "_oh" in variables
    return [
        (str(name), x)
        for name, x in list(variables.items())
        if not str(name).startswith(("_", "@")) and not (is_notebook and name == "Out")
    ]


class Target:
    """What a statement sets, as in `hs[t] = ...`.

    Its indices are read when the statement begins. None of the user's code runs for
    this: a target such as f().x has no name, and holds nothing.
    """

    def __init__(self, expression: ast.expr, frame: FrameType) -> None:
        self._frame, self._steps, self.name = frame, list[tuple[bool, Any]](), ""
        while isinstance(expression, ast.Attribute | ast.Subscript):
            is_attribute = isinstance(expression, ast.Attribute)
            key = getattr(expression, "attr", None) or self._index(expression)
            self._steps.insert(0, (is_attribute, key))
            self.name = (f".{key}" if is_attribute else _subscript(key)) + self.name
            expression = expression.value
        self._variable = expression.id if isinstance(expression, ast.Name) else ""
        self.name = self._variable + self.name

    def _index(self, subscript: Any) -> object:
        parts = [x for x in ast.walk(subscript.slice) if isinstance(x, ast.expr)]
        if all(isinstance(x, (*_HARMLESS, ast.FormattedValue)) for x in parts):
            scope = {
                x.id: read(self._frame, x.id) for x in parts if isinstance(x, ast.Name)
            }
            if not hasattr(subscript, "code"):
                subscript.code = compile(
                    ast.Expression(subscript.slice), "<index>", "eval"
                )
            with suppress(Exception):  # the statement itself will raise it
                if PLAIN_TYPES.issuperset(map(type, scope.values())):
                    return eval(subscript.code, scope)
        return ...

    def read(self) -> object:
        thing: Any = read(self._frame, self._variable)
        for is_attribute, key in self._steps:
            if is_attribute:
                found = getattr_static(thing, key, None)
                is_slot = isinstance(found, MemberDescriptorType)
                thing = getattr(thing, key, None) if is_slot else found
            elif isinstance(thing, dict):
                thing = dict.get(thing, key)
            elif (
                isinstance(thing, list | tuple | deque)
                or type(thing).__name__ == "ndarray"
            ):
                try:
                    thing = thing[key]
                except (IndexError, TypeError):
                    return None
            else:
                return None
        return thing


def read(frame: FrameType, name: str) -> object:
    scope = frame.f_locals
    return scope[name] if name in scope else frame.f_globals.get(name)
