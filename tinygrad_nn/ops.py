"""The primitives. Each is declared once: a name, a forward rule and a local derivative.

A forward rule sees floats only. A derivative rule has no `if` and is written in arithmetic
and other Ops, so the same rule serves floats (backward), Values (second derivatives) and
machine code. Each is a named function, for the debugger: `break ops.tanh_derivative`.
"""

import math
import operator
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any, Self, TypeAlias

Number: TypeAlias = Any  # a float, or a Symbol that stands for one
Rule: TypeAlias = Callable[..., Any]


class NumericError(ArithmeticError):
    """A value or a derivative is infinite or undefined."""


class Symbol:
    """Something that stands for a number and decides what an Op does to it, as Value does."""

    __slots__ = ()

    def apply(self, op: "Op", arguments: Sequence[Number]) -> Self:
        raise NotImplementedError


def as_float(number: object) -> float:
    """Turn a real number of Python's or NumPy's into a float, and refuse anything else."""
    if type(number) is float:
        return number
    # NumPy's boolean is the one real scalar that does not call itself Real.
    if not isinstance(number, Real) and type(number).__name__ not in ("bool", "bool_"):
        raise TypeError(f"expected a real number, got {type(number).__name__}: {number!r:.60}")
    try:
        return float(number)  # type: ignore[arg-type]
    except OverflowError:
        raise NumericError("the number is too large for a float") from None


def as_result(number: object) -> float:
    """Turn what a rule gave into a float. A complex number, as from (-1) ** 0.5, is undefined."""
    return math.nan if isinstance(number, complex) else as_float(number)


class Op:
    """A differentiable function of one or more numbers: floats give a float, Values a Value.

    `derivative` takes the inputs and returns a slope, or a tuple with one for each input. Where
    one slope can be undefined while another is needed, give a tuple of functions instead, one
    for each input: those of constants are then never called.

    >>> cube = Op("cube", lambda x: x**3, lambda x: 3 * x**2)
    >>> cube(2)
    8.0
    """

    def __init__(self, name: str, forward: Rule, derivative: Rule | tuple[Rule, ...]) -> None:
        self.name = name
        self.forward = forward
        self.derivative = derivative

    def __call__(self, *arguments: Number) -> Number:
        operands = []
        for argument in arguments:
            if isinstance(argument, Symbol):
                return argument.apply(self, arguments)
            operands.append(argument if type(argument) is float else as_float(argument))
        return self.evaluate(operands)

    def evaluate(self, operands: Sequence[float]) -> float:
        """Run the forward rule. Finite numbers go in and a finite float comes out, or it raises."""
        # A finite sum is the quick way to know that every operand is finite.
        if not math.isfinite(sum(operands)) and not all(map(math.isfinite, operands)):
            raise NumericError(f"{self.describe(operands)} has an operand that is not finite")
        try:
            result = self.forward(*operands)
            if type(result) is not float:
                result = as_result(result)
        except OverflowError:
            result = math.inf
        except (ValueError, ZeroDivisionError):
            result = math.nan
        if math.isfinite(result):
            return result
        problem = "is undefined" if math.isnan(result) else "overflows"
        raise NumericError(f"{self.describe(operands)} {problem}")

    def slopes(self, operands: Sequence[Number], inputs: Sequence[object]) -> Sequence[Number]:
        """Run the derivative rule. The slopes needed are those of the Symbols among `inputs`."""
        if isinstance(self.derivative, tuple):
            rules = zip(self.derivative, inputs, strict=False)
            slopes = [rule(*operands) if isinstance(x, Symbol) else 0.0 for rule, x in rules]
        else:
            slopes = self.derivative(*operands)
        if not isinstance(slopes, (tuple, list)):
            slopes = [slopes]
        if len(slopes) != len(operands):
            raise TypeError(
                f"the derivative of {self.name} must give a slope for each of its "
                f"{len(operands)} inputs, but gave {len(slopes)}"
            )
        return slopes

    def describe(self, operands: Sequence[float]) -> str:
        """Write a call with its numbers, for error messages: `log(0.0)`, `(-2.0) ** 0.5`."""
        if self.name in ("+", "-", "*", "/", "**"):
            return f" {self.name} ".join(f"({x})" if x < 0 else f"{x}" for x in operands)
        rest = f", ... {len(operands) - 8} more" if len(operands) > 8 else ""
        return f"{self.name}({', '.join(map(str, operands[:8]))}{rest})"

    def __repr__(self) -> str:
        return f"Op({self.name!r})"

    def __reduce__(self) -> str | tuple[Any, ...]:
        """Pickle a built-in op by its name, so that it comes back as the same object."""
        return BUILT_IN.get(self) or (Op, (self.name, self.forward, self.derivative))


