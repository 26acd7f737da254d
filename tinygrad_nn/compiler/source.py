"""Record a function of one row, make sure that it is pure, and give its program."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..engine import Value
from ..ops import Number
from ..support.arguments import as_row, number_of
from .program import Program
from .purity import Fingerprint, without_drawing
from .record import NotCompilable, Recording, RowFunction, record, unseen

MOST_PARAMETERS = 1_000_000
MOST_REPEATS, REPEATED_EDGES = 100, 1000  # a small model is called often, to show rare chance


@dataclass
class Source:
    """What is to be compiled."""

    fn: RowFunction
    samples: Sequence[tuple[list[Number], Callable[[], Number]]]  # rows, and how Python runs each
    parameters: list[Value]
    hidden: Sequence[object]  # all whose numbers `fn` must not look at
    fingerprint: Fingerprint

    def compile(self, is_loss: bool) -> tuple[Recording, Program]:
        if (count := len(self.parameters)) > MOST_PARAMETERS:
            raise NotCompilable(f"it has {count:,} parameters, over {MOST_PARAMETERS:,}")
        if any(type(p) is not Value for p in self.parameters):
            raise NotCompilable("a parameter is of a subclass of Value")
        row, in_python = self.samples[0]
        expected = _numbers(without_drawing(in_python))  # Python's own errors come out first
        self.fingerprint.require_same()
        if _numbers(in_python()) != expected:
            raise _varies()
        recording = record(self.fn, row, self.hidden)
        _require_close(recording, expected)
        self._shape = recording.shape(self.parameters)
        edges = sum(len(node.inputs) for node in recording.nodes)
        for _ in range(min(MOST_REPEATS, REPEATED_EDGES // (edges + 1))):
            if _numbers(in_python()) != expected:
                raise _varies()
        build = partial(Program, recording, self.parameters, is_loss)
        program = without_drawing(lambda: unseen(self.hidden, build))  # it runs the Ops' rules
        self.fingerprint.require_same()
        return recording, program

    def record_again(self) -> None:
        """Refuse unless another row gives the same graph, with the weights as they are now."""
        row, in_python = self.samples[-1]
        with suppress(ArithmeticError):  # by that row's turn, the weights may have changed
            expected = _numbers(without_drawing(in_python))
            recording = record(self.fn, row, self.hidden)
            if recording.shape(self.parameters) != self._shape:
                raise _varies()
            _require_close(recording, expected)


def _numbers(output: Number) -> list[float]:
    return [*map(number_of, as_row(output))]


def _varies() -> NotCompilable:
    return NotCompilable("it differs from call to call, as with random numbers or kept state")


def _require_close(recording: Recording, expected: list[float]) -> None:
    found = _numbers(recording.outputs)
    if len(found) != len(expected) or not np.allclose(found, expected, rtol=1e-11, atol=1e-13):
        raise NotCompilable(
            "it differs on a row of plain floats, as with float32 numbers, random ones or state"
        )
