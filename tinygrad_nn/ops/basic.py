"""The ops of a calculus book's first table: a name, a forward rule and a derivative.

A forward rule sees only floats. A derivative rule is written in arithmetic and other
Ops, so that it runs on Values too, which gives second derivatives. Each is a named
function, so that a debugger can stop in it: `break ops.tanh_derivative`.

The tools also turn these rules into formulas and machine code, where an `if` would
have no number to look at. So a rule multiplies by 1 or 0 instead: step(x) is 1 if
x > 0, and equal(a, b) is 1 if a == b. Both are declared at the end of this file.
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
    """Give the slope of a / b in a. The next rule gives its slope in b."""
    return 1 / b


def div_denominator_derivative(a: Number, b: Number) -> Number:
    return -(a / b) / b  # -a / b**2, in an order that does not overflow


div = Op(
    "/",
    operator.truediv,
    (div_derivative, div_denominator_derivative),  # a rule for each input
    formula=(div_derivative, lambda a, b: -a / b**2),  # what the views show
)


def pow_derivative(x: Number, n: Number) -> Number:
    """Give the slope of x**n in x. The next rule gives its slope in n."""
    x = off_the_pole(x, n)  # or the slope of x**0 at x = 0 would be 0 * 0**-1, an error
    return n * x ** (n - 1)


def pow_exponent_derivative(x: Number, n: Number) -> Number:
    # 0**n is flat for n > 0, but log(0) is an error. So take log(1) there, which is 0.
    base = x + equal(x, 0) * step(n)  # 1 if x == 0 and n > 0, else x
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
    """Give an x at which n * x**(n - 1) can be worked out, and has the same result.

    Only n = 0 needs this: the result is then 0 for any x, but x**-1 has a pole at 0.
    """
    if not isinstance(n, Symbol):  # a constant, so an `if` is safe
        return 1.0 if n == 0 else x
    is_at_the_pole = equal(n, 0) * step(1e-308 - abs(x))  # 1 / x overflows below that
    return x + is_at_the_pole
