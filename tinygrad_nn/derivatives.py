"""The backward pass in a form that changes no .grad.

backward_steps() reports each use of the chain rule. grad() returns the gradients, and
can build them as a graph of their own, which gives second derivatives.
"""

from collections.abc import Iterable, Iterator
from math import isfinite
from typing import Any, NamedTuple

from tinygrad_nn.arguments import as_root
from tinygrad_nn.engine import Value, forward_order
from tinygrad_nn.ops import Number, NumericError
from tinygrad_nn.value.bookkeeping import gradient_error


class Step(NamedTuple):
    """One use of the chain rule: `input.grad += local * node.grad`."""

    node: Value
    input: Value
    upstream: float  # ∂root/∂node, which backward() keeps in node.grad
    local: float  # ∂node/∂input
    contribution: float  # local * upstream
    total: float  # the sum of this pass's contributions to the input, so far


def backward_steps(root: Value) -> Iterator[Step]:
    """Yield the steps that root.backward() takes, in its order, and change no .grad.

    >>> x = Value(3.0)
    >>> [(step.contribution, step.total) for step in backward_steps(x * x)]
    [(3.0, 3.0), (3.0, 6.0)]
    """
    root = as_root(root)
    return (step for step, _ in steps_and_positions(root))


def grad(
    root: Value, wrt: Iterable[Value] | Value, create_graph: bool = False
) -> list[Number]:
    """Give ∂root/∂x for each x in `wrt` ("with respect to"), and change no .grad.

    The results are floats. With `create_graph` the derivative rules run on Values
    instead. So the results are Values, which can be differentiated in their turn.

    >>> x = Value(2.0)
    >>> [slope] = grad(x**3, [x], create_graph=True)
    >>> slope.data, grad(slope, [x])
    (12.0, [12.0])
    """
    wrt = [wrt] if isinstance(wrt, Value) else list(wrt)
    if not all(isinstance(x, Value) for x in [root, *wrt]):
        raise TypeError(
            "grad() takes a Value and a list of Values; a plain number has no gradient"
        )
    totals: dict[Value, Number] = {root: 1.0}
    for step, _ in steps_and_positions(root, wrt, create_graph):
        totals[step.input] = step.total

    gradients = [totals.get(x, 0.0) for x in wrt]
    if create_graph:  # a constant gradient, such as that of x + 1, is still a float
        return [g if isinstance(g, Value) else Value(g) for g in gradients]
    return gradients


def steps_and_positions(
    root: Value, wrt: Iterable[Value] | None = None, create_graph: bool = False
) -> Iterator[tuple[Step, int]]:
    """Yield each step of the pass, with the position of its input in node.inputs.

    This is the loop of backward() again, with a dict in place of each node's .grad.
    The position tells the two steps of `a - a` apart. Given `wrt`, it takes only the
    steps that lead to those Values.
    """
    totals: dict[Value, Number] = {root: 1.0}
    for node, wanted_inputs in nodes_between(root, wrt):
        assert node.op is not None
        upstream = totals[node]
        try:
            if create_graph:
                slopes = _slopes_as_values(node, wanted_inputs)
            else:
                slopes = node.op.slopes(wanted_inputs, node.operands)

            for position, local in slopes.items():
                input = node.inputs[position]
                contribution = local * upstream  # the chain rule
                if create_graph and input not in totals:
                    total = contribution  # adding it to 0 would make a needless node
                else:
                    total = totals.get(input, 0.0) + contribution
                if type(total) is float and not isfinite(total):
                    raise NumericError  # as the same arithmetic on Values would
                totals[input] = total
                yield Step(node, input, upstream, local, contribution, total), position
        except (ArithmeticError, ValueError):
            raise gradient_error(node) from None


def nodes_between(
    root: Value, wrt: Iterable[Value] | None
) -> Iterator[tuple[Value, list[Value | None]]]:
    """Yield each node on a path from `root` back to `wrt`, the newest first.

    With it comes a list of its inputs, in which any that leads to nothing in `wrt` is
    None. An Op takes that for a constant, and works out no slope for it. If `wrt` is
    itself None, every Value is wanted.
    """
    order = forward_order(root)
    wanted = set(order if wrt is None else wrt)  # and all that depend on those
    between = []
    for node in order:
        if wanted.intersection(node.inputs):
            wanted.add(node)
            between.append(node)
    for node in reversed(between):
        yield node, [input if input in wanted else None for input in node.inputs]


def _slopes_as_values(node: Value, wanted_inputs: list[Any]) -> dict[int, Number]:
    """Give a node's slopes by position, from running its derivative rule on Values."""
    assert node.op is not None
    pairs = zip(node.inputs, node.operands, strict=True)
    operands = [_as_in_forward_pass(input, operand) for input, operand in pairs]
    try:
        return node.op.slopes(wanted_inputs, operands)
    except TypeError as error:
        raise TypeError(
            f"the derivative of {node.op.name} cannot run on Values: write it in "
            "arithmetic and Ops, such as ops.cos in place of math.cos"
        ) from error


def _as_in_forward_pass(input: Value | float, operand: float) -> Value | float:
    """Give `input`, with the number `operand` that it had when its op ran.

    If its .data has changed since, as after a training step, give a stand-in that has
    the old number and passes its gradient straight on to `input`.
    """
    if not isinstance(input, Value) or input.data == operand:
        return input
    stand_in = input + 0.0  # a node with a slope of 1, which we then backdate
    stand_in.data = operand
    stand_in.operands = (operand, 0.0)
    return stand_in
