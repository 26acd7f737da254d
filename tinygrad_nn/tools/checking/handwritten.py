"""Check a hand-written gradient, for a function of floats or NumPy arrays."""

import math
import operator
import sys
from dataclasses import replace
from typing import Any

from tinygrad_nn.ops import NumericError, as_float, as_result
from tinygrad_nn.tools.checking.directions import (
    NARROW_STEP,
    SparseVector,
    Surface,
    random_weights,
)
from tinygrad_nn.tools.checking.finite_differences import EPSILON, PRECISE, SAFETY
from tinygrad_nn.tools.checking.inputs import Inputs
from tinygrad_nn.tools.checking.number_blocks import NumberBlock, entries_of, map_blocks
from tinygrad_nn.tools.checking.report import NEXT_LINE, Report, Row, place_of
from tinygrad_nn.tools.checking.signatures import Function, required_names
from tinygrad_nn.tools.checking.verdicts import ClaimEvidence, compare_gradient


def check_handwritten(inputs: Inputs, gradient: Function) -> Report:
    # Whole numbers may be labels. They turn into floats only if they are given a
    # gradient.
    inputs.select(
        [c for c in inputs.blocks if c in inputs.named_in_wrt or not c.is_integer]
        or inputs.blocks
    )
    if (run := _Run(inputs, gradient)).claims.keys() != inputs.spans.keys():
        inputs.select(run.claims)
        run = _Run(inputs, gradient)
    culprit, claims, known = (
        (gradient, run.gradient_arguments()),
        list[float](),
        list[ClaimEvidence](),
    )
    for block, span in inputs.spans.items():
        if fault := _wrong_shape(block, run.claims[block]):
            return Report("fail", fault + place_of(gradient), (), culprit=culprit)
        claims += map(as_result, run.claims[block].entries)
        # The entries of one array come from the same sums, and so share their rounding.
        slack = (
            SAFETY
            * EPSILON
            * max(filter(math.isfinite, map(abs, claims[span])), default=0.0)
        )
        known += [ClaimEvidence(slack, siblings=range(span.start, span.stop))] * len(
            block.entries
        )
    surface = Surface(run.line, run.point, run.y, dict(enumerate(claims)))
    # This is what cancels in the sum.
    surface.noise = EPSILON * (sum(map(abs, run.outputs)) - abs(run.y))
    if (report := compare_gradient(surface, inputs.names, known)).verdict != "fail":
        return report
    faults = [
        _fault(c.name, report.rows, span, surface) for c, span in inputs.spans.items()
    ]
    reason = NEXT_LINE.join(filter(None, faults)) + place_of(gradient)
    return replace(report, reason=reason, culprit=culprit)


class _Run:
    """Both functions, at the inputs. Several results are summed with random weights."""

    def __init__(self, inputs: Inputs, gradient: Function) -> None:
        self.inputs, self.gradient, self.point = (
            inputs,
            gradient,
            [*map(as_float, inputs.entries)],
        )
        self.result = inputs.fn(*inputs.arguments(self.point))
        self.outputs = [*map(as_result, entries_of(self.result))]
        if not self.outputs:
            raise TypeError(
                f"the function must return numbers, got {type(self.result).__name__}"
            )
        self.weights = (
            random_weights(len(self.outputs)) if len(self.outputs) > 1 else [1.0]
        )
        self.y = self._height(self.point)
        if not math.isfinite(self.y) or not all(map(math.isfinite, self.point)):
            raise NumericError(
                f"the function gives {self.y}: it and its inputs must be finite"
            )
        try:
            self.claims = self._match(gradient(*self.gradient_arguments()))
        except ArithmeticError:
            self.claims = {
                c: NumberBlock(c.with_entries([math.nan] * len(c.entries)))
                for c in inputs.spans
            }

    def _height(self, point: Any) -> float:
        result = self.inputs.fn(*self.inputs.arguments(point))
        outputs = [result] if isinstance(result, float) else entries_of(result)
        return as_result(sum(map(operator.mul, self.weights, outputs)))

    def line(self, direction: SparseVector) -> Function:
        if np := sys.modules.get("numpy"):  # the same sum as below, far quicker
            start, step = np.array(self.point), np.zeros(len(self.point))
            step[list(direction)] = list(direction.values())
            return lambda distance: self._height(start + distance * step)
        pairs = [(x, direction.get(i, 0.0)) for i, x in enumerate(self.point)]
        return lambda distance: self._height(
            [x + distance * entry for x, entry in pairs]
        )

    def gradient_arguments(self) -> list[Any]:
        """If it takes one more argument, that is the gradient of the results.

        Those are their weights in the sum.
        """
        arguments, weights = self.inputs.arguments(self.point), iter(self.weights)
        if len(required_names(self.gradient)) > len(arguments):
            upstream = map_blocks(
                self.result,
                lambda c: c.with_entries([next(weights) for _ in c.entries]),
            )
            return [*arguments, upstream]
        if len(self.weights) > 1:
            advice = "must take their gradient too, as in lambda x, dout: 2 * x * dout"
            raise TypeError(f"the function has several results, so gradient= {advice}")
        return arguments

    def _match(self, result: Any) -> dict[NumberBlock, NumberBlock]:
        """It gives a gradient for each argument, or for each that moves.

        A single gradient may come bare.
        """
        moving = list(dict.fromkeys(block.path[0] for block in self.inputs.spans))
        shape = (
            (len(result),)
            if isinstance(result, list | tuple)
            else NumberBlock(result).shape
        )
        # An array of shape (1, 3) is no tuple.
        count = shape[0] if shape and (shape[0] > 1 or not shape[1:]) else 0
        readings = [{moving[0]: result}] if len(moving) == 1 else []
        for names in moving, list(self.inputs.given):
            readings += (
                [dict(zip(names, result, strict=True))] if count == len(names) else []
            )
        # A dict goes by the arguments' names.
        readings += [result] if isinstance(result, dict) else []
        if not readings:
            raise TypeError(
                f"gradient= must return a tuple with one for each of {moving}"
            )
        found = [
            {c: claim for c in self.inputs.blocks if (claim := _at(c, x))}
            for x in readings
        ]
        return max(
            found,
            key=lambda x: sum(len(c.entries) for c in x if not _wrong_shape(c, x[c])),
        )


