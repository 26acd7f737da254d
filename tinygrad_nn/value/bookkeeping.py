"""What goes on around the loop in Value.backward(), in the order of its `with` line.

one_pass_at_a_time  makes threads take turns
Rollback            undoes a pass that fails
Accumulation        starts the pass from zero, and adds earlier gradients afterwards
"""

from __future__ import annotations

import os
from math import isfinite
from threading import RLock
from typing import TYPE_CHECKING, NoReturn

from tinygrad_nn.ops import NumericError

if TYPE_CHECKING:
    from tinygrad_nn.engine import Value

# Two threads' graphs may share leaves, and would then write over each other's .grad.
one_pass_at_a_time = RLock()

# A process that is forked during a pass would find the lock held for ever. So a fork
# waits for the pass to end.
if hasattr(os, "register_at_fork"):  # pragma: no branch (only Windows lacks it)
    os.register_at_fork(
        before=one_pass_at_a_time.acquire,
        after_in_parent=one_pass_at_a_time.release,
        after_in_child=one_pass_at_a_time.release,
    )


class Rollback:
    """If an error or Ctrl-C ends the `with` block, put each node's .grad back."""

    def __init__(self, nodes: list[Value]) -> None:
        self.nodes = nodes

    def __enter__(self) -> None:
        self.grads = [node.grad for node in self.nodes]

    def __exit__(self, error: type[BaseException] | None, *details: object) -> None:
        if error is not None:
            for node, grad in zip(self.nodes, self.grads, strict=True):
                node.grad = grad


class Accumulation:
    """Set each .grad to 0 for the `with` block. Then add back what the leaves had.

    What an earlier pass left on any other node is dropped. It has already been passed
    on to the leaves, and passing it on again would count it twice.

    If a gradient is not finite at the end, this raises NumericError.
    """

    def __init__(self, nodes: list[Value]) -> None:
        self.nodes = nodes
        self.earlier_grads: dict[Value, float] = {}

    def __enter__(self) -> None:
        for node in self.nodes:
            if node.op is None and node.grad:
                self.earlier_grads[node] = node.grad
            node.grad = 0.0

    def __exit__(self, error: type[BaseException] | None, *details: object) -> None:
        if error is not None:
            return  # Rollback takes over
        for leaf, earlier_grad in self.earlier_grads.items():
            leaf.grad += earlier_grad
        for node in self.nodes:
            if not isfinite(node.grad):
                _raise_for_overflow(root=self.nodes[-1], node=node)


def gradient_error(node: Value) -> NumericError:
    """Give the error for a node whose op cannot pass a finite gradient back."""
    assert node.op is not None
    call = node.op.describe(node.operands)
    message = f"the gradient through {call} is infinite or undefined"
    if node.source:
        message += f", at {node.source}"
    return NumericError(message)


def _raise_for_overflow(root: Value, node: Value) -> NoReturn:
    """Raise an error that says why the gradient of `node` is not finite."""
    from tinygrad_nn.derivatives import backward_steps  # which imports this file

    # That slower pass checks every step, and so raises at the op that is to blame.
    list(backward_steps(root))
    # The pass itself is fine, so it was the sum with the gradient of earlier passes.
    raise NumericError(f"the accumulated gradient of {node} is not finite")
