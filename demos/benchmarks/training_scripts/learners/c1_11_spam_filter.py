import random

from tinygrad_nn import Value, dot, fit, losses, nn, predict

random.seed(14)
X = [[random.gauss(0, 1) for _ in range(3)] for _ in range(40)]
y = [int(links + 2 * capitals - known > 0) for links, capitals, known in X]


class SpamFilter(nn.Module):
    def __init__(self):
        self.w = [Value(random.gauss(0, 0.2)) for _ in range(3)]
        self.b = Value(0.0)

    def forward(self, x):
        z = dot(self.w, x) + self.b
        return 1 / (1 + (-z).exp())


model = SpamFilter()
history = fit(
    model,
    X,
    y,
    losses.binary_cross_entropy,
    lr=0.05,
    epochs=50,
    batch_size=10,
    progress=False,
)
for epoch in range(0, 50, 5):
    print(epoch, round(history.loss[epoch], 4))
right = sum((p > 0.5) == t for p, t in zip(predict(model, X), y, strict=True))
print("accuracy", right / len(y))
