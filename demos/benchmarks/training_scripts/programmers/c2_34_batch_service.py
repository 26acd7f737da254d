import random

from engine_beans import Scalar


class Optimizer:
    def __init__(self, parameters, rate, period):
        self.parameters = parameters
        self.rate = rate
        self.period = period
        self.calls = 0

    def onBackwardFinished(self):
        self.calls += 1
        if self.calls % self.period != 0:
            return
        for p in self.parameters:
            p.setValue(p.getValue() - self.rate * p.getGradient() / self.period)
            p.clearGradient()


random.seed(2)
w = [Scalar(random.gauss(0, 0.3)) for _ in range(3)]
optimizer = Optimizer(w, 0.1, 4)
for i in range(160):
    loss = Scalar(0.0)
    for _ in range(3):
        a, b = random.gauss(0, 1), random.gauss(0, 1)
        guess = w[0].times(a).plus(w[1].times(b)).plus(w[2])
        loss = loss.plus(guess.minus(2 * a - b + 0.5).squared().dividedBy(3))
    loss.backward()
    optimizer.onBackwardFinished()
    if i % 20 == 0:
        print("batch", i, "loss", loss.getValue())
