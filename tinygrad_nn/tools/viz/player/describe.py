"""The page's data.

It is a program's levels, a scene of neurons for each row, or one scene of boxes.
"""

from dataclasses import asdict

from tinygrad_nn.engine import Value
from tinygrad_nn.tools.viz.graph.description import Graph
from tinygrad_nn.tools.viz.graph.marked_step import marked_step
from tinygrad_nn.tools.viz.graph.outline import Outline
from tinygrad_nn.tools.viz.graph.selection import Boxes
from tinygrad_nn.tools.viz.player.cells import Cells
from tinygrad_nn.tools.viz.player.layout import Json
from tinygrad_nn.tools.viz.player.narration import Focus, Narrator
from tinygrad_nn.tools.viz.player.program_page import ProgramPage
from tinygrad_nn.tools.viz.player.scenes import (
    FRAMES_PER_NODE,
    box_scenes,
    neuron_scene,
)


def describe(
    graph: Graph,
    fold: bool = True,
    row: int = 0,
    quiz: bool = False,
    max_nodes: int = 500,
    around: Value | None = None,
    focus: Focus | None = None,
    as_program: bool = False,
    opened: str | None = None,
) -> Json:
    narrator = Narrator(graph, quiz, focus)
    data: Json = {"title": narrator.sides(narrator.equations.headline()), "quiz": quiz}
    if marked := marked_step(graph):
        data["mark"] = asdict(marked)
    if as_program:
        data["note"] = " ".join(graph.remarks())
        return data | ProgramPage(narrator, row, max_nodes, around, opened).data()
    scenes: list[Json] = []
    notes = list(graph.notes)
    if fold and (rows := len(graph.network.rows)) and not marked:
        budget = FRAMES_PER_NODE * max_nodes
        for each in range(row, max(rows, row + 1)):
            scene = neuron_scene(narrator, graph.network.row(each), max_nodes, around)
            scenes.append(scene | {"row": each})
            if (budget := budget - len(scene["frames"])) < len(scene["frames"]):
                break
        if len(scenes) < rows:
            notes.append(
                f"This page holds rows {row} to {each} of {rows:,}. "
                "For others, pass row=."
            )
    else:
        scenes = box_scenes(
            narrator, [Boxes(graph, max_nodes, around=graph.centre(around))]
        )
    data |= {"note": " ".join(notes)} if notes else {}
    cells = Cells(
        Outline(graph), (x for scene in scenes for x in scene["asked"]), complete=False
    )
    return data | cells.data({}) | {"scenes": [*map(cells.linked, scenes)]}
