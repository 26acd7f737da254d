"""Read what a statement sets, such as `hs[t]`, and run none of the user's code."""

import ast
from collections import deque
from contextlib import suppress
from functools import lru_cache
from inspect import getattr_static
from types import CodeType, FrameType, MemberDescriptorType
from typing import Any

from tinygrad_nn.nn.containers import PLAIN_TYPES, Attribute, DictKey
from tinygrad_nn.tools.recording.variables import as_built_in, as_python

# The kinds of expression that call nothing, if their variables are plain.
_HARMLESS = (
    ast.Name,
    ast.Constant,
    ast.BinOp,
    ast.UnaryOp,
    ast.Tuple,
    ast.JoinedStr,
    ast.FormattedValue,
)
_LOOKUPS = (ast.Attribute, ast.Subscript)


class Target:
    """One target of a statement in a frame. Its indices are read when this is made.

    A target such as f().x has no name, and holds nothing.
    """

    def __init__(self, expression: ast.expr, frame: FrameType) -> None:
        self._frame = frame
        self._path: list[Attribute | DictKey] = []
        while isinstance(expression, _LOOKUPS):
            if isinstance(expression, ast.Attribute):
                self._path.insert(0, Attribute(expression.attr))
            else:
                self._path.insert(0, DictKey(self._index(expression.slice)))
            expression = expression.value
        self._variable = expression.id if isinstance(expression, ast.Name) else ""

    @property
    def name(self) -> str:
        if not self._path:
            return self._variable
        return self._variable + as_python(tuple(self._path))

    def length(self) -> int:
        """Give the length of the list that it holds now, or 0."""
        held = as_built_in(self.read())
        return len(held) if isinstance(held, list) else 0

    def read(self) -> object:
        """Give what it holds now, or None."""
        thing = self._read_variable(self._variable)
        for entry in self._path:
            if isinstance(entry, Attribute):
                thing = _stored_attribute(thing, entry.name)
            else:
                thing = _stored_item(thing, entry.key)
        return thing

    def _read_variable(self, name: str) -> object:
        variables = self._frame.f_locals
        if name in variables:
            return variables[name]
        return self._frame.f_globals.get(name)

    def _index(self, expression: ast.expr) -> object:
        """Give the value of an index such as t + 1, or ... if that needs any call."""
        code = _compiled_if_harmless(expression)
        if code is not None:
            variables = {name: self._read_variable(name) for name in code.co_names}
            if PLAIN_TYPES.issuperset(map(type, variables.values())):
                with suppress(Exception):  # the statement itself will raise it
                    return eval(code, variables)
        return ...


@lru_cache(1024)
def _compiled_if_harmless(expression: ast.expr) -> CodeType | None:
    parts = [node for node in ast.walk(expression) if isinstance(node, ast.expr)]
    if not all(isinstance(part, _HARMLESS) for part in parts):
        return None
    return compile(ast.Expression(expression), "<index>", "eval")


def _stored_attribute(thing: object, name: str) -> object:
    found = getattr_static(thing, name, None)
    if isinstance(found, MemberDescriptorType):  # a slot
        return getattr(thing, name, None)
    return found


def _stored_item(thing: Any, key: Any) -> object:
    if isinstance(thing, dict):
        return dict.get(thing, key)
    if isinstance(thing, list | tuple | deque) or type(thing).__name__ == "ndarray":
        with suppress(IndexError, TypeError):
            return as_built_in(thing)[key]
    return None
