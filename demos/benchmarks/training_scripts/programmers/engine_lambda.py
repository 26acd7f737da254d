"""Reverse mode, where each primitive gives a number and its pullback."""

import math


def lift(primitive):
    def apply(*args):
        parents = tuple(a if isinstance(a, Var) else Var(a) for a in args)
        value, pullback = primitive(*(p.value for p in parents))
        return Var(value, parents, pullback)

    return apply


def unary(f, slope):
    def primitive(x):
        y = f(x)
        return y, lambda g: (g * slope(x, y),)

    return lift(primitive)


add = lift(lambda a, b: (a + b, lambda g: (g, g)))
sub = lift(lambda a, b: (a - b, lambda g: (g, -g)))
mul = lift(lambda a, b: (a * b, lambda g: (g * b, g * a)))
div = lift(lambda a, b: (a / b, lambda g: (g / b, -g * a / b / b)))
exp = unary(math.exp, lambda x, y: y)
log = unary(math.log, lambda x, y: 1 / x)
tanh = unary(math.tanh, lambda x, y: 1 - y * y)
relu = unary(lambda x: max(x, 0.0), lambda x, y: float(x > 0))
sigmoid = unary(lambda x: 1 / (1 + math.exp(-x)), lambda x, y: y * (1 - y))
square = unary(lambda x: x * x, lambda x, y: 2 * x)


class Var:
    def __init__(self, value, parents=(), pullback=lambda g: ()):
        self.value = value
        self.gradient = 0.0
        self.parents = parents
        self.pullback = pullback

    __add__ = __radd__ = add
    __mul__ = __rmul__ = mul
    __sub__ = sub
    __truediv__ = div

    def __rsub__(self, other):
        return sub(other, self)

    def __rtruediv__(self, other):
        return div(other, self)

    def __neg__(self):
        return mul(self, -1.0)

    def backward(self):
        order, seen = [], set()

        def visit(node):
            if node not in seen:
                seen.add(node)
                for parent in node.parents:
                    visit(parent)
                order.append(node)

        visit(self)
        self.gradient = 1.0
        for node in reversed(order):
            shares = node.pullback(node.gradient)
            for parent, share in zip(node.parents, shares, strict=True):
                parent.gradient += share
