"""Small engines in several styles, and the mistakes that can be planted in them."""

import itertools
import math
from collections import Counter, deque

import numpy as np

# Each rule gives a value and a slope for each input.
RULES = {
    "__add__": lambda a, b: (a + b, 1, 1),
    "__mul__": lambda a, b: (a * b, b, a),
    "__sub__": lambda a, b: (a - b, 1, -1),
    "__truediv__": lambda a, b: (a / b, 1 / b, -a / b**2),
    "__pow__": lambda a, n: (a**n, n * a ** (n - 1)),
    "__neg__": lambda a: (-a, -1),
    "exp": lambda a: (math.exp(a), math.exp(a)),
    "log": lambda a: (math.log(a), 1 / a),
    "tanh": lambda a: (math.tanh(a), 1 - math.tanh(a) ** 2),
    "relu": lambda a: (max(a, 0), float(a >= 0)),
    "sigmoid": lambda a: (1 / (1 + math.exp(-a)), 1 / (2 + 2 * math.cosh(a))),
}
BUILT_ON_OTHERS = {
    "__sub__": lambda a, b: a + b * -1,
    "__neg__": lambda a: a * -1,
    "__truediv__": lambda a, b: a * b**-1,
    "sigmoid": lambda a: (lambda e: e / (e + 1))(a.exp()),
}
# How gradients travel, what holds a node's inputs, the type of .data, and the ops
# without a rule.
STYLES = {
    "closures and sets": ("sorted", set, float, BUILT_ON_OTHERS),
    "a rule for every op": ("sorted", tuple, float, {}),
    "counts of users": ("counted", list, np.float64, {}),
    "order of creation, float32": ("by age", tuple, np.float32, BUILT_ON_OTHERS),
    "zeroed first, 0-d arrays": ("zeroed", set, np.array, {}),
    "one path at a time": ("paths", tuple, float, BUILT_ON_OTHERS),
}
# Each slip, and the kind of finding that names it.
IN_AN_OP = {
    "value": "value",
    "derivative": "derivative",
    "sign": "derivative",
    "overwrite": "overwrite",
    "upstream": "upstream",
    "no rule": "cut",
    "no inputs": "cut",
    "plain float": "cut",
    "raises": "raises",
    "raises backward": "raises",
}
IN_THE_WALK = {
    "seed": "seed",
    "not reversed": "order",
    "a set's order": "order",
    "breadth first": "order",
    "depth first": "order",
    "recursive": "revisit",
    "listed twice": "revisit",
}
_ages = itertools.count()


def inputs_first(root, repeat=False):
    order, seen = [], set()

    def visit(node):
        if node not in seen or repeat:
            seen.add(node)
            for parent in node.parents:
                visit(parent)
            order.append(node)

    visit(root)
    return order


def outputs_first(root, take, once=True):
    order, seen, waiting = [], set(), deque([root])
    while waiting:
        node = take(waiting)
        if node not in seen or not once:
            seen.add(node)
            order.append(node)
            waiting.extend(node.parents)
    return order


def by_counts(root):
    users = Counter(parent for node in inputs_first(root) for parent in node.parents)
    order = [root]
    for node in order:
        for parent in node.parents:
            users[parent] -= 1
            order += [] if users[parent] else [parent]
    return order


WALKS = {
    "sorted": lambda root: inputs_first(root)[::-1],
    "zeroed": lambda root: inputs_first(root)[::-1],
    "counted": by_counts,
    "by age": lambda root: sorted(inputs_first(root), key=lambda node: -node.age),
    "not reversed": lambda root: inputs_first(root),
    "a set's order": lambda root: set(inputs_first(root)),
    "breadth first": lambda root: outputs_first(root, deque.popleft),
    "depth first": lambda root: outputs_first(root, deque.pop),
    "recursive": lambda root: outputs_first(root, deque.pop, once=False),
    "listed twice": lambda root: inputs_first(root, repeat=True)[::-1],
}


def engine(style, slips=()):
    """Make a Value class. `slips` holds pairs such as ("overwrite", "tanh")."""
    walk, container, number, built_on_others = STYLES[style]
    walk = next((slip for slip, _ in slips if slip in WALKS), walk)

    class Value:
        def __init__(self, data):
            self.data, self.grad, self.age = number(data), 0.0, next(_ages)
            self.parents, self.send = container(), lambda upstream: None

        def backward(self):
            if walk == "zeroed":
                for node in inputs_first(self)[:-1]:
                    node.grad = 0.0
            if ("seed", "backward") not in slips:
                self.grad = 1.0
            if walk == "paths":
                return self.send(self.grad)
            for node in WALKS[walk](self):
                node.send(node.grad)

        def __radd__(self, other):
            return self + other

        def __rmul__(self, other):
            return self * other

        def __rsub__(self, other):
            return (
                self - other
                if ("swapped", "__rsub__") in slips
                else Value(other) - self
            )

        def __rtruediv__(self, other):
            return (
                self / other
                if ("swapped", "__rtruediv__") in slips
                else Value(other) / self
            )

    def method(name):
        mine = {slip for slip, where in slips if where == name}

        def apply(*inputs):
            if "raises" in mine:
                raise NameError("name 'maths' is not defined")
            if name != "__pow__":  # an exponent must be a plain number
                inputs = [x if isinstance(x, Value) else Value(x) for x in inputs]
            elif isinstance(inputs[1], Value):
                raise TypeError("the exponent must be a number")
            value, *slopes = RULES[name](
                *(x.data if isinstance(x, Value) else x for x in inputs)
            )
            if "plain float" in mine:
                return float(value)
            result = Value(value + 0.01 * ("value" in mine))
            slopes[-1] *= 1.01 if "derivative" in mine else -1 if "sign" in mine else 1

            def send(upstream):
                if "raises backward" in mine:
                    raise AttributeError("'Value' object has no attribute 'gard'")
                for x, slope in zip(inputs, slopes, strict=False):
                    share = slope if "upstream" in mine else slope * upstream
                    x.grad = share if "overwrite" in mine else x.grad + share
                    if walk == "paths" and "no inputs" not in mine:
                        x.send(share)

            if "no rule" not in mine:
                result.send = send
            if "no inputs" not in mine:
                result.parents = container(inputs[: len(slopes)])
            return result

        return apply

    for name in RULES:
        setattr(Value, name, built_on_others.get(name) or method(name))
    return Value


def single_slips(style):
    own_rules = [name for name in RULES if name not in STYLES[style][3]]
    yield from ([(slip, name)] for slip in IN_AN_OP for name in own_rules)
    yield from (
        [(slip, name) for name in own_rules] for slip in ("overwrite", "upstream")
    )
    yield from ([("swapped", name)] for name in ("__rsub__", "__rtruediv__"))
    walks = ["seed"] if STYLES[style][0] == "paths" else IN_THE_WALK
    yield from ([(slip, "backward")] for slip in walks)


def several_slips(style, count, rng):
    """Slips in `count` different methods."""
    choices = [slips[0] for slips in single_slips(style) if len(slips) == 1]
    while True:
        slips = rng.sample(choices, count)
        if len({where for _, where in slips}) == count:
            return slips


def planted(slips):
    return {((IN_AN_OP | IN_THE_WALK).get(slip, slip), where) for slip, where in slips}


def named(report):
    return {(finding.kind, op) for finding in report.findings for op in finding.ops}
