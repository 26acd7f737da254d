"""Find a softmax or a sigmoid that is given probabilities, however it was written.

By hand, either one is an exp, then a sum, and then a division. So we follow each number
through those stages, and watch for one that gets to the end and then begins again.
"""

from collections.abc import Container, Sequence
from enum import IntEnum

from tinygrad_nn.tools.training.run.pass_graph import PassGraph


class Squashed(IntEnum):
    NOT = 0
    EXP = 1
    TOTAL = 2
    PROBABILITY = 3
    EXP_AGAIN = 4
    TWICE = 5


_WHOLE_LOSSES = {"softplus", "logsumexp", "cross_entropy"}  # an exp, a sum and a log
_DIVISIONS = {"/", "reciprocal", "**"}


def second_squashing(
    graph: PassGraph, depths: Sequence[int], weights: Container[int]
) -> int | None:
    """Give the node that completes a second squashing, if there is one."""
    stages: dict[int, Squashed] = {}
    for node, inputs in graph.results():
        if len(inputs) > 1 and stages.keys().isdisjoint(inputs):
            continue  # as for most nodes
        is_weighted = any(input in weights for input in inputs)
        if is_weighted and len(inputs) > 1 and not graph.is_sum(node):
            continue
        # Constants do not matter. Any other number makes this no probability.
        before = [
            stages.get(x, Squashed.NOT) for x in inputs if depths[x] or x in stages
        ]
        stage = _stage_of(graph, node, before or [Squashed.NOT])
        if stage is Squashed.TWICE:
            return node
        if stage is not Squashed.NOT:
            stages[node] = stage
    return None


def _stage_of(graph: PassGraph, node: int, before: list[Squashed]) -> Squashed:
    """Give a node's stage, from those of its inputs."""
    op = graph.op_name(node)
    stage = max(before) if min(before) else Squashed.NOT
    if stage is Squashed.EXP_AGAIN:
        return Squashed.TWICE if op == "log" or op in _DIVISIONS else stage
    is_given_probabilities = stage is Squashed.PROBABILITY and all(
        abs(graph.numbers[input]) <= 1 for input in graph.inputs[node]
    )
    if op == "exp":
        return Squashed.EXP_AGAIN if is_given_probabilities else Squashed.EXP
    if op == "sigmoid":
        return Squashed.TWICE if is_given_probabilities else Squashed.PROBABILITY
    if op in _WHOLE_LOSSES:
        return Squashed.TWICE if is_given_probabilities else Squashed.NOT
    if stage is Squashed.PROBABILITY:
        return Squashed.NOT if op in ("log", "log_loss", "tanh") else stage
    if stage is Squashed.TOTAL and op in _DIVISIONS:
        return Squashed.PROBABILITY
    # A tanh that is made of exps takes 1 off, and so is no probability.
    if stage and op == "+" and min(graph.operands(node)) >= 0:
        return Squashed.TOTAL
    return Squashed.NOT
