import random
from operator import mul

from micrograd.engine import Value

random.seed(6)
VOCAB = ["monad", "functor", "lens", "matrix", "vector", "solver"]
table = {w: [Value(random.gauss(0, 1)) for _ in range(3)] for w in VOCAB}
PAIRS = [
    ("monad lens", "functor", 1),
    ("matrix", "vector solver", 1),
    ("monad", "matrix vector", -1),
    ("lens functor", "solver", -1),
    ("functor monad", "lens", 1),
    ("solver matrix", "monad functor", -1),
    ("vector", "the matrix", 1),
    ("Functor", "lens monad", 1),
    ("lens", "vector", -1),
]


def embed(text):
    known = [table[w] for w in text.split() if w in table]
    return [sum((v[k] for v in known), Value(0.0)) for k in range(3)]


def cosine(u, v):
    return sum(map(mul, u, v)) / (sum(map(mul, u, u)) * sum(map(mul, v, v))) ** 0.5


for epoch in range(20):
    for left, right, target in PAIRS:
        loss = (cosine(embed(left), embed(right)) - target) ** 2
        loss.backward()
        for p in (p for vector in table.values() for p in vector):
            p.data -= 0.1 * p.grad
            p.grad = 0
        print(epoch, left, round(loss.data, 4))