# Arithmetic


def add_derivative(a: Number, b: Number) -> Number:
    return 1.0, 1.0


def sub_derivative(a: Number, b: Number) -> Number:
    return 1.0, -1.0


def mul_derivative(a: Number, b: Number) -> Number:
    return b, a


def div_derivative(a: Number, b: Number) -> Number:
    return 1 / b


def div_denominator_derivative(a: Number, b: Number) -> Number:
    return -(a / b) / b


def pow_derivative(x: Number, n: Number) -> Number:
    return monomial(n, x, n - 1)


def pow_exponent_derivative(x: Number, n: Number) -> Number:
    return pow(x, n) * log(x + equal(x, 0) * step(n))  # 0**n is flat for n > 0: take log(1)


def neg_derivative(x: Number) -> Number:
    return -1.0


def abs_derivative(x: Number) -> Number:
    return step(x) - step(-x)


add = Op("+", operator.add, add_derivative)
sub = Op("-", operator.sub, sub_derivative)
mul = Op("*", operator.mul, mul_derivative)
div = Op("/", operator.truediv, (div_derivative, div_denominator_derivative))
pow = Op("**", math.pow, (pow_derivative, pow_exponent_derivative))
neg = Op("neg", operator.neg, neg_derivative)
abs = Op("abs", math.fabs, abs_derivative)


# Elementary functions


def exp_derivative(x: Number) -> Number:
    return exp(x)


def log_derivative(x: Number) -> Number:
    return 1 / x


def sqrt_derivative(x: Number) -> Number:
    return 0.5 / sqrt(x)


def sin_derivative(x: Number) -> Number:
    return cos(x)


def cos_derivative(x: Number) -> Number:
    return -sin(x)


exp = Op("exp", math.exp, exp_derivative)
log = Op("log", math.log, log_derivative)
sqrt = Op("sqrt", math.sqrt, sqrt_derivative)
sin = Op("sin", math.sin, sin_derivative)
cos = Op("cos", math.cos, cos_derivative)


# Activations


def tanh_derivative(x: Number) -> Number:
    return sech(x) ** 2  # 1 - tanh(x)**2 is the same, but rounds to 0 in the tails


def sigmoid_forward(x: float) -> float:
    return math.exp(min(x, 0.0)) / (1 + math.exp(-math.fabs(x)))  # neither exp can overflow


def sigmoid_derivative(x: Number) -> Number:
    return sigmoid(x) * sigmoid(-x)  # sigmoid(-x) is 1 - sigmoid(x) without the rounding


def relu_derivative(x: Number) -> Number:
    return step(x)


def leaky_relu_forward(x: float, slope: float = 0.01) -> float:
    return x if x > 0 else slope * x


def leaky_relu_derivative(x: Number, slope: Number = 0.01) -> Number:
    return step(x) + slope * (1 - step(x))


def leaky_relu_slope_derivative(x: Number, slope: Number) -> Number:
    return -relu(-x)


def elu_derivative(x: Number) -> Number:
    return exp(-relu(-x))


def gelu_derivative(x: Number) -> Number:
    return normal_cdf(x) + x * normal_pdf(x)


def silu_derivative(x: Number) -> Number:
    return sigmoid(x) * (1 + x * sigmoid(-x))


def softplus_forward(x: float) -> float:
    return max(x, 0.0) + math.log1p(math.exp(-math.fabs(x)))


def softplus_derivative(x: Number) -> Number:
    return sigmoid(x)


def step_derivative(x: Number) -> Number:
    return 0.0


