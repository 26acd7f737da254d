"""A gradient as a sum over the paths from the root.

Each path adds the product of its local derivatives.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from tinygrad_nn import ops
from tinygrad_nn.engine import Value
from tinygrad_nn.tools.viz.graph.description import Edge, Graph


class Path(NamedTuple):
    """A path that ends with `edge`.

    Before that, it follows the path of that `rank` to the edge's node.
    """

    product: float
    edge: Edge | None = None
    rank: int = 0


class Paths:
    """For each node, the `most` largest of its paths along `edges`."""

    def __init__(self, graph: Graph, edges: Iterable[Edge], most: int) -> None:
        self.largest: dict[Value, list[Path]] = defaultdict(
            list, {graph.root: [Path(1.0)]}
        )
        for edge in edges:
            found = self.largest[edge.input]
            found += [
                Path(p.product * edge.local, edge, i)
                for i, p in enumerate(self.largest[edge.node])
            ]
            found.sort(key=lambda path: -abs(path.product))
            del found[most:]

    def edges(self, path: Path) -> list[Edge]:
        """From the root down."""
        found = []
        while path.edge:
            found.append(path.edge)
            path = self.largest[path.edge.node][path.rank]
        return found[::-1]


class PathCounts:
    """How many paths lead from the root to each node.

    It also says what stops those that carry nothing.
    """

    MOST_COUNTED = 10**15

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._open = {graph.root}  # some path to each of these has no factor of 0
        # For any other node, the first few edges with a slope of 0 on its paths.
        self._blocks: dict[Value, dict[Edge, None]] = defaultdict(dict)
        for edge in graph.edges:
            if edge.local and edge.node in self._open:
                self._open.add(edge.input)
            elif edge.input not in self._open:
                self._note_block(edge)

    def _note_block(self, edge: Edge) -> None:
        blocks = self._blocks[edge.input]
        if len(blocks) < 3:
            is_the_block = edge.node in self._open
            blocks |= {edge: None} if is_the_block else self._blocks[edge.node]

    @cached_property
    def count(self) -> dict[Value, int]:
        count = defaultdict(int, {self._graph.root: 1})
        for edge in self._graph.edges:
            paths = count[edge.input] + count[edge.node]
            count[edge.input] = min(self.MOST_COUNTED, paths)
        return count

    def why_zero(self, node: Value) -> str:
        """Say why a node's gradient is 0."""
        if node in self._open:
            cancel = self.count[node] > 1
            return (
                "Its paths cancel, or are too small for a float."
                if cancel
                else "The product along its path is too small for a float."
            )
        first, *others = self._blocks[node]
        too = " Its other paths are blocked too." if others else ""
        return f"{self._cause(first)}.{too}"

    def _cause(self, edge: Edge) -> str:
        graph, node = self._graph, edge.node
        name, input = graph.name(node), graph.name(edge.input)
        if node.op is ops.relu:
            return (
                f"{name} is a ReLU that is off: {input} is {graph.value(edge.input)}, "
                "not above 0, so no gradient passes"
            )
        if node.op and node.op in (ops.mul, ops.dot):
            # Its slope is its other factor.
            factor = node.op.rules[0](*node.inputs)[edge.position]
            if not isinstance(factor, Value):
                return f"{input} is multiplied by 0, so it has no effect on {name}"
            what = "a ReLU that is off" if factor.op is ops.relu else "0"
            return (
                f"{input} is multiplied by {graph.name(factor)}, which is {what}, so "
                f"it has no effect on {name}"
            )
        if node.op in (ops.maximum, ops.minimum):
            return f"{name} takes another input, not {input}"
        return f"{name} is flat here: its slope with respect to {input} is 0"
