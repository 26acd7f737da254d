"""live(): the player, with a slider for each input.

The function runs again at each change.
"""

import math
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from tinygrad_nn.arguments import as_root, number_of
from tinygrad_nn.engine import Value
from tinygrad_nn.ops import is_real
from tinygrad_nn.tools.live.app import App, Snapshot, choice_in, explained, number_in
from tinygrad_nn.tools.live.sliders.nudge import nudge_in_words
from tinygrad_nn.tools.viz.graph.description import Graph
from tinygrad_nn.tools.viz.graph.writing import Writer
from tinygrad_nn.tools.viz.player.curves import Tangent, sketch
from tinygrad_nn.tools.viz.player.describe import describe
from tinygrad_nn.tools.viz.player.layout import Json
from tinygrad_nn.tools.viz.player.narration import Focus

MOST_INPUTS = 40
MOST_UNDONE = 200
# With more nodes than this, the equations out of sight wait until a slider rests.
MOST_IN_WORDS = 100

Function = Callable[..., Any]
Numbers = dict[str, float]


@dataclass(frozen=True)
class State:
    """All that Undo brings back.

    The numbers also hold inputs that a formula has dropped.
    """

    fn: Function
    names: tuple[str, ...]
    first: Numbers  # where Reset goes
    values: Numbers = field(default_factory=dict)
    spans: Numbers = field(default_factory=dict)  # a slider runs from -span to span
    # The inputs and the result at each step.
    descent: tuple[tuple[Numbers, float], ...] = ()
    formula: str = ""  # the text of fn, on a page that has one
    # The inputs that the formula sets, as in `k = 2`.
    written: Numbers = field(default_factory=dict)
    typed: str = ""  # what is in its box

    @property
    def inputs(self) -> Numbers:
        return {name: self.values[name] for name in self.names}

    def moved(self, values: Numbers) -> "State":
        """A range only grows: shrinking would pull the slider from under the hand."""
        spans = {
            name: max(self.spans[name], _round_up(abs(x))) for name, x in values.items()
        }
        return replace(self, values=self.values | values, spans=self.spans | spans)

    def refitted(self, values: Numbers) -> "State":
        spans = {name: max(4.0, _round_up(2 * abs(x))) for name, x in values.items()}
        return replace(self, values=self.values | values, spans=self.spans | spans)

    def run(self, /, **changed: float) -> tuple[Value, dict[str, Value]]:
        leaves = {name: Value(x, name) for name, x in (self.inputs | changed).items()}
        result = self.fn(**leaves)
        # A branch may give a constant.
        root = as_root(Value(result) if is_real(result) else result)
        return root, leaves


