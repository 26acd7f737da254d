"""What the demos share: their two options, their figures, and a short way to train."""

import argparse
import io
from pathlib import Path

import numpy as np
from matplotlib import pyplot
from matplotlib.figure import Figure

from tinygrad_nn import fit, losses, optim, predict

# Okabe and Ito's colours, which suit colour-blind readers.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]
pyplot.rcParams["axes.prop_cycle"] = pyplot.cycler(color=COLOURS)
pyplot.rcParams.update(
    {"axes.spines.top": False, "axes.spines.right": False, "axes.titlesize": 11}
)


def read_options(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--quick", action="store_true", help="run at a small size")
    parser.add_argument(
        "--out", type=Path, default=Path("figures"), help="folder for the figures"
    )
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    return options


def panels(rows: int, columns: int, width: float = 3.6, height: float = 3.2):
    """A figure and a flat list of its axes."""
    figure = Figure(figsize=(columns * width, rows * height), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False).flat)


def save(figure: Figure, path: Path) -> None:
    figure.savefig(path, dpi=100)
    print("wrote", path)


def show_picture(picture, ax, title: str) -> None:
    """Put one of Graphviz's pictures in a panel."""
    ax.imshow(pyplot.imread(io.BytesIO(picture.pipe(format="png"))))
    ax.set_title(title)
    ax.axis("off")


def train(
    model, X, y, epochs, loss=losses.binary_cross_entropy, lr=0.02, decay=0.0, **options
):
    """Train with Adam, in machine code. native=False gives the same, but slower."""
    optimizer = optim.Adam(model.parameters(), lr, weight_decay=decay)
    return fit(
        model,
        X,
        y,
        loss,
        optimizer,
        epochs,
        seed=0,
        progress=False,
        native=True,
        **options,
    )


def accuracy(model, X, y) -> float:
    """The share of rows whose class has the largest score.

    With only one score, it is the share whose score has the right sign.
    """
    scores = np.array(predict(model, X, native=True))
    return float(
        np.mean((scores > 0 if scores.ndim == 1 else scores.argmax(axis=1)) == y)
    )
