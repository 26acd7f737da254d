"""The worked solution for one gradient: only the chain from the root to that node."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import TypeVar

from tinygrad_nn.engine import Value
from tinygrad_nn.ops import Number
from tinygrad_nn.tools.viz.graph.description import Edge, Graph
from tinygrad_nn.tools.viz.graph.equations import Equations, product
from tinygrad_nn.tools.viz.graph.paths import Paths
from tinygrad_nn.tools.viz.graph.writing import Partial, Rounded, Total

MOST_PATHS, MOST_FACTORS = 4, 8  # beyond either, it goes node by node
MOST_WRITTEN_OUT = 4  # factors whose formulas fit on one line

T = TypeVar("T")
# The last equations, and how many came before them.
Lines = tuple[list[list[Number]], int]


class Chain:
    """The chain from the root to one node.

    If the user has named some nodes on the way, it steps over the nameless ones between
    them.
    """

    def __init__(self, graph: Graph, wrt: Value, most: int) -> None:
        self.graph, self.wrt, self._most = graph, wrt, most
        edges = list(graph.steps([wrt]))
        inner = {edge.node for edge in edges} - {graph.root}
        into, out_of = (
            Counter(edge.input for edge in edges),
            Counter(edge.node for edge in edges),
        )
        skipping = not graph.nameless.issuperset(inner)
        skipped = {
            x for x in inner & graph.nameless if skipping and into[x] == out_of[x] == 1
        }
        self.equations = Equations(graph, expanding=skipping)

        runs: dict[Value, list[Edge]] = {}  # the edges that lead to each skipped node
        self._parts: dict[Edge, list[Edge]] = {}
        for edge in edges:
            run = [*runs.get(edge.node, ()), edge]
            if edge.input in skipped and len(run) < MOST_FACTORS:
                runs[edge.input] = run
            else:
                local = math.prod(part.local for part in run)
                self._parts[run[0]._replace(input=edge.input, local=local)] = run
        self._parallel = defaultdict(list)
        for edge in self._parts:
            self._parallel[edge.node, edge.input].append(edge)
        self._uses = into
        self._totals = {graph.root: 1.0} | {edge.input: edge.total for edge in edges}

    def forward(self) -> Lines:
        on_chain = {self.wrt, *(edge.node for edge in self._parts)}
        return self._last(
            [x for x in self.graph.nodes if x in on_chain], self.equations.forward
        )

    def local_derivatives(self) -> Lines:
        return self._last(
            [*self._parts],
            lambda e: [self._partial(e), self._slope(e), Rounded(e.local)],
        )

    def _last(self, items: list[T], equation: Callable[[T], list[Number]]) -> Lines:
        return [*map(equation, items[-self._most :])], len(items) - self._most

    def gradient(self) -> Lines:
        """One equation that sums the paths, or else one for each node."""
        paths = Paths(self.graph, self._parts, MOST_PATHS + 1)
        found = [paths.edges(path) for path in paths.largest[self.wrt]]
        if len(found) > MOST_PATHS or max(map(len, found)) > MOST_FACTORS:
            return self._node_by_node()
        total = self._totals[self.wrt]
        if not found[0]:
            return [[self._whole(self.wrt), Rounded(total)]], 0
        is_short = all(len(path) <= MOST_WRITTEN_OUT for path in found)
        terms = (self._partial, self._slope) if is_short else (self._partial,)
        symbols = [
            Total([product([*map(term, path)]) for path in found]) for term in terms
        ]
        numbers = self._numbers(
            [[edge.local for edge in path] for path in found], total
        )
        products = [path.product for path in paths.largest[self.wrt]]
        return [
            [
                self._whole(self.wrt),
                *symbols,
                numbers,
                *self.equations.added(products, total),
            ]
        ], 0

    def _node_by_node(self) -> Lines:
        arriving = defaultdict(list)
        for edge in self._parts:
            arriving[edge.input].append(edge)

        def equation(node: Value) -> list[Number]:
            edges, total = arriving[node], self._totals[node]
            symbols = Total(
                [self._whole(edge.node) * self._partial(edge) for edge in edges]
            )
            numbers = self._numbers(
                [[edge.upstream, edge.local] for edge in edges], total
            )
            return [self._whole(node), symbols, numbers, Rounded(total)]

        return self._last(
            [x for x in reversed(self.graph.nodes) if x in arriving], equation
        )

    def _numbers(self, products: list[list[float]], total: float) -> Number:
        terms = [[*map(Rounded, factors)] for factors in products]

        def evaluate(numbers: list[float]) -> float:
            left = iter(numbers)
            return sum(math.prod(next(left) for _ in factors) for factors in products)

        self.equations.sharpen(
            [x for factors in terms for x in factors], evaluate, total
        )
        return Total([*map(product, terms)])

    def _whole(self, node: Value) -> Partial:
        return Partial(self.graph.name(self.graph.root), self.graph.name(node))

    def _partial(self, edge: Edge) -> Partial:
        """The partial derivative for an edge.

        One from the root is numbered too, if it would else read as the sum of all the
        paths.
        """
        parallel = self._parallel[edge.node, edge.input]
        is_partial = edge.node is self.graph.root and self._uses[edge.input] > 1
        use = parallel.index(edge) + 1 if len(parallel) > 1 or is_partial else 0
        return Partial(self.graph.name(edge.node), self.graph.name(edge.input), use)

    def _slope(self, edge: Edge) -> Number:
        slopes = [self.equations.slope(part) for part in self._parts[edge]]
        return product(
            [x for x in slopes if not (isinstance(x, float) and x == 1)] or [1.0]
        )
