import numpy as np
import pytest
from matplotlib.figure import Figure
from pytest import approx

from tinygrad_nn import (
    Value,
    diagnose,
    fit,
    losses,
    nn,
    plot_activation,
    plot_boundary,
    plot_loss,
    predict,
)


@pytest.fixture
def ax():
    return Figure().subplots()


def test_dead_and_saturated_neurons_of_a_users_module(capsys):
    class Two(nn.Module):
        def __init__(self):
            self.gate, self.squash = nn.Layer(1, 4), nn.Layer(1, 2, "sigmoid")

        def __call__(self, x):
            return self.gate(x) + self.squash(x)

    model = Two()
    for p, data in zip(
        model.parameters(), [1, 0, -1, 0, 0, -1, 1, 9, 1, 0, -999, 0], strict=True
    ):
        p.data = data
    gate, squash = diagnose(model, [-1, 1])
    assert (gate.dead, gate.saturated, squash.dead, squash.saturated) == (
        0.25,
        0,
        0,
        0.5,
    )
    assert capsys.readouterr().out.splitlines()[1].split() == [
        "gate",
        "relu",
        "4",
        "25%",
        "0%",
        "-",
    ]


def test_the_gradients_size():
    model = nn.Neuron(1, "linear")
    model.w[0].data = 1.0
    [layer] = diagnose(model, [1, 3], [0, 0], losses.half_squared_error)
    assert layer.gradient == approx(((5**2 + 2**2) / 2) ** 0.5) and model.b.grad == 0
    with pytest.raises(ValueError, match="both y and loss"):
        diagnose(model, [1], [0])


def test_neurons_that_are_alike_are_named(capsys):
    model = nn.MLP(2, [3, 1], "tanh", seed=0)
    assert diagnose(model, [[0, 1], [1, 0]]).findings == []
    for parameter in model.parameters():
        parameter.data = 0.5
    [finding] = diagnose(model, [[0, 1], [1, 0]]).findings
    assert (finding.kind, finding.names) == ("identical", ["model.layers[0]"])
    assert "identical: The neurons of model.layers[0]" in capsys.readouterr().out


def test_a_function_of_plain_values():
    hidden = [[Value(1), Value(0)], [Value(-1), Value(-9)], [Value(2), Value(1)]]
    last = [Value(1), Value(2), Value(3)]
    unrelated = nn.Layer(2, 2)

    def model(x):
        outputs = [(w * x[0] + b).relu() for w, b in hidden]
        return sum(w * h for w, h in zip(last, outputs, strict=True))

    diagnosis = diagnose(model, [1], [0], losses.half_squared_error, show=False)
    # The outputs are 1, 0 and 3, and so the error is 10.
    assert [layer[:4] for layer in diagnosis] == [
        ("hidden", "relu", 3, 1 / 3),
        ("last", "linear", 1, 0),
    ]
    assert diagnosis[1].gradient == approx(((10**2 + 30**2) / 3) ** 0.5)
    assert diagnosis.findings == [] and unrelated.neurons[0].b.grad == 0
    with pytest.raises(ValueError, match="found no weights"):
        diagnose(lambda x: Value(x[0]), [1])


def test_the_loss_curve(ax):
    history = fit(nn.Neuron(1, "linear"), [1], [5], epochs=3, validation=([2], [0]))
    assert plot_loss(history, ax=ax) is ax
    assert [list(line.get_ydata()) for line in ax.lines] == [
        history.loss,
        history.validation_loss,
    ]


def test_a_plain_list_of_losses(ax):
    assert list(plot_loss([1.0, Value(0.5)], ax=ax).lines[0].get_ydata()) == [1, 0.5]


@pytest.mark.parametrize(
    "loss, labels, threshold",
    [
        (losses.squared_error, [0, 1, 1, 0], 0.5),
        (losses.squared_error, [2, 4, 4, 2], 3),
        (losses.binary_cross_entropy, [0, 1, 1, 0], 0),
        (losses.hinge, [-1, 1, 1, -1], 0),
    ],
)
def test_the_boundary_lies_at_the_threshold_that_training_implies(
    ax, loss, labels, threshold
):
    X, model = [[0, 0], [0, 1], [1, 0], [1, 1]], nn.MLP(2, [8, 1], "tanh", seed=0)
    fit(model, X, labels, loss, epochs=150, lr=0.05)
    [line] = plot_boundary(model, X, labels, ax=ax).collections[1].get_paths()
    assert np.median(predict(model, line.vertices)) == approx(threshold, abs=0.01)


def test_an_activation_and_its_derivative(ax):
    value, slope = plot_activation("tanh", ax=ax).lines[-2:]
    assert value.get_ydata() == approx(np.tanh(value.get_xdata()))
    assert slope.get_ydata() == approx(np.cosh(slope.get_xdata()) ** -2)
    assert np.isnan(plot_activation(Value.log, ax=ax).lines[-1].get_ydata()[0])


@pytest.mark.parametrize("activation", ["linear", "sigmoid"])
def test_the_boundary_is_where_the_model_changes_its_mind(ax, activation):
    model = nn.Neuron(2, activation)
    model.w[0].data, model.w[1].data, model.b.data = 1.0, 0.0, -0.3
    plot_boundary(model, [[-1, -1], [1, 1]], [0, 1], ax=ax)
    [line] = ax.collections[1].get_paths()
    assert line.vertices[:, 0] == approx(0.3, abs=1e-3)
    with pytest.raises(ValueError, match="two columns"):
        plot_boundary(model, [1, 2], [0, 1], ax=ax)
