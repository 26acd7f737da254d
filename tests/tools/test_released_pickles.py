"""Released pickles that hold a History or another tool's result, or go on to fit()."""

import re

import pytest
from cases.released import X, Y, expected_of, unpickled

import tinygrad_nn
from tinygrad_nn import fit, predict
from tinygrad_nn.testing import assert_gradients


@pytest.mark.parametrize("release", ["0.1.0", "6b33b1a", "ecd3ec2"])
def test_a_model_that_a_release_pickled_with_its_history_still_opens(release):
    expected, module = expected_of(release), unpickled(f"{release}-module")
    assert predict(module, X) == pytest.approx(expected["module"], rel=1e-14)
    assert [p.label for p in module.parameters()] == expected["labels"]
    assert module.history.loss == expected["history"]
    assert not module.history.findings and "loss=" in repr(module.history)


@pytest.mark.parametrize(
    "name",
    [
        "0.1.0-optimizer",
        "6b33b1a-optimizer",
        "6b33b1a-sgd",
        "ecd3ec2-optimizer",
        "ecd3ec2-sgd",
    ],
)
def test_an_optimiser_that_a_release_pickled_trains_on(name):
    release, kind = name.split("-")
    expected, (model, optimizer) = (
        expected_of(release)["trained further"],
        unpickled(name),
    )
    fit(model, X, Y, optimizer=optimizer, epochs=2)
    expected = expected if release == "0.1.0" else expected[kind]
    assert predict(model, X) == pytest.approx(expected, rel=1e-12)


def test_a_pickled_model_may_hold_any_tool_and_what_it_gave():
    model = unpickled("ecd3ec2-results")
    assert model.functions.pop("assert_gradients") is assert_gradients
    assert len(model.functions) == 29
    for name, function in model.functions.items():
        assert function is getattr(tinygrad_nn, name)
    results = {name: str(result) for name, result in model.results.items()}
    expected = expected_of("ecd3ec2")["results"]
    # That release printed a Value's label first.
    label_first = r"Value\((label='x'), (data=2.0, grad=0.0)\)"
    assert results == {
        name: re.sub(label_first, r"Value(\2, \1)", text)
        for name, text in expected.items()
    }
