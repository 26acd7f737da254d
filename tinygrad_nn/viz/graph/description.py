"""One description of a graph, which every view reads: its names, its numbers and its steps."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from ... import ops
from ...derivatives import observe
from ...engine import Value, forward_order
from ...module import owner_of
from ...support.arguments import as_root, positive_count
from ...support.formatting import printable, shorten
from ...training.diagnosis import state_of
from .folding import Network, Unit
from .writing import Writer

Variables = Mapping[str, object] | None


class Edge(NamedTuple):
    """A step of the backward pass, with the input's position among the node's."""

    node: Value
    input: Value
    upstream: float
    local: float
    contribution: float
    total: float
    position: int


class Graph:
    """The nodes behind `root` in forward order, each with a name that no other has.

    A node goes by its label, else by the user's variable for it, else by its place in a network,
    else by v1, v2, ...
    """

    def __init__(
        self,
        root: Value,
        variables: Variables = None,
        digits: int = 4,
        features: Sequence[str] = (),
    ) -> None:
        self.root = as_root(root)
        self.nodes = forward_order(self.root)
        self.text = Writer(min(positive_count(digits, "digits"), 17))
        labels = _labels(self.nodes)
        self.network = Network(self.nodes, labels, [*map(str, features)])
        by_variable = dict(reversed(list(_variables(variables or {}))))  # the first name wins
        chosen = self.network.names | by_variable | labels
        self.nameless = {node for node in self.nodes if node not in chosen}
        taken = set(chosen.values())
        spare = (name for i in itertools.count(1) if (name := f"v{i}") not in taken)
        uses: Counter[str] = Counter()
        self._names = {}
        for node in self.nodes:
            name = chosen.get(node) or next(spare)
            uses[name] += 1
            self._names[node] = f"{name}#{uses[name]}" if uses[name] > 1 else name
        self._shown: dict[Value, str] = {}

    def name(self, node: Value) -> str:
        if node not in self._shown:
            self._shown[node] = shorten(printable(self._names[node]), 200)
        return self._shown[node]

    def require(self, node: Value | None, option: str) -> None:
        """Refuse an option's Value if it is not in this graph."""
        if node is not None and not (isinstance(node, Value) and node in self._names):
            raise ValueError(
                f"{option}= must be a Value that the result was computed from, got {node!r}"
            )

    def unit_name(self, unit: Unit) -> str:
        return self.name(unit.output) if isinstance(unit.output, Value) else printable(unit.name)

    @cached_property
    def _as_used(self) -> dict[object, float]:
        pairs = (
            pair for n in reversed(self.nodes) for pair in zip(n.inputs, n.operands, strict=True)
        )
        return dict(pairs)

    def number(self, x: Value | float) -> float:
        """A node's number in the forward pass, whatever has become of its .data since."""
        if not isinstance(x, Value):
            return x
        if x.op and x.op in ops.BUILT_IN:
            return x.op.evaluate(x.operands)
        return self._as_used.get(x, x.data)

    def value(self, x: Value | float) -> str:
        """That number as text. An input is written as it was given."""
        is_result = isinstance(x, Value) and x.op
        return self.text.number(self.number(x)) if is_result else self.text.given(self.number(x))

    def change(self, node: Value) -> str:
        return (
            ""
            if node.data == self.number(node)
            else f"since changed to {self.text.given(node.data)}"
        )

    def steps(self, wrt: Iterable[Value] | None = None) -> Iterator[Edge]:
        """Where backward() would raise, so does this."""
        return (Edge(*step, position) for step, position in observe(self.root, wrt))

    @cached_property
    def edges(self) -> list[Edge]:
        return list(self.steps())

    @cached_property
    def gradients(self) -> dict[Value, float]:
        return {self.root: 1.0} | {edge.input: edge.total for edge in self.edges}

    def state(self, unit: Unit) -> str:
        """Whether a neuron is "dead" or "saturated" on this row, and so lets no gradient by."""
        if unit.kind != "neuron" or unit.activation in ("linear", "maxout", "custom"):
            return ""
        node, z = unit.output, unit.sums[0]
        assert isinstance(node, Value)
        op, pairs = node.op, list(zip(node.inputs, node.operands, strict=True))
        assert op is not None
        return state_of(lambda twin: op(*(twin if x is z else n for x, n in pairs)), self.number(z))


def _labels(nodes: list[Value]) -> dict[Value, str]:
    """Where two models label their parameters alike, each model's get a prefix: m1., m2."""
    labels = {node: str(node.label) for node in nodes if node.label}
    owners = defaultdict(set)
    for node, label in labels.items():
        owners[label].add(owner_of(node))
    clashing = {owner for group in owners.values() if len(group - {None}) > 1 for owner in group}
    prefixes: dict[object, str] = {}
    for node in labels:
        if (owner := owner_of(node)) and owner in clashing:
            labels[node] = prefixes.setdefault(owner, f"m{len(prefixes) + 1}.") + labels[node]
    return labels


def _variables(variables: Mapping[str, object]) -> Iterator[tuple[Value, str]]:
    """Yield the Values that have a variable to themselves, then those in lists."""
    # Jupyter keeps past results in _, _3 and so on.
    mine = [(name, x) for name, x in variables.items() if not str(name).startswith("_")]
    yield from ((x, name) for name, x in mine if isinstance(x, Value))
    for name, xs in mine:
        if isinstance(xs, list | tuple):
            yield from ((x, f"{name}[{i}]") for i, x in enumerate(xs) if isinstance(x, Value))
