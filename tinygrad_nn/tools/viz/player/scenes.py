"""The scenes that play single ops: one of boxes, or one of neurons.

Each has its nodes' `values`, and those that can be `asked` for their shares, until it
is sent.
"""

from collections import defaultdict
from collections.abc import Sequence

from tinygrad_nn.engine import Value
from tinygrad_nn.tools.formatting import printable, shorten
from tinygrad_nn.tools.viz.graph.network import Column, Unit
from tinygrad_nn.tools.viz.graph.selection import Boxes, Circles, links_into, log_scale
from tinygrad_nn.tools.viz.graph.writing import Writer
from tinygrad_nn.tools.viz.player.layout import Json, lay_out
from tinygrad_nn.tools.viz.player.narration import Narrator, SceneScript

# With max_nodes, this bounds the page's size: 8,000 frames are about 3 MB.
FRAMES_PER_NODE = 16


def box_scenes(
    narrator: Narrator, selections: Sequence[Boxes], is_part: bool = False
) -> list[Json]:
    scenes = [_boxes(narrator, boxes, is_part) for boxes in selections]
    lay_out(
        scenes,
        [boxes.layout_options() for boxes in selections],
        narrator.graph.text.digits,
    )
    return scenes


def _boxes(narrator: Narrator, boxes: Boxes, is_part: bool) -> Json:
    elsewhere = "ops outside this picture" if is_part else "hidden boxes"
    script, graph = (
        SceneScript(narrator, boxes.nodes, boxes.ops, elsewhere, is_part),
        narrator.graph,
    )
    script.say("start")
    for node in boxes.ops:
        script.forward(node)
    script.seed()
    for node in reversed(boxes.nodes):
        script.backward(node)
    script.say("done")
    drawn = [
        {
            "title": shorten(graph.name(node), 32),
            "formula": narrator.equations.in_a_box(node)
            if node in script.played
            else [],
            "notes": [*filter(None, [graph.change(node), boxes.cut_at(node)])],
            "others": graph.other_lines([node]),
            "leaf": not node.op,
        }
        for node in boxes.nodes
    ]
    index = script.index
    edges = [
        {"from": index[e.input], "to": index[e.node], "position": e.position}
        for e in boxes.links
    ]
    return script.scene() | {"note": boxes.note, "boxes": drawn, "edges": edges}


def neuron_scene(
    narrator: Narrator,
    columns: list[Column],
    max_nodes: int,
    around: Value | None,
    is_part: bool = False,
) -> Json:
    """Cut the columns until their edges fit the page."""
    tallest = max_nodes
    while True:
        circles = Circles(columns, max_nodes, tallest, around)
        if tallest <= 3 or 2 * len(circles.links()) <= FRAMES_PER_NODE * max_nodes:
            return _Neurons(narrator, circles, max_nodes, is_part).scene()
        tallest = max(map(len, circles.shown.values())) * 3 // 4


