"""Parts: the calls that Values are made in, such as a model's or softmax's. They nest."""

from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Part:
    """One call. It holds no Value and no model, so a node can point to it without a cycle."""

    __slots__ = ("name", "parent", "results")

    def __init__(self, name: str, parent: "Part | None") -> None:
        self.name, self.parent = name, parent
        self.results = 1  # how many numbers it gave


current_part: ContextVar[Part | None] = ContextVar("current_part", default=None)


def as_part(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Make each call of `function` a part."""
    name = function.__qualname__

    @wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        token = current_part.set(part := Part(name, current_part.get()))
        try:
            result = function(*args, **kwargs)
        finally:
            current_part.reset(token)
        if isinstance(result, list):
            part.results = len(result)
        return result

    return call
