from functools import reduce
from itertools import chain, pairwise
from random import Random

from engine_lambda import Var, mul, sigmoid, square

rng = Random(7)


def dense(n, m):
    return tuple(tuple(Var(rng.uniform(-1, 1)) for _ in range(n + 1)) for _ in range(m))


def through(xs, layer):
    return tuple(sigmoid(sum(map(mul, ws, xs), b)) for b, *ws in layer)


layers = tuple(dense(n, m) for n, m in pairwise([2, *[3] * 8, 1]))
weights = tuple(chain.from_iterable(chain.from_iterable(layers)))
points = [(rng.uniform(-1, 1), rng.uniform(-1, 1)) for _ in range(8)]
cases = [(p, float(p[0] > p[1])) for p in points]

for n in range(40):
    loss = sum(square(reduce(through, layers, x)[0] - y) for x, y in cases) / 8
    loss.backward()
    for w in weights:
        w.value -= 0.5 * w.gradient
        w.gradient = 0.0
    if n % 5 == 0:
        print(n, loss.value)
