"""Run a few lines of Python on an engine. What a report shows is what was run."""

import math
import traceback
from dataclasses import dataclass, field
from functools import lru_cache
from types import CodeType
from typing import Any

from tinygrad_nn.tools.formatting import file_and_line, shorten
from tinygrad_nn.tools.own_engine.interface import OURS, Engine
from tinygrad_nn.tools.own_engine.isolation import Endless, with_time_limit
from tinygrad_nn.tools.own_engine.rules import outputs_first
from tinygrad_nn.tools.recording.user_code import is_users_file

# Wide enough for float32, and for the 1e-8 that people add inside a log.
RELATIVE_TOLERANCE, ABSOLUTE_TOLERANCE = 2e-5, 1e-6


@dataclass(frozen=True)
class Snippet:
    """Leaves, and lines that compute `y` from them."""

    leaves: dict[str, float]
    lines: tuple[str, ...]

    def text(self, engine: Engine, backward: bool) -> str:
        leaves = [
            f"{x} = {engine.leaf.format(number=n, label=x)}"
            for x, n in self.leaves.items()
        ]
        last = [engine.backward_line] if backward else []
        if backward and engine.caller_loops:
            last = [self._loop_by_hand(engine)]
        return "\n".join([*leaves, *self.lines, *last])

    def _loop_by_hand(self, engine: Engine) -> str:
        """Write the caller's loop over nodes by name, so that it can be pasted.

        If an op makes nodes that have no name, a comment says what to loop over.
        """
        variables = run(self, engine.forward_only).variables
        names = {id(node): name for name, node in variables.items()}
        order = outputs_first(variables.get("y"), engine.cls)
        if all(id(node) in names for node in order):
            listed = ", ".join(names[id(node)] for node in order)
            return engine.backward_lines(f"[{listed}]")
        comment = "# outputs_first(y) lists each node before its inputs"
        return f"{comment}\n{engine.backward_line}"


@dataclass
class Outcome:
    """How far a snippet got. `variables` keeps its nodes alive."""

    variables: dict[str, Any]
    value: float | None = None
    grads: dict[str, float] = field(default_factory=dict)
    error: BaseException | None = None

    def agrees_with(self, right: "Outcome") -> bool:
        return not self.error and all(
            close(self.grads[x], g) for x, g in right.grads.items()
        )

    @property
    def complaint(self) -> str:
        return f"It {complaint_about(self.error)}"

    @property
    def where(self) -> str:
        """The last line of theirs that ran before the error."""
        stack = traceback.extract_tb(self.error.__traceback__) if self.error else []
        theirs = [
            x
            for x in stack
            if is_users_file(x.filename) and not x.filename.startswith("<")
        ]
        return file_and_line(theirs[-1].filename, theirs[-1].lineno) if theirs else ""


def complaint_about(error: BaseException | None) -> str:
    if isinstance(error, SystemExit):
        return "calls exit()"
    return shorten(
        f"raises {type(error).__name__}{f': {error}' if str(error) else ''}", 200
    )


class Stuck(Exception):
    """A snippet never ends. Every other might not either, so the check stops here."""

    def __init__(self, snippet: Snippet, is_in_backward: bool) -> None:
        self.snippet, self.is_in_backward = snippet, is_in_backward


def run(snippet: Snippet, engine: Engine, is_known_to_end: bool = False) -> Outcome:
    outcome = Outcome(dict(engine.names))
    try:
        if is_known_to_end or engine is OURS:  # the time limit is slow
            _fill_in(outcome, snippet, engine)
        else:
            with_time_limit(_fill_in, outcome, snippet, engine)
    except Endless:
        raise Stuck(snippet, outcome.value is not None) from None
    except (Exception, SystemExit) as error:  # that is a finding, and not our failure
        outcome.error = error
    return outcome


def _fill_in(outcome: Outcome, snippet: Snippet, engine: Engine) -> None:
    """Run a snippet, and note each result as it comes, since the next may raise."""
    scope = outcome.variables
    for name, number in snippet.leaves.items():
        scope[name] = engine.make(number, name)
    exec(_compiled(snippet.lines), scope)
    outcome.value = engine.value_of(scope["y"])
    grads = engine.run_backward(scope["y"])
    outcome.grads = {x: engine.gradient_of(scope[x], grads) for x in snippet.leaves}


def close(got: float, right: float) -> bool:
    return math.isclose(
        got, right, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE
    )


@lru_cache(4096)
def _compiled(lines: tuple[str, ...]) -> CodeType:
    return compile("\n".join(lines), "<check_engine>", "exec")
