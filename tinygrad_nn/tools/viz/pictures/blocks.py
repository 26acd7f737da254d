"""A program as a picture, from top to bottom, with a box for each line or part."""

from collections import Counter

from tinygrad_nn.engine import Value
from tinygrad_nn.tools.formatting import shorten, size_of
from tinygrad_nn.tools.recording.program_parts import Line
from tinygrad_nn.tools.recording.variables import Array
from tinygrad_nn.tools.viz.graph.levels import Level
from tinygrad_nn.tools.viz.graph.outline import Block
from tinygrad_nn.tools.viz.graph.selection import log_scale
from tinygrad_nn.tools.viz.pictures.annotations import Annotations
from tinygrad_nn.tools.viz.pictures.rendering import Picture, blank_picture
from tinygrad_nn.tools.viz.pictures.style import (
    FAINT_INK,
    LEAF,
    MARKED_STEP,
    NEUTRAL,
    RESULT,
    escape,
    key_line,
    stacked,
    styled,
)

MOST_ARRAYS, WIDEST = 3, 64
FRAME = {"style": "rounded", "color": NEUTRAL, "labeljust": "l"}


def draw_parts(
    level: Level, annotations: Annotations, max_nodes: int, which: str
) -> Picture:
    """An arrow's width is the size of the gradient that flows back along it."""
    picture = blank_picture(rankdir="TB", ranksep="0.32", nodesep="0.3")
    picture.node_attr.update(shape="box", margin="0.12,0.05")
    picture.edge_attr.update(arrowsize="0.6", color=FAINT_INK)
    for i, array in enumerate(level.given):
        lines = [
            styled(array.heading()[0], size=14, bold=True),
            _numbers(annotations, array, False),
            *annotations.other_lines([*array.items.values()]),
        ]
        is_leaves = not any(x.op for x in array.items.values())
        picture.node(f"n{i}", stacked(*lines), **(LEAF if is_leaves else RESULT))

    given, first = len(level.given), max(0, len(level.blocks) - max_nodes)
    names, to_the_mark = _much_read(level), level.outline.path_to_the_mark()
    frames: list[Block] = []  # the opened parts and turns that the last box was in
    for k, block in enumerate(level.blocks[first:], first):
        around = block.path[len(level.block.path) : -1]
        around = [
            b for b in around if len(b.children) > 1 and (b.runs > 1 or not b.code)
        ]
        while frames != around[: len(frames)]:
            frames.pop()
            picture.body.append("}\n")
        for outer in around[len(frames) :]:
            frames.append(outer)
            picture.body.append(f"subgraph cluster{k}_{len(frames)} {{\n")
            picture.attr(label=stacked(styled(outer.title, FAINT_INK, 13)), **FRAME)
        tooltip = escape(f"{block.title}: {level.outline.summary(block)}", tooltip=True)
        reads = [names[i] for i in level.uses[k] if i in names]
        reads += [array.heading()[0] for array in level.reads[k]]
        label = stacked(*_label(level, block, annotations, frames, reads))
        style = RESULT | (MARKED_STEP if block in to_the_mark else {})
        picture.node(f"n{given + k}", label, tooltip=tooltip, **style)
    picture.body += ["}\n"] * len(frames)
    # Keep a loop's turns in one column, in their order.
    if any(map(level.turns, level.blocks)):
        for i in range(given + first + 1, given + len(level.blocks)):
            picture.edge(f"n{i - 1}", f"n{i}", style="invis", weight="100")

    flows = {
        (source, given + k): _flow(level, source, level.blocks[k], annotations)
        for k in range(first, len(level.blocks))
        for source in level.uses[k]
        if source not in names and not given <= source < given + first
    }
    scale = log_scale(flows.values())
    for (source, target), flow in flows.items():
        picture.edge(
            f"n{source}", f"n{target}", penwidth=f"{0.6 + 2.6 * scale(flow):.2f}"
        )
    key = "a wider arrow carries more gradient back, on a log scale"
    notes = [
        key_line(
            "",
            key if annotations.differentiated else "gradients appear after backward()",
        )
    ]
    if first:
        notes.append(
            styled(f"{first:,} earlier boxes are left out: pass max_nodes=.", bold=True)
        )
    picture.attr(
        label=stacked(
            " ", which and styled(which), *notes, *annotations.overlay_lines()
        )
    )
    return picture


def _much_read(level: Level) -> dict[int, str]:
    """Name the leaves that many boxes take, such as weights.

    Their arrows would hide the rest.
    """
    counts, given, names = (
        Counter(i for uses in level.uses for i in uses),
        len(level.given),
        {},
    )
    for i in (i for i, count in counts.items() if count > 2):
        arrays = [level.given[i]] if i < given else level.made(level.blocks[i - given])
        if not any(x.op for array in arrays for x in array.items.values()):
            names[i] = (
                level.blocks[i - given].title if arrays[1:] else arrays[0].heading()[0]
            )
    return names


def _label(
    level: Level,
    block: Block,
    annotations: Annotations,
    frames: list[Block],
    reads: list[str],
) -> list[str]:
    made = level.made(block)
    unframed = [turn for turn in level.turns(block) if turn not in frames]
    title = block.title + "".join(f", turn {turn.number}" for turn in unframed)
    lines = [styled(title, size=14, bold=True)]
    if isinstance(block.part, Line):
        lines += [
            styled(shorten(line.strip(), WIDEST), size=13)
            for line in block.code.split("\n")[:3]
        ]
    elif block.stop - block.start == 1:
        formula = annotations.equations.in_a_box(level.outline.nodes[block.start])
        lines += map(styled, formula if len(formula) <= 2 else [])
    for array in made[:MOST_ARRAYS]:
        lines += [
            _numbers(annotations, array),
            *annotations.other_lines([*array.items.values()]),
        ]
    if more := len(made[MOST_ARRAYS:]):
        lines.append(styled(f"and {more} more", FAINT_INK))
    if reads:
        lines.append(styled(f"reads {shorten(', '.join(reads), WIDEST)}", FAINT_INK))
    return lines


def _numbers(
    annotations: Annotations, array: Array[Value], is_named: bool = True
) -> str:
    graph, (name, shape) = annotations.graph, array.heading()
    first, *others = nodes = list(array.items.values())
    name = shorten(name, 30) if is_named else ""
    if not others:
        value = (
            f"{name} = {graph.value(first)}" if name else f"data {graph.value(first)}"
        )
        return styled(f"{value},  ") + annotations.gradient(first)[0]
    size = (
        graph.text.number(size_of([*map(annotations.shown, nodes)]))
        if annotations.differentiated
        else "–"
    )
    return styled(f"{name}{': ' if name else ''}{shape} numbers,  grad size {size}")


def _flow(level: Level, source: int, block: Block, annotations: Annotations) -> float:
    if source < len(level.given):
        sent = set(level.given[source].items.values())
    else:
        sent = set(level.outline.nodes_of(level.blocks[source - len(level.given)]))
    totals = dict.fromkeys(sent.intersection(block.inputs), 0.0)
    for node in level.outline.nodes_of(block):
        for position, x in enumerate(node.inputs):
            if x in totals:
                totals[x] += annotations.flows.get((node, position), 0.0)
    return size_of(list(totals.values()))
