"""exercise(): a small graph that can be differentiated by hand."""

import operator
import random
from collections import Counter
from collections.abc import Callable, Sequence
from typing import TypeVar

from tinygrad_nn import ops
from tinygrad_nn.derivatives import backward_steps
from tinygrad_nn.engine import Value, forward_order

T = TypeVar("T")
Rule = Callable[[Value, Value], Value]
_ARITHMETIC: list[Rule] = [operator.add, operator.sub, operator.mul, operator.mul]
_SQUARE: Rule = lambda a, _: a**2  # noqa: E731
# Each level's number of ops, and those that it picks from.
LEVELS: dict[int, tuple[int, list[Rule]]] = {
    1: (2, _ARITHMETIC),
    2: (4, [*_ARITHMETIC, _SQUARE]),
    3: (
        6,
        [*_ARITHMETIC, _SQUARE, operator.truediv, ops.maximum, lambda a, _: a.relu()],
    ),
}
LARGEST = 50  # of any number in either pass


def exercise(seed: int, level: int = 1) -> Value:
    """Give a graph with small round numbers and no kink.

    A seed always gives the same one. Level 1 is a tree of +, − and ·. Level 2 has
    squares, and a node that is used twice. Level 3 adds /, maximum and relu.

    >>> exercise(2, level=2).label
    'f'
    """
    if level not in LEVELS:
        raise ValueError(f"level must be 1, 2 or 3, got {level!r}")
    rng = random.Random(f"{operator.index(seed)} {level}")
    while True:
        try:
            if _is_fair(root := _attempt(rng, level), level):
                return root
        except ArithmeticError:  # a division by 0
            continue


def _attempt(rng: random.Random, level: int) -> Value:
    def pick(choices: Sequence[T]) -> T:  # only random() is promised to stay as it is
        return choices[int(rng.random() * len(choices))]

    count, rules = LEVELS[level]
    nodes = [Value(pick([-4, -3, -2, -1, 2, 3, 4, 5]), name) for name in "xyz"]
    for name in [*"pqrst"[: count - 1], "f"]:
        a = pick(nodes[-2:])
        nodes.append(pick(rules)(a, pick([b for b in nodes if b is not a])))
        nodes[-1].label = name
    return nodes[-1]


def _is_fair(root: Value, level: int) -> bool:
    nodes, steps = forward_order(root), list(backward_steps(root))
    numbers = [node.data for node in nodes] + [x for step in steps for x in step[2:]]
    gradients = {step.input: step.total for step in steps if not step.input.op}
    is_shared = max(Counter(step.input for step in steps).values()) > 1
    kinked = [
        n
        for n in nodes
        if n.op in (ops.relu, ops.maximum) and n.operands[0] == (*n.operands, 0)[1]
    ]
    used = {node.op for node in nodes}
    return (
        len(nodes) == 3 + LEVELS[level][0]
        and is_shared == (level > 1)
        and ops.mul in used
        and (level < 3 or not used.isdisjoint([ops.div, ops.maximum, ops.relu]))
        and not kinked
        and all(abs(x) <= LARGEST and (4 * x).is_integer() for x in numbers)
        and sum(map(bool, gradients.values())) >= 2
    )
