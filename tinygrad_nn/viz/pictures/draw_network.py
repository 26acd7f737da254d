"""What goes into a network's figure: from a loss for draw(), or from a model for draw_network()."""

from collections.abc import Iterable, Sequence

from ...engine import Value
from ...functional import dot
from ...nn import MLP, Layer, Neuron, activation_name
from ...ops import Number
from ...support.arguments import as_row, number_of, positive_count
from ...support.formatting import printable, shorten
from ...training.data import columns_of
from ...training.diagnosis import state_of
from ..graph.selection import Circles, shortened
from ..graph.writing import Writer
from .annotations import Annotations
from .circles import Circle, Connection, Stack, draw_figure, is_small, remarks
from .rendering import Picture, key_line, sign_colour, stacked, styled


def draw_folded(circles: Circles, annotations: Annotations, row: int) -> Picture:
    """Lines show the gradients of their weights."""
    graph, active = annotations.graph, annotations.active
    links = circles.links()
    drawn = {
        unit: Circle(
            graph.state(unit) or (unit.kind if unit.kind in ("input", "neuron") else "other")
        )
        for unit in circles.units
    }
    stacks = [
        Stack(
            printable(column.title),
            printable(column.subtitle),
            [drawn[unit] if unit else None for unit in units],
            circles.more(column),
        )
        for column, units in circles.shown.items()
    ]
    lines = [
        Connection(drawn[a], drawn[b], faint="dead" in (drawn[a].style, drawn[b].style))
        for a, b, _ in links
    ]
    roomy = is_small(stacks, lines)

    def described(parameter: Value, word: str = "grad") -> list[str]:
        name = graph.name(parameter).rpartition(".")[2]
        return [
            styled(f"{name} = {graph.value(parameter)}", size=13),
            *annotations.gradient(parameter, 12, word),
        ]

    for line, (source, unit, weight) in zip(lines, links, strict=True):
        if weight is not None:
            line.signed, line.text = annotations.shown(weight), described(weight)
            line.tooltip = f"{graph.name(weight)} = {graph.value(weight)}"
        ends = (weight, source.output) if weight is not None else (source.output,)
        line.active = bool(
            active and active.node in unit.members and any(active.input is x for x in ends)
        )
    for unit, circle in drawn.items():
        circle.value = (
            graph.value(unit.output) if roomy else Writer(2).number(graph.number(unit.output))
        )
        line_of_code = getattr(unit.output, "source", None)
        circle.tooltip = f"{graph.unit_name(unit)} = {graph.value(unit.output)}"
        circle.tooltip += f", made at {shorten(line_of_code, 400)}" if line_of_code else ""
        circle.name = graph.unit_name(unit) * (roomy or unit.kind == "input")
        if isinstance(unit.output, Value):
            circle.details = annotations.gradient(unit.output, 13 if roomy else 10)
        if roomy and unit.sums and isinstance(unit.bias, Value):
            circle.details += described(unit.bias, "b.grad")[:2]
        circle.active = bool(active and active.node in unit.members)

    picture = draw_figure(stacks, lines, roomy)
    caption, width = annotations.caption(*remarks(stacks))
    rows = len(graph.network.rows)
    which = f"This is row {row} of {rows:,}: pass row= for another. A weight's grad sums all rows."
    headline = " ".join(filter(None, graph.text.sides(annotations.equations.headline())))
    notes = [styled(note, size=12) for note in (which * (rows > 1), circles.note) if note]
    picture.attr(label=stacked(" ", styled(headline, size=14), *caption, *notes, width=width))
    return picture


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
        gradient = styled(
            f"{name}{'.' * bool(name)}grad {text.number(parameter.grad)}",
            sign_colour(parameter.grad),
            12,
        )
        return [
            styled(f"{name} = " * bool(name) + text.given(parameter.data), size=13),
            *[gradient] * differentiated,
        ]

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
        circle.details = circle.details * roomy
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
