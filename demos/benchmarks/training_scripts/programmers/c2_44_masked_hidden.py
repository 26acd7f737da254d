import random

from micrograd.nn import Layer

random.seed(3)
hidden, head = Layer(2, 10), Layer(10, 1, nonlin=False)
params = hidden.parameters() + head.parameters()


def dropout(p):
    return lambda hs: [h * ((random.random() > p) / (1 - p)) for h in hs]


def mse(f, rows):
    return sum((f(x) - y) ** 2 for x, y in rows) / len(rows)


def network(regularise):
    return lambda x: head(regularise(hidden(x)))


xs = [(random.gauss(0, 1), random.gauss(0, 1)) for _ in range(32)]
rows = [(x, abs(x[0]) + 0.5 * x[1]) for x in xs]
for n in range(100):
    mse(network(dropout(0.2)), random.sample(rows, 6)).backward()
    for p in params:
        p.data -= 0.03 * p.grad
        p.grad = 0
    if n % 20 == 0:
        print(n, mse(network(list), rows).data)
