"""Choose the part of a graph that a view has room for."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import NamedTuple, TypeVar

from tinygrad_nn import ops
from tinygrad_nn.arguments import positive_count
from tinygrad_nn.engine import Value
from tinygrad_nn.tools.formatting import counted
from tinygrad_nn.tools.viz.graph.description import Graph
from tinygrad_nn.tools.viz.graph.network import Column, Unit

T = TypeVar("T")
EDGES_PER_BOX = 6  # Graphviz's time depends on the edges more than on the boxes


class Link(NamedTuple):
    """The edge into `node` from its input at `position`."""

    node: Value
    input: Value
    position: int


def links_into(node: Value) -> list[Link]:
    """In the order of the node's formula: each of a dot's weights, then its input."""
    positions: Sequence[int] = range(len(node.inputs))
    if node.op is ops.dot:
        weights, inputs, bias = ops.split_dot(positions)
        positions = [*chain.from_iterable(zip(weights, inputs, strict=True)), bias]
    return [
        Link(node, x, i) for i in positions if isinstance(x := node.inputs[i], Value)
    ]


class Boxes:
    """The nodes nearest the root, or nearest `around`, and the edges between them."""

    def __init__(
        self,
        graph: Graph,
        max_nodes: int,
        depth: int | None = None,
        around: Value | None = None,
        within: Sequence[Value] = (),
        way_to_others: str = "pass max_nodes= or around=",
    ) -> None:
        """`within` keeps to those nodes and their inputs."""
        max_nodes = positive_count(max_nodes, "max_nodes")
        if depth is not None and depth < 0:
            raise ValueError(f"depth must be 0 or more, got {depth}")
        own = within or graph.nodes
        self.centre = own[-1] if around is None else around
        self.own = set(own)
        reached_by = self._nearest(own, max_nodes, depth)

        self.nodes = sorted(reached_by, key=graph.place.__getitem__)
        self.ops = [node for node in self.nodes if node.op and node in self.own]
        between = [
            e for node in self.ops for e in links_into(node) if e.input in reached_by
        ]
        # These links hold the picture together.
        kept = {link for link in reached_by.values() if link}
        for link in reversed(between):
            if len(kept) < EDGES_PER_BOX * max_nodes:
                kept.add(link)
        self.links = [link for link in between if link in kept]
        self._shown = Counter(link.node for link in self.links)

        notes = []
        if hidden := len(self.own.difference(self.nodes)):
            notes.append(
                f"Showing the {len(self.nodes):,} boxes nearest "
                f"{graph.name(self.centre)}; {hidden:,} more are hidden. "
                f"To see them, {way_to_others}."
            )
        if len(between) > len(kept):
            notes.append(
                f"{len(between) - len(kept):,} edges between these boxes are hidden."
            )
        self.note = " ".join(notes)

    def cut_at(self, node: Value) -> str:
        hidden = len(links_into(node)) - self._shown[node] if node in self.own else 0
        return f"{counted(hidden, 'input')} hidden" if hidden else ""

    def layout_options(self) -> dict[str, str]:
        """Graphviz's settings for this part."""
        fan_in = max(self._shown.values(), default=0)  # a wide fan needs room to open
        options = {
            "nodesep": "0.25",
            "ranksep": f"{min(0.1 + 0.18 * max(fan_in, 2), 4):.2f}",
        }
        column: dict[Value, int] = defaultdict(int)  # counted back from the root
        for link in reversed(self.links):
            column[link.input] = max(column[link.input], column[link.node] + 1)
        if sum(column[link.input] - column[link.node] for link in self.links) > 1500:
            # Curved edges and the fewest crossings would take minutes.
            options.update(splines="line", mclimit="0.1", nslimit="0.2")
        return options

    def _nearest(
        self, nodes: Sequence[Value], limit: int, depth: int | None
    ) -> dict[Value, Link | None]:
        """Search breadth first from the centre.

        Map each node found to the edge that led to it.
        """
        links_out: dict[Value, list[Link]] = defaultdict(list)
        if self.centre is not nodes[-1]:
            for node in nodes:
                for each in links_into(node):
                    links_out[each.input].append(each)
        reached_by: dict[Value, Link | None] = {}
        # A part may have several results, which share nothing.
        for start in chain([self.centre], reversed(nodes) if depth is None else ()):
            queue = deque[tuple[Value, Link | None, int]]([(start, None, 0)])
            while queue:
                node, link, distance = queue.popleft()
                if len(reached_by) == limit:
                    return reached_by
                if node not in reached_by:
                    reached_by[node] = link
                    if distance != depth:
                        inward = links_into(node) if node in self.own else []
                        queue += [(each.input, each, distance + 1) for each in inward]
                        queue += [
                            (each.node, each, distance + 1) for each in links_out[node]
                        ]
        return reached_by


