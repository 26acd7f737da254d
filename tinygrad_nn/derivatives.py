"""The backward pass again, but only observed: it yields each step, and changes no .grad."""

from collections.abc import Iterable, Iterator
from math import isfinite
from typing import Any, NamedTuple

from tinygrad_nn.arguments import as_root
from tinygrad_nn.engine import Value, forward_order, gradient_error
from tinygrad_nn.ops import Number, NumericError


class Step(NamedTuple):
    """One use of the chain rule."""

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
    return (step for step, _ in observe(as_root(root)))


def grad(
    root: Value, wrt: Iterable[Value] | Value, create_graph: bool = False
) -> list[Number]:
    """Return ∂root/∂x for each x in `wrt`, touching no .grad.

    The results are floats. With `create_graph` the rules run on Values instead, so the results
    are Values with a graph of their own, which can be differentiated again.

    >>> x = Value(2.0)
    >>> [slope] = grad(x**3, [x], create_graph=True)
    >>> slope.data, grad(slope, [x])
    (12.0, [12.0])
    """
    wrt = [wrt] if isinstance(wrt, Value) else list(wrt)
    if not all(isinstance(x, Value) for x in (root, *wrt)):
        raise TypeError(
            "grad() takes a Value and a list of Values; a plain number has no gradient"
        )
    totals: dict[Value, Number] = {root: 1.0}
    totals.update(
        (step.input, step.total) for step, _ in observe(root, wrt, create_graph)
    )
    found = [totals.get(x, 0.0) for x in wrt]
    return [Value(g) if create_graph and not isinstance(g, Value) else g for g in found]


def observe(
    root: Value, wrt: Iterable[Value] | None = None, create_graph: bool = False
) -> Iterator[tuple[Step, int]]:
    """Yield each step with its input's position, which tells the two edges of `a - a` apart."""
    grads: dict[Value, Number] = {root: 1.0}
    for node, inputs in edges_between(root, wrt):
        assert node.op is not None
        upstream = grads[node]
        operands = (
            [*map(_as_it_was, node.inputs, node.operands)]
            if create_graph
            else node.operands
        )
        try:
            for position, local in node.op.slopes(inputs, operands).items():
                input: Any = inputs[position]
                contribution = local * upstream
                first = create_graph and input not in grads  # no node for adding to 0
                total = contribution if first else grads.get(input, 0.0) + contribution
                if type(total) is float and not isfinite(
                    total
                ):  # a Value checks itself
                    raise NumericError
                grads[input] = total
                yield Step(node, input, upstream, local, contribution, total), position
        except (ArithmeticError, ValueError):
            raise gradient_error(node) from None
        except TypeError as error:
            if not create_graph:
                raise
            advice = (
                "write it in arithmetic and Ops, such as ops.cos in place of math.cos"
            )
            name = node.op.name
            raise TypeError(
                f"the derivative of {name} cannot run on Values: {advice}"
            ) from error


def edges_between(
    root: Value, wrt: Iterable[Value] | None
) -> Iterator[tuple[Value, list[Value | None]]]:
    """Yield, backwards, each node that depends on `wrt`. Its inputs that do not are None."""
    order = forward_order(root)
    wanted: set[object] = set(order if wrt is None else wrt)
    between = []
    for node in order:
        if not wanted.isdisjoint(node.inputs):
            wanted.add(node)
            between.append(node)
    for node in reversed(between):
        yield (
            node,
            [x if isinstance(x, Value) and x in wanted else None for x in node.inputs],
        )


def _as_it_was(input: Value | float, operand: float) -> Value | float:
    """Return `input`, or a stand-in with the forward pass's number if its .data has changed."""
    if not isinstance(input, Value) or input.data == operand:
        return input
    stand_in = input + 0.0
    stand_in.data, stand_in.operands = operand, (operand, 0.0)
    return stand_in
