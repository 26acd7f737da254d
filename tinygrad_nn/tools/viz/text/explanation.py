"""explain(): both passes, or the chain to one node, as aligned text and as LaTeX."""

import sys
import textwrap
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from tinygrad_nn.arguments import positive_count
from tinygrad_nn.engine import Value
from tinygrad_nn.ops import Number
from tinygrad_nn.tools.formatting import printable
from tinygrad_nn.tools.overlay import Overlay
from tinygrad_nn.tools.viz.graph.description import Graph
from tinygrad_nn.tools.viz.graph.equations import Equations
from tinygrad_nn.tools.viz.graph.levels import Level
from tinygrad_nn.tools.viz.graph.marked_step import marked_step
from tinygrad_nn.tools.viz.graph.names import Variables
from tinygrad_nn.tools.viz.graph.outline import Outline
from tinygrad_nn.tools.viz.graph.paths import PathCounts
from tinygrad_nn.tools.viz.graph.writing import QUOTIENT, Gradient, Total, Writer
from tinygrad_nn.tools.viz.text.chain import MOST_PATHS, Chain, Lines
from tinygrad_nn.tools.viz.text.latex import Latex, LatexWriter
from tinygrad_nn.tools.viz.text.listing import Rows, by_use, listing

_ASCII = str.maketrans(
    {"∂": "d", "·": "*", "−": "-", "…": "...", "π": "pi", "×": "x", "›": ">"}
)
_WIDEST_PADDING = 60  # one long cell should not push every other line off the screen
_WIDEST = 80  # characters of plain text; a longer equation or sum takes several lines


class Explanation(str):
    """Text that shows as it prints, also at the end of a notebook's cell."""

    latex: Latex
    __repr__ = str.__str__


class Equation(NamedTuple):
    sides: list[Number]
    sign: str = "="
    note: str = ""
    source: str | None = None


class Section(NamedTuple):
    heading: str
    lines: list[Equation]
    left_out: str
    stacked: bool = False  # each side on a line of its own


def explain(
    root: object,
    names: Variables = None,
    *,
    wrt: object = None,
    fold: bool = True,
    open: str | None = None,
    digits: int = 4,
    max_lines: int = 60,
    ascii: bool | None = None,
) -> Explanation:
    """Write out the forward pass and then the chain rule, with the numbers in.

    No .grad changes. `names=locals()` names nodes after your variables. `wrt=w` keeps
    only the chain from the root to `w`. Each part keeps `max_lines` lines. `ascii`
    writes d for ∂, and so on; by default it does so where print() could not show them.

    A model or a tracked program gets a row for each part, unless `fold` is off. `open`
    names one to look into.

    >>> x = Value(3.0, label="x")
    >>> print(explain(x.relu()).splitlines()[-1])
      x.grad += ∂v1/∂x · v1.grad = [x > 0] · v1.grad = 1 · 1 = 1
    """
    graph, most = (
        Graph(root, names, digits, fold=fold),
        positive_count(max_lines, "max_lines"),
    )
    ascii = needs_ascii() if ascii is None else ascii
    node, rows, nodes = graph.find(wrt, "wrt"), len(graph.network.rows), graph.nodes
    is_folded = fold and (
        graph.is_program or open is not None or (rows and graph.nodes[most:])
    )
    if is_folded and node is None:
        outline = Outline(graph)
        block = outline.inside(outline.find(open)) if open else None
        if block is None or block.children:
            return _table(*listing(Level(outline, block), most), graph, ascii)
        nodes = outline.nodes_of(block)
    if is_folded and node is not None:
        is_shared = len(graph.arriving[node]) > 1
        if is_shared or (rows != 1 and PathCounts(graph).count[node] > MOST_PATHS):
            return _table(*by_use(Outline(graph), node, most), graph, ascii)
    sections = (
        _both_passes(graph, nodes, most)
        if node is None
        else _chain(Chain(graph, node, most))
    )
    parts = [_as_text(section, graph.text, ascii) for section in sections]
    paragraphs = _overlay_paragraphs(graph, graph.notes, ascii)
    explanation = Explanation("\n\n".join([*parts, *paragraphs]))
    explanation.latex = _with_notes([_as_latex(s, graph.text) for s in sections], graph)
    return explanation


