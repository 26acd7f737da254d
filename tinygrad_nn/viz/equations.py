"""The equations of the two passes, in symbols and in numbers."""

from .. import ops
from ..engine import Value
from .names import NamedGraph, bracket, call, number
from .steps import Step

# How a textbook writes each op's slopes: {0}, {1} are its inputs, and {y} is its result.
SLOPES = {
    ops.add: ["1", "1"],
    ops.sub: ["1", "(−1)"],
    ops.mul: ["{1}", "{0}"],
    ops.div: ["(1/{1})", "(−{0}/{1}²)"],
    ops.pow: ["{1} · {0}^({1} − 1)", "{y} · log({0})"],
    ops.neg: ["(−1)"],
    ops.abs: ["sign({0})"],
    ops.exp: ["exp({0})"],
    ops.log: ["(1/{0})"],
    ops.sqrt: ["(1/(2 · sqrt({0})))"],
    ops.sin: ["cos({0})"],
    ops.cos: ["(−sin({0}))"],
    ops.tanh: ["(1 − tanh²({0}))"],
    ops.sigmoid: ["{y} · (1 − {y})"],
    ops.relu: ["[{0} > 0]"],
    ops.leaky_relu: ["(1 if {0} > 0 else {1})", "min({0}, 0)"],
    ops.elu: ["(1 if {0} > 0 else exp({0}))"],
    ops.gelu: ["(normal_cdf({0}) + {0} · normal_pdf({0}))"],
    ops.silu: ["sigmoid({0}) · (1 + {0} · sigmoid(−{0}))"],
    ops.softplus: ["sigmoid({0})"],
    ops.step: ["0"],
}


def slope_in_symbols(graph: NamedGraph, step: Step, position: int) -> str:
    """Write ∂node/∂input as a formula, or as its number for an op that has none here."""
    op, inputs = step.node.op, step.node.inputs
    x, y = graph.name(step.input), graph.name(step.node)
    if op is ops.dot:
        n = len(inputs) // 2
        return "1" if position == 2 * n else bracket(graph.name(inputs[(position + n) % (2 * n)]))
    if op is ops.mean:
        return f"(1/{len(inputs)})"
    if op is ops.logsumexp:
        return f"exp({x} − {y})"
    if op in (ops.maximum, ops.minimum):
        ties = step.node.operands.count(step.node.data)
        return f"[{x} == {y}]" + (f"/{ties}" if ties > 1 else "")
    if op is ops.pow and not isinstance(inputs[1], Value):
        power = "" if inputs[1] == 2 else f"^{bracket(number(inputs[1] - 1))}"
        return f"{bracket(number(inputs[1]))} · {x}{power}"
    if op in SLOPES:
        names = [bracket(graph.name(input)) for input in inputs]
        return SLOPES[op][position].format(*names, "0.01", y=y)  # ops.leaky_relu's default slope
    return bracket(number(step.local))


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
