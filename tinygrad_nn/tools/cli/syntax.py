"""Turn arithmetic as people type or paste it into a tree.

Python parses it, and never runs it.
"""

import ast
import math
import re
import unicodedata

from tinygrad_nn import ops

MAX_LENGTH = 2000

FUNCTIONS = {
    name: op
    for name, op in ops.PRIMITIVES.items()
    if op.name == name
    and not isinstance(op, ops.Helper)
    and op not in (ops.neg, ops.dot)
}
FUNCTIONS |= {"pow": ops.pow, "ln": ops.log, "max": ops.maximum, "min": ops.minimum}
FUNCTIONS |= {
    f"arc{name[1:]}": FUNCTIONS[name] for name in ("asin", "acos", "atan", "atan2")
}

NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
NAME = r"[^\W\d][\w\u0300-\u036f]*['′]*"
_ATOM = f"{NUMBER}|{NAME}"
_TOKEN = re.compile(rf"{_ATOM}|\*\*|\S")
_RAISED = "⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]+"
# A power whose end is plain to see, so that x²y is no puzzle as x^2y is.
_SUPERSCRIPT = "↑"
_LIBRARY = r"(?<![\w.])(?:np|numpy|jnp|math|torch|ops)\."
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_SIGNS = str.maketrans(
    {
        **dict.fromkeys("−–‐‑", "-"),
        **dict.fromkeys("×·⋅∙∗", "*"),
        **dict.fromkeys("÷∕⁄", "/"),
        **dict.fromkeys("\u200b\ufeff"),
        **dict.fromkeys("\u2061\u2062", " "),  # invisible signs for "apply" and "times"
        "^": "**",
    }
)
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")


class FormulaError(ValueError):
    """The formula or a variable's value cannot be read."""


def key(name: str) -> str:
    """Let look-alikes, such as the two Greek phis or x and 𝑥, be one name."""
    return unicodedata.normalize("NFKC", name)


def function_named(name: str) -> ops.Op | None:
    return FUNCTIONS.get(key(name).lower())


def plain(text: str) -> str:
    """Turn typeset signs and libraries' names into those that parse() reads."""
    if len(text) > MAX_LENGTH:
        raise FormulaError(
            f"the input has {len(text):,} characters; the limit is {MAX_LENGTH:,}"
        )
    if latex := re.search(r"\\[a-zA-Z(\[]+|\$", text):
        raise FormulaError(
            f"{latex[0]} is LaTeX, which is not read: write as in (a + b)/sqrt(c)"
        )
    if odd := re.search(rf"{_RAISED}\s*(\^|\*\*|\.|(?<=\s){_RAISED})", text):
        raise FormulaError(f"{odd[0]!r} is ambiguous: add brackets")
    for sign in re.sub(_RAISED, "", text):
        if sign == _SUPERSCRIPT or unicodedata.decomposition(sign).startswith(
            ("<super", "<frac")
        ):
            raise FormulaError(
                f"cannot read {sign!r}: write powers with ^, and fractions with /"
            )
    text = re.sub(
        _RAISED, lambda run: f"{_SUPERSCRIPT}{run[0].translate(_SUPERSCRIPTS)} ", text
    )
    text = re.sub(
        rf"{_LIBRARY}(pi|e)\b", lambda name: f"({getattr(math, name[1])})", text
    )
    text = re.sub(_LIBRARY, "", text).translate(_SIGNS)
    # A root sign covers the next number or name, with its power.
    root = rf"√\s*((?>(?:{_ATOM})(?:(?:{_SUPERSCRIPT}|\*\*)-?(?:{_ATOM}))?))"
    if odd := re.search(rf"{root}\s*(?:[\w(\[{{.]|\*\*)", text):
        raise FormulaError(f"{_as_typed(odd[0])!r} is ambiguous: write sqrt(...)")
    return re.sub(root, r"√(\1)", text).replace("√", " sqrt")


def parse(text: str) -> tuple[ast.expr, list[str]]:
    """Token i stands in the tree as `_i`, so any name will do, even lambda."""
    tokens = _TOKEN.findall(text)
    try:
        return ast.parse(" ".join(_python(tokens, text)), mode="eval").body, tokens
    except SyntaxError as error:
        cause = error.msg if tokens else "nothing is there"
        raise FormulaError(f"cannot read {_as_typed(text)!r}: {cause}") from None
    except (RecursionError, MemoryError):
        raise FormulaError("the formula is nested too deeply") from None


def _python(tokens: list[str], text: str) -> list[str]:
    """Write the tokens as Python's, with the * that a product such as 2x leaves out."""
    source, left = [], ""
    # The brackets that are open, each with the `unclear` outside it.
    brackets: list[tuple[str, str]] = []
    # The / or ^ that a product without a sign might or might not belong to.
    unclear = ""
    for i, token in enumerate(tokens):
        is_atom = bool(re.fullmatch(_ATOM, token))
        follows_operand = bool(re.fullmatch(_ATOM, left)) or left in _CLOSING.values()
        if function_named(left) and token in ("**", _SUPERSCRIPT):
            raise FormulaError(f"the power goes after the brackets: write {left}(x)^2")
        if (
            follows_operand
            and (is_atom or token in _CLOSING)
            and _is_product(left, token)
        ):
            if unclear:
                raise FormulaError(
                    f"{_as_typed(text)!r} is ambiguous: add brackets, to show whether "
                    f"what follows {left} belongs to the {_as_typed(unclear)}"
                )
            source.append("*")
        if token in _CLOSING:
            brackets.append((token, unclear))
            unclear = ""
        elif token in _CLOSING.values() and brackets:
            opening, unclear = brackets.pop()
            if token != _CLOSING[opening]:
                raise FormulaError(
                    f"{opening} is closed by {token} in {_as_typed(text)!r}"
                )
        elif token in ("/", "**"):
            unclear = token
        elif token in ("+", "-", "*", ","):
            # The minus of e^-2x ends nothing.
            unclear = "" if follows_operand else unclear
        elif not is_atom and token not in (".", ")", _SUPERSCRIPT):
            advice = ": write abs(x)" if token == "|" else ""
            raise FormulaError(
                f"{token!r} has no meaning in {_as_typed(text)!r}{advice}"
            )
        sign = (
            "(" if token in _CLOSING else ")" if token in _CLOSING.values() else token
        )
        source.append(f"_{i}" if is_atom else sign.replace(_SUPERSCRIPT, "**"))
        left = token
    return source


def _is_product(left: str, right: str) -> bool:
    """Whether two operands side by side are multiplied. If not, they are a call."""
    if function_named(left) and right not in _CLOSING:
        raise FormulaError(f"{left} needs brackets: write {left}({right})")
    if re.fullmatch(NUMBER, right):
        raise FormulaError(f"an operator is missing between {left} and {right}")
    if re.fullmatch(NAME, left) and right in "[{" and not function_named(left):
        raise FormulaError(
            f"cannot read {left}{right}: names have no index, so write x1"
        )
    return not (re.fullmatch(NAME, left) and right in _CLOSING)


def _as_typed(text: str) -> str:
    return text.strip().replace("**", "^").replace(_SUPERSCRIPT, "^")