def _table(heading: str, rows: Rows, graph: Graph, ascii: bool) -> Explanation:
    spaced = [[f"{spelled(cell, ascii)} " for cell in row] for row in rows]
    table = "\n".join([spelled(heading, ascii), *_aligned(spaced)])
    explanation = Explanation(
        "\n\n".join([table, *_overlay_paragraphs(graph, graph.remarks(), ascii)])
    )
    word = LatexWriter(1).function
    lines = [" & ".join(word(spelled(cell, True)) for cell in row) for row in rows]
    columns = "l" * len(rows[0])
    body = " \\\\\n".join(lines)
    array = f"\\[\\begin{{array}}{{{columns}}}\n{body}\n\\end{{array}}\\]"
    explanation.latex = _with_notes([array], graph)
    return explanation


def _with_notes(displays: list[str], graph: Graph) -> Latex:
    """Give the displays, and under them the graph's notes, in lines that fit a page."""
    word = LatexWriter(1).function
    lines = [line for note in graph.notes for line in textwrap.wrap(note, _WIDEST)]
    if lines:
        body = " \\\\\n".join(word(spelled(line, True)) for line in lines)
        displays = [*displays, f"\\[\\begin{{array}}{{l}}\n{body}\n\\end{{array}}\\]"]
    return Latex("\n".join(displays))


def overlay_in_words(overlay: Overlay, digits: int, ascii: bool) -> list[str]:
    """Give an overlay's mark or remarks, for a command that wrote a view to a file."""
    plain = [remark for remark in overlay.remarks if isinstance(remark, str)]
    if not overlay.mark and plain == overlay.remarks:  # then no node needs its name
        return plain
    graph = Graph(overlay, digits=digits)
    return _overlay_paragraphs(graph, graph.overlay_remarks(), ascii)


def needs_ascii() -> bool:
    """Say whether print() could not show such signs as ∂."""
    return (
        not (getattr(sys.stdout, "encoding", None) or "utf-8").lower().startswith("utf")
    )


def _overlay_paragraphs(graph: Graph, remarks: list[str], ascii: bool) -> list[str]:
    """Paragraphs that come last, since a terminal shows the end of a long text."""
    paragraphs = ["\n".join(remarks)]
    if marked := marked_step(graph):
        heading, op, *words = marked.lines()
        wrapped = [
            textwrap.fill(x, 88, initial_indent="  ", subsequent_indent="  ")
            for x in words
        ]
        example = textwrap.indent(marked.example, " " * 4)
        paragraphs.append(
            "\n".join(filter(None, [heading, f"  {op}", *wrapped, example]))
        )
    return [spelled(paragraph, ascii) for paragraph in paragraphs if paragraph]


def _both_passes(graph: Graph, nodes: list[Value], most: int) -> list[Section]:
    equations, text, own = Equations(graph), graph.text, set(nodes)
    forward = [
        Equation(
            equations.forward(node), "=", _about_its_value(graph, node), node.source
        )
        for node in nodes[-most:]
    ]
    backward, reached = [], set()
    for edge in islice((edge for edge in graph.steps() if edge.node in own), most):
        notes = [" = ".join(map(text.write, equations.sum_of_uses(edge)))]
        if edge.input in reached or edge.total != edge.contribution:
            notes.append(f"total {text.number(edge.total)}")
        _, other_grad = graph.other_lines([edge.input])
        if other_grad and edge == graph.arriving[edge.input][-1]:
            notes.append(other_grad)
        reached.add(edge.input)
        backward.append(
            Equation(
                equations.backward(edge),
                "+=",
                "; ".join(filter(None, notes)),
                edge.node.source,
            )
        )
    edges = sum(isinstance(x, Value) for node in nodes for x in node.inputs)
    seed = text.write(Gradient(graph.name(graph.root)))
    return [
        Section("Forward pass", forward, _left_out(len(nodes) - most, "earlier nodes")),
        Section(
            f"Backward pass, from {seed} = 1",
            backward,
            _left_out(edges - most, "more steps"),
        ),
    ]


