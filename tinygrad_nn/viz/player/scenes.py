"""The page's data: one scene of boxes, or a scene of neurons for each row."""

from collections.abc import Sequence

from ...engine import Value
from ...support.formatting import printable, shorten
from ..graph.description import Graph
from ..graph.folding import Column, Unit
from ..graph.selection import Boxes, Circles, links_into
from ..graph.writing import Writer
from .layout import Json, lay_out
from .script import Focus, Script, Teller

FRAMES_PER_NODE = 16  # with max_nodes, this bounds the page's size: 8,000 frames are about 3 MB


def describe(
    graph: Graph,
    fold: bool = True,
    row: int = 0,
    quiz: bool = False,
    max_nodes: int = 500,
    around: Value | None = None,
    focus: Focus | None = None,
) -> Json:
    teller = Teller(graph, quiz, focus)
    data: Json = {"title": teller.sides(teller.equations.headline()), "quiz": quiz, "scenes": []}
    if not (fold and graph.network.rows):
        return data | {"scenes": [_boxes(teller, Boxes(graph, max_nodes, around=around))]}
    rows, budget = len(graph.network.rows), FRAMES_PER_NODE * max_nodes
    for each in range(row, max(rows, row + 1)):
        scene = _Neurons(teller, _circles(graph, each, max_nodes, around), max_nodes).scene()
        data["scenes"].append(scene | {"row": each})
        if (budget := budget - len(scene["frames"])) < len(scene["frames"]):
            break
    if len(data["scenes"]) < rows:
        data["note"] = f"This page holds rows {row} to {each} of {rows:,}. For others, pass row=."
    return data | {"rows": rows}


def _boxes(teller: Teller, boxes: Boxes) -> Json:
    script, graph = Script(teller, boxes.nodes, "hidden boxes"), teller.graph
    script.say("start")
    for node in boxes.nodes:
        script.forward(node)
    script.seed()
    for node in reversed(boxes.nodes):
        script.backward(node)
    script.say("done")
    nodes, index = script.nodes(), script.index
    drawn = [
        {
            "title": shorten(graph.name(node), 32),
            "formula": teller.equations.in_a_box(node),
            "notes": [*filter(None, [graph.change(node), boxes.cut_at(node)])],
            "leaf": not node.op,
        }
        for node in boxes.nodes
    ]
    edges = [
        {"from": index[e.input], "to": index[e.node], "position": e.position} for e in boxes.links
    ]
    size = lay_out(drawn, edges, boxes.layout_options(), graph.text.digits)
    return {
        "nodes": nodes,
        "frames": script.frames,
        "note": boxes.note,
        "boxes": drawn,
        "edges": edges,
        "size": size,
    }


def _circles(graph: Graph, row: int, max_nodes: int, around: Value | None) -> Circles:
    """Cut the columns until a row's edges fit the page."""
    tallest = max_nodes
    while True:
        circles = Circles(graph, row, max_nodes, tallest, around)
        if tallest <= 3 or 2 * len(circles.links()) <= FRAMES_PER_NODE * max_nodes:
            return circles
        tallest = max(map(len, circles.shown.values())) * 3 // 4


