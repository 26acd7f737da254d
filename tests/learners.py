"""An engine as a learner might write it, and ways to change it."""

ENGINE = """import math


class Value:
    def __init__(self, data, links=()):
        self.data, self.grad, self.links = data, 0.0, links

    def __add__(self, other):
        other = other if isinstance(other, Value) else Value(other)
        return Value(self.data + other.data, [(self, 1), (other, 1)])

    def __mul__(self, other):
        other = other if isinstance(other, Value) else Value(other)
        return Value(self.data * other.data, [(self, other.data), (other, self.data)])

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other):
        return self + other * -1

    def tanh(self):
        t = math.tanh(self.data)
        return Value(t, [(self, 1 - t * t)])

    def relu(self):
        return Value(max(self.data, 0), [(self, float(self.data > 0))])

    def backward(self):
        order = sort(self, [], set())
        self.grad = 1.0
        for node in reversed(order):
            for x, local in node.links:
                x.grad += local * node.grad


def sort(node, order, seen):
    if node not in seen:
        seen.add(node)
        for x, _ in node.links:
            sort(x, order, seen)
        order.append(node)
    return order
"""
WRONG_TANH = ("1 - t * t", "1 - t")

# The lecture's engine, before it has a backward().
RULES_ONLY = """
class Value:
    def __init__(self, data, inputs=()):
        self.data, self.grad, self.inputs = data, 0.0, inputs
        self._backward = lambda: None

    def __add__(self, other):
        out = Value(self.data + other.data, (self, other))

        def rule():
            self.grad += out.grad
            other.grad += out.grad
            # more

        out._backward = rule
        return out

    def __mul__(self, other):
        out = Value(self.data * other.data, (self, other))

        def rule():
            self.grad += other.data * out.grad
            other.grad += self.data * out.grad
            # more

        out._backward = rule
        return out
"""
WHOLE_PASS = """
    def backward(self):
        order = []

        def visit(node):
            if node not in order:
                for x in node.inputs:
                    visit(x)
                order.append(node)

        visit(self)
        self.grad = 1.0
        for node in reversed(order):
            node._backward()
"""


def changed(*changes, text=ENGINE):
    for old, new in changes:
        assert old in text, old
        text = text.replace(old, new)
    return text


def defined(*changes, more="", text=ENGINE):
    """The names in the changed engine's file."""
    scope = {"__name__": "learner"}
    exec(compile(changed(*changes, text=text) + more, "learner.py", "exec"), scope)
    return scope
