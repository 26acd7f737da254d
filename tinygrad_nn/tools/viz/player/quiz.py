"""The two questions of a backward step.

They come with the working of the answer and of the usual slips.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from tinygrad_nn.ops import Number
from tinygrad_nn.ops.notation import Call, Variable
from tinygrad_nn.tools.viz.graph.description import Edge, Graph
from tinygrad_nn.tools.viz.graph.equations import Equations
from tinygrad_nn.tools.viz.graph.writing import Gradient
from tinygrad_nn.tools.viz.player.layout import Json

# A sum of products. A factor is a number or a symbol, for which the page may put the
# learner's own rounding.
Working = Sequence[Sequence[float | str]]
# Each symbol's number: exact, and as the page gives it.
Numbers = dict[str, tuple[float, float]]


class Slip(NamedTuple):
    working: Working
    # A slip with no name gets its hint, and is not held against the learner.
    name: str | None
    hint: str


def questions(
    equations: Equations, edge: Edge, before: float, is_last: bool
) -> list[Json]:
    """`before` is what the input's gradient held.

    Unless `is_last`, more is still to come.
    """
    graph, text = equations.graph, equations.graph.text
    partial = equations.partial(edge)
    local = text.write(partial)
    upstream, held = (
        text.write(Gradient(graph.name(x))) for x in (edge.node, edge.input)
    )
    numbers: Numbers = {
        local: (edge.local, _slope_from_shown(equations, edge)),
        upstream: (edge.upstream, _shown(graph, edge.upstream)),
        held: (before, _shown(graph, before)),
    }

    forward = " ".join(filter(None, text.sides(equations.forward(edge.node))[:3]))
    slips = [
        _wrong_sign([[-1, local]]),
        Slip(
            [[local, upstream]],
            "the chain rule too early",
            f"That already includes {upstream}. Give the slope of this one op.",
        ),
        Slip(
            [[graph.number(edge.node)]],
            "a value for a slope",
            "That is the op's result. Give its slope.",
        ),
        Slip(
            [[graph.number(edge.input)]],
            "a value for a slope",
            "That is the input's value. Give the slope.",
        ),
    ]
    question = "How fast does it change with this input?"
    if use := partial.use:
        question = (
            f"How fast does it change with use {use} of {graph.name(edge.input)} alone?"
        )
        together = sum(equations.slopes_of_uses(edge))
        hint = (
            "That is all of its uses together. Give this use's slope: "
            "they are added later."
        )
        slips.insert(0, Slip([[together]], None, hint))
    others = "Hold the other inputs still. " if len(edge.node.inputs) > 1 else ""
    about_slope = _marking(graph, numbers, [[local]], slips) | {
        "symbol": local,
        "ask": local,
        "given": f"{forward}. {question}",
        "hint": f"{others}The slope is {text.write(equations.slope(edge))}.",
    }

    given = (
        f"{local} = {text.number(edge.local)}, "
        f"{upstream} = {text.number(edge.upstream)}"
    )
    given += f", and {held} holds {text.number(before)} so far." if before else "."
    slips = [
        Slip(
            [[local, upstream]],
            "a path not added",
            f"That is this path alone. {held} already holds another path's share: "
            "add the two.",
        ),
        Slip(
            [[held], [local]],
            "a forgotten upstream gradient",
            f"The chain rule multiplies the local derivative by {upstream}.",
        ),
        Slip(
            [[held], [upstream]],
            "a forgotten local derivative",
            f"{upstream} must be multiplied by {local}.",
        ),
        _wrong_sign([[-1, held], [-1, local, upstream]]),
        Slip(
            [[held], [-1, local, upstream]],
            "a sign",
            "Check the sign of this path's share.",
        ),
    ]
    if before:
        hint = f"That is what {held} held already. Add this path's share to it."
        slips.append(Slip([[held]], "a path not added", hint))
    if not is_last:
        given += " Leave out the paths that are still to come."
        hint = (
            f"That is {held} once every path is in. Give what it holds after this one."
        )
        slips.append(Slip([[graph.gradients[edge.input]]], None, hint))
    about_gradient = _marking(graph, numbers, [[held], [local, upstream]], slips) | {
        "symbol": held,
        "ask": held if is_last else f"{held} so far",
        "given": given,
        "hint": f"Multiply {local} by {upstream}, and add that to what {held} holds.",
    }
    return [about_slope, about_gradient]


def _wrong_sign(working: Working) -> Slip:
    return Slip(working, "a sign", "The size is right. Check the sign.")


def _marking(
    graph: Graph, numbers: Numbers, working: Working, slips: list[Slip]
) -> Json:
    """Leave out a slip that gives the right answer to four digits.

    That happens with a factor of 1, for example.
    """

    def result(working: Working) -> float:
        terms = (
            [numbers[x][0] if isinstance(x, str) else x for x in term]
            for term in working
        )
        return sum(map(math.prod, terms))

    answer = result(working)
    return {
        "answer": answer,
        "shown": graph.text.number(answer),
        "numbers": numbers,
        "working": working,
        "slips": [
            slip for slip in slips if f"{result(slip.working):.4g}" != f"{answer:.4g}"
        ],
    }


def _shown(graph: Graph, x: float) -> float:
    return float(f"{x:.{graph.text.digits}g}")


def _slope_from_shown(equations: Equations, edge: Edge) -> float:
    """What the page's own numbers give.

    For example, 1 − 0.9951^2 is 1% less than the slope of tanh(3).
    """
    graph = equations.graph

    def evaluate(term: Number) -> float:  # as deep as one op's rule
        if isinstance(term, Call):
            found = term.op.evaluate([*map(evaluate, term.arguments)])
            is_the_result = term.op is edge.node.op and math.isclose(
                found, graph.number(edge.node), rel_tol=10.0 ** (1 - graph.text.digits)
            )
            return _shown(graph, graph.number(edge.node)) if is_the_result else found
        return _shown(graph, term.number) if isinstance(term, Variable) else float(term)

    # This fails if rounding left the domain, or the slope has no formula.
    with suppress(ArithmeticError, TypeError):
        return evaluate(equations.slope(edge))
    return _shown(graph, edge.local)
