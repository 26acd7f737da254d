"""The page's data for a program: its levels, and the scenes that their innermost steps open."""

import math
from collections import defaultdict
from collections.abc import Iterable

from ...engine import Value
from ...support.formatting import printable, shorten
from ...tracing.source import Line
from ...tracing.variables import Array
from ..graph.levels import Level, size_of
from ..graph.outline import Block, Outline
from ..graph.selection import Boxes
from .cells import Cells
from .layout import Json
from .scenes import FRAMES_PER_NODE, box_scenes, neuron_scene
from .script import Teller

BOXES_PER_NODE = 4  # with max_nodes, this bounds the boxes of all steps together
FEWEST_BOXES, MOST_BOXES = 12, 60  # of one step


def describe_program(
    teller: Teller, row: int, max_nodes: int, around: Value | None, opened: str | None
) -> Json:
    graph, outline = teller.graph, Outline(teller.graph)
    levels, places = [Level(outline)], [list[int]()]
    rows: dict[Block, Json] = {}
    ends: dict[Block, Block] = {}  # the steps that open a scene, and what that shows
    homes: dict[Value, list[int]] = {}
    for i, level in enumerate(levels):  # the list grows as we go
        for k, block in enumerate(level.blocks):
            rows[block], inner = {}, outline.inside(block)
            if inner.children and not outline.chain(inner):
                rows[block]["level"] = len(levels)
                levels.append(Level(outline, inner))
                places.append([i, k])
            else:
                ends[block] = inner
                homes |= dict.fromkeys(outline.nodes_of(block), [i, k])  # noqa: RUF024

    for i, level in enumerate(levels):  # a variable's home is the line that set it
        for k, block in enumerate(level.blocks):
            for array in graph.names.set_by[block.part] if isinstance(block.part, Line) else ():
                homes |= {
                    x: [i, k] for x in array.items.values() if graph.names.home[x][0] is array
                }

    scenes = _scenes(teller, outline, ends, row, max_nodes, around)
    for number, block in enumerate(scenes):
        rows[block]["scene"] = number
    made = {block: level.made(block) for level in levels for block in level.blocks}
    shown = [a for level in levels for arrays in (level.given, *level.reads) for a in arrays]
    arrays = [*(a for each in made.values() for a in each), *shown, *graph.names.arrays]
    named = (x for array in arrays for x in array.items.values() if x in graph.gradients)
    neurons = (x for scene in scenes.values() if "units" in scene for x in scene["asked"])
    cells = Cells(outline, [*named, *neurons, *([] if around is None else [around])], complete=True)
    table = _ArrayTable(teller, cells)

    def level_data(level: Level, parent: list[int]) -> Json:
        turns: list[Block] = []
        for k, block in enumerate(level.blocks):
            new = [turn for turn in level.turns(block) if turn not in turns]
            turns = level.turns(block)
            rows[block] |= {
                "title": level.title(block),
                "start": block.start,
                "ops": outline.summary(block) if block in ends else "",
                "made": table.numbers(made[block]),
                "uses": level.uses[k],
                "reads": table.numbers(level.reads[k]),
                "turns": [[turn.line, turn.number, turn.code] for turn in new],
                "indent": len(turns),
            }
            if isinstance(block.part, Line) and block.code:
                rows[block] |= {"line": block.line, "code": block.code}
        files = (b.part.statement.file for b in level.blocks if isinstance(b.part, Line))
        return {
            "title": _title(level, levels[parent[0]], parent[1])
            if parent
            else _title(level, None, 0),
            "file": printable(next(files, "")),
            "parent": parent or None,
            "given": table.numbers(level.given),
            "rows": [rows[block] for block in level.blocks],
        }

    program: Json = {"levels": [*map(level_data, levels, places)]}
    table.numbers(graph.names.arrays)
    first = outline.inside(outline.find(opened)[0]) if opened else None
    around_first = [i for i, each in enumerate(levels) if first and each.block in first.path()]
    start = max(around_first, default=0)
    program |= {"arrays": table.data, "start": start}
    if around is not None:
        program["around"] = cells.number[around]
    sent = [with_cells(scene, cells) for scene in scenes.values()]
    return cells.data(homes) | {"scenes": sent, "program": program}


