"""A neuron is an activation of a dot product plus a bias.

So a layer is a matrix product.
"""

import numpy as np
from common import panels, read_options, save, show_picture

from tinygrad_nn import draw_network, nn, predict

options = read_options(__doc__)
x = [0.5, -1.0, 2.0]
small = nn.MLP(3, [4, 2], "sigmoid", seed=0)
deep = nn.MLP(3, [4, 4, 1], "sigmoid", seed=0)

figure, axes = panels(1, 2, width=5.5, height=3.6)
for ax, name, model in zip(axes, ["3-4-2", "3-4-4-1"], [small, deep], strict=True):
    title = f"{name} has {len(model.parameters())} parameters"
    print(title)
    show_picture(draw_network(model, x), ax, title)


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


W1, b1, W2, b2, W3, b3 = map(np.array, deep.state_dict().values())
[by_matrices] = W3 @ sigmoid(W2 @ sigmoid(W1 @ x + b1) + b2) + b3
[by_neurons] = predict(deep, [x])
print(f"neuron by neuron: {by_neurons:.12f}\nby matrices:      {by_matrices:.12f}")
save(figure, options.out / "networks.png")
