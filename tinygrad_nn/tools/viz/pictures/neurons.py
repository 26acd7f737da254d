"""The graph of a network's loss as a picture, with a circle for each neuron."""

from collections import Counter

from tinygrad_nn.engine import Value
from tinygrad_nn.tools.formatting import printable, shorten
from tinygrad_nn.tools.viz.graph.network import Unit
from tinygrad_nn.tools.viz.graph.selection import Circles, log_scale
from tinygrad_nn.tools.viz.graph.writing import Writer
from tinygrad_nn.tools.viz.pictures.annotations import Annotations
from tinygrad_nn.tools.viz.pictures.circles import (
    Circle,
    Connection,
    Stack,
    draw_figure,
    is_small,
    remarks,
)
from tinygrad_nn.tools.viz.pictures.rendering import Picture
from tinygrad_nn.tools.viz.pictures.style import sign_colour, stacked, styled


def draw_neurons(circles: Circles, annotations: Annotations, which: str) -> Picture:
    """A line shows the share of its weight's gradient that comes from this use."""
    graph, active = annotations.graph, annotations.active
    links = circles.links()
    drawn = {
        unit: Circle(
            unit.state or (unit.kind if unit.kind in ("input", "neuron") else "other")
        )
        for unit in circles.units
    }
    stacks = stacks_of(circles, drawn)
    lines = [
        Connection(drawn[a], drawn[b], faint="dead" in (drawn[a].style, drawn[b].style))
        for a, b, _ in links
    ]
    roomy = is_small(stacks, lines)

    uses = Counter[object](
        x for node in graph.nodes for x in node.inputs if isinstance(x, Value)
    )

    def share(parameter: Value, unit: Unit) -> float:
        z = unit.sums[0]
        places = (i for i, x in enumerate(z.inputs) if x is parameter)
        return sum(annotations.flows.get((z, i), 0.0) for i in places)

    def described(parameter: Value, unit: Unit, word: str = "grad") -> list[str]:
        name = graph.name(parameter).rpartition(".")[2]
        lines = [styled(f"{name} = {graph.value(parameter)}", size=13)]
        if uses[parameter] > 1 and annotations.differentiated:
            own = share(parameter, unit)
            lines.append(styled(f"this use {graph.text.number(own)}", sign_colour(own)))
            word = f"total {word}"
        return [*lines, *annotations.gradient(parameter, 12, word)]

    for line, (source, unit, weight) in zip(lines, links, strict=True):
        if weight is not None:
            line.signed = share(weight, unit)
            line.text = described(weight, unit) if roomy else []
            line.tooltip = f"{graph.name(weight)} = {graph.value(weight)}"
        elif isinstance(source.output, Value):
            line.signed = annotations.shown(source.output)
        ends = (weight, source.output) if weight is not None else (source.output,)
        line.active = bool(
            active
            and active.node in unit.members
            and any(active.input is x for x in ends)
        )
    for unit, circle in drawn.items():
        circle.value = (
            graph.value(unit.output)
            if roomy
            else Writer(2).number(graph.number(unit.output))
        )
        line_of_code = getattr(unit.output, "source", None)
        circle.tooltip = f"{graph.unit_name(unit)} = {graph.value(unit.output)}"
        circle.tooltip += (
            f", made at {shorten(line_of_code, 400)}" if line_of_code else ""
        )
        circle.name = graph.unit_name(unit) if roomy or unit.kind == "input" else ""
        if isinstance(unit.output, Value):
            circle.details = annotations.gradient(unit.output, 13 if roomy else 10)
        if roomy and unit.call:
            circle.details += described(unit.call.bias, unit, "b.grad")[:3]
        circle.active = bool(active and active.node in unit.members)

    scale = log_scale(line.signed for line in lines)
    picture = draw_figure(stacks, lines, roomy, lambda flow: scale(flow) ** 2)
    caption, width = annotations.caption(*remarks(stacks))
    is_shared = annotations.differentiated and any(uses[w] > 1 for _, _, w in links)
    shared = (
        "A line shows this use's share of its weight's gradient." if is_shared else ""
    )
    headline = " ".join(
        filter(None, graph.text.sides(annotations.equations.headline()))
    )
    notes = [styled(note, size=12) for note in (which, shared, circles.note) if note]
    picture.attr(
        label=stacked(
            " ",
            styled(headline, size=14),
            *caption,
            *notes,
            *annotations.overlay_lines(),
            width=width,
        )
    )
    return picture


def stacks_of(circles: Circles, drawn: dict[Unit, Circle]) -> list[Stack]:
    return [
        Stack(
            printable(column.title),
            printable(column.subtitle),
            [drawn[unit] if unit else None for unit in units],
            circles.more(column),
        )
        for column, units in circles.shown.items()
    ]
