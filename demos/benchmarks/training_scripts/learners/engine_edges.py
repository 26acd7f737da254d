"""Nodes that keep (child, local derivative) pairs."""

import math


def lift(x):
    return x if isinstance(x, Node) else Node(x)


class Node:
    __slots__ = ("edges", "gradient", "value")

    def __init__(self, value, edges=()):
        self.value = value
        self.gradient = 0.0
        self.edges = edges

    def __add__(self, other):
        other = lift(other)
        return Node(self.value + other.value, ((self, 1.0), (other, 1.0)))

    def __sub__(self, other):
        other = lift(other)
        return Node(self.value - other.value, ((self, 1.0), (other, -1.0)))

    def __mul__(self, other):
        other = lift(other)
        a, b = self.value, other.value
        return Node(a * b, ((self, b), (other, a)))

    def __truediv__(self, other):
        other = lift(other)
        a, b = self.value, other.value
        return Node(a / b, ((self, 1 / b), (other, -a / (b * b))))

    __radd__ = __add__
    __rmul__ = __mul__

    def __rsub__(self, other):
        return lift(other) - self

    def __rtruediv__(self, other):
        return lift(other) / self

    def __neg__(self):
        return Node(-self.value, ((self, -1.0),))

    def __pow__(self, n):
        return Node(self.value**n, ((self, n * self.value ** (n - 1)),))

    def exp(self):
        e = math.exp(self.value)
        return Node(e, ((self, e),))

    def log(self):
        return Node(math.log(self.value), ((self, 1 / self.value),))

    def tanh(self):
        t = math.tanh(self.value)
        return Node(t, ((self, 1 - t * t),))

    def sigmoid(self):
        s = 0.5 + 0.5 * math.tanh(self.value / 2)
        return Node(s, ((self, s * (1 - s)),))

    def relu(self):
        return Node(max(self.value, 0.0), ((self, float(self.value > 0)),))

    def backward(self):
        users, todo = {self: 0}, [self]
        while todo:
            for child, _ in todo.pop().edges:
                if child not in users:
                    users[child] = 0
                    todo.append(child)
                users[child] += 1
        self.gradient = 1.0
        ready = [self]
        while ready:
            node = ready.pop()
            for child, local in node.edges:
                child.gradient += local * node.gradient
                users[child] -= 1
                if users[child] == 0:
                    ready.append(child)
