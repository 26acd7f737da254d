"""Wrap an engine's methods and its backward function, and unwrap them again."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial, wraps
from types import FunctionType
from typing import Any, Literal

from tinygrad_nn.tools.own_engine.interface import Engine
from tinygrad_nn.tools.recording.foreign import foreign_classes

Role = Literal["backward", "constructor", "op"]
_SIGNS = ["add", "sub", "mul", "truediv", "pow"]
OPERATORS = {
    "__neg__",
    "__abs__",
    *(f"__{how}{x}__" for x in _SIGNS for how in ("", "r", "i")),
}


class Wrapping:
    """`makers` has a maker for each role to watch.

    A maker makes a wrapper from a name and a function.
    """

    def __init__(
        self,
        engine: Engine,
        scope: dict[str, Any],
        makers: dict[Role, Callable[..., Any]],
    ) -> None:
        self._engine, self._makers, self._is_on = engine, makers, False
        # The backward function, if it is no method.
        function = self._function = engine.names.get(engine.backward_name)
        self._scopes = (
            [function.__globals__, scope] if type(function) is FunctionType else []
        )
        self._originals: dict[Any, Any] = {}  # by their wrappers
        self._wrappers: dict[tuple[str, Any], Any] = {}

    def put_on(self) -> None:
        self._is_on = True
        for owner in self._classes():
            foreign_classes.add(owner)
            for name, x in list(vars(owner).items()):
                if (role := self._role(name, x)) and role in self._makers:
                    setattr(owner, name, self._wrapper(name, x, role))
        for scope in self._scopes:
            for name in [name for name, x in scope.items() if x is self._function]:
                scope[name] = self._wrapper(name, self._function, "backward")

    def take_off(self) -> None:
        """Find the wrappers by looking.

        The program may have added, replaced or copied methods meanwhile.
        """
        self._is_on = False
        places: list[tuple[Any, Callable[[str, Any], None]]]
        places = [(vars(owner), partial(setattr, owner)) for owner in self._classes()]
        for attributes, put in places + [
            (scope, scope.__setitem__) for scope in self._scopes
        ]:
            for name, x in list(attributes.items()):
                if type(x) in (FunctionType, staticmethod) and x in self._originals:
                    put(name, self._originals[x])

    @contextmanager
    def taken_off(self) -> Iterator[None]:
        """With a wrapper at each level, their recursion would go only half as deep."""
        was_on = self._is_on
        self.take_off()
        try:
            yield
        finally:
            if was_on:
                self.put_on()

    def _role(self, name: str, x: object) -> Role | None:
        if not isinstance(x, FunctionType | staticmethod):
            return None
        if self._engine.backward_name in (name, x.__name__):
            return "backward"
        if name == "__init__":
            return "constructor"
        return (
            "op"
            if type(x) is FunctionType and (name in OPERATORS or name[0] != "_")
            else None
        )

    def _classes(self) -> list[type]:
        family = [self._engine.cls]
        for kind in family:  # the list grows as we go
            family += type.__subclasses__(kind)
        kinds = dict.fromkeys(base for kind in family for base in kind.__mro__)
        return [
            kind for kind in kinds if kind.__module__ not in sys.stdlib_module_names
        ]

    def _wrapper(self, name: str, original: Any, role: Role) -> Any:
        if (name, original) not in self._wrappers:
            function = original.__func__ if type(original) is staticmethod else original
            wrapper: Any = wraps(function)(self._makers[role](name, function))
            wrapper = wrapper if function is original else staticmethod(wrapper)
            self._wrappers[name, original], self._originals[wrapper] = wrapper, original
        return self._wrappers[name, original]
