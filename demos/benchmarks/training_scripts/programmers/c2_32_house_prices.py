import random

from engine_beans import Scalar


class PriceModel:
    def __init__(self, size):
        self.coefficients = [Scalar(0.0) for _ in range(size)]
        self.intercept = Scalar(0.0)

    def predict(self, features):
        result = self.intercept
        for i in range(len(features)):
            result = result.plus(self.coefficients[i].times(features[i]))
        return result

    def resetGradients(self):
        for c in self.coefficients:
            c.clearGradient()

    def applyGradients(self, rate):
        for p in [*self.coefficients, self.intercept]:
            p.setValue(p.getValue() - rate * p.getGradient())


class Main:
    @staticmethod
    def main():
        rng = random.Random(3)
        houses = [[rng.gauss(0, 1) for _ in range(3)] for _ in range(20)]
        prices = [2.5 + h[0] - 0.4 * h[1] + 0.7 * h[2] for h in houses]
        model = PriceModel(3)
        for epoch in range(90):
            model.resetGradients()
            cost = Scalar(0.0)
            for i in range(len(houses)):
                cost = cost.plus(model.predict(houses[i]).minus(prices[i]).squared())
            cost = cost.dividedBy(len(houses))
            cost.backward()
            model.applyGradients(0.05)
            if epoch % 10 == 0:
                print("Epoch", epoch, "cost", cost.getValue())


Main.main()
