"""Write a formula's tree as plain text, with only the brackets that it needs."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from tinygrad_nn import ops
from tinygrad_nn.ops import Number
from tinygrad_nn.ops.notation import Call, Entry, EntryOp, Term, Variable
from tinygrad_nn.tools.formatting import printable

# How tightly each kind holds together.
SIGNED, SUM, QUOTIENT, PRODUCT, POWER, ATOM = range(6)
MOST_TERMS = 4  # of a longer list or sum, only the ends are written
MOST_GIVEN_DIGITS = 10  # a number with more was computed, not typed
_DENOMINATOR = math.lcm(*range(1, 13))


@dataclass(eq=False)
class Rounded(Term):
    """A computed number. A line may need `extra` digits to read as true."""

    number: float
    extra: int = 0


@dataclass(eq=False)
class Constant(Rounded):
    """A number that the user may have typed."""


@dataclass(eq=False)
class Gradient(Term):
    name: str


@dataclass(eq=False)
class Partial(Term):
    """∂top/∂bottom. If top uses bottom several times, `use` says through which."""

    top: str
    bottom: str
    use: int = 0


@dataclass(eq=False)
class Total(Term):
    terms: Sequence[Number]


_is_plain = lru_cache(4096)(
    re.compile(r"[^\W\d](?:[\w.#'′\u0300-\u036f]|\[[^][]+\])*").fullmatch
)


@lru_cache(4096)  # a weight, or a slope, is written once for each of its uses
def _in_digits(x: float, digits: int) -> str:
    """Give significant digits, so that nothing small is shown as 0."""
    x += 0.0  # which turns -0.0 into 0.0
    return f"{x:.0f}" if 10**digits <= abs(x) + 0.5 < 1e6 else f"{x:.{digits}g}"


class Writer:
    """Another notation has to change only the templates and the methods under them."""

    BRACKETS, TIMES, MINUS, GAP = "({})", " · ", "−", "…"
    STEP, EQUAL, INDEX = "[{} > 0]", "[{} == {}]", "{}[{}]"
    GRADIENT, PARTIAL, USE = "{}.grad", "∂{}/∂{}", "{}[use {}]"
    INDENT = "  "
    NAMED = (math.e, "e"), (math.pi, "π")

    def __init__(self, digits: int) -> None:
        self.digits = digits

    def name(self, name: str) -> str:
        """A label such as a+b is bracketed, so that it cannot be read as arithmetic."""
        return name if _is_plain(name) else f"({name})"

    def function(self, name: str) -> str:
        return self.name(printable(name))

    def numeral(self, text: str) -> tuple[str, int]:
        return (self.MINUS + text[1:], SIGNED) if text[0] == "-" else (text, ATOM)

    def fraction(self, top: Number, bottom: Number) -> tuple[str, int]:
        return (
            f"{self.write(top, QUOTIENT, leads=True)}/{self.write(bottom, POWER)}",
            QUOTIENT,
        )

    def power(self, base: Number, exponent: Number) -> str:
        return f"{self.write(base, ATOM)}^{self.write(exponent, ATOM)}"

    def number(self, x: float, extra_digits: int = 0) -> str:
        return self.numeral(_in_digits(x, self.digits + extra_digits))[0]

    def given(self, x: float) -> str:
        return self.write(Constant(x))

    def write(self, term: Number, context: int = SIGNED, leads: bool = False) -> str:
        """A term that `leads` a formula needs no brackets for its sign alone."""
        text, tightness = self._written(term)
        bare = tightness >= context or (leads and tightness == SIGNED)
        return text if bare else self.BRACKETS.format(text)

    def sides(self, terms: Sequence[Number], sign: str = "=") -> list[str]:
        """An equation. A side that only repeats the next is left empty."""
        left, *texts = map(self.write, terms)
        written = [left]
        for i, text in enumerate(texts):
            relation = "=" if i else sign
            repeats = relation == "=" and texts[i + 1 : i + 2] == [text]
            written.append("" if repeats else f"{relation} {text}")
        return written

    def digits_of(self, term: Rounded) -> str:
        x = term.number
        if isinstance(term, Constant) and float(f"{x:.{MOST_GIVEN_DIGITS}g}") == x:
            return _in_digits(x, MOST_GIVEN_DIGITS)
        return _in_digits(x, self.digits + term.extra)

    def _written(self, term: Number) -> tuple[str, int]:
        if isinstance(term, Rounded):
            is_given = isinstance(term, Constant) and self._familiar(term.number)
            return is_given or self.numeral(self.digits_of(term))
        match term:
            case Call(EntryOp() as op, arguments):
                return self._written(Entry(op.name, arguments, op.index))
            case Call(op, arguments):
                return self._call(op, arguments)
            case Variable(name):
                return self.name(name), ATOM
            case Gradient(name):
                return self.GRADIENT.format(self.name(name)), ATOM
            case Partial(top, bottom, use):
                below = (
                    self.USE.format(self.name(bottom), use)
                    if use
                    else self.name(bottom)
                )
                return self.PARTIAL.format(self.name(top), below), ATOM
            case Total([only]):
                return self._written(only)
            case Total(terms):
                return " + ".join(self.ends(terms, QUOTIENT)), SUM
            case Entry(function, arguments, index):
                return self.INDEX.format(
                    self._applied(function, arguments), index
                ), ATOM
        return self._written(Constant(term))

    def _familiar(self, x: float) -> tuple[str, int] | None:
        """e, π, or a fraction such as 1/3."""
        if name := dict(self.NAMED).get(x):
            return name, ATOM
        whole = round(x * _DENOMINATOR) if 1e-3 < abs(x) < 100 else 0
        if not whole or not math.isclose(whole / _DENOMINATOR, x, rel_tol=1e-15):
            return None
        top, bottom = (
            n // math.gcd(whole, _DENOMINATOR) for n in (whole, _DENOMINATOR)
        )
        if bottom > 12 or 1000 % bottom == 0:  # 1/4 is written 0.25
            return None
        return self.fraction(top, bottom)[0], SUM if top < 0 else QUOTIENT

    def _call(self, op: ops.Op, arguments: Sequence[Number]) -> tuple[str, int]:
        write = self.write
        match op, arguments:
            case ops.mul, [a, b] if not (type(b) is float and b == 1):  # that is log(e)
                return write(a, PRODUCT) + self.TIMES + write(b, PRODUCT), PRODUCT
            case ops.mul, [a, _]:
                return self._written(a)
            case ops.add | ops.sub, [a, b]:
                sign = "+" if op is ops.add else self.MINUS
                return f"{write(a)} {sign} {write(b, QUOTIENT)}", SUM
            case ops.neg, [x]:
                return self.MINUS + write(x, POWER), SIGNED
            case ops.div, [a, b]:
                text, tightness = self.fraction(a, b)
                return text, SUM if text.startswith(self.MINUS) else tightness
            case ops.pow, [x, n]:
                # The power rule gives a plain 1 for the slope of a square.
                return (
                    self._written(x)
                    if isinstance(n, float) and n == 1
                    else (self.power(x, n), POWER)
                )
            case ops.step, [x]:
                return self.STEP.format(write(x)), ATOM
            case ops.equal, [a, b]:
                return self.EQUAL.format(write(a), write(b)), ATOM
            case ops.dot, [_, _, *_]:
                weights, inputs, bias = ops.split_dot(arguments)
                products = [
                    Call(ops.mul, pair) for pair in zip(weights, inputs, strict=True)
                ]
                no_bias = isinstance(bias, Constant) and not bias.number
                return write(
                    Total(products) if no_bias else Total(products) + bias
                ), SUM
        return self._applied(op.name, arguments), ATOM

    def _applied(self, function: str, arguments: Sequence[Number]) -> str:
        return self.function(function) + self.BRACKETS.format(
            ", ".join(self.ends(arguments))
        )

    def ends(self, terms: Sequence[Number], context: int = SIGNED) -> list[str]:
        ends = terms if len(terms) <= MOST_TERMS else [terms[0], None, terms[-1]]
        return [
            self.GAP if x is None else self.write(x, context, not i)
            for i, x in enumerate(ends)
        ]
