"""The two small graphs on which we try out ways to work a class."""

import math
from contextlib import suppress
from typing import Any, NamedTuple

from tinygrad_nn.tools.own_engine.interface import Engine
from tinygrad_nn.tools.own_engine.isolation import Endless, with_time_limit

# How a try can end when we have guessed wrong, or when their code is wrong.
FAILURES = (Exception, SystemExit, Endless)

# The numbers in the leaves a and b.
A = 0.75
B = 1.25


class Trial(NamedTuple):
    """Two ops in a row: h is an input of y, and a lies behind h."""

    lines: str
    a_grad: float
    h_grad: float

    def build(self, engine: Engine) -> dict[str, Any]:
        """Give the nodes a, b, h and y by name, or none if the class cannot do it."""
        with suppress(*FAILURES):
            nodes = {
                "a": with_time_limit(engine.make, A, "a"),
                "b": with_time_limit(engine.make, B, "b"),
            }
            with_time_limit(exec, self.lines, nodes)
            if not isinstance(nodes["y"], float | None):
                return nodes
        return {}


_TRIALS = [
    Trial("h = a * b; y = h * b", a_grad=B * B, h_grad=B),
    Trial("h = a + b; y = h + a + h", a_grad=3.0, h_grad=2.0),
]


def possible_trials(engine: Engine) -> list[Trial]:
    """List the trials that a class has the ops for."""
    return [trial for trial in _TRIALS if trial.build(engine)]


def is_near(got: float, right: float) -> bool:
    return math.isclose(got, right, rel_tol=1e-3)
