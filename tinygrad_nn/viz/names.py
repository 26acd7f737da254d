"""How nodes are named, so that words, pictures and the player agree."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from ..arguments import as_root
from ..engine import Value, forward_order
from ..formatting import number, printable, shorten
from ..ops import OPERATORS

Variables = Mapping[str, object] | None


class NamedGraph:
    """The nodes behind `root` in forward order, each with a name that no other has.

    A node goes by its label, else by the user's variable for it, else by v1, v2, ...
    """

    def __init__(self, root: Value, variables: Variables = None) -> None:
        self.root = as_root(root)
        self.nodes = forward_order(self.root)
        by_variable = dict(reversed(list(_variables(variables or {}))))  # the first name wins
        given = {node: str(node.label or by_variable.get(node, "")) for node in self.nodes}
        taken = set(given.values())
        spare = (name for i in itertools.count(1) if (name := f"v{i}") not in taken)
        uses: Counter[str] = Counter()
        self._names = {}
        for node, name in given.items():
            uses[name] += 1
            repeated = f"{name}#{uses[name]}" if uses[name] > 1 else name
            self._names[node] = repeated if name else next(spare)

    def name(self, input: Value | float) -> str:
        """A Value's name, or a constant's number."""
        if isinstance(input, Value):
            return shorten(printable(self._names[input]), 200)
        return number(input)

    def formula(self, node: Value, most: int = 5) -> str:
        """What a node computes, in names: `w * x`, `tanh(z)`."""
        return call(node, [self.name(x) for x in node.inputs[: most + 1]], most)


def _variables(variables: Mapping[str, object]) -> Iterator[tuple[Value, str]]:
    """Yield the Values that have a variable to themselves, then those in lists."""
    # Jupyter keeps past results in _, _3 and so on.
    mine = [(name, x) for name, x in variables.items() if not str(name).startswith("_")]
    yield from ((x, name) for name, x in mine if isinstance(x, Value))
    for name, xs in mine:
        if isinstance(xs, list | tuple):
            yield from ((x, f"{name}[{i}]") for i, x in enumerate(xs) if isinstance(x, Value))


def bracket(text: str) -> str:
    return f"({text})" if text.startswith("-") else text


def call(node: Value, terms: Sequence[str], most: int = 5) -> str:
    """Write a node's op applied to `terms`, or just count the inputs if there are over `most`."""
    assert node.op is not None
    name, count = printable(node.op.name), len(node.inputs)
    if name in OPERATORS and count == 2:
        return f"{bracket(terms[0])} {name} {bracket(terms[1])}"
    if name == "neg" and count == 1:
        return f"-{bracket(terms[0])}"
    if count > most:
        return f"{name}({count} inputs)"
    if name == "dot" and count % 2:
        ws, xs = ", ".join(terms[: count // 2]), ", ".join(terms[count // 2 : -1])
        return f"dot([{ws}], [{xs}], {terms[-1]})"
    return f"{name}({', '.join(terms)})"
