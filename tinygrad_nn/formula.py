"""Read a formula as people type or paste it, and build its graph. No code is ever evaluated."""

import ast
import math
import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

from . import ops
from .engine import Value, forward_order
from .nn import ACTIVATIONS
from .ops import Number

MAX_LENGTH = 2000

_UNARY = ["abs", "exp", "log", "sqrt", "sin", "cos", *ACTIVATIONS]
_MANY = range(1, MAX_LENGTH)
# Each function, with the numbers of arguments that it takes.
FUNCTIONS = {
    **{name: (ops.PRIMITIVES[name], range(1, 2)) for name in _UNARY if name in ops.PRIMITIVES},
    "leaky_relu": (ops.leaky_relu, range(1, 3)),
    "ln": (ops.log, range(1, 2)),
    "pow": (ops.pow, range(2, 3)),
    **dict.fromkeys(["max", "maximum"], (ops.maximum, _MANY)),
    **dict.fromkeys(["min", "minimum"], (ops.minimum, _MANY)),
    "mean": (ops.mean, _MANY),
    "logsumexp": (ops.logsumexp, _MANY),
}
_OPERATORS: dict[type, ops.Op] = {
    ast.Add: ops.add,
    ast.Sub: ops.sub,
    ast.Mult: ops.mul,
    ast.Div: ops.div,
    ast.Pow: ops.pow,
}

_SIGNS = str.maketrans(
    {
        **dict.fromkeys("−–‐‑", "-"),
        **dict.fromkeys("×·⋅∙∗", "*"),
        **dict.fromkeys("÷∕⁄", "/"),
        **dict.fromkeys("\u200b\ufeff"),
        "^": "**",
    }
)
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_NAME = r"[^\W\d][\w\u0300-\u036f]*['′]*"
_ATOM = f"{_NUMBER}|{_NAME}"
_RAISED = "⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]+"
_TOKEN = re.compile(rf"{_ATOM}|\*\*|\S")
_TARGET = re.compile(rf"\s*({_NAME})\s*(?:\([^()]*\)\s*)?=(?!=)")  # `y =` or `f(x) =`

Scope = dict[str, Value]


class FormulaError(ValueError):
    """The formula or a variable's value cannot be read."""


class Formula:
    """Statements and their variables. Calling it builds the graph of the last statement afresh.

    >>> Formula("h = 2×x; -h^2", ["x=3"])().data
    -36.0
    """

    def __init__(self, text: str, settings: Sequence[str]) -> None:
        self._statements = [line for line in re.split(r"[;\r\n]", _plain(text)) if line.strip()]
        if not self._statements:
            raise FormulaError("the formula is empty")
        self._given = _read_settings(_plain(" ".join(settings)))
        self._set_inside: dict[int, Value] = {}  # by statements such as `w = 3`
        result = self()
        leaves = [*self._given.values(), *self._set_inside.values()]
        used = set(forward_order(result))
        if unused := [leaf.label for leaf in leaves if leaf not in used]:
            raise FormulaError(f"{result.label} does not use {', '.join(unused)}")
        self.variables = leaves

    def __call__(self) -> Value:
        scope = dict(self._given)
        for position, statement in enumerate(self._statements, 1):
            target, is_last = _TARGET.match(statement), position == len(self._statements)
            if not target and not is_last:
                raise FormulaError(f"{statement.strip()!r} is not used: give it a name")
            found = _evaluate(statement[target.end() if target else 0 :], scope)
            result = found if isinstance(found, Value) else Value(found)
            if result is not found and not is_last:
                if target and _key(target[1]) in scope:
                    raise FormulaError(f"{target[1]} is given twice")
                result = self._set_inside.setdefault(position, result)
            name = target[1] if target else "result" if "y" in scope else "y"
            result.label = result.label or name
            scope[_key(name)] = result
        return result


def _plain(text: str) -> str:
    """Turn typeset signs into Python's."""
    if len(text) > MAX_LENGTH:
        raise FormulaError(f"the input has {len(text):,} characters; the limit is {MAX_LENGTH:,}")
    if odd := re.search(rf"{_RAISED}\s*(\^|\*\*)", text):
        raise FormulaError(f"{odd[0]!r} is ambiguous: add brackets")
    text = re.sub(_RAISED, lambda run: f"**{run[0].translate(_SUPERSCRIPTS)} ", text)
    for sign in text:
        if unicodedata.decomposition(sign).startswith(("<super>", "<fraction>")):
            raise FormulaError(f"cannot read {sign!r}: write powers with ^, and fractions with /")
    # A root sign covers the next number or name, with its power.
    text = re.sub(rf"√\s*((?:{_ATOM})(?:(?:\^|\*\*)-?(?:{_ATOM}))?)", r"√(\1)", text)
    return text.replace("√", " sqrt").translate(_SIGNS)


def _key(name: str) -> str:
    """Let look-alikes, such as the two Greek phis, be one variable."""
    return unicodedata.normalize("NFKC", name)


