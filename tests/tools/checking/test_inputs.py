"""Functions as people write them: labels, nested inputs, several results, own names."""

import math
from collections import namedtuple

import numpy as np
import pytest

from tinygrad_nn import Op, Value, gradcheck, losses, nn, softmax

bad_cube = Op("bad_cube", lambda x: x**3, lambda x: 2 * x**2)
rng = np.random.default_rng(0)


def slopes(report):
    return {row.name: row.numeric for row in report.rows}


@pytest.mark.parametrize(
    "loss, inputs, wrt, expected",
    [
        (losses.hinge, [0.25, -1], ["score"], {"score": 1}),
        (losses.binary_cross_entropy, [0, 1], "logit", {"logit": -0.5}),
        (
            losses.cross_entropy,
            [[0, math.log(3)], 1],
            [0],
            {"logits[0]": 0.25, "logits[1]": -0.25},
        ),
        (lambda k, z: z[k] ** 2, [1, (2, 3)], ["z"], {"z[0]": 0, "z[1]": 6}),
        (
            lambda z, y: z[y].sum(),
            [np.ones(2), np.array([1, 1])],
            None,
            {"z[0]": 0, "z[1]": 2},
        ),
        (
            lambda x, on, how: x * (2 if on else len(how)),
            [1, False, "sum"],
            None,
            {"x": 3},
        ),
        (lambda v: v @ v, [np.array([1, 2])], ["v"], {"v[0]": 2, "v[1]": 4}),
    ],
)
def test_labels_and_flags_are_not_differentiated(loss, inputs, wrt, expected):
    report = gradcheck(loss, inputs, wrt=wrt)
    assert report and slopes(report) == pytest.approx(expected)


@pytest.mark.parametrize("gradient", [None, lambda x, other: 2 * x])
def test_other_arguments_arrive_as_they_are(gradient):
    other, seen = [1, np.arange(2), {"rate": 0.5}], []
    fn = lambda x, other: seen.append(other) or x * x  # noqa: E731
    assert gradcheck(fn, [3, other], wrt=["x"], gradient=gradient)
    assert seen and all(x is other for x in seen)


def test_nested_inputs_go_by_the_users_names():
    Layer = namedtuple("Layer", "w b")
    params = {
        "W": [[1, 2], [3, 4]],
        "layers": [Layer(np.array([[5.0]]), 6.0)],
        7: [[8], [9, 10]],
    }

    def fn(params):
        layer = params["layers"][0]
        return params["W"][1][0] * layer.w[0, 0] + layer.b * params[7][1][1]

    report = gradcheck(fn, params)
    assert report and len(report.rows) == 9
    assert {name: round(x, 6) for name, x in slopes(report).items() if x} == {
        'params["W"][1][0]': 5,
        'params["layers"][0][0][0, 0]': 3,
        'params["layers"][0][1]': 10,
        "params[7][1][1]": 6,
    }


def test_optional_parameters_have_their_names():
    def loss(W1=1.0, b1=2.0):
        return W1 * b1

    report = gradcheck(loss, [3, 4], gradient=lambda W1, b1: (b1, -W1))
    assert report.reason.startswith("the gradient of b1 has its sign flipped")


@pytest.mark.parametrize("count", [1, 3])
def test_a_function_with_only_flags_reaches_its_leaves_by_itself(count):
    leaves = [Value(k + 1) for k in range(count)]

    def run(named=False):
        assert named is False
        return sum(x * x for x in leaves)

    assert list(slopes(gradcheck(run, leaves)).values()) == pytest.approx(
        [2, 4, 6][:count]
    )


def test_a_model_is_an_input():
    model = nn.Neuron(1, activation="linear", seed=0)
    report = gradcheck(lambda model, x: model([x]), [model, 3.0], wrt=["model"])
    assert report and list(slopes(report).values()) == pytest.approx([3, 1])


@pytest.mark.parametrize(
    "pack", [list, np.array, lambda ys: {"first": ys[0], "rest": ys[1:]}]
)
def test_mistakes_in_several_results_do_not_cancel(pack):
    assert gradcheck(lambda z: pack(softmax(z)), [[1, 2, 3]], order=2)
    assert gradcheck(lambda x: pack([bad_cube(x), -bad_cube(x)]), [1]).op is bad_cube
    report = gradcheck(lambda x: pack([x + x.data, x - x.data]), [1])
    assert report.verdict == "fail" and "cut" in report.reason


