"""The graph of a network's loss as a picture, with a circle for each neuron."""

from ...engine import Value
from ...support.formatting import printable, shorten
from ..graph.selection import Circles
from ..graph.writing import Writer
from .annotations import Annotations
from .circles import Circle, Connection, Stack, draw_figure, is_small, remarks
from .rendering import Picture
from .style import stacked, styled


def draw_neurons(circles: Circles, annotations: Annotations, row: int) -> Picture:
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
        circle.name = graph.unit_name(unit) if roomy or unit.kind == "input" else ""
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
    notes = [styled(note, size=12) for note in (which if rows > 1 else "", circles.note) if note]
    picture.attr(label=stacked(" ", styled(headline, size=14), *caption, *notes, width=width))
    return picture
