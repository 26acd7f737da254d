"""A small program of ops, which runs like a function and prints as Python."""

import keyword
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tinygrad_nn.ops import BUILT_IN, OPERATORS, Number, Op
from tinygrad_nn.tools.checking.signatures import required_names

# One line of a program: an op, and its arguments. A float among those is a constant. An
# int is the index of a variable: first come the inputs, and then each line's result.
Assignment = tuple[Op, tuple[int | float, ...]]

_ARITY_IF_ANY = 3  # for an op such as mean, which takes any number of inputs


def arity(op: Op) -> int:
    """Give how many inputs to call an op with."""
    if isinstance(op.derivative, tuple):  # a rule for each input
        return len(op.derivative)
    return len(required_names(op)) or _ARITY_IF_ANY


def run_line(line: Assignment, variables: Sequence[Number]) -> Number:
    """Give the result of one line, from the inputs and the results before it."""
    op, arguments = line
    operands = [variables[x] if isinstance(x, int) else x for x in arguments]
    return op(*operands)


@dataclass(frozen=True, repr=False)
class Expression:
    """A function, with a point in its domain as `inputs`.

    Check it with `gradcheck(e, e.inputs)`.
    """

    lines: tuple[Assignment, ...]
    inputs: tuple[float, ...]

    def __call__(self, *inputs: Number) -> Number:
        variables = list(inputs)
        for line in self.lines:
            variables.append(run_line(line, variables))
        return variables[-1]

    def __repr__(self) -> str:
        """Give a program to paste. Your own ops appear under their names."""
        names = [f"x{i}" for i in range(len(self.inputs))]
        program = [
            "from tinygrad_nn import gradcheck, ops",
            "",
            f"def f({', '.join(names)}):",
        ]
        for number, (op, arguments) in enumerate(self.lines, start=1):
            terms = [names[x] if isinstance(x, int) else repr(x) for x in arguments]
            names.append(f"v{number}")
            program.append(f"    v{number} = {_write_call(op, terms)}")
        program += [
            f"    return {names[-1]}",
            "",
            f"print(gradcheck(f, {list(self.inputs)}))",
        ]
        return "\n".join(program)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """Show it in Hypothesis's report. Its own way would indent the program."""
        printer.text(f"\n{self}")


def _write_call(op: Op, terms: list[str]) -> str:
    """Write an op on these terms as Python, such as "x0 * (-2.0)" or "ops.exp(v1)"."""
    if op not in BUILT_IN:
        return f"{_as_identifier(op.name)}({', '.join(terms)})"
    if op.name in OPERATORS:
        sides = [f"({term})" if term.startswith("-") else term for term in terms]
        return f" {op.name} ".join(sides)
    return f"ops.{BUILT_IN[op]}({', '.join(terms)})"


def _as_identifier(name: str) -> str:
    """Give the nearest name that Python allows: "2 x" is _2_x, and "if" is if_."""
    name = re.sub(r"\W", "_", name)
    if re.match(r"\d", name):
        return f"_{name}"
    if keyword.iskeyword(name):
        return f"{name}_"
    return name
