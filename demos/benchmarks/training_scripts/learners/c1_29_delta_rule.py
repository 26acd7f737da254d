# Following chapter 2 of my textbook. Why is the error not getting smaller?
import random

from engine_closure import Value

random.seed(0)
eta = Value(0.001)
table = [([0, 0], -1), ([0, 1], 1), ([1, 0], 1), ([1, 1], 1)]
w1, w2, theta = (Value(random.uniform(-0.5, 0.5)) for _ in range(3))


def neuron(x):
    return (w1 * x[0] + w2 * x[1] + theta).tanh()


for epoch in range(300):
    sse = 0
    for x, target in table:
        error = 0.5 * (target - neuron(x)) ** 2
        error.backward()
        for w in (w1, w2, theta):
            delta = w.grad
            w.data = w.data + eta.data * delta
            w.grad = 0
        sse += error.data
    if epoch % 30 == 0:
        print("epoch", epoch, "error", round(sse, 4))
