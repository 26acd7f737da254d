"""Three ways for a gradient to let you down: saturation, symmetry and zig-zags."""

import numpy as np
from common import panels, read_options, save
from sklearn.datasets import make_moons

from tinygrad_nn import diagnose, fit, losses, nn, optim

options = read_options(__doc__)
X, y = make_moons(10 if options.quick else 100, noise=0.1, random_state=0)
figure, (by_layer, path_plot) = panels(1, 2, width=5.4, height=3.8)

# Each sigmoid multiplies the gradient by 0.25 or less.
# Large weights push it onto its flat ends.
for activation, scale in [
    ("relu", 1),
    ("tanh", 1),
    ("sigmoid", 1),
    ("tanh", 30),
    ("sigmoid", 30),
]:
    model = nn.MLP(2, [10] * 8 + [1], activation, seed=0)
    for parameter in model.parameters():
        parameter.data *= scale
    layers = diagnose(model, X, y, losses.binary_cross_entropy, show=False)
    sizes = [layer.gradient for layer in layers]
    saturated = np.mean([layer.saturated for layer in layers[:-1]])
    name = f"{activation}, weights × {scale}"
    print(
        f"{name}: first gradient / last {sizes[0] / sizes[-1]:.1e}, "
        f"{saturated:.0%} saturated"
    )
    by_layer.semilogy(range(1, 10), sizes, "o-" if scale == 1 else "s--", label=name)
by_layer.set(
    xlabel="layer", ylabel="size of the gradient", title="The gradient in a deep net"
)
by_layer.legend(fontsize=8)

# Neurons that start alike get the same gradient, and so stay alike.
model = nn.MLP(2, [4, 1], "sigmoid")
for parameter in model.parameters():
    parameter.data = 0.0
fit(model, X, y, losses.binary_cross_entropy, epochs=50)
kinds = {tuple(row) for row in model.state_dict()["0.weight"]}
print(
    "trained from all-zero weights, "
    f"4 hidden neurons have {len(kinds)} distinct set of weights"
)

# For one row, w[i].grad is x[i] times a shared number.
# If all x[i] > 0, all move the same way.
positive = np.random.default_rng(0).uniform(0.5, 2.5, size=(60, 2))
for name, rows in [("positive inputs", positive), ("centred inputs", positive - 1.5)]:
    neuron = nn.Neuron(2, "linear")
    neuron.w[0].data = neuron.w[1].data = 0.0
    optimizer, path = optim.SGD(neuron.w, lr=0.15), [(0.0, 0.0)]
    for x in rows:
        optimizer.zero_grad()
        # The target is x[0] - x[1], so the best weights are 1, -1.
        losses.squared_error(neuron(x), x[0] - x[1]).backward()
        optimizer.step()
        path.append((neuron.w[0].data, neuron.w[1].data))
    together = np.mean(np.diff(path, axis=0).prod(axis=1) > 0)
    print(f"{name}: both weights move the same way in {together:.0%} of steps")
    path_plot.plot(*np.transpose(path), ".-", linewidth=1, label=name)
path_plot.plot(1, -1, "k*", markersize=12, label="best weights")
path_plot.set(xlabel="w0", ylabel="w1", title="One row at a time, from (0, 0)")
path_plot.legend(fontsize=8)
save(figure, options.out / "gradient_trouble.png")
