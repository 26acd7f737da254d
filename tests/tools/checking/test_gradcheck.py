import contextlib
import io
import math
import random
import re
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from cases import users_ops
from hypothesis import find, given, settings
from hypothesis import strategies as st

from tinygrad_nn import (
    NumericError,
    Op,
    Value,
    gradcheck,
    maximum,
    mean,
    nn,
    ops,
    softmax,
)
from tinygrad_nn.testing import assert_gradients, expressions
from tinygrad_nn.tools.checking.properties.expression import arity

bad_cube = Op("bad_cube", lambda x: x**3, lambda x: 3.0003 * x**2)


@pytest.mark.parametrize(
    "fn, inputs",
    [
        (lambda x, y: (x * y).tanh() / y, [0.3, np.float32(2)]),
        (lambda x: x**2, [0]),
        (lambda x: x**3, [0]),
        (Value.sin, [math.pi / 2]),
        (Value.sin, [1e9]),
        (Value.relu, [1e-12]),
        (lambda x: x.relu().relu(), [-1]),
        (Value.log, [1e-200]),
        (lambda x: (x - x).relu(), [1]),
        (lambda x, unused: x / x, [3, 4]),
        (lambda x: x + 1e18, [1]),
        (lambda x: maximum(x, x), [1]),
        (lambda *xs: softmax(xs)[0], [1, 1]),
        (lambda x: x * x if x > 0 else -x, [1e-5]),
        (
            lambda a, b: (a - a.data).exp() / ((a - a.data).exp() + (b - a.data).exp()),
            [1, 2],
        ),
    ],
)
def test_right_gradients_pass(fn, inputs):
    report = gradcheck(fn, inputs)
    assert report and report.verdict == "pass", report


@pytest.mark.parametrize(
    "fn, inputs, why",
    [
        (Value.relu, [0], "relu(0.0) is at a kink"),
        (Value.step, [0], "step(0.0) is at a kink"),
        (maximum, [1, 1], "maximum(1.0, 1.0) is at a kink"),
        (lambda x: x.relu() - (-x).relu(), [0], "kink"),
        (lambda x: x if x > 0 else -x, [0], "kink"),
        (Value.sqrt, [0], "edge of a domain"),
        (lambda x: x**1.5, [0], "edge of its domain"),
        (Value.tanh, [30], "too little precision"),
        (Value.cos, [1e-80], "too little precision"),
    ],
)
def test_unsure_says_why(fn, inputs, why):
    report = gradcheck(fn, inputs)
    assert not report and report.verdict == "unsure" and why in report.reason, report


@pytest.mark.parametrize("kind", users_ops.RULES)
def test_no_false_verdict_on_users_ops(kind):
    right, flipped = Counter(), Counter()
    for name, point, *found in users_ops.trials(
        users_ops.RULES[kind], 25, random.Random(0)
    ):
        assert all(report.verdict != "fail" for report in found[0]), (
            name,
            point,
            found[0],
        )
        assert not any(found[1]), (name, point, found[1])
        right.update(report.verdict for report in found[0])
        flipped.update(report.verdict for report in found[1])
    assert (
        right["pass"] > 0.4 * right.total() and flipped["fail"] > 0.75 * flipped.total()
    )


def test_no_false_alarm_where_floats_are_further_apart_than_a_wave():
    for x in (1.4035922178528375e217, 3.574335935197503e224, 1e16):
        assert gradcheck(lambda x: x.sin() + x.cos(), [x]).verdict == "unsure"


def test_a_failure_names_the_op_its_operands_and_both_slopes():
    report = gradcheck(lambda x, y: y + bad_cube(x * 2).sin(), [1, 5])
    assert not report and report.verdict == "fail" and report.op is bad_cube
    assert (
        "at bad_cube(2.0) it gives 12.0012, but its forward rule has slope 12\n"
        in report.reason
    )
    assert [(row.name, row.verdict) for row in report.rows] == [
        ("x", "fail"),
        ("y", "pass"),
    ]
    assert report.rows[0].numeric == pytest.approx(
        24 * math.cos(8), abs=4 * report.rows[0].uncertainty
    )


@pytest.mark.parametrize(
    "fn, at",
    [
        (lambda x: 1e9 + 1e-9 * bad_cube(x), 1),
        (Op("exp", math.exp, lambda x: 1.0001 * math.exp(x)), -50),
        (Op("tanh", math.tanh, lambda x: 0), 40),
        (Op("sin", math.sin, lambda x: math.cos(x) * x / x), 0),
    ],
)
def test_bugs_in_tiny_or_undefined_gradients_are_caught(fn, at):
    assert gradcheck(fn, [at]).op is not None


@pytest.mark.parametrize(
    "fn",
    [
        lambda x: x * math.exp(x.data),
        lambda x: Value(x.data**2),
        lambda x: x + 1e-4 * x.data,
    ],
)
def test_a_cut_graph_is_named(fn):
    report = gradcheck(fn, [1.5])
    assert (
        report.verdict == "fail"
        and "graph was cut" in report.reason
        and report.op is None
    )


def test_a_graph_built_beforehand_is_stale():
    x = Value(2)
    y = 3 * x
    y.label = "y"
    for fn in (lambda: y, lambda: x * y):
        report = gradcheck(fn, [x])
        assert report.verdict == "fail" and " y is stale" in report.reason
    kept = [3 * x]
    assert "3.0 * 2.0 is stale" in gradcheck(lambda: x * kept[0], [x]).reason


