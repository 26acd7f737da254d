"""Each op's value and first two derivatives, against mpmath's numerical ones."""

import math
from dataclasses import dataclass

import mpmath
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from mpmath import mp

from tinygrad_nn import NumericError, Value, grad, ops

UNDERFLOW = 1e-300  # below about this, floats have no relative precision left


def spread(low, high):
    """Hypothesis's own floats, with every order of magnitude and the middle added."""
    magnitudes = st.builds(
        lambda m, e: m * 10.0**e, st.floats(-9, 9), st.integers(-300, 300)
    )
    return st.one_of(st.floats(low, high), st.floats(-45, 45), magnitudes).filter(
        lambda x: low <= x <= high
    )


ANY, POSITIVE, TAILS = spread(-1e308, 1e308), spread(1e-308, 1e308), spread(-800, 800)
MODERATE, UNIT = spread(-1e100, 1e100), st.floats(-1, 1) | st.floats(1 - 1e-9, 1)


def sigmoid(x):
    return 1 / (1 + mp.exp(-x))


@dataclass
class Reference:
    fn: object
    domain: list
    kink: object = lambda *xs: False
    # The size of the terms that cancel at a zero of the value, first or second
    # derivative.
    terms: object = lambda *xs: (0, 0, 0)


def at_zero(x, *rest):
    return x == 0


def tie(*xs):
    return len(set(xs)) < len(xs)


def near_pole(a, b):
    return math.hypot(a, b) < 1e-100


def on_the_cut(y, x):
    return near_pole(y, x) or (y == 0 and x < 0)


def near_origin(x):
    return (0, 1, 1) if abs(x) < 3 else (0, 0, 0)


def power_terms(x, n):
    return 0, 0, mp.mpf(x) ** (n - 1)


REFERENCES = {
    "add": Reference(lambda a, b: a + b, [ANY, ANY]),
    "sub": Reference(lambda a, b: a - b, [ANY, ANY]),
    "mul": Reference(lambda a, b: a * b, [ANY, ANY]),
    "div": Reference(
        lambda a, b: a / b, [MODERATE, MODERATE], lambda a, b: abs(b) < 1e-100
    ),
    "pow": Reference(mp.power, [spread(1e-9, 1e9), spread(-25, 25)], terms=power_terms),
    "neg": Reference(lambda x: -x, [ANY]),
    "abs": Reference(abs, [ANY], at_zero),
    "exp": Reference(mp.exp, [TAILS]),
    "log": Reference(mp.log, [POSITIVE]),
    "sqrt": Reference(mp.sqrt, [POSITIVE]),
    "sin": Reference(mp.sin, [ANY]),
    "cos": Reference(mp.cos, [ANY]),
    "tan": Reference(mp.tan, [ANY]),
    "asin": Reference(mp.asin, [UNIT], lambda x: abs(x) == 1, lambda x: (0, 0, 1)),
    "acos": Reference(mp.acos, [UNIT], lambda x: abs(x) == 1, lambda x: (0, 0, 1)),
    "atan": Reference(mp.atan, [ANY]),
    "atan2": Reference(
        mp.atan2, [MODERATE] * 2, on_the_cut, lambda y, x: (0, 0, mp.hypot(x, y) ** -2)
    ),
    "hypot": Reference(
        mp.hypot, [MODERATE] * 2, near_pole, lambda a, b: (0, 0, 1 / mp.hypot(a, b))
    ),
    "sinh": Reference(mp.sinh, [TAILS]),
    "cosh": Reference(mp.cosh, [TAILS]),
    "expm1": Reference(mp.expm1, [TAILS]),
    "log1p": Reference(mp.log1p, [spread(-1 + 1e-16, 1e308)]),
    "log2": Reference(lambda x: mp.log(x, 2), [POSITIVE]),
    "log10": Reference(mp.log10, [POSITIVE]),
    "sign": Reference(mp.sign, [ANY], at_zero),
    "tanh": Reference(mp.tanh, [TAILS]),
    "sigmoid": Reference(sigmoid, [TAILS], terms=lambda x: (0, 0, abs(x) < 1)),
    "relu": Reference(lambda x: max(x, 0), [ANY], at_zero),
    "leaky_relu": Reference(
        lambda x, s: x if x > 0 else s * x, [ANY, spread(-2, 2)], at_zero
    ),
    "elu": Reference(lambda x: x if x > 0 else mp.expm1(x), [TAILS], at_zero),
    "gelu": Reference(lambda x: x * mp.ncdf(x), [spread(-45, 45)], terms=near_origin),
    "silu": Reference(lambda x: x * sigmoid(x), [TAILS], terms=near_origin),
    "softplus": Reference(lambda x: mp.log1p(mp.exp(x)), [TAILS]),
    "step": Reference(lambda x: mp.mpf(x > 0), [ANY], at_zero),
    "dot": Reference(
        lambda w, v, x, y, b: w * x + v * y + b,
        [MODERATE] * 5,
        terms=lambda w, v, x, y, b: (abs(w * x) + abs(v * y), 0, 0),
    ),
    "mean": Reference(lambda a, b, c: (a + b + c) / 3, [ANY] * 3),
    "maximum": Reference(max, [ANY] * 3, tie),
    "minimum": Reference(min, [ANY] * 3, tie),
    "logsumexp": Reference(
        lambda *xs: mp.log(sum(map(mp.exp, xs))),
        [TAILS] * 3,
        terms=lambda *xs: (abs(max(xs)), 0, 0),
    ),
    "equal": Reference(lambda a, b: mp.mpf(a == b), [ANY] * 2, tie),
    "sech": Reference(mp.sech, [TAILS], terms=lambda x: (0, 0, abs(x) < 1)),
    "normal_pdf": Reference(
        mp.npdf, [spread(-45, 45)], terms=lambda x: (0, 0, abs(x) < 2)
    ),
    "normal_cdf": Reference(mp.ncdf, [spread(-45, 45)]),
    "monomial": Reference(
        lambda c, x, n: c * x**n,
        [spread(-9, 9), spread(1e-9, 1e9), spread(-20, 20)],
        terms=lambda c, x, n: (0, 0, abs(c) * power_terms(x, n)[2]),
    ),
}


