"""Exercise 0: the smallest engine, and a square root by gradient descent."""

import random


class Var:
    def __init__(self, val, deps=()):
        self.val, self.adj, self.deps = val, 0.0, deps

    def __sub__(self, other):
        return Var(self.val - other.val, ((self, 1.0), (other, -1.0)))

    def __mul__(self, other):
        return Var(self.val * other.val, ((self, other.val), (other, self.val)))

    def backward(self):
        order = []

        def visit(v):
            if v not in order:
                for d, _ in v.deps:
                    visit(d)
                order.append(v)

        visit(self)
        self.adj = 1.0
        for v in reversed(order):
            for d, slope in v.deps:
                d.adj += slope * v.adj


random.seed(0)
target = Var(7.0)
x = Var(random.uniform(0.5, 1.5))
for step in range(1000):
    gap = x * x - target
    loss = gap * gap
    loss.backward()
    x = Var(x.val - 0.0005 * x.adj)
    if step % 100 == 0:
        print(step, loss.val, x.val)
