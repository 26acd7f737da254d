"""What the playground shows of a model as it stands: network, maps and scores."""

import math
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from tinygrad_nn.arguments import as_row
from tinygrad_nn.engine import Value, forward_order
from tinygrad_nn.ops import BUILT_IN, Number
from tinygrad_nn.tools.formatting import printable, size_of
from tinygrad_nn.tools.live.playground.probe import Probe, Reading
from tinygrad_nn.tools.live.playground.targets import Targets
from tinygrad_nn.tools.live.playground.updates import features_of
from tinygrad_nn.tools.recording.neuron_calls import (
    MOSTLY,
    NeuronCall,
    one_root,
    overall_state,
    state_at,
    state_of,
)
from tinygrad_nn.tools.training.data import Examples
from tinygrad_nn.tools.training.run.weights import Weight
from tinygrad_nn.tools.viz.graph.description import Graph
from tinygrad_nn.tools.viz.graph.network import Unit
from tinygrad_nn.tools.viz.graph.selection import Circles
from tinygrad_nn.tools.viz.player.layout import Json

MOST_ROWS = 300  # that are plotted, and that a loss is measured on
TALLEST = 16  # circles in a column
MAP_BUDGET = 30_000  # edges times points: a larger network gets a coarser map
HEADROOM = 1.25  # a height's axis goes this far, where the targets go to 1


class ShownRows(NamedTuple):
    """The rows of a data set that are shown."""

    numbers: Sequence[int]
    rows: list[list[float]]
    targets: list[Number]


