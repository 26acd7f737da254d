"""Tell the recording when a program reads the number in one of its own nodes."""

import re
import sys
from collections.abc import Callable
from inspect import getattr_static
from types import MemberDescriptorType
from typing import Any, Self

from tinygrad_nn.tools.own_engine.interface import Engine
from tinygrad_nn.tools.recording.foreign import ForeignNode, running_method
from tinygrad_nn.tools.recording.user_code import is_users_file
from tinygrad_nn.value.hooks import on_data_use

_NOTHING = object()


class NumberReads:
    """A descriptor that stands in their class for an attribute such as .data.

    It does for their nodes what the property Value.data does for ours.
    """

    def __init__(
        self, cls: type, name: str, slot: Any, follow: Callable[[Any], ForeignNode]
    ) -> None:
        self._cls = cls
        self._name = name
        self._slot = slot  # or None, if the number is in each node's __dict__
        self._follow = follow

    @classmethod
    def put_on(
        cls, engine: Engine, follow: Callable[[Any], ForeignNode]
    ) -> Self | None:
        """Put one in the engine's class, if its number is a plain attribute."""
        attribute = re.fullmatch(r"\{y\}\.(\w+)", engine.value)
        if attribute is None:
            return None
        name = attribute[1]
        slot = vars(engine.cls).get(name)
        is_slot = isinstance(slot, MemberDescriptorType)
        if not is_slot and getattr_static(engine.cls, name, _NOTHING) is not _NOTHING:
            return None  # a property, say, which is their own code
        reads = cls(engine.cls, name, slot, follow)
        setattr(engine.cls, name, reads)
        return reads

    def take_off(self) -> None:
        if vars(self._cls).get(self._name) is not self:  # the program has replaced it
            return
        if self._slot is None:
            delattr(self._cls, self._name)
        else:
            setattr(self._cls, self._name, self._slot)

    def __get__(self, node: Any, cls: type) -> Any:
        if self._slot is not None:
            number = self._slot.__get__(node, cls)
        elif node is None:
            number = _NOTHING
        else:
            number = node.__dict__.get(self._name, _NOTHING)
        if number is _NOTHING:
            message = f"{cls.__name__!r} object has no attribute {self._name!r}"
            raise AttributeError(message, name=self._name, obj=node)
        if running_method.get() == "" and _is_read_by_the_program():
            listener = on_data_use.get()
            if listener is not None and node is not None:
                listener(self._follow(node))
        return number

    def __set__(self, node: Any, number: Any) -> None:
        if self._slot is not None:
            self._slot.__set__(node, number)
        else:
            vars(node)[self._name] = number

    def __delete__(self, node: Any) -> None:
        if self._slot is not None:
            self._slot.__delete__(node)
        else:
            del vars(node)[self._name]


def _is_read_by_the_program() -> bool:
    """The follower reads it too, in lines that it has compiled from text."""
    file = sys._getframe(2).f_code.co_filename
    return file != "<string>" and is_users_file(file)
