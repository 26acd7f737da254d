"""Hypothesis strategies for numbers and for random graphs."""

from collections.abc import Iterable

from hypothesis import assume
from hypothesis import strategies as st

from tinygrad_nn.ops import PRIMITIVES, Helper, NumericError, Op
from tinygrad_nn.tools.checking.properties.expression import (
    Assignment,
    Expression,
    arity,
    run_line,
)

_GRID_STEPS = 997  # a prime, so that the grid misses round numbers, where kinks are
_WIDEST_GRID = 1e300  # a wider range is endless, or nearly so, and has no even spread
_MOST_INPUTS = 3  # of a random graph


def numbers(low: float = -10, high: float = 10) -> st.SearchStrategy[float]:
    """Give a strategy for floats in a range.

    Hypothesis's own floats favour the ends and the tiny. So about half are drawn from
    an even grid instead.
    """
    floats = st.floats(low, high, allow_infinity=False)
    grid = [0.0, 1.0, -1.0]  # a failing number shrinks towards the first
    for i in range(1, _GRID_STEPS):
        share = i / _GRID_STEPS
        grid.append(low * (1 - share) + high * share)
    grid = [x for x in grid if low <= x <= high]
    if grid and high - low < _WIDEST_GRID:
        return st.sampled_from(grid) | floats
    return floats


@st.composite
def expressions(
    draw: st.DrawFn,
    ops: Iterable[Op] = (),
    *,
    max_ops: int = 8,
    values: st.SearchStrategy[float] | None = None,
) -> Expression:
    """Draw random graphs with shared nodes, over the built-in ops and your `ops`.

    Their inputs and constants come from `values`. Each op is used within its domain.
    """
    if values is None:
        values = numbers()
    values = values.map(float)  # in a line, an int would stand for a variable
    inputs = draw(st.lists(values, min_size=1, max_size=_MOST_INPUTS))
    chosen_ops = draw(st.lists(_any_op(list(ops)), min_size=1, max_size=max_ops))

    variables: list[float] = list(inputs)
    lines: list[Assignment] = []
    for op in chosen_ops:
        line = _draw_line(draw, op, len(variables), values)
        try:
            variables.append(run_line(line, variables))
        except NumericError:  # outside the op's domain, so leave the line out
            continue
        lines.append(line)
    assume(lines)
    return Expression(tuple(lines), tuple(inputs))


def _any_op(users_ops: list[Op]) -> st.SearchStrategy[Op]:
    """Give a strategy that picks the user's ops as often as all the built-in ones."""
    built_in = [op for op in PRIMITIVES.values() if not isinstance(op, Helper)]
    if not users_ops:
        return st.sampled_from(built_in)
    return st.sampled_from(users_ops) | st.sampled_from(built_in)


def _draw_line(
    draw: st.DrawFn, op: Op, variable_count: int, constants: st.SearchStrategy[float]
) -> Assignment:
    """Draw the arguments of `op`, from the variables so far and from constants."""
    variable = st.sampled_from(range(variable_count))
    # Twice as many variables as constants. Hypothesis would drop an exact repeat.
    argument = variable | variable.map(int) | constants
    arguments = [draw(argument) for _ in range(arity(op) - 1)]
    # Each line uses the one before it, so that every line reaches the result.
    position = draw(st.integers(0, len(arguments)))
    arguments.insert(position, variable_count - 1)
    return op, tuple(arguments)
