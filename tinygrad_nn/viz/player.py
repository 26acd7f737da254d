"""player(): one HTML page that plays both passes of a graph. Every number is worked out here."""

import html
import json
from importlib.resources import files
from pathlib import Path
from string import Template

from ..derivatives import observe
from ..engine import Value
from ..formatting import number, printable, shorten
from ..saving import FileName
from .curves import curve
from .equations import backward_equation, forward_equation
from .layout import Json, lay_out
from .names import NamedGraph, Variables
from .selection import Edge, Selection, tail

MOST_NODES = 2000


class Player:
    """A self-contained page. Save it, or end a Jupyter cell with it."""

    def __init__(self, page: str) -> None:
        self.html = page

    def save(self, path: FileName) -> str:
        file = Path(path).expanduser()
        if file.suffix.lower() not in (".html", ".htm", ""):
            raise ValueError(f"cannot write {path}: the player is a page, so end the name in .html")
        file.write_text(self.html, encoding="utf-8")
        return str(file)

    def _repr_html_(self) -> str:
        # A frame of its own keeps each player's keys and styles from the notebook and the others.
        return (
            f'<iframe srcdoc="{html.escape(self.html)}" title="Backpropagation player" '
            'sandbox="allow-scripts" style="width:100%;height:600px;border:0"></iframe>'
        )


def player(root: Value, names: Variables = None, *, max_nodes: int = 500) -> Player:
    """Make a page that plays the forward and the backward pass. No .grad changes.

    `names=locals()` names nodes after your variables. Of a large graph it plays the `max_nodes`
    boxes nearest the root, with the numbers of the whole graph.
    """
    if max_nodes > MOST_NODES:
        raise ValueError(f"the player shows at most {MOST_NODES:,} boxes, not {max_nodes:,}")
    graph = NamedGraph(root, names)
    part = Selection(graph, max_nodes)
    index = {box: i for i, box in enumerate(part.ids)}
    nodes = [_node(graph, node) for node in part.values]
    nodes += [{"kind": "constant", "title": graph.name(edge.input)} for edge in part.constants]
    edges = [{"from": index[tail(edge)], "to": index[edge.node]} for edge in part.edges]
    frames = _frames(graph, part, nodes)
    size = lay_out(nodes, edges, part.layout_options())
    data = {"nodes": nodes, "edges": edges, "frames": frames, "size": size, "note": part.note}

    def asset(name: str) -> str:
        return files("tinygrad_nn.viz").joinpath(name).read_text(encoding="utf-8")

    page = Template(asset("player.html")).substitute(
        title=html.escape(graph.name(root)),
        style=asset("player.css"),
        script=asset("player.js"),
        # With no < left in it, no label can end the script element.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )
    return Player(page)


def _node(graph: NamedGraph, node: Value) -> Json:
    formula = graph.formula(node, most=3) if node.op else ""
    if node.op and len(formula) > 28:
        formula = f"{shorten(printable(node.op.name), 24)}(…)"
    return {
        "kind": "result" if node.op else "leaf",
        "name": graph.name(node),
        "title": shorten(graph.name(node), 32),
        "formula": formula and f"= {formula}",
        "equation": _chain(forward_equation(graph, node)),
        "data": number(node.data),
        "source": printable(node.source or ""),
        "curve": curve(node),
    }


def _chain(sides: list[str], first_sign: str = "=") -> list[str]:
    left, first, *rest = filter(None, sides)
    return [left, f"{first_sign} {first}", *(f"= {side}" for side in rest)]


def _frames(graph: NamedGraph, part: Selection, nodes: list[Json]) -> list[Json]:
    """List what the page plays. A frame with an `input` adds to that node's gradient."""
    node_index = {node: i for i, node in enumerate(part.values)}
    edge_index = {edge: i for i, edge in enumerate(part.edges)}
    root = node_index[graph.root]
    frames: list[Json] = [{"phase": "start"}]
    frames += [{"phase": "forward", "node": i} for node, i in node_index.items() if node.op]
    seed = _chain([f"{graph.name(graph.root)}.grad", "1"])
    frames.append({"phase": "seed", "node": root, "input": root, "equation": seed, **_total(1.0)})

    unseen: dict[Value, list[float]] = {}  # contributions along edges that are not drawn
    totals = {graph.root: 1.0}
    for step, position in observe(graph.root):
        if step.input not in node_index:
            continue
        totals[step.input] = step.total
        edge = edge_index.get(Edge(step.node, position))
        if edge is None:
            unseen.setdefault(step.input, []).append(step.contribution)
            continue
        frames.append(
            {
                "phase": "backward",
                "node": node_index[step.node],
                "input": node_index[step.input],
                "edge": edge,
                "equation": _chain(backward_equation(graph, step, position), "+="),
                "contribution": step.contribution,
                **_total(step.total),
            }
        )
    frames.append({"phase": "done"})
    for node, i in node_index.items():
        nodes[i].update(_total(totals[node]))
        if hidden := unseen.get(node):
            nodes[i]["unseen"] = [f"{len(hidden):,} hidden edges", f"= {number(sum(hidden))}"]
    return frames


def _total(total: float) -> Json:
    return {"total": total, "grad": number(total)}
