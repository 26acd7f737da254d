from random import Random

from engine_beans import Scalar

SEED = 42


class Unit:
    def __init__(self, fanIn):
        generator = Random(SEED)
        self.weights = [Scalar(generator.uniform(-1, 1)) for _ in range(fanIn)]
        self.bias = Scalar(generator.uniform(-1, 1))
        self.outgoing = Scalar(generator.uniform(-1, 1))

    def contribute(self, inputs):
        total = self.bias
        for i, weight in enumerate(self.weights):
            total = total.plus(weight.times(inputs[i]))
        return total.tanh().times(self.outgoing)


class Network:
    def __init__(self, fanIn, count):
        self.units = [Unit(fanIn) for _ in range(count)]
        self.offset = Scalar(0.0)

    def __iter__(self):
        yield self.offset
        for unit in self.units:
            yield from (*unit.weights, unit.bias, unit.outgoing)

    def predict(self, inputs):
        return sum((unit.contribute(inputs) for unit in self.units), self.offset)


TABLE = [((0, 0), 0), ((0, 1), 1), ((1, 0), 1), ((1, 1), 0)]
network = Network(2, 4)
for epoch in range(120):
    running = 0.0
    for inputs, expected in TABLE:
        error = network.predict(inputs).minus(expected).squared()
        error.backward()
        for p in network:
            p.setValue(p.getValue() - 0.04 * p.getGradient())
            p.clearGradient()
        running += error.getValue()
    if epoch % 15 == 0:
        print(f"epoch={epoch} loss={running / 4:.4f}")