def _read_settings(text: str) -> Scope:
    stray, *pieces = re.split(rf"(?<![^\s,;])({_NAME})\s*=", text)
    if stray.strip():
        raise FormulaError(
            f"expected name=number, got {stray.strip()!r}; put a formula with spaces in quotes"
        )
    given: Scope = {}
    for name, piece in zip(pieces[::2], pieces[1::2], strict=True):
        number = piece.strip().rstrip(",;")
        if _key(name) in given:
            raise FormulaError(f"{name} is given twice")
        try:
            given[_key(name)] = Value(_evaluate(number, {}), label=name)
        except FormulaError:
            advice = ": use a decimal point, and no comma" if "," in number else ""
            raise FormulaError(f"{name}={number} is not a number{advice}") from None
    return given


def _parse(text: str) -> tuple[ast.expr, list[str]]:
    """Parse arithmetic. Token i stands in the tree as `_i`, so any name will do, even lambda."""
    tokens = _TOKEN.findall(text)
    is_atom = [bool(re.fullmatch(_ATOM, token)) for token in tokens]
    for token, atom in zip(tokens, is_atom, strict=True):
        if not atom and token not in ("+", "-", "*", "/", "**", "(", ")", ","):
            advice = ": write abs(x)" if token == "|" else ""
            raise FormulaError(f"{token!r} has no meaning in {text.strip()!r}{advice}")
    for (left, left_atom), (right, right_atom) in pairwise(zip(tokens, is_atom, strict=True)):
        if left.lower() in FUNCTIONS and right_atom:
            raise FormulaError(f"{left} needs brackets: write {left}({right})")
        if left.lower() in FUNCTIONS and right == "**":
            raise FormulaError(f"the power goes after the brackets: write {left}(x)^2")
        opens_product = right == "(" and not re.fullmatch(_NAME, left)
        if (left_atom or left == ")") and (right_atom or opens_product):
            raise FormulaError(f"an operator is missing in {left}{right}: write {left}*{right}")
    source = " ".join(f"_{i}" if is_atom[i] else token for i, token in enumerate(tokens))
    try:
        return ast.parse(source, mode="eval").body, tokens
    except SyntaxError as error:
        cause = error.msg if tokens else "nothing is there"
        raise FormulaError(f"cannot read {text.strip()!r}: {cause}") from None
    except (RecursionError, MemoryError):
        raise FormulaError("the formula is nested too deeply") from None


def _evaluate(text: str, scope: Scope) -> Number:
    tree, tokens = _parse(text)
    parts = [part for part in ast.walk(tree) if isinstance(part, ast.expr)]
    words = {part: tokens[int(part.id[1:])] for part in parts if isinstance(part, ast.Name)}
    functions = {part.func for part in parts if isinstance(part, ast.Call)}
    bases = {p.left for p in parts if isinstance(p, ast.BinOp) and isinstance(p.op, ast.Pow)}
    results: dict[ast.expr, Number] = {}
    for part in reversed(parts):  # children before parents, without recursion
        match part:
            case ast.Name() if part in functions:
                pass
            case ast.Name():
                results[part] = _look_up(words[part], scope, is_base=part in bases)
            case ast.UnaryOp(sign, operand):
                x = results[operand]
                results[part] = -x if isinstance(sign, ast.USub) else x
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                results[part] = _OPERATORS[type(operator)](results[left], results[right])
            case ast.Call(ast.Name() as function, arguments, []):
                results[part] = _call(words[function], [results[x] for x in arguments], scope)
            case ast.Tuple([_, *_]):
                raise FormulaError(f"stray comma in {text.strip()!r}: decimals take a point")
            case _:
                raise FormulaError(f"cannot read {text.strip()!r}: an operand is missing")
    return results[tree]


def _look_up(word: str, scope: Scope, is_base: bool) -> Value | float:
    if re.fullmatch(_NUMBER, word):
        if math.isinf(float(word)):
            raise FormulaError(f"{word} is too large for a float")
        return float(word)
    if _key(word) in scope:
        return scope[_key(word)]
    if _key(word) in ("pi", "π"):
        return math.pi
    if word == "e" and is_base:  # anywhere else, e may well be a forgotten variable
        return math.e
    if word.lower() in FUNCTIONS:
        raise FormulaError(f"{word} is a function: write {word}(x)")
    advice = ", or write exp(1)" if word == "e" else ""
    raise FormulaError(f"{word} has no value: add {word}=1.5 or the like{advice}")


def _call(name: str, arguments: list[Number], scope: Scope) -> Number:
    if name.lower() not in FUNCTIONS:
        if _key(name) in scope:
            raise FormulaError(f"an operator is missing in {name}(: write {name}*(")
        raise FormulaError(f"unknown function {name}: use one of {', '.join(FUNCTIONS)}")
    op, counts = FUNCTIONS[name.lower()]
    if len(arguments) not in counts:
        expected = "1 or more" if counts is _MANY else " or ".join(map(str, counts))
        raise FormulaError(f"{name} takes {expected} argument(s), got {len(arguments)}")
    return op(*arguments)
