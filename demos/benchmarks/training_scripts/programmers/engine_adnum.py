"""AD numbers for NumPy object arrays: children plus local derivatives."""

import itertools
import math

import numpy as np

_clock = itertools.count()


class AD:
    __slots__ = ("data", "grad", "jac", "kids", "stamp")

    def __init__(self, data, kids=(), jac=()):
        self.data, self.grad = float(data), 0.0
        self.kids, self.jac, self.stamp = kids, jac, next(_clock)

    def __add__(self, o):
        if isinstance(o, AD):
            return AD(self.data + o.data, (self, o), (1.0, 1.0))
        return AD(self.data + o, (self,), (1.0,))

    def __mul__(self, o):
        if isinstance(o, AD):
            return AD(self.data * o.data, (self, o), (o.data, self.data))
        return AD(self.data * o, (self,), (float(o),))

    def __pow__(self, n):
        return AD(self.data**n, (self,), (n * self.data ** (n - 1),))

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self):
        return self * -1.0

    def __sub__(self, o):
        return self + -o

    def __rsub__(self, o):
        return -self + o

    def __truediv__(self, o):
        return self * o**-1.0

    def __rtruediv__(self, o):
        return self**-1.0 * o

    def exp(self):
        e = math.exp(self.data)
        return AD(e, (self,), (e,))

    def log(self):
        return AD(math.log(self.data), (self,), (1 / self.data,))

    def tanh(self):
        t = math.tanh(self.data)
        return AD(t, (self,), (1 - t * t,))

    def backward(self):
        found, todo = {self}, [self]
        while todo:
            node = todo.pop()
            if node.kids:
                node.grad = 0.0
            for kid in node.kids:
                if kid not in found:
                    found.add(kid)
                    todo.append(kid)
        self.grad = 1.0
        for node in sorted(found, key=lambda n: -n.stamp):
            for kid, d in zip(node.kids, node.jac, strict=True):
                kid.grad += d * node.grad


admat = np.vectorize(AD, otypes=[object])
