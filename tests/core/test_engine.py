import gc
import math

import pytest
from helpers import gradients_at

from tinygrad_nn import (
    NumericError,
    Op,
    Value,
    dot,
    grad,
)


def test_a_long_sum_and_a_million_deep_chain_run_and_are_freed():
    assert gradients_at(lambda *xs: sum(xs), *range(1500)) == [1.0] * 1500
    y = x = Value(1)
    for _ in range(1_000_000):
        y = -y
    y.backward()
    assert repr(y) == "Value(data=1.0, grad=1.0, op='neg', inputs=(-1.0))"
    del y
    assert x.grad == 1


def test_graphs_hold_no_reference_cycles():
    gc.collect()
    x = Value(2)
    y = dot([x, x.tanh()], [x * x, 3]) ** 2
    y.backward()
    grad(y, [x], create_graph=True)
    del x, y
    assert gc.collect() == 0


def test_leaves_accumulate_and_inner_nodes_show_the_latest_pass():
    x = Value(3)
    y = x * x * x
    y.backward()
    y.backward()
    assert (x.grad, y.grad, y.inputs[0].grad) == (54, 1, 3)
    x.grad = 0
    y.backward()
    assert x.grad == 27


def test_a_gradient_that_was_cleared_with_none():
    x = Value(0)
    x.grad = None
    with pytest.raises(NumericError):
        x.sqrt().backward()
    assert x.grad is None
    (2 * x).backward()
    assert x.grad == 2


def test_nothing_is_propagated_from_a_stored_gradient():
    x = Value(3)
    h = x * x
    (2 * h).backward()
    (3 * h).backward()
    assert (x.grad, h.grad) == (30, 3)


def test_changing_data_after_the_forward_pass_changes_no_derivative():
    a, b = Value(2), Value(5)
    y = a * b * b
    b.data = 100
    y.backward()
    assert (a.grad, b.grad) == (25, 20)
    [slope] = grad(y, [a], create_graph=True)
    assert (slope.data, grad(slope, [b])) == (25, [10])


@pytest.mark.parametrize(
    "fn, at",
    [
        (lambda x: x.sqrt() ** 2, 0),
        (lambda x: 0 * x**0.5, 0),
        (lambda x: x.log(), 5e-324),
        (lambda x: x * 1e200 * 1e200, 1e-300),
        (lambda x: (-2) ** x, 2),
        (Op("cbrt", math.cbrt, lambda x: x ** (-2 / 3) / 3), -8),
    ],
)
def test_an_infinite_derivative_raises_and_changes_no_gradient(fn, at):
    x, before, after = Value(at), Value(1), Value(1)
    x.grad = 7.0
    y = before + fn(x) + after
    with pytest.raises(NumericError, match="infinite or undefined"):
        y.backward()
    assert (x.grad, before.grad, after.grad) == (7, 0, 0)
    with pytest.raises(NumericError, match="infinite or undefined"):
        grad(y, [x])


def test_an_accumulated_gradient_that_overflows_raises():
    x, other = Value(0), Value(0)
    y = other + x * 1e308
    y.backward()
    with pytest.raises(NumericError, match="accumulated"):
        y.backward()
    assert (x.grad, other.grad) == (1e308, 1)


def test_micrograds_way_to_make_a_node_points_to_op():
    with pytest.raises(TypeError, match="declare an Op"):
        Value(6.0, (Value(2), Value(3)))


def test_neighbours_print_differently():
    w = Value(2, label="w")
    assert (
        repr((w * -1).relu()) == "Value(data=0.0, grad=0.0, op='relu', inputs=(-2.0))"
    )
    assert (
        repr(dot([w, 3], [4, 5]))
        == "Value(data=23.0, grad=0.0, op='dot', inputs=(w, 3.0, 4.0, ...))"
    )


def test_gradients_fill_in_during_the_pass():
    seen = []
    spy = Op(
        "spy",
        lambda x: x,
        lambda x: seen.append((y.grad, h.grad, w.grad, leaf.grad)) or 1,
    )
    leaf, w = Value(2), Value(5)
    h = spy(leaf)
    y = h * w
    y.backward()
    assert seen == [(1, 5, 2, 0)]


def test_the_figures_in_micrograds_readme():
    # Its example, with the in-place updates multiplied out.
    a, b = Value(-4.0), Value(2.0)
    left = 4 * (a + b) + 3 - a
    right = 4 * (3 * (a * b + b**3) + (a + b).relu()) + (b - a).relu()
    square = (left - right) ** 2
    result = square / 2 + 10 / square
    result.backward()
    assert f"{result:.4f} {a.grad:.4f} {b.grad:.4f}" == "24.7041 138.8338 645.5773"
