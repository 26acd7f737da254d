"""draw(): the computation graph, with a box for each Value."""

import math

from ..engine import Value
from ..formatting import number, shorten
from .names import NamedGraph, Variables
from .picture import (
    FAINT_INK,
    LEAF,
    NEUTRAL,
    Picture,
    blank_picture,
    escape,
    key_line,
    sign_colour,
    stacked,
    styled,
)
from .selection import Edge, Selection, tail

MOST_LABELLED_EDGES = 40

RESULT = {"style": "filled,rounded", "fillcolor": "#f1f5fa", "color": "#7f90a6"}
CONSTANT = {"style": "dashed", "color": NEUTRAL, "height": "0.3", "width": "0.4"}


def draw(
    root: Value,
    names: Variables = None,
    *,
    max_nodes: int = 500,
    depth: int | None = None,
    around: Value | None = None,
) -> Picture:
    """Draw the graph behind `root`, with the gradients that backward() left in it.

    `names=locals()` names nodes after your variables. A large graph is cut to the `max_nodes`
    boxes nearest the root, or nearest the node `around`, at most `depth` edges away.

    >>> x = Value(3.0, label="x")
    >>> b"<svg" in draw(x * x).pipe(format="svg")
    True
    """
    graph = NamedGraph(root, names)
    part = Selection(graph, max_nodes, depth, around)
    picture = blank_picture(**part.layout_options())
    picture.node_attr.update(shape="box", margin="0.1,0.05")
    picture.edge_attr.update(arrowsize="0.7")

    # backward() sets the root's gradient to 1. Until then a 0 means "not computed".
    differentiated = root.grad != 0
    for node in part.values:
        picture.node(
            part.ids[node],
            _label(graph, node, differentiated, len(node.inputs) - part.inputs_shown[node]),
            tooltip=escape(_tooltip(graph, node), tooltip=True),
            penwidth="2.2" if node is part.centre else "1",
            **(RESULT if node.op else LEAF),
        )
    for edge in part.constants:
        label = stacked(styled(graph.name(edge.input), FAINT_INK))
        picture.node(part.ids[edge], label, tooltip=f"constant {edge.input!r}", **CONSTANT)

    labelled = len(part.edges) <= MOST_LABELLED_EDGES
    _add_edges(picture, graph, part, labelled)
    key = _key(differentiated, labelled) if part.edges else ""
    if key or part.note:
        picture.attr(label=stacked(" ", key, part.note and styled(part.note, size=14, bold=True)))
    return picture


def _label(graph: NamedGraph, node: Value, differentiated: bool, inputs_hidden: int) -> str:
    title = styled(graph.name(node), size=14, bold=True)
    formula = ""
    if node.op:
        formula = graph.formula(node, most=3)
        formula = styled(f"= {formula if len(formula) < 60 else shorten(node.op.name, 200)}")
    grad = styled("grad –", FAINT_INK)
    if differentiated or node.grad:
        colour = sign_colour(node.grad) if node.grad else FAINT_INK
        grad = styled(f"grad {number(node.grad)}", colour)
    hidden = styled(f"{inputs_hidden:,} of {len(node.inputs):,} inputs hidden", FAINT_INK, 10)
    data = styled(f"data {number(node.data)}")
    return stacked(title, formula, data, grad, hidden if inputs_hidden else "")


def _tooltip(graph: NamedGraph, node: Value) -> str:
    formula = f" = {graph.formula(node)}" if node.op else ""
    source = f", made at {shorten(node.source, 400)}" if node.source else ""
    return f"{graph.name(node)}{formula} = {node.data!r}{source}"


def _add_edges(picture: Picture, graph: NamedGraph, part: Selection, labelled: bool) -> None:
    slopes = {edge: slope for node in part.values for edge, slope in _slopes(node).items()}
    flows = {edge: slopes.get(edge, 0.0) * edge.node.grad for edge in part.edges}
    flows = {edge: flow if math.isfinite(flow) else 0.0 for edge, flow in flows.items()}
    largest = max(map(abs, flows.values()), default=0.0) or 1.0
    for edge, flow in flows.items():
        width = 0.9 + 2.9 * math.sqrt(abs(flow) / largest)
        style = {"color": sign_colour(flow), "penwidth": f"{width:.2f}"}
        if edge in slopes:
            slope = number(slopes[edge]) if math.isfinite(slopes[edge]) else "undefined"
            tooltip = f"∂{graph.name(edge.node)}/∂{graph.name(edge.input)} = {slope}"
            style["tooltip"] = escape(tooltip, tooltip=True)
            if labelled:
                style["label"] = stacked(styled(f"× {slope}", FAINT_INK, 11))
        picture.edge(part.ids[tail(edge)], part.ids[edge.node], **style)


def _slopes(node: Value) -> dict[Edge, float]:
    """The local derivatives on the edges into `node`; NaN where its rule raises."""
    try:
        slopes = node.op.slopes(node.operands, node.inputs) if node.op else []
    except (
        ArithmeticError,
        ValueError,
    ):  # such a graph is just the one that a user needs to look at
        slopes = [math.nan] * len(node.inputs)
    return {Edge(node, i): slopes[i] for i, x in enumerate(node.inputs) if isinstance(x, Value)}


def _key(differentiated: bool, labelled: bool) -> str:
    remarks = ["× local derivative"] if labelled else []
    if differentiated:
        return key_line("gradient", *remarks)
    return key_line("", "gradients appear after backward()", *remarks)
