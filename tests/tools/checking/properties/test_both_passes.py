"""backward(), backward_steps() and grad() agree on the graphs of expressions()."""

from hypothesis import given, settings
from hypothesis import strategies as st

from tinygrad_nn import NumericError, Value, backward_steps, grad, ops
from tinygrad_nn.engine import forward_order
from tinygrad_nn.testing import expressions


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
