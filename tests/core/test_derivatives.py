import inspect
import math
import random
from contextlib import suppress

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tinygrad_nn import NumericError, Op, Value, backward_steps, grad, nn, ops
from tinygrad_nn.engine import forward_order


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


BUILT_IN = [op for op in ops.PRIMITIVES.values() if not isinstance(op, ops.Helper)]


def arity(op):
    """How many inputs to give an op: three, if it takes any number."""
    if isinstance(op.derivative, tuple):
        return len(op.derivative)
    parameters = inspect.signature(op.derivative).parameters.values()
    return sum(p.kind is not p.VAR_POSITIONAL for p in parameters) or 3


def operands(arguments, known):
    """An int stands for an input or an earlier line. A float is a constant."""
    return [known[a] if isinstance(a, int) else a for a in arguments]


@st.composite
def programs(draw):
    """Inputs, lines of an op and its arguments, and the result on plain floats."""
    inputs = draw(st.lists(EDGES.map(float), min_size=1, max_size=3))
    known, lines = list(inputs), []
    for op in draw(st.lists(st.sampled_from(BUILT_IN), min_size=1, max_size=8)):
        earlier = st.sampled_from(range(len(known)))
        argument = earlier | earlier.map(int) | EDGES.map(float)  # 2 in 3 are nodes
        arguments = [draw(argument) for _ in range(arity(op) - 1)]
        # Each line uses the one before it, so that every line reaches the result.
        arguments.insert(draw(st.integers(0, len(arguments))), len(known) - 1)
        with suppress(NumericError):
            known.append(op(*operands(arguments, known)))
            lines.append((op, arguments))
    assume(lines)
    return inputs, lines, known[-1]


def by_methods(lines, xs):
    """Build the graph with operators and methods, in place of calls to Ops."""
    known = list(xs)
    for op, arguments in lines:
        first, *rest = operands(arguments, known)
        method = (
            getattr(first, OPERATORS.get(op, op.name), None)
            if isinstance(first, Value)
            else None
        )
        known.append(method(*rest) if method else op(first, *rest))
    return known[-1]


@settings(max_examples=600)
@given(programs())
def test_both_passes_give_the_same_bits_and_the_same_errors(program):
    inputs, lines, result = program
    y = by_methods(lines, [Value(x) for x in inputs])
    nodes = forward_order(y)[:-1]
    assert y.data.hex() == result.hex()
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


def test_grad_touches_no_gradient_and_reaches_inner_nodes():
    x, unused = Value(3), Value(1)
    h = x * x
    y = 5 * h
    assert grad(y, [x, h, y, unused]) == [30, 5, 1, 0]
    assert (x.grad, h.grad, y.grad) == (0, 0, 0)
    with pytest.raises(TypeError, match="plain number"):
        grad(y, [3.0])


def test_derivatives_of_any_order():
    x = Value(2)
    y, found = x**3, []
    for _ in range(5):
        [y] = grad(y, [x], create_graph=True)
        found.append(y.data)
    assert found == [12, 12, 6, 0, 0]


def test_the_derivative_of_a_constant_is_never_an_error():
    x = Value(1)
    assert grad(x / 1e-200, [x], create_graph=True)[0].data == 1e200
    n = Value(2)
    assert grad((-x) ** n + Value(0).sqrt(), [x]) == [2]