@pytest.mark.parametrize("kind", [float, np.float64, np.float32])
def test_a_list_of_results_by_hand(kind):
    def powers(x):
        return [kind(x**k) for k in range(9)]

    def gradient(x, douts):
        return sum(k * x ** (k - 1) * dout for k, dout in enumerate(douts))

    assert gradcheck(powers, [1.1], gradient=gradient).verdict != "fail"
    assert (
        gradcheck(powers, [1.1], gradient=lambda x, d: 2 * gradient(x, d)).verdict
        == "fail"
    )


def normalise(x, gain, settings):
    centred = x - x.mean(axis=0)
    spread = np.sqrt((centred**2).mean(axis=0) + settings["eps"])
    return gain * centred / spread, (centred / spread, gain, spread)


def normalise_backward(dout, cache, through_mean=1):
    unit, gain, spread = cache
    d = dout * gain
    dx = (d - through_mean * d.mean(axis=0) - unit * (d * unit).mean(axis=0)) / spread
    return dx, (dout * unit).sum(axis=0)


@pytest.mark.parametrize("rows", [3, 40])
@pytest.mark.parametrize("through_mean", [1, 0])
def test_a_layer_with_a_cache(rows, through_mean):
    report = gradcheck(
        lambda x, gain, settings: normalise(x, gain, settings)[0],
        [rng.normal(size=(rows, 4)), rng.normal(size=4), {"eps": 1e-5}],
        wrt=["x", "gain"],
        gradient=lambda x, g, s, dout: normalise_backward(
            dout, normalise(x, g, s)[1], through_mean
        ),
    )
    assert report.verdict == ("pass" if through_mean else "fail")
    assert through_mean or report.reason.startswith("the gradient of x is wrong")
    assert "gradient of gain" not in report.reason


def picked(scores, labels):
    return (scores[np.arange(2), labels] ** 2).sum()


def picked_gradient(scores, labels):
    return 2 * scores * np.eye(2)[labels]


@pytest.mark.parametrize(
    "pack", [lambda d: d, lambda d: (d,), lambda d: (d, None), lambda d: {"scores": d}]
)
def test_an_integer_array_stays_whole(pack):
    inputs = [rng.normal(size=(2, 2)), np.array([1, 0])]
    report = gradcheck(
        picked, inputs, gradient=lambda s, y: pack(picked_gradient(s, y))
    )
    assert report and report.reason.endswith("(not checked: labels)")
    report = gradcheck(
        picked, inputs, gradient=lambda s, y: pack(-picked_gradient(s, y))
    )
    assert report.reason.startswith("the gradient of scores has its sign flipped")


def test_none_as_a_gradient_is_left_out_and_said():
    inputs = [[2.0, 3.0], 1, 0.5]
    report = gradcheck(
        lambda z, k, s: s * z[k], inputs, gradient=lambda z, k, s: ([0, s], None, None)
    )
    assert report and report.reason.endswith("(not checked: k, s)")
    assert slopes(report) == pytest.approx({"z[0]": 0, "z[1]": 0.5})


def test_a_dict_of_parameters():
    params = {"W1": rng.normal(size=(3, 2)), "b1": np.array([1.0, 2.0, 3.0])}

    def cost(params):
        return (params["W1"].sum(axis=1) * params["b1"]).sum()

    def gradient(params):
        return {
            "W1": np.c_[params["b1"], params["b1"]],
            "b1": params["W1"].sum(axis=1),
            "dA": 0,
        }

    assert gradcheck(cost, params, gradient=gradient)
    report = gradcheck(
        cost,
        params,
        gradient=lambda p: (d := gradient(p)) | {"b1": d["b1"] * [1, 1, 0]},
    )
    assert [row.name for row in report.rows if row.verdict == "fail"] == [
        'params["b1"][2]'
    ]
    report = gradcheck(cost, params, gradient=lambda p: {"W1": gradient(p)["W1"]})
    assert report.verdict == "fail" and 'of params["b1"] is missing' in report.reason


def test_a_label_without_wrt_is_pointed_out():
    assert (
        "If target is a label, pass wrt=['score']"
        in gradcheck(losses.hinge, [0.3, 1]).reason
    )
    with pytest.raises(TypeError) as caught:
        gradcheck(lambda z, k: z[k], [[1.0, 2.0], 1])
    assert caught.value.__notes__ == ["If k is a label, pass wrt=['z']."]


def test_a_gradient_with_an_axis_too_many():
    report = gradcheck(np.sum, [np.ones(3)], gradient=lambda b: np.ones((1, 3)))
    assert "has shape (1, 3), not (3,)" in report.reason
