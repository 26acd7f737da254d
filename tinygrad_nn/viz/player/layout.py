"""Where the player's boxes and edges go. Graphviz decides, once."""

import json
import math
from collections import Counter, defaultdict
from functools import lru_cache
from typing import Any

from ..pictures.rendering import blank_picture

Json = dict[str, Any]
Point = list[float]

_CHARACTER, _LINE = 7.9, 17  # the size of page.css's monospace text, in points
_GUTTER = 14
_FEWEST_PACKED = 12


def lay_out(nodes: list[Json], edges: list[Json], options: dict[str, str], digits: int) -> Point:
    """Give each node a "size" and an "at", and each edge its "points". Return the whole size."""
    for node in nodes:
        node["size"] = _size(node, digits)
    blocks = [_Block(nodes, feeds) for feeds in _crowds(nodes, edges)]
    packed = {edge["from"] for block in blocks for edge in block.feeds}
    # A block stands in the layout as one box with one edge.
    boxes = {str(i): node for i, node in enumerate(nodes) if i not in packed}
    boxes |= {block.link["from"]: block.box for block in blocks}
    links = [edge for edge in edges if edge["from"] not in packed] + [b.link for b in blocks]

    picture = blank_picture(ordering="in", **options)
    picture.node_attr.update(shape="box", fixedsize="true", label="")
    picture.edge_attr.update(dir="none")
    for name, box in boxes.items():
        width, height = (f"{points / 72:.3f}" for points in box["size"])
        picture.node(name, width=width, height=height)
    for i, link in enumerate(links):
        picture.edge(str(link["from"]), str(link["to"]), id=str(i), tailport=link.get("port"))
    layout = _placed(picture.source)
    size = [float(x) for x in layout["bb"].split(",")[2:]]

    def points(text: str) -> list[Point]:  # Graphviz's y runs up; the page's runs down
        pairs = (pair.split(",") for pair in text.split())
        return [[round(float(x), 1), round(size[1] - float(y), 1)] for x, y in pairs]

    for placed in layout["objects"]:
        [boxes[placed["name"]]["at"]] = points(placed["pos"])
    for placed in layout.get("edges", []):
        links[int(placed["id"])]["points"] = points(placed["pos"])
    for block in blocks:
        block.unpack()
    return size


@lru_cache(maxsize=8)  # a live page asks again whenever a number changes
def _placed(source: str) -> Any:
    picture = blank_picture()
    picture.body = source.splitlines(keepends=True)[1:-1]
    return json.loads(picture.pipe("json0"))


def _size(node: Json, digits: int) -> Point:
    lines = [node["title"], *node["formula"], "grad " + "0" * (7 + digits), *node["notes"]]
    # There is room for any number, so that the layout depends on the graph's shape alone.
    # East Asian characters and emoji are about two columns wide.
    columns = max(sum(2 if ord(c) >= 0x2E80 else 1 for c in line) for line in lines)
    return [round(columns * _CHARACTER + 18), (len(lines) + 1) * _LINE + 10]


def _crowds(nodes: list[Json], edges: list[Json]) -> list[list[Json]]:
    """Find the nodes fed by many leaves that feed nothing else, as a neuron is by its weights."""
    uses = Counter(edge["from"] for edge in edges)
    feeds = defaultdict(list)
    for edge in edges:
        if nodes[edge["from"]]["leaf"] and uses[edge["from"]] == 1:
            feeds[edge["to"]].append(edge)
    return [crowd for crowd in feeds.values() if len(crowd) >= _FEWEST_PACKED]


class _Block:
    """A crowd of leaves set in a grid. In one column, a layer's weights would be miles high."""

    def __init__(self, nodes: list[Json], feeds: list[Json]) -> None:
        self.feeds = feeds
        self.leaves = [nodes[edge["from"]] for edge in feeds]
        self.cell = [max(leaf["size"][axis] for leaf in self.leaves) + _GUTTER for axis in (0, 1)]
        self.columns = math.ceil(math.sqrt(2 * len(feeds)))
        rows = math.ceil(len(feeds) / self.columns)
        self.box: Json = {"size": [self.columns * self.cell[0] + 3 * _GUTTER, rows * self.cell[1]]}
        self.link: Json = {"from": f"block{feeds[0]['to']}", "to": feeds[0]["to"], "port": "e"}

    def unpack(self) -> None:
        """Place each leaf, and lead its edge along the gutter below it to the block's own edge."""
        left, top = (self.box["at"][axis] - self.box["size"][axis] / 2 for axis in (0, 1))
        right = left + self.columns * self.cell[0]
        for i, (leaf, edge) in enumerate(zip(self.leaves, self.feeds, strict=True)):
            row, column = divmod(i, self.columns)
            x, y = left + (column + 0.5) * self.cell[0], top + (row + 0.5) * self.cell[1]
            leaf["at"] = [x, y]
            gutter, way_out = y + self.cell[1] / 2, self.link["points"][0]
            edge["points"] = [
                [x, y + leaf["size"][1] / 2],
                *([x, gutter], [x, gutter], [right, gutter]),
                *([right + 2 * _GUTTER, gutter], [right + _GUTTER, way_out[1]]),
                *self.link["points"],
            ]
