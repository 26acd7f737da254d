"""Scalars with accessors and named methods, ported from a Java course."""

import math


class Edge:
    def __init__(self, source, partial):
        self.source = source
        self.partial = partial


class Scalar:
    def __init__(self, val, edges=None):
        self.val = val
        self.adjoint = 0.0
        self.edges = edges or []

    @staticmethod
    def valueOf(x):
        return x if isinstance(x, Scalar) else Scalar(x)

    def getValue(self):
        return self.val

    def setValue(self, val):
        self.val = val

    def getGradient(self):
        return self.adjoint

    def clearGradient(self):
        self.adjoint = 0.0

    def plus(self, other):
        other = Scalar.valueOf(other)
        return Scalar(self.val + other.val, [Edge(self, 1.0), Edge(other, 1.0)])

    def minus(self, other):
        other = Scalar.valueOf(other)
        return Scalar(self.val - other.val, [Edge(self, 1.0), Edge(other, -1.0)])

    def times(self, other):
        other = Scalar.valueOf(other)
        edges = [Edge(self, other.val), Edge(other, self.val)]
        return Scalar(self.val * other.val, edges)

    def dividedBy(self, other):
        other = Scalar.valueOf(other)
        q = self.val / other.val
        return Scalar(q, [Edge(self, 1 / other.val), Edge(other, -q / other.val)])

    def squared(self):
        return Scalar(self.val * self.val, [Edge(self, 2 * self.val)])

    def exp(self):
        e = math.exp(self.val)
        return Scalar(e, [Edge(self, e)])

    def log(self):
        return Scalar(math.log(self.val), [Edge(self, 1 / self.val)])

    def tanh(self):
        t = math.tanh(self.val)
        return Scalar(t, [Edge(self, 1 - t * t)])

    __add__ = __radd__ = plus
    __mul__ = __rmul__ = times
    __sub__ = minus
    __truediv__ = dividedBy

    def _collect(self, visited, ordered):
        if id(self) not in visited:
            visited.add(id(self))
            for edge in self.edges:
                edge.source._collect(visited, ordered)
            ordered.append(self)
        return ordered

    def backward(self):
        ordered = self._collect(set(), [])
        self.adjoint = 1.0
        while ordered:
            node = ordered.pop()
            for edge in node.edges:
                edge.source.adjoint += edge.partial * node.adjoint
