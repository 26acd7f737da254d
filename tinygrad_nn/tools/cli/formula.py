"""Read a formula's statements and variables, and build its graph.

No code is ever evaluated.
"""

import ast
import difflib
import functools
import inspect
import math
import operator
import re
import sys
from collections.abc import Callable, Sequence

from tinygrad_nn import ops
from tinygrad_nn.engine import Value, forward_order
from tinygrad_nn.ops import Number
from tinygrad_nn.tools.cli.syntax import (
    FUNCTIONS,
    NAME,
    NUMBER,
    FormulaError,
    function_named,
    key,
    parse,
    plain,
)

_OPERATORS: dict[type, ops.Op] = {
    ast.Add: ops.add,
    ast.Sub: ops.sub,
    ast.Mult: ops.mul,
    ast.Div: ops.div,
    ast.Pow: ops.pow,
}
_TARGET = re.compile(rf"\s*({NAME})\s*(?:\([^()]*\)\s*)?=(?!=)")  # `y =` or `f(x) =`

Scope = dict[str, Value]
Apply = Callable[..., Number]  # of an op and its inputs


class Undefined(FormulaError):
    def __init__(self, name: str, advice: str) -> None:
        super().__init__(f"{name} has no value: add {name}=1.5 or the like{advice}")
        self.name = name


class Formula:
    """Statements and their variables.

    Calling it builds the graph of the last statement afresh.

    >>> Formula("h = 2x; -h^2", ["x=3"])().data
    -36.0
    """

    def __init__(
        self, text: str, settings: Sequence[str], default: float | None = None
    ) -> None:
        """With a `default`, a variable needs no setting.

        No variable is computed with yet.
        """
        self._statements = [
            line for line in re.split(r"[;\r\n]", plain(text)) if line.strip()
        ]
        if not self._statements:
            raise FormulaError("the formula is empty")
        self._given = _read_settings(plain(" ".join(settings)))
        self._set_inside: dict[int, Value] = {}  # by statements such as `w = 3`
        while True:
            try:
                *earlier, result = self._run(_only_link)
                break
            except Undefined as error:
                if default is None:
                    raise
                self._given[key(error.name)] = Value(default, error.name)
        self.variables = [*self._given.values(), *self._set_inside.values()]
        self.written = {x.label: x.data for x in self._set_inside.values()}
        used = set(forward_order(result))
        if unused := [x.label for x in (*self.variables, *earlier) if x not in used]:
            goes_on = self._statements[-1].strip().startswith(("+", "-"))
            advice = ": keep each statement on one line" if earlier and goes_on else ""
            names = ", ".join(dict.fromkeys(unused))
            raise FormulaError(f"the last statement does not use {names}{advice}")

    def __call__(self) -> Value:
        return self._run(operator.call)[-1]

    def with_variables(self, /, **variables: Value) -> Value:
        """Build the graph on these Values, in place of the variables of those names."""
        self._given = {name: variables[x.label] for name, x in self._given.items()}
        self._set_inside = {
            line: variables[x.label] for line, x in self._set_inside.items()
        }
        return self()

    def _run(self, apply: Apply) -> list[Value]:
        scope, results = dict(self._given), []
        targets = [_TARGET.match(statement) for statement in self._statements]
        for position, (statement, target) in enumerate(
            zip(self._statements, targets, strict=True)
        ):
            is_last = position == len(targets) - 1
            if not target and not is_last:
                raise FormulaError(f"{statement.strip()!r} is not used: give it a name")
            found = _evaluate(statement[target.end() if target else 0 :], scope, apply)
            result = found if isinstance(found, Value) else Value(found)
            if result is not found and not is_last:
                if target and key(target[1]) in scope:
                    raise FormulaError(f"{target[1]} is given twice")
                result = self._set_inside.setdefault(position, result)
            name = target[1] if target else "result" if "y" in scope else "y"
            result.label = result.label or name
            scope[key(name)] = result
            results.append(result)
        return results


def _read_settings(text: str) -> Scope:
    stray, *pieces = re.split(rf"(?<![^\s,;])({NAME})\s*=", text)
    if stray.strip():
        raise FormulaError(
            f"expected name=number, got {stray.strip()!r}; "
            "put a formula with spaces in quotes"
        )
    given: Scope = {}
    for name, piece in zip(pieces[::2], pieces[1::2], strict=True):
        number = piece.strip().rstrip(",;")
        if key(name) in given:
            raise FormulaError(f"{name} is given twice")
        try:
            given[key(name)] = Value(_evaluate(number, {}, operator.call), label=name)
        except FormulaError:
            advice = ": use a decimal point, and no comma" if "," in number else ""
            raise FormulaError(f"{name}={number} is not a number{advice}") from None
    return given


