"""The classic activations, each with the derivative that the engine computes."""

import numpy as np
from common import panels, read_options, save

from tinygrad_nn import maximum, nn, ops, plot_activation, predict

options = read_options(__doc__)


def maxout(z):
    """The larger of two lines. A maxout neuron learns both of them."""
    return maximum(0.8 * z, -0.4 * z + 0.6)


figure, axes = panels(2, 3, height=2.6)
for ax, activation in zip(
    axes, ["step", "sigmoid", "tanh", "relu", "leaky_relu", maxout], strict=True
):
    plot_activation(activation, ax=ax)

xs = np.linspace(-4, 4, 81)
for name, slope in [("relu", 0.0), ("leaky_relu", 0.01)]:
    neuron = nn.Neuron(1, "maxout")
    neuron.w[0].data, neuron.w_alt[0].data = 1.0, slope
    gap = max(
        abs(y - getattr(ops, name)(x))
        for x, y in zip(xs, predict(neuron, xs), strict=True)
    )
    print(f"maxout with slopes 1 and {slope} differs from {name} by at most {gap:.1g}")

gap = max(abs(ops.tanh(x) - (2 * ops.sigmoid(2 * x) - 1)) for x in xs)
print(f"2 sigmoid(2x) - 1 differs from tanh(x) by at most {gap:.1g}")
save(figure, options.out / "activations.png")
