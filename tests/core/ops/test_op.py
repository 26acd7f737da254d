"""Ops that a user declares, and the symbols that rules are run on."""

import math

import pytest
from helpers import gradients_at
from pytest import approx

from tinygrad_nn import (
    Op,
    Value,
    grad,
    ops,
)
from tinygrad_nn.ops.notation import Variable


def test_a_users_op():
    hypot = Op("hypot", math.hypot, lambda a, b: (a / hypot(a, b), b / hypot(a, b)))
    assert hypot(3, 4) == 5.0 and repr(hypot) == "Op('hypot')"
    assert gradients_at(hypot, 3, 4) == [0.6, 0.8]
    a = Value(3)
    assert grad(grad(hypot(a, 4), [a], create_graph=True)[0], [a]) == approx([16 / 125])


def test_mistakes_in_a_users_rule_name_the_op():
    with pytest.raises(TypeError, match=r"derivative of area .* 2 inputs, but gave 1"):
        gradients_at(Op("area", lambda a, b: a * b, lambda a, b: b), 1, 2)
    x = Value(1)
    with pytest.raises(TypeError, match=r"derivative of sine .* ops\.cos"):
        grad(Op("sine", math.sin, math.cos)(x), [x], create_graph=True)


def test_a_rule_cannot_branch_on_a_symbol():
    with pytest.raises(TypeError, match="branches"):
        max(Variable("x", 1.0), 0)


def test_a_symbol_must_say_what_ops_do_to_it():
    with pytest.raises(NotImplementedError):
        ops.sin(ops.Symbol())


def test_a_dot_without_its_bias_is_refused():
    with pytest.raises(TypeError, match="and then a bias"):
        ops.dot(Value(1), Value(2), Value(3), Value(4))


@pytest.mark.parametrize("slopes", [1.0, (1.0,)])
def test_a_built_in_rule_with_too_few_slopes_is_refused(slopes, monkeypatch):
    area = Op("area", lambda a, b: a * b, lambda a, b: slopes)
    monkeypatch.setitem(ops.BUILT_IN, area, "area")
    with pytest.raises(TypeError, match="2 inputs, but gave 1"):
        area(Value(1), Value(2)).backward()


def test_a_value_beside_something_that_is_no_number():
    with pytest.raises(TypeError, match="expected a real number, got str"):
        ops.hypot(Value(1), "2")
