"""gradcheck(): compare a gradient with measured slopes."""

import warnings
from dataclasses import replace
from typing import Any

from tinygrad_nn.tools.checking.end_to_end import check_graph
from tinygrad_nn.tools.checking.handwritten import check_handwritten
from tinygrad_nn.tools.checking.inputs import CannotCheck, Inputs, label_advice
from tinygrad_nn.tools.checking.report import Report, not_checked_ending
from tinygrad_nn.tools.checking.signatures import Function, Wrt
from tinygrad_nn.tools.checking.with_weights import weights_in_place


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
    _check_arguments(inputs, order, gradient)
    with weights_in_place(inputs) as given:
        return _report_on(Inputs(fn, given, wrt), order, gradient)


def _report_on(arguments: Inputs, order: int, gradient: Function | None) -> Report:
    """Give the check's report, with advice and the names of what it left out."""
    # Without either option, an integer that was meant as a label becomes a Value.
    advice = ""
    if gradient is None and not arguments.wrt:
        advice = label_advice(arguments.given, list(arguments.given))

    try:
        report = _run_check(arguments, order, gradient)
    except TypeError as error:  # as when a Value is used as an index
        if advice:
            error.add_note(advice)
        raise

    not_checked = (*arguments.names_left_out(), *report.not_checked)
    if gradient is not None:
        not_checked += tuple(block.name for block in arguments.objects())
    reason = report.reason
    if report.verdict == "pass":
        reason += not_checked_ending(not_checked)
    elif report.verdict == "unsure" and advice:
        reason += f". {advice}"
    return replace(report, reason=reason, not_checked=not_checked)


def _check_arguments(inputs: Any, order: int, gradient: Function | None) -> None:
    """Raise if gradcheck was called in a way that cannot work."""
    orders = (1, 2) if gradient is None else (1,)
    if order not in orders:
        raise CannotCheck(
            f"order is 1 or 2, and gradient= gives first derivatives: got {order}"
        )
    if gradient is None:
        return
    if not callable(gradient):
        raise TypeError(
            "gradient= takes a function of the inputs, such as lambda W, b: (dW, db)"
        )
    if hasattr(inputs, "shape"):
        raise TypeError(
            "gradcheck takes a list of inputs: for one array, write [array]"
        )


def _run_check(inputs: Inputs, order: int, gradient: Function | None) -> Report:
    # Steps may leave a function's domain, of which NumPy would warn.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        if gradient is None:
            return check_graph(inputs, order)
        return check_handwritten(inputs, gradient)
