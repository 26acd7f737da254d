"""Find the network in a graph: its neurons, the layers that they form, and the rows of data.

Nothing is recorded for this. A neuron is a dot node whose weights are leaves, and their labels
say whose it is.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ... import ops
from ...engine import Value
from ...module import owner_of

Input = Value | float
_ARITHMETIC = (ops.add, ops.sub, ops.mul, ops.div, ops.pow, ops.neg, ops.dot, ops.mean)


@dataclass(eq=False)
class Unit:
    """One circle of the figure. A junction is what joins neurons on their way to another."""

    kind: Literal["input", "neuron", "junction", "loss"]
    output: Input
    name: str = ""
    members: list[Value] = field(default_factory=list)  # its ops, in forward order
    sums: list[Value] = field(default_factory=list)  # a neuron's; of maxout's, the winner first
    weights: Sequence[Value] = ()
    inputs: Sequence[Input] = ()
    sources: Sequence["Unit"] = ()  # where each input comes from

    @property
    def bias(self) -> Input:
        bias: Input = ops.split_dot(self.sums[0].inputs)[2]
        return bias

    @property
    def activation(self) -> str:
        assert isinstance(self.output, Value) and self.output.op
        if len(self.sums) > 1:
            return "maxout"
        one_op = any(x is self.sums[0] for x in self.output.inputs)
        return (
            "linear" if self.output is self.sums[0] else self.output.op.name if one_op else "custom"
        )


@dataclass(eq=False)
class Column:
    title: str
    units: list[Unit]
    depth: int = 0

    @property
    def subtitle(self) -> str:
        kinds = dict.fromkeys(unit.activation for unit in self.units if unit.sums)
        if self.units[0].kind == "loss":
            return ""
        return f"{len(self.units)} {', '.join(kinds)}".strip()


class Network:
    """`nodes` are in forward order, and `labels` holds the name of each parameter."""

    def __init__(self, nodes: list[Value], labels: dict[Value, str], features: list[str]) -> None:
        self._nodes, self._labels, self._features = nodes, labels, features
        self.names: dict[Value, str] = {}
        self.rows: list[list[Column]] = []  # the layers that each row of data goes through
        halves = {node: half for node in nodes if node.op is ops.dot and (half := _halves(node))}
        owned = any(owner_of(w) for weights, _ in halves.values() for w in weights)
        if not owned and len(halves) < 2:
            return
        self._place = {node: i for i, node in enumerate(nodes)}
        self._users: dict[object, list[Value]] = defaultdict(list)
        for node in nodes:
            for x in node.inputs:
                self._users[x].append(node)
        self._neurons = self._find_neurons(halves)
        self.rows = self._find_rows(self._find_layers())
        self._name_nodes()

    def _find_neurons(
        self, halves: dict[Value, tuple[Sequence[Value], Sequence[Input]]]
    ) -> list[Unit]:
        neurons: dict[Value, Unit] = {}
        only: dict[object, Unit] = {}  # the one neuron that a node is a function of
        feeding = {x for _, inputs in halves.values() for x in inputs}
        for node in self._nodes:
            behind = [x for x in node.inputs if isinstance(x, Value) and x.op]
            private = all(self._users[x] == [node] for x in behind)
            if node in halves:
                only[node] = neurons[node] = Unit("neuron", node, "", [], [node], *halves[node])
            elif (
                node.op is ops.maximum and private and len(behind) > 1 and _is_maxout(node, halves)
            ):
                sums = sorted(behind, key=lambda x: -node.operands[node.inputs.index(x)])
                rivals = [neurons.pop(x) for x in sums]
                only[node] = neurons[node] = rivals[0]
                rivals[0].output, rivals[0].sums = node, sums
            elif (
                behind
                and (unit := only.get(behind[0]))
                and all(only.get(x) is unit for x in behind)
            ):
                only[node] = unit
                is_activation = private and behind == unit.sums and node.op not in _ARITHMETIC
                if unit.output not in feeding and (is_activation or node in feeding):
                    unit.output = node
        return list(neurons.values())

    def _find_layers(self) -> list[Column]:
        """Group the neurons that read the same inputs. A layer called twice gives two columns."""
        sums = {z for unit in self._neurons for z in unit.sums}
        depth: dict[object, int] = defaultdict(int)
        for node in self._nodes:
            depth[node] = max((depth[x] for x in node.inputs), default=0)
            if node in sums:
                depth[node] += 1
        layers: dict[object, Column] = {}
        calls: Counter[object] = Counter()
        for unit in self._neurons:
            k, inputs = depth[unit.sums[0]] - 1, tuple(unit.inputs)
            stem = self._stem(unit)
            title = f"L{k}" if stem is None else re.sub(r"(^|\.)n\d+$|\.?\d+$", "", stem)
            calls[identity := (stem or tuple(unit.weights), inputs)] += 1
            layer = layers.setdefault((title, inputs, calls[identity]), Column(title, [], k))
            unit.name = f"{title}.n{len(layer.units)}" if stem is None else stem or "neuron"
            layer.units.append(unit)
        for layer in layers.values():
            layer.units.sort(key=lambda unit: (len(unit.name), unit.name))
            alone = len(layer.units) == 1 and not re.search(r"\.n\d+$", layer.units[0].name)
            layer.title = layer.units[0].name if alone else layer.title or "layer"
        return sorted(layers.values(), key=lambda layer: layer.depth)

    def _stem(self, unit: Unit) -> str | None:
        """The L1.n5 of L1.n5.w0, unless the user has labelled all its parameters, or tied them."""
        for parameters in (unit.weights, [unit.bias]):
            paths = {
                self._labels[p].rpartition(".")[0]
                for p in parameters
                if isinstance(p, Value) and owner_of(p)
            }
            if paths:
                return paths.pop() if len(paths) == 1 else None
        return None

    def _find_rows(self, layers: list[Column]) -> list[list[Column]]:
        """Layers that feed one another share a row. Rows meet only in the loss."""
        layer_of = {z: layer for layer in layers for unit in layer.units for z in unit.sums}
        parent: dict[object, object] = {}

        def find(x: object) -> object:
            while parent.setdefault(x, x) is not x:
                parent[x] = x = parent[parent[x]]
            return x

        after: set[object] = set(layer_of)
        after.update(node for node in self._nodes if not after.isdisjoint(node.inputs))
        before = set(layer_of)
        for node in reversed(self._nodes):
            if node in before:
                behind = [x for x in node.inputs if isinstance(x, Value) and x in after]
                before.update(behind)
                for other in (*behind, layer_of.get(node, node)):
                    parent[find(other)] = find(node)
        groups: dict[object, list[Column]] = defaultdict(list)
        for layer in layers:
            groups[find(layer)].append(layer)
        # Two branches side by side are two groups with different weights, and one row.
        rows: dict[int, list[Column]] = defaultdict(list)
        seen: Counter[object] = Counter()
        for group in groups.values():
            kind = frozenset(layer.title for layer in group)
            rows[seen[kind]] += group
            seen[kind] += 1
        return [sorted(row, key=lambda layer: layer.depth) for row in rows.values()]

    def _name_nodes(self) -> None:
        """A neuron that is used several times, as for several rows, gets [0], [1] and so on."""
        units = [unit for row in self.rows for layer in row for unit in layer.units]
        uses, seen = Counter(unit.name for unit in units), Counter[str]()
        for unit in units:
            use = f"[{seen[unit.name]}]" if uses[unit.name] > 1 else ""
            seen[unit.name] += 1
            for i, z in enumerate(sorted(unit.sums, key=self._place.__getitem__)):
                self.names[z] = f"{unit.name}{use}.sum{'_alt' if i else ''}"
            assert isinstance(unit.output, Value)
            self.names[unit.output] = unit.name + use
        for r, row in enumerate(self.rows):
            calls = dict.fromkeys(tuple(layer.units[0].inputs) for layer in row)
            given = [
                x if isinstance(x, Value) else object()
                for inputs in calls
                for x in inputs
                if not getattr(x, "op", None)
            ]
            for i, x in enumerate(dict.fromkeys(given)):
                if isinstance(x, Value):
                    self.names[x] = self._feature(i) + (f"[{r}]" if len(self.rows) > 1 else "")
        self.names.setdefault(self._nodes[-1], "loss")

    def _feature(self, i: int) -> str:
        if self._features and i >= len(self._features):
            raise ValueError(
                f"features= has {len(self._features)} names, but there are more inputs"
            )
        return self._features[i] if self._features else f"x{i}"

    def columns(self, row: int) -> list[Column]:
        """The whole figure for one row: inputs, layers, what lies between them, and the loss."""
        columns: list[Column] = []
        unit_of: dict[object, Unit] = {}
        sources_of: dict[object, list[Unit]] = {}

        def claim(unit: Unit) -> Unit:
            unit.members, stack = [], [unit.output]
            while stack:
                node = stack.pop()
                if (
                    isinstance(node, Value)
                    and node not in unit_of
                    and (node.op or node is unit.output)
                ):
                    unit_of[node] = unit
                    if node.op:
                        unit.members.append(node)
                    stack += node.inputs
            unit.members.sort(key=self._place.__getitem__)
            return unit

        for layer in self.rows[row]:
            if (inputs := tuple(layer.units[0].inputs)) not in sources_of:
                new, sources_of[inputs] = list[Unit](), []
                for x in inputs:
                    if x not in unit_of:
                        kind: Literal["junction", "input"] = (
                            "junction" if isinstance(x, Value) and x.op else "input"
                        )
                        new.append(claim(Unit(kind, x)))
                    sources_of[inputs].append(unit_of[x] if isinstance(x, Value) else new[-1])
                only_inputs = not layer.depth or all(unit.kind == "input" for unit in new)
                if new:
                    columns.append(Column("input" if only_inputs else "between", new))
            for unit in layer.units:
                claim(unit).sources = sources_of[inputs]
            columns.append(layer)
        for i, unit in enumerate(
            u for column in columns for u in column.units if u.kind == "input"
        ):
            unit.name = self._feature(i)
        if rest := self._loss_nodes(unit_of):
            columns.append(Column("loss", [Unit("loss", self._nodes[-1], members=rest)]))
        return columns

    def _loss_nodes(self, placed: Iterable[object]) -> list[Value]:
        """The ops from the row's neurons to the root. With one row, a penalty's count too."""
        placed = set(placed)
        if len(self.rows) == 1:
            return [node for node in self._nodes if node.op and node not in placed]
        found: set[Value] = set()
        stack = [unit.output for unit in self._neurons if unit.output in placed]
        stack += [z for unit in self._neurons if unit.output in placed for z in unit.sums]
        while stack:
            new = set(self._users[stack.pop()]) - placed - found
            found |= new
            stack += new
        return sorted(found, key=self._place.__getitem__)


def _halves(node: Value) -> tuple[Sequence[Value], Sequence[Input]] | None:
    """A dot node's weights and inputs, if it is a neuron's sum."""
    first, second, _ = ops.split_dot(node.inputs)
    if not any(map(owner_of, first)) and any(map(owner_of, second)):
        first, second = second, first
    weights = [w for w in first if isinstance(w, Value) and not w.op]
    is_neuron = 0 < len(weights) == len(first) and set(weights).isdisjoint(second)  # as l2 is not
    return (weights, second) if is_neuron else None


def _is_maxout(node: Value, halves: dict[Value, tuple[Sequence[Value], Sequence[Input]]]) -> bool:
    found = [halves.get(x) if isinstance(x, Value) else None for x in node.inputs]
    owners = {half and (half[0][0].label.rpartition(".")[0], tuple(half[1])) for half in found}
    return len(owners) == 1 and None not in owners
