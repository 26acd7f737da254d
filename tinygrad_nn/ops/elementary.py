"""The rest of a calculator: roots, trigonometry, other logarithms, and so on."""

import math

from tinygrad_nn.ops.basic import equal, exp, log, pow, pow_exponent_derivative
from tinygrad_nn.ops.notation import Call
from tinygrad_nn.ops.op import Helper, Number, Op


def sqrt_derivative(x: Number) -> Number:
    return 0.5 / sqrt(x)


sqrt: Op = Op("sqrt", math.sqrt, sqrt_derivative, formula=lambda x: 1 / (2 * sqrt(x)))


def hypot_derivative(a: Number, b: Number) -> Number:
    return a / hypot(a, b), b / hypot(a, b)


hypot = Op("hypot", math.hypot, hypot_derivative)


def expm1_derivative(x: Number) -> Number:
    return exp(x)


expm1 = Op("expm1", math.expm1, expm1_derivative)


def log1p_derivative(x: Number) -> Number:
    return 1 / (1 + x)


log1p = Op("log1p", math.log1p, log1p_derivative)


def log2_derivative(x: Number) -> Number:
    return 1 / math.log(2) / x


log2 = Op(
    "log2", math.log2, log2_derivative, formula=lambda x: 1 / (x * Call(log, [2]))
)


def log10_derivative(x: Number) -> Number:
    return 1 / math.log(10) / x


log10 = Op(
    "log10", math.log10, log10_derivative, formula=lambda x: 1 / (x * Call(log, [10]))
)


def sin_derivative(x: Number) -> Number:
    return cos(x)


sin = Op("sin", math.sin, sin_derivative)


def cos_derivative(x: Number) -> Number:
    return -sin(x)


cos = Op("cos", math.cos, cos_derivative)


def tan_derivative(x: Number) -> Number:
    return 1 + tan(x) ** 2


tan = Op("tan", math.tan, tan_derivative)


def asin_derivative(x: Number) -> Number:
    return 1 / sqrt((1 - x) * (1 + x))  # 1 - x**2, without its rounding near the ends


asin = Op("asin", math.asin, asin_derivative, formula=lambda x: 1 / sqrt(1 - x**2))


def acos_derivative(x: Number) -> Number:
    return -asin_derivative(x)


acos = Op("acos", math.acos, acos_derivative, formula=lambda x: -1 / sqrt(1 - x**2))


def atan_derivative(x: Number) -> Number:
    return hypot(1, x) ** -2  # x**2 would overflow in the tails


atan = Op("atan", math.atan, atan_derivative, formula=lambda x: 1 / (1 + x**2))


def atan2_derivative(y: Number, x: Number) -> Number:
    radius = hypot(x, y)
    return x / radius / radius, -y / radius / radius


atan2 = Op(
    "atan2",
    math.atan2,
    atan2_derivative,
    formula=lambda y, x: (x / (x**2 + y**2), -y / (x**2 + y**2)),
)


def sinh_derivative(x: Number) -> Number:
    return cosh(x)


sinh = Op("sinh", math.sinh, sinh_derivative)


def cosh_derivative(x: Number) -> Number:
    return sinh(x)


cosh = Op("cosh", math.cosh, cosh_derivative)


# monomial(c, x, n) is c * x**n, but is 0 whenever c is, even if x**n does not exist. No
# rule here needs it: it is for the derivative of a user's own power, such as x**0.


def monomial_derivative(c: Number, x: Number, n: Number) -> Number:
    return monomial(c * n, x, n - 1)


monomial = Helper(
    "monomial",
    lambda c, x, n: c * pow(x, n * (1 - equal(c, 0))),
    (
        lambda c, x, n: x**n,
        monomial_derivative,
        lambda c, x, n: c * pow_exponent_derivative(x, n),
    ),
)
