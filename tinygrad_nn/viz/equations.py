"""The equations of the two passes, in symbols and in numbers."""

from ..derivatives import Step
from ..engine import Value
from ..formatting import number
from ..ops.notation import Variable
from .names import NamedGraph, bracket, call
from .writing import PRODUCT, write


def slope_in_symbols(graph: NamedGraph, step: Step, position: int) -> str:
    """Write ∂node/∂input as a formula, or as its number for an op that has none."""
    node = step.node
    assert node.op is not None
    pairs = zip(node.inputs, node.operands, strict=True)
    terms = [Variable(graph.name(x), n) if isinstance(x, Value) else n for x, n in pairs]
    formulas = node.op.formulas(terms)
    return write(formulas[position] if formulas else step.local, PRODUCT)


def forward_equation(graph: NamedGraph, node: Value) -> list[str]:
    """The sides of `y = w * x = 2 * 3 = 6`. A leaf has only the first and the last."""
    if node.op is None:
        return [graph.name(node), "", "", number(node.data)]
    in_names, in_numbers = graph.formula(node), call(node, [number(x) for x in node.operands[:6]])
    return [
        graph.name(node),
        in_names,
        in_numbers if in_numbers != in_names else "",
        number(node.data),
    ]


def backward_equation(graph: NamedGraph, step: Step, position: int) -> list[str]:
    """The sides of `x.grad += ∂y/∂x · y.grad = w · y.grad = 2 × 1 = 2`."""
    x, y = graph.name(step.input), graph.name(step.node)
    return [
        f"{x}.grad",
        f"∂{y}/∂{x} · {y}.grad",
        f"{slope_in_symbols(graph, step, position)} · {y}.grad",
        f"{bracket(number(step.local))} × {bracket(number(step.upstream))}",
        number(step.contribution),
    ]
