"""Other networks from the same parts: a convolution, a recurrence, an autoencoder."""

import numpy as np
from common import accuracy, panels, read_options, save, train
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from tinygrad_nn import losses, mean, nn, predict


class Convolutional(nn.Module):
    """One small layer looks at every 3×3 patch of an 8×8 image."""

    def __init__(self):
        self.filters = nn.Layer(9, 6, seed=0)
        self.classify = nn.Layer(6 * 9, 10, "linear", seed=1)

    def __call__(self, pixels):
        def look(top, left):
            return self.filters(
                [pixels[8 * (top + i) + left + j] for i in range(3) for j in range(3)]
            )

        features = []
        for top in (0, 2, 4):
            for left in (0, 2, 4):
                nearby = [look(top + i, left + j) for i in (0, 1) for j in (0, 1)]
                features += map(mean, zip(*nearby, strict=True))
        return self.classify(features)


class Recurrent(nn.Module):
    """One layer reads an image line by line, together with its own last output."""

    def __init__(self):
        self.cell = nn.Layer(8 + 24, 24, "tanh", seed=0)
        self.classify = nn.Layer(24, 10, "linear", seed=1)

    def __call__(self, pixels):
        memory = [0.0] * 24
        for start in range(0, 64, 8):
            memory = self.cell(pixels[start : start + 8] + memory)
        return self.classify(memory)


class Autoencoder(nn.Module):
    """It must give back the image, through a gap of only two numbers."""

    def __init__(self):
        self.encode = nn.MLP(64, [32, 2], "tanh", seed=0)
        self.decode = nn.MLP(2, [32, 64], "tanh", seed=1)

    def __call__(self, pixels):
        return self.decode(self.encode(pixels))


options = read_options(__doc__)
epochs = 2 if options.quick else 100
X, y = load_digits(return_X_y=True)
X, X_test, y, y_test = train_test_split(
    X / 16, y, test_size=0.25, stratify=y, random_state=0
)
figure, (filter_plot, curves, code_plot) = panels(1, 3, width=3.9, height=3.5)

convolutional = Convolutional()
for model in (convolutional, Recurrent()):
    history = train(
        model, X, y, epochs, losses.cross_entropy, 0.005, decay=1e-3, batch_size=32
    )
    name, size = type(model).__name__, len(model.parameters())
    print(f"{name}, {size} parameters: {accuracy(model, X_test, y_test):.1%} held out")
    curves.semilogy(history.loss, label=name)
curves.set(xlabel="epoch", title="Training loss")
curves.legend()

# A filter that finds edges has weights of both signs, which cancel on a flat patch.
filters = np.reshape(
    [[w.data for w in n.w] for n in convolutional.filters.neurons], (6, 3, 3)
)
on_flat = np.abs(filters.sum(axis=(1, 2))) / np.abs(filters).sum(axis=(1, 2))
print("each filter's response to a flat patch, over its largest:", on_flat.round(2))
framed = np.pad(filters, [(0, 0), (1, 0), (1, 0)], constant_values=np.nan)
reach = np.abs(filters).max()
filter_plot.imshow(
    np.block([[*framed[:3]], [*framed[3:]]])[1:, 1:], "RdBu", vmin=-reach, vmax=reach
)
filter_plot.set_title("The six filters (blue is positive)")
filter_plot.axis("off")

autoencoder = Autoencoder()
train(autoencoder, X, X, epochs, losses.squared_error, 0.005, batch_size=32)
error = np.sum((predict(autoencoder, X_test, native=True) - X_test) ** 2)
kept = 1 - error / np.sum((X_test - X.mean(axis=0)) ** 2)
print(f"the autoencoder's two numbers keep {kept:.0%} of the held-out variance")
codes = np.array(predict(autoencoder.encode, X_test, native=True))
for digit in range(10):
    code_plot.scatter(
        *codes[y_test == digit].T, marker=f"${digit}$", s=30, linewidths=0.3
    )
code_plot.set_title("The autoencoder's code for each digit")
save(figure, options.out / "weight_sharing.png")
