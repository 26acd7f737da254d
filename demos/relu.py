"""Does ReLU learn faster than tanh? How many ReLUs does a high learning rate kill?"""

import numpy as np
from common import accuracy, panels, read_options, save
from sklearn.datasets import make_moons

from tinygrad_nn import NumericError, diagnose, fit, losses, nn, optim

options = read_options(__doc__)
seeds = range(1 if options.quick else 20)
rates = [0.1, 3] if options.quick else [0.1, 0.3, 1, 2, 3]
X, y = make_moons(100, noise=0.1, random_state=0)
figure, (race, deaths, scores) = panels(1, 3, width=3.9, height=3.4)


def trained(activation, seed, lr, epochs, batch_size=None):
    model = nn.MLP(2, [16, 16, 1], activation, seed=seed)
    optimizer = optim.SGD(model.parameters(), lr)
    loss = losses.binary_cross_entropy
    return model, fit(
        model,
        X,
        y,
        loss,
        optimizer,
        epochs,
        batch_size,
        seed=seed,
        progress=False,
        native=True,
    )


steps = {}
for activation in ["relu", "tanh"]:
    curves = [trained(activation, seed, lr=0.1, epochs=3000)[1].loss for seed in seeds]
    steps[activation] = [np.flatnonzero(np.less(curve, 0.1))[0] for curve in curves]
relu, tanh = (np.median(counts) for counts in steps.values())
print(
    f"median steps to a loss of 0.1: relu {relu:.0f}, tanh {tanh:.0f}; "
    f"ratio {tanh / relu:.2f}"
)
race.boxplot(steps.values(), tick_labels=list(steps))
race.set(title="Steps to a loss of 0.1", ylim=0)

for activation in ["relu", "leaky_relu", "maxout"]:
    dead, right = [], []
    for lr in rates:
        models = []
        for seed in seeds:
            try:
                models.append(
                    trained(activation, seed, lr, epochs=50, batch_size=10)[0]
                )
            except NumericError:
                continue  # it diverged
        shares = [
            layer.dead
            for model in models
            for layer in diagnose(model, X, show=False)[:2]
        ]
        dead.append(np.mean(shares) if models else np.nan)
        right.append(
            np.mean([accuracy(model, X, y) for model in models]) if models else np.nan
        )
        found = f"{dead[-1]:.0%} dead, {right[-1]:.0%} right" if models else "-"
        print(
            f"{activation} at rate {lr}: {len(seeds) - len(models)} diverged; "
            f"the rest {found}"
        )
    deaths.semilogx(rates, 100 * np.array(dead), "o-", label=activation)
    scores.semilogx(rates, 100 * np.array(right), "o-", label=activation)
deaths.set(xlabel="learning rate", title="Dead hidden neurons, %")
scores.set(xlabel="learning rate", title="Accuracy of runs that finished, %")
deaths.legend()
save(figure, options.out / "relu.png")
