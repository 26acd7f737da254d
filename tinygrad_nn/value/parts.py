"""Parts: the calls in which Values are made, such as a model's or softmax's. They nest.

Backprop needs none of this. The views fold a graph by its parts.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, Token
from functools import wraps
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, overload

if TYPE_CHECKING:
    from contextlib import _GeneratorContextManager

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Part:
    """A stretch of the program. A Value points to its part, and a part to the one around it."""

    __slots__ = ("module", "name", "parent")
    parent: "Part | None"

    def __init__(self, name: str, module: Any = None) -> None:
        self.name, self.module = name, module  # the Module that was called, if one was


class Group(Part):
    """A part that the user has named."""

    __slots__ = ()


class Softmax(Part):
    """A call of softmax or log_softmax, with what the views need to write it as one step."""

    def __init__(self, name: str, logits: list[Any]) -> None:
        super().__init__(name)
        self.logits = list(logits)
        self.serials: list[int | None] = []  # of its results

    def giving(self, results: list[Any]) -> list[Any]:
        self.serials = [getattr(x, "serial", None) for x in results]
        return results


current_part: ContextVar[Part | None] = ContextVar("current_part", default=None)
on_new_part: ContextVar[Callable[[Part], None] | None] = ContextVar(
    "on_new_part", default=None
)


def enter(part: Part) -> Token[Part | None]:
    part.parent = current_part.get()
    if observe := on_new_part.get():
        observe(part)
    return current_part.set(part)


@contextmanager
def inside(part: Part) -> Iterator[None]:
    token = enter(part)
    try:
        yield
    finally:
        current_part.reset(token)


def as_part(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Make each call of a function a part."""
    name = function.__name__

    @wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        token = enter(Part(name))  # as inside(), but quicker
        try:
            return function(*args, **kwargs)
        finally:
            current_part.reset(token)

    return call


def outwards(part: Part | None) -> Iterator[Part]:
    """A part, and then each that is around it."""
    while part:
        yield part
        part = part.parent


@overload
def group(name: str) -> "_GeneratorContextManager[None]": ...
@overload
def group(name: Callable[Arguments, Result]) -> Callable[Arguments, Result]: ...
def group(name: Any) -> Any:
    """Name a part of your program, for the views to show as one step.

    Write `with group("attention"):`, or put `@group` or `@group("name")` before a function.
    """
    if callable(name):
        return _named(getattr(name, "__name__", type(name).__name__))(name)
    if not isinstance(name, str) or not name:
        raise TypeError(
            f'group takes a name, as in group("attention"), got {name!r:.60}'
        )
    return _named(name)


@contextmanager
def _named(name: str) -> Iterator[None]:
    with inside(Group(name)):
        yield
