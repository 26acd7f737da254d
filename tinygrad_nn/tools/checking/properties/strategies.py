"""Hypothesis strategies for numbers and for random graphs."""

from collections.abc import Iterable
from contextlib import suppress

from hypothesis import assume
from hypothesis import strategies as st

from tinygrad_nn.ops import PRIMITIVES, Helper, NumericError, Op
from tinygrad_nn.tools.checking.properties.expression import (
    Assignment,
    Expression,
    arity,
    run_line,
)


def numbers(low: float = -10, high: float = 10) -> st.SearchStrategy[float]:
    """Floats in a range.

    Hypothesis's own favour the ends and the tiny, so add an even spread.
    """
    spread = (low * (1 - i / 997) + high * (i / 997) for i in range(1, 997))
    # It shrinks towards the first.
    grid = [x for x in (0.0, 1.0, -1.0, *spread) if low <= x <= high]
    bounded = st.floats(low, high, allow_infinity=False)
    return st.sampled_from(grid) | bounded if grid and high - low < 1e300 else bounded


@st.composite
def expressions(
    draw: st.DrawFn,
    ops: Iterable[Op] = (),
    *,
    max_ops: int = 8,
    values: st.SearchStrategy[float] | None = None,
) -> Expression:
    """Random graphs with shared nodes, over the built-in ops and your `ops`.

    Each op is used within its domain.
    """
    values = (numbers() if values is None else values).map(float)
    built_in = [op for op in PRIMITIVES.values() if not isinstance(op, Helper)]
    pools = [st.sampled_from(pool) for pool in (list(ops), built_in) if pool]
    inputs = draw(st.lists(values, min_size=1, max_size=3))
    known: list[float] = list(inputs)
    lines: list[Assignment] = []
    for op in draw(st.lists(st.one_of(pools), min_size=1, max_size=max_ops)):
        earlier = st.sampled_from(range(len(known)))
        arguments = [
            draw(earlier | earlier.map(int) | values) for _ in range(arity(op) - 1)
        ]
        # Each line uses the one before it, so that every line reaches the result.
        arguments.insert(draw(st.integers(0, len(arguments))), len(known) - 1)
        with suppress(NumericError):
            known.append(run_line((op, tuple(arguments)), known))
            lines.append((op, tuple(arguments)))
    assume(lines)
    return Expression(tuple(lines), tuple(inputs))
