"""assert_gradients: what it draws, what a pass means, and what a failure says."""

import math
import re
import time

import numpy as np
import pytest
from helpers import ROOT
from hypothesis import settings
from hypothesis import strategies as st

from tinygrad_nn import Op, Value, gradcheck, losses, nn, softmax
from tinygrad_nn.testing import assert_gradients, like, with_weights

bad_cube = Op("bad_cube", lambda x: x**3, lambda x: 3.0003 * x**2)
softplus = Op(
    "softplus", lambda x: np.logaddexp(0, x), lambda x: math.exp(x) / (1 + math.exp(x))
)
FEW = {"max_examples": 25}


@pytest.mark.parametrize(
    "fn, domains, options, cause",
    [
        (
            lambda z: -(1 - z.sigmoid()).log(),
            [(-100, 100)],
            {},
            "log(0.0) is undefined",
        ),
        (softplus, [(-1000, 1000)], {}, "the gradient through softplus"),
        (Op("ln", math.log, lambda x: 1 / x), [], {}, "NumericError: ln("),
        (lambda x: x.relu().sqrt(), [], {}, "the gradient through sqrt(0.0)"),
        (
            lambda p: losses.log_loss(p, 1),
            [],
            {},
            "ValueError: log_loss expects probabilities",
        ),
        (math.sqrt, [], {"gradient": lambda x: 0.5 / math.sqrt(x)}, "ValueError"),
        (
            lambda v: np.log(v).sum(),
            [np.ones(12)],
            {"gradient": np.reciprocal},
            "gives nan",
        ),
    ],
)
def test_code_that_raises_on_a_stretch_fails(fn, domains, options, cause):
    with pytest.raises(AssertionError, match="whole stretch") as caught:
        assert_gradients(fn, *domains, **options, max_examples=50)
    _, call, said, advice = str(caught.value).splitlines()
    assert call.startswith("gradcheck(") and cause in said
    assert re.search(
        r"inputs for which it is defined, as in \w+=(like)?\(.*low, high\)", advice
    )


@pytest.mark.parametrize(
    "fn, domains, wrt",
    [
        (lambda x, y: x / y, [], None),
        (lambda x, y: x / y, [], ["x"]),
        (lambda x, n: x / n, [None, st.integers(-3, 3)], None),
        (lambda x, y: x.log() + (1 - y).log() + 1 / (x - y), [(0, 1), (0, 1)], None),
        (
            lambda p, y: losses.hinge(1 / p, y),
            [None, st.sampled_from([-1.0, 1.0])],
            ["p"],
        ),
    ],
)
def test_a_lone_singular_point_is_set_aside(fn, domains, wrt):
    tally = assert_gradients(fn, *domains, wrt=wrt, **FEW)
    assert tally.passed and tally.set_aside["at a lone singular point"]


def test_a_label_for_which_the_code_always_raises_is_no_lone_point_and_is_named():
    with pytest.raises(AssertionError, match=r"whole stretch(.|\n)*as in y="):
        labels = st.sampled_from([0.0, 1.0])
        assert_gradients(
            lambda p, y: (p * y).log(), (0.1, 0.9), labels, wrt=["p"], **FEW
        )


def test_a_stretch_is_one_however_wide_the_range():
    with pytest.raises(AssertionError, match="whole stretch"):
        assert_gradients(lambda x: (x - 1).log(), (0, 1e6), **FEW)


def test_a_pass_tells_what_was_judged():
    tally = assert_gradients(
        lambda x: (1 / x - 1).relu(), st.sampled_from([0.5, 0.0, 1.0, 2.0])
    )
    assert (tally.passed, tally.total) == (2, 4)
    assert str(tally).startswith("2 of 4 points were judged, and passed\n")
    assert "1 set aside, at a kink: relu(0.0) is at a kink" in str(tally)
    assert "1 set aside, at a lone singular point: NumericError: 1.0 / 0.0" in str(
        tally
    )


def test_it_never_passes_on_nothing():
    with pytest.raises(
        AssertionError, match=r"too few points(.|\n)*too little precision"
    ):
        assert_gradients(Value.tanh, (30, 40), max_examples=10)
    with pytest.raises(
        AssertionError, match=r"If target is a label, pass wrt=\['score'\]"
    ):
        assert_gradients(losses.hinge, target=st.sampled_from([-1, 1]), max_examples=10)


@pytest.mark.parametrize(
    "fn, domains",
    [
        (losses.hinge, [None, st.sampled_from([-1, 1])]),
        (losses.binary_cross_entropy, [None, 1]),
        (losses.cross_entropy, [[0.0] * 3, st.integers(0, 2)]),
        (softmax, [[(-3, 3)] * 3]),
    ],
)
def test_losses_with_labels_and_lists(fn, domains):
    assert assert_gradients(fn, *domains, wrt=[0], **FEW).passed >= 20


def test_each_input_keeps_to_its_domain():
    seen, labels, data = [], np.array([1, 0]), np.ones(2)

    def fn(params, data, rate=0.5, big=None):
        seen.append((params, data, rate, big))
        return params["a"] * params["v"][params["labels"]].sum()

    params = {"a": (2, 3), "v": like(np.zeros(2), -1, 0), "labels": labels}
    assert_gradients(
        fn, params, data, big=like(np.zeros((3, 4)), 5, 6), wrt="params", **FEW
    )
    for params, same, rate, big in seen:
        assert 2 <= params["a"].data <= 3 and all(
            -1 <= x.data <= 0 for x in params["v"]
        )
        assert params["labels"] is labels and same is data and rate == 0.5
        assert big.shape == (3, 4) and 5 <= big.min() < big.max() <= 6
    assert len({params["a"].data for params, *_ in seen}) > 5


