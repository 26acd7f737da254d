"""The computation graph as a picture, with a box for each Value."""

import math

from tinygrad_nn.engine import Value
from tinygrad_nn.tools.formatting import shorten
from tinygrad_nn.tools.viz.graph.selection import Boxes, log_scale
from tinygrad_nn.tools.viz.pictures.annotations import Annotations
from tinygrad_nn.tools.viz.pictures.rendering import Picture, blank_picture
from tinygrad_nn.tools.viz.pictures.style import (
    ACTIVE,
    ACTIVE_FILL,
    FAINT_INK,
    LEAF,
    MARKED,
    MARKED_STEP,
    RESULT,
    escape,
    sign_colour,
    stacked,
    styled,
)

MOST_LABELLED_EDGES = 40
CHARACTER = 7.2  # points; no narrower than Helvetica's digits at size 12


def draw_boxes(boxes: Boxes, annotations: Annotations) -> Picture:
    picture = blank_picture(ordering="in", **boxes.layout_options())
    picture.node_attr.update(shape="box", margin="0.1,0.05")
    picture.edge_attr.update(arrowsize="0.7")
    ids = {node: f"n{i}" for i, node in enumerate(boxes.nodes)}
    for node, name in ids.items():
        style = (RESULT if node.op else LEAF) | {
            "penwidth": "2.2" if node is boxes.centre else "1"
        }
        if annotations.active and node is annotations.active.input:
            style |= {"color": ACTIVE, "fillcolor": ACTIVE_FILL}
        if annotations.is_marked(node):
            style |= MARKED_STEP
        tooltip = escape(_tooltip(annotations, node), tooltip=True)
        picture.node(name, _label(boxes, annotations, node), tooltip=tooltip, **style)
    if annotations.answers:
        _add_edges(picture, boxes, annotations, ids)
    else:
        picture.edge_attr.update(color=FAINT_INK)
        picture.edges((ids[link.input], ids[link.node]) for link in boxes.links)
    lines, width = annotations.caption() if boxes.links else ([], 0)
    lines += annotations.overlay_lines()
    if lines or boxes.note:
        picture.attr(
            label=stacked(
                " ",
                *lines,
                boxes.note and styled(boxes.note, size=14, bold=True),
                width=width,
            )
        )
    return picture


def _label(boxes: Boxes, annotations: Annotations, node: Value) -> str:
    graph = annotations.graph
    notes = [
        styled(note, FAINT_INK, 10)
        for note in (graph.change(node), boxes.cut_at(node))
        if note
    ]
    # A slide leaves room for any gradient, so that all its steps have one layout.
    room = 0 if annotations.step is None else CHARACTER * (12 + graph.text.digits)
    return stacked(
        styled(graph.name(node), size=14, bold=True),
        *map(styled, annotations.equations.in_a_box(node) if node in boxes.own else []),
        styled(f"data {graph.value(node)}"),
        *annotations.gradient(node),
        *annotations.other_lines([node]),
        *notes,
        width=room,
    )


def _tooltip(annotations: Annotations, node: Value) -> str:
    graph = annotations.graph
    source = f", made at {shorten(node.source, 400)}" if node.source else ""
    formula = (
        graph.text.sides(annotations.equations.forward(node))[1] + " "
        if node.op
        else ""
    )
    return f"{graph.name(node)} {formula}= {graph.number(node)!r}{source}"


def _add_edges(
    picture: Picture, boxes: Boxes, annotations: Annotations, ids: dict[Value, str]
) -> None:
    text, flows = annotations.graph.text, annotations.flows
    slopes = {node: _slopes(node) for node in boxes.ops}
    every_flow = annotations.graph.edges if annotations.step is not None else ()
    shown = [flows.get((link.node, link.position), 0.0) for link in boxes.links]
    scale = log_scale([*shown, *(edge.contribution for edge in every_flow)])
    for link in boxes.links:
        flow, slope = (
            flows.get((link.node, link.position)),
            slopes[link.node][link.position],
        )
        width = 0.9 + 2.9 * scale(flow or 0) ** 2
        active = annotations.is_active(link.node, link.position)
        style = {
            "color": ACTIVE if active else sign_colour(flow or 0),
            "penwidth": f"{width:.2f}",
        }
        if annotations.is_marked(link.node, link.input):
            style = {"color": MARKED, "penwidth": "4", "style": "dashed"}
        partial = text.write(annotations.equations.partial(link))
        equals = f"= {text.number(slope)}" if math.isfinite(slope) else "is undefined"
        revealed = annotations.step is None or flow is not None
        if revealed:
            style["tooltip"] = escape(f"{partial} {equals}", tooltip=True)
        if len(boxes.links) <= MOST_LABELLED_EDGES:
            lines = [
                styled(line if revealed else "", ACTIVE if active else FAINT_INK, 11)
                for line in (partial, equals)
            ]
            room = (
                0
                if annotations.step is None
                else CHARACTER * max(len(partial), len(equals))
            )
            style["label"] = stacked(*lines, width=room)
        picture.edge(ids[link.input], ids[link.node], **style)


def _slopes(node: Value) -> dict[int, float]:
    """The local derivatives on the edges into `node`; NaN where its rule raises."""
    try:
        return node.op.slopes(node.inputs, node.operands) if node.op else {}
    except (ArithmeticError, ValueError):
        return dict.fromkeys(range(len(node.inputs)), math.nan)
