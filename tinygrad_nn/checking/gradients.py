"""gradcheck(): compare a gradient with measured slopes."""

from collections.abc import Callable, Iterable
from typing import Any

from .graphs import check_graph
from .handwritten import check_handwritten
from .report import Report


def gradcheck(
    fn: Callable[..., Any],
    inputs: Iterable[Any],
    order: int = 1,
    *,
    gradient: Callable[..., Any] | None = None,
) -> Report:
    """Check the gradient of `fn(*Values)` at `inputs`, which are numbers or existing leaves.

    The verdict is "pass", "fail" (with the cause) or "unsure" (with the obstacle). Leaves keep
    their .data and .grad. `order=2` checks the second derivatives as well.

    >>> gradcheck(lambda x, y: x * y.tanh(), [1.0, 2.0]).verdict
    'pass'

    With `gradient`, both functions take floats or NumPy arrays, and it gives one for each input.

    >>> gradcheck(lambda x, y: x * y, [3.0, 2.0], gradient=lambda x, y: (y, -x)).verdict
    'fail'
    """
    if order not in (1, 2):
        raise ValueError(f"order must be 1 or 2, got {order!r}")
    if gradient is None:
        return check_graph(fn, inputs, order)
    if order == 2:
        raise ValueError("order=2 needs a function of Values: gradient= gives first derivatives")
    return check_handwritten(fn, inputs, gradient)
