"""Read the names of a function's arguments."""

import inspect
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from tinygrad_nn.ops import Op

Function = Callable[..., Any]
Wrt = Iterable[str | int] | None


def positional_parameters(fn: Function) -> list[inspect.Parameter]:
    """The parameters of `fn`, or of an Op's rule, that take arguments by position."""
    with suppress(ValueError):  # some built-in functions have no signature
        signature = inspect.signature(fn.rules[-1] if isinstance(fn, Op) else fn)
        return [p for p in signature.parameters.values() if p.kind <= p.VAR_POSITIONAL]
    return [inspect.Parameter("arguments", inspect.Parameter.VAR_POSITIONAL)]


def required_names(fn: Function) -> list[str]:
    """Those that it requires."""
    return [
        p.name
        for p in positional_parameters(fn)
        if p.kind < p.VAR_POSITIONAL and p.default is p.empty
    ]


def input_names(fn: Function, count: int) -> list[str]:
    names = [p.name for p in positional_parameters(fn) if p.kind < p.VAR_POSITIONAL][
        :count
    ]
    return names + [f"x{i}" for i in range(len(names), count)]


def chosen_names(names: list[str], wrt: Wrt) -> list[str]:
    """The arguments that `wrt` gives by name or by position."""
    wanted = set(names if wrt is None else [wrt] if isinstance(wrt, str | int) else wrt)
    if unknown := wanted.difference(names, range(len(names))):
        raise TypeError(
            f"wrt= names {unknown.pop()!r}, but the inputs are {', '.join(names)}"
        )
    return [name for i, name in enumerate(names) if name in wanted or i in wanted]
