"""Where the player's boxes and edges go. Graphviz decides, once."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from tinygrad_nn.tools.viz.pictures.rendering import blank_picture, run_graphviz

Json = dict[str, Any]
Point = list[float]

_CHARACTER, _LINE = 7.9, 17  # the size of page.css's monospace text, in points
_GUTTER = 14
_FEWEST_PACKED = 12


def lay_out(
    scenes: Sequence[Json], options: Sequence[dict[str, str]], digits: int
) -> None:
    """Lay out the scenes.

    Give each scene and each of its boxes a "size", each box an "at" and each edge
    "points".
    """
    plans = [
        _Plan(scene, each, digits) for scene, each in zip(scenes, options, strict=True)
    ]
    # A line's runs look alike.
    sources = tuple(dict.fromkeys(plan.source for plan in plans))
    layouts = dict(zip(sources, _placed(sources), strict=True))
    for scene, plan in zip(scenes, plans, strict=True):
        scene["size"] = plan.follow(layouts[plan.source])


@lru_cache(maxsize=8)  # a live page asks again whenever a number changes
def _placed(sources: tuple[str, ...]) -> list[Any]:
    return [*map(json.loads, run_graphviz(sources, "json0"))] if sources else []


class _Plan:
    """What Graphviz is asked about one scene."""

    def __init__(self, scene: Json, options: dict[str, str], digits: int) -> None:
        nodes, edges = scene["boxes"], scene["edges"]
        for node in nodes:
            node["size"] = _size(node, digits)
        self._grids = [_Grid(nodes, feeds) for feeds in _crowds(nodes, edges)]
        packed = {edge["from"] for grid in self._grids for edge in grid.feeds}
        # A grid stands in the layout as one box with one edge.
        self._boxes = {str(i): node for i, node in enumerate(nodes) if i not in packed}
        self._boxes |= {grid.link["from"]: grid.box for grid in self._grids}
        self._links = [edge for edge in edges if edge["from"] not in packed]
        self._links += [grid.link for grid in self._grids]

        picture = blank_picture(ordering="in", **options)
        picture.node_attr.update(shape="box", fixedsize="true", label="")
        picture.edge_attr.update(dir="none")
        for name, box in self._boxes.items():
            width, height = (f"{points / 72:.3f}" for points in box["size"])
            picture.node(name, width=width, height=height)
        for i, link in enumerate(self._links):
            picture.edge(
                str(link["from"]), str(link["to"]), id=str(i), tailport=link.get("port")
            )
        self.source: str = picture.source

    def follow(self, layout: Json) -> Point:
        size = [float(x) for x in layout["bb"].split(",")[2:]]

        def points(text: str) -> list[Point]:
            # Graphviz's y runs up; the page's runs down.
            pairs = (pair.split(",") for pair in text.split())
            return [[round(float(x)), round(size[1] - float(y))] for x, y in pairs]

        for placed in layout["objects"]:
            [self._boxes[placed["name"]]["at"]] = points(placed["pos"])
        for placed in layout.get("edges", []):
            self._links[int(placed["id"])]["points"] = points(placed["pos"])
        for grid in self._grids:
            grid.unpack()
        return size


def _size(node: Json, digits: int) -> Point:
    lines = [
        node["title"],
        *node["formula"],
        "grad " + "0" * (7 + digits),
        *node["notes"],
    ]
    lines += filter(None, node["others"])
    # There is room for any number, so that the layout depends on the graph's shape
    # alone. East Asian characters and emoji are about two columns wide.
    columns = max(sum(2 if ord(c) >= 0x2E80 else 1 for c in line) for line in lines)
    return [round(columns * _CHARACTER + 18), (len(lines) + 1) * _LINE + 10]


def _crowds(nodes: list[Json], edges: list[Json]) -> list[list[Json]]:
    """Find the nodes fed by many leaves that feed nothing else.

    A neuron is fed in this way by its weights.
    """
    uses = Counter(edge["from"] for edge in edges)
    feeds = defaultdict(list)
    for edge in edges:
        if nodes[edge["from"]]["leaf"] and uses[edge["from"]] == 1:
            feeds[edge["to"]].append(edge)
    return [crowd for crowd in feeds.values() if len(crowd) >= _FEWEST_PACKED]


class _Grid:
    """A crowd of leaves set in a grid.

    In one column, a layer's weights would be miles high.
    """

    def __init__(self, nodes: list[Json], feeds: list[Json]) -> None:
        self.feeds = feeds
        self.leaves = [nodes[edge["from"]] for edge in feeds]
        self.cell = [
            max(leaf["size"][axis] for leaf in self.leaves) + _GUTTER for axis in (0, 1)
        ]
        self.columns = math.ceil(math.sqrt(2 * len(feeds)))
        rows = math.ceil(len(feeds) / self.columns)
        self.box: Json = {
            "size": [self.columns * self.cell[0] + 3 * _GUTTER, rows * self.cell[1]]
        }
        self.link: Json = {
            "from": f"grid{feeds[0]['to']}",
            "to": feeds[0]["to"],
            "port": "e",
        }

    def unpack(self) -> None:
        """Place each leaf, and lead its edge out of the grid by the gutter below it."""
        left, top = (
            self.box["at"][axis] - self.box["size"][axis] / 2 for axis in (0, 1)
        )
        right = left + self.columns * self.cell[0]
        for i, (leaf, edge) in enumerate(zip(self.leaves, self.feeds, strict=True)):
            row, column = divmod(i, self.columns)
            x, y = (
                left + (column + 0.5) * self.cell[0],
                top + (row + 0.5) * self.cell[1],
            )
            leaf["at"] = [x, y]
            gutter, way_out = y + self.cell[1] / 2, self.link["points"][0]
            edge["points"] = [
                [x, y + leaf["size"][1] / 2],
                *([x, gutter], [x, gutter], [right, gutter]),
                *([right + 2 * _GUTTER, gutter], [right + _GUTTER, way_out[1]]),
                *self.link["points"],
            ]
