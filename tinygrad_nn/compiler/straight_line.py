"""Write a recorded graph out as one Python function, with a local variable for each node.

It calls the ops' own rules on floats, and adds in the engine's order, so it gives the engine's
very bits. It makes no nodes, and is that much faster. For tanh(w * x + b), a row is:

    v2 = sum((w0 * v0,), w1)
    v3 = f0(v2)                 # tanh's forward rule
    g3 = 1.0
    s3_0 = f1(v2)               # tanh_derivative
    g2 = s3_0 * g3
    total0 += v0 * g2
    total1 += 1.0 * g2

Its text holds only such names, and floats. Where the engine would raise an error, it raises
ArithmeticError or ValueError, and leaves it to the engine to say more.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from math import isfinite
from typing import Any

from .. import ops
from ..engine import Value
from ..ops import Number
from ..support.loss_arguments import Check
from .record import Recording

Rows = Sequence[Sequence[float]]
Compiled = Callable[[Sequence[float], Rows], Any]  # takes the weights and the rows


def reader(recording: Recording, parameters: list[Value], wanted: Sequence[Value]) -> Compiled:
    """A function that gives the numbers of the wanted nodes, for each row."""
    text = _Text(recording, parameters)
    text.forward()
    text.lines.append(f"found.append([{text.names(wanted)}])")
    return text.function(before=["found = []"], after=["return found"])


def gradient(recording: Recording, parameters: list[Value]) -> Compiled:
    """A function that gives each parameter's .grad, as after backward() on each row in turn."""
    text, totals = _Text(recording, parameters), [f"total{i}" for i in range(len(parameters))]
    text.forward()
    shares = text.backward()
    for parameter, total in zip(parameters, totals, strict=True):
        if len(terms := shares[parameter]) > 1:  # the engine adds up a row's own shares first
            terms = [text.add_up("share", terms)]
        text.lines += [f"{total} += {term}" for term in terms]
    after = [f"totals = [{', '.join(totals)}]", "require_finite(totals)", "return totals"]
    return text.function(before=[f"{total} = 0.0" for total in totals], after=after)


def _require_finite(numbers: Sequence[float]) -> None:
    if not isfinite(sum(numbers)):
        raise OverflowError


class _Text:
    """The lines that run for each row."""

    def __init__(self, recording: Recording, parameters: list[Value]) -> None:
        self._recording, self._parameters = recording, parameters
        self._name: dict[Number, str] = {x: repr(y) for x, y in recording.constants.items()}
        self._name |= {x: f"w{i}" for i, x in enumerate(parameters)}
        self._name |= {x: f"v{i}" for i, x in enumerate([*recording.row, *recording.nodes])}
        self._rules: dict[object, str] = {_require_finite: "require_finite"}
        self.lines: list[str] = []

    def names(self, xs: Sequence[Number]) -> str:
        return ", ".join(self._name[x] for x in xs)

    def _call(self, rule: object, arguments: str) -> str:
        return f"{self._rules.setdefault(rule, f'f{len(self._rules) - 1}')}({arguments})"

    def forward(self) -> None:
        for node in self._recording.nodes:
            assert node.op is not None
            if node.op is ops.dot:  # sum(), as in dot_forward: from Python 3.12, + rounds otherwise
                weights, inputs, bias = ops.split_dot([self._name[x] for x in node.inputs])
                products = "".join(f"{w} * {x}, " for w, x in zip(weights, inputs, strict=True))
                result = f"sum(({products}), {bias})"
            elif isinstance(node.op, Check):
                result = self._call(node.op.evaluate, f"[{self.names(node.inputs)}]")
            else:
                result = self._call(node.op.forward, self.names(node.inputs))
            self.lines.append(f"{self._name[node]} = {result}")
        self.lines.append(f"require_finite([{self.names(self._recording.nodes)}])")

    def backward(self) -> dict[Value, list[str]]:
        """The loop of Value.backward(). Give the terms that each parameter's .grad gains."""
        trained: set[Number] = set(self._parameters)  # and all that is made from them
        trained.update(x for x in self._recording.nodes if not trained.isdisjoint(x.inputs))
        shares = defaultdict(list, {self._recording.outputs[0]: ["1.0"]})
        for node in reversed(self._recording.nodes):
            if shares[node]:
                grad = self.add_up(f"g{self._name[node][1:]}", shares[node])
                for input, local in zip(node.inputs, self._slopes(node, trained), strict=True):
                    if input in trained:
                        shares[input].append(f"{local} * {grad}")  # the chain rule
        return shares

    def _slopes(self, node: Value, trained: set[Number]) -> Sequence[str]:
        assert node.op is not None
        if node.op is ops.dot:  # its rule only reorders its operands, so it runs on their names
            return [*map(str, ops.dot_derivative(*(self._name[x] for x in node.inputs)))]
        slopes = [f"s{self._name[node][1:]}_{i}" for i in range(len(node.inputs))]
        operands = self.names(node.inputs)
        if callable(rule := node.op.derivative):
            self.lines.append(f"{', '.join(slopes)} = {self._call(rule, operands)}")
        else:  # a rule for each input, and those of constants are not called
            for input, slope, each in zip(node.inputs, slopes, rule, strict=False):
                if input in trained:
                    self.lines.append(f"{slope} = {self._call(each, operands)}")
        return slopes

    def add_up(self, name: str, terms: list[str]) -> str:
        self.lines += [f"{name} = {terms[0]}", *(f"{name} += {term}" for term in terms[1:])]
        return name

    def function(self, before: list[str], after: list[str]) -> Compiled:
        body = [
            f"[{self.names(self._parameters)}] = weights",
            *before,
            f"for [{self.names(self._recording.row)}] in rows:",
            *(f"    {line}" for line in self.lines),
            *after,
        ]
        source = "def straight_line(weights, rows):\n" + "".join(f"    {x}\n" for x in body)
        scope: dict[str, Any] = {name: rule for rule, name in self._rules.items()}
        exec(compile(source, "<straight-line Python>", "exec"), scope)
        function: Compiled = scope["straight_line"]
        return function
