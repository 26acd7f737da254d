"""How nodes and numbers are written, so that words, pictures and the player agree."""

import itertools
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from ..engine import Value, forward_order

Variables = Mapping[str, object] | None
INFIX = ("+", "-", "*", "/", "**")


def number(x: float) -> str:
    """Write four significant digits, so that nothing small is shown as 0."""
    if 1e4 <= abs(x) < 1e6:
        return f"{x:.0f}"
    return f"{x + 0.0:.4g}"  # adding 0.0 turns -0.0 into 0.0


def printable(text: object) -> str:
    """Spell out the characters that cannot be shown, and that XML forbids, as Python does."""
    return "".join(ascii(c)[1:-1] if _unshowable(c) else c for c in str(text))


def _unshowable(character: str) -> bool:
    category = unicodedata.category(character)
    return category in ("Cc", "Cs", "Zl", "Zp") or character in "\ufffe\uffff"


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def check_root(root: object) -> None:
    if not isinstance(root, Value):
        raise TypeError(f"expected one Value, such as a loss, got {type(root).__name__}")


class NamedGraph:
    """The nodes behind `root` in forward order, each with a name that no other has.

    A node goes by its label, else by the user's variable for it, else by v1, v2, ...
    """

    def __init__(self, root: Value, variables: Variables = None) -> None:
        check_root(root)
        self.root = root
        self.nodes = forward_order(root)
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
    if name in INFIX and count == 2:
        return f"{bracket(terms[0])} {name} {bracket(terms[1])}"
    if name == "neg" and count == 1:
        return f"-{bracket(terms[0])}"
    if count > most:
        return f"{name}({count} inputs)"
    if name == "dot" and count % 2:
        ws, xs = ", ".join(terms[: count // 2]), ", ".join(terms[count // 2 : -1])
        return f"dot([{ws}], [{xs}], {terms[-1]})"
    return f"{name}({', '.join(terms)})"