def _title(level: Level, outer: Level | None, place: int) -> str:
    """The way into a level from the one around it, as in "line 25, turn 3 › block, call 3 of 4"."""
    if not outer:
        return "" if level.block.code else level.block.title
    step = outer.blocks[place]
    return outer.title(step) + ("" if step is level.block else f" › {level.block.title}")


def with_cells(scene: Json, cells: Cells) -> Json:
    """Point a scene's nodes to their cells, and drop what only Python needed."""
    scene.pop("asked")
    for data, node in zip(scene["nodes"], scene.pop("values"), strict=False):
        if node in cells.number:
            data["cell"] = cells.number[node]
    return scene


def _scenes(
    teller: Teller,
    outline: Outline,
    ends: dict[Block, Block],
    row: int,
    max_nodes: int,
    around: Value | None,
) -> dict[Block, Json]:
    """As many as there is room for. Each piece of code gets one before any gets a second."""
    users = [] if around is None else [around, *(edge.node for edge in teller.arriving[around])]
    near = next((node for node in users if node.op), None)

    def is_near(block: Block) -> bool:
        return near is not None and block.start <= outline.place[near] < block.stop

    chains = {b: chain for b, inner in ends.items() if (chain := outline.chain(inner))}
    scenes, frames = {}, FRAMES_PER_NODE * max_nodes // 3
    for block in sorted(_fairly(chains, ends, row), key=is_near, reverse=True):
        if frames > 0:
            columns = teller.graph.network.columns(chains[block])
            scenes[block] = neuron_scene(teller, columns, max_nodes, around, is_part=True)
            frames -= len(scenes[block]["frames"])

    others = [b for b in ends if b not in chains and any(x.op for x in outline.nodes_of(b))]
    others.sort(key=lambda block: -block.start)  # as the backward pass meets them
    room = BOXES_PER_NODE * max_nodes
    each = max(FEWEST_BOXES, min(MOST_BOXES, room // max(1, len(others))))
    boxes: dict[Block, Boxes] = {}
    for block in sorted(_fairly(others, ends, 0), key=is_near, reverse=True):
        if room > 0:
            centre = near if is_near(block) else None
            most = min(max_nodes, MOST_BOXES if is_near(block) else each)
            boxes[block] = Boxes(teller.graph, most, None, centre, outline.nodes_of(block))
            room -= len(boxes[block].nodes)
    return scenes | dict(zip(boxes, box_scenes(teller, [*boxes.values()], True), strict=True))


def _fairly(blocks: Iterable[Block], ends: dict[Block, Block], first: int) -> list[Block]:
    """The run number `first` of each piece of code, then the next of each, and so on."""
    seen: dict[object, int] = defaultdict(int)
    rank = {}
    for block in blocks:
        code = tuple(outer.name for outer in ends[block].path()[-3:])
        rank[block] = seen[code] < first, seen[code]
        seen[code] += 1
    return sorted(rank, key=rank.__getitem__)


class _ArrayTable:
    """Each array is sent once, however many levels show it."""

    def __init__(self, teller: Teller, cells: Cells) -> None:
        self._graph, self._cells = teller.graph, cells.number
        self._numbers: dict[object, int] = {}
        self.data: list[Json] = []

    def numbers(self, arrays: Iterable[Array[Value]]) -> list[int]:
        found = []
        for array in arrays:
            items = {i: x for i, x in sorted(array.items.items()) if x in self._cells}
            key = array.name, *items, *map(id, items.values())
            if items and self._numbers.setdefault(key, len(self.data)) == len(self.data):
                self.data.append(self._describe(Array(array.name, items, "", array.is_loose)))
            found += [self._numbers[key]] if items else []
        return found

    def _describe(self, array: Array[Value]) -> Json:
        lists: dict[tuple[int, ...], dict[int, int]] = defaultdict(dict)
        for index, x in array.items.items():
            lists[index[:-1]][index[-1] if index else 0] = self._cells[x]
        strips = [
            [
                "" if array.is_loose or () in array.items else printable(array.name_of(index)),
                min(strip),
                [strip.get(j) for j in range(min(strip), max(strip) + 1)],
            ]
            for index, strip in lists.items()
        ]
        size = size_of([self._graph.gradients[x] for x in array.items.values()])
        return {
            "name": shorten(printable(array.heading()[0]), 200),
            "strips": strips,
            "size": self._graph.text.number(float(f"{size:.2g}")),
            "exponent": round(math.log10(size), 2) if size else None,
        }
