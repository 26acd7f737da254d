"""The page's data for a program.

It holds the levels, and the scenes that their innermost steps open.
"""

from collections import Counter
from collections.abc import Iterable
from itertools import chain

from tinygrad_nn.engine import Value
from tinygrad_nn.tools.formatting import printable
from tinygrad_nn.tools.recording.program_parts import Line
from tinygrad_nn.tools.viz.graph.levels import Level
from tinygrad_nn.tools.viz.graph.outline import Block, Outline
from tinygrad_nn.tools.viz.graph.selection import Boxes
from tinygrad_nn.tools.viz.player.cells import Arrays, Cells
from tinygrad_nn.tools.viz.player.layout import Json
from tinygrad_nn.tools.viz.player.narration import Narrator
from tinygrad_nn.tools.viz.player.scenes import (
    FRAMES_PER_NODE,
    box_scenes,
    neuron_scene,
)

BOXES_PER_NODE = 4  # with max_nodes, this bounds the boxes of all steps together
FEWEST_BOXES, MOST_BOXES = 12, 60  # of one step
WAY_TO_OTHERS = "split the line into shorter ones, or name one with around= or --wrt"


class ProgramPage:
    """It begins in the `opened` part, and asks at once about the Value `around`."""

    def __init__(
        self,
        narrator: Narrator,
        row: int,
        max_nodes: int,
        around: Value | None,
        opened: str | None,
    ) -> None:
        self._narrator, self._graph, self._max_nodes = (
            narrator,
            narrator.graph,
            max_nodes,
        )
        self._outline = outline = Outline(narrator.graph)
        self._levels, self._ways_in = [Level(outline)], [list[int]()]
        self._places: dict[Block, list[int]] = {}  # each step's level and row
        self._opens: dict[Block, int] = {}  # the steps that open a level
        self._ends: dict[Block, Block] = {}  # the others, and what their scenes show
        for i, level in enumerate(self._levels):  # the list grows as we go
            for k, block in enumerate(level.blocks):
                self._places[block], inner = [i, k], outline.inside(block)
                if inner.children and not outline.chain(inner):
                    self._opens[block] = len(self._levels)
                    self._levels.append(Level(outline, inner))
                    self._ways_in.append([i, k])
                else:
                    self._ends[block] = inner

        self._around, self._opened = (
            around,
            outline.find(opened, row) if opened else None,
        )
        centre = narrator.graph.centre(around)
        users = (
            []
            if centre is None
            else [centre, *(e.node for e in narrator.graph.arriving[centre])]
        )
        self._near = next((node for node in users if node.op), None)
        self._scenes = self._chain_scenes(row) | self._box_scenes()
        self._scene_numbers = {block: i for i, block in enumerate(self._scenes)}

    def data(self) -> Json:
        graph, levels = self._graph, self._levels
        made = {block: level.made(block) for level in levels for block in level.blocks}
        taken = (arrays for level in levels for arrays in (level.given, *level.reads))
        arrays = (
            array
            for each in (*made.values(), *taken, graph.names.arrays)
            for array in each
        )
        held = chain.from_iterable(array.items.values() for array in arrays)
        nodes = [x for x in dict.fromkeys(held) if x in graph.gradients]
        nodes += [
            x
            for scene in self._scenes.values()
            if "units" in scene
            for x in scene["asked"]
        ]
        nodes += [] if self._around is None else [self._around]
        cells = Cells(self._outline, nodes, complete=True)
        table = Arrays(graph, cells)
        numbered = {block: table.numbers(arrays) for block, arrays in made.items()}
        program: Json = {
            "levels": [self._level(i, table, numbered) for i in range(len(levels))]
        }
        table.numbers(graph.names.arrays)  # so that any of them can be found
        program["arrays"] = table.data
        if self._opened:
            inner = self._outline.inside(self._opened)
            if steps := [block for block in inner.path if block in self._places]:
                program["opened"] = self._places[steps[-1]]
        if self._around is not None:
            program["around"] = cells.number[self._around]
        if steps := [x for x in self._outline.path_to_the_mark() if x in self._places]:
            program["marked"] = self._places[steps[-1]]
        scenes = [*map(cells.linked, self._scenes.values())]
        return cells.data(self._homes()) | {"scenes": scenes, "program": program}

    def _level(self, number: int, table: Arrays, made: dict[Block, list[int]]) -> Json:
        level, rows, turns = self._levels[number], [], list[Block]()
        for k, block in enumerate(level.blocks):
            before, turns = turns, level.turns(block)
            row: Json = {
                "title": level.title(block),
                "start": block.start,
                "turns": [[t.line, t.number, t.code] for t in turns if t not in before],
                "indent": len(turns),
                "made": made[block],
                "uses": level.uses[k],
                "reads": table.numbers(level.reads[k]),
                "ops": self._outline.summary(block) if block in self._ends else "",
            }
            if isinstance(block.part, Line) and (code := block.code):
                row |= {"line": block.line, "code": code}
            if block in self._opens:
                row["level"] = self._opens[block]
            if block in self._scenes:
                row["scene"] = self._scene_numbers[block]
            rows.append(row)
        files = [
            b.part.statement.file for b in level.blocks if isinstance(b.part, Line)
        ]
        if len(set(files)) > 1:  # as a notebook's cells are
            lines = [
                row
                for row, b in zip(rows, level.blocks, strict=True)
                if isinstance(b.part, Line)
            ]
            for row, file, last in zip(lines, files, [None, *files], strict=False):
                row |= {} if file == last else {"file": printable(file)}
        return {
            "title": self._title(number),
            "file": printable(files[-1].partition(", cell ")[0]) if files else "",
            "line": [own.line, own.code]
            if isinstance((own := level.block).part, Line)
            else None,
            "parent": self._ways_in[number] or None,
            "given": table.numbers(level.given),
            "rows": rows,
        }

    def _title(self, number: int) -> str:
        """The way into a level from the one around it: "line 25, turn 3 › block"."""
        block = self._levels[number].block
        if not number:
            return "" if block.code else block.title
        outer, place = self._levels[self._ways_in[number][0]], self._ways_in[number][1]
        step = outer.blocks[place]
        return outer.title(step) + ("" if step is block else f" › {block.title}")

    def _homes(self) -> dict[Value, list[int]]:
        """The line that set a Value's variable.

        Failing that, it is the innermost step that made it.
        """
        names = self._graph.names
        homes = {
            x: self._places[b] for b in self._ends for x in self._outline.nodes_of(b)
        }
        for block, place in self._places.items():
            for array in (
                names.set_by[block.part] if isinstance(block.part, Line) else ()
            ):
                homes |= {
                    x: place for x in array.items.values() if names.home[x][0] is array
                }
        return homes

    # There is room for only some of the scenes.

    def _chain_scenes(self, row: int) -> dict[Block, Json]:
        chains = {
            b: c for b, inner in self._ends.items() if (c := self._outline.chain(inner))
        }
        in_order = sorted(chains, key=lambda block: block.start)
        scenes, room = {}, FRAMES_PER_NODE * self._max_nodes // 3
        # The last is the first that the backward pass meets.
        for block in self._fairly([*in_order[-1:], *in_order[row:], *in_order[:row]]):
            if room > 0:
                columns = self._graph.network.columns(chains[block])
                scene = neuron_scene(
                    self._narrator, columns, self._max_nodes, self._around, True
                )
                scenes[block], room = scene, room - len(scene["frames"])
        return scenes

    def _box_scenes(self) -> dict[Block, Json]:
        outline, room = self._outline, BOXES_PER_NODE * self._max_nodes
        steps = [
            block
            for block, inner in self._ends.items()
            if any(x.op for x in outline.nodes_of(block)) and not outline.chain(inner)
        ]
        usual = max(FEWEST_BOXES, min(MOST_BOXES, room // max(1, len(steps))))
        boxes: dict[Block, Boxes] = {}
        for block in self._fairly(sorted(steps, key=lambda block: -block.start)):
            if room <= 0:
                break
            nodes = outline.nodes_of(block)
            most = min(
                self._max_nodes, MOST_BOXES if self._is_asked_for(block) else usual
            )
            centre = self._near if self._near in set(nodes) else None
            boxes[block] = Boxes(self._graph, most, None, centre, nodes, WAY_TO_OTHERS)
            room -= len(boxes[block].nodes)
        return dict(
            zip(boxes, box_scenes(self._narrator, [*boxes.values()], True), strict=True)
        )

    def _fairly(self, steps: Iterable[Block]) -> list[Block]:
        """What was asked for comes first.

        Then comes one run of each piece of code, then a second, and so on.
        """
        runs, rank = Counter[object](), {}
        for block in dict.fromkeys(steps):
            code = tuple(
                outer.name for outer in self._ends[block].path[-3:] if outer.part
            )
            rank[block] = not self._is_asked_for(block), runs[code]
            runs[code] += 1
        return sorted(rank, key=rank.__getitem__)

    def _is_asked_for(self, block: Block) -> bool:
        if (
            self._near is not None
            and block.start <= self._outline.place[self._near] < block.stop
        ):
            return True
        opened = self._opened
        return (
            opened is not None
            and opened.start < block.stop
            and block.start < opened.stop
        )
