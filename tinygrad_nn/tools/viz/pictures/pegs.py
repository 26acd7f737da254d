"""Keep frames that lie side by side in the program's order.

Graphviz takes no order for its clusters, only for plain nodes. So an unseen rail holds
a row of pegs in order, and each frame hangs from its own. Graphviz will do almost
anything sooner than cross two edges that each stay within a `group`.
"""

from tinygrad_nn.tools.viz.pictures.rendering import Picture

# Graphviz crashes on a node of no size.
SPECK = {"shape": "none", "label": "", "margin": "0", "width": "0.02", "height": "0.02"}


def hang_in_order(picture: Picture, rows: list[list[str]]) -> None:
    """Order each row of outermost frames. A frame is given by a node at its start."""
    pegs = Picture()
    for i, row in enumerate(rows):
        rail = f"rail{i}"
        pegs.node(rail, ordering="out", **SPECK)
        for node in row:
            peg = f"peg_{node}"
            pegs.node(peg, group=peg, **SPECK)
            pegs.edge(rail, peg, style="invis")
            picture.node(node, group=peg)
            picture.edge(peg, node, style="invis", weight="0")
    # Graphviz's first guess starts from the first node, and so is already in order.
    picture.body[:0] = pegs.body
