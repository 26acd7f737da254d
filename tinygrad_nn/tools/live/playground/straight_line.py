"""Write a recorded graph as one Python function, with a local variable for each node.

It calls the ops' own rules on floats, and adds in the engine's order, so it gives the
engine's very bits. It makes no nodes, and is that much faster. For tanh(w * x + b), a
row is:

    v1 = sum((w0 * v0,), w1)
    v2 = f0(v1)                     # tanh's forward rule
    g2 = 1.0
    g1 = f2(f1(v1), 2.0) * g2       # tanh_derivative, written out: pow(sech(x), 2)
    total0 += v0 * g1
    total1 += g1

Its text holds only such names, and floats. Where the engine would raise an error, it
raises ArithmeticError or ValueError, and leaves it to the engine to say more.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import isfinite
from typing import Any

from tinygrad_nn import ops
from tinygrad_nn.engine import Value
from tinygrad_nn.loss_checks import Check
from tinygrad_nn.ops import Number, Op
from tinygrad_nn.ops.notation import Arithmetic
from tinygrad_nn.tools.training.row_graph import Recording

TERMS_A_LINE = 50  # Python cannot compile a sum of thousands

# It takes weights and rows.
Compiled = Callable[[Sequence[float], Iterable[Sequence[float]]], Any]


def reader(
    recording: Recording, parameters: list[Value], wanted: Sequence[Value]
) -> Compiled:
    """A function that gives the numbers of the wanted nodes, for each row."""
    writer = _Writer(recording, parameters)
    writer.forward()
    writer.lines.append(f"found.append([{writer.names(wanted)}])")
    return writer.function(before=["found = []"], after=["return found"])


def gradient(recording: Recording, parameters: list[Value]) -> Compiled:
    """Make a function that gives each parameter's .grad.

    That is as it would be after backward() on each row in turn.
    """
    writer, totals = (
        _Writer(recording, parameters),
        [f"total{i}" for i in range(len(parameters))],
    )
    writer.forward()
    shares = writer.backward()
    for parameter, total in zip(parameters, totals, strict=True):
        # The engine adds up a row's own shares first.
        if len(terms := shares[parameter]) > 1:
            terms = [writer.add_up("share", terms)]
        writer.lines += [f"{total} += {term}" for term in terms]
    result = f"return finite([{', '.join(totals)}])"
    return writer.function(
        before=[f"{total} = 0.0" for total in totals], after=[result]
    )


def finite(numbers: list[float]) -> list[float]:
    if not isfinite(sum(numbers)):
        raise OverflowError
    return numbers


@dataclass(eq=False, repr=False)
class _Expression(Arithmetic):
    """The text of an expression. A rule that runs on these writes itself out."""

    writer: "_Writer"
    text: str

    def apply(self, op: Op, arguments: Sequence[Number]) -> "_Expression":
        operands = [x if isinstance(x, _Expression) else float(x) for x in arguments]
        if op in (ops.add, ops.sub, ops.mul, ops.div):
            return _Expression(self.writer, f"({operands[0]} {op.name} {operands[1]})")
        return _Expression(self.writer, self.writer.call(op.forward, operands))

    def __repr__(self) -> str:
        return self.text


class _Writer:
    """It writes the lines that run for each row."""

    def __init__(self, recording: Recording, parameters: list[Value]) -> None:
        self._recording, self._parameters = recording, parameters
        self._code: dict[Number, Number] = dict(recording.constants)
        for letter, values in (
            ("w", parameters),
            ("v", [*recording.row, *recording.nodes]),
        ):
            self._code |= {
                x: _Expression(self, f"{letter}{i}") for i, x in enumerate(values)
            }
        self._functions: dict[object, str] = {}
        self.lines: list[str] = []

    def names(self, values: Sequence[Number]) -> str:
        return ", ".join(str(self._code[x]) for x in values)

    def call(self, function: object, operands: Sequence[Number]) -> str:
        name = self._functions.setdefault(function, f"f{len(self._functions)}")
        return f"{name}({', '.join(map(str, operands))})"

    def forward(self) -> None:
        for node in self._recording.nodes:
            assert node.op is not None
            operands = [self._code[x] for x in node.inputs]
            # A dot adds by sum(), as in dot_forward: from Python 3.12, + differs.
            if node.op is ops.dot:
                weights, inputs, bias = ops.split_dot(operands)
                products = "".join(
                    f"{w} * {x}, " for w, x in zip(weights, inputs, strict=True)
                )
                result = f"sum(({products}), {bias})"
            elif isinstance(node.op, Check):
                # The divisor is 0 if the check fails.
                result = 1.0 / node.op.forward(*operands)
            else:
                result = node.op(*operands)
            self.lines.append(f"{self._code[node]} = {result}")
        self.lines.append(f"finite([{self.names(self._recording.nodes)}])")

    def backward(self) -> dict[Value, list[str]]:
        """The loop of Value.backward().

        Give the terms that each parameter's .grad gains.
        """
        trained = self._recording.made_from_parameters()
        shares = defaultdict(list, {self._recording.outputs[0]: ["1.0"]})
        for node in reversed(self._recording.nodes):
            if shares[node]:
                grad = self.add_up(f"g{self._code[node].text[1:]}", shares[node])
                for input, local in self._local_derivatives(node, trained):
                    # This is the chain rule.
                    share = grad if str(local) == "1.0" else f"{local} * {grad}"
                    shares[input].append(share)
        return shares

    def _local_derivatives(
        self, node: Value, trained: set[Value]
    ) -> Iterable[tuple[Value, Number]]:
        assert node.op is not None
        # The inputs that are not trained are constants.
        inputs = [x if x in trained else 0.0 for x in node.inputs]
        operands = [self._code[x] for x in node.inputs]
        if node.op is ops.dot or len(inputs) <= 2:
            by_position = node.op.slopes(inputs, operands)
            return [(node.inputs[i], slope) for i, slope in by_position.items()]
        # The rule of any other reduction uses sum(), so it has to run as it is.
        slopes = f"slopes_of_{self._code[node]}"
        self.lines.append(f"{slopes} = {self.call(node.op.derivative, operands)}")
        return [
            (x, f"{slopes}[{i}]") for i, x in enumerate(inputs) if isinstance(x, Value)
        ]

    def add_up(self, name: str, terms: list[str]) -> str:
        for start in range(0, len(terms), TERMS_A_LINE):
            so_far = [name] if start else []
            self.lines.append(
                f"{name} = {' + '.join(so_far + terms[start : start + TERMS_A_LINE])}"
            )
        return name

    def function(self, before: list[str], after: list[str]) -> Compiled:
        body = [
            f"[{self.names(self._parameters)}] = weights",
            *before,
            f"for [{self.names(self._recording.row)}] in rows:",
            *(f"    {line}" for line in self.lines),
            *after,
        ]
        source = "def straight_line(weights, rows):\n" + "".join(
            f"    {x}\n" for x in body
        )
        scope: dict[str, Any] = {
            name: function for function, name in self._functions.items()
        }
        scope["finite"] = finite
        exec(compile(source, "<straight-line Python>", "exec"), scope)
        function: Compiled = scope["straight_line"]
        return function
