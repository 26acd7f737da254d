"""The two questions of a backward step, with the numbers that the usual slips would give."""

from ..graph.description import Edge
from ..graph.equations import Equations
from ..graph.writing import Gradient
from .layout import Json


def questions(equations: Equations, edge: Edge, before: float) -> list[Json]:
    """`before` is what the input's gradient held. A slip is a number, its name and a hint."""
    graph, text = equations.graph, equations.graph.text
    partial, total = text.write(equations.partial(edge)), before + edge.contribution
    upstream, target = (text.write(Gradient(graph.name(x))) for x in (edge.node, edge.input))
    forward = " ".join(filter(None, text.sides(equations.forward(edge.node))[:3]))
    a_sign = "a sign", "The size is right. Check the sign."
    local = {
        "ask": partial,
        "given": f"{forward}. How fast does it change with this input?",
        "answer": edge.local,
        "shown": text.number(edge.local),
        "hint": f"Hold the other inputs still. The slope is {text.write(equations.slope(edge))}.",
        "slips": [
            [-edge.local, *a_sign],
            [
                edge.contribution,
                "the chain rule too early",
                f"That already includes {upstream}. Give the slope of this one op.",
            ],
            [
                graph.number(edge.node),
                "a value for a slope",
                "That is the op's result. Give its slope.",
            ],
            [
                graph.number(edge.input),
                "a value for a slope",
                "That is the input's value. Give the slope.",
            ],
        ],
    }
    held = f", and {target} holds {text.number(before)} so far" if before else ""
    gradient = {
        "ask": target,
        "given": f"{partial} = {local['shown']}, {upstream} = {text.number(edge.upstream)}{held}.",
        "answer": total,
        "shown": text.number(total),
        "hint": f"Multiply {partial} by {upstream}, and add that to what {target} holds.",
        "slips": [
            [
                edge.contribution,
                "a path not added",
                f"That is this path alone. {target} already holds another path's share: add the "
                "two.",
            ],
            [
                before + edge.local,
                "a forgotten upstream gradient",
                f"The chain rule multiplies the local derivative by {upstream}.",
            ],
            [
                before + edge.upstream,
                "a forgotten local derivative",
                f"{upstream} must be multiplied by {partial}.",
            ],
            [before - edge.contribution, *a_sign],
            [-total, *a_sign],
        ],
    }
    return [local, gradient]
