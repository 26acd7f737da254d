"""Op: one declaration of a differentiable function, and the checks around its rules."""

import math
import pkgutil
from collections.abc import Callable, Iterable, Sequence
from math import isfinite
from numbers import Real
from typing import Any, TypeAlias

Number: TypeAlias = Any  # a float, or a Symbol that stands for one
Rule: TypeAlias = Callable[..., Any]
Rules: TypeAlias = Rule | tuple[Rule, ...]


class NumericError(ArithmeticError):
    """A value or a derivative is infinite or undefined."""


class Symbol:
    """Something that stands for a number and decides what an Op does to it, as Value does."""

    __slots__ = ()

    def apply(self, op: "Op", inputs: tuple[Number, ...]) -> Number:
        raise NotImplementedError


class Op:
    """A differentiable function of one or more numbers: floats give a float, Values a Value.

    `derivative` takes the inputs and returns a slope, or a tuple with one for each input. Where
    one slope can be undefined while another is needed, give a tuple of functions instead, one
    for each input: those of constants are then never called.

    `formula` is the derivative as a textbook writes it. It has the same form, in arithmetic and
    Ops, and the views run it on symbols. `gain` scales the first weights of a neuron that has
    this op as its activation, to make up for what the op takes from a signal's size.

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
        self.name, self.forward, self.derivative = name, forward, derivative
        self.formula, self.gain = formula, gain

    def __call__(self, *arguments: Number) -> Number:
        for x in arguments:
            if type(x) is not float:
                return self._call_on_any(arguments)
        return self.evaluate(arguments)

    def evaluate(self, operands: Sequence[float]) -> float:
        """Run the forward rule. Finite numbers go in and a finite float comes out, or it raises."""
        try:
            result = self.forward(*operands)
        except OverflowError:
            result = math.inf
        except (ValueError, ZeroDivisionError):
            result = math.nan
        if type(result) is float and isfinite(
            sum(operands, result)
        ):  # then so is each term
            return result
        return self._checked_result(result, operands)

    def pair(
        self, inputs: Sequence[Any], operands: Sequence[Number], constants: bool = True
    ) -> Iterable[tuple[Any, Number]]:
        """Run the derivative rule, and pair each input with its slope. Floats get none."""
        slopes = (
            f(*operands)
            if callable(f := self.derivative)
            else self._each(inputs, operands)
        )
        if self not in BUILT_IN:
            slopes = self._checked_slopes(slopes, inputs)
        elif (
            type(slopes) is not tuple and type(slopes) is not list
        ):  # one input, one bare slope
            slopes = (slopes,)
        pairs = zip(inputs, slopes)  # noqa: B905 (they are as long, and strict is slow)
        return (
            [pair for pair in pairs if type(pair[0]) is not float]
            if constants
            else pairs
        )

    # That is all that the engine asks of an Op. What follows is for odd rules, and the tools.

    def _call_on_any(self, arguments: tuple[Number, ...]) -> Number:
        """The first Symbol, such as a Value, decides what happens. It declines a non-number."""
        for x in arguments:
            if (
                isinstance(x, Symbol)
                and (y := x.apply(self, arguments)) is not NotImplemented
            ):
                return y
        return self.evaluate(
            [as_float(x) for x in arguments if not isinstance(x, Symbol)]
        )

    def _each(self, inputs: Sequence[Any], operands: Sequence[Number]) -> Number:
        """Run a tuple of rules, one for each input. Those of constants are not called."""
        rules = zip(
            self.rules, inputs, strict=False
        )  # the last input may have a default
        return [0.0 if type(x) is float else rule(*operands) for rule, x in rules]

    def _checked_result(self, result: Any, operands: Sequence[float]) -> float:
        if not all(map(isfinite, operands)):
            raise NumericError(
                f"{self.describe(operands)} has an operand that is not finite"
            )
        if isfinite(number := as_result(result)):
            return number
        problem = "is undefined" if math.isnan(number) else "overflows"
        raise NumericError(f"{self.describe(operands)} {problem}")

    def _checked_slopes(self, slopes: Any, inputs: Sequence[object]) -> Number:
        """A user's rule may give ints, NumPy's numbers or arrays, or too few slopes."""
        if not isinstance(slopes, tuple | list) and not getattr(slopes, "ndim", 0):
            slopes = [slopes]
        if len(slopes) != len(inputs):
            raise TypeError(
                f"the derivative of {self.name} must give a slope for each of its "
                f"{len(inputs)} inputs, but gave {len(slopes)}"
            )
        needed = (
            0.0 if type(x) is float else s for x, s in zip(inputs, slopes, strict=True)
        )
        return [
            slope if isinstance(slope, Symbol) else as_result(slope) for slope in needed
        ]

    def slopes(
        self, inputs: Sequence[object], operands: Sequence[Number]
    ) -> dict[int, Number]:
        """The slopes of the Symbols among `inputs`, by position."""
        positions = [i if isinstance(x, Symbol) else 0.0 for i, x in enumerate(inputs)]
        return dict(self.pair(positions, operands))

    def formulas(self, terms: Sequence[Number]) -> dict[int, Number]:
        """Those slopes in symbols, if known. A built-in op's rule is its formula by default."""
        rule = self.formula or (self.derivative if self in BUILT_IN else None)
        return Op(self.name, self.forward, rule).slopes(terms, terms) if rule else {}

    @property
    def rules(self) -> tuple[Rule, ...]:
        return (
            self.derivative
            if isinstance(self.derivative, tuple)
            else (self.derivative,)
        )

    def describe(self, operands: Sequence[float]) -> str:
        """Write a call with its numbers, for error messages: `log(0.0)`, `(-2.0) ** 0.5`."""
        if self.name in OPERATORS:
            return f" {self.name} ".join(
                f"({x})" if x < 0 else f"{x}" for x in operands
            )
        rest = f", ... {len(operands) - 8} more" if len(operands) > 8 else ""
        return f"{self.name}({', '.join(map(str, operands[:8]))}{rest})"

    def __repr__(self) -> str:
        return f"Op({self.name!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle a built-in op by its name, so that it comes back as the same object."""
        if self in BUILT_IN:
            return pkgutil.resolve_name, (f"tinygrad_nn.ops:{BUILT_IN[self]}",)
        return Op, (self.name, self.forward, self.derivative, self.formula, self.gain)


class Helper(Op):
    """An op that derivative rules are written in, and that formulas and random graphs leave out."""


OPERATORS = ("+", "-", "*", "/", "**")
BUILT_IN: dict[Op, str] = {}  # each op's name in tinygrad_nn.ops, which fills this in


def is_real(number: object) -> bool:
    # NumPy's boolean is the one real scalar that does not call itself Real.
    return isinstance(number, (float, int, Real)) or type(number).__name__ in (
        "bool",
        "bool_",
    )


def as_float(number: Any) -> float:
    """Turn a real number of Python's or NumPy's into a float, and refuse anything else."""
    if type(number) is float:
        return number
    if type(number) is not int and not is_real(number):
        raise TypeError(
            f"expected a real number, got {type(number).__name__}: {number!r:.60}"
        )
    try:
        return float(number)
    except OverflowError:
        raise NumericError("the number is too large for a float") from None


def as_result(number: Any) -> float:
    """Turn what a rule gave into a float. A complex number, as from (-1) ** 0.5, is undefined."""
    if getattr(number, "shape", None) == ():  # as np.where gives
        number = number.item()
    return math.nan if isinstance(number, complex) else as_float(number)
