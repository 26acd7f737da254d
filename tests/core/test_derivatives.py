import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tinygrad_nn import NumericError, Op, Value, backward_steps, grad, nn, ops
from tinygrad_nn.engine import forward_order
from tinygrad_nn.testing import expressions


def test_the_steps_of_a_diamond():
    x = Value(3)
    h = 2 * x
    y = h * h - x
    square = y.inputs[0]
    assert list(backward_steps(y)) == [
        (y, square, 1, 1, 1, 1),
        (y, x, 1, -1, -1, -1),
        (square, h, 1, 6, 6, 6),
        (square, h, 1, 6, 6, 12),
        (h, x, 12, 2, 24, 23),
    ]
    with pytest.raises(AttributeError):
        next(backward_steps(y)).total = 0
    with pytest.raises(TypeError, match="one Value"):
        next(backward_steps([y, y]))


def test_totals_are_those_of_backward_bit_for_bit():
    model = nn.MLP(3, [5, 5, 1], "gelu", seed=0)
    y = sum(model([i, 1, -0.3]) ** 2 for i in range(4))
    totals = {step.input: step.total for step in backward_steps(y)}
    y.backward()
    assert totals == {node: node.grad for node in forward_order(y)[:-1]}


def test_steps_stop_where_backward_would():
    steps = backward_steps(2 * Value(1e-320).log())
    assert next(steps).total == 2
    with pytest.raises(NumericError, match="log"):
        next(steps)


def outcome(fn):
    try:
        return {node: total.hex() for node, total in fn().items()}
    except NumericError as error:
        return str(error)


EDGES = st.sampled_from([0, 1, -1, 5e-324, 1e-300, 1e-160, 1e160, 1e308]) | st.floats(
    -3, 3
)
OPERATORS = {
    ops.add: "__add__",
    ops.sub: "__sub__",
    ops.mul: "__mul__",
    ops.div: "__truediv__",
    ops.pow: "__pow__",
}


def by_methods(expression, xs):
    """Build the graph with operators and methods, in place of calls to Ops."""
    known = list(xs)
    for op, arguments in expression.lines:
        first, *rest = (known[a] if isinstance(a, int) else a for a in arguments)
        method = (
            getattr(first, OPERATORS.get(op, op.name), None)
            if isinstance(first, Value)
            else None
        )
        known.append(method(*rest) if method else op(first, *rest))
    return known[-1]


@settings(max_examples=600)
@given(expressions(values=EDGES))
def test_both_passes_give_the_same_bits_and_the_same_errors(expression):
    xs = [Value(x) for x in expression.inputs]
    y = by_methods(expression, xs)
    nodes = forward_order(y)[:-1]
    assert y.data.hex() == expression(*expression.inputs).hex()
    in_place = outcome(lambda: y.backward() or {node: node.grad for node in nodes})
    assert (
        outcome(lambda: {step.input: step.total for step in backward_steps(y)})
        == in_place
    )
    assert outcome(lambda: dict(zip(nodes, grad(y, nodes), strict=True))) == in_place


def test_a_second_pass_adds_the_same_total():
    model = nn.MLP(2, [5, 1], "tanh", seed=0)
    y = sum(model([Value(i), 0.3]) ** 2 for i in range(4))
    before = {p: random.Random(i).random() for i, p in enumerate(model.parameters())}
    for p, earlier in before.items():
        p.grad = earlier
    y.backward()
    assert [p.grad for p in before] == [
        before[p] + g for p, g in zip(before, grad(y, before), strict=True)
    ]


def test_a_rules_own_type_error_comes_out_as_it_is():
    y = Op("sine", math.sin, lambda x: len(x))(Value(1))
    with pytest.raises(TypeError, match="has no len"):
        list(backward_steps(y))
