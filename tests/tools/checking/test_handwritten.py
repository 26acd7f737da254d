import math
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from tinygrad_nn import NumericError, Value, gradcheck
from tinygrad_nn.testing import assert_gradients

rng = np.random.default_rng(0)
X, LABELS = rng.normal(size=(8, 5)), np.eye(3)[rng.integers(3, size=8)]
W, B = rng.normal(size=(5, 3)), rng.normal(size=3)


def probabilities(W, b):
    scores = np.exp(X @ W + b)
    return scores / scores.sum(axis=1, keepdims=True)


def loss(W, b):
    return -(LABELS * np.log(probabilities(W, b))).sum() / len(X)


def gradient(W, b):
    delta = (probabilities(W, b) - LABELS) / len(X)
    return X.T @ delta, delta.sum(axis=0)


def test_the_measured_slopes_are_pytorchs(torch):
    weights, bias = (torch.tensor(x, requires_grad=True) for x in (W, B))
    scores = torch.tensor(X) @ weights + bias
    torch.nn.functional.cross_entropy(scores, torch.tensor(LABELS)).backward()
    report = gradcheck(loss, [W, B], gradient=gradient)
    assert report and [report.rows[i].name for i in (5, 17)] == ["W[1, 2]", "b[2]"]
    expected = [*weights.grad.flatten().tolist(), *bias.grad.tolist()]
    assert [row.numeric for row in report.rows] == pytest.approx(expected, abs=1e-9)


def one_entry_off(dW):
    dW[3, 1] += 1e-3
    dW[0, 0] += 1e-5
    return dW


@pytest.mark.parametrize(
    "slip, words",
    [
        (
            lambda dW, db: (8 * dW, db),
            "of W is 8 times too large (a missing 1/8?): it gives",
        ),
        (lambda dW, db: (dW, db / 2), "of b is 2 times too small:"),
        (lambda dW, db: (-dW, -db), "\n      the gradient of b has its sign flipped:"),
        (lambda dW, db: (-8 * dW, db), "has its sign flipped and is 8 times too large"),
        (lambda dW, db: (1.0001 * dW, db), "is 1.0001 times too large:"),
        (lambda dW, db: (dW.T, db), "shape (3, 5), not (5, 3): it is transposed"),
        (
            lambda dW, db: (dW, np.tile(db, (8, 1))),
            "broadcast, its gradient must be summed",
        ),
        (lambda dW, db: (dW, db.sum()), "has shape (), not (3,)"),
        (lambda dW, db: (one_entry_off(dW), db), "for W[3, 1], but"),
        (lambda dW, db: (0 * dW, db), "of W is wrong: it gives 0 for"),
        (lambda dW, db: (dW, db * math.nan), "it gives nan"),
    ],
)
def test_slips_are_named(slip, words):
    report = gradcheck(loss, [W, B], gradient=lambda W, b: slip(*gradient(W, b)))
    assert report.verdict == "fail" and words in str(report), report


@pytest.mark.parametrize(
    "fn, inputs, slopes",
    [
        (math.sin, [1], math.cos),
        (lambda x: x * x, [0], lambda x: [2 * x]),
        (
            lambda x, unused: math.log(x),
            [1e-9, 1],
            lambda x, unused: np.array([1 / x, 0]),
        ),
        (lambda v: v @ v, [np.arange(3)], lambda v: 2 * v),
        (lambda v: v @ v, [np.ones(2)], lambda v: [2 * v[0], 2 * v[1]]),
        (lambda v: v[0] * v[1], [[1, 2]], lambda v: (v[1], v[0])),
        (lambda v: v[0] * v[1], [[1, 2]], lambda v: np.array(v[::-1])),
        (lambda v: v @ v, [np.array([3])], lambda v: (2 * v,)),
        (lambda v: v[0] ** 2, [[3]], lambda v: [2 * v[0]]),
        (
            lambda v, s: (s * v**2).sum(),
            [np.arange(3), 0.5],
            lambda v, s: (2 * s * v, v @ v),
        ),
        (lambda v: v.T @ v, [np.ones((2, 1))], lambda v: 2 * v),
        (lambda v: (v**3).sum(), [W.T], lambda v: 3 * v**2),
        (
            loss,
            [W.astype("float32"), B],
            lambda W, b: [g.astype("float32") for g in gradient(W, b)],
        ),
        # The shift has no effect, so its gradient is rounding alone.
        (
            lambda W, s: loss(W, B + s),
            [W, 0.5],
            lambda W, s: (gradient(W, B)[0], 1e-17),
        ),
    ],
)
def test_right_gradients_pass(fn, inputs, slopes):
    report = gradcheck(fn, inputs, gradient=slopes)
    assert report, report


