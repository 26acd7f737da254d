"""NumPy's scalars and arrays, wherever the core takes numbers."""

import math
import operator
import random

import numpy as np
import pytest
from helpers import data_of, gradients_at
from pytest import approx

from tinygrad_nn import (
    Op,
    Value,
    grad,
    losses,
    nn,
    softmax,
)


@pytest.mark.parametrize(
    "kind", [np.float16, np.float32, np.longdouble, np.uint8, np.bool_, bool]
)
def test_numpy_scalars_become_python_floats(kind):
    number, x = kind(1), Value(0.1)
    written = Value(0)
    written.data = number
    for y in (number * x, x * number, x**number, Value(number) * x, written * x):
        assert type(y.data) is float and y.data == 0.1
    assert (np.float32(0.1) * Value(3)).data == float(np.float32(0.1)) * 3
    assert (Value(-3) ** np.int64(2)).data == 9


def test_arrays_of_values():
    x = Value(3)
    assert [y.data for y in x * np.array([1.0, 2.0])] == [3, 6]
    numbers = np.array([1.0, 2.0, 6.0])
    values = np.array([Value(n) for n in numbers])
    assert [y.data for y in np.mean(values) - values] == [2, 1, -3]
    assert (np.var(values).data, np.std(values).data) == approx(
        (numbers.var(), numbers.std())
    )
    assert np.arctan(values)[0].data == math.pi / 4
    assert grad(np.var(values), values) == approx(2 * (numbers - 3) / 3)


def test_a_rule_may_answer_in_numpys_arrays():
    ramp = Op(
        "ramp", lambda x: np.where(x > 0, 2 * x, 0), lambda x: np.where(x > 0, 2, 0)
    )
    area = Op("area", operator.mul, lambda a, b: np.float32([b, a]))
    found = gradients_at(ramp, 3) + gradients_at(area, 3, 5)
    assert found == [2, 5, 3] and set(map(type, found)) == {float}


@pytest.mark.parametrize("thing", [np.complex128(1), np.array([1.0]), np.array(1.0)])
def test_a_value_holds_no_array_and_no_complex_number(thing):
    with pytest.raises(TypeError, match="real number"):
        Value(thing)


def test_the_graph_cannot_be_cut_by_a_numpy_float():
    with pytest.raises(TypeError, match=r"x\.exp\(\).*x\.data"):
        np.float64(Value(1))


def test_a_numpy_scalar_is_compared_with_a_values_data():
    assert np.float32(1) == Value(1)


def test_numpy_targets():
    x = Value(0)
    assert losses.squared_error([x, Value(1)], np.array([2, 4])).data == 13
    assert grad(losses.hinge(x + 1, np.True_), [x]) == [0]
    found = {losses.cross_entropy([1, 2, 3], k) for k in (np.int64(2), np.uint8(2))}
    assert found == {losses.cross_entropy([3, 2, 1], 0)}


def test_our_own_softmax_in_an_array_is_refused_as_logits():
    zs = [Value(z) for z in (2, -1, 0.5)]
    with pytest.raises(
        ValueError, match=r"leave the softmax out, or use losses.log_loss"
    ):
        losses.cross_entropy(np.array(softmax([*zs, -math.inf])), 1)


@pytest.mark.parametrize(
    "row", [np.array([1, 2]), np.float32([1, 2]), np.array([Value(1), 2])]
)
def test_an_array_is_a_row(row):
    model = nn.MLP(2, [4, 1], seed=1)
    assert model(row).data == model([1.0, 2.0]).data


def test_a_table_is_no_row():
    with pytest.raises(TypeError, match="one row of numbers, got a table"):
        nn.Neuron(2)(np.ones((2, 2)))


def test_a_numpy_integer_is_a_seed():
    state = random.getstate()
    model = nn.MLP(2, [3, 1], seed=np.int64(5))
    assert data_of(model) == data_of(nn.MLP(2, [3, 1], seed=5))
    assert random.getstate() == state


def test_parameters_in_an_array_are_found_in_order_and_named():
    class Gridded(nn.Module):
        def __init__(self):
            self.scale, self.grid = Value(1), np.array([[Value(4)]])

    assert [p.label for p in Gridded().parameters()] == ["scale", "grid0.0"]
