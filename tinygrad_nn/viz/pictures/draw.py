"""draw(): a still picture of a graph, as boxes or, for a network, as neurons."""

from collections.abc import Sequence

from ...engine import Value
from ..graph.description import Graph, Variables
from ..graph.selection import Boxes, Circles
from .annotations import Annotations
from .boxes import draw_boxes
from .neurons import draw_neurons
from .rendering import Picture

TALLEST = 20  # circles in a column


def draw(
    root: Value,
    names: Variables = None,
    *,
    fold: bool = True,
    row: int = 0,
    features: Sequence[str] = (),
    digits: int = 4,
    step: int | None = None,
    answers: bool = True,
    max_nodes: int = 500,
    depth: int | None = None,
    around: Value | None = None,
) -> Picture:
    """Draw the graph behind `root`, with the gradients that backward() left in it.

    `names=locals()` names nodes after your variables. A network is drawn as neurons, for one `row`
    of the loss, with its inputs named `features`; `fold=False` or a `depth` gives a box for each
    Value. A large graph is cut to the `max_nodes` nodes nearest the root, or nearest `around`.
    `step=k` draws the pass after k steps, and `answers=False` a worksheet.

    >>> x = Value(3.0, label="x")
    >>> b"<svg" in draw(x * x).pipe(format="svg")
    True
    """
    graph = Graph(root, names, digits, features)
    annotations = Annotations(graph, step, answers)
    if fold and depth is None and graph.network.rows:
        return draw_neurons(Circles(graph, row, max_nodes, TALLEST, around), annotations, row)
    return draw_boxes(Boxes(graph, max_nodes, depth, around), annotations)
