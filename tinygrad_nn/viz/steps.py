"""backward_steps(): the backward pass, one edge at a time."""

from collections.abc import Iterator
from math import isfinite
from typing import NamedTuple

from ..engine import Value, forward_order, gradient_error, local_derivatives
from .names import check_root


class Step(NamedTuple):
    """One use of the chain rule. The fields are named as the locals of Value.backward() are."""

    node: Value
    input: Value
    upstream: float  # ∂root/∂node
    local: float  # ∂node/∂input
    contribution: float  # local * upstream
    total: float  # the sum of this pass's contributions to the input, so far


def backward_steps(root: Value) -> Iterator[Step]:
    """Yield the steps that root.backward() takes, in its order, and change no .grad.

    >>> x = Value(3.0)
    >>> [(step.contribution, step.total) for step in backward_steps(x * x)]
    [(3.0, 3.0), (3.0, 6.0)]
    """
    check_root(root)
    grads = {root: 1.0}
    for node in reversed(forward_order(root)):
        for input, local in local_derivatives(node):
            if isinstance(input, Value):
                contribution = local * grads[node]
                grads[input] = grads.get(input, 0.0) + contribution
                if not isfinite(grads[input]):
                    raise gradient_error(node)
                yield Step(node, input, grads[node], local, contribution, grads[input])


def steps_by_position(root: Value) -> Iterator[tuple[Step, int]]:
    """Pair each step with its input's position, which tells the two edges of `a - a` apart."""
    node, positions = None, iter([0])
    for step in backward_steps(root):
        if step.node is not node:
            node = step.node
            positions = (i for i, x in enumerate(node.inputs) if isinstance(x, Value))
        yield step, next(positions)