def test_a_model_is_tried_with_random_weights_and_left_as_it_was():
    model, weights = nn.MLP(2, [3, 2], "tanh", seed=0), set()
    before = model.state_dict()

    def loss(model, x, label):
        weights.add(round(model.parameters()[0].data, 1))
        return losses.cross_entropy(model(x), label)

    tally = assert_gradients(
        loss, model, [0, 0], st.integers(0, 1), wrt=["model", "x"], **FEW
    )
    assert tally.passed > 20 and len(weights) > 8 and model.state_dict() == before


def test_a_failure_is_shrunk_and_carries_its_report():
    with pytest.raises(AssertionError) as caught:
        assert_gradients(lambda x, y: bad_cube(x) + y, (1, 5))
    assert "\ngradcheck(lambda x, y: bad_cube(x) + y, [1.0, 0.0])\nfail: " in str(
        caught.value
    )
    assert caught.value.report.op is bad_cube and caught.value.report.root.data == 1


net, data = nn.MLP(1, [3, 1], bad_cube, seed=0), np.ones((2, 5))
flat_cos = Op("flat_cos", math.cos, lambda x: 0.0)
sine = Op("sine", math.sin, flat_cos)


@pytest.mark.parametrize(
    "test",
    [
        lambda: assert_gradients(lambda m, x: m([x]), net),
        lambda: assert_gradients(
            lambda m, x: m([x]), x=(1, 2), m=like(net, 1, 2), wrt="m"
        ),
        lambda: assert_gradients(lambda x: sine(x), order=2),
        lambda: assert_gradients(
            lambda p, X: (X * p["W"][p["rows"]]).sum(),
            {"W": np.zeros((2, 5)), "rows": np.array([1, 0])},
            data,
            gradient=lambda p, X: {"W": 2 * X},
            wrt=["p"],
        ),
    ],
)
def test_the_pasted_call_gives_the_same_report(test):
    with pytest.raises(AssertionError) as caught:
        test()
    _, call, report = str(caught.value).split("\n", 2)
    scope = globals() | {"gradcheck": gradcheck, "with_weights": with_weights}
    again = eval(call, scope)
    assert again.verdict == "fail" and again.reason.splitlines()[0] in report
    assert str(again).splitlines()[-1] == report.splitlines()[-1]


def test_without_source_the_call_has_the_functions_name():
    with pytest.raises(AssertionError, match=r"gradcheck\(bad_cube, \[1.0\]\)"):
        eval("assert_gradients(bad_cube)")


@pytest.mark.parametrize(
    "fn, domains, named, kind, message",
    [
        (lambda *xs: xs[0], [], {}, TypeError, "how many inputs"),
        (lambda x: x, [], {"y": (0, 1)}, TypeError, "no input named y"),
        (lambda x: x, [(1, 0)], {}, TypeError, "range or strategy"),
        (lambda x, y: x, [0, 1], {}, TypeError, "range or strategy, got 0.* wrt="),
        (lambda x: x, [], {"wrt": ["z"]}, TypeError, "wrt= names 'z'"),
        (lambda x: x, [], {"order": 3}, ValueError, "order"),
        (lambda x: x + time.perf_counter_ns(), [], {}, ValueError, "different results"),
    ],
)
def test_misuse(fn, domains, named, kind, message):
    with pytest.raises(kind, match=message):
        assert_gradients(fn, *domains, **named)


def test_the_manuals_own_property_has_no_deadline():
    """The suite's profile has none, which would hide one that users meet."""
    blocks = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/gradcheck.md").read_text("utf-8"), re.S
    )
    [example] = [block for block in blocks if "@given(expressions())" in block]
    checked = []
    settings.register_profile("hurried", deadline=0.001, max_examples=5, database=None)
    settings.load_profile("hurried")
    try:
        exec(
            example,
            {"gradcheck": lambda *call: checked.append(call) or gradcheck(*call)},
        )
    finally:
        settings.load_profile("seeded")
    assert checked


class Scaled:
    def __init__(self):
        self.w, self.b = Value(1.0), Value(2.0)

    def parameters(self):
        return [self.w]


@pytest.mark.parametrize(
    "fn, inputs, options, left_out",
    [
        (lambda m, x: m.w * x[0] + m.b.data, [Scaled(), [1.0]], {}, ("m.b",)),
        (lambda z, y: z[y].sum(), [np.ones(2), np.array([1, 0])], {}, ("y",)),
        (
            lambda x, s, t: x[0] * s[0] * t[0],
            [[1.0], [2.0], [3.0]],
            {"gradient": lambda x, s, t: ([s[0] * t[0]], None, None)},
            ("s", "t"),
        ),
        (lambda x, y: x[0] * y[0], [[1.0], [2.0]], {"wrt": ["x"]}, ()),
    ],
)
def test_a_pass_names_what_it_did_not_check(fn, inputs, options, left_out):
    report = gradcheck(fn, inputs, **options)
    tally = assert_gradients(fn, *inputs, **options, **FEW)
    assert tally.not_checked == report.not_checked == left_out
    ending = f" (not checked: {', '.join(left_out)})" if left_out else ""
    assert report.reason == f"every derivative agrees{ending}"
    assert str(tally).splitlines()[0].endswith(f"and passed{ending}")


def test_what_only_some_points_did_not_check_is_named():
    def gradient(x, y):
        return y, (None if x == 0 else x)

    tally = assert_gradients(lambda x, y: x * y, gradient=gradient, **FEW)
    assert tally.not_checked == ("y",)
