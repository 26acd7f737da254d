"""Show softmax as one step, not as the maximum, exponentials and sum behind it."""

from collections import defaultdict
from collections.abc import Sequence

from tinygrad_nn.arguments import is_mask
from tinygrad_nn.engine import Value
from tinygrad_nn.functional import log_softmax, softmax
from tinygrad_nn.ops import Number
from tinygrad_nn.ops.notation import Entry, EntryOp
from tinygrad_nn.value.parts import Softmax

# Each result has an edge to each logit, so a large softmax stays a part.
MOST_EDGES = 400


def stand_ins(nodes: Sequence[Value]) -> dict[Value, Value]:
    """A node of one op for each result of a softmax, and a copy of each node after."""
    made_by: dict[Softmax, dict[int | None, Value]] = defaultdict(dict)
    for node in nodes:
        if isinstance(node.part, Softmax):
            made_by[node.part][node.serial] = node
    whole: dict[Value, tuple[EntryOp, list[Number]]] = {}
    for call, made in made_by.items():
        logits = [
            x if isinstance(x, Value) else float(x)
            for x in call.logits
            if not is_mask(x)
        ]
        serials = [
            s for s, x in zip(call.serials, call.logits, strict=True) if not is_mask(x)
        ]
        used = {made[serial]: k for k, serial in enumerate(serials) if serial in made}
        if len(used) * len(logits) <= MOST_EDGES:
            whole |= {node: (_entry(call.name, k), logits) for node, k in used.items()}

    replacements: dict[Value, Value] = {}
    for node in nodes if whole else ():
        if node in whole or not replacements.keys().isdisjoint(node.inputs):
            stand_in = replacements[node] = Value.__new__(Value)
            for name in Value.__slots__.keys() - {"__weakref__"}:
                setattr(stand_in, name, getattr(node, name))
            if node in whole:
                stand_in.op, logits = whole[node]
                stand_in.inputs = tuple(logits)
                stand_in.operands = _operands(logits, made_by[node.part])  # type: ignore[index]
            stand_in.inputs = tuple(replacements.get(x, x) for x in stand_in.inputs)
    return replacements


def _operands(logits: list[Number], made: dict[int | None, Value]) -> tuple[float, ...]:
    """The logits' numbers when softmax ran."""
    seen = {
        x: n
        for node in made.values()
        for x, n in zip(node.inputs, node.operands, strict=True)
    }
    return tuple(seen[x] if isinstance(x, Value) else x for x in logits)


def _entry(name: str, k: int) -> EntryOp:
    def forward(*logits: float) -> Number:
        return (softmax if name == "softmax" else log_softmax)(logits)[k]

    def derivative(*logits: float) -> Number:
        ps = softmax(logits)
        slopes = [sum(ps[:k] + ps[k + 1 :]) if j == k else -p for j, p in enumerate(ps)]
        return [ps[k] * slope for slope in slopes] if name == "softmax" else slopes

    def formula(*logits: Number) -> Number:
        ps = [Entry("softmax", logits, j) for j in range(len(logits))]
        slopes = [1 - p if j == k else -p for j, p in enumerate(ps)]
        return [ps[k] * slope for slope in slopes] if name == "softmax" else slopes

    op = EntryOp(name, forward, derivative, formula)
    op.index = k
    return op