tanh = Op("tanh", math.tanh, tanh_derivative)
sigmoid = Op("sigmoid", sigmoid_forward, sigmoid_derivative)
relu = Op("relu", lambda x: x if x > 0 else 0.0, relu_derivative)
leaky_relu = Op(
    "leaky_relu", leaky_relu_forward, (leaky_relu_derivative, leaky_relu_slope_derivative)
)
elu = Op("elu", lambda x: x if x > 0 else math.expm1(x), elu_derivative)
gelu = Op("gelu", lambda x: x * normal_cdf(x), gelu_derivative)
silu = Op("silu", lambda x: x * sigmoid(x), silu_derivative)
softplus = Op("softplus", softplus_forward, softplus_derivative)
step = Op("step", lambda x: 1.0 if x > 0 else 0.0, step_derivative)


# Ops of any number of inputs. Those of dot are the weights, then the inputs, then the bias.


def dot_forward(*operands: float) -> float:
    n = len(operands) // 2
    total: float = sum(map(operator.mul, operands[:n], operands[n:-1]), operands[-1])
    return total


def dot_derivative(*operands: Number) -> Number:
    n = len(operands) // 2
    return operands[n:-1] + operands[:n] + (1.0,)


def mean_forward(*xs: float) -> float:
    scale = 1 << len(xs).bit_length()  # dividing by it is exact, and keeps the sum finite
    return math.fsum(x / scale for x in xs) / len(xs) * scale


def mean_derivative(*xs: Number) -> Number:
    return [1 / len(xs)] * len(xs)


def shares(weights: Sequence[Number]) -> Number:
    total = sum(weights)
    return [weight / total for weight in weights]


def maximum_derivative(*xs: Number) -> Number:
    top = maximum(*xs)
    return shares([equal(x, top) for x in xs])


def minimum_derivative(*xs: Number) -> Number:
    return maximum_derivative(*[-x for x in xs])


def logsumexp_forward(*xs: float) -> float:
    *rest, top = sorted(xs)
    return top + math.log1p(sum(math.exp(x - top) for x in rest))


def logsumexp_derivative(*xs: Number) -> Number:
    top = maximum(*xs)
    return shares([exp(x / 2 - top / 2) ** 2 for x in xs])  # exp(x - top), safe from overflow


dot = Op("dot", dot_forward, dot_derivative)
mean = Op("mean", mean_forward, mean_derivative)
maximum = Op("maximum", lambda *xs: max(xs), maximum_derivative)
minimum = Op("minimum", lambda *xs: min(xs), minimum_derivative)
logsumexp = Op("logsumexp", logsumexp_forward, logsumexp_derivative)


# Ops that the rules above are written in


def equal_derivative(a: Number, b: Number) -> Number:
    return 0.0, 0.0


def sech_derivative(x: Number) -> Number:
    return -sech(x) * tanh(x)


def normal_pdf_derivative(x: Number) -> Number:
    return -x * normal_pdf(x)


def normal_cdf_derivative(x: Number) -> Number:
    return normal_pdf(x)


def monomial_factor_derivative(c: Number, x: Number, n: Number) -> Number:
    return pow(x, n)


def monomial_derivative(c: Number, x: Number, n: Number) -> Number:
    return monomial(c * n, x, n - 1)


def monomial_exponent_derivative(c: Number, x: Number, n: Number) -> Number:
    return c * pow_exponent_derivative(x, n)


def sech_forward(x: float) -> float:
    return 2 * math.exp(-math.fabs(x)) / (1 + math.exp(-2 * math.fabs(x)))


equal = Op("equal", lambda a, b: float(a == b), equal_derivative)
sech = Op("sech", sech_forward, sech_derivative)
normal_pdf = Op(
    "normal_pdf", lambda x: math.exp(-x * x / 2) / math.sqrt(math.tau), normal_pdf_derivative
)
normal_cdf: Op = Op("normal_cdf", lambda x: math.erfc(-x / math.sqrt(2)) / 2, normal_cdf_derivative)
monomial = Op(  # c * x**n, which is 0 whenever c is: so x**0 has slope 0 even at x = 0
    "monomial",
    lambda c, x, n: c and c * math.pow(x, n),
    (monomial_factor_derivative, monomial_derivative, monomial_exponent_derivative),
)

PRIMITIVES = {name: op for name, op in globals().items() if isinstance(op, Op)}
BUILT_IN = {op: name for name, op in PRIMITIVES.items()}
