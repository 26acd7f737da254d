"""Plots with matplotlib.

Each draws on `ax`, or on a new figure, and returns the axes.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from tinygrad_nn.arguments import as_list, as_row, number_of
from tinygrad_nn.derivatives import grad
from tinygrad_nn.engine import Value
from tinygrad_nn.nn import Module, Neuron
from tinygrad_nn.nn.activation_names import Activation, activation_name
from tinygrad_nn.ops import Number, NumericError, sigmoid
from tinygrad_nn.tools.extras import needing
from tinygrad_nn.tools.training.data import Examples, columns_of
from tinygrad_nn.tools.training.fit_trainer import History
from tinygrad_nn.tools.training.fitting import predict
from tinygrad_nn.tools.viz.pictures.style import NEGATIVE, NEUTRAL, POSITIVE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, and shapes to tell more classes apart.
_COLOURS = [NEGATIVE, POSITIVE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]
_MARKERS = "o^sDvP*X"


def _axes(ax: Axes | None) -> Axes:
    with needing("demos"):
        from matplotlib import pyplot
    return ax or pyplot.subplots(layout="constrained")[1]


def plot_loss(history: History | Iterable[Number], ax: Axes | None = None) -> Axes:
    """The loss in each epoch, with the validation loss if any. A list will do."""
    if not isinstance(history, History):
        history = History([*map(number_of, as_list(history, "plot_loss"))])
    if not history.loss:
        raise ValueError("plot_loss needs the loss of at least one epoch")
    ax, epochs = _axes(ax), range(1, len(history.loss) + 1)
    marker = "o" if len(epochs) < 20 else ""
    ax.plot(epochs, history.loss, color=POSITIVE, marker=marker, label="training")
    if history.validation_loss:
        ax.plot(
            epochs,
            history.validation_loss,
            "--",
            color=NEGATIVE,
            marker=marker,
            label="validation",
        )
        ax.legend()
    if max(history.loss) > 30 * min(history.loss) > 0:
        ax.set_yscale("log")
    ax.set(xlabel="epoch", ylabel="loss")
    ax.locator_params(axis="x", integer=True)
    return ax


def plot_boundary(
    model: Module,
    X: Any,
    y: Any,
    ax: Axes | None = None,
    *,
    threshold: float | None = None,
    resolution: int = 60,
    native: bool = False,
) -> Axes:
    """The rows of a two-column `X`, over the regions that the model gives each class.

    Of several outputs, the largest wins. One output is compared with `threshold`. By
    default that is midway between the labels if the outputs estimate them, and 0 if
    they are logits.
    """
    ax, examples = _axes(ax), Examples(X, y, columns_of(model))
    import numpy as np  # matplotlib needs it too

    if (examples.X.width, examples.y.width) != (2, 1):
        raise ValueError("a decision boundary needs an X of two columns and a y of one")
    points, labels = (
        np.reshape(examples.X.numbers, (-1, 2)),
        np.array(examples.y.numbers),
    )
    margin = 0.12 * np.where(np.ptp(points, axis=0) > 0, np.ptp(points, axis=0), 1)
    ticks = np.linspace(
        points.min(axis=0) - margin, points.max(axis=0) + margin, resolution
    )
    across, up = np.meshgrid(ticks[:, 0], ticks[:, 1])
    outputs = predict(model, np.column_stack([across.ravel(), up.ravel()]), native)
    scores = np.reshape(outputs, (resolution, resolution, -1))
    classes = np.arange(scores.shape[2])
    if len(classes) == 1:
        threshold = _threshold(model, examples) if threshold is None else threshold
        scores = np.concatenate([np.full_like(scores, threshold), scores], axis=2)
        classes = np.array(
            [labels.min(), labels.max()]
            if np.ptp(labels)
            else [labels[0] - 1, labels[0]]
        )

    for k, label in enumerate(classes):
        colour, marker = _COLOURS[k % len(_COLOURS)], _MARKERS[k % len(_MARKERS)]
        lead = scores[..., k] - np.delete(scores, k, axis=2).max(axis=2)
        if lead.max() > 0:
            ax.contourf(across, up, lead, [0, np.inf], colors=[colour], alpha=0.16)
        if lead.max() > 0 > lead.min():
            ax.contour(across, up, lead, [0], colors=["#444444"], linewidths=0.8)
        mine = points[labels == label]
        ax.scatter(
            mine[:, 0],
            mine[:, 1],
            22 if len(points) > 20 else 90,
            colour,
            marker=marker,
            edgecolors="white",
            linewidths=0.4,
            label=f"{label:g}",
            zorder=3,
        )
    return ax


def _threshold(model: Module, examples: Examples) -> float:
    """Read the outputs as labels and as logits, and go by what fits the data best."""
    labels = examples.y.numbers
    low, high = min(labels), max(labels)
    [last], outputs = as_row(model(examples.X[0])), predict(model, list(examples.X))
    if isinstance(last, Value) and last.op and last.op.name in ("sigmoid", "step"):
        return 0.5
    pairs = [
        (as_row(output)[0], label)
        for output, label in zip(outputs, labels, strict=True)
    ]
    as_labels = math.hypot(*(output - label for output, label in pairs))
    as_logits = math.hypot(
        *(low + (high - low) * sigmoid(z) - label for z, label in pairs)
    )
    return (low + high) / 2 if as_labels < as_logits else 0.0


def plot_activation(activation: Activation, ax: Axes | None = None) -> Axes:
    """Plot an activation, with the derivative that the engine computes.

    Give it by name or as a function.
    """
    if activation == "maxout":
        raise ValueError(
            "maxout has two sums: plot lambda z: maximum(2 * z, -0.5 * z + 1), say"
        )
    ax, neuron = _axes(ax), Neuron(1, activation, seed=0)
    xs = [i / 50 - 4 for i in range(401)]  # from -4 to 4
    heights, slopes = [math.nan] * len(xs), [math.nan] * len(xs)
    for i, x in enumerate(map(Value, xs)):
        with suppress(NumericError):  # leave a gap outside the domain
            y = neuron.activate(x)
            heights[i] = y.data
            [slopes[i]] = grad(y, [x])
    ax.axhline(0, color=NEUTRAL, linewidth=0.6)
    ax.axvline(0, color=NEUTRAL, linewidth=0.6)
    ax.plot(xs, heights, color=POSITIVE, linewidth=2, label="value")
    ax.plot(xs, slopes, "--", color=NEGATIVE, linewidth=2, label="derivative")
    ax.set_title(activation_name(activation), parse_math=False)
    ax.legend()
    return ax
