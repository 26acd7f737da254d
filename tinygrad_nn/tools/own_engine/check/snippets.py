"""Run a few lines of Python on an engine. What a report shows is what was run."""

import math
import traceback
from dataclasses import dataclass, field
from functools import lru_cache
from types import CodeType
from typing import Any, NamedTuple

from tinygrad_nn.tools.formatting import file_and_line, shorten
from tinygrad_nn.tools.own_engine.interface import OURS, Engine
from tinygrad_nn.tools.own_engine.isolation import Endless, with_time_limit
from tinygrad_nn.tools.own_engine.rules import outputs_first
from tinygrad_nn.tools.recording.user_code import is_users_file

# Wide enough for float32, and for the 1e-8 that people add inside a log.
RELATIVE_TOLERANCE = 2e-5
ABSOLUTE_TOLERANCE = 1e-6


@dataclass(frozen=True)
class Snippet:
    """A small program: some leaves, and lines that compute `y` from them."""

    leaves: dict[str, float]  # each one's name and number
    lines: tuple[str, ...]

    def followed_by(self, *lines: str) -> "Snippet":
        return Snippet(self.leaves, self.lines + lines)

    def forward_text(self, engine: Engine) -> str:
        """Write it in that engine's own names, as far as the line that makes y."""
        leaves = [
            f"{name} = {engine.leaf.format(number=number, label=name)}"
            for name, number in self.leaves.items()
        ]
        return "\n".join([*leaves, *self.lines])

    def whole_text(self, engine: Engine) -> str:
        """Write it in that engine's own names, with the backward pass."""
        backward = engine.backward_line
        if engine.caller_loops:
            backward = self._loop_by_hand(engine)
        return f"{self.forward_text(engine)}\n{backward}"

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
    """What a run of a snippet gave, as far as it got."""

    variables: dict[str, Any]
    value: float | None = None  # y's number
    grads: dict[str, float] = field(default_factory=dict)  # each leaf's, by its name
    error: BaseException | None = None

    def agrees_with(self, right: "Outcome") -> bool:
        """Say whether it ran to the end, and each leaf got the right gradient."""
        return not self.error and not self.wrong_leaves(right)

    def wrong_leaves(self, right: "Outcome") -> list[str]:
        """List the leaves whose gradients are not the right ones."""
        return [x for x in right.grads if not close(self.grads[x], right.grads[x])]

    @property
    def complaint(self) -> str:
        """Its error, as a sentence."""
        return f"It {complaint_about(self.error)}"

    @property
    def where(self) -> str:
        """The last line of theirs that ran before the error, or "" if none did."""
        if not self.error:
            return ""
        for frame in reversed(traceback.extract_tb(self.error.__traceback__)):
            if is_users_file(frame.filename) and not frame.filename.startswith("<"):
                return file_and_line(frame.filename, frame.lineno)
        return ""


class ComparedRun(NamedTuple):
    """One snippet, with what their engine gave for it and what ours did."""

    snippet: Snippet
    got: Outcome
    right: Outcome

    @property
    def has_right_value(self) -> bool:
        if self.got.value is None or self.right.value is None:
            return False
        return close(self.got.value, self.right.value)

    @property
    def has_right_gradients(self) -> bool:
        return self.got.agrees_with(self.right)


class Stuck(Exception):
    """A snippet never ends. Every other might not either, so the check stops here."""

    def __init__(self, snippet: Snippet, is_in_backward: bool) -> None:
        self.snippet = snippet
        self.is_in_backward = is_in_backward


def run(snippet: Snippet, engine: Engine, is_known_to_end: bool = False) -> Outcome:
    """Run a snippet forward and backward. An error of theirs is part of the outcome."""
    outcome = Outcome(variables=dict(engine.names))
    try:
        if is_known_to_end or engine is OURS:  # the time limit is slow
            _fill_in(outcome, snippet, engine)
        else:
            with_time_limit(_fill_in, outcome, snippet, engine)
    except Endless:
        raise Stuck(snippet, is_in_backward=outcome.value is not None) from None
    except (Exception, SystemExit) as error:
        outcome.error = error
    return outcome


def _fill_in(outcome: Outcome, snippet: Snippet, engine: Engine) -> None:
    """Run a snippet, and note each result as it comes, since the next may raise."""
    variables = outcome.variables
    for name, number in snippet.leaves.items():
        variables[name] = engine.make(number, name)
    exec(_compiled(snippet.lines), variables)
    outcome.value = engine.value_of(variables["y"])
    returned = engine.run_backward(variables["y"])
    outcome.grads = {
        name: engine.gradient_of(variables[name], returned) for name in snippet.leaves
    }


@lru_cache(4096)
def _compiled(lines: tuple[str, ...]) -> CodeType:
    return compile("\n".join(lines), "<check_engine>", "exec")


def close(got: float, right: float) -> bool:
    """Say whether two numbers agree to about five digits."""
    return math.isclose(
        got, right, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE
    )


def complaint_about(error: BaseException | None) -> str:
    """Give the words that follow "It", such as "raises KeyError: 'x'"."""
    if isinstance(error, SystemExit):
        return "calls exit()"
    words = f"raises {type(error).__name__}"
    if str(error):
        words += f": {error}"
    return shorten(words, 200)
