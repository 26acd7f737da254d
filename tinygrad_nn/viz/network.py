"""draw_network(): the textbook figure, a column for each layer and a circle for each neuron."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..arguments import as_row, positive_count
from ..engine import Value
from ..formatting import number
from ..functional import dot
from ..nn import MLP, Layer, Neuron, activation_name
from ..ops import Number
from .picture import (
    FAINT_INK,
    INK,
    LEAF,
    NEUTRAL,
    Picture,
    blank_picture,
    key_line,
    sign_colour,
    stacked,
    styled,
)

ROW = 0.6  # inches from one circle to the next
ACTIVE = {"fillcolor": "#e3ecf7", "color": "#5b6e86"}
INACTIVE = {"fillcolor": "white", "color": NEUTRAL, "style": "filled,dashed"}


@dataclass
class _Circle:
    output: float | None
    weights: Sequence[Value] = ()
    bias: float = 0.0
    inactive: bool = False


def draw_network(
    model: MLP | Layer | Neuron, x: Iterable[Number] | None = None, *, max_neurons: int = 20
) -> Picture:
    """Draw a network with its weights as edges and, given a row `x`, each neuron's activation.

    A layer wider than `max_neurons` shows its two ends and a count of the rest.
    """
    layers = _layers(model)
    max_neurons = positive_count(max_neurons, "max_neurons")
    columns = _columns(layers, x)
    shown = [_shortened(len(column), max_neurons) for column in columns]
    tallest = max(map(len, shown))
    gap = max(1.7, min(3.6, 1.25 * tallest * ROW / len(layers)))

    picture = blank_picture(layout="neato", outputorder="edgesfirst", splines="line")
    picture.engine = "neato"  # it keeps the positions that it is given
    picture.node_attr.update(shape="circle", style="filled", fixedsize="shape", width="0.52")
    picture.edge_attr.update(dir="none")
    text = {"shape": "plain", "style": "", "fixedsize": "false", "width": "0"}
    titles = ["input", *(_title(neurons) for neurons in layers)]
    for k, (column, rows) in enumerate(zip(columns, shown, strict=True)):
        heading = stacked(styled(titles[k], size=15, bold=True), styled(len(column), FAINT_INK, 13))
        picture.node(f"title{k}", heading, pos=f"{k * gap},{tallest * ROW / 2 + 0.35}!", **text)
        for row, i in enumerate(rows):
            at = f"{k * gap},{((len(rows) - 1) / 2 - row) * ROW:.3f}!"
            if i is None:
                more = stacked(styled(f"{len(column) - len(rows) + 1:,} more", size=12, bold=True))
                picture.node(
                    f"more{k}", more, pos=at, **{**text, "style": "filled"}, fillcolor="white"
                )
            else:
                _add_circle(picture, k, i, column[i], at)
    _add_weights(picture, columns, shown)

    any_inactive = any(circle.inactive for column in columns for circle in column)
    key = key_line("weight", *["dashed: inactive ReLU"] * any_inactive)
    picture.attr(label=stacked(" ", key))
    return picture


def _layers(model: object) -> list[list[Neuron]]:
    if isinstance(model, MLP):
        return [layer.neurons for layer in model.layers]
    if isinstance(model, Layer | Neuron):
        return [model.neurons if isinstance(model, Layer) else [model]]
    raise TypeError(
        f"draw_network takes an MLP, a Layer or a Neuron, got {type(model).__name__}: "
        "draw(model(x)) draws any model"
    )


def _title(neurons: list[Neuron]) -> str:
    return ", ".join(dict.fromkeys(activation_name(neuron.activation) for neuron in neurons))


def _columns(layers: list[list[Neuron]], x: Iterable[Number] | None) -> list[list[_Circle]]:
    if x is None:
        inputs = [_Circle(None)] * len(layers[0][0].w)
        return [inputs, *([_Circle(None, n.w, n.b.data) for n in neurons] for neurons in layers)]
    row = [v if isinstance(v, Value) else Value(v) for v in as_row(x)]
    columns = [[_Circle(v.data) for v in row]]
    for neurons in layers:
        outputs = [neuron(row) for neuron in neurons]
        columns.append([_circle(n, row, y) for n, y in zip(neurons, outputs, strict=True)])
        row = outputs
    return columns


def _circle(neuron: Neuron, row: list[Value], output: Value) -> _Circle:
    if neuron.activation == "maxout" and dot(neuron.w, row, neuron.b) < output:
        return _Circle(output.data, neuron.w_alt, neuron.b_alt.data)  # the set that won
    inactive = neuron.activation == "relu" and output.data == 0
    return _Circle(output.data, neuron.w, neuron.b.data, inactive)


def _shortened(width: int, most: int) -> list[int | None]:
    """The neurons to show, with None where the rest are left out."""
    if width <= most:
        return list(range(width))
    end = max(1, (most - 1) // 2)
    return [*range(end), None, *range(width - end, width)]


def _add_circle(picture: Picture, k: int, i: int, circle: _Circle, at: str) -> None:
    label = ""
    if circle.output is not None:
        text = f"{circle.output + 0.0:.{3 if abs(circle.output) >= 1 else 2}g}"
        ink = FAINT_INK if circle.inactive else INK
        label = stacked(styled(text, ink, 11 if len(text) <= 5 else 8.5))
    style = INACTIVE if circle.inactive else ACTIVE if k else LEAF
    tooltip = f"L{k - 1}.n{i}, bias {number(circle.bias)}" if k else f"input {i}"
    picture.node(f"c{k}n{i}", label, pos=at, tooltip=tooltip, **style)


def _add_weights(
    picture: Picture, columns: list[list[_Circle]], shown: list[list[int | None]]
) -> None:
    weights = [
        (columns[k][i].weights[j].data, k, i, j)
        for k in range(1, len(columns))
        for i in shown[k]
        for j in shown[k - 1]
        if i is not None and j is not None
    ]
    weights.sort(key=lambda entry: abs(entry[0]))  # the largest are drawn last, on top
    largest = abs(weights[-1][0]) or 1.0
    for weight, k, i, j in weights:
        share = abs(weight) / largest
        silent = columns[k][i].inactive or columns[k - 1][j].inactive
        opacity = round(255 * (0.1 if silent else 0.3 + 0.65 * share))
        picture.edge(
            f"c{k - 1}n{j}",
            f"c{k}n{i}",
            color=f"{sign_colour(weight)}{opacity:02x}",
            penwidth=f"{0.4 + 3.2 * share:.2f}",
            tooltip=f"weight {j} of L{k - 1}.n{i}: {number(weight)}",
        )
