"""The equations of the two passes, in symbols and in numbers.

Each is a list of its sides.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from functools import cache, reduce

from tinygrad_nn import ops
from tinygrad_nn.engine import Value
from tinygrad_nn.ops import Number
from tinygrad_nn.ops.notation import Call, Entry, EntryOp, Variable
from tinygrad_nn.tools.formatting import shorten
from tinygrad_nn.tools.viz.graph.description import Edge, Graph
from tinygrad_nn.tools.viz.graph.selection import Link
from tinygrad_nn.tools.viz.graph.writing import (
    Constant,
    Gradient,
    Partial,
    Rounded,
    Total,
)

WIDEST_HEADLINE = 80  # characters
MOST_EXPANDED = 14  # ops in a formula that is written out whole


class Computed(Variable):
    """Stands for a node that is no leaf, whose number was never typed."""


class Equations:
    """With `expanding`, a short formula stands in place of a name such as v1."""

    def __init__(self, graph: Graph, expanding: bool = False) -> None:
        self.graph = graph
        self._expanding = expanding
        self._uses = cache(_uses)
        # A cache round a method would make a cycle, and a large graph slow to free.
        self._slopes: dict[Value, dict[int, Number]] = {}

    def variable(self, node: Value) -> Variable:
        return Variable(self.graph.name(node), node.data)

    def _terms(self, node: Value, extra: int = 0) -> list[Number]:
        pairs = zip(node.inputs, node.operands, strict=True)
        return [
            self._term(x, n) if isinstance(x, Value) else Constant(n, extra)
            for x, n in pairs
        ]

    def _term(self, node: Value, number: float) -> Number:
        formula = self.expanded(node, self.graph.nameless) if self._expanding else None
        return self._named(node, number) if formula is None else formula

    def _named(self, node: Value, number: float) -> Variable:
        return (Computed if node.op else Variable)(self.graph.name(node), number)

    def forward(self, node: Value) -> list[Number]:
        """y = w · x = 2 · 3 = 6. A leaf has only the first side and the last."""
        result = self.graph.number(node)
        if (op := node.op) is None:
            return [self.variable(node), Constant(result)]
        numbers: list[Rounded] = []

        def with_numbers(term: Number) -> Number:  # as deep as a short formula, at most
            if isinstance(term, Call):
                return Call(term.op, [*map(with_numbers, term.arguments)])
            numbers.append(
                (Rounded if isinstance(term, Computed) else Constant)(term.number)
            )
            return numbers[-1]

        def evaluate(shown: list[float]) -> float:
            written = dict(zip(map(id, numbers), shown, strict=True))
            return _evaluate(numeric, result, written)

        numeric = with_numbers(Call(op, self._terms(node)))
        extra = self.sharpen(numbers, evaluate, result)
        return [
            self.variable(node),
            Call(op, self._terms(node, extra)),
            numeric,
            Rounded(result),
        ]

    def sharpen(
        self,
        numbers: Sequence[Rounded],
        fn: Callable[[list[float]], float],
        result: float,
    ) -> int:
        """Give the numbers enough digits to agree with the result.

        That is, `fn` of them, as written, is the result as written. With four,
        1.00012 − 1 = 0.00012 would read as 1 − 1 = 0.00012.
        """
        text, extra = self.graph.text, 0
        for extra in range(18 - text.digits):
            for number in numbers:
                number.extra = extra
            with suppress(ArithmeticError):
                found = fn([float(text.digits_of(number)) for number in numbers])
                if math.isclose(found, result, rel_tol=10.0 ** (1 - text.digits)):
                    break
        return extra

    def expanded(self, node: Value, through: Container[Value]) -> Number:
        """One short formula such as tanh(w · x + b).

        The nodes in `through` are written out.
        """
        budget = iter(range(MOST_EXPANDED))
        try:
            return self._written_out(node, self.graph.number(node), through, budget)
        except StopIteration:
            return None

    def _written_out(
        self,
        x: Value | float,
        number: float,
        through: Container[Value],
        budget: Iterator[int],
    ) -> Number:
        """Give a node's formula. It recurses as deep as the budget, at most."""
        if not isinstance(x, Value):
            return Constant(number)
        if x.op is None or x not in through:
            return self._named(x, number)
        next(budget)
        pairs = zip(x.inputs, x.operands, strict=True)
        return Call(x.op, [self._written_out(*pair, through, budget) for pair in pairs])

    def headline(self) -> list[Number]:
        """The root's formula in the leaves.

        If that is long, it is in the nearest named nodes instead.
        """
        graph, root = self.graph, self.graph.root
        choices = (
            [graph.nameless] if graph.network.rows else [graph.nodes, graph.nameless]
        )
        found = (self.expanded(root, {root, *through}) for through in choices)
        short = [
            x
            for x in found
            if x is not None and len(graph.text.write(x)) <= WIDEST_HEADLINE
        ]
        formula = short[:1] if root.op else []
        return [self.variable(root), *formula, Rounded(graph.number(root))]

    def in_a_box(self, node: Value) -> list[str]:
        """A node's formula in short lines. A long sum has a term on each."""
        if node.op is None:
            return []
        formula = f"= {self.graph.text.write(self.forward(node)[1])}"
        lines = (
            [formula] if len(formula) <= 28 else re.split(r" (?=\+ )|(?<=,) ", formula)
        )
        return [shorten(line, 48) for line in lines]

    def partial(self, edge: Edge | Link) -> Partial:
        positions = self._uses(edge.node)[edge.input]
        use = positions.index(edge.position) + 1 if len(positions) > 1 else 0
        return Partial(self.graph.name(edge.node), self.graph.name(edge.input), use)

    def slope(self, edge: Edge) -> Number:
        """∂node/∂input as a formula, or as its number where no formula gives that."""
        if edge.node not in self._slopes:
            self._slopes[edge.node] = self._slopes_of(edge.node)
        formulas = self._slopes[edge.node]
        if formulas and (edge.node.op is ops.dot or isinstance(edge.node.op, EntryOp)):
            return formulas[edge.position]
        with suppress(ArithmeticError):  # as 0 · x^(−1) at 0
            found = (
                _evaluate(formulas[edge.position], edge.local, {})
                if formulas
                else math.nan
            )
            if formulas and math.isclose(
                found, edge.local, rel_tol=1e-6, abs_tol=1e-12
            ):
                return formulas[edge.position]
        return Rounded(edge.local)

    def _slopes_of(self, node: Value) -> dict[int, Number]:
        assert node.op is not None
        terms = [x.number if isinstance(x, Constant) else x for x in self._terms(node)]
        # A built-in op's derivative is its formula, unless it declares another.
        op = node.op
        formula = op.formula or (op.derivative if op in ops.BUILT_IN else None)
        if formula is None:
            return {}
        try:
            return ops.Op(op.name, op.forward, formula).slopes(terms, terms)
        except TypeError as error:
            raise TypeError(
                f"write the formula of {node.op.name} in arithmetic and Ops: {error}"
            ) from None

    def backward(self, edge: Edge) -> list[Number]:
        """x.grad += (∂y/∂x) · y.grad = w · y.grad = 2 · 1 = 2"""
        upstream = Gradient(self.graph.name(edge.node))
        # A computed factor is rounded anyway.
        is_as_given = edge.node.op in (ops.mul, ops.dot)
        return [
            Gradient(self.graph.name(edge.input)),
            self.partial(edge) * upstream,
            product([self.slope(edge), upstream]),
            (Constant if is_as_given else Rounded)(edge.local) * Rounded(edge.upstream),
            Rounded(edge.contribution),
        ]

    def sum_of_uses(self, edge: Edge) -> list[Number]:
        """After the last use of x in a = x · x: (∂a/∂x) = 3 + 3 = 6. Else nothing."""
        node, positions = edge.node, self._uses(edge.node)[edge.input]
        if len(positions) == 1 or edge.position != positions[-1]:
            return []
        whole = Partial(self.graph.name(node), self.graph.name(edge.input))
        return [whole, *self.added(self.slopes_of_uses(edge))]

    def slopes_of_uses(self, edge: Edge) -> list[float]:
        """The local derivative for each of the node's uses of this input."""
        node = edge.node
        assert node.op is not None
        slopes = node.op.slopes(node.inputs, node.operands)
        return [slopes[i] for i in self._uses(node)[edge.input]]

    def added(
        self, numbers: Sequence[float], total: float | None = None
    ) -> list[Number]:
        """The sides `a + b + c` and their total."""
        terms, total = (
            [*map(Rounded, numbers)],
            sum(numbers) if total is None else total,
        )
        if len(terms) == 1:
            return [Rounded(total)]
        self.sharpen(terms, sum, total)
        return [Total(terms), Rounded(total)]


def product(terms: Sequence[Number]) -> Number:
    return reduce(lambda a, b: Call(ops.mul, (a, b)), terms)


def _uses(node: Value) -> dict[object, list[int]]:
    positions: dict[object, list[int]] = defaultdict(list)
    for position, x in enumerate(node.inputs):
        positions[x].append(position)
    return positions


def _evaluate(term: Number, expected: float, written: dict[int, float]) -> float:
    """A formula with an Entry, which only the library writes, is taken at its word."""
    match term:
        case Call(_, [Entry(), *_]) | Entry():
            return expected
        case Call(op, arguments):
            return op.evaluate([_evaluate(x, expected, written) for x in arguments])
    if id(term) in written:
        return written[id(term)]
    return term.number if isinstance(term, Variable | Rounded) else float(term)
