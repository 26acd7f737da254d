"""Curb overfitting with an L2 penalty, not a small net: small nets depend on luck."""

import numpy as np
from common import accuracy, panels, read_options, save, train
from sklearn.datasets import make_moons

from tinygrad_nn import nn, plot_boundary

options = read_options(__doc__)
epochs, seeds = (200, range(2)) if options.quick else (10_000, range(20))
X, y = make_moons(80, noise=0.3, random_state=1)
held_out = make_moons(2000, noise=0.3, random_state=2)
figure, (*boundaries, spread) = panels(2, 2, width=4.8, height=3.4)

# weight_decay=d is the penalty d/2 * l2(parameters), applied by the optimiser.
for ax, decay in zip(boundaries, [0.00001, 0.002, 0.05], strict=True):
    model = nn.MLP(2, [20, 1], "tanh", seed=0)
    train(model, X, y, epochs, decay=decay)
    title = (
        f"L2 of {decay:g}: {accuracy(model, X, y):.0%}, "
        f"held out {accuracy(model, *held_out):.0%}"
    )
    print(title)
    plot_boundary(model, X, y, ax=ax, resolution=150, native=True).set_title(title)

for width in [2, 3, 6, 20]:
    models = [nn.MLP(2, [width, 1], "tanh", seed=seed) for seed in seeds]
    ends = [train(model, X, y, epochs).loss[-1] for model in models]
    right = np.median([accuracy(model, *held_out) for model in models])
    print(
        f"{width} neurons, no L2: loss {min(ends):.3f} to {max(ends):.3f}, "
        f"held out {right:.0%}"
    )
    spread.plot([str(width)] * len(ends), ends, "o", alpha=0.4)
spread.set(xlabel="hidden neurons", title=f"Final loss from {len(seeds)} seeds")
save(figure, options.out / "regularisation.png")