class Sliders(App):
    title = "A live graph"
    files = App.files | dict.fromkeys(
        ["sliders.html", "sliders.css", "sliders.js"], __package__
    )

    def __init__(
        self, fn: Function, inputs: Mapping[str, Any], digits: int = 4
    ) -> None:
        super().__init__()
        if not 0 < len(inputs) <= MOST_INPUTS:
            raise ValueError(
                f"give from 1 to {MOST_INPUTS} inputs by name, "
                "as in live(fn, w=-3, x=2)"
            )
        first = {name: Value(number_of(x)).data for name, x in inputs.items()}
        self.state = self._last_drawn = State(fn, tuple(first), first).refitted(first)
        self.digits, self.rate, self.chosen = digits, 0.1, next(iter(first))
        self.unticked: set[str] = set()
        self._earlier: deque[State] = deque(maxlen=MOST_UNDONE)
        self._gesture = ""  # the drag or the typing that began at the last of those

    @property
    def plotted(self) -> str:
        """The chosen input, unless the formula has dropped it."""
        return self.chosen if self.chosen in self.state.names else self.state.names[0]

    def recording(self) -> Snapshot:
        return Snapshot(
            "the graph", describe(Graph(self._last_drawn.run()[0], digits=self.digits))
        )

    def on_open(self, request: Json) -> Json:
        return self._view(request)

    def on_choose(self, request: Json) -> Json:
        self.chosen = choice_in(request, "name", self.state.names)
        return self._view(request)

    def on_tick(self, request: Json) -> Json:
        name = choice_in(request, "name", self.state.names)
        if choice_in(request, "on", [True, False]):
            self.unticked.discard(name)
        else:
            self.unticked.add(name)
        return self._view(request)

    def on_rate(self, request: Json) -> Json:
        self.rate = _rate_in(request)
        return self._view(request)

    def on_set(self, request: Json) -> Json:
        name = choice_in(request, "name", self.state.names)
        values = {name: number_in(request, "value")}
        state = (
            self.state.refitted(values)
            if request.get("typed")
            else self.state.moved(values)
        )
        self.chosen = name
        return self._change(replace(state, descent=()), f"set {name}", request)

    def on_descend(self, request: Json) -> Json:
        """Use the rate and the ticks that the user saw, whatever another view did."""
        rate, state, names = _rate_in(request), self.state, request.get("names")
        ticked = [
            name for name in state.names if isinstance(names, list) and name in names
        ]
        if not ticked:
            raise ValueError("tick one or more inputs to train")
        root, leaves = state.run()
        gradients = Graph(root).gradients
        moved = {
            n: state.values[n] - rate * gradients.get(leaves[n], 0.0) for n in ticked
        }
        try:
            after = state.run(**moved)[0].data
        except (ArithmeticError, ValueError) as error:
            raise ValueError(
                f"no step was taken, since {error} there: lower the rate"
            ) from None
        so_far = state.descent or ((state.inputs, root.data),)
        descent = (*so_far, (state.inputs | moved, after))
        self.rate = rate
        self.unticked = self.unticked.union(state.names).difference(ticked)
        return self._change(replace(state.moved(moved), descent=descent))

    def on_reset(self, request: Json) -> Json:
        return self._change(replace(self.state.refitted(self.state.first), descent=()))

    def on_undo(self, request: Json) -> Json:
        if self._earlier:
            self.state, self._gesture = self._earlier.pop(), ""
        return self._view(request)

    def _state_before(self, gesture: str) -> State:
        return self._earlier[-1] if gesture and gesture == self._gesture else self.state

    def _change(
        self, state: State, gesture: str = "", request: Json | None = None
    ) -> Json:
        """The changes of one gesture, such as a drag, are undone together."""
        before, last, self.state = self._state_before(gesture), self.state, state
        try:
            view = self._view(request or {})
        except KeyboardInterrupt:
            # Go back, or the next request would run into the same slow call.
            self.state = last
            raise
        if gesture and gesture == self._gesture:
            self._earlier.pop()
        self._gesture = gesture if state != before else ""
        if state != before:
            self._earlier.append(before)
        return view | {"canUndo": bool(self._earlier)}

    def _view(self, request: Json) -> Json:
        """The whole page.

        Inputs at which the function fails are kept, so they can be mended.
        """
        state, chosen, number = self.state, self.plotted, Writer(self.digits).number
        try:
            root, leaves = state.run()
            graph = Graph(root, digits=self.digits)
            is_brief = len(graph.nodes) > MOST_IN_WORDS and request.get("do") == "set"
            focus = (
                Focus(request.get("frame"), request.get("node")) if is_brief else None
            )
            shown = {
                "player": describe(graph, focus=focus),
                "brief": is_brief,
                "fault": "",
            }
        except Exception as error:  # the user's function may raise anything
            gradients = {}
            shown = {"player": None, "brief": False, "fault": explained(error)}
            shown |= _along_without_result(state, chosen)
        else:
            self._last_drawn = state
            gradients = {
                name: graph.gradients.get(x, 0.0) for name, x in leaves.items()
            }
            shown |= _along(state, chosen, graph, gradients[chosen])
        inputs = [
            {
                "name": name,
                "value": x,
                "span": state.spans[name],
                "grad": number(gradients[name]) if gradients else "–",
                "ticked": name not in self.unticked,
            }
            for name, x in state.inputs.items()
        ]
        return shown | {
            "inputs": inputs,
            "chosen": chosen,
            "rate": self.rate,
            "losses": [loss for _, loss in state.descent],
            "canUndo": bool(self._earlier),
        }


def live(fn: Function, /, **inputs: float) -> Sliders:
    """Make a page on which each of `inputs` has a slider.

    `fn` gets them by name, as Values. End a Jupyter cell with the page, or call
    .serve() in a script.
    """
    page = Sliders(fn, inputs)
    describe(Graph(page.state.run()[0]))  # a mistake shows now, with its traceback
    return page


def _rate_in(request: Json) -> float:
    return number_in(request, "rate", 0, 1e6)


def _round_up(x: float) -> float:
    power = 10.0 ** math.floor(math.log10(min(max(x, 1), 1e300)))
    return min(math.ceil(min(x, 1e300) / power) * power, 1e300)


def _against(state: State, name: str) -> Callable[[float], float]:
    return lambda x: state.run(**{name: x})[0].data


def _along(state: State, name: str, graph: Graph, gradient: float) -> Json:
    """The result against one input, and the effects of a nudge and the last step."""
    result, number = graph.name(graph.root), graph.text.number
    fn, span = _against(state, name), state.spans[name]
    tangent = Tangent(state.values[name], graph.root.data, gradient)
    trail = [(inputs[name], loss) for inputs, loss in state.descent]
    plot = sketch(
        fn, span, tangent, 24 if len(graph.nodes) <= MOST_IN_WORDS else 12, trail
    )
    scale = (
        10 * abs(tangent.x) if 1e-6 < abs(tangent.x) < 0.01 else max(1, abs(tangent.x))
    )
    size = 1e-3 * 10 ** math.floor(math.log10(scale))  # small beside the input itself
    verdict = ""
    if trail:
        (_, before), (_, after) = trail[-2:]
        verdict = (
            f"Step {len(trail) - 1}: "
            f"{result} went from {number(before)} to {number(after)}."
        )
        verdict += " The step overshot: lower the rate." if after > before else ""
    return {
        "plot": plot
        and plot | {"caption": f"{result} against {name}: slope {number(gradient)}"},
        "nudge": nudge_in_words(fn, tangent, size, (name, result), number),
        "verdict": verdict,
    }


def _along_without_result(state: State, name: str) -> Json:
    plot = sketch(_against(state, name), state.spans[name], None)
    caption = f"The result against {name}, where there is one"
    return {"plot": plot and plot | {"caption": caption}, "nudge": "", "verdict": ""}
