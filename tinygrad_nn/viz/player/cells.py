"""The Values that a page can be asked about, each with its gradient's share for each use."""

from collections.abc import Iterable, Mapping

from ...engine import Value
from ..graph.outline import Outline
from ..graph.shares import Share, Shares
from ..graph.writing import PRODUCT, Rounded
from .layout import Json

SHARES_A_PAGE, FEWEST_SHARES = 60_000, 24  # of a longer list, the smallest are added up


class Cells:
    """With `complete`, every node that a share leads to is a cell too."""

    def __init__(self, outline: Outline, nodes: Iterable[Value], complete: bool) -> None:
        self._outline, known = outline, dict.fromkeys(nodes)
        most = max(FEWEST_SHARES, SHARES_A_PAGE // max(1, len(known)))
        self._shares = Shares(outline, most)
        if complete:
            known |= dict.fromkeys(self._shares.stops())
        self.number = {node: i for i, node in enumerate(known)}
        self._titles: dict[str, int] = {}

    def data(self, homes: Mapping[Value, list[int]]) -> Json:
        graph, place = self._outline.graph, self._outline.place
        first_use = {edge.input: place[edge.node] for edge in graph.edges}  # they run backwards
        cells = [
            [
                graph.name(node),
                graph.text.number(graph.number(node)),
                graph.text.number(graph.gradients[node]),
                first_use.get(node, len(place)),
                [*map(self._share, self._shares.of(node))],
                homes.get(node),
            ]
            for node in self.number
        ]
        return {"cells": cells, "titles": list(self._titles)}

    def _share(self, share: Share) -> list[object]:
        start: list[object] = [self._title(share.title), share.text]
        if share.nearer is None:
            return [*start, [*map(self._share, share.parts)]]
        graph = self._outline.graph
        nearer = self.number.get(share.nearer, graph.name(share.nearer))
        return [*start, nearer, graph.text.write(Rounded(share.slope), PRODUCT)]

    def _title(self, title: str) -> int:
        return self._titles.setdefault(title, len(self._titles))
