import random

from micrograd.nn import MLP


class ConsoleListener:
    def onEpoch(self, epoch, train, valid):
        if epoch % 6 == 0:
            print(f"epoch {epoch}: train {train.data:.4f}, valid {valid.data:.4f}")


class CheckpointListener:
    def __init__(self, model):
        self.model, self.best, self.snapshot = model, float("inf"), []

    def onEpoch(self, epoch, train, valid):
        if valid.data < self.best:
            self.best = valid.data
            self.snapshot = [p.data for p in self.model.parameters()]

    def restore(self):
        for p, number in zip(self.model.parameters(), self.snapshot, strict=True):
            p.data = number


def meanError(model, rows):
    return sum((model(x) - y) ** 2 for x, y in rows) / len(rows)


random.seed(14)
inputs = [[random.uniform(-1, 1), random.uniform(-1, 1)] for _ in range(22)]
rows = [(x, max(x) + random.gauss(0, 0.05)) for x in inputs]
model = MLP(2, [5, 1])
checkpoint = CheckpointListener(model)
listeners = [ConsoleListener(), checkpoint]
for epoch in range(48):
    train, valid = meanError(model, rows[:16]), meanError(model, rows[16:])
    for listener in listeners:
        listener.onEpoch(epoch, train, valid)
    train.backward()
    for p in model.parameters():
        p.data -= 0.15 * p.grad
    model.zero_grad()
checkpoint.restore()
