"""What a check needs to know about the user's function: its names, and that it is repeatable."""

import inspect
from collections.abc import Callable
from contextlib import suppress

from ..ops import Op

REPEATS = 10  # before a function is blamed: a coin flip inside it will rarely hide this long


def parameter_names(fn: Callable[..., object]) -> list[str]:
    """The names of the positional arguments that `fn`, or an Op's rule, requires."""
    with suppress(ValueError):  # some built-in functions have no signature
        rule = fn.rules[-1] if isinstance(fn, Op) else fn
        parameters = inspect.signature(rule).parameters.values()
        return [p.name for p in parameters if p.kind < p.VAR_POSITIONAL and p.default is p.empty]
    return []


def input_names(fn: Callable[..., object], count: int) -> list[str]:
    names = parameter_names(fn)[:count]
    return names + [f"x{i}" for i in range(len(names), count)]


def takes_nothing(fn: Callable[..., object]) -> bool:
    with suppress(ValueError):
        return not inspect.signature(fn).parameters
    return False


def outer_name(fn: Callable[..., object], thing: object) -> str:
    """The variable from outside `fn` through which it reaches `thing`, if there is one."""
    with suppress(TypeError, ValueError):  # only a plain function has such variables
        found = inspect.getclosurevars(fn)
        variables = {**found.globals, **found.nonlocals}
        return next((name for name, value in variables.items() if value is thing), "")
    return ""


def require_repeatable(run: Callable[[], float], result: float, times: int = 1) -> None:
    for _ in range(times):
        if (again := run()) != result:
            raise ValueError(
                f"the function gave different results on the same input ({result} and {again}):"
                " it must not draw random numbers or keep state"
            )