class Panels:
    """What the playground shows of a model.

    The maps are over a grid of one or two inputs, or else over the rows in order of
    target.
    """

    def __init__(self, probe: Probe) -> None:
        self._probe, trainer = probe, probe.trainer
        examples = self._examples = trainer.examples
        self._width = examples.X.width
        self._targets = Targets(examples, len(as_row(probe.output)), trainer.loss)
        self._training = self._sample(examples)
        self._held_out = (
            self._sample(trainer.validation) if trainer.validation else None
        )
        self._ranges = [
            _padded(column) for column in zip(*self._training.rows, strict=True)
        ]
        self._side = max(8, min(24, math.isqrt(MAP_BUDGET // len(trainer.parameters))))

        graph = Graph(one_root(probe.output), features=features_of(trainer), fold=False)
        chains = {
            id(chain[0][0].neuron): chain for chain in reversed(graph.network.chains)
        }
        first_calls = [
            chain for chain in graph.network.chains if chain in chains.values()
        ]
        self._circles = Circles(graph.network.columns(*first_calls), 500, TALLEST)
        self.columns, self._units = self._circles.columns, self._circles.units
        self.names = [graph.unit_name(unit) for unit in self._units]
        self._links = self._circles.links()
        self._calls = [unit.call for unit in self._units if unit.call]
        self._column_parameters = [
            [
                p
                for unit in column.units
                if unit.call
                for p in unit.call.neuron.parameters()
            ]
            for column in self.columns
        ]
        self._outputs = [
            unit.output
            for unit in self._units
            if isinstance(unit.output, Value) and unit.output in probe.places
        ]

    def _sample(self, examples: Examples) -> ShownRows:
        # At random: a stride would fall in step with classes that take turns.
        numbers = sorted(
            Random(0).sample(range(len(examples)), min(len(examples), MOST_ROWS))
        )
        if self._width > 2:
            numbers.sort(key=lambda i: self._targets.wanted(examples.y[i]))
        return ShownRows(
            numbers, [examples.X[i] for i in numbers], [examples[i][1] for i in numbers]
        )

    def fixed(self) -> Json:
        """All that stays the same while the model trains."""
        number_of_unit = {unit: i for i, unit in enumerate(self._units)}
        columns = [
            {
                "title": column.title,
                "subtitle": column.subtitle,
                "more": self._circles.more(column),
                "units": [number_of_unit[unit] for unit in units if unit],
            }
            for column, units in self._circles.shown.items()
        ]
        headers = self._examples.X.columns or [f"x{i}" for i in range(self._width)]
        features = [*map(printable, headers)]
        return {
            "columns": columns,
            "names": self.names,
            "links": [
                [number_of_unit[a], number_of_unit[b], w is not None and str(w.label)]
                for a, b, w in self._links
            ],
            "features": features,
            "side": self._side,
            "rows": len(self._examples),
            "axes": self._axes(features),
            "points": self._points(self._training),
            "held_out": self._points(self._held_out)
            if self._held_out and self._width <= 2
            else [],
            "classes": self._targets.has_output_per_class,
            "middle": None if self._targets.are_classes else self._targets.middle,
        }

    def _axes(self, features: list[str]) -> list[Json]:
        targets = self._targets
        room = HEADROOM * targets.reach
        axes = [
            (name, *ends, False)
            for name, ends in zip(features, self._ranges, strict=True)
        ]
        if self._width > 2:
            axes = [
                ("rows, in order of their targets", 0, len(self._training.rows), True)
            ]
        height = targets.middle - room, targets.middle + room
        axes.append((targets.name, *height, targets.has_output_per_class))
        return [
            dict(zip(("name", "low", "high", "whole"), a, strict=True))
            for a in axes[:2]
        ]

    def _points(self, sample: ShownRows) -> list[list[float]]:
        """Each row's number, its place in a unit square, and its shade."""
        points = []
        for k, (number, row, target) in enumerate(zip(*sample, strict=True)):
            wanted = self._targets.wanted(target)
            place = [
                (x - a) / (b - a) for x, (a, b) in zip(row, self._ranges, strict=True)
            ]
            if self._width > 2:
                place = [(k + 0.5) / len(sample.rows)]
            if self._width != 2:
                place.append(self._height(wanted))
            points.append([number, *place, self._targets.shade(wanted)])
        return points

    def _height(self, y: float) -> float:
        return round((1 + self._targets.scaled(y) / HEADROOM) / 2, 4)

    def _grid(self) -> list[list[float]]:
        if self._width > 2:
            return self._training.rows
        side = self._side if self._width == 2 else 3 * self._side
        # A map's pixel is drawn around its point, so the points are the middles of the
        # cells.
        ticks = [
            [a + (b - a) * (i + 0.5) / side for i in range(side)]
            for a, b in self._ranges
        ]
        if self._width == 1:
            return [[x] for x in ticks[0]]
        return [[x, y] for y in reversed(ticks[1]) for x in ticks[0]]

    def maps(self) -> Json:
        """The model's output, and each unit's."""
        grid = self._grid()
        readings = self._probe.read(grid, [], self._outputs)
        unknown = [0.0] * len(self._outputs)
        by_node = zip(*(reading.nodes or unknown for reading in readings), strict=True)
        found: dict[object, Sequence[float]] = dict(
            zip(self._outputs, by_node, strict=True)
        )
        inputs = [
            u for column in self.columns for u in column.units if u.kind == "input"
        ]

        def outputs_of(unit: Unit) -> Sequence[float]:
            if unit.output in found:
                return found[unit.output]
            place = inputs.index(unit) % self._width
            return [row[place] for row in grid]

        answers = [
            self._targets.answer(x.outputs) if x.outputs else None for x in readings
        ]
        heights = answers if self._width != 2 else []
        return {
            "output": [None if y is None else self._targets.shade(y) for y in answers],
            "heights": [None if y is None else self._height(y) for y in heights],
            "maps": [_percentages(outputs_of(unit)) for unit in self._units],
        }

    def weights(self) -> list[float]:
        return [0 if w is None else w.data for _, _, w in self._links]

    def grads(self) -> list[float]:
        return [0 if w is None else w.grad for _, _, w in self._links]

    def layer_grads(self) -> list[float | None]:
        """As diagnose() has it: the root mean square over each column's parameters."""
        return [
            size_of([p.grad for p in params]) if params else None
            for params in self._column_parameters
        ]

    def named_parameters(self) -> dict[Weight, Value]:
        """Give the parameters, grouped by their columns' titles where they have one."""
        pairs = zip(self.columns, self._column_parameters, strict=True)
        titles = {p: column.title for column, own in pairs for p in own}
        return {
            Weight(str(p.label), titles.get(p, str(p.label)), "model"): p
            for p in self._probe.trainer.parameters
        }

    def sound_parameters(self, states: list[str]) -> set[Value]:
        """Give those of the neurons that could be stuck, and are not."""
        calls = [
            x.call for x, state in zip(self._units, states, strict=True) if not state
        ]
        return {
            parameter
            for call in calls
            if call and call.activation in ("relu", "sigmoid", "tanh")
            for parameter in call.neuron.parameters()
        }

    def measure(self) -> tuple[Json, list[str]]:
        """The score on the training rows, and each unit's state over them."""
        _, rows, targets = self._training
        readings = self._probe.read(
            rows, targets, [call.members[0] for call in self._calls]
        )
        states = {call: _state(call, k, readings) for k, call in enumerate(self._calls)}
        by_unit = [states[unit.call] if unit.call else "" for unit in self._units]
        return self._score(readings, targets), by_unit

    def held_out_score(self) -> Json | None:
        if not self._held_out:
            return None
        _, rows, targets = self._held_out
        return self._score(self._probe.read(rows, targets, []), targets)

    def _score(self, readings: list[Reading], targets: list[Number]) -> Json:
        right = None
        if self._targets.are_classes:
            right = sum(
                map(self._targets.is_right, (r.outputs for r in readings), targets)
            )
        loss = sum(reading.loss / len(readings) for reading in readings)
        return {"loss": loss, "right": right, "rows": len(readings)}


def _state(call: NeuronCall, k: int, readings: list[Reading]) -> str:
    """As diagnose() has it: dead on every row, or saturated on most.

    Node `k` is its sum.
    """
    sums = [reading.nodes[k] for reading in readings if reading.nodes]
    states = [""] * (healthy := len(readings) - len(sums))
    # Those that are seldom on a flat part come first.
    for number in sorted(sums, key=abs):
        if healthy > (1 - MOSTLY) * len(readings):  # the answer is known
            return ""
        states.append(_state_at_sum(call, number))
        healthy += not states[-1]
    return overall_state(states)


def _state_at_sum(call: NeuronCall, number: float) -> str:
    # A user's function may branch, so it has to run.
    if callable(call.neuron.activation):
        output = call.neuron.activate(total := Value(number))
        return state_of([total, *(node for node in forward_order(output) if node.op)])
    op = call.output.op
    # The activation may be one of ours, such as tanh.
    if op in BUILT_IN and op.gain and len(call.members) == 2:
        return state_at(op.rules[0](number), op)
    again: dict[object, Value] = {call.members[0]: Value(number)}
    for node in call.members[1:]:
        assert node.op is not None
        again[node] = node.op(*(again.get(x, x) for x in node.inputs))
    return state_of([*again.values()])


def _padded(numbers: Sequence[float]) -> tuple[float, float]:
    low, high = min(numbers), max(numbers)
    margin = 0.08 * (high - low or max(1, abs(low)))
    return low - margin, high + margin


def _percentages(heights: Sequence[float]) -> list[int]:
    percent = max(1.0, max(heights), -min(heights)) / 100
    return [round(height / percent) for height in heights]
