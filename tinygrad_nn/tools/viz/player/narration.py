"""What the player says at each step, and about each node. The page only shows it."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from tinygrad_nn.engine import Value
from tinygrad_nn.ops import Number
from tinygrad_nn.tools.formatting import printable
from tinygrad_nn.tools.viz.graph.description import Edge, Graph
from tinygrad_nn.tools.viz.graph.equations import Equations
from tinygrad_nn.tools.viz.graph.paths import PathCounts, Paths
from tinygrad_nn.tools.viz.graph.writing import PRODUCT, Gradient, Rounded
from tinygrad_nn.tools.viz.player.curves import curve
from tinygrad_nn.tools.viz.player.layout import Json
from tinygrad_nn.tools.viz.player.quiz import questions

MOST_PATHS = 4  # a node with more has only its shares


class Focus(NamedTuple):
    """All that a live page shows in words while a slider moves: a frame and a node."""

    frame: object
    name: object


class Narrator:
    """What all of a page's rows share."""

    def __init__(self, graph: Graph, quiz: bool, focus: Focus | None) -> None:
        self.graph, self.quiz, self.focus = graph, quiz, focus
        self.equations = Equations(graph)
        self.leaving: dict[Value, list[Edge]] = defaultdict(list)
        for edge in graph.edges:
            self.leaving[edge.node].append(edge)

    @cached_property
    def counts(self) -> PathCounts:
        return PathCounts(self.graph)

    def sides(self, terms: Sequence[Number], sign: str = "=") -> list[str]:
        return [*filter(None, self.graph.text.sides(terms, sign))] if terms else []


