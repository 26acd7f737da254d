"""Values record the graph that computed them; backward() runs the chain rule through it.

Read this file first, and then ops/basic.py.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from math import isfinite

from . import ops, shortcuts
from .number_like import NumberLike, Shortcut, on_new_value
from .ops import Number, NumericError, Op, as_float
from .shortcuts import method

# binary(ops.add, a, b) and method(ops.tanh) do what Value.apply does, only faster.
binary: Callable[[Op, Value | float, Value | float], Value] = shortcuts.binary
_blank = object.__new__  # an object on which __init__ has not run


class Value(NumberLike):
    """A number that remembers how it was computed.

    >>> x = Value(3.0, label="x")
    >>> (x * x + 1).backward()
    >>> x
    Value(label='x', data=3.0, grad=6.0)
    """

    __slots__ = ()

    def __init__(self, data: float, label: str = "") -> None:
        if label and isinstance(label, tuple | list | set):
            raise TypeError("a Value takes a number and a label: to give it inputs, declare an Op")
        self._number = as_float(data)  # the number, which you read and write as .data
        self.grad = 0.0  # ∂result/∂self, after result.backward()
        self.label = label
        self.op = None  # the Op that made this Value; None on a leaf
        self.inputs: tuple[Value | float, ...] = ()  # the op's inputs; plain floats are constants
        self.operands = ()  # the inputs' numbers when the op ran
        self.source = None  # the line that made it, inside track_source()
        if not isfinite(self._number):
            raise NumericError(f"a Value must be finite, got {self._number}")
        if observe := on_new_value.get():
            observe(self)

    def backward(self) -> None:
        """Add ∂self/∂leaf to each leaf's .grad, and set each inner node's .grad to ∂self/∂node."""
        order, earlier = snapshot(self)
        try:
            seed(order)  # self.grad is now 1, and every other .grad is 0
            for node in reversed(order):  # a node comes after all that use it: its .grad is whole
                for input, local in local_derivatives(node):
                    input.grad += local * node.grad  # the chain rule
                    if not isfinite(input.grad):
                        raise gradient_error(node)
            accumulate(order, earlier)
        except BaseException:  # an error or Ctrl-C leaves every .grad as it was
            for node, grad in zip(order, earlier, strict=True):
                node.grad = grad
            raise

    def apply(self, op: Op, inputs: Sequence[Number]) -> Value:
        """The forward pass: run `op`, and record it as a new node. Calling an Op leads here."""
        inputs = tuple([x if isinstance(x, Value) else as_float(x) for x in inputs])
        operands = tuple([x._number if isinstance(x, Value) else x for x in inputs])
        return self._record(op.evaluate(operands), op, inputs, operands)

    @staticmethod
    def _record(
        data: float,
        op: Op,
        inputs: tuple[Value | float, ...],
        operands: tuple[float, ...] | None,
        shortcut: Shortcut | None = None,
        first: float = 0.0,
        second: float = 0.0,
    ) -> Value:
        """Make an op's result. The last three arguments are for shortcuts.py."""
        node = _blank(Value)
        node._number, node.grad, node.op = data, 0.0, op
        node.inputs, node._operands = inputs, operands
        node.label, node.source = "", None
        node._shortcut, node._first, node._second = shortcut, first, second
        return observe(node) if (observe := on_new_value.get()) else node

    def __add__(self, other: Value | float) -> Value:
        return binary(ops.add, self, other)

    def __radd__(self, other: float) -> Value:
        return binary(ops.add, other, self)

    def __sub__(self, other: Value | float) -> Value:
        return binary(ops.sub, self, other)

    def __rsub__(self, other: float) -> Value:
        return binary(ops.sub, other, self)

    def __mul__(self, other: Value | float) -> Value:
        return binary(ops.mul, self, other)

    def __rmul__(self, other: float) -> Value:
        return binary(ops.mul, other, self)

    def __truediv__(self, other: Value | float) -> Value:
        return binary(ops.div, self, other)

    def __rtruediv__(self, other: float) -> Value:
        return binary(ops.div, other, self)

    def __pow__(self, other: Value | float) -> Value:
        return binary(ops.pow, self, other)

    def __rpow__(self, other: float) -> Value:
        return binary(ops.pow, other, self)

    __neg__, __abs__ = method(ops.neg), method(ops.abs)
    exp, expm1, sqrt = method(ops.exp), method(ops.expm1), method(ops.sqrt)
    log, log1p = method(ops.log), method(ops.log1p)
    log2, log10 = method(ops.log2), method(ops.log10)
    sin, cos, tan = method(ops.sin), method(ops.cos), method(ops.tan)
    asin, acos, atan = method(ops.asin), method(ops.acos), method(ops.atan)
    arcsin, arccos, arctan = asin, acos, atan  # the names that NumPy's functions look for
    sinh, cosh, tanh = method(ops.sinh), method(ops.cosh), method(ops.tanh)
    sigmoid, softplus, step = method(ops.sigmoid), method(ops.softplus), method(ops.step)
    relu, elu = method(ops.relu), method(ops.elu)
    gelu, silu = method(ops.gelu), method(ops.silu)

    def leaky_relu(self, slope: Value | float = 0.01) -> Value:
        return self.apply(ops.leaky_relu, (self, slope))


def forward_order(root: Value) -> list[Value]:
    """List the Values that `root` depends on, each after all of its inputs, and `root` last."""
    order = []
    seen = {root}
    stack = [(root, iter(root.inputs))]  # a depth-first walk, without recursion's depth limit
    while stack:
        node, inputs = stack[-1]
        for input in inputs:
            if input not in seen and isinstance(input, Value):
                seen.add(input)
                if not seen.issuperset(input.inputs):  # what is behind it goes first
                    stack.append((input, iter(input.inputs)))
                    break
                order.append(input)
        else:
            order.append(node)
            stack.pop()
    return order


def local_derivatives(node: Value) -> Iterable[tuple[Value, float]]:
    """Pair each input with ∂node/∂input, at the forward pass's numbers. Constants need none."""
    if node.op is None:
        return ()
    try:
        if node._shortcut:
            return node._shortcut(node)
        slopes = node.op.slopes(node.operands, node.inputs)
    except (ArithmeticError, ValueError):
        raise gradient_error(node) from None
    return [(x, slopes[i]) for i, x in enumerate(node.inputs) if isinstance(x, Value)]


def snapshot(root: Value) -> tuple[list[Value], list[float]]:
    """The nodes behind `root` in forward order, and the .grad that each has before the pass."""
    order = forward_order(root)
    return order, [node.grad for node in order]


def seed(order: list[Value]) -> None:
    for node in order:
        node.grad = 0.0
    order[-1].grad = 1.0  # the result changes one for one with itself


def accumulate(order: list[Value], earlier: list[float]) -> None:
    """Give the leaves back what earlier passes left in them, so that gradients add up."""
    for node, grad in zip(order, earlier, strict=True):
        if grad and node.op is None:
            node.grad += grad
            if not isfinite(node.grad):
                raise NumericError(f"the accumulated gradient of {node} is not finite")


def gradient_error(node: Value) -> NumericError:
    assert node.op is not None
    where = f", at {node.source}" if node.source else ""
    call = node.op.describe(node.operands)
    return NumericError(f"the gradient through {call} is infinite or undefined{where}")
