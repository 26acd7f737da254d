"""Values record the graph that computed them; backward() runs the chain rule through it.

Read this file first, then ops/basic.py, and then ops/op.py.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import count
from math import isfinite
from operator import attrgetter

from tinygrad_nn import ops
from tinygrad_nn.ops import Number, NumericError, Op, as_float
from tinygrad_nn.value.methods import Methods
from tinygrad_nn.value.number_like import NumberLike, on_new_value, one_pass_at_a_time
from tinygrad_nn.value.parts import current_part

serials = count()  # 0, 1, 2, ...: each new Value takes the next
blank = object.__new__  # blank(Value) has no attributes yet


class Value(NumberLike, Methods):
    """A number that remembers how it was computed.

    >>> x = Value(3.0, label="x")
    >>> (x * x + 1).backward()
    >>> x
    Value(label='x', data=3.0, grad=6.0)
    """

    __slots__ = ()

    def __init__(self, data: float, label: str = "") -> None:
        """Make a leaf: a Value that no op made."""
        if label and isinstance(label, tuple | list | set):
            raise TypeError(
                "a Value takes a number and a label: to give it inputs, declare an Op"
            )
        self._number = as_float(data)  # the number, which you read and write as .data
        if not isfinite(self._number):
            raise NumericError(f"a Value must be finite, got {self._number}")
        self.grad = 0.0  # ∂result/∂self, after result.backward()
        self.op = None  # the Op that made this Value
        self.inputs = ()  # the op's inputs: Values, and plain floats for constants
        self.has_constants = False
        self.operands = ()  # the inputs' numbers when the op ran
        self.serial = next(serials)  # its place in the order in which Values were made
        self.label, self.part, self.source = (
            label,
            current_part.get(),
            None,
        )  # for the tools
        if observe := on_new_value.get():
            observe(self)

    def apply(self, op: Op, inputs: tuple[Number, ...]) -> Value:
        """The forward pass: run `op`, and record it as a new node. Every op comes through here."""
        operands, constants = [], False
        for x in inputs:
            if isinstance(x, Value):
                operands.append(x._number)
            elif type(x) is float:
                operands.append(x)
                constants = True
            else:
                return self._apply_with_floats(op, inputs)
        node = blank(Value)
        node.op, node.inputs, node.operands = op, inputs, tuple(operands)
        node._number = op.evaluate(node.operands)
        node.grad, node.serial, node.has_constants = 0.0, next(serials), constants
        node.label, node.part, node.source = "", current_part.get(), None
        if observe := on_new_value.get():
            observe(node)
        return node

    def backward(self) -> None:
        """Add ∂self/∂leaf to each leaf's .grad, and set each inner node's .grad to ∂self/∂node."""
        order = forward_order(self)
        with one_pass_at_a_time, AllOrNothing(order) as earlier:
            seed(self, earlier)  # self.grad is now 1, and every other .grad is 0
            for node in reversed(
                order
            ):  # all that use a node were made later: its .grad is whole
                for input, local in local_derivatives(node):
                    input.grad += local * node.grad  # the chain rule
            accumulate(order, earlier)

    def __add__(self, other: Value | float) -> Value:
        return self.apply(ops.add, (self, other))

    def __radd__(self, other: float) -> Value:
        return self.apply(ops.add, (other, self))

    def __sub__(self, other: Value | float) -> Value:
        return self.apply(ops.sub, (self, other))

    def __rsub__(self, other: float) -> Value:
        return self.apply(ops.sub, (other, self))

    def __mul__(self, other: Value | float) -> Value:
        return self.apply(ops.mul, (self, other))

    def __rmul__(self, other: float) -> Value:
        return self.apply(ops.mul, (other, self))

    def __truediv__(self, other: Value | float) -> Value:
        return self.apply(ops.div, (self, other))

    def __rtruediv__(self, other: float) -> Value:
        return self.apply(ops.div, (other, self))

    def __pow__(self, other: Value | float) -> Value:
        return self.apply(ops.pow, (self, other))

    def __rpow__(self, other: float) -> Value:
        return self.apply(ops.pow, (other, self))

    def __neg__(self) -> Value:
        return self.apply(ops.neg, (self,))

    def __abs__(self) -> Value:
        return self.apply(ops.abs, (self,))

    def exp(self) -> Value:
        return self.apply(ops.exp, (self,))

    def log(self) -> Value:
        return self.apply(ops.log, (self,))

    def tanh(self) -> Value:
        return self.apply(ops.tanh, (self,))

    def relu(self) -> Value:
        return self.apply(ops.relu, (self,))

    def _apply_with_floats(self, op: Op, inputs: tuple[Number, ...]) -> Value:
        """Turn constants such as ints into floats, and try again."""
        try:
            inputs = tuple([x if isinstance(x, Value) else as_float(x) for x in inputs])
        except (
            TypeError
        ):  # no number at all: Python then asks the other operand, such as an array
            return NotImplemented  # type: ignore[no-any-return]
        return self.apply(op, inputs)


def forward_order(root: Value) -> list[Value]:
    """List the Values that `root` depends on, in the order in which they were made."""
    found: dict[Value, bool]
    stack: list[Number]  # in place of recursion, whose depth has a limit
    found, stack = {}, [root]
    while stack:
        if (node := stack.pop()) not in found and type(node) is not float:
            found[node] = True
            stack += node.inputs
    return sorted(found, key=attrgetter("serial"))


def local_derivatives(node: Value) -> Iterable[tuple[Value, float]]:
    """Pair each input with ∂node/∂input, at the forward pass's numbers. Constants need none."""
    try:
        return (
            node.op.pair(node.inputs, node.operands, node.has_constants)
            if node.op
            else []
        )
    except (ArithmeticError, ValueError):
        raise gradient_error(node) from None