def _at(block: NumberBlock, gradients: Any) -> NumberBlock | None:
    """What stands in the block's place. None says that it has no gradient."""
    try:
        for key in block.path:
            if (gradients := gradients[key]) is None:
                return None
    except (LookupError, TypeError):
        return None if block.is_integer else NumberBlock(None)
    return NumberBlock(list(gradients) if isinstance(gradients, tuple) else gradients)


def _wrong_shape(block: NumberBlock, claim: NumberBlock) -> str:
    name, right, got, hint = block.name, block.shape, claim.shape, ""
    if not claim.is_numbers:
        return f"the gradient of {name} is missing, or is not made of numbers"
    if got == right[::-1]:
        hint = ": it is transposed"
    elif math.prod(got) > math.prod(right):
        hint = f": where {name} is broadcast, its gradient must be summed"
    return (
        ""
        if got == right
        else f"the gradient of {name} has shape {got}, not {right}{hint}"
    )


def _fault(name: str, rows: tuple[Row, ...], span: slice, surface: Surface) -> str:
    """Name a block's worst measured entry, and the slip that explains them all."""
    if not (wrong := [row for row in rows[span] if row.verdict == "fail"]):
        return ""
    worst, slips = max(wrong, key=lambda row: abs(row.analytic - row.numeric)), []
    factor = worst.analytic / (worst.numeric or math.nan)
    if factor and math.isfinite(ratio := max(abs(factor), 1 / abs(factor))):
        direction = surface.random_direction(range(span.start, span.stop))
        claim = sum(rows[i].analytic * entry for i, entry in direction.items()) / factor
        slope = surface.along(direction).measure_quickly(
            [NARROW_STEP, NARROW_STEP / 256], claim
        )
        precision = SAFETY * (PRECISE + worst.uncertainty / abs(worst.numeric))
        if is_whole := math.isclose(ratio, round(ratio), rel_tol=precision):
            ratio = round(ratio)
        # Any one number is some multiple of another, so a single entry needs a whole
        # one.
        if math.isclose(claim, slope.value, rel_tol=precision) and (
            is_whole or len(direction) > 1
        ):
            large = f"large (a missing 1/{ratio}?)" if is_whole else "large"
            size = f"is {ratio:.6g} times too {'small' if abs(factor) < 1 else large}"
            slips = (["has its sign flipped"] if factor < 0 else []) + (
                [size] if ratio > 1 else []
            )
    numbers = (
        f"{worst.analytic + 0.0:.8g} for {worst.name}, "
        f"but the slope is {worst.numeric:.8g}"
    )
    return (
        f"the gradient of {name} {' and '.join(slips) or 'is wrong'}: "
        f"it gives {numbers}"
    )
