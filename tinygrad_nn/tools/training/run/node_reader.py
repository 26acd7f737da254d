"""How to read the nodes of an engine, so that all the rest serves any engine."""

import math
from array import array
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any

from tinygrad_nn.engine import Value
from tinygrad_nn.tools.recording.foreign import as_ours


@dataclass(frozen=True, eq=False)
class NodeReader:
    """Functions of a node. None of them may run an op, or change anything."""

    cls: type  # every node is one of these
    number: Callable[[Any], float]
    gradient: Callable[[Any], float]
    inputs: Callable[[Any], Sequence[Any]]  # those that are nodes
    number_attribute: str = ""  # the one that an update sets, if there is one
    knows_inputs: bool = True  # an engine with a tape keeps none in its nodes

    def for_numbers_like(self, numbers: Iterable[object]) -> "NodeReader":
        """Give a reader that copies, if nodes hold arrays, which change in place."""
        if not any(hasattr(kind, "__setitem__") for kind in set(map(type, numbers))):
            return self
        return replace(
            self,
            number=lambda node: float_or_nan(self.number(node)),
            gradient=lambda node: float_or_nan(self.gradient(node)),
        )


def _inputs_of(node: Value) -> list[Value]:
    return [input for input in node.inputs if type(input) is not float]


OUR_READER = NodeReader(
    Value, attrgetter("_data"), attrgetter("grad"), _inputs_of, "data"
)


def recorded_source(node: object) -> str:
    """Give the line that made a node, as "model.py:3: y = w * x", if it is known."""
    ours = as_ours(node)
    return str(getattr(ours, "source", None) or "") if isinstance(ours, Value) else ""


def as_floats(numbers: Sequence[Any]) -> Sequence[float]:
    """Give an engine's numbers in a compact array."""
    try:
        return array("d", numbers)
    except (TypeError, OverflowError):
        return array("d", map(float_or_nan, numbers))


def float_or_nan(number: Any) -> float:
    """Give a float. Another engine may hold None for a gradient, or a complex root."""
    try:
        return 0.0 if number is None else float(number)
    except (TypeError, ValueError, OverflowError):
        return math.nan
