"""Predict a number: generated houses' prices, then real patients' diabetes progress."""

import numpy as np
from common import panels, read_options, save, show_picture, train
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPRegressor

from tinygrad_nn import draw_network, losses, nn, predict

options = read_options(__doc__)
figure, (network, scatter) = panels(1, 2, width=5.4, height=4)


def split(X, y):
    """Hold out a quarter, and scale everything by the rest."""
    X, X_test, y, y_test = train_test_split(X, y, random_state=0)
    return [
        (a - seen.mean(axis=0)) / seen.std(axis=0)
        for a, seen in [(X, X), (X_test, X), (y, y), (y_test, y)]
    ]


# These houses are made up.
# Buyers pay extra for large ones near the city, and for very old ones.
rng = np.random.default_rng(0)
inputs = ["area", "bedrooms", "distance", "age"]
area, bedrooms, distance, age = houses = rng.normal(size=(4, 400))
price = (
    np.maximum(area - distance, 0)
    + 2 * np.maximum(age - 1, 0)
    + 0.3 * (area + bedrooms)
)
X, X_test, y, y_test = split(houses.T, price + rng.normal(scale=0.1, size=400))
model = nn.MLP(4, [5, 1], seed=0)
train(
    model, X, y, 300 if options.quick else 5000, losses.half_squared_error, decay=0.003
)
print(f"generated houses: held-out R² {r2_score(y_test, predict(model, X_test)):.3f}")
for i, neuron in enumerate(model.layers[0].neurons):
    terms = [
        f"{w:+.2f} {name}"
        for w, name in zip(neuron.w, inputs, strict=True)
        if abs(w) > 0.1
    ]
    print(f"  hidden neuron {i} reads {' '.join(terms) or 'nothing'}")
show_picture(draw_network(model, features=inputs), network, "Generated houses")

X, X_test, y, y_test = split(*load_diabetes(return_X_y=True))
model = nn.MLP(10, [16, 1], seed=0)
train(model, X, y, 500, losses.half_squared_error, lr=0.01, decay=0.03)
peer = MLPRegressor(
    hidden_layer_sizes=[16],
    alpha=6,
    learning_rate_init=0.01,
    max_iter=500,
    random_state=0,
)
for name, guesses in [
    ("tinygrad_nn", predict(model, X_test)),
    ("MLPRegressor", peer.fit(X, y).predict(X_test)),
    ("ridge", Ridge().fit(X, y).predict(X_test)),
]:
    print(f"diabetes, {name}: held-out R² {r2_score(y_test, guesses):.3f}")
scatter.plot(y_test, predict(model, X_test), "o", alpha=0.6)
scatter.axline((0, 0), slope=1, color="grey", linewidth=1)
scatter.set(
    xlabel="true (scaled)", ylabel="predicted", title="Diabetes, held-out patients"
)
save(figure, options.out / "regression.png")
