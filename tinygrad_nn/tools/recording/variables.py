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
from tinygrad_nn.nn.module import Module
from tinygrad_nn.tools.own_engine.following.followed_nodes import as_ours
from tinygrad_nn.tools.recording.user_code import is_users, is_users_file

Item = TypeVar("Item")
Index = tuple[int, ...]
Key = tuple[int, int]
_PLAIN = {float, int, bool, str, bytes, type(None)}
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
        seen: dict[int, object] = {}
        stack: list[tuple[Array[Value], Index, Any]] = [(Array(name, {}), (), variable)]
        while stack:
            array, index, thing = stack.pop()
            if isinstance(thing := as_ours(thing), Value):
                if not array.items:
                    arrays.append(array)
                array.items[index] = thing
            elif id(thing) not in seen:
                seen[id(thing)] = thing
                start = first if thing is variable and isinstance(thing, list) else 0
                stack += reversed(_contents(array, index, thing, start))
    return arrays


def _contents(
    array: Array[Value], index: Index, thing: Any, start: int
) -> list[tuple[Array[Value], Index, Any]]:
    if type(thing).__name__ == "ndarray" and thing.dtype.kind == "O":
        thing = thing.tolist()
    named: dict[str, object] = {}
    if isinstance(thing, tuple) and hasattr(thing, "_fields"):
        named = {f".{field}": x for field, x in zip(thing._fields, thing, strict=True)}
    elif isinstance(thing, list | tuple | deque):
        items = thing[start:] if isinstance(thing, list) else thing
        is_table = {list, tuple}.issuperset(map(type, items))
        if is_table and _PLAIN.issuperset(map(type, chain.from_iterable(items))):
            return []  # a data set, which may be large
        return [
            (array, (*index, i), x)
            for i, x in enumerate(items, start)
            if type(x) not in _PLAIN
        ]
    elif isinstance(thing, dict):
        named = {
            _subscript(key): x for key, x in thing.items() if type(x) not in _PLAIN
        }
    elif isinstance(thing, Module | SimpleNamespace) or is_users(type(thing)):
        named = {f".{name}": x for name, x in _attributes(thing).items()}
    elif isinstance(thing, ModuleType) and _is_users_module(thing):
        named = {f".{name}": x for name, x in of_the_user(vars(thing))}
    stem = array.name_of(index)
    model = array.model or (stem if isinstance(thing, Module) else "")
    return [(Array(stem + part, {}, model), (), x) for part, x in named.items()]


def _is_users_module(module: ModuleType) -> bool:
    file = vars(module).get("__file__")
    return isinstance(file, str) and is_users_file(file)


def _attributes(thing: object) -> dict[str, object]:
    """Its own, also in slots. No property is run."""
    slots = (x for kind in type(thing).__mro__ for x in vars(kind).values())
    names = [x.__name__ for x in slots if isinstance(x, MemberDescriptorType)]
    found = {name: getattr(thing, name, None) for name in names}
    return found | getattr(thing, "__dict__", {})


def _subscript(key: object) -> str:
    if isinstance(key, str):
        return f"[{json.dumps(key, ensure_ascii=False)}]"
    is_plain = all(
        type(x) in _PLAIN for x in (key if isinstance(key, tuple) else [key])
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
                if _PLAIN.issuperset(map(type, scope.values())):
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
