"""explain(): both passes as text, one aligned line a step."""

from collections.abc import Sequence
from itertools import islice

from ..arguments import positive_count
from ..derivatives import observe
from ..engine import Value
from ..formatting import number, printable
from .equations import backward_equation, forward_equation
from .names import NamedGraph, Variables

_ASCII = str.maketrans({"∂": "d", "·": "*", "×": "*", "−": "-", "²": "^2", "…": "..."})
_WIDEST_PADDING = 44  # one long cell should not push every other line off the screen


def explain(
    root: Value, names: Variables = None, *, max_lines: int = 60, ascii: bool = False
) -> str:
    """Write out the forward pass and then the chain rule, with the numbers in. No .grad changes.

    `names=locals()` names nodes after your variables. Each pass keeps the `max_lines` lines
    nearest the root. `ascii` is for terminals that lack ∂.

    >>> x = Value(3.0, label="x")
    >>> print(explain(x.relu()).splitlines()[-1])
      x.grad += ∂v1/∂x · v1.grad = [x > 0] · v1.grad = 1 × 1 = 1
    """
    graph = NamedGraph(root, names)
    max_lines = positive_count(max_lines, "max_lines")

    forward = []
    for node in graph.nodes[-max_lines:]:
        name, *sides = forward_equation(graph, node)
        sides = sides if node.op else [sides[-1], "", ""]
        forward.append([name, *(side and f"= {side}" for side in sides), _source(node)])

    backward = []
    reached = set()
    for step, position in islice(observe(root), max_lines):
        target, first, *sides = backward_equation(graph, step, position)
        total = f"(total {number(step.total)})" if step.input in reached else ""
        reached.add(step.input)
        sides = [f"= {side}" for side in sides]
        backward.append([target, f"+= {first}", *sides, total, _source(step.node)])

    edges = sum(isinstance(x, Value) for node in graph.nodes for x in node.inputs)
    lines = [
        "Forward pass",
        *_left_out(len(graph.nodes) - len(forward), "earlier nodes"),
        *_aligned(forward, ascii),
        "",
        _spelled(f"Backward pass, from {graph.name(root)}.grad = 1", ascii),
        *_aligned(backward, ascii),
        *_left_out(edges - len(backward), "more steps"),
    ]
    return "\n".join(lines)


def _source(node: Value) -> str:
    return f" # {printable(node.source)}" if node.source else ""


def _left_out(count: int, what: str) -> list[str]:
    return [f"  ... {count:,} {what} left out"] if count else []


def _spelled(text: str, ascii: bool) -> str:
    return text.translate(_ASCII).encode("ascii", "backslashreplace").decode() if ascii else text


def _aligned(rows: Sequence[Sequence[str]], ascii: bool) -> list[str]:
    rows = [[_spelled(cell, ascii) for cell in row] for row in rows]
    widths = [min(max(map(len, column)), _WIDEST_PADDING) for column in zip(*rows, strict=True)]
    padded = [[cell.ljust(w) for cell, w in zip(row, widths, strict=True) if w] for row in rows]
    return [f"  {' '.join(row)}".rstrip() for row in padded]