def test_one_number_is_not_called_a_multiple_of_another():
    assert (
        "of x is wrong: it gives" in gradcheck(math.sin, [1], gradient=math.sin).reason
    )
    assert (
        "2 times too small"
        in gradcheck(lambda x: x * x, [3], gradient=lambda x: x).reason
    )


@pytest.mark.parametrize("size", [3, 41])
def test_a_kink_is_unsure(size):
    v = np.arange(size) - size // 2
    report = gradcheck(lambda v: np.maximum(v, 0).sum(), [v], gradient=lambda v: v > 0)
    assert (
        report.verdict == "unsure" and f"v[{size // 2}] is at a kink" in report.reason
    )


def test_the_edge_of_a_domain_is_unsure():
    report = gradcheck(math.sqrt, [0], gradient=lambda x: 0.5 / math.sqrt(x))
    assert report.verdict == "unsure" and "edge of its domain" in report.reason
    report = gradcheck(
        lambda x, y: x + y**0.5, [1, 0], gradient=lambda x, y: (1, 0.5 / y**0.5)
    )
    assert report.verdict == "unsure" and "in y is at the edge" in report.reason


def test_the_users_arrays_are_safe_from_their_own_functions():
    def squares(v):
        v *= v
        return v.sum()

    v = np.array([1.0, 2.0])
    assert gradcheck(squares, [v], gradient=lambda v: 2 * v) and v.tolist() == [1, 2]


def test_a_large_array_takes_few_runs_and_hides_no_entry():
    big, calls = np.random.default_rng(1).normal(size=(60, 50)), []

    def fn(A):
        calls.append(1)
        return np.tanh(np.maximum(A, 0)).sum()

    def slopes(A):
        return (A > 0) / np.cosh(A) ** 2

    assert gradcheck(fn, [big], gradient=slopes) and len(calls) < 300
    off = np.zeros_like(big)
    off[41, 7] = 1e-4
    report = gradcheck(fn, [big], gradient=lambda A: slopes(A) + off)
    assert "the gradient of A is wrong: it gives 0.0001 for A[41, 7]" in report.reason
    report = gradcheck(fn, [big], gradient=lambda A: 60 * slopes(A))
    assert "60 times too large (a missing 1/60?)" in report.reason


def test_one_stair_of_float32_is_not_taken_for_a_flat_function():
    for x in np.linspace(-8, 8, 33):
        assert not gradcheck(
            lambda x: np.tanh(np.float32(x)), [x], gradient=lambda x: 0
        ), x
    assert gradcheck(lambda x: max(x, 0), [-1e-3], gradient=lambda x: 0)


def test_a_large_function_in_float32_is_given_up_on():
    v, calls = np.linspace(0.5, 2, 500), []

    def fn(v):
        calls.append(1)
        return np.sin(v.astype("float32")).sum()

    report = gradcheck(fn, [v], gradient=np.cos)
    assert (
        report.verdict == "unsure" and "float32" in report.reason and len(calls) < 5000
    )
    assert (
        "sign flipped" in gradcheck(fn, [v[:5]], gradient=lambda v: -np.cos(v)).reason
    )