class SceneScript:
    """The frames that play some of `nodes`.

    Edges from any others are added up, as `elsewhere`.
    """

    def __init__(
        self,
        narrator: Narrator,
        nodes: Sequence[Value],
        played: Sequence[Value],
        elsewhere: str,
        is_part: bool,
    ) -> None:
        self.played, self._is_part = set(played), is_part
        self._narrator, self._graph, self._elsewhere = (
            narrator,
            narrator.graph,
            elsewhere,
        )
        self.index = {node: i for i, node in enumerate(nodes)}
        self.frames: list[Json] = []
        self._frame_of: dict[Edge, int] = {}
        self._totals: dict[Value, float] = {}
        self._in_focus: set[Value] = set()
        self._to_come = {node: len(self._graph.arriving[node]) for node in nodes}

    def say(self, phase: str, **content: object) -> None:
        self.frames.append(
            {"phase": phase, **{k: x for k, x in content.items() if x or x == 0}}
        )

    def _needs_words(self, node: Value, input: Value) -> bool:
        """Whether the next frame does. If it is the one in focus, so does its node."""
        if (focus := self._narrator.focus) and focus.frame == len(self.frames):
            self._in_focus.add(node)
        return (
            not focus or node in self._in_focus or focus.name == self._graph.name(input)
        )

    def forward(self, node: Value) -> None:
        self._needs_words(node, node)
        self.say("forward", node=self.index[node])

    def seed(self) -> None:
        if (root := self.index.get(self._graph.root)) is not None:
            equation = self._narrator.sides(
                [Gradient(self._graph.name(self._graph.root)), 1.0]
            )
            self.say("seed", input=root, equation=equation, total="1", sign=1)

    def backward(self, node: Value) -> None:
        """Complete a node's gradient, and pass it on."""
        self.gather(node)
        for edge in self._narrator.leaving[node] if node in self.played else ():
            if edge.input in self.index:
                self._frame_of[edge] = len(self.frames)
                words = self._words(edge) if self._needs_words(node, edge.input) else {}
                added = self._add(edge.input, [edge])
                self.say(
                    "backward",
                    node=self.index[node],
                    position=edge.position,
                    **words,
                    **added,
                )

    def _words(self, edge: Edge) -> Json:
        equations, write = self._narrator.equations, self._graph.text.write
        before = self._totals.get(edge.input, 0.0)
        is_last = self._to_come[edge.input] == 1
        return {
            "equation": self._narrator.sides(equations.backward(edge), "+="),
            "uses": self._narrator.sides(equations.sum_of_uses(edge)),
            "factor": [
                write(equations.partial(edge)),
                write(Rounded(edge.local), PRODUCT),
            ],
            "quiz": questions(equations, edge, before, is_last)
            if self._narrator.quiz
            else None,
        }

    def gather(self, node: Value) -> None:
        if hidden := [
            edge for edge in self._graph.arriving[node] if edge.node not in self.played
        ]:
            amount = self._graph.text.number(sum(edge.contribution for edge in hidden))
            equation = [
                self._graph.text.write(Gradient(self._graph.name(node))),
                f"+= {amount}",
            ]
            self.say(
                "gather",
                equation=equation,
                origin=self._elsewhere,
                **self._add(node, hidden),
            )

    def _add(self, node: Value, edges: list[Edge]) -> Json:
        amount = sum(edge.contribution for edge in edges)
        self._to_come[node] -= len(edges)
        total = self._totals[node] = self._totals.get(node, 0.0) + amount
        # The last total has backward()'s very bits.
        total = total if self._to_come[node] else self._graph.gradients[node]
        return {
            "input": self.index[node],
            "total": self._graph.text.number(total),
            "sign": sign(total),
            "flow": sign(amount),
        }

    def scene(self) -> Json:
        """Call this last, since a node's paths point to frames."""
        is_brief = self._narrator.focus or self._is_part
        paths = None if is_brief else Paths(self._graph, self._frame_of, MOST_PATHS)
        nodes = [self._node(node, paths) for node in self.index]
        is_one_path = ("paths" in data and len(data["paths"]) == 1 for data in nodes)
        asked = [
            x
            for x, is_plain in zip(self.index, is_one_path, strict=True)
            if not is_plain
        ]
        asked = [] if self._narrator.focus else asked
        scene = {
            "nodes": nodes,
            "frames": self.frames,
            "values": [*self.index],
            "asked": asked,
        }
        return scene | self._marked_step()

    def _marked_step(self) -> Json:
        mark = self._graph.overlay.mark
        if not mark or mark.node not in self.played:
            return {}
        node, edges = self.index[mark.node], self._narrator.leaving[mark.node]
        frames = [
            self._frame_of[e]
            for e in edges
            if e.input is mark.input and e in self._frame_of
        ]
        forward = next(
            i for i, frame in enumerate(self.frames) if frame.get("node") == node
        )
        return {"marked": {"node": node, "frame": max(frames, default=forward)}}

    def _node(self, node: Value, paths: Paths | None) -> Json:
        graph, narrator, is_played = self._graph, self._narrator, node in self.played
        content: Json = {
            "name": graph.name(node),
            "leaf": int(not node.op),
            "value": graph.value(node),
        }
        if (
            not narrator.focus
            or node in self._in_focus
            or narrator.focus.name == graph.name(node)
        ):
            content |= {
                "equation": narrator.sides(
                    narrator.equations.forward(node) if is_played else []
                ),
                "changed": graph.change(node),
                "source": printable(node.source or "")
                if is_played or not self._is_part
                else "",
                "curve": curve(graph, node) if is_played else None,
            }
        if not narrator.focus and not graph.gradients[node]:
            content["blocked"] = narrator.counts.why_zero(node)
        if paths and len(paths.largest[node]) == narrator.counts.count[node]:
            content["paths"] = self._paths(node, paths)
        return {key: x for key, x in content.items() if x}

    def _paths(self, node: Value, paths: Paths) -> list[list[object]]:
        """Each path is its last frame, the rank of the path before, and its product."""
        found = paths.largest[node]
        amounts = [Rounded(path.product) for path in found]
        if len(amounts) > 1:
            self._narrator.equations.sharpen(amounts, sum, self._graph.gradients[node])
        texts = map(self._graph.text.write, amounts)
        return [
            [self._frame_of[p.edge], p.rank, t]
            for p, t in zip(found, texts, strict=True)
            if p.edge
        ]


def sign(x: float) -> int:
    return 1 if x > 0 else -1 if x < 0 else 0
