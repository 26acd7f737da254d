"""The calls of neurons in a graph, as their parts record them.

The views and diagnose() read it.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

from tinygrad_nn import ops
from tinygrad_nn.arguments import as_row
from tinygrad_nn.engine import Value, local_derivatives
from tinygrad_nn.nn import Neuron
from tinygrad_nn.nn.activation_names import activation_name
from tinygrad_nn.ops import Number
from tinygrad_nn.value.parts import Part, outwards

FLAT = 0.05  # of the activation's steepest slope
MOSTLY = 0.9  # of the rows

Input = Value | float


@dataclass(eq=False)
class NeuronCall:
    neuron: Neuron
    part: Part
    activation: str
    # Its ops, from its sum to its output.
    members: list[Value] = field(default_factory=list)
    # Of maxout's two sums, the one that won is first.
    sums: list[Value] = field(default_factory=list)
    weights: Sequence[Value] = ()  # of that sum
    inputs: Sequence[Input] = ()

    @property
    def output(self) -> Value:
        return self.members[-1]

    @property
    def bias(self) -> Value:
        bias: Value = ops.split_dot(self.sums[0].inputs)[2]
        return bias


def one_root(outputs: Number) -> Value:
    """A node whose graph holds all of a model's outputs."""
    outputs = as_row(outputs)
    root: Value = ops.dot(*[0.0] * len(outputs), *outputs, Value(0.0))
    return root


def neuron_calls(nodes: Sequence[Value]) -> list[NeuronCall]:
    """In the order in which they were made. `nodes` is a graph in forward order."""
    calls: dict[Part, NeuronCall] = {}
    if not any(node.op is ops.dot for node in nodes):  # which each Neuron has
        return []
    uses = Counter(x for node in nodes for x in node.inputs if type(x) is not float)
    linear: dict[object, NeuronCall] = {}

    @cache
    def neuron_around(part: Part | None) -> Part | None:
        found = [each for each in outwards(part) if isinstance(each.module, Neuron)]
        return found[-1] if found else None

    for node in nodes:
        if node.op and (part := neuron_around(node.part)):
            neuron = part.module
            call = calls.get(part) or NeuronCall(
                neuron, part, activation_name(neuron.activation)
            )
            if node.op is ops.dot:
                _note_sum(call, node)
            if call.sums:
                calls[part] = call
                call.members.append(node)
                if len(call.members) == 1:
                    linear[node] = call
        elif node.op and node.op.gain and (before := linear.get(node.inputs[0])):
            # An activation that is applied to a linear neuron afterwards, as in
            # PyTorch.
            is_alone = (
                sum(isinstance(x, Value) for x in node.inputs)
                == uses[before.output]
                == 1
            )
            if is_alone and len(before.members) == 1:
                before.members.append(node)
                before.activation = node.op.name
    return list(calls.values())


def _note_sum(call: NeuronCall, node: Value) -> None:
    weights, inputs, bias = ops.split_dot(node.inputs)
    for names in ("w", "b"), ("w_alt", "b_alt"):
        own_weights, own_bias = (getattr(call.neuron, name, None) for name in names)
        if (
            bias is own_bias
            and own_weights
            and weights
            and weights[0] is own_weights[0]
        ):
            has_won = not call.sums or ops.dot.evaluate(
                node.operands
            ) > ops.dot.evaluate(call.sums[0].operands)
            call.sums.insert(0 if has_won else 1, node)
            if has_won:
                call.weights, call.inputs = weights, inputs


def state_of(members: Sequence[Value]) -> str:
    """Say "dead" or "saturated" if a neuron's activation passes next to no gradient."""
    output = members[-1]
    slopes = defaultdict(float, {output: 1.0})
    try:
        for node in reversed(members[1:]):
            for input, local in local_derivatives(node):
                slopes[input] += local * slopes[node]
    except ArithmeticError:
        return ""
    return state_at(slopes[members[0]], output.op)


def state_at(slope: float, last_op: ops.Op | None) -> str:
    """The same, from the activation's slope."""
    steepest = 0.25 if last_op is ops.sigmoid else 1.0
    if abs(slope) >= FLAT * steepest or last_op in (ops.leaky_relu, ops.maximum):
        return ""
    return "dead" if last_op is ops.relu else "saturated"


def overall_state(states: Sequence[str]) -> str:
    """Over many rows: dead on all of them, or saturated on most."""
    if set(states) == {"dead"}:
        return "dead"
    return (
        "saturated"
        if states and states.count("saturated") >= MOSTLY * len(states)
        else ""
    )
