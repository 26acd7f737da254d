"""The ops that a homework asked for.

Also the methods that are no op of ours, or that just miss being one.
"""

import difflib
import re
from collections.abc import Iterable
from types import FunctionType

from tinygrad_nn.engine import Value
from tinygrad_nn.tools.own_engine.check.op_forms import FORMS, Form
from tinygrad_nn.tools.own_engine.interface import Engine

_SIGNS = {
    "+": "a + b",
    "-": "a - b",
    "*": "a * b",
    "/": "a / b",
    "**": "a ** 4",
    "^": "a ** 4",
}
_PYTHONS = {*dir(float), "__iadd__", "__isub__", "__imul__", "__itruediv__", "__ipow__"}


def required_forms(require: Iterable[str]) -> list[Form]:
    """Each is a sign, a method's name or a use such as a + 4.

    A name may come with or without its underscores.
    """
    known = {form.write(): form for form in FORMS}
    for form in FORMS:
        if form.write() != "a ** b":  # a power with a plain exponent will do
            known = {form.method: form, _bare(form.method): form} | known
    known |= {sign: known[written] for sign, written in _SIGNS.items()} | {
        "truediv": known["div"]
    }
    items = (
        [require]
        if isinstance(require, str)
        else [str(item).strip() for item in require]
    )
    names = [
        x
        for item in items
        for x in ([item] if item in known else re.findall(r"[^\s,]+", item))
    ]
    for name in names:
        if name not in known:
            near = _nearest(name, known)
            advice = (
                f"did you mean {near}?"
                if near
                else 'give ops such as + "*" "**" and tanh'
            )
            raise ValueError(f"no op that can be required is called {name!r}: {advice}")
    return list(dict.fromkeys(known[name] for name in names))


def near_misses(cls: type) -> dict[str, str]:
    """For each method that a class lacks, its own that looks like a slip for it.

    For example, tahn looks like a slip for tanh.
    """
    ours = {_bare(form.method): form.method for form in FORMS}
    found = {}
    for name in sorted(set(dir(cls)) - _PYTHONS - {form.method for form in FORMS}):
        near = _nearest(_bare(name), ours)
        if near and callable(getattr(cls, name, None)) and not hasattr(cls, ours[near]):
            found[ours[near]] = name
    return found


def own_methods(engine: Engine) -> list[str]:
    """Those that may be ops, and that we do not know."""
    cls, known = type(engine.make(1.0)), {*dir(Value), *(form.method for form in FORMS)}
    others = r"_|.*(grad|back|topo|zero|item|draw|print|plot|graph|trace)"
    names = (x for x in dir(cls) if x not in known and not re.match(others, x))
    return [name for name in names if type(getattr(cls, name, None)) is FunctionType]


def _nearest(name: str, names: Iterable[str]) -> str:
    """Two letters swapped are the likeliest slip.

    So tahn is tanh, though it is nearer to tan.
    """
    near = difflib.get_close_matches(name, names, cutoff=0.72)
    return max(near, key=lambda each: sorted(each) == sorted(name), default="")


def _bare(method: str) -> str:
    return method.strip("_").lower().replace("truediv", "div")
