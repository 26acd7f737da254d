"""A program as tables of text.

They show its lines or parts with their gradients, and a gradient's shares.
"""

from collections.abc import Iterator, Sequence

from tinygrad_nn.engine import Value
from tinygrad_nn.tools.formatting import printable, shorten, shortened_apart, size_of
from tinygrad_nn.tools.recording.program_parts import Line
from tinygrad_nn.tools.recording.variables import Array
from tinygrad_nn.tools.viz.graph.description import Graph
from tinygrad_nn.tools.viz.graph.levels import Level
from tinygrad_nn.tools.viz.graph.outline import Block, Outline
from tinygrad_nn.tools.viz.graph.selection import log_scale
from tinygrad_nn.tools.viz.graph.shares import Share, Shares
from tinygrad_nn.tools.viz.graph.writing import PRODUCT, Gradient, Rounded

MOST_ARRAYS = 8  # of one step
WIDEST_CODE = 52
WIDEST_NAME = 24
BAR = 12
Rows = list[list[str]]


def listing(level: Level, most: int) -> tuple[str, Rows]:
    """A heading, and a row for each thing made. Of too many, the last are kept."""
    graph, given = level.outline.graph, len(level.given)
    made = [level.made(block) for block in level.blocks]
    sizes = {a: _size(graph, a) for arrays in (level.given, *made) for a in arrays}
    scale = log_scale(sizes.values())
    short = shortened_apart([printable(a.heading()[0]) for a in sizes], WIDEST_NAME)

    def described(array: Array[Value]) -> list[str]:
        name, shape = array.heading()
        [first, *others] = array.items.values()
        value = f"{shape} numbers" if others else graph.value(first)
        gradient = graph.text.number(sizes[array] if others else graph.gradients[first])
        bar = "#" * round(BAR * scale(sizes[array]))
        return [
            short[printable(name)],
            value,
            f"size {gradient}" if others else gradient,
            bar,
            ", ".join(filter(None, graph.other_lines([first, *others]))),
        ]

    rows = [
        [f"{i + 1}", "(given)", *described(a), ""] for i, a in enumerate(level.given)
    ]
    if isinstance(level.block.part, Line):  # its calls have no source to show
        rows.append(_heading(level.block))
    skipped = max(0, len(level.blocks) - most)
    rows += (
        [["", f"... {skipped:,} earlier steps left out", *[""] * 6]] if skipped else []
    )
    turns, to_the_mark = list[Block](), level.outline.path_to_the_mark()
    file = ""
    for k, block in enumerate(level.blocks[skipped:], skipped):
        if block.file and block.file != file:
            rows.append(["", block.file, *[""] * 6])
            file = block.file
        rows += [_heading(turn) for turn in level.turns(block) if turn not in turns]
        turns = level.turns(block)
        what = block.title
        if isinstance(block.part, Line) and block.code:
            what = f"{'  ' * len(turns)}{block.line:<3} {_code(block.code)}"
        uses = [f"{i + 1}" for i in level.uses[k]] + [
            a.heading()[0] for a in level.reads[k]
        ]
        mark = "!" if block in to_the_mark else ""
        start, end = (
            [f"{given + k + 1}{mark}", what],
            [shorten(printable(", ".join(uses)), 40)],
        )
        for array in made[k][:MOST_ARRAYS]:
            rows.append([*start, *described(array), *end])
            start, end = ["", ""], [""]
        if more := len(made[k][MOST_ARRAYS:]):
            rows.append(["", "", f"... {more} more", *[""] * 5])
    root = graph.name(graph.root)
    heading = (
        f"What each step made, and how it moves {root} = {graph.value(graph.root)}"
    )
    if level.block.name and level.block is not level.outline.top():
        heading += f", in {level.block.title}"
    others = graph.overlay.others.name
    table = [
        ["", "step", "made", "value", "gradient", "log scale", others, "uses"],
        *rows,
    ]
    has_others = any(row[-2] for row in rows)
    return heading, [row if has_others else [*row[:-2], row[-1]] for row in table]


def _heading(block: Block) -> list[str]:
    return ["", _code(f"{block.title}: {block.code}", 2 * WIDEST_CODE), *[""] * 6]


def _code(text: str, widest: int = WIDEST_CODE) -> str:
    return shorten(" ".join(text.split()), widest)


def _size(graph: Graph, array: Array[Value]) -> float:
    return size_of([graph.gradients[x] for x in array.items.values()])


def by_use(outline: Outline, node: Value, most: int) -> tuple[str, Rows]:
    graph = outline.graph
    shares = Shares(outline, most).of(node)
    is_short = sum(1 + len(share.parts) for share in shares) <= most

    def rows(shares: Sequence[Share], indent: str) -> Iterator[list[str]]:
        for share in shares:
            working = ""
            if share.nearer is not None:
                nearer = graph.text.write(Gradient(graph.name(share.nearer)))
                factors = (Rounded(share.slope), Rounded(graph.gradients[share.nearer]))
                slope, upstream = (graph.text.write(x, PRODUCT) for x in factors)
                working = f"= {slope} · {nearer} = {slope} · {upstream}"
            yield [indent + share.title, indent + share.text, working]
            if is_short and not indent:
                yield from rows(share.parts, "  ")

    total = ["in all", graph.text.number(graph.gradients[node]), ""]
    heading = f"{graph.text.write(Gradient(graph.name(node)))}, as a share for each use"
    return heading, [*rows(shares, ""), total]
