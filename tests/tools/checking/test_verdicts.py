"""Points where a simpler checker gives a false verdict, and checks of many inputs."""

import io
import math
import random
import sys

import hypothesis
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tinygrad_nn import Op, Value, dot, gradcheck, logsumexp, mean, nn, ops
from tinygrad_nn.testing import assert_gradients
from tinygrad_nn.tools import progress
from tinygrad_nn.tools.checking.finite_differences import Slope

bad = Op("bad", lambda x: x**3, lambda x: 2 * x**2)


def tanh32(x):
    return np.tanh(np.float32(x))


def test_the_real_backward_is_checked(monkeypatch):
    monkeypatch.setattr(Value, "backward", lambda self: None)
    for fn in (lambda x: x * x, lambda x: x + 1e18):
        report = gradcheck(fn, [3])
        assert (
            report.verdict == "fail"
            and "backward() leaves 0 in x.grad" in report.reason
        )


def test_a_backward_that_raises_is_no_pass():
    report = gradcheck(lambda x: x * x + Value(0).sqrt(), [1])
    assert report.verdict == "unsure" and "sqrt(0.0)" in report.reason


def test_nothing_checked_is_no_pass():
    x, (one, other) = Value(2), [nn.MLP(1, [8, 1], seed=seed) for seed in (0, 1)]
    for report in (
        gradcheck(lambda a: bad(x), [2.0]),
        gradcheck(lambda: one([1]), other.parameters()),
    ):
        assert report.verdict == "unsure" and report.reason.startswith(
            "nothing was checked"
        )
    assert gradcheck(lambda x: 3 * x, [1], order=2)


def test_nodes_outside_the_inputs_keep_their_gradients():
    w = Value(2)
    w.grad = 7.0
    assert gradcheck(lambda x: w * x, [1]) and w.grad == 7


def test_a_cut_through_float32_is_no_pass(torch):
    for x in (1, -2, 0.3):
        assert not gradcheck(
            lambda x: x + torch.tensor(x.data).float().exp().item(), [x]
        )


def test_float32():
    right = Op("t", tanh32, lambda x: 1 - math.tanh(x) ** 2)
    flipped = Op("t", tanh32, lambda x: math.tanh(x) ** 2 - 1)
    report = gradcheck(right, [4])
    assert report.verdict == "unsure" and "float32" in report.reason
    assert gradcheck(flipped, [4]).op is flipped
    for x in np.linspace(-12, 12, 97):
        assert gradcheck(right, [x]).verdict != "fail"
        assert abs(x) > 7 or not gradcheck(Op("t", tanh32, lambda x: 0), [x])


def wave(x):
    return math.sin(256 * math.pi * x)


def wave_slope(x):
    return 256 * math.pi * math.cos(256 * math.pi * x)


