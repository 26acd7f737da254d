import random

from tinygrad_nn import fit, losses, nn, predict

random.seed(2)
X = [[random.uniform(-1, 1), random.uniform(-1, 1)] for _ in range(70)]
y = [int(a * a + b * b < 0.55) for a, b in X]

model = nn.MLP(2, [8, 1], seed=2)
history = fit(
    model,
    X[:50],
    y[:50],
    losses.binary_cross_entropy,
    epochs=40,
    batch_size=10,
    schedule=lambda epoch: 0.06 * 0.97**epoch,
    validation=(X[50:], y[50:]),
    progress=False,
)
for e in range(0, 40, 5):
    print(f"{e}: train {history.loss[e]:.3f} held out {history.validation_loss[e]:.3f}")
print(sum((z > 0) == t for z, t in zip(predict(model, X), y, strict=True)), "of 70")