def _only_link(op: ops.Op, *inputs: Number) -> Number:
    """Stand in for an op, so that log(q - 2) can be read whatever q is."""
    if not any(isinstance(x, Value) for x in inputs):
        return op(*inputs)
    return functools.reduce(ops.maximum, inputs, 0.0)  # which no number can make fail


def _evaluate(text: str, scope: Scope, apply: Apply) -> Number:
    tree, tokens = parse(text)
    parts = [part for part in ast.walk(tree) if isinstance(part, ast.expr)]
    functions = {part.func for part in parts if isinstance(part, ast.Call)}
    bases = {
        p.left for p in parts if isinstance(p, ast.BinOp) and isinstance(p.op, ast.Pow)
    }
    results: dict[ast.expr, Number] = {}
    for part in reversed(parts):  # children before parents, without recursion
        match part:
            case ast.Name() | ast.Attribute() if part in functions:
                pass
            case ast.Name(token):
                results[part] = _look_up(
                    tokens[int(token[1:])], scope, is_base=part in bases
                )
            case ast.UnaryOp(unary, operand):
                x = results[operand]
                results[part] = -x if isinstance(unary, ast.USub) else x
            case ast.BinOp(left, sign, right):
                results[part] = apply(
                    _OPERATORS[type(sign)], results[left], results[right]
                )
            case ast.Call(
                ast.Name(token) | ast.Attribute(attr=token) as function, arguments, []
            ):
                before = [function.value] if isinstance(function, ast.Attribute) else []
                inputs = [results[x] for x in (*before, *arguments)]
                op = _function(tokens[int(token[1:])], len(inputs), scope)
                results[part] = apply(op, *inputs)
            case ast.Attribute():
                raise FormulaError(
                    f"after a point in {text.strip()!r}, write as in x.tanh()"
                )
            case ast.Tuple([_, *_]):
                raise FormulaError(
                    f"stray comma in {text.strip()!r}: decimals take a point"
                )
            case _:
                raise FormulaError(
                    f"cannot read {text.strip()!r}: an operand is missing"
                )
    return results[tree]


def _look_up(word: str, scope: Scope, is_base: bool) -> Value | float:
    if re.fullmatch(NUMBER, word):
        if math.isinf(float(word)):
            raise FormulaError(f"{word} is too large for a float")
        return float(word)
    if (name := key(word)) in scope:
        return scope[name]
    if name in ("pi", "π"):
        return math.pi
    # Anywhere else, e may well be a forgotten variable.
    if name in ("e", "E") and is_base:
        return math.e
    if function_named(word):
        raise FormulaError(f"{word} is a function: write {word}(x)")
    advice = ", or write exp(1)" if name == "e" else ""
    if len(name) > 1 and all(letter in scope for letter in name):
        advice = f", or write {'*'.join(name)}"
    raise Undefined(word, advice)


def _function(name: str, count: int, scope: Scope) -> ops.Op:
    known = scope.get(key(name))
    op = ops.sigmoid if key(name) == "σ" and known is None else function_named(name)
    if op is None and known is not None and (known.op or key(known.label) != key(name)):
        raise FormulaError(
            f"{name} is the name of one result, and cannot be called: write {name} "
            "for that result, or write its formula out again"
        )
    if op is None and (known is not None or key(name) in ("pi", "π")):
        raise FormulaError(
            f"{name} is a number, not a function: for a product, write {name}*("
        )
    if op is None:
        near = difflib.get_close_matches(name, FUNCTIONS, n=2, cutoff=0.7)
        advice = (
            f"perhaps {' or '.join(near)}"
            if near
            else f"use one of {', '.join(FUNCTIONS)}"
        )
        raise FormulaError(f"unknown function {name}: {advice}")
    if count not in (counts := _arities(op)):
        expected = "1 or more" if len(counts) > 2 else " or ".join(map(str, counts))
        raise FormulaError(f"{name} takes {expected} argument(s), got {count}")
    return op


def _arities(op: ops.Op) -> range:
    inputs = inspect.signature(op.rules[0]).parameters.values()
    if any(x.kind is x.VAR_POSITIONAL for x in inputs):
        return range(1, sys.maxsize)
    return range(sum(x.default is x.empty for x in inputs), len(inputs) + 1)
