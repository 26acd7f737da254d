"""What the playground shows of a model as it stands: its network, its maps and its troubles."""

import math
from collections.abc import Sequence
from contextvars import copy_context

from .. import losses
from ..engine import Value
from ..number_like import on_new_value
from ..ops import Number
from ..support.arguments import as_row, number_of
from ..tracing.neurons import MOSTLY, one_root, overall_state, state_of
from ..training.data import Examples
from ..training.trainer import Trainer, as_loss
from ..viz.graph.description import Graph
from ..viz.graph.network import Unit
from ..viz.graph.selection import Circles
from ..viz.player.layout import Json
from .updates import features_of

MOST_ROWS = 300  # that are plotted, and that a loss is measured on
TALLEST = 16  # circles in a column
MAP_BUDGET = 30_000  # edges times points: a larger network gets a coarser map


class Views:
    def __init__(self, trainer: Trainer) -> None:
        self.trainer, examples = trainer, trainer.examples
        self.rows = _sample(examples)
        self.width, self.targets = examples.X.width, sorted(set(examples.y.numbers))
        shown = [examples.X[i] for i in self.rows]
        ranges = [(min(column), max(column)) for column in zip(*shown, strict=True)]
        self.ranges = [(a - 0.08 * (b - a or 1), b + 0.08 * (b - a or 1)) for a, b in ranges[:2]]

        output, made = self._run(shown[0])
        self.outputs = len(as_row(output))
        graph = Graph(one_root(output), features=features_of(trainer), fold=False)
        chains = {id(chain[0][0].neuron): chain for chain in reversed(graph.network.chains)}
        first_calls = [chain for chain in graph.network.chains if chain in chains.values()]
        columns = graph.network.columns(*first_calls)
        self.circles = Circles(columns, 500, TALLEST) if columns else None
        self.units = self.circles.units if self.circles else []
        self.links = self.circles.links() if self.circles else []
        # Every call makes its nodes in the same order, so a place in it finds a neuron again.
        self._place, self._count = {node: i for i, node in enumerate(made)}, len(made)
        self._names = {unit: graph.unit_name(unit) for unit in self.units}
        self.side = max(8, min(24, math.isqrt(MAP_BUDGET // len(trainer.parameters))))

    def _run(self, row: list[float]) -> tuple[Number, list[Value]]:
        made: list[Value] = []
        context = copy_context()
        context.run(on_new_value.set, made.append)
        return context.run(self.trainer.model, row), made

    def _in(self, made: list[Value], node: object) -> Value | None:
        place = self._place.get(node) if isinstance(node, Value) else None
        return made[place] if place is not None and len(made) == self._count else None

    def fixed(self) -> Json:
        """All that stays the same while the model trains."""
        number_of_unit = {unit: i for i, unit in enumerate(self.units)}
        trainer, circles = self.trainer, self.circles
        columns = [
            {
                "title": column.title,
                "subtitle": column.subtitle,
                "more": circles.more(column),
                "units": [number_of_unit[unit] for unit in units if unit],
            }
            for column, units in (circles.shown.items() if circles else ())
            if circles
        ]
        return {
            "columns": columns,
            "names": list(self._names.values()),
            "links": [
                [number_of_unit[a], number_of_unit[b], w is not None and str(w.label)]
                for a, b, w in self.links
            ],
            "inputs": self.width,
            "side": self.side,
            "rows": len(trainer.examples),
            "points": self._points(trainer.examples),
            "held_out": self._points(trainer.validation) if trainer.validation else [],
            "classes": self.outputs > 1 and trainer.examples.y.width == 1,
        }

    def _points(self, examples: Examples) -> list[list[float]]:
        """Each row's number, its place in a unit square, and its shade."""
        points = []
        for i in _sample(examples) if self.width <= 2 else ():
            place = [
                (x - a) / (b - a) for x, (a, b) in zip(examples.X[i], self.ranges, strict=True)
            ]
            target = examples.y[i][0]
            is_class = self.outputs > 1 and examples.y.width == 1
            shade = self._scaled(target)
            if self.width == 1:  # the target is its height
                place.append((1 + 0.8 * shade) / 2)
            points.append([i, *place, target if is_class else shade])
        return points

    def _scaled(self, y: float) -> float:
        """−1 for the lowest target, and 1 for the highest."""
        low, high = self.targets[0], self.targets[-1]
        return (2 * y - low - high) / (high - low or 1)

    def _shade(self, output: Number) -> float:
        outputs = as_row(output)
        scores = [*map(number_of, outputs)]
        if len(scores) > 1 and self.trainer.examples.y.width == 1:
            return scores.index(max(scores))
        if self.trainer.loss is losses.binary_cross_entropy:
            return math.tanh(scores[0] / 2)  # twice the probability, less 1
        return max(-9, min(9, self._scaled(scores[0])))

    def maps(self) -> Json:
        """The model's output, and each neuron's, over a grid of one or two inputs."""
        if self.width > 2:
            return {"output": [], "maps": []}
        side = self.side if self.width == 2 else 3 * self.side
        ticks = [[a + (b - a) * i / (side - 1) for i in range(side)] for a, b in self.ranges]
        grid = (
            [[x, y] for y in ticks[1][::-1] for x in ticks[0]]
            if self.width == 2
            else [[x] for x in ticks[0]]
        )
        inputs = [unit for unit in self.units if unit.kind == "input"]
        output, maps = [], {unit: list[float]() for unit in self.units}
        for row in grid:
            result, made = self._run(row)
            output.append(round(self._shade(result), 2))
            for unit, heights in maps.items():
                node = self._in(made, unit.output)
                given = row[inputs.index(unit) % self.width] if unit in inputs else 0.0
                heights.append(given if node is None else node.data)
        return {"output": output, "maps": [*map(_percentages, maps.values())]}

    def weights(self) -> Json:
        weights = [w for _, _, w in self.links]
        return {
            "weights": [w.data if w is not None else 0 for w in weights],
            "grads": [w.grad if w is not None else 0 for w in weights],
        }

    def measure(self) -> tuple[list[float | None], list[str]]:
        """The training and the held-out loss, and each unit's state over the training rows."""
        trainer, runs, total = self.trainer, [], 0.0
        for i in self.rows:
            row, target = trainer.examples[i]
            output, made = self._run(row)
            total += as_loss(trainer.loss(output, target)).data / len(self.rows)
            runs.append(made)
        held_out = None
        if trainer.validation:
            pairs = [trainer.validation[i] for i in _sample(trainer.validation)]
            held_out = sum(
                as_loss(trainer.loss(trainer.model(x), t)).data / len(pairs) for x, t in pairs
            )
        return [total, held_out], [self._state(unit, runs) for unit in self.units]

    def _state(self, unit: Unit, runs: list[list[Value]]) -> str:
        """As diagnose() has it: dead on every row, or saturated on most."""
        if not unit.call:
            return ""
        places, states = [self._place[node] for node in unit.members], []
        for made in (made for made in runs if len(made) == self._count):
            states.append(state_of([made[place] for place in places]))
            if states.count("") > (1 - MOSTLY) * len(runs):  # the answer is known
                return ""
        return overall_state(states)

    def troubles(self, states: list[str]) -> list[str]:
        said = {
            "dead": "dead: off for every row, so no gradient comes through to revive it",
            "saturated": "saturated: where the curve is flat for most rows, so learning is slow",
        }
        found = []
        for state, meaning in said.items():
            if names := [
                name for name, s in zip(self._names.values(), states, strict=True) if s == state
            ]:
                more = f" and {len(names) - 3} more" if len(names) > 3 else ""
                found.append(
                    f"{', '.join(names[:3])}{more} {'are' if names[1:] else 'is'} {meaning}."
                )
        return found


def _sample(examples: Examples) -> Sequence[int]:
    count = len(examples)
    return (
        range(count) if count <= MOST_ROWS else [i * count // MOST_ROWS for i in range(MOST_ROWS)]
    )


def _percentages(heights: list[float]) -> list[int]:
    largest = max(1.0, *map(abs, heights))
    return [round(100 * (height / largest)) for height in heights]