@pytest.mark.parametrize(
    "fn, inputs, options, kind, message",
    [
        (lambda v: 1.0, [B], {}, TypeError, "give its gradient="),
        (loss, [W, B], {"gradient": gradient(W, B)}, TypeError, "takes a function"),
        (
            loss,
            [W, B],
            {"gradient": gradient, "order": 2},
            ValueError,
            "first derivatives",
        ),
        (
            loss,
            [W, B],
            {"gradient": lambda W, b: W},
            TypeError,
            "one for each of \\['W', 'b'\\]",
        ),
        (
            loss,
            [W, B],
            {"gradient": lambda W, b: (None, None)},
            ValueError,
            "one or more",
        ),
        (
            loss,
            [W, B],
            {"gradient": gradient, "wrt": ["w"]},
            TypeError,
            "names 'w', but .* W, b",
        ),
        (
            lambda x: None,
            [1],
            {"gradient": abs},
            TypeError,
            "must return numbers, got NoneType",
        ),
        (np.sum, W, {"gradient": np.ones_like}, TypeError, r"write \[array\]"),
        (np.tanh, [W], {"gradient": np.tanh}, TypeError, "lambda x, dout"),
        (abs, [], {"gradient": abs}, ValueError, "one or more"),
        (abs, [math.inf], {"gradient": abs}, NumericError, "finite"),
        (np.log, [-1], {"gradient": abs}, NumericError, "gives nan"),
        (
            lambda x: x * rng.random(),
            [1],
            {"gradient": abs},
            ValueError,
            "different results",
        ),
    ],
)
def test_misuse(fn, inputs, options, kind, message):
    with pytest.raises(kind, match=message):
        gradcheck(fn, inputs, **options)


def test_assert_gradients():
    assert_gradients(
        lambda x: math.log(x), (0, 10), gradient=lambda x: 1 / x, max_examples=40
    )
    assert_gradients(loss, W, b=B, gradient=gradient, max_examples=15)
    with pytest.raises(AssertionError, match="the gradient of v"):
        assert_gradients(lambda v: np.abs(v).sum(), np.zeros(2), gradient=np.ones_like)


def test_floats_and_engines_need_no_numpy():
    program = """
import math, sys
sys.modules["numpy"] = sys.modules["hypothesis"] = None
from tinygrad_nn import Value, check_engine, gradcheck
assert gradcheck(math.sin, [1], gradient=math.cos) and check_engine(Value)
assert gradcheck(math.sin, [1], gradient=lambda x: [math.cos(x)])
rows = {"W": [[i + k / 7 for k in range(6)] for i in range(5)]}
cubes = lambda p: sum(x**3 for row in p["W"] for x in row)
slopes = lambda k: lambda p: {"W": [[k * x**2 for x in row] for row in p["W"]]}
assert gradcheck(cubes, rows) and gradcheck(cubes, rows, gradient=slopes(3))
assert 'for p["W"][4][5]' in gradcheck(cubes, rows, gradient=slopes(2)).reason
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_gradient_for_an_object_is_refused_and_not_passed_over():
    net = SimpleNamespace(w=2.0)

    def loss(net, x):
        return net.w * x

    with pytest.raises(ValueError, match=r"gradient for net.*in a dict"):
        gradcheck(loss, [net, 3.0], gradient=lambda net, x: ({"w": -x}, net.w))
    model = SimpleNamespace(w=Value(2.0))
    with pytest.raises(ValueError, match="gradient for net"):
        gradcheck(
            lambda net, x: net.w.data * x,
            [model, 3.0],
            gradient=lambda net, x: ([-x], 2),
        )
    for nothing in None, 0:
        report = gradcheck(
            loss, [net, 3.0], gradient=lambda net, x, dnet=nothing: (dnet, net.w)
        )
        assert report and report.not_checked == ("net",)
