"""The layers in a graph that form chains, as in a textbook.

In a chain, each layer feeds only the next.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from tinygrad_nn.engine import Value
from tinygrad_nn.nn import Layer
from tinygrad_nn.tools.recording.neuron_calls import (
    Input,
    NeuronCall,
    neuron_calls,
    state_of,
)
from tinygrad_nn.tools.viz.graph.names import Names
from tinygrad_nn.value.parts import Part, outwards

Layers = list[list[NeuronCall]]  # one chain


@dataclass(eq=False)
class Unit:
    """One circle of the figure."""

    kind: Literal["input", "neuron", "loss"]
    output: Input
    name: str = ""  # if its output is a plain number
    members: Sequence[Value] = ()  # its ops, in forward order
    call: NeuronCall | None = None
    # Where each weight's input is from.
    sources: Sequence["Unit"] = field(default_factory=list)

    @property
    def weights(self) -> Sequence[Value]:
        return self.call.weights if self.call else ()

    @property
    def sums(self) -> Sequence[Value]:
        return self.call.sums if self.call else ()

    @property
    def state(self) -> str:
        return state_of(self.members) if self.call else ""


@dataclass(eq=False)
class Column:
    title: str
    units: list[Unit]

    @property
    def subtitle(self) -> str:
        if self.units[0].kind == "loss":
            return ""
        kinds = dict.fromkeys(unit.call.activation for unit in self.units if unit.call)
        return f"{len(self.units)} {', '.join(kinds)}".strip()


class Network:
    """The chains of layers in a graph.

    If the graph is one chain run on each row of data, and then a loss, those are its
    `rows`.
    """

    def __init__(
        self, nodes: list[Value], names: Names, features: Sequence[str]
    ) -> None:
        self._nodes, self._names, self._features = nodes, names, features
        self.calls = neuron_calls(nodes)
        self.call_of = {node: call for call in self.calls for node in call.members}
        self._users: dict[object, list[Value]] = defaultdict(list)
        for node in nodes if self.calls else ():
            for x in node.inputs:
                self._users[x].append(node)
        self.chains: list[Layers] = []
        self._place: dict[NeuronCall, tuple[Layers, int]] = {}
        for layer in self._layers():
            before = self.call_of.get(layer[0].inputs[0])  # type: ignore[arg-type]
            chain = self._place[before][0] if before in self._place else []
            if not (chain and self._feeds_only(chain[-1], layer)):
                self.chains.append(chain := [])
            self._place |= dict.fromkeys(layer, (chain, len(chain)))
            chain.append(layer)
        self.rows = self.chains if self._is_all_rows() else []

    def _layers(self) -> Layers:
        """The neurons that one Module calls in turn on the same inputs."""
        layers: Layers = []
        neurons: set[int] = set()
        for call in filter(self._keeps_to_itself, self.calls):
            last = layers[-1][-1] if layers else None
            is_beside = (
                last
                and _caller(last) is _caller(call)
                and _same(last.inputs, call.inputs)
            )
            if not is_beside or id(call.neuron) in neurons:
                layers.append([])
                neurons = set()
            layers[-1].append(call)
            neurons.add(id(call.neuron))
        return layers

    def _keeps_to_itself(self, call: NeuronCall) -> bool:
        """Whether it takes only by its weights, and gives only its output."""
        own = set(call.members)
        takes = (
            x for node in call.members if node not in call.sums for x in node.inputs
        )
        return all(x in own or not getattr(x, "op", None) for x in takes) and all(
            own.issuperset(self._users[node]) for node in call.members[:-1]
        )

    def _feeds_only(self, before: list[NeuronCall], layer: list[NeuronCall]) -> bool:
        sums = {z for call in layer for z in call.sums}
        outputs = [call.output for call in before]
        return _same(outputs, layer[0].inputs) and all(
            sums.issuperset(self._users[output]) for output in outputs
        )

    def _is_all_rows(self) -> bool:
        if not self.calls or len(self._place) < len(self.calls):
            return False
        shapes = {tuple(_identity(layer) for layer in chain) for chain in self.chains}
        if len(shapes) > 1 or any(
            getattr(x, "op", None) for c in self.chains for x in _inputs(c)
        ):
            return False
        # A Module that runs the chain twice, or computes with no neuron, has a story of
        # its own.
        chains_in: dict[Part, set[int]] = defaultdict(set)
        for call in self.calls:
            for part in outwards(call.part):
                chains_in[part].add(id(self._place[call][0]))
        others = {
            node.part for node in self._nodes if node.op and node not in self.call_of
        }
        around = {part for each in others for part in outwards(each)}.union(chains_in)
        return all(
            len(chains_in[part]) == 1 for part in around if part.module is not None
        )

    def chain_of(self, nodes: Sequence[Value]) -> Layers:
        """The stretch of a chain that these nodes make up, if they do."""
        places = []
        for node in nodes:
            if node.op:
                if (call := self.call_of.get(node)) not in self._place:
                    return []
                if node is call.members[0]:
                    places.append(self._place[call])
        if not places or any(chain is not places[0][0] for chain, _ in places):
            return []
        layers = places[0][0][places[0][1] : places[-1][1] + 1]
        return layers if sum(map(len, layers)) == len(places) > 1 else []

    def node_names(self) -> dict[Value, str]:
        """A neuron called several times, as for each row, gets [0], [1] and so on."""
        found: dict[Value, str] = {}
        names = [self._names.module(call.neuron) for call in self.calls]
        uses, seen = Counter(names), Counter[str]()
        for call, name in zip(self.calls, names, strict=True):
            use = f"[{seen[name]}]" if uses[name] > 1 else ""
            seen[name] += 1
            sums = [node for node in call.members if node in call.sums]
            found |= dict(
                zip(sums, (f"{name}{use}.sum", f"{name}{use}.sum_alt"), strict=False)
            )
            found[call.output] = name + use
        return found

    def input_names(self) -> dict[Value, str]:
        found: dict[Value, str] = {}
        for row, chain in enumerate(self.rows):
            use = f"[{row}]" if len(self.rows) > 1 else ""
            inputs = enumerate(_inputs(chain))
            found |= {
                x: self._feature(i) + use for i, x in inputs if isinstance(x, Value)
            }
        return found

    def _feature(self, i: int) -> str:
        if self._features and i >= len(self._features):
            raise ValueError(
                f"features= has {len(self._features)} names, but there are more inputs"
            )
        return self._features[i] if self._features else f"x{i}"

    def columns(self, *chains: Layers) -> list[Column]:
        """Each layer, after a column of its inputs unless that is the column before."""
        columns: list[Column] = []
        for layer in (layer for chain in chains for layer in chain):
            if not columns or not _same(
                [u.output for u in columns[-1].units], layer[0].inputs
            ):
                columns.append(self._input_column(layer[0].inputs))
            before = columns[-1].units
            units = [
                Unit("neuron", call.output, "", call.members, call, before)
                for call in layer
            ]
            caller, alone = _caller(layer[0]), layer[0].neuron
            if caller and (isinstance(caller.module, Layer) or len(layer) > 1):
                columns.append(Column(self._names.module(caller.module), units))
            else:
                columns.append(
                    Column("layer" if layer[1:] else self._names.module(alone), units)
                )
        return columns

    def _input_column(self, inputs: Sequence[Input]) -> Column:
        is_data = not any(getattr(x, "op", None) for x in inputs)
        names = [self._feature(i) if is_data else f"x{i}" for i in range(len(inputs))]
        units = [Unit("input", x, name) for x, name in zip(inputs, names, strict=True)]
        return Column("input" if is_data else "computed", units)

    def row(self, row: int) -> list[Column]:
        """The whole figure for one row, with the ops from its outputs to the root."""
        if row not in range(len(self.rows)):
            raise ValueError(
                f"row= must be from 0 to {len(self.rows) - 1}, got {row!r}"
            )
        after = {call.output for call in self.rows[row][-1]}
        rest = []
        for node in self._nodes:  # with one row, a penalty's ops count too
            is_later = not after.isdisjoint(node.inputs) or len(self.rows) == 1
            if node.op and node not in self.call_of and is_later:
                after.add(node)
                rest.append(node)
        loss = (
            [Column("loss", [Unit("loss", self._nodes[-1], members=rest)])]
            if rest
            else []
        )
        return self.columns(self.rows[row]) + loss


def _inputs(chain: Layers) -> Sequence[Input]:
    return chain[0][0].inputs


def _caller(call: NeuronCall) -> Part | None:
    return next(
        (part for part in outwards(call.part.parent) if part.module is not None), None
    )


def _identity(layer: list[NeuronCall]) -> object:
    """The same for each call of a layer, whichever of its neurons reach the root."""
    caller = _caller(layer[0])
    is_layer = caller and isinstance(caller.module, Layer)
    return (
        id(caller.module)
        if caller and is_layer
        else tuple(id(call.neuron) for call in layer)
    )


def _same(xs: Sequence[Input], ys: Sequence[Input]) -> bool:
    return len(xs) == len(ys) and all(
        x is y or (type(x) is type(y) is float and x == y)
        for x, y in zip(xs, ys, strict=True)
    )