def seed(root: Value, earlier: dict[Value, float]) -> None:
    """Clear what earlier passes left, so that none of it is passed on again."""
    for node in earlier:
        node.grad = 0.0
    root.grad = 1.0  # the result changes one for one with itself


def accumulate(order: list[Value], earlier: dict[Value, float]) -> None:
    """Give the leaves back what earlier passes left in them, so that gradients add up."""
    for node, grad in earlier.items():
        if (
            node.op is None and grad is not None
        ):  # PyTorch's users clear a gradient with None
            node.grad += grad
    if not all(map(isfinite, map(attrgetter("grad"), order))):
        raise overflow_error(order)


# What follows is for a pass that goes wrong.


class AllOrNothing:
    """Note each .grad that is not 0. If an error or Ctrl-C ends the block, put every .grad back."""

    def __init__(self, nodes: list[Value]) -> None:
        self.nodes, self.earlier = (
            nodes,
            {node: node.grad for node in nodes if node.grad != 0},
        )

    def __enter__(self) -> dict[Value, float]:
        return self.earlier

    def __exit__(self, error: type[BaseException] | None, *details: object) -> None:
        if error:
            for node in self.nodes:
                node.grad = self.earlier.get(node, 0.0)


def overflow_error(order: list[Value]) -> NumericError:
    """Name the first place at which a gradient stopped being finite."""

    def passes_on_finite(node: Value) -> bool:
        return all(isfinite(local * node.grad) for _, local in local_derivatives(node))

    node = next(
        x for x in reversed(order) if not (isfinite(x.grad) and passes_on_finite(x))
    )
    if isfinite(node.grad):
        return gradient_error(node)
    return NumericError(f"the accumulated gradient of {node} is not finite")


def gradient_error(node: Value) -> NumericError:
    assert node.op is not None
    where = f", at {node.source}" if node.source else ""
    call = node.op.describe(node.operands)
    return NumericError(f"the gradient through {call} is infinite or undefined{where}")
