"""Keep our trials of an engine from leaving a trace in the program that uses it.

Some engines keep state outside their nodes: a tape of all ops, a counter for names, or
a default argument such as order=[]. A trial would add to those, and a backward pass
over the tape would change the program's own gradients.
"""

import inspect
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from tinygrad_nn.tools.own_engine.links import links_of
from tinygrad_nn.tools.own_engine.wrapping import WatchedAttribute, family_of
from tinygrad_nn.tools.recording.keeping import attributes_of, has_plain_attributes
from tinygrad_nn.tools.recording.snapshots import global_names_in
from tinygrad_nn.tools.recording.user_code import is_users, is_users_file

_CONTAINERS = (list, deque, dict, set)


class _Variable(NamedTuple):
    """A global, or an attribute of a class or of an object."""

    names: Mapping[str, Any]
    name: str
    put: Callable[[str, Any], None]


class SharedState:
    """The variables that an engine's code can reach without being given them."""

    def __init__(self, engine: Callable[..., Any], *others: object) -> None:
        """`engine` is the class, or a function that makes its leaves."""
        self._cls = engine if isinstance(engine, type) else None
        self._variables: list[_Variable] = []
        self._containers: list[Any] = []  # that are default arguments
        self._scopes_with_its_name: list[dict[str, Any]] = []
        self._code: list[Any] = []  # its classes and its functions
        for thing in (engine, *others):
            self._add_code(thing)
        for code in self._code:  # the list grows as we go
            if isinstance(code, type):
                self._add_class(code)
            else:
                self._add_function(code)

    def _add_code(self, thing: object) -> bool:
        """Say whether this is code. If it is the user's, see to it later."""
        if isinstance(thing, staticmethod | classmethod):
            thing = thing.__func__
        if isinstance(thing, FunctionType):
            function = inspect.unwrap(thing)
            file = getattr(function, "__code__", thing.__code__).co_filename
            found = [function] if is_users_file(file) else []
        elif isinstance(thing, type):
            found = family_of(thing) if is_users(thing) else []
        else:
            return isinstance(thing, ModuleType) or hasattr(type(thing), "__get__")
        self._code += [code for code in found if code not in self._code]
        return True

    def _add_class(self, cls: type) -> None:
        for name, member in vars(cls).items():
            if not self._add_code(member) and not name.startswith("__"):
                self._variables.append(
                    _Variable(vars(cls), name, partial(setattr, cls))
                )

    def _add_function(self, function: FunctionType) -> None:
        scope = function.__globals__
        for name in global_names_in(function.__code__) & scope.keys():
            if self._cls is not None and name == self._cls.__name__:
                self._scopes_with_its_name.append(scope)
            elif not self._add_code(scope[name]):
                self._variables.append(_Variable(scope, name, scope.__setitem__))
        defaults = function.__defaults__ or ()
        self._containers += [x for x in defaults if type(x) in _CONTAINERS]

    @contextmanager
    def set_aside(self) -> Iterator[None]:
        """Within the block each tape is empty. Afterwards all is as it was.

        The class also has its name back, if the program has defined another since.
        """
        with ExitStack() as restoring:
            for scope in self._scopes_with_its_name:
                self._give_back_its_name(scope, restoring)
            containers = list(self._containers)
            for variable in [*self._variables, *self._attributes()]:
                thing = variable.names.get(variable.name)
                # Our own descriptor may stand in for a default, and comes and goes.
                if (
                    variable.name in variable.names
                    and type(thing) is not WatchedAttribute
                ):
                    restoring.callback(_restore_variable, variable, thing)
                if type(thing) in _CONTAINERS:
                    containers.append(thing)
            for container in {id(x): x for x in containers}.values():
                restoring.callback(_restore_items, container, container.copy())
                if self._is_a_tape(container):
                    container.clear()
            yield

    def _give_back_its_name(self, scope: dict[str, Any], restoring: ExitStack) -> None:
        assert self._cls
        name = self._cls.__name__
        other = scope.get(name)
        is_another_class = isinstance(other, type) and other not in family_of(self._cls)
        if is_another_class:
            restoring.callback(scope.__setitem__, name, other)
            scope[name] = self._cls

    def _attributes(self) -> Iterator[_Variable]:
        """Yield those of the objects in the variables, as for `tape = Tape()`."""
        for variable in self._variables:
            thing = variable.names.get(variable.name)
            if has_plain_attributes(thing) and hasattr(thing, "__dict__"):
                for name in attributes_of(thing):
                    yield _Variable(vars(thing), name, vars(thing).__setitem__)

    def _is_a_tape(self, container: Any) -> bool:
        """Say whether this is a list whose last entry holds a node."""
        if self._cls is None or not isinstance(container, list | deque):
            return False
        return bool(container) and bool(links_of([container[-1]], self._cls))


def _restore_variable(variable: _Variable, thing: object) -> None:
    if variable.names.get(variable.name) is not thing:
        variable.put(variable.name, thing)


def _restore_items(container: Any, items: Any) -> None:
    if isinstance(container, list | deque):
        container.clear()
        container.extend(items)
    elif len(container) != len(items):  # or leave it, as the program may be reading it
        container.clear()
        container.update(items)
