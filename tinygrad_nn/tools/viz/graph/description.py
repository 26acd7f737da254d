"""One description of a graph, which every view reads: its names, numbers and steps."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from tinygrad_nn import ops
from tinygrad_nn.arguments import as_root, positive_count
from tinygrad_nn.derivatives import steps_and_positions
from tinygrad_nn.engine import Value, forward_order
from tinygrad_nn.ops.notation import EntryOp
from tinygrad_nn.tools.formatting import printable, shorten
from tinygrad_nn.tools.overlay import Overlay, Viewable
from tinygrad_nn.tools.recording.foreign import (
    as_ours,
    foreign_nodes,
    refuse_another_engine,
)
from tinygrad_nn.tools.recording.tracker import note_variables
from tinygrad_nn.tools.viz.graph.names import Names, Variables, plain_name
from tinygrad_nn.tools.viz.graph.network import Network, Unit
from tinygrad_nn.tools.viz.graph.softmaxes import stand_ins
from tinygrad_nn.tools.viz.graph.stopped_gradients import cuts_in, why_zero
from tinygrad_nn.tools.viz.graph.writing import Writer
from tinygrad_nn.value.parts import Group, Softmax

MOST_UNFOLDED = 50  # nodes; so many boxes read well


class Edge(NamedTuple):
    """A step of the backward pass, with the input's position among the node's."""

    node: Value
    input: Value
    upstream: float
    local: float
    contribution: float
    total: float
    position: int


def overlay_of(root: object) -> Overlay:
    """Read what a view was given: a Value, a foreign node or anything Viewable.

    It may come in a list of one.
    """
    only = root[0] if isinstance(root, list | tuple) and len(root) == 1 else root
    only = foreign_nodes.get(id(only), only)
    if isinstance(only, Viewable):
        return only.overlay()
    refuse_another_engine(only)
    return Overlay(as_root(root))


class Graph:
    """The nodes behind `root` in forward order, each with a name that no other has.

    A node goes by its label, else by the user's variable for it or its place in a
    network, else by v1, v2, ... With `fold`, a small softmax is one op.
    """

    def __init__(
        self,
        root: object,
        variables: Variables = None,
        digits: int = 4,
        features: Sequence[str] = (),
        fold: bool = True,
    ) -> None:
        self.overlay = overlay_of(root)
        note_variables()
        nodes = forward_order(self.overlay.root)
        # The marked step may be inside a softmax.
        fold = fold and not self.overlay.mark
        self._stand_ins = stand_ins(nodes) if fold else {}
        self.root = self._stand_ins.get(nodes[-1], nodes[-1])
        self.nodes = forward_order(self.root) if self._stand_ins else nodes
        self.text = Writer(min(positive_count(digits, "digits"), 17))
        self.names = names = Names(nodes, variables, self._stand_ins)
        self.network = Network(self.nodes, names, [*map(str, features)])
        self.is_tracked = any(x.op and x.source and x.part for x in self.nodes)

        by_variable = names.variables()
        chosen = {self.root: "loss"} if self.network.calls else {}
        inputs = self.network.input_names()
        chosen |= by_variable | inputs if features else inputs | by_variable
        chosen |= self.network.node_names() | {x: by_variable[x] for x in names.given}
        chosen |= names.labels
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

        self._cuts = cuts_in(nodes, names.parts, variables)
        self.notes = [*self.overlay_remarks(), *map(str, self._cuts)]  # for every view

    def overlay_remarks(self) -> list[str]:
        return [
            x if isinstance(x, str) else x.words.format_map(self.written(x.terms))
            for x in self.overlay.remarks
        ]

    def written(self, terms: dict[str, Value | float]) -> dict[str, str]:
        """Give each Value as its name, and each float as its number."""
        return {
            key: self.name(x) if isinstance(x, Value) else self.text.number(x)
            for key, x in terms.items()
        }

    def name(self, node: Value) -> str:
        if node not in self._shown:
            self._shown[node] = shorten(printable(self._names[node]), 200)
        return self._shown[node]

    @cached_property
    def is_program(self) -> bool:
        """Whether its parts tell its story better than boxes or one chain of layers."""
        if self.network.rows:
            return False
        if self.network.calls or any(
            isinstance(part, Group) for part in self.names.parts
        ):
            return True
        return len(self.nodes) > MOST_UNFOLDED and (
            self.is_tracked
            or any(part.module is not None for part in self.names.parts)
            or any(
                isinstance(x.part, Softmax) and type(x.op) is not EntryOp
                for x in self.nodes
            )
        )

    def remarks(self) -> list[str]:
        """Give the notes, for a view that shows this pass's gradients and not .grad."""
        return [*self.notes, *filter(None, [self._leftovers()])]

    def other_numbers(self, node: Value) -> tuple[str, str]:
        """Give the overlay's data and gradient for a node. One that it lacks is ""."""
        others = self.overlay.others
        data = self._optional_number(others.data.get(node))
        grad = self._optional_number(others.grads.get(node))
        return data, grad

    def _optional_number(self, x: float | None) -> str:
        return "" if x is None else self.text.number(x)

    def other_lines(self, nodes: Sequence[Value]) -> list[str]:
        """Give those two in words or, for several nodes, how many of them differ."""
        pairs = [self.other_numbers(node) for node in nodes]
        lines = []
        for i, what in enumerate(("data", "grad")):
            differing = [pair[i] for pair in pairs if pair[i]]
            start = f"{self.overlay.others.prefix} {what}"
            if not differing:
                lines.append("")
            elif len(nodes) > 1:
                lines.append(f"{start} differs in {len(differing):,}")
            else:
                lines.append(f"{start} {differing[0]}")
        return lines

    def _leftovers(self) -> str:
        """Say so if backward() has added this pass's gradients to earlier ones."""
        leaves = (x for x in self.nodes if not x.op and x.grad and self.root.grad == 1)
        for x in (
            x
            for x in leaves
            if not math.isclose(x.grad, self.gradients[x], abs_tol=1e-12)
        ):
            return (
                "These are this pass's gradients. The .grad of a leaf also keeps "
                f"those of earlier passes until it is zeroed: {self.name(x)}.grad is "
                f"{self.text.number(x.grad)}."
            )
        return ""

    def find(self, asked: object, option: str) -> Value | None:
        """Give the node that an option means: a Value, or any name that one has.

        Give None if it lies behind a cut. The notes then say so, as they say why a
        gradient is 0.
        """
        if asked is None:
            return None
        if isinstance(asked, str):
            node = self._named(asked)
        else:
            ours = as_ours(asked)
            node = self._stand_ins.get(ours, ours) if isinstance(ours, Value) else None
        if node is not None and node in self._names:
            with suppress(ops.NumericError):  # each view says so in its own way
                self.notes += filter(None, [why_zero(self, node)])
            return node

        for cut in self._cuts:
            is_named = isinstance(asked, str) and cut.has_value_named(asked)
            if is_named or (node is not None and node in set(cut.behind)):
                name = printable(asked) if is_named else "That Value"
                self.notes.append(
                    f"{name} gets no gradient: it lies behind {cut.where}."
                )
                return None
        if not isinstance(asked, str):
            raise ValueError(
                f"{option}= must be a Value that the result was computed from, "
                f"got {asked!r}"
            )
        example = self.names.example_within(asked)
        advice = ". If there is one, the result does not depend on it"
        if example:
            advice = f": give one Value, such as {example}"
        elif "(" in asked or "[-" in asked:
            advice = ": write its name with no call, and count each index from 0"
        raise ValueError(
            f"{option}: the result was computed from no Value named {asked}{advice}"
        )

    def centre(self, around: Value | None) -> Value | None:
        """What a view must not leave out: the node asked for, or else a marked step."""
        mark = self.overlay.mark
        return mark.node if around is None and mark else around

    def _named(self, name: str) -> Value | None:
        """Give what a name stands for at the pass, or else what it last stood for."""
        wanted = plain_name(name)
        shown_so = [x for x, each in self._names.items() if plain_name(each) == wanted]
        found = [x for x in self.names.find(name) if x in self._names] or shown_so
        if not found:
            return None
        node = max(found, key=lambda x: x.serial)
        if shown_so and node not in shown_so:  # as after `a, b = b, a`
            first_name = self.name(node)
            self._names[node] = f"{self._names[shown_so[0]]}#2"
            del self._shown[node]
            self.notes.append(
                f"{self.name(node)} is what {printable(name)} holds at this pass. "
                f"It was first called {first_name}."
            )
        return node

    def unit_name(self, unit: Unit) -> str:
        return (
            self.name(unit.output)
            if isinstance(unit.output, Value)
            else printable(unit.name)
        )

    @cached_property
    def place(self) -> dict[Value, int]:
        return {node: i for i, node in enumerate(self.nodes)}

    @cached_property
    def _as_used(self) -> dict[object, float]:
        """The number that each node had when it was first used."""
        numbers: dict[object, float] = {}
        for node in reversed(self.nodes):
            numbers.update(zip(node.inputs, node.operands, strict=True))
        return numbers

    def number(self, x: Value | float) -> float:
        """A node's number in the forward pass, even if its .data has changed since."""
        if not isinstance(x, Value):
            return x
        if x.op and x.op in ops.BUILT_IN:
            return x.op.evaluate(x.operands)
        return self._as_used.get(x, x.data)

    def value(self, x: Value | float) -> str:
        """That number as text. An input is written as it was given."""
        is_result = isinstance(x, Value) and x.op
        return (
            self.text.number(self.number(x))
            if is_result
            else self.text.given(self.number(x))
        )

    def change(self, node: Value) -> str:
        return (
            ""
            if node.data == self.number(node)
            else f"since changed to {self.text.given(node.data)}"
        )

    def steps(self, wrt: Iterable[Value] | None = None) -> Iterator[Edge]:
        """Where backward() would raise, so does this."""
        return (
            Edge(*step, position)
            for step, position in steps_and_positions(self.root, wrt)
        )

    @cached_property
    def edges(self) -> list[Edge]:
        return list(self.steps())

    @cached_property
    def arriving(self) -> dict[Value, list[Edge]]:
        """The edges that bring each node its gradient."""
        edges = defaultdict(list)
        for edge in self.edges:
            edges[edge.input].append(edge)
        return edges

    @cached_property
    def gradients(self) -> dict[Value, float]:
        return {self.root: 1.0} | {edge.input: edge.total for edge in self.edges}
