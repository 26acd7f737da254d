"""What a tool can lay over a graph: a marked step, remarks, and other numbers.

Every view shows an Overlay, and none knows who made it. To be shown, a tool's object
subclasses Viewable, as a check's report and a followed engine's node do.
"""

import inspect
import os
import textwrap
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from tinygrad_nn.engine import Value


class Viewable:
    """Something that draw(), explain() and player() take in place of a Value."""

    __slots__ = ()

    def overlay(self) -> "Overlay":
        """Give the graph to show, and what to lay over it."""
        raise NotImplementedError


@dataclass
class Sentence:
    """Words for a view to fill in, with its own names and digits.

    Each of `terms` goes where its key is in braces: a Value as its name, and a float as
    its number.
    """

    words: str
    terms: dict[str, Value | float]


@dataclass
class Mark:
    """A step for the views to bring out: a node's op, or its edge to one `input`.

    A view fills in `sentence` from `terms`, as for a Sentence. It writes {expected} and
    {found} with enough digits to tell them apart.
    """

    title: str
    node: Value
    input: Value | None
    sentence: str
    expected: float
    found: float | str
    terms: dict[str, Value | float] = field(default_factory=dict)
    advice: str = ""  # where to look, and for what
    code: str = ""  # the source to look at
    example: str = ""  # the smallest program that shows the same


@dataclass
class OtherNumbers:
    """Numbers to set beside those of the graph, for the nodes at which they differ."""

    name: str = "other"  # for all of them, as over a column
    prefix: str = "other"  # for one of them, before the word "data" or "grad"
    data: dict[Value, float] = field(default_factory=dict)
    grads: dict[Value, float] = field(default_factory=dict)


@dataclass
class Overlay(Viewable):
    """The graph behind `root`, and what to show on it. By default that is nothing."""

    root: Value
    mark: Mark | None = None
    remarks: list[str | Sentence] = field(default_factory=list)
    others: OtherNumbers = field(default_factory=OtherNumbers)
    ignores_grad: bool = False  # show the pass's gradients, whatever each .grad holds

    def overlay(self) -> "Overlay":
        return self


def name_with_place(name: str, function: Any) -> str:
    """Give "tanh (engine.py:12)", or just the name if the function is not in Python."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    if code is None:
        return name
    return f"{name} ({os.path.basename(code.co_filename)}:{code.co_firstlineno})"


def source_of(function: Any) -> str:
    """Give a function's source, or nothing if that is gone."""
    with suppress(OSError, TypeError):
        return textwrap.dedent(inspect.getsource(function)).rstrip()
    return ""
