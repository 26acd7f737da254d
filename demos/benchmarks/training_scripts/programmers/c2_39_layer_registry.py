import random

from micrograd.nn import Layer


class AbstractNetwork:
    def __init__(self, inputs, width):
        self.body = Layer(inputs, width)

    def getParameters(self):
        return self.body.parameters()


class RegressionNetwork(AbstractNetwork):
    def __init__(self, inputs, width):
        super().__init__(inputs, width)
        self.head = Layer(width, 1, nonlin=False)

    def evaluate(self, x):
        return self.head(self.body(x))

    def resetGradients(self):
        self.body.zero_grad()
        self.head.zero_grad()


class Trainer:
    def __init__(self, network, rate):
        self.network = network
        self.rate = rate

    def trainBatch(self, batch):
        self.network.resetGradients()
        loss = sum((self.network.evaluate(x) - y) ** 2 for x, y in batch) / len(batch)
        loss.backward()
        for p in self.network.getParameters():
            p.data -= self.rate * p.grad
        return loss.data


random.seed(8)
inputs = [[random.uniform(-1, 1), random.uniform(-1, 1)] for _ in range(40)]
rows = [(x, abs(x[0]) - x[1] - 1) for x in inputs]
trainer = Trainer(RegressionNetwork(2, 5), 0.04)
for i in range(80):
    result = trainer.trainBatch(random.sample(rows, 8))
    if i % 10 == 0:
        print(f"batch {i}: {result:.4f}")