class _Neurons:
    """A row's scene.

    Its frames are grouped into a step for each neuron, and for each layer.
    """

    def __init__(
        self, narrator: Narrator, circles: Circles, max_nodes: int, is_part: bool
    ) -> None:
        self.narrator, self.graph, self.circles = narrator, narrator.graph, circles
        self.links = circles.links()
        self.number_of = {unit: i for i, unit in enumerate(circles.units)}
        self.members = {unit: unit.members[-2 * max_nodes :] for unit in circles.units}
        nodes = [
            x for unit in circles.units for x in (*self.members[unit], unit.output)
        ]
        nodes += [weight for _, _, weight in self.links if weight is not None]
        for unit in circles.units:
            ops = (node for node in self.members[unit] if node not in unit.sums[:1])
            leaves = [
                link.input
                for node in ops
                for link in links_into(node)
                if not link.input.op
            ]
            nodes += [
                *leaves[: 2 * max_nodes],
                *([unit.call.bias] if unit.call else []),
            ]
        self.nodes = [node for node in dict.fromkeys(nodes) if isinstance(node, Value)]
        played = [node for members in self.members.values() for node in members]
        self.elsewhere = "the rest of the program"
        self.script = SceneScript(narrator, self.nodes, played, self.elsewhere, is_part)
        # Inputs that are plain numbers are kept, so that they can be found.
        self.constants: list[Json] = []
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
                0,
                units,
                title=printable(column.title),
                remark=self._forward_remark(column),
            )
        script.seed()
        self._close_both(
            [unit for unit in self.circles.units if unit.output is self.graph.root]
        )
        for column, units in reversed(columns.items()):
            for unit in units:
                first = len(script.frames)
                for node in reversed(self.members[unit]):
                    script.backward(node)
                remark = (
                    "Each weight's gradient is the sum's, times that weight's input."
                )
                self._close(1, [unit], frame=first, remark=remark if unit.sums else "")
            self._close(
                0,
                units,
                title=printable(column.title),
                remark=self._backward_remark(column),
            )
        for node in self.nodes:
            if node not in script.played:
                script.gather(node)
        self._close_both(
            title=self.elsewhere,
            remark=(
                "Each gradient gains the shares of its other uses, as in other rows."
            ),
        )
        script.say("done")
        self._close_both()
        scene, drawn = script.scene(), [*map(self._unit, self.circles.units)]
        scene["nodes"] += self.constants
        return scene | {
            "note": self.circles.note,
            "steps": self.steps,
            "units": drawn,
            "columns": [
                {
                    "title": shorten(printable(column.title), 16),
                    "subtitle": shorten(printable(column.subtitle), 18),
                    "units": [self.number_of[unit] for unit in units],
                    "numbers": [
                        i
                        for i, unit in enumerate(column.units)
                        if unit in self.number_of
                    ],
                    "more": self.circles.more(column),
                }
                for column, units in columns.items()
            ],
            "links": self._links(),
        }

    def _close(self, level: int, units: Sequence[Unit], **content: object) -> None:
        """End a step here, unless it would be empty."""
        steps, last = self.steps[level], len(self.script.frames) - 1
        if not steps or steps[-1]["last"] < last:
            steps.append(
                {"last": last, "units": [self.number_of[u] for u in units], **content}
            )

    def _close_both(self, units: Sequence[Unit] = (), **content: object) -> None:
        for level in 0, 1:
            self._close(
                level, units, **content or {"frame": len(self.script.frames) - 1}
            )

    def _forward_remark(self, column: Column) -> str:
        if column.units[0].kind == "loss":
            name, value = (
                self.graph.name(self.graph.root),
                self.graph.value(self.graph.root),
            )
            return f"The network's output gives {name} = {value}."
        if not (call := column.units[0].call):
            return ""
        kind = call.activation
        then = "" if kind == "linear" else f", and applies {printable(kind)} to it"
        return (
            f"Each neuron takes a weighted sum of its inputs{then}.{self._flat(column)}"
        )

    def _backward_remark(self, column: Column) -> str:
        if not column.units[0].sums:
            return "The gradient passes through these ops, to what is on their left."
        blocks = self._flat(column, ", and so let little or nothing through")
        return (
            f"Each neuron passes its gradient on to its weights and its inputs.{blocks}"
        )

    def _flat(self, column: Column, consequence: str = "") -> str:
        states = [*filter(None, (unit.state for unit in column.units))]
        what = "off" if "dead" in states else "saturated"
        return (
            f" {len(states)} of {len(column.units)} are {what}{consequence}."
            if states
            else ""
        )

    def _unit(self, unit: Unit) -> Json:
        index, number = self.script.index, self.graph.number(unit.output)
        content: Json = {
            "kind": unit.kind,
            "name": self.graph.unit_name(unit),
            "state": unit.state,
            "value": self.graph.value(unit.output),
            "short": Writer(3).number(number),
            "members": [index[node] for node in self.members[unit]],
        }
        if isinstance(unit.output, Value):
            content["node"] = index[unit.output]
        else:
            content["node"] = len(index) + len(self.constants)
            self.constants.append(
                {"name": content["name"], "value": content["value"], "plain": 1}
            )
        if unit.call:
            content["sum"] = index.get(unit.sums[0])
            content["bias"] = index[unit.call.bias]
            content["hidden"] = sum(
                source not in self.number_of for source in unit.sources
            )
        return content

    def _links(self) -> list[list[object]]:
        """Describe the lines.

        Each has its two ends and, for a weight, its node, its term and this use's
        gradient.
        """
        shares: dict[tuple[Value, Value], float] = defaultdict(float)
        for z in (unit.sums[0] for unit in self.circles.units if unit.sums):
            for edge in self.narrator.leaving[z]:
                shares[z, edge.input] += edge.contribution
        flows = [
            0.0 if w is None else shares[unit.sums[0], w] for _, unit, w in self.links
        ]
        scale, number, found = log_scale(flows), self.graph.text.number, []
        for (source, unit, weight), flow in zip(self.links, flows, strict=True):
            found.append(
                link := list[object]([self.number_of[source], self.number_of[unit]])
            )
            if weight is not None:
                term = number(
                    self.graph.number(weight) * self.graph.number(source.output)
                )
                link += [
                    self.script.index[weight],
                    round(scale(flow), 2),
                    term,
                    number(flow),
                ]
        return found
