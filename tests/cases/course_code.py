"""NumPy code as courses have it written, for the benchmarks and the tests.

Each function here takes a source of random numbers and a size. It gives a loss, its
gradient, and a dict of parameters that both take.
"""

import numpy as np


def two_layers(rng, width):
    """A ReLU network with softmax, on 32 rows of 20: 31 * width + 10 entries."""
    X, labels = rng.normal(size=(32, 20)), np.eye(10)[rng.integers(10, size=32)]

    def forward(p):
        hidden = np.maximum(X @ p["W1"] + p["b1"], 0)
        scores = hidden @ p["W2"] + p["b2"]
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return hidden, odds / odds.sum(axis=1, keepdims=True)

    def loss(p):
        return -np.log((forward(p)[1] * labels).sum(axis=1)).mean()

    def gradient(p):
        hidden, probabilities = forward(p)
        dscores = (probabilities - labels) / len(X)
        dhidden = dscores @ p["W2"].T * (hidden > 0)
        first = {"W1": X.T @ dhidden, "b1": dhidden.sum(axis=0)}
        return first | {"W2": hidden.T @ dscores, "b2": dscores.sum(axis=0)}

    shapes = {"W1": (20, width), "b1": width, "W2": (width, 10), "b2": 10}
    return (
        loss,
        gradient,
        {key: rng.normal(0, 0.2, shape) for key, shape in shapes.items()},
    )


def character_rnn(rng, width, steps=25, letters=15):
    text = rng.integers(letters, size=steps + 1)

    def forward(p):
        states, guesses = [np.zeros(width)], []
        for letter in text[:-1]:
            states.append(np.tanh(p["Wx"][letter] + states[-1] @ p["Wh"] + p["bh"]))
            odds = np.exp(states[-1] @ p["Wy"] + p["by"])
            guesses.append(odds / odds.sum())
        return states, guesses

    def loss(p):
        return -sum(
            np.log(guess[k]) for guess, k in zip(forward(p)[1], text[1:], strict=True)
        )

    def gradient(p):
        states, guesses = forward(p)
        d, later = {key: np.zeros_like(x) for key, x in p.items()}, np.zeros(width)
        for t in reversed(range(steps)):
            dscores = guesses[t] - np.eye(letters)[text[t + 1]]
            dsum = (p["Wy"] @ dscores + later) * (1 - states[t + 1] ** 2)
            d["Wy"] += np.outer(states[t + 1], dscores)
            d["by"] += dscores
            d["Wx"][text[t]] += dsum
            d["Wh"] += np.outer(states[t], dsum)
            d["bh"] += dsum
            later = p["Wh"] @ dsum
        return d

    shapes = {"Wx": (letters, width), "Wh": (width, width), "bh": width}
    shapes |= {"Wy": (width, letters), "by": letters}
    return (
        loss,
        gradient,
        {key: rng.normal(0, 0.1, shape) for key, shape in shapes.items()},
    )


def max_pool(rng, images, pick=np.max):
    """2 by 2 windows on 3 * 8 * 8 images. The gradient goes to what `pick` finds."""
    upstream = rng.normal(size=(images, 3, 4, 1, 4, 1))

    def windows(p):
        return p["x"].reshape(images, 3, 4, 2, 4, 2)

    def loss(p):
        return (windows(p).max(axis=(3, 5), keepdims=True) * upstream).sum()

    def gradient(p):
        is_picked = windows(p) == pick(windows(p), axis=(3, 5), keepdims=True)
        return {"x": (is_picked * upstream).reshape(p["x"].shape)}

    return loss, gradient, {"x": rng.normal(size=(images, 3, 8, 8))}


def uneven_columns(rng, columns, logistic=False):
    """Regression on features whose sizes differ by up to 1e9, with weights to match."""
    sizes = 10 ** rng.uniform(0, 9, columns)
    X, y = rng.normal(size=(30, columns)) * sizes, rng.integers(2, size=30)

    def loss(p):
        z = X @ p["w"]
        return (
            (np.logaddexp(0, z) - y * z).mean()
            if logistic
            else ((z - y) ** 2).mean() / 2
        )

    def gradient(p):
        z = X @ p["w"]
        return {"w": X.T @ ((1 / (1 + np.exp(-z)) if logistic else z) - y) / len(X)}

    return loss, gradient, {"w": rng.normal(size=columns) / sizes / columns**0.5}
