"""Parts: the calls in which Values are made, such as a layer's or a loss's.

Each Value points to the part that was under way when it was made, and each part to
the one around it. The views use that to fold a large graph into a few boxes.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, Token
from functools import wraps
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, overload

from tinygrad_nn.value.hooks import on_new_part

if TYPE_CHECKING:
    from contextlib import _GeneratorContextManager

# These tell a type checker that a decorated function keeps its arguments and result.
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Part:
    """One call, or one run of a block of code."""

    __slots__ = ("module", "name", "parent")

    def __init__(self, name: str, module: Any = None) -> None:
        self.name = name
        self.module = module  # the Module that was called, if it is a Module's call
        self.parent: Part | None = None  # the part that this one is in

    def __repr__(self) -> str:
        if self.module is None:
            return f"<{self.name}>"
        return f"<{self.name} of {type(self.module).__name__}>"


class Group(Part):
    """A part that the user has named, with group()."""

    __slots__ = ()


class Softmax(Part):
    """A call of softmax or log_softmax, which the views can write as a single step."""

    def __init__(self, name: str, logits: list[Any]) -> None:
        super().__init__(name)
        self.logits = list(logits)
        self.serials: list[int | None] = []

    def note_results(self, results: list[Any]) -> None:
        """Keep each result's serial, or None for a plain number.

        The results point to this part, so keeping them too would make a cycle.
        """
        self.serials = [getattr(result, "serial", None) for result in results]


# The innermost part that is under way in this thread.
current_part: ContextVar[Part | None] = ContextVar("current_part", default=None)


def enter(part: Part) -> Token[Part | None]:
    """Make `part` the current one. To end it, pass the result to current_part.reset."""
    part.parent = current_part.get()
    listener = on_new_part.get()
    if listener is not None:
        listener(part)
    return current_part.set(part)


@contextmanager
def inside(part: Part) -> Iterator[None]:
    """Make `part` the current one, for the length of a `with` block."""
    token = enter(part)
    try:
        yield
    finally:
        current_part.reset(token)


def as_part(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Give `function`, changed so that each call of it is a part with its name."""

    @wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        token = enter(Part(function.__name__))  # quicker than `with inside(...)`
        try:
            return function(*args, **kwargs)
        finally:
            current_part.reset(token)

    return call


def outwards(part: Part | None) -> Iterator[Part]:
    """Yield a part, then the one that it is in, and so on."""
    while part is not None:
        yield part
        part = part.parent


def is_inside_a_model() -> bool:
    """Say whether a call of some Module is under way."""
    return any(part.module is not None for part in outwards(current_part.get()))


@overload
def group(name: str) -> "_GeneratorContextManager[None]": ...
@overload
def group(name: Callable[Arguments, Result]) -> Callable[Arguments, Result]: ...
def group(name: Any) -> Any:
    """Name a part of your program, for the views to show as one step.

    Write `with group("attention"):`, or put `@group` or `@group("name")` before a
    function.
    """
    if callable(name):  # it was written as @group, so this is the function
        function = name
        name = getattr(function, "__name__", type(function).__name__)
        return _new_group(name)(function)
    if not isinstance(name, str) or not name:
        raise TypeError(
            f'group takes a name, as in group("attention"), got {name!r:.60}'
        )
    return _new_group(name)


@contextmanager
def _new_group(name: str) -> Iterator[None]:
    """Enter a new Group: once in a `with`, or at each call if used as a decorator."""
    with inside(Group(name)):
        yield
