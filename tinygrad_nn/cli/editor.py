"""--live: sliders for a formula's variables, and a box in which to change the formula."""

import re
from dataclasses import replace

from ..interactive.sliders import Sliders, State, check_count, message_of
from ..support.formatting import shorten
from ..viz.player.layout import Json
from .formula import Formula
from .syntax import NAME, plain


class Editor(Sliders):
    def __init__(self, text: str, formula: Formula, digits: int) -> None:
        super().__init__(formula.with_variables, {x.label: x for x in formula.variables}, digits)
        self.state = replace(self.state, formula=text, typed=text)

    def on_formula(self, request: Json) -> Json:
        if not isinstance(text := request.get("text"), str):
            raise ValueError("the formula must be text")
        # Each keystroke starts from what was there before the first, so a typo leaves no trace.
        before = self._state_before("formula")
        if _fault_in(text):
            state = self.state
        elif text.replace(" ", "") == before.formula.replace(" ", ""):
            state = replace(before, formula=text)
        else:
            state = _with_formula(before, text)
        return self._change(replace(state, typed=text), "formula")

    def _view(self, request: Json) -> Json:
        state = self.state
        if state.typed == state.formula:
            written = Formula(state.formula, [], default=1.0).written
            moved = [name for name, x in written.items() if state.inputs[name] != x]
            fault = ""
            remark = f"The formula only says where {', '.join(moved)} starts." if moved else ""
        else:
            fault = f"{_fault_in(state.typed)}. Still running: {shorten(state.formula, 40)}"
            remark = ""
        formula = {"text": state.typed, "fault": fault, "remark": remark}
        return super()._view(request) | {"formula": formula}


def _fault_in(text: str) -> str:
    try:
        if not (variables := Formula(text, [], default=1.0).variables):
            return "the formula needs a variable"
        check_count(variables)
    except (ValueError, ArithmeticError) as error:
        return message_of(error)
    return ""


def _with_formula(state: State, text: str) -> State:
    """A variable keeps its number, unless the formula now writes another, as in `k = 2`."""
    formula = Formula(text, [], default=1.0)
    order = [*state.names, *re.findall(NAME, plain(text))]  # rows stay where they are
    found = sorted(formula.variables, key=lambda x: order.index(x.label))
    new = {x.label: x.data for x in found if x.label not in state.first}
    new |= {name: x for name, x in formula.written.items() if state.first.get(name) != x}
    return replace(
        state,
        fn=formula.with_variables,
        formula=text,
        names=tuple(x.label for x in found),
        first=state.first | new,
        descent=(),
    ).refitted(new)
