"""draw(): a still picture of a graph.

It is drawn as boxes, as a network's neurons or as a program's parts.
"""

from collections.abc import Sequence

from tinygrad_nn.arguments import positive_count
from tinygrad_nn.engine import Value
from tinygrad_nn.tools.viz.graph.description import MOST_UNFOLDED, Graph
from tinygrad_nn.tools.viz.graph.levels import Level
from tinygrad_nn.tools.viz.graph.names import Variables
from tinygrad_nn.tools.viz.graph.outline import Outline
from tinygrad_nn.tools.viz.graph.selection import Boxes, Circles
from tinygrad_nn.tools.viz.pictures.annotations import Annotations
from tinygrad_nn.tools.viz.pictures.blocks import draw_parts
from tinygrad_nn.tools.viz.pictures.boxes import draw_boxes
from tinygrad_nn.tools.viz.pictures.neurons import draw_neurons
from tinygrad_nn.tools.viz.pictures.rendering import Picture

MAX_NODES = 500
TALLEST = 20  # circles in a column
NEAR = 2  # edges; of a large graph, only so much around a marked step is drawn


def draw(
    root: object,
    names: Variables = None,
    *,
    fold: bool = True,
    row: int = 0,
    features: Sequence[str] = (),
    digits: int = 4,
    step: int | None = None,
    answers: bool = True,
    max_nodes: int = MAX_NODES,
    depth: int | None = None,
    around: object = None,
    open: str | None = None,
) -> Picture:
    """Draw the graph behind `root`, with the gradients that backward() left in it.

    `names=locals()` names nodes after your variables. A network is drawn as neurons,
    for one `row` of the loss, with its inputs named `features`; `fold=False` or a
    `depth` gives a box for each Value. A large graph is cut to the `max_nodes` nodes
    nearest the root, or nearest `around`. Any other model, or a tracked program, has a
    box for each part; `open` names one to look into. `step=k` draws the pass after k
    steps, and `answers=False` a worksheet.

    >>> x = Value(3.0, label="x")
    >>> b"<svg" in draw(x * x).pipe(format="svg")
    True
    """
    graph = Graph(root, names, digits, features, fold)
    annotations, centre = (
        Annotations(graph, step, answers),
        graph.find(around, "around"),
    )
    is_folded = fold and depth is None
    if (
        is_folded
        and step is None
        and answers
        and (graph.is_program or open is not None)
    ):
        return _draw_program(Outline(graph), annotations, open, row, max_nodes, centre)
    if is_folded and (rows := len(graph.network.rows)) and not graph.overlay.mark:
        circles = Circles(graph.network.row(row), max_nodes, TALLEST, centre)
        which = (
            f"This is row {row} of {rows:,}: pass row= for another." if rows > 1 else ""
        )
        return draw_neurons(circles, annotations, which)
    is_as_it_comes = is_folded and centre is None and max_nodes == MAX_NODES
    if is_as_it_comes and graph.overlay.mark and len(graph.nodes) > MOST_UNFOLDED:
        depth = NEAR
    centre = graph.centre(centre)
    return draw_boxes(Boxes(graph, max_nodes, depth, centre), annotations)


def _draw_program(
    outline: Outline,
    annotations: Annotations,
    title: str | None,
    row: int,
    max_nodes: int,
    around: Value | None,
) -> Picture:
    """A part opens as a chain's circles, as its own parts or, with none, as its ops."""
    graph, max_nodes = outline.graph, positive_count(max_nodes, "max_nodes")
    if title:
        run = outline.find(title, row)
        block, which = outline.inside(run), f"This is {run.title}."
    elif around is not None:
        users = (x for x in outline.nodes if any(y is around for y in x.inputs))
        user = around if around.op else next(users, around)
        path = outline.block_of[user].path
        block = next((each for each in path if outline.chain(each)), path[-2:][0])
        which = f"This is {block.title}." if block.name else ""
    else:
        return draw_parts(Level(outline), annotations, max_nodes, "")
    if chain := outline.chain(block):
        circles = Circles(graph.network.columns(chain), max_nodes, TALLEST, around)
        return draw_neurons(circles, annotations, which)
    if block.children:
        return draw_parts(Level(outline, block), annotations, max_nodes, which)
    boxes = Boxes(graph, max_nodes, within=outline.nodes_of(block))
    boxes.note = f"{which} {boxes.note}".strip()
    return draw_boxes(boxes, annotations)
