"""The first wrong step of someone's engine, or of a failed check, in words.

Every view uses these words.
"""

import math
from dataclasses import dataclass

from tinygrad_nn.tools.formatting import printable, printable_code, shorten
from tinygrad_nn.tools.own_engine.following.wrong_step import WrongStep
from tinygrad_nn.tools.viz.graph.description import Graph
from tinygrad_nn.tools.viz.graph.equations import Equations
from tinygrad_nn.tools.viz.graph.writing import Writer


@dataclass
class Mistake:
    line: str  # of the user's model
    op: str  # as in h = tanh(z) = tanh(0.5) = 0.4621
    sentence: str  # what it should have done, and what it did
    advice: str  # where to look, and for what
    code: str  # of the method to look at
    evidence: str  # check_engine's smallest program for it, and what that gives

    def lines(self) -> list[str]:
        where = f", at {self.line}" if self.line else ""
        return [f"First wrong step{where}", self.op, self.sentence, self.advice]


def mistake_in(graph: Graph) -> Mistake | None:
    if not (step := graph.comparison.wrong):
        return None
    op = " ".join(filter(None, graph.text.sides(Equations(graph).forward(step.node))))
    advice, evidence = f"Look at {printable(step.method)}." if step.method else "", ""
    if cause := step.cause:
        advice += f" Cause: {cause.title[0].lower()}{cause.title[1:]}."
        evidence = f"{cause.program}\n# {cause.result}"
        advice += (
            "" if cause.kind in ("derivative", "value", "raises") else f" {cause.why}"
        )
    else:
        advice = f"{advice} {step.why}".strip()
    line = shorten(printable(step.node.source or ""), 300)
    code = printable_code(step.code, 1500)
    return Mistake(line, op, _sentence(graph, step), advice, code, evidence)


def _sentence(graph: Graph, step: WrongStep) -> str:
    should, did = _told_apart(graph.text.digits, step.should, step.did)
    is_number = not isinstance(step.did, str)
    if step.kind == "value":
        return f"It should give {should}, but {f'it gave {did}' if is_number else did}."
    if step.input is None:
        return f"Its own gradient should be {should}, but it is {did}."
    name, short = graph.name(step.input), graph.name(step.short or step.input)
    if step.kind == "slope" and math.isnan(step.should):
        return (
            f"Its rule gives {did} as its slope in {name}, "
            "which is too flat to measure here."
        )
    if step.kind == "slope":
        return f"Its slope in {name} is {should}, but its derivative rule gives {did}."
    if step.kind == "share":
        return (
            f"It should pass {should} back to {name}, but "
            f"{'it passed ' * is_number}{did}."
        )
    edges = (x for x in graph.arriving[step.input] if x.node is step.node)
    share = graph.text.number(sum(edge.contribution for edge in edges))
    if step.short is step.input:
        return (
            f"It should pass {share} back to {name}. With its other uses that makes "
            f"{name}.grad {should}, but yours is {did}."
        )
    return (
        f"It passed {share} back to {name}, but that went no further: {short}.grad "
        f"should be {should}, and yours is {did}."
    )


def _told_apart(digits: int, should: float, did: float | str) -> tuple[str, str]:
    if isinstance(did, str):
        return Writer(digits).number(should), printable(did)
    pairs = (
        (Writer(n).number(should), Writer(n).number(did)) for n in range(digits, 18)
    )
    return next((a, b) for a, b in [*pairs, ("?", "")] if a != b)
