import math
import random

import pytest
from cases.released import MODELS
from helpers import data_of, outputs_of

from tinygrad_nn import Value, nn

VERSION_1 = MODELS / "version-1.json"


@pytest.mark.parametrize("activation", nn.ACTIVATIONS)
def test_a_round_trip_is_exact(tmp_path, activation):
    model = nn.MLP(2, [3, 3, 2], activation, output="sigmoid", seed=0)
    model.layers[0].neurons[0].b.data = 5e-324
    model.save(tmp_path / "model.json")
    state = random.getstate()
    loaded = nn.MLP.load(str(tmp_path / "model.json"))
    assert list(map(repr, loaded.parameters())) == list(map(repr, model.parameters()))
    assert outputs_of(loaded, [[0.3, -1]]) == outputs_of(model, [[0.3, -1]])
    assert random.getstate() == state and len(list(tmp_path.iterdir())) == 1


def test_a_version_1_file_still_opens():
    hidden = [math.tanh(0.5 * 1 - 1.25 * 2 + 0.1), math.tanh(2 * 1 + 0.75 * 2 - 3)]
    expected = max(hidden[0] - hidden[1], -2 * hidden[0] + 0.5 * hidden[1] + 0.25)
    assert outputs_of(nn.MLP.load(VERSION_1), [[1, 2]]) == pytest.approx(
        [expected], rel=1e-14
    )


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("]}}", "", "cut short"),
        ("{", "[" * 100_000, "not JSON"),
        ("tinygrad_nn.MLP", "other", "not written by"),
        ('"version": 1', '"version": 2', "version 2.*upgrade"),
        (
            "[2, 2, 1]",
            "[2, 1000000000000, 1]",
            "0.weight should have 1000000000000 entries, got 2",
        ),
        ("[2, 2, 1]", "[3, 2, 1]", r"0.weight\[0\] should have 3"),
        ("[2, 2, 1]", "[2, 2.0, 1]", "whole numbers"),
        ("[2, 2, 1]", "[2, 2]", "activations should have 1"),
        ('"sizes"', '"widths"', "missing"),
        ('"tanh"', '"swish"', "unknown activation"),
        ('"maxout"', '"relu"', "keys"),
        ("0.75", "NaN", r"0.weight\[1\]\[1\] is nan"),
        ("0.75", '"0.75"', "not a finite number"),
        ("[0.25]", "[]", "2.bias_alt should have 1"),
    ],
)
def test_a_bad_file_gets_a_clear_error(tmp_path, old, new, message):
    path = tmp_path / "bad.json"
    path.write_text(VERSION_1.read_text().replace(old, new, 1))
    with pytest.raises(ValueError, match=f"cannot load .*bad.json: .*{message}"):
        nn.MLP.load(path)


def test_a_file_opens_however_many_parameters_a_new_model_may_have(monkeypatch):
    monkeypatch.setattr("tinygrad_nn.saving.MOST_PARAMETERS", 5)
    monkeypatch.setattr("random.Random.random", None)  # nothing random is drawn first
    assert len(nn.MLP.load(VERSION_1).parameters()) == 12
    with pytest.raises(ValueError, match=r"limit is 5.*MOST_PARAMETERS"):
        nn.MLP(2, [2, 1])


def test_a_file_that_is_too_large_is_refused_before_it_is_read(monkeypatch):
    monkeypatch.setattr("tinygrad_nn.saving.MOST_BYTES", 100)
    with pytest.raises(ValueError, match="at most 100 bytes"):
        nn.MLP.load(VERSION_1)


@pytest.mark.parametrize("base", [nn.Module, object])
def test_a_state_dict_holds_an_activations_parameter(base):
    class Leaky(base):
        def __init__(self, slope):
            self.slope = Value(slope)

        def __call__(self, z):
            return z.leaky_relu(self.slope)

    model, other = (
        nn.MLP(1, [4, 1], Leaky(0.3), seed=0),
        nn.MLP(1, [4, 1], Leaky(0.9), seed=1),
    )
    other.load_state_dict(model.state_dict())
    assert outputs_of(other, [[-1], [1]]) == outputs_of(model, [[-1], [1]])


def test_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    nn.MLP(1, [1], seed=0).save("~/model.json")
    assert data_of(nn.MLP.load("~/model.json")) == data_of(
        nn.MLP.load(tmp_path / "model.json")
    )


def test_load_on_a_model_is_not_mistaken_for_loading_into_it():
    with pytest.raises(AttributeError, match="returns a new model"):
        nn.MLP(1, [1]).load(VERSION_1)


def test_a_model_that_a_file_cannot_restore_says_so(tmp_path):
    tied, broken, extended = (nn.MLP(1, [2]) for _ in range(3))
    tied.layers[0].neurons[1].w = tied.layers[0].neurons[0].w
    broken.parameters()[0].data = math.nan
    extended.scale = Value(1)
    renamed, pruned = nn.MLP(1, [1, 1]), nn.MLP(1, [2, 1])
    renamed.layers[0].neurons[0].activation = "sin"
    del pruned.layers[0].neurons[0]
    for model, message in [
        (nn.MLP(1, [2, 1], lambda z: z.sin()), "custom activation"),
        (type("Mine", (nn.MLP,), {})(1, [1]), "subclass"),
        (nn.Layer(1, 1), "only an MLP"),
        (nn.MLP(1, [2, 1], nn.Neuron(1)), "custom activation"),
        (tied, "shares weights"),
        (broken, "nan"),
        (renamed, "custom activation"),
        (pruned, r"2.weight\[0\] should have 1 entries"),
        (extended, "added parameters"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            model.save(tmp_path / "model.json")
    assert not list(tmp_path.iterdir())


def test_a_failed_load_changes_nothing():
    model, state = nn.MLP(2, [3, 1], seed=0), nn.MLP(2, [3, 1], seed=1).state_dict()
    before = data_of(model)
    for bad in (
        {**state, "2.bias": [math.inf]},
        {**state, "2.bias": [1, 2]},
        {**state, "4.bias": []},
    ):
        with pytest.raises(ValueError, match=r"\.bias"):
            model.load_state_dict(bad)
    assert data_of(model) == before
