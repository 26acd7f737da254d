"""The textbook figure of a network: a column per layer, and a circle per neuron."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tinygrad_nn.tools.viz.pictures.rendering import Picture, blank_picture
from tinygrad_nn.tools.viz.pictures.style import (
    ACTIVE,
    ACTIVE_FILL,
    FAINT_INK,
    LEAF,
    NEUTRAL,
    escape,
    sign_colour,
    stacked,
    styled,
)

MOST_NUMBERED = 15  # lines; with more, their numbers would run into each other
STYLES = {
    "input": LEAF,
    "neuron": {"fillcolor": "#e3ecf7", "color": "#5b6e86"},
    "dead": {"fillcolor": "#e9ebee", "color": NEUTRAL, "style": "filled,dashed"},
    "saturated": {"fillcolor": "#fbd9ec", "color": "#b5407f"},
    "other": {
        "fillcolor": "#f1f5fa",
        "color": "#5b6e86",
        "shape": "box",
        "style": "filled,rounded",
    },
}
REMARKS = {"dead": "dashed: a ReLU that is off", "saturated": "pink: saturated"}


@dataclass(eq=False)
class Circle:
    style: str
    value: str = ""
    name: str = ""
    details: list[str] = field(default_factory=list)  # styled
    tooltip: str = ""
    active: bool = False


@dataclass
class Connection:
    start: Circle
    end: Circle
    signed: float = 0.0  # decides its colour and its width
    text: list[str] = field(default_factory=list)  # styled
    tooltip: str = ""
    faint: bool = False
    active: bool = False


@dataclass
class Stack:
    title: str
    subtitle: str
    circles: Sequence[Circle | None]  # None stands for the `more` that are left out
    more: int


def draw_figure(
    stacks: list[Stack],
    lines: list[Connection],
    roomy: bool,
    width: Callable[[float], float],
) -> Picture:
    """A `roomy` figure has space for all the text.

    Otherwise a circle keeps one line below it. `width` turns a line's number into a
    share of the widest line.
    """
    tallest = max(len(stack.circles) for stack in stacks)
    circles = [circle for stack in stacks for circle in stack.circles if circle]
    # These are inches, as are all places.
    size = (
        0.95 + 0.26 * max(len(circle.details) for circle in circles) if roomy else 0.52
    )
    pitch = size + (
        0.75 if roomy else 0.3 if any(circle.details for circle in circles) else 0.08
    )
    picture = blank_picture(layout="neato", outputorder="edgesfirst", splines="line")
    picture.engine = "neato"  # it keeps the positions that it is given
    picture.node_attr.update(
        shape="circle",
        style="filled",
        fixedsize="true",
        width=f"{size:.2f}",
        height=f"{size:.2f}",
    )
    picture.edge_attr.update(dir="none")

    places: dict[Circle, _Place] = {}
    x, top = 0.0, ((tallest - 1) * pitch + size) / 2 + 0.4
    for k, stack in enumerate(stacks):
        before = len(stacks[k - 1].circles)
        # Each circle's lines carry their text where they have drawn apart from its
        # neighbours'.
        along = before / (before + 1) if len(stack.circles) > 1 else 0.5
        if not roomy:
            x += max(1.7, min(4.2, 1.4 * tallest * pitch / len(stacks)))
        else:
            x += (
                (size / 2 + 0.3 * max(len(line.text) for line in lines)) / (1 - along)
                if any(line.text and line.end in stack.circles for line in lines)
                else size + 0.8
            )
        _write(
            picture,
            f"title{k}",
            [
                styled(stack.title, size=15, bold=True),
                styled(stack.subtitle, FAINT_INK, 13),
            ],
            x,
            top,
        )
        for row, circle in enumerate(stack.circles):
            place = _Place(
                f"c{k}n{row}", x, ((len(stack.circles) - 1) / 2 - row) * pitch, along
            )
            if circle is None:
                _write(
                    picture,
                    place.name,
                    [styled(f"{stack.more:,} more", size=12, bold=True)],
                    x,
                    place.y,
                )
            else:
                places[circle] = place
                _add_circle(picture, circle, place, roomy)
    # The large lines go on top.
    for i, line in sorted(enumerate(lines), key=lambda pair: abs(pair[1].signed)):
        _add_line(picture, i, line, places, roomy, width(line.signed))
    return picture


class _Place(NamedTuple):
    name: str
    x: float
    y: float
    along: float


def _write(
    picture: Picture, name: str, rows: Sequence[str], x: float, y: float
) -> None:
    plain = {"shape": "plain", "fixedsize": "false", "width": "0", "height": "0"}
    if any(rows):
        picture.node(
            name,
            stacked(*rows),
            pos=f"{x:.3f},{y:.3f}!",
            fillcolor="#ffffffe0",
            **plain,
        )


def _add_circle(picture: Picture, circle: Circle, place: _Place, roomy: bool) -> None:
    style = STYLES[circle.style] | (
        {"color": ACTIVE, "fillcolor": ACTIVE_FILL} if circle.active else {}
    )
    name = circle.name and styled(circle.name, size=13, bold=True)
    if roomy:
        label = stacked(name, styled(circle.value, size=15), *circle.details)
    else:
        label = stacked(
            styled(circle.value, size=11 if len(circle.value) <= 5 else 8.5)
        )
        _write(
            picture,
            f"{place.name}name",
            [name],
            place.x - 0.4 - 0.055 * len(circle.name),
            place.y,
        )
        _write(
            picture, f"{place.name}below", circle.details[:1], place.x, place.y - 0.38
        )
    tooltip = escape(circle.tooltip, tooltip=True)
    picture.node(
        place.name, label, pos=f"{place.x:.3f},{place.y:.3f}!", tooltip=tooltip, **style
    )


def _add_line(
    picture: Picture,
    i: int,
    line: Connection,
    places: dict[Circle, _Place],
    roomy: bool,
    share: float,
) -> None:
    start, end = places[line.start], places[line.end]
    opacity = 1 if roomy else 0.12 if line.faint else 0.3 + 0.65 * share
    colour = (
        ACTIVE
        if line.active
        else f"{sign_colour(line.signed)}{round(255 * opacity):02x}"
    )
    width = 5 if line.active else (1 if roomy else 0.4) + 3.2 * share
    tooltip = escape(line.tooltip, tooltip=True)
    picture.edge(
        start.name, end.name, color=colour, penwidth=f"{width:.2f}", tooltip=tooltip
    )
    if roomy:
        x, y = (
            start.x + end.along * (end.x - start.x),
            start.y + end.along * (end.y - start.y),
        )
        _write(picture, f"line{i}", line.text, x, y)


def remarks(stacks: list[Stack]) -> list[str]:
    styles = {circle.style for stack in stacks for circle in stack.circles if circle}
    return [remark for style, remark in REMARKS.items() if style in styles]


def is_small(stacks: list[Stack], lines: list[Connection]) -> bool:
    return (
        len(lines) <= MOST_NUMBERED and max(len(stack.circles) for stack in stacks) <= 4
    )
