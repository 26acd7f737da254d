"""Op: a differentiable function, declared by a forward rule and a derivative rule.

The engine asks two things of an Op: evaluate() in the forward pass, and
differentiate() in the backward pass. Both run a rule, and check what it gives.
"""

import math
import pkgutil
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from tinygrad_nn.ops.floats import NumericError, as_float, as_result

Number: TypeAlias = Any  # a float, or a Symbol, such as a Value
Rule: TypeAlias = Callable[..., Any]  # a function of an op's inputs
Rules: TypeAlias = Rule | tuple[Rule, ...]  # one for all inputs, or one for each

OPERATORS = ("+", "-", "*", "/", "**")  # the ops that are written between their inputs
_MOST_OPERANDS_SHOWN = 8
_SEQUENCES = (list, tuple)

# The name in tinygrad_nn.ops of each op that is declared there. __init__.py fills it.
BUILT_IN: dict["Op", str] = {}


class Symbol:
    """Anything that stands in for a number, and has its own way to apply an Op.

    Value is the main one: its apply() adds a node to the graph. The Terms in
    notation.py are another: theirs writes a formula.
    """

    __slots__ = ()  # it has no fields, and leaves its subclasses to list theirs

    def apply(self, op: "Op", inputs: tuple[Number, ...]) -> Number:
        """Give the result of `op` on `inputs`, one of which is this Symbol."""
        raise NotImplementedError