@pytest.mark.parametrize("order", [1, 2])
def test_a_stale_node_with_a_slope_of_zero_is_no_pass(order):
    x = Value(0)
    kept = [x * x]
    report = gradcheck(lambda: x + kept[0], [x], order=order)
    assert report.verdict == "unsure" and "is stale" in report.reason
    constant = Value(2) * 3
    assert gradcheck(lambda: x * x + constant, [x], order=order)


def test_second_derivatives():
    wrong_cos = Op("wrong_cos", math.cos, ops.sin)
    sine = Op("sine", math.sin, lambda x: wrong_cos(x))
    assert gradcheck(sine, [1])
    assert gradcheck(sine, [1], order=2).op is wrong_cos
    report = gradcheck(lambda x, y: x**2 * y, [3, 5], order=2)
    assert report and [row.numeric for row in report.rows] == pytest.approx(
        [30, 9, 10, 6, 6, 0]
    )
    assert gradcheck(Value.elu, [0], order=2).verdict == "unsure"


def test_a_models_parameters_are_checked_and_restored():
    model, rng = nn.MLP(2, [16, 16, 1], seed=0), random.Random(0)
    rows = [[rng.gauss(0, 1), rng.gauss(0, 1)] for _ in range(3)]

    def loss(*parameters):
        total = mean((1 - model(row)).relu() for row in rows)
        total.backward()
        return total

    before = [(p.data, p.grad) for p in model.parameters()]
    report = gradcheck(loss, model.parameters())
    assert report and len(report.rows) == 337 and "297 more" in str(report)
    assert [(p.data, p.grad) for p in model.parameters()] == before


def test_leaves_are_restored_when_the_function_raises():
    x = Value(1)

    def fn(x):
        (x * x).backward()
        if x.data != 1:
            raise KeyError
        return x

    with pytest.raises(KeyError):
        gradcheck(fn, [x])
    assert (x.data, x.grad) == (1, 0)


@pytest.mark.parametrize(
    "arguments, kind, message",
    [
        ((lambda x: x * random.random(), [1]), ValueError, "different results"),
        ((lambda x: x.data, [1]), TypeError, "one Value or several, got float"),
        ((abs, [Value(1) + 1]), ValueError, "leaf"),
        ((abs, []), ValueError, "one or more"),
        ((abs, 1.0), TypeError, "list of numbers"),
        ((abs, [1], 3), ValueError, "order"),
        ((Value.log, [-1]), NumericError, "log"),
    ],
)
def test_misuse(arguments, kind, message):
    with pytest.raises(kind, match=message):
        gradcheck(*arguments)


DOMAINS = {name: [(0, 10)] for name in ["log", "log2", "log10", "sqrt", "pow"]}
DOMAINS |= {"log1p": [(-1, 10)], "asin": [(-1, 1)], "acos": [(-1, 1)]}
DOMAINS |= {"monomial": [(-10, 10), (0, 10)]}


@pytest.mark.parametrize("name", ops.PRIMITIVES)
def test_every_op_in_the_table(name):
    op = ops.PRIMITIVES[name]
    domains = [*DOMAINS.get(name, []), None, None, None][: arity(op)]
    assert assert_gradients(op, *domains, order=2, max_examples=30).passed >= 10


def corrupted(rule):
    def wrong(*operands):
        slopes = rule(*operands)
        several = isinstance(slopes, tuple | list)
        slopes = [1.0001 * slope or 1e-4 for slope in (slopes if several else [slopes])]
        return slopes if several else slopes[0]

    return wrong


@pytest.mark.parametrize("name", ops.PRIMITIVES)
def test_every_op_is_caught_when_corrupted(name, monkeypatch):
    op = ops.PRIMITIVES[name]
    inputs, rules = [0.7, 1.3, 1.9][: arity(op)], op.derivative
    assert gradcheck(op, inputs)
    variants = [corrupted(rules)]
    if isinstance(rules, tuple):
        variants = [
            (*rules[:i], corrupted(r), *rules[i + 1 :]) for i, r in enumerate(rules)
        ]
    for variant in variants:
        monkeypatch.setattr(op, "derivative", variant)
        assert gradcheck(lambda *xs: op(*xs), inputs).op is op


@settings(max_examples=300)
@given(expressions(values=st.floats(-1e9, 1e9) | st.integers(-2, 2) | st.floats(-3, 3)))
def test_random_graphs_never_fail(expression):
    report = gradcheck(expression, expression.inputs)
    assert report.verdict != "fail", report


@given(expressions())
def test_random_graphs_hold_no_helper(expression):
    assert not re.search("monomial|sech|equal|sign|normal_", repr(expression))


def test_a_shrunk_expression_is_a_program_that_shows_the_bug():
    expression = find(
        expressions([bad_cube]), lambda e: gradcheck(e, e.inputs).verdict == "fail"
    )
    assert len(expression.lines) <= 2
    with contextlib.redirect_stdout(io.StringIO()) as out:
        exec(repr(expression), {"bad_cube": bad_cube})
    assert out.getvalue().startswith("fail: the derivative of bad_cube")


@given(expressions())
def test_the_printed_program_is_the_same_function(expression):
    scope = {"print": str}
    exec(repr(expression), scope)
    assert scope["f"](*map(Value, expression.inputs)).data == expression(
        *expression.inputs
    )


@pytest.mark.parametrize(
    "missing, use, extra",
    [
        ("matplotlib", "plot_activation('relu')", "demos"),
        ("llvmlite", "predict(nn.Neuron(1), [1], native=True)", "native"),
    ],
)
def test_a_missing_extra_is_named(missing, use, extra):
    program = (
        f"import sys; sys.modules['{missing}'] = None; from tinygrad_nn import *\n"
    )
    program += f"assert gradcheck(abs, [1])\n{use}"
    error = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True
    ).stderr
    assert f'pip install ".[{extra}]"' in error
