"""Read handwritten digits with softmax and the log-likelihood loss.

Then see what was learned.
"""

import numpy as np
from common import accuracy, panels, read_options, save, train
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from tinygrad_nn import losses, nn

options = read_options(__doc__)
seeds = range(1 if options.quick else 10)
X, y = load_digits(return_X_y=True)
X, X_test, y, y_test = train_test_split(
    X / 16, y, test_size=0.25, stratify=y, random_state=0
)

first_layers = {}
for name, widths in [
    ("64-10", [10]),
    ("64-32-10", [32, 10]),
    ("64-32-32-10", [32, 32, 10]),
]:
    models = [nn.MLP(64, widths, seed=seed) for seed in seeds]
    for model in models:
        train(model, X, y, 20, losses.cross_entropy, lr=0.01, batch_size=32)
    right = [accuracy(model, X_test, y_test) for model in models]
    print(
        f"{name}: {np.mean(right):.1%} held out ({min(right):.1%} to {max(right):.1%})"
    )
    first_layers[name] = np.reshape(models[0].state_dict()["0.weight"], (-1, 8, 8))

# A neuron has a weight for each pixel,
# so its weights make a picture of what it looks for.
figure, axes = panels(2, 10, width=1.1, height=1.45)
templates = [*first_layers["64-10"], *first_layers["64-32-10"][:10]]
for i, (ax, template) in enumerate(zip(axes, templates, strict=True)):
    reach = np.abs(template).max()
    ax.imshow(template, cmap="RdBu", vmin=-reach, vmax=reach)
    ax.set_title(f"class {i}" if i < 10 else f"hidden {i - 10}")
    ax.axis("off")
figure.suptitle(
    "Weights of the linear classifier, and of hidden neurons (blue is positive)"
)
save(figure, options.out / "digits.png")
