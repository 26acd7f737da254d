"""Choose the part of a graph that a picture has room for."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from typing import NamedTuple

from ..arguments import positive_count
from ..engine import Value
from .names import NamedGraph

EDGES_PER_BOX = 6  # layout time depends on the edges more than on the boxes


class Edge(NamedTuple):
    """The edge into `node` from its input at `position`. It also stands for a constant's box."""

    node: Value
    position: int

    @property
    def input(self) -> Value | float:
        return self.node.inputs[self.position]


Box = Value | Edge


def tail(edge: Edge) -> Box:
    return edge.input if isinstance(edge.input, Value) else edge


class Selection:
    """The boxes nearest the root, or nearest `around`, and the edges between them."""

    def __init__(
        self,
        graph: NamedGraph,
        max_nodes: int,
        depth: int | None = None,
        around: Value | None = None,
    ) -> None:
        max_nodes = positive_count(max_nodes, "max_nodes")
        if depth is not None and depth < 0:
            raise ValueError(f"depth must be 0 or more, got {depth}")
        if around is not None and not any(node is around for node in graph.nodes):
            raise ValueError(f"around= must be a Value in this graph, got {around!r}")
        self.centre = graph.root if around is None else around
        reached_by = _nearest(graph, self.centre, max_nodes, depth)

        self.values = [node for node in graph.nodes if node in reached_by]
        between = [e for node in self.values for e in _edges_into(node) if tail(e) in reached_by]
        kept = {edge for edge in reached_by.values() if edge}  # these hold the picture together
        for edge in reversed(between):
            if len(kept) < EDGES_PER_BOX * max_nodes:
                kept.add(edge)
        self.edges = [edge for edge in between if edge in kept]
        self.inputs_shown = Counter(edge.node for edge in self.edges)
        self.constants = [edge for edge in self.edges if tail(edge) is edge]
        self.ids = {box: f"n{i}" for i, box in enumerate([*self.values, *self.constants])}

        constants = sum(not isinstance(x, Value) for node in graph.nodes for x in node.inputs)
        hidden = len(graph.nodes) + constants - len(self.ids)
        notes = []
        if hidden:
            notes.append(
                f"Showing the {len(self.ids):,} boxes nearest {graph.name(self.centre)}; "
                f"{hidden:,} more are hidden."
            )
        if len(between) > len(kept):
            notes.append(f"{len(between) - len(kept):,} edges between these boxes are hidden.")
        self.note = " ".join(notes)

    def layout_options(self) -> dict[str, str]:
        """Graphviz's settings for this part."""
        fan_in = max(self.inputs_shown.values(), default=0)  # a wide fan needs room to open
        options = {"nodesep": "0.25", "ranksep": f"{min(0.1 + 0.18 * max(fan_in, 2), 4):.2f}"}
        column: dict[Box, int] = defaultdict(int)  # counted back from the root
        for edge in reversed(self.edges):
            column[tail(edge)] = max(column[tail(edge)], column[edge.node] + 1)
        if sum(column[tail(edge)] - column[edge.node] for edge in self.edges) > 1500:
            # Curved edges and the fewest crossings would take minutes.
            options.update(splines="line", mclimit="0.1", nslimit="0.2")
        return options


def _edges_into(node: Value) -> Iterator[Edge]:
    return (Edge(node, position) for position in range(len(node.inputs)))


def _nearest(
    graph: NamedGraph, centre: Value, limit: int, depth: int | None
) -> dict[Box, Edge | None]:
    """Search breadth first from `centre`. Map each box found to the edge that led to it."""
    edges_out: dict[Box, list[Edge]] = defaultdict(list)
    if centre is not graph.root:
        for node in graph.nodes:
            for edge in _edges_into(node):
                edges_out[tail(edge)].append(edge)
    reached_by: dict[Box, Edge | None] = {centre: None}
    queue = deque([(centre, 0)])
    while queue:
        node, distance = queue.popleft()
        if depth is not None and distance >= depth:
            break
        neighbours = [(tail(edge), edge) for edge in _edges_into(node)]
        for box, edge in neighbours + [(edge.node, edge) for edge in edges_out[node]]:
            if len(reached_by) == limit:
                return reached_by
            if box not in reached_by:
                reached_by[box] = edge
                if isinstance(box, Value):
                    queue.append((box, distance + 1))
    return reached_by