def _about_its_value(graph: Graph, node: Value) -> str:
    other_data, _ = graph.other_lines([node])
    return other_data or graph.change(node)


def _chain(chain: Chain) -> list[Section]:
    def section(heading: str, part: Lines, may_stack: bool = False) -> Section:
        lines, cut = [*map(Equation, part[0])], _left_out(part[1], "earlier lines")
        return Section(heading, lines, cut, stacked=may_stack and len(lines) == 1)

    sections = [
        section("Forward pass", chain.forward()),
        section("Local derivatives", chain.local_derivatives()),
        section("Chain rule", chain.gradient(), may_stack=True),
    ]
    return [each for each in sections if each.lines]


def _left_out(count: int, what: str) -> str:
    return f"... {count:,} {what} left out" if count > 0 else ""


def _as_text(section: Section, text: Writer, ascii: bool) -> str:
    rows = []
    for sides, sign, note, source in section.lines:
        left, *rest = text.sides(sides, sign)
        rest += [""] * (max(len(line.sides) for line in section.lines) - len(sides))
        if section.stacked:
            rows += [
                ["" if i else left, row]
                for i, row in enumerate(_stacked(sides, rest, text, text))
            ]
        else:
            rows.append(
                [
                    left,
                    *rest,
                    note and f"({note})",
                    f" # {printable(source)}" if source else "",
                ]
            )
    lines = _aligned([[spelled(cell, ascii) for cell in row] for row in rows])
    cut = [f"  {section.left_out}"] if section.left_out else []
    lines = cut + lines if "earlier" in section.left_out else lines + cut
    return "\n".join([spelled(section.heading, ascii), *lines])


def _stacked(
    sides: list[Number], written: list[str], writer: Writer, text: Writer
) -> list[str]:
    """A line for each side after the first, and for each term of a long sum."""
    lines = []
    for side, line in zip(sides[1:], written, strict=False):
        if isinstance(side, Total) and len(text.write(side)) > _WIDEST:
            first, *others = writer.ends(side.terms, QUOTIENT)
            lines += [f"= {first}", *(f"{writer.INDENT}+ {term}" for term in others)]
        elif line:
            lines.append(line)
    return lines


def spelled(text: str, ascii: bool) -> str:
    """Give the text as it is or, with `ascii`, with signs such as ∂ spelled out."""
    return (
        text.translate(_ASCII).encode("ascii", "backslashreplace").decode()
        if ascii
        else text
    )


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [
        min(max(map(len, column)), _WIDEST_PADDING)
        for column in zip(*rows, strict=True)
    ]
    padded = [
        [cell.ljust(w) for cell, w in zip(row, widths, strict=True) if w]
        for row in rows
    ]
    return [f"  {' '.join(row)}".rstrip() for row in padded]


def _as_latex(section: Section, text: Writer) -> str:
    writer = LatexWriter(text.digits)
    rows = [rf"& \textbf{{{section.heading.partition(',')[0]}}}"]
    for sides, sign, _, _ in section.lines:
        left, *rest = writer.sides(sides, r"\mathrel{+}=" if sign == "+=" else sign)
        is_short = len(" ".join(text.sides(sides))) <= _WIDEST and not section.stacked
        rest = [" ".join(rest)] if is_short else _stacked(sides, rest, writer, text)
        rows.append(f"{left} &" + " \\\\\n  &".join(rest))
    if section.left_out:
        rows.append(rf"& \text{{{section.left_out}}}")
    return "\\begin{align*}\n" + " \\\\\n".join(rows) + "\n\\end{align*}"
