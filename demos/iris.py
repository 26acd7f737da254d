"""Tell three species of iris apart, with a training loop written out by hand."""

from common import read_options
from sklearn.datasets import load_iris
from sklearn.model_selection import train_test_split

from tinygrad_nn import Value, draw, log_softmax, mean, nn


def surprise(model: nn.MLP, flower: list[float], species: int) -> Value:
    """The loss: minus the log of the model's probability for the true species."""
    return -log_softmax(model(flower))[species]


def main() -> None:
    options = read_options(__doc__)
    X, y = load_iris(return_X_y=True)
    X_train, X_test, y_train, y_test = train_test_split(
        X, y, test_size=0.3, stratify=y, random_state=0
    )
    centre, spread = X_train.mean(axis=0), X_train.std(axis=0)
    X_train, X_test = (X_train - centre) / spread, (X_test - centre) / spread

    model = nn.MLP(4, [3, 3], activation="tanh", seed=0)
    for step in range(60 if options.quick else 200):
        loss = mean(surprise(model, *row) for row in zip(X_train, y_train, strict=True))
        model.zero_grad()
        loss.backward()
        for parameter in model.parameters():
            parameter.data -= 0.5 * parameter.grad
        if step % 50 == 0:
            print(f"step {step:3}  loss {loss:.4f}")

    guesses = [scores.index(max(scores)) for scores in map(model, X_test)]
    print(f"held-out accuracy: {mean(guesses == y_test):.1%} of {len(y_test)} flowers")

    parts = ["sepal length", "sepal width", "petal length", "petal width"]
    loss = surprise(model, X_test[0], y_test[0])
    model.zero_grad()
    loss.backward()
    print("wrote", draw(loss, features=parts).save(options.out / "iris.png"))


if __name__ == "__main__":
    main()
