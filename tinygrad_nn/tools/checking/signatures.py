"""Read the names of a function's arguments, so that reports and wrt= can use them."""

import inspect
from collections.abc import Callable, Iterable
from inspect import Parameter
from typing import Any

from tinygrad_nn.ops import Op

Function = Callable[..., Any]
Wrt = Iterable[str | int] | None  # "with respect to": names or positions; None is all

_BY_KEYWORD_ONLY = (Parameter.KEYWORD_ONLY, Parameter.VAR_KEYWORD)


def positional_parameters(fn: Function) -> list[Parameter]:
    """List the parameters that take arguments by position, *args included.

    For an Op, they are those of its derivative rule.
    """
    if isinstance(fn, Op):
        fn = fn.rules[-1]
    try:
        parameters = inspect.signature(fn).parameters.values()
    except ValueError:  # some built-in functions have no signature
        return [Parameter("arguments", Parameter.VAR_POSITIONAL)]
    return [p for p in parameters if p.kind not in _BY_KEYWORD_ONLY]


def named_parameters(fn: Function) -> list[Parameter]:
    """List the parameters that each take one argument by position, so not *args."""
    return [p for p in positional_parameters(fn) if p.kind != p.VAR_POSITIONAL]


def required_names(fn: Function) -> list[str]:
    """Name the positional parameters that have no default."""
    return [p.name for p in named_parameters(fn) if p.default is p.empty]


def input_names(fn: Function, count: int) -> list[str]:
    """Name the first `count` arguments. Those with no name are x0, x1, ... by place."""
    names = [p.name for p in named_parameters(fn)[:count]]
    for position in range(len(names), count):
        names.append(f"x{position}")
    return names


def chosen_names(names: list[str], wrt: Wrt) -> list[str]:
    """Give those of `names` that `wrt` lists, by name or by position."""
    if wrt is None:
        return names
    if isinstance(wrt, str | int):
        wrt = [wrt]
    wanted = set(wrt)
    unknown = wanted.difference(names, range(len(names)))
    if unknown:
        raise TypeError(
            f"wrt= names {unknown.pop()!r}, but the inputs are {', '.join(names)}"
        )
    return [name for i, name in enumerate(names) if name in wanted or i in wanted]
