"""live(): the player, with a slider for each input. The function runs again at each change."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from ..engine import Value
from ..ops import is_real
from ..support.arguments import as_root, number_of
from ..viz.graph.description import Graph
from ..viz.player import Player, player
from ..viz.player.curves import sketch
from ..viz.player.describe import describe
from ..viz.player.layout import Json
from ..viz.player.script import Focus
from .app import App, choice_in, number_in

MOST_INPUTS = 40
MOST_STEPS = 200  # of descent, whose losses are kept
MOST_IN_WORDS = 100  # nodes; of more, the equations out of sight wait until a slider rests

Function = Callable[..., Any]
Numbers = dict[str, float]


class Sliders(App):
    title = "A live graph"
    files = (*App.files, "sliders.html", "sliders.css", "sliders.js")

    def __init__(self, fn: Function, inputs: Mapping[str, float], digits: int = 4) -> None:
        super().__init__()
        self.digits, self.rate = digits, 0.1
        self._start(fn, {name: Value(number_of(x)).data for name, x in inputs.items()})

    def _start(self, fn: Function, inputs: Numbers) -> None:
        if not 0 < len(inputs) <= MOST_INPUTS:
            raise ValueError(
                f"give from 1 to {MOST_INPUTS} inputs by name, as in live(fn, w=-3, x=2)"
            )
        # A mistake shows now, and changes nothing.
        describe(Graph(_run(fn, inputs)[0], digits=self.digits))
        self.fn, self.first, self.inputs = fn, inputs, inputs
        self.chosen = next(iter(inputs))
        self.spans = {name: max(4.0, _round_up(2 * abs(x))) for name, x in inputs.items()}
        self.descent: list[tuple[Numbers, float]] = []

    def recording(self) -> Player:
        return player(_run(self.fn, self.inputs)[0], digits=self.digits)

    def on_open(self, request: Json) -> Json:
        return self._move(self.inputs, self.descent)

    def on_set(self, request: Json) -> Json:
        name = self.chosen = choice_in(request, "name", self.inputs)
        if "value" not in request:
            return self.on_open(request)
        return self._move(
            self.inputs | {name: number_in(request, "value")},
            [],
            Focus(request.get("frame"), request.get("node")),
        )

    def on_descend(self, request: Json) -> Json:
        rate = number_in(request, "rate", 0, 1e6)
        if not isinstance(names := request.get("names"), list) or not set(names) & set(self.inputs):
            raise ValueError("tick one or more inputs to train")
        root, leaves = _run(self.fn, self.inputs)
        gradients = Graph(root).gradients
        ticked = {name: x for name, x in leaves.items() if name in names}
        moved = self.inputs | {n: x.data - rate * gradients.get(x, 0.0) for n, x in ticked.items()}
        so_far = self.descent or [(self.inputs, root.data)]
        reply = self._move(moved, [*so_far[-MOST_STEPS:], (moved, _run(self.fn, moved)[0].data)])
        self.rate = rate
        return reply | {"rate": rate}

    def on_reset(self, request: Json) -> Json:
        return self._move(self.first, [])

    def _move(
        self, inputs: Numbers, descent: list[tuple[Numbers, float]], focus: Focus | None = None
    ) -> Json:
        root, leaves = _run(self.fn, inputs)
        graph = Graph(root, digits=self.digits)
        is_large = len(graph.nodes) > MOST_IN_WORDS
        data, text = describe(graph, focus=focus if is_large else None), graph.text
        self.inputs, self.descent = inputs, descent
        for name, x in inputs.items():
            self.spans[name] = max(self.spans[name], _round_up(abs(x)))
        gradients = {name: graph.gradients.get(x, 0.0) for name, x in leaves.items()}
        return {
            "player": data,
            "brief": is_large and focus is not None,
            "inputs": [
                {
                    "name": name,
                    "value": x,
                    "span": self.spans[name],
                    "grad": text.number(gradients[name]),
                }
                for name, x in inputs.items()
            ],
            "chosen": self.chosen,
            "rate": self.rate,
            **self._along_chosen(graph, gradients[self.chosen]),
            "losses": [loss for _, loss in descent],
            "verdict": _verdict(graph, [loss for _, loss in descent]),
        }

    def _along_chosen(self, graph: Graph, gradient: float) -> Json:
        """The result against the chosen input, and what a nudge does to it."""
        name, x, y = self.chosen, self.inputs[self.chosen], graph.root.data
        result, number = graph.name(graph.root), graph.text.number

        def height(at: float) -> float:
            return _run(self.fn, self.inputs | {name: at})[0].data

        caption = f"{result} against {name}: slope {number(gradient)}"
        plot = sketch(
            height,
            x,
            y,
            gradient,
            self.spans[name],
            24 if len(graph.nodes) <= MOST_IN_WORDS else 12,
            [(at[name], loss) for at, loss in self.descent],
        )
        nudge, said = 1e-3 * 10 ** math.floor(math.log10(self.spans[name])), ""
        with suppress(Exception):  # the nudge may leave the domain
            said = (
                f"Nudging {name} by {number(nudge)} changes {result} by "
                f"{number(height(x + nudge) - y)}. "
                f"Nudge · grad is {number(nudge * gradient)}."
            )
        return {"plot": plot and plot | {"caption": caption}, "nudge": said}


def live(fn: Function, /, **inputs: float) -> Sliders:
    """Make a page on which each of `inputs` has a slider. `fn` gets them by name, as Values.

    End a Jupyter cell with it, or call .serve() in a script.
    """
    return Sliders(fn, inputs)


def _run(fn: Function, inputs: Numbers) -> tuple[Value, dict[str, Value]]:
    leaves = {name: Value(x, name) for name, x in inputs.items()}
    result = fn(**leaves)
    root = as_root(Value(result) if is_real(result) else result)  # a branch may give a constant
    return root, leaves


def _round_up(x: float) -> float:
    power = 10.0 ** math.floor(math.log10(min(max(x, 1), 1e300)))
    return min(math.ceil(min(x, 1e300) / power) * power, 1e300)


def _verdict(graph: Graph, losses: list[float]) -> str:
    if len(losses) < 2:
        return ""
    before, after = map(graph.text.number, losses[-2:])
    advice = " The step overshot: lower the rate." if losses[-1] > losses[-2] else ""
    return f"{graph.name(graph.root)} went from {before} to {after}.{advice}"
