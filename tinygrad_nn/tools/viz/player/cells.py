"""The Values that a page can be asked about.

With them go their shares, and the lists that they are in.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache

from tinygrad_nn.engine import Value
from tinygrad_nn.tools.formatting import printable, shorten, size_of
from tinygrad_nn.tools.recording.variables import Array, Index
from tinygrad_nn.tools.viz.graph.description import Graph
from tinygrad_nn.tools.viz.graph.outline import Outline
from tinygrad_nn.tools.viz.graph.shares import Share, Shares
from tinygrad_nn.tools.viz.graph.writing import PRODUCT, Rounded
from tinygrad_nn.tools.viz.player.layout import Json

SHARES_A_PAGE, FEWEST_SHARES = 60_000, 24  # of a longer list, the smallest are added up


class Cells:
    """With `complete`, every node that a share leads to is a cell too."""

    def __init__(
        self, outline: Outline, nodes: Iterable[Value], complete: bool
    ) -> None:
        self._outline, known = outline, dict.fromkeys(nodes)
        most = max(FEWEST_SHARES, SHARES_A_PAGE // max(1, len(known)))
        self._shares = Shares(outline, most)
        if complete:
            known |= dict.fromkeys(self._shares.stops())
        self.number = {node: i for i, node in enumerate(known)}
        self._titles: dict[str, int] = {}
        write = outline.graph.text.write
        self._factor = cache(lambda slope: write(Rounded(slope), PRODUCT))

    def data(self, homes: Mapping[Value, list[int]]) -> Json:
        graph, place = self._outline.graph, self._outline.place
        # The edges run backwards.
        first_use = {edge.input: place[edge.node] for edge in graph.edges}
        cells = [
            [
                graph.name(node),
                graph.text.number(graph.number(node)),
                graph.text.number(graph.gradients[node]),
                first_use.get(node, len(place)),
                [*map(self._share, self._shares.of(node))],
                homes.get(node),
                self._other_numbers(node),
            ]
            for node in self.number
        ]
        return {"cells": cells, "titles": list(self._titles)}

    def _other_numbers(self, node: Value) -> list[str] | None:
        """Give the overlay's data and gradient for a node, and what it calls them."""
        graph = self._outline.graph
        data, grad = graph.other_numbers(node)
        return [data, grad, graph.overlay.others.name] if data or grad else None

    def linked(self, scene: Json) -> Json:
        """Point a scene's nodes to their cells, and drop what only Python needed."""
        del scene["asked"]
        for data, node in zip(scene["nodes"], scene.pop("values"), strict=False):
            if node in self.number:
                data["cell"] = self.number[node]
        return scene

    def _share(self, share: Share) -> list[object]:
        start: list[object] = [self._title(share.title), share.text]
        if share.nearer is None:
            return [*start, [*map(self._share, share.parts)]]
        nearer: int | str | None = self.number.get(share.nearer)
        if nearer is None:
            nearer = self._outline.graph.name(share.nearer)
        return [*start, nearer, self._factor(share.slope)]

    def _title(self, title: str) -> int:
        return self._titles.setdefault(title, len(self._titles))


class Arrays:
    """Each is sent once, however many levels show it."""

    def __init__(self, graph: Graph, cells: Cells) -> None:
        self._graph, self._cells = graph, cells.number
        self._numbers: dict[object, int | None] = {}
        self.data: list[Json] = []

    def numbers(self, arrays: Iterable[Array[Value]]) -> list[int]:
        """List the places in `data` of these arrays, and add those that are new."""
        found = []
        for array in arrays:
            as_given = _key_of(array.name + array.run, array.items)
            if as_given not in self._numbers:
                self._numbers[as_given] = self._number_of(array)
            number = self._numbers[as_given]
            if number is not None:
                found.append(number)
        return found

    def _number_of(self, array: Array[Value]) -> int | None:
        """Give the number for those of its Values that are cells, if any is."""
        pairs = sorted(array.items.items())
        items = {index: x for index, x in pairs if x in self._cells}
        if not items:
            return None
        key = _key_of(array.name + array.run, items)
        if key not in self._numbers:
            self._numbers[key] = len(self.data)
            is_whole = list(items) == list(array.items)
            shown = array if is_whole else replace(array, items=items)
            self.data.append(self._describe(shown))
        return self._numbers[key]

    def _describe(self, array: Array[Value]) -> Json:
        lists: dict[Index, dict[int, int]] = defaultdict(dict)
        for index, x in array.items.items():
            lists[index[:-1]][index[-1] if index else 0] = self._cells[x]
        has_indices = not array.is_loose and () not in array.items
        strips = [
            [
                printable(array.name_of(index)) if has_indices else "",
                index[0] if len(index) == 1 < len(lists) else None,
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


def _key_of(name: str, items: dict[Index, Value]) -> object:
    return name, tuple(items), tuple(map(id, items.values()))