@pytest.mark.parametrize(
    "forward, derivative, point",
    [
        (lambda x: x / x, lambda x: 1 / x - x / x**2, [0.1]),
        (
            lambda x: math.sin(x) / x,
            lambda x: math.cos(x) / x - math.sin(x) / x**2,
            [-4.9e-11],
        ),
        (
            math.atan2,
            lambda y, x: (x / (x * x + y * y), -y / (x * x + y * y)),
            [0, 1e-20],
        ),
        (lambda x: math.atan(1e20 * x), lambda x: 1e20 / (1 + (1e20 * x) ** 2), [0]),
        (lambda x: x % 1, lambda x: 1, [1e7 + 0.01]),
        (wave, wave_slope, [3123.9551714826553]),
        (wave, wave_slope, [10970236409.076153]),
        (lambda x: np.float32(math.sin(x)), math.cos, [152068.84249296732]),
        (
            lambda x: 0.3 * math.sin(np.float32(x)) + x,
            lambda x: 0.3 * math.cos(x) + 1,
            [2182270550.48],
        ),
        (wave, wave_slope, [263269111.99282762]),
        (wave, wave_slope, [243708582629.9499]),
        (lambda x: math.log(1 + math.exp(x)), lambda x: 1 / (1 + math.exp(-x)), [-35]),
        (lambda x: np.sin(np.float32(x)), math.cos, [1000.3]),
        # Part of the slope is rounded away inside.
        (
            lambda x: 1e-3 + 1e-10 * x + (1 + math.exp(x) - 1),
            lambda x: 1e-10 + math.exp(x),
            [-33],
        ),
        (
            lambda x: x + math.sin(np.float32(x)) / 3,
            lambda x: 1 + math.cos(x) / 3,
            [-20395893165.9],
        ),
        (
            lambda x: 1e-15 * x + (1 + math.exp(x) - 1),
            lambda x: 1e-15 + math.exp(x),
            [-39],
        ),
        # These rules overflow or underflow on the way.
        (ops.sigmoid.forward, lambda x: math.exp(x) / (1 + math.exp(x)) ** 2, [800]),
        (ops.sigmoid.forward, lambda x: np.exp(x) / (1 + np.exp(x)) ** 2, [800]),
        (lambda x: math.tanh(100 * x), lambda x: 100 / math.cosh(100 * x) ** 2, [8]),
        (lambda x: x / x, lambda x: 1 / x - x / x**2, [1e-200]),
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_right_rules_do_not_fail(forward, derivative, point):
    report = gradcheck(Op("mine", forward, derivative), point)
    assert report.verdict != "fail", report


def test_a_tiny_other_operand_sets_the_step():
    assert gradcheck(ops.atan2, [0, 1e-20]).verdict != "fail"
    assert gradcheck(lambda x, y: x / ops.hypot(x, y), [0, 1e-15]).verdict != "fail"
    cosine = Op(
        "cosine",
        lambda x, y: x / math.hypot(x, y),
        lambda x, y: (y * y / math.hypot(x, y) ** 3, -x * y / math.hypot(x, y) ** 3),
    )
    assert gradcheck(cosine, [0, 1e-15]).verdict != "fail"
    flipped = Op("atan2", math.atan2, lambda y, x: (-1 / x, 0))
    assert gradcheck(flipped, [0, 1e-20]).op is flipped


@pytest.mark.parametrize(
    "forward, derivative, point",
    [
        (lambda x: x * x, lambda x: 2.001 * x, [1e15]),
        (math.tanh, lambda x: 0, [1e30]),
        (math.floor, lambda x: 1, [0.4]),
        (lambda x: max(x, 0), lambda x: 1, [-1e-5]),
        (lambda x: max(x, 0), lambda x: 1, [-1e12]),
        (lambda a, b: a * b, lambda a, b: (b, a * b / b), [2, 0]),
    ],
)
def test_wrong_rules_fail_at_awkward_points(forward, derivative, point):
    op = Op("mine", forward, derivative)
    assert gradcheck(op, point).op is op


@pytest.mark.parametrize(
    "forward, derivative, x, most",
    [(math.log, lambda x: 1 / x, 30, 18), (math.atan, ops.atan_derivative, 1e300, 100)],
)
def test_no_more_is_measured_than_is_needed(forward, derivative, x, most):
    points = set()
    gradcheck(Op("counted", lambda x: points.add(x) or forward(x), derivative), [x])
    assert len(points) <= most


def test_an_error_estimate_is_not_taken_for_a_bound():
    slope = Slope(value=1.0, error=0.01)
    assert not slope.refutes(1.03) and not slope.confirms(1.03) and slope.refutes(1.05)


def test_a_graph_is_seen_to_be_whole_close_to_the_edge_of_its_domain():
    assert gradcheck(lambda x: (x - 1).log() + 1e18, [1 + 1e-6])


def test_a_function_that_is_rarely_random_is_not_blamed_for_its_gradient():
    results = iter([1] * 6 + [2] * 10)
    with pytest.raises(ValueError, match="different results"):
        gradcheck(lambda x: x.relu() + (next(results) if x == 0 else 1), [0])


def test_errors_that_cancel_in_a_sum_show_along_a_random_direction():
    for i in range(1, 30):
        claims = [1.0 + 1e-4 * ((k == 0) - (k == i)) for k in range(30)]
        assert (
            gradcheck(math.fsum, [[0.5] * 30], gradient=lambda xs, c=claims: c).verdict
            == "fail"
        )


def test_a_rule_that_raises_where_there_is_a_slope():
    relu = Op("relu", lambda x: max(x, 0.0), lambda x: max(x, 0.0) / max(x, 0.0))
    with pytest.raises(
        AssertionError, match=r"raises or gives no number, but .* has slope 0"
    ):
        assert_gradients(relu)


@pytest.mark.skipif(
    not hasattr(hypothesis.HealthCheck, "nested_given"),
    reason="this Hypothesis allows it",
)
def test_assert_gradients_inside_given_names_the_way_out():
    @settings(max_examples=2)
    @given(st.integers(1, 3))
    def users_test(n):
        assert_gradients(lambda x: x**n, max_examples=5)

    with pytest.raises(RuntimeError, match=r"inside @given.*gradcheck\(fn, point\)"):
        users_test()


def network(width, activation="relu"):
    model, rng = nn.MLP(2, [width, width, 1], activation, seed=0), random.Random(0)
    rows = [[rng.gauss(0, 1) for _ in range(3)] for _ in range(4)]
    calls = []

    def loss():
        calls.append(1)
        return mean((model(row[:2]) - row[2]) ** 2 for row in rows)

    return model.parameters(), loss, calls


@pytest.mark.parametrize("order", [1, 2])
def test_many_inputs_take_few_runs(order):
    parameters, loss, calls = network(12)
    report = gradcheck(loss, parameters, order)
    assert report and len(report.rows) == 205 * order and len(calls) < 50 * order
    assert "measured together" in str(report)


def test_one_cut_among_many_inputs_is_found_by_halving():
    parameters, loss, calls = network(12, "tanh")
    culprit = parameters[100]
    report = gradcheck(lambda: loss() + 1e-4 * culprit.data, parameters)
    assert report.verdict == "fail" and f"cut: {culprit.label} reaches" in report.reason
    assert [row.name for row in report.rows if row.verdict == "fail"] == [culprit.label]
    assert len(calls) < 3 * len(parameters)


def test_a_wrong_op_in_a_network_is_named_without_measuring_every_input():
    wrong = Op("tanh", math.tanh, lambda x: 1.0001 * (1 - math.tanh(x) ** 2))
    parameters, loss, calls = network(12, wrong)
    report = gradcheck(loss, parameters)
    assert report.op is wrong and len(calls) < 3 * len(parameters)
    assert str(report).splitlines()[3].endswith("fail")


def test_a_wrong_second_derivative_among_many_inputs():
    wrong_cos = Op("wrong_cos", math.cos, ops.sin)
    parameters, loss, _ = network(4, Op("sine", math.sin, lambda x: wrong_cos(x)))
    assert (
        gradcheck(loss, parameters) and gradcheck(loss, parameters, 2).op is wrong_cos
    )


def test_a_kink_among_many_inputs():
    report = gradcheck(lambda *xs: sum(x.relu() for x in xs), range(-20, 20))
    assert "relu(0.0) is at a kink" in report.reason
    assert [row.name for row in report.rows if row.verdict != "pass"] == ["x20"]


@pytest.mark.parametrize("position", [0, 17, 39])
def test_one_wrong_slope_of_a_wide_op_is_found_however_small(position):
    weights = [10.0 ** -(i % 6) for i in range(40)]
    claims = [w * (1.0001 if i == position else 1) for i, w in enumerate(weights)]
    op = Op("wide", lambda *xs: dot(weights, xs), lambda *xs: claims)
    assert f"for input {position + 1}," in gradcheck(op, [0.5] * 40).reason
    assert gradcheck(lambda *xs: logsumexp(xs), [i / 4 for i in range(40)])


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_long_check_shows_progress_on_a_terminal(is_terminal, monkeypatch):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress, "PATIENCE", math.inf)
    assert gradcheck(lambda x, y: x * y.exp(), [1, 2]) and not stream.getvalue()
    monkeypatch.setattr(progress, "PATIENCE", 0)
    assert gradcheck(lambda x, y: x * y.exp(), [1, 2])
    assert ("checking inputs" in stream.getvalue()) == is_terminal
