"""gradcheck(): compare a gradient with measured slopes."""

import warnings
from dataclasses import replace
from typing import Any

from tinygrad_nn.tools.checking.end_to_end import check_graph
from tinygrad_nn.tools.checking.handwritten import check_handwritten
from tinygrad_nn.tools.checking.inputs import CannotCheck, Inputs, label_advice
from tinygrad_nn.tools.checking.report import Report
from tinygrad_nn.tools.checking.signatures import Function, Wrt
from tinygrad_nn.tools.formatting import shorten


def gradcheck(
    fn: Function,
    inputs: Any,
    order: int = 1,
    *,
    gradient: Function | None = None,
    wrt: Wrt = None,
) -> Report:
    """Check the gradient of `fn(*inputs)`, whose numbers arrive as Values.

    The verdict is "pass", "fail" (with the cause) or "unsure" (with the obstacle).
    Lists and dicts may nest, and `wrt` names the inputs to differentiate. `order=2`
    checks second derivatives too. With `gradient`, both functions take floats or NumPy
    arrays, and it gives one for each input.

    >>> gradcheck(lambda x, y: x * y, [3.0, 2.0], gradient=lambda x, y: (y, -x)).verdict
    'fail'
    """
    if order not in ((1, 2) if gradient is None else (1,)):
        raise CannotCheck(
            f"order is 1 or 2, and gradient= gives first derivatives: got {order}"
        )
    if gradient is not None and not callable(gradient):
        raise TypeError(
            "gradient= takes a function of the inputs, such as lambda W, b: (dW, db)"
        )
    if gradient and hasattr(inputs, "shape"):
        raise TypeError(
            "gradcheck takes a list of inputs: for one array, write [array]"
        )
    read = Inputs(fn, inputs, wrt)
    advice = label_advice(read.given, [] if gradient or wrt else [*read.given])
    # Steps may leave a function's domain.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        try:
            report = (
                check_handwritten(read, gradient)
                if gradient
                else check_graph(read, order)
            )
        except TypeError as error:  # as when a Value is used as an index
            if advice:
                error.add_note(advice.strip())
            raise
    left = shorten(", ".join(read.names_left_out()), 200)
    endings = {
        "unsure": advice and f".{advice}",
        "pass": left and f" (not checked: {left})",
    }
    return replace(report, reason=report.reason + endings.get(report.verdict, ""))
