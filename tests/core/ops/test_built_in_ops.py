"""Each op at its edges: its domain, its tails and its kinks."""

import math

import pytest
from helpers import gradients_at
from pytest import approx

from tinygrad_nn import (
    NumericError,
    Op,
    Value,
    dot,
    grad,
    logsumexp,
    maximum,
    minimum,
    ops,
)


def test_powers():
    assert gradients_at(lambda x, n: x**n, 2, 3) == approx([12, 5.545177444479562])
    assert gradients_at(lambda n: 2**n, 3) == approx([5.545177444479562])
    assert gradients_at(lambda x: x**2, -3) == [-6]
    assert gradients_at(lambda n: 0**n, 2) == [0]
    assert [gradients_at(lambda x: x**0, x) for x in (0, 5e-324, -2)] == [[0]] * 3
    x = Value(0)
    y = x**0 + x**1 + x**2
    y.backward()
    assert (y.data, x.grad) == (1, 1)
    x, n = Value(4), Value(0)
    assert grad(grad(x**n, [x], create_graph=True)[0], [x, n]) == [0, 0.25]
    assert grad(Value(0) ** n * x, [x], create_graph=True)[0].data == 1


@pytest.mark.parametrize(
    "compute, message",
    [
        (lambda: Value(-2) ** 0.5, "(-2.0) ** 0.5 is undefined"),
        (lambda: Value(0).log(), "log(0.0) is undefined"),
        (lambda: 1 / Value(0), "1.0 / 0.0 is undefined"),
        (lambda: Value(1000).exp(), "exp(1000.0) overflows"),
        (lambda: Value(1e200) * 1e200, "1e+200 * 1e+200 overflows"),
        (lambda: Value(1) / math.inf, "1.0 / inf has an operand that is not finite"),
        (lambda: Value(math.nan), "must be finite, got nan"),
        (lambda: Value(10**400), "too large"),
        (lambda: ops.sqrt(-1), "sqrt(-1.0) is undefined"),
        (
            lambda: Op("root", lambda x: x**0.5, abs)(Value(-1)),
            "root(-1.0) is undefined",
        ),
        (lambda: dot([Value(1e308)] * 9, [9] * 9), "... 11 more) overflows"),
    ],
)
def test_domain_errors_name_the_op_and_its_operands(compute, message):
    with pytest.raises(NumericError) as error:
        compute()
    assert message in str(error.value)
    assert isinstance(error.value, ArithmeticError)


@pytest.mark.parametrize(
    "fn", [Value.relu, Value.step, lambda x: x**0, lambda x: maximum(1, x)]
)
def test_a_nan_written_by_hand_does_not_come_out_as_a_number(fn):
    x = Value(1)
    x.data = math.nan
    with pytest.raises(NumericError, match="nan"):
        fn(x)


def test_tails():
    for fn, low in ((Value.tanh, -1), (Value.sigmoid, 0)):
        assert [fn(Value(x)).data for x in (-1000, 1000)] == [low, 1]
        assert gradients_at(fn, -1000) == gradients_at(fn, 1000) == [0]
    assert gradients_at(Value.tanh, 20) == approx([1.699e-17], rel=1e-3, abs=0)
    assert gradients_at(Value.sigmoid, 40) == approx([4.248e-18], rel=1e-3, abs=0)
    assert gradients_at(lambda *xs: logsumexp(xs), 1e16, 1e16) == [0.5, 0.5]
    assert gradients_at(lambda *xs: logsumexp(xs), 1e308, -1e308) == [1, 0]
    assert Value(-1000).exp().data == 0
    assert (Value(49) / 49).data == 1


def test_kinks():
    for fn, slope in [(Value.relu, 0), (abs, 0), (Value.step, 0), (Value.elu, 1)]:
        assert gradients_at(fn, 0) == [slope]
    assert gradients_at(lambda x: x.leaky_relu(0.2), 0) == [0.2]
    assert (
        gradients_at(ops.leaky_relu, 0) == gradients_at(Value.leaky_relu, 0) == [0.01]
    )
    assert gradients_at(maximum, 1, 1, 0, 1) == [1 / 3, 1 / 3, 0, 1 / 3]
    assert gradients_at(lambda *xs: minimum(xs), 1, 1, 2) == [0.5, 0.5, 0]
    assert [Value(x).step().data for x in (-1, 0, 1e-300)] == [0, 0, 1]


def test_smooth_activations_at_one():
    sigmoid, cdf = math.e / (1 + math.e), (1 + math.erf(0.5**0.5)) / 2
    found = [Value(1).silu().data, Value(1).softplus().data, Value(1).gelu().data]
    assert found == approx([sigmoid, math.log(1 + math.e), cdf])
