"""Write a formula's tree as plain text, with only the brackets that it needs."""

from .. import ops
from ..formatting import number, printable
from ..ops import Number
from ..ops.notation import Call, Entry, Variable

SUM, PRODUCT, POWER, ATOM = range(4)  # how tightly each kind of formula holds together
MOST_ARGUMENTS = 4


def write(term: Number, context: int = SUM) -> str:
    text, tightness = _written(term)
    return f"({text})" if tightness < context else text


def _written(term: Number) -> tuple[str, int]:
    match term:
        case Variable(name):
            return name, ATOM
        case Entry(function, arguments, index):
            return f"{function}({_listed(arguments)})[{index}]", ATOM
        case Call(ops.add, [a, b]):
            return f"{write(a)} + {write(b, PRODUCT)}", SUM
        case Call(ops.sub, [a, b]):
            return f"{write(a)} − {write(b, PRODUCT)}", SUM
        case Call(ops.neg, [x]):
            return f"−{write(x, POWER)}", SUM
        case Call(ops.mul, [a, b]):
            return f"{write(a, PRODUCT)} · {write(b, POWER)}", PRODUCT
        case Call(ops.div, [a, b]):
            return f"{write(a, PRODUCT)}/{write(b, POWER)}", SUM
        case Call(ops.pow, [x, float(1) | int(1)]):
            return _written(x)
        case Call(ops.pow, [x, n]):
            return f"{write(x, ATOM)}^{write(n, ATOM)}", POWER
        case Call(ops.step, [x]):
            return f"[{write(x)} > 0]", ATOM
        case Call(ops.equal, [a, b]):
            return f"[{write(a)} == {write(b)}]", ATOM
        case Call(op, arguments):
            return f"{printable(op.name)}({_listed(arguments)})", ATOM
    return number(term).replace("-", "−"), SUM if term < 0 else ATOM


def _listed(terms: Number) -> str:
    if len(terms) > MOST_ARGUMENTS:
        return f"{write(terms[0])}, …, {write(terms[-1])}"
    return ", ".join(map(write, terms))
