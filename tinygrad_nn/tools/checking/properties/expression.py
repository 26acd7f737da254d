"""A small program of ops, which runs like a function and prints as Python."""

import keyword
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tinygrad_nn.ops import BUILT_IN, OPERATORS, Number, Op
from tinygrad_nn.tools.checking.signatures import required_names

# An op, and its arguments: an int refers to an input or an earlier line; a float is a
# constant.
Assignment = tuple[Op, tuple[int | float, ...]]


def arity(op: Op) -> int:
    """How many inputs to give an op: three, if it takes any number."""
    return (
        len(op.derivative)
        if isinstance(op.derivative, tuple)
        else len(required_names(op)) or 3
    )


def run_line(line: Assignment, known: Sequence[Number]) -> Number:
    op, arguments = line
    return op(*(known[a] if isinstance(a, int) else a for a in arguments))


@dataclass(frozen=True, repr=False)
class Expression:
    """A function, with `inputs` in its domain.

    Check it with `gradcheck(e, e.inputs)`.
    """

    lines: tuple[Assignment, ...]
    inputs: tuple[float, ...]

    def __call__(self, *xs: Number) -> Number:
        known = list(xs)
        for line in self.lines:
            known.append(run_line(line, known))
        return known[-1]

    def __repr__(self) -> str:
        """A program to paste. Your own ops appear under their names."""
        names = [f"x{i}" for i in range(len(self.inputs))]
        text = [
            "from tinygrad_nn import gradcheck, ops",
            "",
            f"def f({', '.join(names)}):",
        ]
        for i, (op, arguments) in enumerate(self.lines, 1):
            terms = [names[a] if isinstance(a, int) else repr(a) for a in arguments]
            names.append(f"v{i}")
            text.append(f"    v{i} = {_call(op, terms)}")
        text += [
            f"    return {names[-1]}",
            "",
            f"print(gradcheck(f, {list(self.inputs)}))",
        ]
        return "\n".join(text)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(f"\n{self}")  # Hypothesis would indent it


def _call(op: Op, terms: list[str]) -> str:
    if op in BUILT_IN and op.name in OPERATORS:
        return f" {op.name} ".join(f"({x})" if x.startswith("-") else x for x in terms)
    name = (
        f"ops.{BUILT_IN[op]}" if op in BUILT_IN else re.sub(r"\W|^(?=\d)", "_", op.name)
    )
    return f"{name}{'_' * keyword.iskeyword(name)}({', '.join(terms)})"
