"""One neuron is a linear classifier: logistic regression, an SVM or a perceptron."""

from common import accuracy, panels, read_options, save
from sklearn.datasets import make_blobs

from tinygrad_nn import fit, losses, nn, optim, plot_boundary

options = read_options(__doc__)
epochs = 20 if options.quick else 200
X, y = make_blobs(
    80, centers=[(-1.2, 0.2), (1.2, 1.4)], cluster_std=0.6, random_state=0
)
models = {}

# The neuron is the same. Only the loss differs, and the way that it wants its labels.
for name, loss, labels in [
    ("logistic regression", losses.binary_cross_entropy, y),
    ("SVM", losses.hinge, 2 * y - 1),
]:
    models[name] = neuron = nn.Neuron(2, "linear", seed=0)
    optimizer = optim.SGD(neuron.parameters(), 0.3, weight_decay=0.01)
    fit(neuron, X, labels, loss, optimizer, epochs)

# A step is flat on both sides, so no gradient gets through it...
models["perceptron"] = perceptron = nn.Neuron(2, "step", seed=0)
error = sum(losses.squared_error(perceptron(x), t) for x, t in zip(X, y, strict=True))
error.backward()
print("the perceptron's gradient:", [p.grad for p in perceptron.parameters()])

# ...and it learns by a rule of its own:
# after a mistake, move the weights towards the row.
for _ in range(epochs):
    for x, target in zip(X, y, strict=True):
        mistake = target - perceptron(x).data
        for parameter, input in zip(perceptron.parameters(), [*x, 1], strict=True):
            parameter.data += 0.1 * mistake * input

figure, axes = panels(1, 3)
for ax, (name, model) in zip(axes, models.items(), strict=True):
    title = f"{name}: {accuracy(model, X, y):.0%} right"
    print(title)
    plot_boundary(model, X, y, ax=ax, resolution=300, native=True).set_title(title)
save(figure, options.out / "one_neuron.png")
