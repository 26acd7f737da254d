"""The ops of a calculus book's first table: a name, a forward rule and a derivative.

A forward rule sees only floats. A derivative rule has no `if`, and is written in
arithmetic and other Ops. So one rule serves floats (for backward), Values (for second
derivatives) and machine code. Each is a named function, so that a debugger can stop
in it: `break ops.tanh_derivative`.
"""

import math
import operator

from tinygrad_nn.ops.op import Helper, Number, Op, Symbol


def add_derivative(a: Number, b: Number) -> Number:
    return 1.0, 1.0  # a slope for each input


add = Op("+", operator.add, add_derivative)


def sub_derivative(a: Number, b: Number) -> Number:
    return 1.0, -1.0


sub = Op("-", operator.sub, sub_derivative)


def neg_derivative(x: Number) -> Number:
    return -1.0


neg = Op("neg", operator.neg, neg_derivative)


def mul_derivative(a: Number, b: Number) -> Number:
    return b, a


mul = Op("*", operator.mul, mul_derivative)


def div_derivative(a: Number, b: Number) -> Number:
    return 1 / b  # in the numerator


def div_denominator_derivative(a: Number, b: Number) -> Number:
    return -(a / b) / b  # -a / b**2, in an order that does not overflow


div = Op(
    "/",
    operator.truediv,
    (div_derivative, div_denominator_derivative),  # a rule for each input
    formula=(div_derivative, lambda a, b: -a / b**2),  # what the views show
)


def pow_derivative(x: Number, n: Number) -> Number:
    x = off_the_pole(x, n)  # x**0 is flat, even where x**-1 does not exist
    return n * x ** (n - 1)


def pow_exponent_derivative(x: Number, n: Number) -> Number:
    base = x + equal(x, 0) * step(n)  # 0**n is flat for n > 0, so take log(1) there
    return x**n * log(base)


pow = Op(
    "**",
    math.pow,
    (pow_derivative, pow_exponent_derivative),
    formula=(lambda x, n: n * x ** (n - 1), lambda x, n: x**n * log(x)),
)


def exp_derivative(x: Number) -> Number:
    return exp(x)


exp = Op("exp", math.exp, exp_derivative)


def log_derivative(x: Number) -> Number:
    return 1 / x


log: Op = Op("log", math.log, log_derivative)


def tanh_derivative(x: Number) -> Number:
    return sech(x) ** 2  # 1 - tanh(x)**2 is the same, but rounds to 0 in the tails


tanh: Op = Op(
    "tanh", math.tanh, tanh_derivative, formula=lambda x: 1 - tanh(x) ** 2, gain=5 / 3
)


def relu_derivative(x: Number) -> Number:
    return step(x)  # 1 if x > 0, else 0


relu = Op("relu", lambda x: x if x > 0 else 0.0, relu_derivative, gain=math.sqrt(2))


def abs_derivative(x: Number) -> Number:
    return sign(x)


abs = Op("abs", math.fabs, abs_derivative)


# What follows lets the rules above do without `if`, and stay exact.


def step_derivative(x: Number) -> Number:
    return 0.0


step = Op("step", lambda x: 1.0 if x > 0 else 0.0, step_derivative, gain=1.0)
sign = Helper("sign", lambda x: step(x) - step(-x), step_derivative)


def equal_derivative(a: Number, b: Number) -> Number:
    return 0.0, 0.0


equal = Helper("equal", lambda a, b: float(a == b), equal_derivative)


def sech_forward(x: float) -> float:
    """Give the hyperbolic secant, 1 / cosh(x)."""
    if -700.0 < x < 700.0:
        return 1.0 / math.cosh(x)
    return 2.0 * math.exp(-math.fabs(x))  # the same out here, where cosh soon overflows


def sech_derivative(x: Number) -> Number:
    return -sech(x) * tanh(x)


sech = Helper("sech", sech_forward, sech_derivative)


def off_the_pole(x: Number, n: Number) -> Number:
    """Give x, or 1 in its place where n * x**(n - 1) would be 0 times infinity.

    That is where n is 0 and x is 0, or so near it that 1 / x overflows.
    """
    if not isinstance(n, Symbol):  # a constant, so an `if` is safe
        return x if n else 1.0
    return x + equal(n, 0) * step(1e-308 - abs(x))
