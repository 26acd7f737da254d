"""Values record the graph that computed them, and backward() runs the chain rule on it.

Read this file first, then ops/basic.py, and then ops/op.py.

Each Value is a node of the graph. A leaf is one that you made yourself, as in
Value(3.0). Every other node was made by an op, such as + or tanh, from its inputs.

A few lines here serve the tools, such as the views that draw and explain a graph.
They say so, and you can skip them.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from math import isfinite
from operator import attrgetter

from tinygrad_nn import ops
from tinygrad_nn.ops import Number, NumericError, Op, Symbol, as_float
from tinygrad_nn.value.bookkeeping import (
    Accumulation,
    Rollback,
    gradient_error,
    one_pass_at_a_time,
)
from tinygrad_nn.value.copying import Copyable
from tinygrad_nn.value.hooks import on_data_use, on_new_value
from tinygrad_nn.value.methods import MoreOps
from tinygrad_nn.value.number_like import NumberLike
from tinygrad_nn.value.parts import current_part

serials = itertools.count()  # 0, 1, 2, ...: each new Value takes the next


class Value(Symbol, MoreOps, NumberLike, Copyable):
    """A number that remembers how it was computed.

    The forward and the backward pass are both here. The base classes let an Op be
    called on a Value, add more ops, and let a Value be printed, compared and copied.

    >>> x = Value(3.0, label="x")
    >>> y = x * x + 1
    >>> y.backward()
    >>> x
    Value(data=3.0, grad=6.0, label='x')
    """

    # A Value has these fields and no others, which keeps a large graph small.
    __slots__ = {
        "_data": "the number, which you read and write as .data",
        "grad": "∂result/∂self, after result.backward()",
        "op": "the Op that made this Value, or None for a leaf",
        "inputs": "what the op was given: Values, and plain floats for constants",
        "operands": "the inputs' numbers at the time when the op ran",
        "serial": "a count that is higher for each Value made later",
        "label": "a name to print and draw",
        "part": "the call that made it, such as a layer's; only for the views",
        "source": "the line that made it, which track_source() fills in",
        "__weakref__": "lets a tool refer to it, and not keep it alive",
    }

    def __init__(self, data: float, label: str = "") -> None:
        """Make a leaf."""
        # micrograd's second argument is the inputs, so catch that habit.
        if label and isinstance(label, tuple | list | set):
            raise TypeError(
                "a Value takes a number and a label: to give it inputs, declare an Op"
            )
        data = as_float(data)
        if not isfinite(data):
            raise NumericError(f"a Value must be finite, got {data}")
        self._set_fields(data, op=None, inputs=(), operands=(), label=label)

    def _set_fields(
        self,
        data: float,
        op: Op | None,
        inputs: tuple[Number, ...],
        operands: tuple[float, ...],
        label: str = "",
    ) -> None:
        """Fill in a new Value, whether it is a leaf or the result of an op."""
        self._data = data
        self.grad = 0.0
        self.op = op
        self.inputs = inputs
        self.operands = operands
        self.serial = next(serials)
        self.label = label

        # For the tools: note which call is under way, and tell any that listens.
        self.part = current_part.get()
        self.source: str | None = None
        listener = on_new_value.get()
        if listener is not None:
            listener(self)

    @property
    def data(self) -> float:
        """The plain number. No gradient comes back from what you compute with it."""
        listener = on_data_use.get()  # for the tools
        if listener is not None:
            listener(self)
        return self._data

    @data.setter
    def data(self, number: float) -> None:
        listener = on_data_use.get()  # for the tools
        if listener is not None:
            listener(self)
        if isinstance(number, Value):
            raise TypeError(
                ".data holds a plain number, not a Value: write p.data = p.data - ..."
            )
        self._data = as_float(number)

    # The forward pass

    def apply(self, op: Op, inputs: tuple[Number, ...]) -> Value:
        """Run `op` on `inputs`, and give its result as a new node of the graph.

        Every op on a Value comes through here. `inputs` holds all that the op takes,
        this Value included. If one is no number, it gives NotImplemented, on which
        Python's operators try the other operand, and then raise TypeError.
        """
        numbers = []
        for input in inputs:
            if isinstance(input, Value):
                numbers.append(input._data)
            elif type(input) is float:
                numbers.append(input)
            else:  # an int, say: convert it, and start again
                return self._apply_with_floats(op, inputs)
        operands = tuple(numbers)
        data = op.evaluate(operands)

        node = Value.__new__(Value)  # an empty one, as Value(data) would be a leaf
        node._set_fields(data, op, inputs, operands)
        return node

    def _apply_with_floats(self, op: Op, inputs: tuple[Number, ...]) -> Value:
        """Turn each constant, such as the int in x * 2, into a float, and apply()."""
        try:
            converted = [x if isinstance(x, Value) else as_float(x) for x in inputs]
        except TypeError:  # for x * array, Python now asks the array to multiply
            return NotImplemented  # type: ignore[no-any-return]
        return self.apply(op, tuple(converted))

    # The backward pass

    def backward(self) -> None:
        """Give each Value that this one depends on its gradient, ∂self/∂value.

        A leaf adds that to its .grad, so gradients build up until you zero them. Any
        other node's .grad is replaced. After an error, every .grad is as it was.

        The `with` line sees to all that, and starts each .grad at 0. It is explained
        in value/bookkeeping.py. The two lines under it are backpropagation.
        """
        order = forward_order(self)
        with one_pass_at_a_time, Rollback(order), Accumulation(order):
            self.grad = 1.0
            apply_chain_rule(reversed(order))

    # Python calls __add__ for x + 2, and __radd__ for 2 + x.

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


def forward_order(root: Value) -> list[Value]:
    """List `root` and all the Values that it depends on, the oldest first.

    This is a topological order, since a node is always made after its inputs. So in
    reverse, a node's .grad is complete by the time that it is passed on.
    """
    nodes = [root]
    seen = {root}
    for node in nodes:  # the list grows as we go: recursion would fail on a deep graph
        for input in node.inputs:
            if isinstance(input, Value) and input not in seen:
                seen.add(input)
                nodes.append(input)
    return sorted(nodes, key=attrgetter("serial"))


def apply_chain_rule(nodes: Iterable[Value]) -> None:
    """Pass each node's gradient back to its inputs, one node after another."""
    for node in nodes:
        for input, local in local_derivatives(node):
            input.grad += local * node.grad  # the chain rule


def local_derivatives(node: Value) -> Iterable[tuple[Value, float]]:
    """Give (input, ∂node/∂input) for each input of `node` that is a Value."""
    if node.op is None:
        return []
    try:
        slopes = node.op.differentiate(node.inputs, node.operands)
    except (ArithmeticError, ValueError):
        raise gradient_error(node) from None

    # A constant has no .grad, so its pair must go. Most nodes have no constant, and
    # looking for one is much faster than making a new list for each node.
    pairs = zip(node.inputs, slopes)
    for input in node.inputs:
        if type(input) is float:
            return [(x, slope) for x, slope in pairs if type(x) is not float]
    return pairs
