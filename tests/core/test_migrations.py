"""A release's file opens with the core alone, if it holds no tool's object."""

import pytest
from cases.released import MODELS, X, Y, expected_of, unpickled
from helpers import outputs_of

from tinygrad_nn import Value, grad, losses, mean, nn, ops


@pytest.mark.parametrize("release", ["0.1.0", "6b33b1a", "ecd3ec2"])
def test_the_models_that_a_release_stored_still_open(release):
    expected = expected_of(release)
    for mlp in (
        unpickled(f"{release}-mlp"),
        nn.MLP.load(MODELS / f"{release}-mlp.json"),
    ):
        assert outputs_of(mlp, X) == pytest.approx(expected["mlp"], rel=1e-14)
        assert mlp.feature_names_in_ == (
            None if release == "0.1.0" else ["age", "größe"]
        )


@pytest.mark.parametrize("kind", ["optimizer", "sgd"])
@pytest.mark.parametrize("release", ["6b33b1a", "ecd3ec2"])
def test_an_optimiser_that_a_release_pickled_trains_on_by_hand(release, kind):
    model, optimizer = unpickled(f"{release}-{kind}")
    for _ in range(2):
        optimizer.zero_grad()
        mean(map(losses.squared_error, map(model, X), Y)).backward()
        optimizer.step()
    expected = expected_of(release)["trained further"][kind]
    assert outputs_of(model, X) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("release", ["6b33b1a", "ecd3ec2"])
def test_a_graph_that_a_release_pickled_runs_backwards(release):
    model, expected = unpickled(f"{release}-graph"), expected_of(release)["graph"]
    (model.loss * 1).backward()
    assert model.loss.data == expected["loss"] and "cross_entropy(" in model.loss.source
    assert [p.grad for p in model.parameters()] == pytest.approx(
        expected["gradients"], rel=1e-12
    )


@pytest.mark.parametrize("release", ["6b33b1a", "ecd3ec2"])
def test_the_ops_that_a_release_pickled_still_work(release):
    found, x = unpickled(f"{release}-ops"), Value(2)
    assert found["built in"] == [ops.tanh, ops.div, ops.dot, ops.sech]
    assert found["methods"] == [Value.tanh, Value.leaky_relu, Value.__mul__]
    assert (found["cube"].gain, grad(found["cube"](x), [x])) == (0.5, [12])
    assert grad(found["ratio"](1, x), [x]) == [-0.25]
    assert grad(found["borrowed"](x - 2), [x]) == [0.25]
