import copy
import math
import pickle
import random
import statistics
from typing import ClassVar

import numpy as np
import pytest
from helpers import data_of
from pytest import approx
from sklearn.datasets import make_moons

from tinygrad_nn import Op, Value, dot, fit, losses, mean, nn, ops, optim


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


@pytest.mark.parametrize(
    "row",
    [
        (1, 2),
        np.array([1, 2]),
        np.float32([1, 2]),
        [Value(1), 2],
        np.array([Value(1), 2]),
    ],
)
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
        (
            lambda: nn.Neuron(2)(np.ones((2, 2))),
            TypeError,
            "one row of numbers, got a table",
        ),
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


def test_forward_is_called_as_in_pytorch():
    class Sum(nn.Module):
        def forward(self, a, b=1):
            return a + b

    class Doubled(nn.MLP):
        def forward(self, x):
            return 2 * super().forward(x)

    assert Sum()(2, b=3) == 5
    assert Doubled(1, [1], seed=0)([3]).data == 2 * nn.MLP(1, [1], seed=0)([3]).data


def test_a_users_op_brings_its_own_gain():
    op = Op("sine", math.sin, math.cos, gain=3)
    plain, scaled = (nn.Neuron(1, f, seed=0).w[0].data for f in ("linear", op))
    assert scaled == approx(3 * plain)


def test_seeds():
    state = random.getstate()
    first = data_of(nn.MLP(2, [3, 1], seed=5))
    assert (
        first
        == data_of(nn.MLP(2, [3, 1], seed=np.int64(5)))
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


class Assorted(nn.Module):
    def __init__(self):
        self.scale = Value(1)
        self.shared = nn.Neuron(1)
        self.blocks = [(self.shared, Value(2, label="mine")), {"gate": Value(3)}]
        self.grid = np.array([[Value(4)]])
        self.cached = self.scale * 2
        self.shared.owner = self


def test_parameters_of_a_subclass_are_found_once_in_order_and_named():
    labels = [p.label for p in Assorted().parameters()]
    assert labels == [
        "scale",
        "shared.w0",
        "shared.b",
        "mine",
        "blocks1.gate",
        "grid0.0",
    ]
    labels = [p.label for p in nn.MLP(1, [2, 1]).parameters()]
    assert labels[:5] == ["L0.n0.w0", "L0.n0.b", "L0.n1.w0", "L0.n1.b", "L1.n0.w0"]


def test_slots_and_class_attributes_hold_parameters_too():
    class Slotted(nn.Module):
        __slots__ = ("own", "unset")
        shared = Value(1)
        table: ClassVar = {"a": Value(3)}

        def __init__(self):
            self.own = Value(2)

    assert sorted(p.label for p in Slotted().parameters()) == [
        "own",
        "shared",
        "table.a",
    ]


def test_an_inner_modules_own_parameter_list_is_respected():
    class Frozen(nn.Neuron):
        def parameters(self):
            return [self.b]

    outer = nn.Module()
    outer.inner = Frozen(3)
    assert outer.parameters() == [outer.inner.b]
    outer.unordered = {Value(1)}
    with pytest.raises(TypeError, match="unordered is a set"):
        outer.parameters()


@pytest.mark.parametrize(
    "clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_training_a_copy_leaves_the_original(clone):
    model = nn.MLP(2, [3, 1], ops.sin, seed=0)
    before, twin = data_of(model), clone(model)
    twin([1, 2]).backward()
    for p in twin.parameters():
        p.data -= p.grad
    assert data_of(twin) != before == data_of(model)
    assert not any(p.grad for p in model.parameters())


def test_the_figures_in_micrograds_readme():
    # Its example, with the in-place updates multiplied out.
    a, b = Value(-4.0), Value(2.0)
    left = 4 * (a + b) + 3 - a
    right = 4 * (3 * (a * b + b**3) + (a + b).relu()) + (b - a).relu()
    square = (left - right) ** 2
    result = square / 2 + 10 / square
    result.backward()
    assert f"{result:.4f} {a.grad:.4f} {b.grad:.4f}" == "24.7041 138.8338 645.5773"


def moons(init):
    random.seed(1337)
    X, classes = make_moons(100, noise=0.1, random_state=1337)
    return nn.MLP(2, [16, 16, 1], init=init), X, 2 * classes - 1


def moons_loss(model, X, signs):
    margins = [
        t * model([Value(v) for v in row]) for row, t in zip(X, signs, strict=True)
    ]
    weights = model.parameters()
    return mean((1 - m).relu() for m in margins) + 1e-4 * dot(weights, weights), margins


def moons_rate(step):
    return 1 - 0.9 * step / 100


def test_the_figures_of_micrograds_moons_demo():
    (model, X, signs), history = moons("uniform"), []
    for k in range(100):
        loss, margins = moons_loss(model, X, signs)
        model.zero_grad()
        loss.backward()
        for w in model.parameters():
            w.data -= moons_rate(k) * w.grad
        history.append(loss.data)
    assert all(margin > 0 for margin in margins)
    assert history[0] == approx(0.8958441028683222, rel=1e-15)
    assert history[-1] == approx(0.010978, abs=2e-6)


def test_the_moons_demo_also_trains_from_the_default_init():
    """The same steps as above, in machine code."""
    model, X, signs = moons("scaled")
    sgd = optim.SGD(model.parameters(), lr=1, weight_decay=2e-4)
    fit(model, X, signs, losses.hinge, sgd, epochs=99, schedule=moons_rate, native=True)
    loss, margins = moons_loss(model, X, signs)
    assert all(margin > 0 for margin in margins) and loss < 0.02
