"""Random text through the formula reader, beside a reader written another way."""

import functools
import math
import operator
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tinygrad_nn import NumericError
from tinygrad_nn.tools.cli.formula import Formula
from tinygrad_nn.tools.cli.syntax import FormulaError

X = 0.7
FUNCTIONS = {
    "sin": math.sin,
    "σ": lambda z: 1 / (1 + math.exp(-z)),
    "np.tanh": math.tanh,
}
ATOMS = {"x": X, "𝑥": X, "2": 2.0, "1.5": 1.5, "π": math.pi}
BRACKETS = {"(": ")", "[": "]", "{": "}"}
TOKENS = [*FUNCTIONS, *ATOMS, *BRACKETS, *BRACKETS.values(), *"+-−*×/^²", ".sin()"]


def descend(tokens):
    """Recursive descent, straight from the rules of school algebra."""
    tokens = [{"−": "-", "×": "*"}.get(t, t) for t in reversed(tokens)]

    def take(*kinds):
        return tokens.pop() if tokens and tokens[-1] in kinds else None

    def total():
        y = product()
        while sign := take("+", "-"):
            y = y + product() if sign == "+" else y - product()
        return y

    def product():
        y = signed()
        while tokens and tokens[-1] not in ("+", "-", *BRACKETS.values()):
            y = y / signed() if take("*", "/") == "/" else y * signed()
        return y

    def signed():
        if sign := take("+", "-"):
            return signed() if sign == "+" else -signed()
        y = atom()
        while postfix := take("²", ".sin()"):
            y = y**2 if postfix == "²" else math.sin(y)
        return y ** signed() if take("^") else y

    def atom():
        token = tokens.pop()
        if token in BRACKETS:
            y = total()
            assert take(BRACKETS[token])
            return y
        return FUNCTIONS[token](bracketed()) if token in FUNCTIONS else ATOMS[token]

    def bracketed():
        assert tokens[-1] in BRACKETS
        return atom()

    y = total()
    assert not tokens
    return y


def read(text, settings=(f"x={X}",)):
    try:
        return Formula(text, settings)().data
    except (FormulaError, NumericError) as error:
        assert (
            str(error) and not re.search(r"\b_\d", str(error).replace(text, ""))
        ) or "_" in text
        return None


def grow(inner):
    return st.one_of(
        st.tuples(
            inner, st.sampled_from([[], *([sign] for sign in "+-−*×/^")]), inner
        ).map(lambda p: functools.reduce(operator.iadd, p, [])),
        st.tuples(
            st.sampled_from([[], *([f] for f in FUNCTIONS)]),
            st.sampled_from(list(BRACKETS)),
            inner,
        ).map(lambda p: [*p[0], p[1], *p[2], BRACKETS[p[1]]]),
        st.tuples(inner, st.sampled_from(["²", ".sin()"])).map(lambda p: [*p[0], p[1]]),
        inner.map(lambda tokens: ["-", *tokens]),
    )


WELL_FORMED = st.recursive(
    st.sampled_from(list(ATOMS)).map(lambda a: [a]), grow, max_leaves=6
)


def test_what_is_read_agrees_with_another_reader():
    agreed = []

    @settings(max_examples=1500)
    @given(WELL_FORMED | st.lists(st.sampled_from(TOKENS), max_size=7))
    def check(tokens):
        tokens = ["x", "+", *tokens]
        if (found := read(" ".join(tokens))) is not None:
            assert found == pytest.approx(descend(tokens), rel=1e-9, abs=1e-12), tokens
            agreed.append(tokens)

    check()
    assert len(agreed) > 300


PIECES = (
    st.sampled_from([*TOKENS, *";=,.'\n√|_e9 ⁻", "f(x)", "max", "**", "1e308"])
    | st.characters()
)


@settings(max_examples=1500)
@given(
    st.lists(PIECES, max_size=9).map("".join), st.lists(PIECES, max_size=3).map("".join)
)
def test_any_text_gives_a_number_or_a_message(text, setting):
    for settings_ in ([f"x={setting}"], ["x=2"]):
        found = read(text, settings_)
        assert found is None or math.isfinite(found)