def exact(name, point, orders):
    # The step is far below the smallest float, so it never crosses a kink, and the
    # precision is enough for a second difference at that step. Slow, smooth functions
    # can do with less.
    step_bits, bits = (
        (60, 1250) if name in ("gelu", "normal_cdf", "logsumexp") else (1200, 4700)
    )
    with mp.workprec(bits):
        point, step = [mp.mpf(x) for x in point], mp.mpf(2) ** -step_bits
        return mpmath.diff(REFERENCES[name].fn, point, orders, h=step, addprec=0)


def assert_close(found, expected, tolerance, terms):
    assert abs(found - expected) <= tolerance * max(abs(expected), terms) + UNDERFLOW


@pytest.mark.parametrize("name", ops.PRIMITIVES)
@settings(max_examples=60)
@given(data=st.data())
def test_against_mpmath(name, data):
    op, reference = ops.PRIMITIVES[name], REFERENCES[name]
    point = data.draw(st.tuples(*reference.domain))
    assume(not reference.kink(*point))
    positions = st.integers(0, len(point) - 1)
    wrt = [data.draw(positions), data.draw(positions)]
    xs = [Value(x) for x in point]
    for order, tolerance in enumerate([1e-12, 1e-12, 1e-9]):
        expected = exact(name, point, [wrt[:order].count(i) for i in range(len(xs))])
        try:
            if order == 0:
                found = root = op(*xs)
            else:
                [found] = grad(found, [xs[wrt[order - 1]]], create_graph=True)
        except NumericError:
            assert abs(expected) > 1e300
            return
        terms = reference.terms(*point)[order]
        assert_close(found.data, expected, tolerance, terms)
        if order == 1:  # the same rule, run on floats
            assert_close(grad(root, [xs[wrt[0]]])[0], expected, tolerance, terms)


@pytest.mark.parametrize(
    "name, slope_far_right",
    [
        ("tanh", 0),
        ("sigmoid", 0),
        ("elu", 1),
        ("gelu", 1),
        ("silu", 1),
        ("softplus", 1),
    ],
)
@pytest.mark.parametrize("far", [1e3, 1e200, 1.7e308])
def test_activations_reach_their_limits_without_overflow(name, slope_far_right, far):
    for x, expected in ((Value(far), slope_far_right), (Value(-far), 0)):
        [slope] = grad(getattr(x, name)(), [x], create_graph=True)
        assert (slope.data, grad(slope, [x])) == (expected, [0])


@pytest.mark.parametrize(
    "name, curvature",
    [("softplus", 0.25), ("silu", 0.5), ("gelu", math.sqrt(2 / math.pi)), ("sech", -1)],
)
def test_tail_safe_formulas_still_curve_at_zero(name, curvature):
    x = Value(0)
    [slope] = grad(ops.PRIMITIVES[name](x), [x], create_graph=True)
    assert grad(slope, [x]) == pytest.approx([curvature], rel=1e-14)


@given(st.floats(-1e3, -1e-3), st.integers(-9, 9))
def test_whole_powers_of_negative_numbers(base, n):
    x = Value(base)
    [slope] = grad(x**n, [x], create_graph=True)
    assert_close(slope.data, n * mp.mpf(base) ** (n - 1), 1e-12, 0)
    assert_close(grad(slope, [x])[0], n * (n - 1) * mp.mpf(base) ** (n - 2), 1e-9, 0)
