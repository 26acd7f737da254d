import math
import random
import statistics

import pytest
from helpers import data_of
from pytest import approx

from tinygrad_nn import NumericError, Op, Value, nn, ops


def test_a_neuron_is_one_dot_and_its_activation():
    neuron = nn.Neuron(2, "tanh", seed=0)
    neuron.b.data = 0.5
    y = neuron([3, 4])
    assert y.data == approx(
        math.tanh(3 * neuron.w[0].data + 4 * neuron.w[1].data + 0.5)
    )
    assert y.inputs[0].op is ops.dot and y.inputs[0].inputs == (
        *neuron.w,
        3,
        4,
        neuron.b,
    )


@pytest.mark.parametrize("activation", [*nn.ACTIVATIONS, ops.sin, lambda z: z * z])
def test_every_activation_builds_and_runs(activation):
    model = nn.MLP(2, [3, 2], activation, seed=0)
    assert [type(y) for y in model([0.5, -1])] == [Value, Value]
    assert len(model.parameters()) == (26 if activation == "maxout" else 17)


def test_maxout_takes_the_larger_of_two_sums():
    neuron = nn.Neuron(1, "maxout")
    neuron.w[0].data, neuron.w_alt[0].data = 2.0, -3.0
    assert [neuron([x]).data for x in (1, -1)] == [2, 3]


def test_shapes():
    assert isinstance(nn.MLP(2, [1, 1])([1, 2]), Value)
    assert len(nn.Layer(2, 1)([1, 2])) == 1
    assert len(nn.MLP(2, (16, 16, 1)).parameters()) == 337


def test_a_wide_model_differentiates():
    model = nn.MLP(784, [256, 1], seed=0)
    model([0.1] * 784).backward()
    assert model.layers[1].neurons[0].b.grad == 1


@pytest.mark.parametrize("row", [(1, 2), [Value(1), 2]])
def test_rows_of_any_kind(row):
    model = nn.MLP(2, [4, 1], seed=1)
    assert model(row).data == model([1.0, 2.0]).data


@pytest.mark.parametrize(
    "mistake, kind, message",
    [
        (lambda: nn.Neuron(3)([1, 2]), ValueError, "expected 3 inputs, got 2"),
        (lambda: nn.Neuron(3)([1, 2, 3, 4]), ValueError, "expected 3 inputs, got 4"),
        (lambda: nn.Neuron(2)("12"), TypeError, "list of numbers, got str"),
        (lambda: nn.Neuron(2)({0: 5, 1: 6}), TypeError, "list of numbers, got dict"),
        (lambda: nn.MLP(2, [1], "rleu"), ValueError, "unknown activation 'rleu'.*relu"),
        (lambda: nn.MLP(2, [0, 1]), ValueError, "width must be at least 1, got 0"),
        (lambda: nn.MLP(2, [2.5]), TypeError, "whole number"),
        (lambda: nn.MLP(2, []), ValueError, "at least one layer"),
        (lambda: nn.MLP(2, 16), TypeError, "widths"),
        (lambda: nn.MLP(2, [10**9, 1]), ValueError, "limit is 4,000,000"),
        (lambda: nn.Layer(10**5, 10**5), ValueError, "limit is 4,000,000"),
        (lambda: nn.Neuron(0), ValueError, "inputs must be at least 1"),
        (lambda: nn.Neuron(1, init="he"), ValueError, "unknown init"),
        (lambda: nn.Module()([1]), NotImplementedError, "__call__"),
    ],
)
def test_mistakes_get_a_clear_error(mistake, kind, message):
    with pytest.raises(kind, match=message):
        mistake()


def test_a_users_op_brings_its_own_gain():
    op = Op("sine", math.sin, math.cos, gain=3)
    plain, scaled = (nn.Neuron(1, f, seed=0).w[0].data for f in ("linear", op))
    assert scaled == approx(3 * plain)


def test_seeds():
    state = random.getstate()
    first = data_of(nn.MLP(2, [3, 1], seed=5))
    assert (
        first
        == data_of(nn.MLP(2, [3, 1], seed=5))
        != data_of(nn.MLP(2, [3, 1], seed=6))
    )
    assert random.getstate() == state and len(set(first)) == 10
    random.seed(5)
    assert data_of(nn.MLP(2, [3, 1])) == first


@pytest.mark.parametrize(
    "activation, gain", [("relu", 2**0.5), (Value.tanh, 5 / 3), ("linear", 1)]
)
def test_initial_weights_scale_with_fan_in(activation, gain):
    weights = [
        w.data for n in nn.Layer(400, 10, activation, seed=0).neurons for w in n.w
    ]
    assert statistics.stdev(weights) == approx(gain / 20, rel=0.05)


def test_a_neurons_sum_is_a_dot_on_any_row():
    neuron = nn.Neuron(2, "linear")
    neuron.w[0].data, neuron.w[1].data = 2, 3
    for row in ([5.0, Value(7)], [Value(5), 7.0], [Value(5), Value(7)], [5, 7]):
        y = neuron(row)
        y.backward()
        assert (y.data, y.operands) == (31, (2, 3, 5, 7, 0))
    assert [w.grad for w in neuron.w] == [20, 28]
    with pytest.raises(NumericError, match="overflows"):
        neuron([1e308, 0.0])
