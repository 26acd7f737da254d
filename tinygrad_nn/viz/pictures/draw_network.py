"""draw_network(): a picture of a model, with its weights as lines."""

from collections.abc import Iterable, Sequence

from ...engine import Value
from ...functional import dot
from ...nn import MLP, Layer, Neuron
from ...ops import Number
from ...support.activations import activation_name
from ...support.arguments import as_row, number_of, positive_count
from ...training.data import columns_of
from ...training.diagnosis import state_of
from ..graph.selection import shortened
from ..graph.writing import Writer
from .circles import Circle, Connection, Stack, draw_figure, is_small, remarks
from .rendering import Picture
from .style import key_line, sign_colour, stacked, styled


def draw_network(
    model: MLP | Layer | Neuron,
    x: Iterable[Number] | None = None,
    *,
    features: Sequence[str] = (),
    digits: int = 4,
    max_neurons: int = 20,
) -> Picture:
    """Draw a network with its weights as lines and, given a row `x`, each neuron's activation.

    A small one carries its weights, its biases and any gradients as numbers. The inputs are named
    `features`, or as in training. A layer wider than `max_neurons` shows its two ends and a count.
    """
    layers, text = _layers(model), Writer(positive_count(digits, "digits"))
    most, width = positive_count(max_neurons, "max_neurons"), len(layers[0][0].w)
    names = [*map(str, features)] or columns_of(model) or [""] * width
    if len(names) != width:
        raise ValueError(f"features= has {len(names)} names, but the model has {width} inputs")
    row = None if x is None else [*map(number_of, as_row(x))]
    differentiated = any(n.b.grad or any(w.grad for w in n.w) for layer in layers for n in layer)

    def described(name: str, parameter: Value) -> list[str]:
        value, gradient = text.given(parameter.data), f"grad {text.number(parameter.grad)}"
        if name:
            value, gradient = f"{name} = {value}", f"{name}.{gradient}"
        lines = [styled(value, size=13), styled(gradient, sign_colour(parameter.grad), 12)]
        return lines if differentiated else lines[:1]

    column = [
        Circle("input", tooltip=name or f"input {i}", name=name) for i, name in enumerate(names)
    ]
    values = dict(zip(column, row or (), strict=False))
    stacks, lines = [_stack("input", str(width), column, most)], []
    for k, neurons in enumerate(layers):
        before, shown = column, set(stacks[-1].circles)
        column = [
            Circle("neuron", tooltip=f"L{k}.n{i}, bias {text.given(n.b.data)}")
            for i, n in enumerate(neurons)
        ]
        kinds = ", ".join(dict.fromkeys(activation_name(n.activation) for n in neurons))
        stacks.append(_stack(f"L{k}", f"{len(neurons)} {kinds}", column, most))
        outputs = [] if row is None else [neuron(row) for neuron in neurons]
        for i, (neuron, circle) in enumerate(zip(neurons, column, strict=True)):
            weights, bias = neuron.w, neuron.b
            if row is not None:
                values[circle], z = outputs[i].data, dot(weights, row, bias)
                if neuron.activation == "maxout" and z < outputs[i]:
                    weights, bias = neuron.w_alt, neuron.b_alt  # the set that won
                circle.style = state_of(neuron.activate, z.data) or "neuron"
            circle.details = described("b", bias)
            if circle in stacks[-1].circles:
                lines += [
                    Connection(
                        start,
                        circle,
                        w.data,
                        described("", w),
                        f"L{k}.n{i}.w{j} = {text.given(w.data)}",
                        "dead" in (start.style, circle.style),
                    )
                    for j, (start, w) in enumerate(zip(before, weights, strict=True))
                    if start in shown
                ]
        row = row and [y.data for y in outputs]
    roomy = is_small(stacks, lines)
    for circle in (circle for stack in stacks for circle in stack.circles if circle):
        circle.value = (text if roomy else Writer(2)).number(values[circle]) if values else ""
        circle.details = circle.details if roomy else []
    picture = draw_figure(stacks, lines, roomy)
    picture.attr(label=stacked(" ", key_line("weight", *remarks(stacks))))
    return picture


def _stack(title: str, subtitle: str, circles: list[Circle], most: int) -> Stack:
    shown = shortened(circles, most, set())
    return Stack(title, subtitle, shown, len(circles) - sum(map(bool, shown)))


def _layers(model: object) -> list[list[Neuron]]:
    if isinstance(model, MLP):
        return [layer.neurons for layer in model.layers]
    if isinstance(model, Layer | Neuron):
        return [model.neurons if isinstance(model, Layer) else [model]]
    raise TypeError(
        f"draw_network takes an MLP, a Layer or a Neuron, got {type(model).__name__}: "
        "draw(model(x)) draws any model"
    )
