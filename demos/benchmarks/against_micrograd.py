"""One training step on two moons: here, in micrograd and in a bare engine.

Needs `pip install micrograd`.

The network is 2-16-16-1, on 100 rows, with hinge loss and an L2 penalty. The garbage
collector keeps its default settings, and its work is part of the time.
"""

import gc
import random
import time
import tracemalloc
from collections.abc import Callable
from statistics import median

import micrograd.engine
import micrograd.nn
from sklearn.datasets import make_moons

from tinygrad_nn import Value, nn


class PlainMLP(nn.MLP):
    """The same network with a node for each + and *, as micrograd builds it."""

    def __call__(self, x):
        for layer in self.layers:
            x = [
                sum((w * v for w, v in zip(n.w, x, strict=True)), n.b)
                for n in layer.neurons
            ]
            if layer is not self.layers[-1]:
                x = [z.relu() for z in x]
        return x[0]


class Bare:
    """The least that an engine can do. It checks nothing, and keeps no op to show."""

    __slots__ = ("data", "grad", "inputs", "slopes")

    def __init__(self, data, inputs=(), slopes=()):
        self.data, self.grad, self.inputs, self.slopes = data, 0.0, inputs, slopes

    def __add__(self, other):
        if type(other) is Bare:
            return Bare(self.data + other.data, (self, other), (1.0, 1.0))
        return Bare(self.data + other, (self,), (1.0,))

    def __mul__(self, other):
        if type(other) is Bare:
            return Bare(self.data * other.data, (self, other), (other.data, self.data))
        return Bare(self.data * other, (self,), (other,))

    __radd__, __rmul__ = __add__, __mul__

    def __rsub__(self, number):
        return Bare(number - self.data, (self,), (-1.0,))

    def __truediv__(self, number):
        return self * (1 / number)

    def relu(self):
        return (
            Bare(self.data, (self,), (1.0,))
            if self.data > 0
            else Bare(0.0, (self,), (0.0,))
        )

    def backward(self):
        finished = {}

        def finish(node):
            for input in node.inputs:
                if input not in finished:
                    finish(input)
            finished[node] = None

        finish(self)
        self.grad = 1.0
        for node in reversed(finished):
            for input, slope in zip(node.inputs, node.slopes):  # noqa: B905 (strict is slow)
                input.grad += slope * node.grad
        finished.clear()  # finish() refers to itself, and would keep the graph alive


class BareMLP(PlainMLP):
    def __init__(self, *shape):
        super().__init__(*shape, init="uniform")
        self.weights = []
        for neuron in (neuron for layer in self.layers for neuron in layer.neurons):
            neuron.w, neuron.b = [Bare(w.data) for w in neuron.w], Bare(neuron.b.data)
            self.weights += [*neuron.w, neuron.b]

    def parameters(self):
        return self.weights


def trainer(make_model: Callable, value: type, rows: int = 100) -> Callable[[], float]:
    """Return a function that takes one step. Every engine runs this same code."""
    random.seed(0)
    model = make_model(2, [16, 16, 1])
    X, classes = make_moons(rows, noise=0.1, random_state=0)
    examples = list(zip(X.tolist(), (2 * classes - 1).tolist(), strict=True))

    def step() -> float:
        hinges = [(1 - t * model([value(v) for v in x])).relu() for x, t in examples]
        loss = sum(hinges) / rows + 1e-4 * sum(p * p for p in model.parameters())
        model.zero_grad()
        loss.backward()
        for p in model.parameters():
            p.data -= 0.1 * p.grad
        return loss.data

    return step


def seconds(step: Callable[[], float], repeats: int) -> float:
    step()
    gc.collect()
    start = time.perf_counter()
    for _ in range(repeats):
        step()
    return (time.perf_counter() - start) / repeats


def peak_megabytes(step: Callable[[], float]) -> float:
    gc.collect()
    tracemalloc.start()
    step()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main() -> None:
    def ours(kind: type, rows: int = 100) -> Callable[[], float]:
        return trainer(lambda *shape: kind(*shape, init="uniform"), Value, rows)

    steps = {
        "micrograd": trainer(micrograd.nn.MLP, micrograd.engine.Value),
        "tinygrad_nn": ours(nn.MLP),
        "tinygrad_nn, plain + and *": ours(PlainMLP),
        "a bare engine": trainer(BareMLP, Bare),
    }
    losses = [(step(), step())[1] for step in steps.values()]
    assert max(losses) - min(losses) < 1e-12, "all must do the same work"

    # They take turns, so that a change in the machine's speed falls on all alike.
    repeats = dict(zip(steps, (8, 40, 8, 8), strict=True))
    rounds = [
        {name: seconds(step, repeats[name]) for name, step in steps.items()}
        for _ in range(5)
    ]
    results = {
        name: (median(r[name] for r in rounds), peak_megabytes(step))
        for name, step in steps.items()
    }
    their_time, their_memory = results["micrograd"]
    print(f"{'':28}{'ms':>8}{'faster':>9}{'MB':>8}{'smaller':>9}")
    for name, (took, memory) in results.items():
        speed, size = their_time / took, their_memory / memory
        print(f"{name:28}{took * 1e3:8.1f}{speed:8.1f}x{memory:8.1f}{size:8.1f}x")
    for kind in (nn.MLP, PlainMLP):
        growth = seconds(ours(kind, 1000), 5) / seconds(ours(kind), 40)
        print(f"{kind.__name__} on ten times the rows: {growth:.1f} times the time")


if __name__ == "__main__":
    main()