class Circles:
    """A chain's figure, cut at whole neurons and layers to `max_nodes` circles."""

    def __init__(
        self,
        columns: list[Column],
        max_nodes: int,
        tallest: int,
        around: Value | None = None,
    ) -> None:
        max_nodes = positive_count(max_nodes, "max_nodes")
        wanted = {
            u
            for c in columns
            for u in c.units
            if any(x is around for x in (u.output, *u.sums, *u.weights))
        }
        wanted |= {
            u.sources[i] for u in wanted for i, w in enumerate(u.weights) if w is around
        }
        room = max(2, max_nodes // 3)  # columns; fewer than three circles is no layer
        centre = next(
            (k for k, c in enumerate(columns) if wanted & set(c.units)), len(columns)
        )
        start = max(0, min(centre - room // 2, len(columns) - room))
        self.columns = columns[start : start + room]
        while (
            tallest > 3
            and sum(min(tallest, len(c.units)) for c in self.columns) > max_nodes
        ):
            tallest -= 1
        self.shown = {c: shortened(c.units, tallest, wanted) for c in self.columns}
        self.units = [unit for units in self.shown.values() for unit in units if unit]
        cuts = [(start, "before"), (len(columns) - start - len(self.columns), "after")]
        notes = [f"{n:,} columns {side} these are left out." for n, side in cuts if n]
        if notes or any(None in units for units in self.shown.values()):
            notes.append(
                "To see a neuron that is left out, pass around= one of its weights."
            )
        self.note = " ".join(notes)

    def more(self, column: Column) -> int:
        return len(column.units) - sum(map(bool, self.shown[column]))

    def links(self) -> list[tuple[Unit, Unit, Value | None]]:
        """The lines between the circles, each with its weight if it has one."""
        unit_of: dict[object, Unit] = {
            x: u for u in self.units for x in (*u.members, u.output)
        }
        shown, found = set(self.units), list[tuple[Unit, Unit, Value | None]]()
        for unit in self.units:
            found += [
                (s, unit, w)
                for s, w in zip(unit.sources, unit.weights, strict=True)
                if s in shown
            ]
            others = [
                x
                for node in unit.members
                if node not in unit.sums
                for x in node.inputs
                if isinstance(x, Value)
            ]
            found += [
                (s, unit, None)
                for s in dict.fromkeys(map(unit_of.get, others))
                if s and s is not unit
            ]
        return found


def shortened(units: list[T], most: int, wanted: set[T]) -> list[T | None]:
    """A column's two ends, with None where the rest is left out."""
    if len(units) <= most:
        return list(units)
    end = max(1, (most - 1) // 2)
    return [
        *units[:end],
        *(u for u in units[end:-end] if u in wanted),
        None,
        *units[-end:],
    ]


def log_scale(numbers: Iterable[float]) -> Callable[[float], float]:
    """Place sizes from 0 to 1 by their logarithms.

    That way a tiny gradient can be told from a small one.
    """
    exponents = [math.log10(abs(x)) for x in numbers if x] or [0.0]
    top, span = max(exponents), min(12, max(3, max(exponents) - min(exponents) + 1))
    return lambda x: max(0.0, 1 + (math.log10(abs(x)) - top) / span) if x else 0.0
