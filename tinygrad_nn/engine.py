"""Values record the graph that computed them; backward() runs the chain rule through it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from math import isfinite

from . import ops
from .ops import Number, NumericError, Op, Symbol, as_float, as_result

# A tool such as track_source() sets this to be shown each new Value.
observer: ContextVar[Callable[[Value], None] | None] = ContextVar("observer", default=None)


class Value(Symbol):
    """A number that remembers how it was computed.

    >>> x = Value(3.0, label="x")
    >>> (x * x + 1).backward()
    >>> x
    Value(label='x', data=3.0, grad=6.0)
    """

    __slots__ = ("data", "grad", "inputs", "label", "op", "operands", "source")

    def __init__(self, data: float, label: str = "") -> None:
        self.data = data if type(data) is float else as_float(data)
        if not isfinite(self.data):
            raise NumericError(f"a Value must be finite, got {self.data}")
        self.grad = 0.0
        self.label = label
        self.op: Op | None = None  # None on a leaf
        self.inputs: tuple[Value | float, ...] = ()  # plain floats are constants
        self.operands: tuple[float, ...] = ()  # the inputs' numbers when the op ran
        self.source: str | None = None  # the line that made it, inside track_source()
        if observe := observer.get():
            observe(self)

    def backward(self) -> None:
        """Add ∂self/∂leaf to each leaf's .grad, and set each inner node's .grad to ∂self/∂node."""
        grads = {self: 1.0}
        for node in reversed(forward_order(self)):
            upstream = grads[node]  # complete, since all that uses this node came earlier
            for input, local in local_derivatives(node):
                if isinstance(input, Value):  # a constant gets no gradient
                    contribution = local * upstream  # the chain rule
                    total = grads.get(input, 0.0) + contribution  # paths add up
                    if not isfinite(total):
                        raise gradient_error(node)
                    grads[input] = total
        store(grads)

    def apply(self, op: Op, arguments: Sequence[Number]) -> Value:
        """Run `op` on Values and plain numbers, and record the result as a new node."""
        operands = []
        for argument in arguments:
            if isinstance(argument, Value):
                operands.append(float(argument.data))
            elif type(argument) is float:
                operands.append(argument)
            else:  # an int or a NumPy scalar
                floats = [x if isinstance(x, Value) else as_float(x) for x in arguments]
                return self.apply(op, floats)
        node = Value(op.evaluate(operands))
        node.op, node.inputs, node.operands = op, tuple(arguments), tuple(operands)
        return node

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

    def sqrt(self) -> Value:
        return self.apply(ops.sqrt, (self,))

    def sin(self) -> Value:
        return self.apply(ops.sin, (self,))

    def cos(self) -> Value:
        return self.apply(ops.cos, (self,))

    def tanh(self) -> Value:
        return self.apply(ops.tanh, (self,))

    def sigmoid(self) -> Value:
        return self.apply(ops.sigmoid, (self,))

    def relu(self) -> Value:
        return self.apply(ops.relu, (self,))

    def leaky_relu(self, slope: Value | float = 0.01) -> Value:
        return self.apply(ops.leaky_relu, (self, slope))

    def elu(self) -> Value:
        return self.apply(ops.elu, (self,))

    def gelu(self) -> Value:
        return self.apply(ops.gelu, (self,))

    def silu(self) -> Value:
        return self.apply(ops.silu, (self,))

    def softplus(self) -> Value:
        return self.apply(ops.softplus, (self,))

    def step(self) -> Value:
        return self.apply(ops.step, (self,))

    # There is no __float__: with one, math.exp(x) would cut the graph in silence.
    # == and hash() stay by identity, so that a Value can be a key.

    def __lt__(self, other: Value | float) -> bool:
        return bool(self.data < other)

    def __le__(self, other: Value | float) -> bool:
        return bool(self.data <= other)

    def __gt__(self, other: Value | float) -> bool:
        return bool(self.data > other)

    def __ge__(self, other: Value | float) -> bool:
        return bool(self.data >= other)

    def __bool__(self) -> bool:
        return bool(self.data)

    def __format__(self, spec: str) -> str:
        return format(self.data, spec) if spec else repr(self)

    def __repr__(self) -> str:
        label = f"label={self.label!r}, " if self.label else ""
        op = f", op={self.op.name!r}" if self.op else ""
        return f"Value({label}data={self.data}, grad={self.grad}{op})"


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
                stack.append((input, iter(input.inputs)))
                break
        else:
            order.append(node)
            stack.pop()
    return order


def local_derivatives(node: Value) -> Iterable[tuple[Value | float, float]]:
    """Pair each input with ∂node/∂input, at the forward pass's numbers."""
    if node.op is None:
        return ()
    try:
        slopes = node.op.slopes(node.operands, node.inputs)
    except (ArithmeticError, ValueError):
        raise gradient_error(node) from None
    if node.op not in ops.BUILT_IN:  # a user's rule may give ints or NumPy's numbers
        pairs = zip(node.inputs, slopes, strict=True)
        slopes = [as_result(slope) if isinstance(x, Value) else 0.0 for x, slope in pairs]
    return zip(node.inputs, slopes)  # noqa: B905 (strict is slow, and slopes() has counted)


def gradient_error(node: Value) -> NumericError:
    assert node.op is not None
    where = f", at {node.source}" if node.source else ""
    call = node.op.describe(node.operands)
    return NumericError(f"the gradient through {call} is infinite or undefined{where}")


def store(grads: dict[Value, float]) -> None:
    """Write a finished pass into .grad, wholly or not at all. Leaves add to what they held."""
    for node in grads:
        if node.op is None:
            grads[node] += node.grad
            if not isfinite(grads[node]):
                raise NumericError(f"the accumulated gradient of {node} is not finite")
    for node, total in grads.items():
        node.grad = total


def grad(root: Value, wrt: Iterable[Value] | Value, create_graph: bool = False) -> list[Number]:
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
        raise TypeError("grad() takes a Value and a list of Values; a plain number has no gradient")
    wanted: set[object] = set(wrt)
    between = []  # the nodes that depend on wrt: no other derivative is needed
    for node in forward_order(root):
        if node.op and not wanted.isdisjoint(node.inputs):
            wanted.add(node)
            between.append((node, node.op))
    grads: dict[object, Number] = {root: 1.0}
    for node, op in reversed(between):
        inputs = [x if x in wanted else None for x in node.inputs]
        operands = [*map(as_it_was, node.inputs, node.operands)] if create_graph else node.operands
        try:
            for input, slope in zip(inputs, op.slopes(operands, inputs), strict=True):
                if input is not None:
                    local = slope if isinstance(slope, Value) else as_result(slope)
                    contribution = ops.mul(local, grads[node])
                    known = input in grads
                    grads[input] = ops.add(grads[input], contribution) if known else contribution
        except (ArithmeticError, ValueError):
            raise gradient_error(node) from None
        except TypeError as error:
            advice = "write it in arithmetic and Ops, such as ops.cos in place of math.cos"
            raise TypeError(f"the derivative of {op.name} failed ({error}): {advice}") from error
    found = [grads.get(x, 0.0) for x in wrt]
    return [Value(g) if create_graph and not isinstance(g, Value) else g for g in found]


def as_it_was(input: Value | float, operand: float) -> Value | float:
    """Return `input`, or a stand-in with the forward pass's number if its .data has changed."""
    if not isinstance(input, Value) or input.data == operand:
        return input
    stand_in = Value(operand)
    stand_in.op, stand_in.inputs, stand_in.operands = ops.add, (input, 0.0), (operand, 0.0)
    return stand_in
