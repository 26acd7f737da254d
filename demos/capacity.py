"""What width and depth buy: a closer fit to any curve, and to the noise as well."""

import numpy as np
from common import accuracy, panels, read_options, save, train
from sklearn.datasets import make_moons

from tinygrad_nn import losses, nn, plot_boundary, predict

options = read_options(__doc__)
epochs, seeds = (200, range(1)) if options.quick else (10_000, range(10))
figure, (curve, depth_plot, depth_noise, *boundaries) = panels(
    2, 3, width=3.9, height=3.3
)

xs = np.linspace(-3, 3, 120)
ys = np.sin(3 * xs) + 0.3 * xs
curve.plot(xs, ys, color="#cccccc", linewidth=6, label="target")
for width in [1, 3, 20]:
    model = nn.MLP(1, [width, 1], "tanh", seed=0)
    error = train(model, xs, ys, epochs, losses.squared_error, lr=0.01).loss[-1]
    print(f"a curve with {width} hidden neurons: mean squared error {error:.2g}")
    curve.plot(xs, predict(model, xs), label=f"width {width}")
curve.set_title("One hidden layer fits a curve")
curve.legend(fontsize=8)

noisy = make_moons(80, noise=0.3, random_state=1)
held_out = make_moons(2000, noise=0.3, random_state=2)
for ax, width in zip(boundaries, [3, 6, 20], strict=True):
    model = nn.MLP(2, [width, 1], "tanh", seed=0)
    train(model, *noisy, epochs)
    title = (
        f"{width} neurons: {accuracy(model, *noisy):.0%}, "
        f"held out {accuracy(model, *held_out):.0%}"
    )
    print(title)
    plot_boundary(model, *noisy, ax=ax, resolution=150, native=True).set_title(title)


def chessboard(rows, seed):
    X = np.random.default_rng(seed).uniform(-2, 2, size=(rows, 2))
    return X, np.floor(X).sum(axis=1) % 2


# Error on the training rows shows bias. The rest of the held-out error shows variance.
for ax, name, (seen, unseen) in [
    (depth_plot, "a chessboard", (chessboard(600, 0), chessboard(2000, 1))),
    (depth_noise, "noisy moons", (noisy, held_out)),
]:
    errors = []
    for depth in range(1, 6):
        models = [nn.MLP(2, [8] * depth + [1], "tanh", seed=seed) for seed in seeds]
        for model in models:
            train(model, *seen, epochs // 4, lr=0.01)
        errors.append(
            [
                100 - 100 * np.median([accuracy(m, *rows) for m in models])
                for rows in (seen, unseen)
            ]
        )
        print(
            f"{name}, depth {depth}: error {errors[-1][0]:.1f}%, "
            f"held out {errors[-1][1]:.1f}%"
        )
    ax.plot(range(1, 6), errors, "o-", label=["training", "held out"])
    ax.set(xlabel="hidden layers of 8", xticks=range(1, 6), title=f"Error on {name}, %")
    ax.legend(fontsize=8)
save(figure, options.out / "capacity.png")
