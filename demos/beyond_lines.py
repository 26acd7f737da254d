"""A line cannot separate XOR or rings.

More linear layers do not help; features or ReLUs do.
"""

import numpy as np
from common import accuracy, panels, read_options, save, train
from sklearn.datasets import make_circles

from tinygrad_nn import nn, plot_boundary, predict

options = read_options(__doc__)
epochs = 300 if options.quick else 2000
xor = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])
rings = make_circles(200, noise=0.08, factor=0.45, random_state=0)
across, up = rings[0].T
polar = np.column_stack([np.hypot(across, up), np.arctan2(up, across)]), rings[1]

stack = nn.MLP(2, [8, 8, 1], "linear", seed=0)
experiments = {
    "XOR, one neuron": (nn.MLP(2, [1], seed=0), xor),
    "rings, one neuron": (nn.MLP(2, [1], seed=0), rings),
    "rings, three linear layers": (stack, rings),
    "XOR, 8 ReLUs": (nn.MLP(2, [8, 1], seed=0), xor),
    "rings, 8 ReLUs": (nn.MLP(2, [8, 1], seed=0), rings),
    "radius and angle, one neuron": (nn.MLP(2, [1], seed=0), polar),
}
figure, axes = panels(2, 3)
for ax, (name, (model, (X, y))) in zip(axes, experiments.items(), strict=True):
    history = train(model, X, y, epochs)
    print(f"{name}: {accuracy(model, X, y):.0%} right, loss {history.loss[-1]:.3f}")
    plot_boundary(model, X, y, ax=ax, native=True).set_title(name)
print(f"(a coin toss has loss {np.log(2):.3f})")

# Without activations, the layers multiply out to a single neuron.
W1, b1, W2, b2, W3, b3 = map(np.array, stack.state_dict().values())
[w], [b] = W3 @ W2 @ W1, W3 @ (W2 @ b1 + b2) + b3
gap = np.abs(rings[0] @ w + b - predict(stack, rings[0])).max()
print(
    f"the linear layers collapse to w = {w.round(4)}, b = {b:.4f}, to within {gap:.1g}"
)
save(figure, options.out / "beyond_lines.png")
