import random
from functools import reduce
from statistics import fmean

from micrograd.engine import Value
from micrograd.nn import Layer

random.seed(12)


def pipe(*stages):
    return lambda x: reduce(lambda acc, f: f(acc), stages, x)


def centre(code):
    numbers = [z.data for z in code]
    return [Value(n - fmean(numbers)) for n in numbers]


def distance(xs, ys):
    return sum(map(lambda a, b: (a - b) ** 2, xs, ys))


encoder, decoder = Layer(4, 3, nonlin=False), Layer(3, 4, nonlin=False)
codec = pipe(encoder, centre, decoder)
weights = encoder.parameters() + decoder.parameters()
latent = [(random.gauss(0, 1), random.gauss(0, 1)) for _ in range(10)]
data = [(a, b, a - b, 0.5 * a + b) for a, b in latent]

for n in range(50):
    loss = sum(distance(codec(x), x) for x in data) / len(data)
    loss.backward()
    for w in weights:
        w.data, w.grad = w.data - 0.03 * w.grad, 0
    if n % 7 == 0:
        print(n, loss.data)
