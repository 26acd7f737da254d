"""From trying every weight to following the gradient, on all rows, a few, or one."""

import numpy as np
from common import panels, read_options, save

from tinygrad_nn import fit, losses, mean, nn, optim, predict

options = read_options(__doc__)
rng = np.random.default_rng(0)
X = rng.normal(size=(128, 3))
y = X @ [2.0, -1.0, 0.5] + rng.normal(scale=0.5, size=128)
figure, (search, race) = panels(1, 2, width=5.4, height=3.6)

# With one weight, we can simply try them all.
candidates = np.linspace(-1, 5, 100)
errors = [
    mean(losses.squared_error(w * x, t) for x, t in zip(X[:, 0], y, strict=True))
    for w in candidates
]
best = candidates[np.argmin(errors)]
print(
    f"100 tries find the weight {best:.2f}; "
    f"for 26 weights that would take 1e{2 * 26} tries"
)
search.plot(candidates, errors)
search.plot(best, min(errors), "o")
search.set(xlabel="the weight", ylabel="loss", title="Brute force, for one weight")

for name, size in [("one row", 1), ("16 rows", 16), ("all 128 rows", 128)]:
    neuron = nn.Neuron(3, "linear", seed=0)
    optimizer = optim.SGD(neuron.parameters(), lr=0.05)
    curve = [np.mean((predict(neuron, X) - y) ** 2)]
    for _ in range(1 if options.quick else 12):
        # One step a call, to watch each.
        for batch in rng.permutation(128).reshape(-1, size):
            fit(
                neuron,
                X[batch],
                y[batch],
                optimizer=optimizer,
                epochs=1,
                progress=False,
            )
            curve.append(np.mean((predict(neuron, X) - y) ** 2))
    rises = np.mean(np.diff(curve) > 0)
    print(
        f"{name} a step: loss {curve[128 // size]:.2f} after one epoch "
        f"and {curve[-1]:.2f} at the end; it rose in {rises:.0%} of steps"
    )
    race.semilogy(
        size * np.arange(len(curve)),
        curve,
        linewidth=0.7 if size == 1 else 2,
        label=name,
    )
race.set(
    xlabel="rows seen",
    ylabel="loss on all rows",
    title="Gradient descent, by batch size",
)
race.set_yticks([0.25, 0.5, 1, 2, 4], ["0.25", "0.5", "1", "2", "4"])
race.minorticks_off()
race.legend()
save(figure, options.out / "descent.png")
