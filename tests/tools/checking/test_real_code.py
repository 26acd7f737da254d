"""Gradients with entries of very different sizes, and the cost of large checks."""

import math
import random

import numpy as np
import pytest
from cases import course_code

from tinygrad_nn import Op, gradcheck, losses


def counted(fn):
    def counting(*arguments):
        counting.calls += 1
        return fn(*arguments)

    counting.calls = 0
    return counting


@pytest.mark.parametrize("size", [1e7, 1e9])
@pytest.mark.parametrize("columns", [2, 40])
@pytest.mark.parametrize("factor", [0, 1.0001])
def test_a_large_column_hides_no_mistake_in_a_small_one(size, columns, factor):
    rng = np.random.default_rng(0)
    sizes = np.array([size] * (columns - 1) + [1])
    X, y = rng.normal(size=(20, columns)) * sizes, rng.normal(size=20)

    def check(last):
        factors = np.r_[np.ones(columns - 1), last]
        gradient = lambda w: 2 * X.T @ (X @ w - y) * factors  # noqa: E731
        return gradcheck(
            lambda w: ((X @ w - y) ** 2).sum(), [1 / sizes], gradient=gradient
        )

    assert check(1)
    assert [row.name for row in check(factor).rows if row.verdict == "fail"] == [
        f"w[{columns - 1}]"
    ]


@pytest.mark.parametrize("constant", [0, 1])
def test_a_rules_own_rounding_is_no_mistake(constant):
    def one(x):
        return math.sin(x) ** 2 + math.cos(x) ** 2 - constant

    def zero(x):
        return 2 * math.sin(x) * math.cos(x) - math.sin(2 * x)

    for x in [-8.477905890894935, *np.linspace(-9, 9, 14)]:
        assert gradcheck(Op("one", one, zero), [x]).verdict != "fail"
        assert gradcheck(one, [x], gradient=zero).verdict != "fail"


@pytest.mark.parametrize("seed", [11, 12, 15])
def test_a_quoted_slope_is_right_where_kinks_lie_close_together(seed):
    """Their bends are as tiny as float32's stairs. Slopes are backprop's, by hand."""
    rng = np.random.default_rng(seed)
    X, weights = rng.normal(size=(4, 3)), rng.normal(0.03, 0.05, (8, 3, 3))

    def signals(W):
        found = [X]
        for layer in W, *weights[1:]:
            found.append(np.maximum(found[-1] @ layer, 0))
        return found

    found, upstream = signals(weights[0]), 1.0
    for k in reversed(range(8)):
        upstream = upstream * (found[k + 1] > 0)
        right, upstream = found[k].T @ upstream, upstream @ weights[k].T
    report = gradcheck(
        lambda W: signals(W)[-1].sum(), [weights[0]], gradient=lambda W: -right
    )
    assert "has its sign flipped" in report.reason
    for row, slope in zip(report.rows, right.ravel(), strict=True):
        assert abs(row.numeric - slope) <= 2 * row.uncertainty


def test_float32_terms_that_cancel_raise_no_false_alarm():
    for seed in range(8):
        rng = np.random.default_rng(seed)
        X, u = (rng.normal(size=(20, n)).astype("float32") for n in (5, 3))
        report = gradcheck(
            lambda W, X=X, u=u: (np.tanh(X @ W.astype("float32")) * u).sum(),
            [rng.normal(size=(5, 3))],
            gradient=lambda W, X=X, u=u: X.T @ (u / np.cosh(X @ W) ** 2),
        )
        assert report.verdict == "unsure"


@pytest.mark.parametrize(
    "problem, size",
    [
        ("two_layers", 32),
        ("character_rnn", 20),
        ("max_pool", 6),
        ("uneven_columns", 1000),
    ],
)
def test_a_thousand_entries_take_few_calls(problem, size):
    loss, gradient, parameters = getattr(course_code, problem)(
        np.random.default_rng(0), size
    )
    central, key = 2 * sum(x.size for x in parameters.values()), list(parameters)[-1]
    assert gradcheck(fn := counted(loss), parameters, gradient=gradient)
    assert fn.calls <= central / 20
    for factor in (
        -1,
        np.where(gradient(parameters)[key] == gradient(parameters)[key].max(), 1.01, 1),
    ):
        wrong = lambda p, factor=factor: (d := gradient(p)) | {key: d[key] * factor}  # noqa: E731
        report = gradcheck(fn := counted(loss), parameters, gradient=wrong)
        assert report.verdict == "fail" and f'["{key}"]' in report.reason
        assert fn.calls <= central / 4


def test_pooling_that_sends_its_gradient_to_the_minimum():
    loss, gradient, parameters = course_code.max_pool(
        np.random.default_rng(0), 2, pick=np.min
    )
    report = gradcheck(fn := counted(loss), parameters, gradient=gradient)
    assert report.verdict == "fail" and len(report.rows) == 384 and fn.calls < 384


def test_the_work_on_a_wide_op_grows_with_its_inputs(monkeypatch):
    monkeypatch.setattr(
        losses.cross_entropy_op, "forward", counted(losses.cross_entropy_op.forward)
    )
    rng = random.Random(0)
    assert gradcheck(
        losses.cross_entropy, [[rng.gauss(0, 3) for _ in range(1000)], 7], wrt=[0]
    )
    assert losses.cross_entropy_op.forward.calls < 200


def test_the_work_on_an_rnn_grows_with_its_steps():
    def work(steps):
        rng, tanh = (
            random.Random(0),
            Op("tanh", counted(math.tanh), lambda x: math.cosh(x) ** -2),
        )

        def rnn(w, xs):
            state = 0.0
            for x in xs:
                state = tanh(w * state + x)
            return state

        assert gradcheck(rnn, [0.9, [rng.gauss(0, 1) for _ in range(steps)]])
        return tanh.forward.calls

    assert work(500) < 12 * work(50)