class Op:
    """A differentiable function. On floats it gives a float, and on Values a Value.

    `forward` takes the inputs' numbers, and gives the result.

    `derivative` takes the same, and gives the slope of the result in each input: a
    tuple of slopes, or just the slope if there is one input. It may instead be a tuple
    of functions, one for each input. Those of constants are then never called, which
    matters for x**2: at a negative x, its slope in the 2 does not exist.

    `formula` is optional, and only for show. It has the same form as `derivative`, but
    is written as a textbook would write it, in arithmetic and Ops.

    `gain` is optional too. If a neuron has this op as its activation, its first weights
    are multiplied by the gain, to make up for how much the op shrinks a signal.

    >>> cube = Op("cube", lambda x: x**3, lambda x: 3 * x**2)
    >>> cube(2)
    8.0
    """

    def __init__(
        self,
        name: str,
        forward: Rule,
        derivative: Rules,
        formula: Rules | None = None,
        gain: float | None = None,
    ) -> None:
        self.name = name
        self.forward = forward
        self.derivative = derivative
        self.formula = formula
        self.gain = gain

    def __call__(self, *inputs: Number) -> Number:
        """Give the op's result: a Value if any input is a Value, and else a float."""
        for input in inputs:
            if type(input) is not float:
                return self._call_on_values_or_ints(inputs)
        return self.evaluate(inputs)

    def _call_on_values_or_ints(self, inputs: tuple[Number, ...]) -> Number:
        """Let the first Value, or other Symbol, apply the op. With none, use floats."""
        numbers = []
        for input in inputs:
            if isinstance(input, Symbol):
                result = input.apply(self, inputs)
                if result is not NotImplemented:
                    return result
            else:
                numbers.append(input)
        # If a Value declined, one of these is no number, and as_float says which.
        return self.evaluate([as_float(number) for number in numbers])

    def evaluate(self, operands: Sequence[float]) -> float:
        """Give the forward rule's result, a finite float, or raise NumericError."""
        try:
            result = self.forward(*operands)
        except OverflowError:
            result = math.inf
        except (ValueError, ZeroDivisionError):
            result = math.nan
        # A quick test for the usual case: if a sum is finite, so are all its terms.
        if type(result) is float and math.isfinite(sum(operands, result)):
            return result
        return self._checked_result(result, operands)

    def differentiate(
        self, inputs: Sequence[object], operands: Sequence[Number]
    ) -> Sequence[Number]:
        """Give the result's slope in each input, at the numbers in `operands`.

        `inputs` is what the op was given, and `operands` their numbers. Only the kind
        of each input is looked at: a Symbol, such as a Value, needs its slope. For
        anything else, which is a constant, the result may just hold 0.
        """
        if callable(self.derivative):
            slopes = self.derivative(*operands)
        else:
            slopes = self._run_each_needed_rule(inputs, operands)

        if type(slopes) is float:  # the rule for one input gives just the slope
            slopes = [slopes]
        # Our own rules give floats, so for speed only their count is checked.
        is_ours = self in BUILT_IN
        if is_ours and isinstance(slopes, _SEQUENCES) and len(slopes) == len(inputs):
            return slopes
        return self._checked_slopes(slopes, inputs)

    # The details of those two

    def _run_each_needed_rule(
        self, inputs: Sequence[object], operands: Sequence[Number]
    ) -> list[Number]:
        """Give the slopes from a tuple of rules, with 0 in each constant's place."""
        slopes = []
        # There may be more rules than inputs: leaky_relu's last input has a default.
        for rule, input in zip(self.rules, inputs, strict=False):
            if isinstance(input, Symbol):
                slopes.append(rule(*operands))
            else:
                slopes.append(0.0)
        return slopes

    def _checked_result(self, result: Any, operands: Sequence[float]) -> float:
        """Give `result` as a finite float, or raise an error that says why not."""
        if not all(math.isfinite(operand) for operand in operands):
            problem = "has an operand that is not finite"
        else:
            number = as_result(result)
            if math.isfinite(number):
                return number
            problem = "is undefined" if math.isnan(number) else "overflows"
        raise NumericError(f"{self.describe(operands)} {problem}")

    def _checked_slopes(self, slopes: Any, inputs: Sequence[object]) -> list[Number]:
        """Give what a rule gave as a list, with a slope for each input.

        A user's rule may give ints, NumPy's numbers or an array, or too few slopes.
        """
        is_array = getattr(slopes, "ndim", 0) > 0
        if not isinstance(slopes, _SEQUENCES) and not is_array:
            slopes = [slopes]
        if len(slopes) != len(inputs):
            raise TypeError(
                f"the derivative of {self.name} must give a slope for each of its "
                f"{len(inputs)} inputs, but gave {len(slopes)}"
            )
        checked: list[Number] = []
        for input, slope in zip(inputs, slopes, strict=True):
            if not isinstance(input, Symbol):
                checked.append(0.0)
            elif isinstance(slope, Symbol):
                checked.append(slope)
            else:
                checked.append(as_result(slope))
        return checked

    # Conveniences

    def slopes(
        self, inputs: Sequence[object], operands: Sequence[Number]
    ) -> dict[int, Number]:
        """Give differentiate()'s slopes by position, without those of constants."""
        slopes = self.differentiate(inputs, operands)
        positions = [i for i, input in enumerate(inputs) if isinstance(input, Symbol)]
        return {i: slopes[i] for i in positions}

    @property
    def rules(self) -> tuple[Rule, ...]:
        """The derivative's functions, as a tuple even if there is only one."""
        if isinstance(self.derivative, tuple):
            return self.derivative
        return (self.derivative,)

    def describe(self, operands: Sequence[float]) -> str:
        """Give a call as text for an error message: "log(0.0)" or "(-2.0) ** 0.5"."""
        if self.name in OPERATORS:
            sides = [f"({x})" if x < 0 else str(x) for x in operands]
            return f" {self.name} ".join(sides)
        shown = [str(x) for x in operands[:_MOST_OPERANDS_SHOWN]]
        if len(operands) > len(shown):
            shown.append(f"... {len(operands) - len(shown)} more")
        return f"{self.name}({', '.join(shown)})"

    def __repr__(self) -> str:
        return f"Op({self.name!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        """Tell pickle how to make this op again: a function, and its arguments.

        A built-in op is looked up by its name, so it comes back as the same object.
        """
        if self in BUILT_IN:
            return pkgutil.resolve_name, (f"tinygrad_nn.ops:{BUILT_IN[self]}",)
        return Op, (self.name, self.forward, self.derivative, self.formula, self.gain)


class Helper(Op):
    """An op that exists for writing derivative rules, such as `sign`.

    It works as any Op does. The tools just do not offer it in formulas or tests.
    """