class _Neurons:
    """A row's scene. Its frames are grouped into a step for each neuron, and for each layer."""

    def __init__(self, teller: Teller, circles: Circles, max_nodes: int) -> None:
        self.teller, self.graph, self.circles = teller, teller.graph, circles
        self.links = circles.links()
        self.number_of = {unit: i for i, unit in enumerate(circles.units)}
        self.members = {unit: unit.members[-2 * max_nodes :] for unit in circles.units}
        nodes = [x for unit in circles.units for x in (*self.members[unit], unit.output)]
        nodes += [weight for _, _, weight in self.links if weight is not None]
        for unit in circles.units:
            ops = (node for node in self.members[unit] if node not in unit.sums[:1])
            leaves = [link.input for node in ops for link in links_into(node) if not link.input.op]
            nodes += [*leaves[: 2 * max_nodes], *([unit.bias] if unit.sums else [])]
        self.nodes = [node for node in dict.fromkeys(nodes) if isinstance(node, Value)]
        is_cut = bool(circles.note) or len(self.graph.network.rows) == 1
        self.elsewhere = "the parts not shown" if is_cut else "the other rows"
        self.script = Script(teller, self.nodes, self.elsewhere)
        self.steps: list[list[Json]] = [[], []]  # by layer, and by neuron

    def scene(self) -> Json:
        script, columns = (
            self.script,
            {c: [*filter(None, us)] for c, us in self.circles.shown.items()},
        )
        script.say("start")
        self._close_both()
        for column, units in columns.items():
            for unit in units:
                for node in self.members[unit]:
                    script.forward(node)
                self._close(1, [unit], frame=len(script.frames) - 1)
            self._close(
                0, units, title=printable(column.title), remark=self._forward_remark(column)
            )
        script.seed()
        self._close_both([unit for unit in self.circles.units if unit.output is self.graph.root])
        for column, units in reversed(columns.items()):
            for unit in units if units[0].sums else reversed(units):  # a junction may feed the next
                first = len(script.frames)
                for node in reversed(self.members[unit]):
                    script.backward(node)
                remark = "Each weight's gradient is the sum's, times that weight's input."
                self._close(1, [unit], frame=first, remark=remark if unit.sums else "")
            self._close(
                0, units, title=printable(column.title), remark=self._backward_remark(column)
            )
        for node in self.nodes:
            if not node.op:
                script.gather(node)
        self._close_both(
            title=self.elsewhere,
            remark=f"Each weight's gradient gains its share from {self.elsewhere}.",
        )
        script.say("done")
        self._close_both()
        return {
            "nodes": script.nodes(),
            "frames": script.frames,
            "note": self.circles.note,
            "steps": self.steps,
            "units": [*map(self._unit, self.circles.units)],
            "columns": [
                {
                    "title": shorten(printable(column.title), 16),
                    "subtitle": shorten(printable(column.subtitle), 18),
                    "units": [self.number_of[unit] for unit in units],
                    "more": self.circles.more(column),
                }
                for column, units in columns.items()
            ],
            "links": [*map(self._link, self.links)],
        }

    def _close(self, level: int, units: Sequence[Unit], **content: object) -> None:
        """End a step here, unless it would be empty."""
        steps, last = self.steps[level], len(self.script.frames) - 1
        if not steps or steps[-1]["last"] < last:
            steps.append({"last": last, "units": [self.number_of[u] for u in units], **content})

    def _close_both(self, units: Sequence[Unit] = (), **content: object) -> None:
        for level in 0, 1:
            self._close(level, units, **content or {"frame": len(self.script.frames) - 1})

    def _forward_remark(self, column: Column) -> str:
        if column.units[0].kind == "loss":
            name, value = self.graph.name(self.graph.root), self.graph.value(self.graph.root)
            return f"The network's output gives {name} = {value}."
        if not column.units[0].sums:
            return "These are worked out from what is to their left."
        kind = column.units[0].activation
        then = "" if kind == "linear" else f", and applies {printable(kind)} to it"
        return f"Each neuron takes a weighted sum of its inputs{then}.{self._flat(column)}"

    def _backward_remark(self, column: Column) -> str:
        if not column.units[0].sums:
            return "The gradient passes through these ops, to what is on their left."
        blocks = self._flat(column, ", and so let little or nothing through")
        return f"Each neuron passes its gradient on to its weights and its inputs.{blocks}"

    def _flat(self, column: Column, consequence: str = "") -> str:
        states = [*filter(None, map(self.graph.state, column.units))]
        what = "off" if "dead" in states else "saturated"
        return f" {len(states)} of {len(column.units)} are {what}{consequence}." if states else ""

    def _unit(self, unit: Unit) -> Json:
        index, number = self.script.index, self.graph.number(unit.output)
        content = {
            "kind": unit.kind,
            "name": self.graph.unit_name(unit),
            "state": self.graph.state(unit),
            "value": self.graph.value(unit.output),
            "short": Writer(3).number(number),
            "members": [index[node] for node in self.members[unit]],
            "node": index[unit.output] if isinstance(unit.output, Value) else None,
        }
        if unit.sums:
            content["sum"] = index.get(unit.sums[0])
            content["bias"] = index[unit.bias] if isinstance(unit.bias, Value) else None
            content["hidden"] = sum(source not in self.number_of for source in unit.sources)
        return content

    def _link(self, link: tuple[Unit, Unit, Value | None]) -> list[object]:
        """Its two ends and, for a weight, its node, its size and its term of the sum."""
        source, unit, weight = link
        ends: list[object] = [self.number_of[source], self.number_of[unit]]
        if weight is None:
            return ends
        size = self.graph.number(weight)
        term = self.graph.text.number(size * self.graph.number(source.output))
        return [*ends, self.script.index[weight], float(f"{abs(size):.2g}"), term]
