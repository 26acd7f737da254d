"""A self-organising map finds features without labels.

It lays similar ones side by side.
"""

import math
import random

import numpy as np
from common import panels, read_options, save
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from tinygrad_nn import Value, dot, optim

SIDE = 5
options = read_options(__doc__)
X, X_test = train_test_split(load_digits().data / 16, test_size=0.25, random_state=0)
rng, steps = random.Random(0), 20 if options.quick else 1500
places = [(row, column) for row in range(SIDE) for column in range(SIDE)]
units = [[Value(pixel) for pixel in rng.choice(X)] for _ in places]
optimizer = optim.SGD([w for unit in units for w in unit], lr=0.5)


def squared_distance(unit, image):
    gaps = [w - pixel for w, pixel in zip(unit, image, strict=True)]
    return dot(gaps, gaps)


for step in range(steps):
    image, left = rng.choice(X).tolist(), 1 - step / steps
    distances = [squared_distance(unit, image) for unit in units]
    winner = places[distances.index(min(distances))]
    # The winner's neighbours on the grid are pulled along too,
    # less and less as time goes on.
    radius, optimizer.lr = 0.4 + 2 * left**2, 0.02 + 0.4 * left
    closeness = [
        math.exp(-((math.dist(place, winner) / radius) ** 2) / 2) for place in places
    ]
    optimizer.zero_grad()
    (0.5 * dot(closeness, distances)).backward()
    optimizer.step()

found = {
    "Self-organising map": np.array([[w.data for w in unit] for unit in units]),
    "k-means": KMeans(SIDE**2, n_init=10, random_state=0).fit(X).cluster_centers_,
}
figure, axes = panels(1, 2, width=3.8, height=4)
figure.get_layout_engine().set(wspace=0.15)
for ax, (name, features) in zip(axes, found.items(), strict=True):
    gaps = np.linalg.norm(X_test[:, None] - features, axis=2)
    nearest, second = (np.array(places)[gaps.argsort(axis=1)[:, k]] for k in (0, 1))
    ordered = np.mean(np.abs(nearest - second).max(axis=1) == 1)
    print(
        f"{name}: held-out distance {gaps.min(axis=1).mean():.2f}, "
        f"neighbours {ordered:.0%}"
    )
    images = np.pad(
        features.reshape(SIDE, SIDE, 8, 8), [(0, 0), (0, 0), (1, 1), (1, 1)]
    )
    tiles = images.transpose(0, 2, 1, 3).reshape(10 * SIDE, -1)
    ax.imshow(tiles, "gray_r")
    ax.set_title(name)
    ax.axis("off")
save(figure, options.out / "self_organising_map.png")
