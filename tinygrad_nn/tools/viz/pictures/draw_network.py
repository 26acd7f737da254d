"""draw_network(): a picture of a model, with its weights as lines."""

import operator
import sys
from collections.abc import Iterable, Sequence

from tinygrad_nn.arguments import as_row, number_of, positive_count
from tinygrad_nn.engine import Value
from tinygrad_nn.nn import MLP, Layer, Neuron
from tinygrad_nn.ops import Number
from tinygrad_nn.tools.recording.neuron_calls import one_root
from tinygrad_nn.tools.training.data import columns_of
from tinygrad_nn.tools.viz.graph.description import Graph
from tinygrad_nn.tools.viz.graph.selection import Circles
from tinygrad_nn.tools.viz.graph.writing import Writer
from tinygrad_nn.tools.viz.pictures.circles import (
    Circle,
    Connection,
    draw_figure,
    is_small,
    remarks,
)
from tinygrad_nn.tools.viz.pictures.neurons import stacks_of
from tinygrad_nn.tools.viz.pictures.rendering import Picture
from tinygrad_nn.tools.viz.pictures.style import key_line, sign_colour, stacked, styled


def draw_network(
    model: MLP | Layer | Neuron,
    x: Iterable[Number] | None = None,
    *,
    features: Sequence[str] = (),
    digits: int = 4,
    max_neurons: int = 20,
) -> Picture:
    """Draw a network with its weights as lines.

    Given a row `x`, it also shows each neuron's activation. A small one carries its
    weights, its biases and any gradients as numbers. The inputs are named `features`,
    or as in training. A layer wider than `max_neurons` shows its two ends and a count.
    """
    text, most = (
        Writer(positive_count(digits, "digits")),
        positive_count(max_neurons, "max_neurons"),
    )
    zeros = [0.0] * _inputs(model)
    row = zeros if x is None else [*map(number_of, as_row(x))]
    # Use the model's own call, whatever a subclass has made of it.
    outputs = as_row(model(row))
    graph = Graph(one_root(outputs))
    if len(graph.network.rows) != 1:
        raise ValueError(
            "this model is no single chain of layers: draw(model(x)) draws any model"
        )
    columns = graph.network.columns(graph.network.rows[0])
    width = len(columns[0].units)
    names = [*map(str, features)] or columns_of(model) or [""] * width
    if len(names) != width:
        raise ValueError(
            f"features= has {len(names)} names, but the model has {width} inputs"
        )
    differentiated = any(p.grad for p in model.parameters())

    def described(name: str, parameter: Value) -> list[str]:
        value, gradient = (
            text.given(parameter.data),
            f"grad {text.number(parameter.grad)}",
        )
        if name:
            value, gradient = f"{name} = {value}", f"{name}.{gradient}"
        lines = [
            styled(value, size=13),
            styled(gradient, sign_colour(parameter.grad), 12),
        ]
        return lines if differentiated else lines[:1]

    circles = Circles(columns, sys.maxsize, most)
    drawn = {}
    for unit in circles.units:
        if unit.call:
            tooltip = f"{graph.unit_name(unit)}, bias {text.given(unit.call.bias.data)}"
            style = "neuron" if x is None else unit.state or "neuron"
            drawn[unit] = Circle(
                style, tooltip=tooltip, details=described("b", unit.call.bias)
            )
        else:
            name = names[i := columns[0].units.index(unit)]
            drawn[unit] = Circle("input", tooltip=name or f"input {i}", name=name)
    stacks = stacks_of(circles, drawn)
    lines = [
        Connection(
            drawn[a],
            drawn[b],
            w.data,
            described("", w),
            f"{graph.name(w)} = {text.given(w.data)}",
            "dead" in (drawn[a].style, drawn[b].style),
        )
        for a, b, w in circles.links()
        if w is not None
    ]
    roomy = is_small(stacks, lines)
    for unit, circle in drawn.items():
        number = (text if roomy else Writer(2)).number(graph.number(unit.output))
        circle.value, circle.details = (
            "" if x is None else number,
            circle.details if roomy else [],
        )
    largest = max(abs(line.signed) for line in lines) or 1.0
    picture = draw_figure(stacks, lines, roomy, lambda weight: abs(weight) / largest)
    last = [unit.output for unit in columns[-1].units]
    note = ""
    if len(last) != len(outputs) or not all(map(operator.is_, last, outputs)):
        gives = ", ".join(text.number(number_of(y)) for y in outputs[:10])
        note = "After these layers the model does more"
        note += (
            "." if x is None else f", and gives {gives}{', …' if outputs[10:] else '.'}"
        )
    picture.attr(
        label=stacked(" ", note and styled(note), key_line("weight", *remarks(stacks)))
    )
    return picture


def _inputs(model: object) -> int:
    if isinstance(model, MLP):
        return len(model.layers[0].neurons[0].w)
    if isinstance(model, Layer | Neuron):
        return len((model.neurons[0] if isinstance(model, Layer) else model).w)
    raise TypeError(
        f"draw_network takes an MLP, a Layer or a Neuron, got {type(model).__name__}: "
        "draw(model(x)) draws any model"
    )
