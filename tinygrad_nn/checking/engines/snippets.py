"""Run a few lines of Python on a Value class. What a report shows is what was run."""

import math
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from types import CodeType
from typing import Any

from ...ops import as_result
from ...support.formatting import shorten

# Wide enough for float32, and for the 1e-8 that people add inside a log.
RELATIVE_TOLERANCE, ABSOLUTE_TOLERANCE = 2e-5, 1e-6


@dataclass(frozen=True)
class Snippet:
    """Leaves, and lines that compute `y` from them."""

    leaves: dict[str, float]
    lines: tuple[str, ...]

    def text(self, class_name: str, backward: bool) -> str:
        leaves = [f"{name} = {class_name}({x})" for name, x in self.leaves.items()]
        last = ["y.backward()"] if backward else []
        return "\n".join([*leaves, *self.lines, *last])


@dataclass
class Outcome:
    """How far a snippet got. `variables` keeps its nodes alive."""

    variables: dict[str, Any] = field(default_factory=dict)
    value: float | None = None
    grads: dict[str, float] = field(default_factory=dict)
    error: Exception | None = None

    def agrees_with(self, right: "Outcome") -> bool:
        return not self.error and all(close(self.grads[x], g) for x, g in right.grads.items())

    @property
    def complaint(self) -> str:
        return shorten(f"It raises {type(self.error).__name__}: {self.error}", 200)


def run(snippet: Snippet, cls: type) -> Outcome:
    outcome = Outcome()
    scope = outcome.variables
    try:
        scope.update({name: cls(x) for name, x in snippet.leaves.items()})
        exec(_compiled(snippet.lines), scope)
        outcome.value = _number(scope["y"].data)
        scope["y"].backward()
        grads = {name: scope[name].grad for name in snippet.leaves}
        outcome.grads = {name: 0.0 if g is None else _number(g) for name, g in grads.items()}
    except Exception as error:  # whatever the class raises is a finding, not our failure
        outcome.error = error
    return outcome


def close(got: float, right: float) -> bool:
    return math.isclose(got, right, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE)


@cache
def _compiled(lines: tuple[str, ...]) -> CodeType:
    return compile("\n".join(lines), "<check_engine>", "exec")


def _number(x: Any) -> float:
    if not hasattr(x, "item"):  # NumPy's numbers and arrays of one have it
        with suppress(TypeError):
            return as_result(x)
    with suppress(AttributeError, ValueError):
        return as_result(x.item())
    raise TypeError(f".data and .grad must be plain numbers, but one is a {type(x).__name__}")
