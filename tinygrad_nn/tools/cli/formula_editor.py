"""--live: sliders for a formula's variables, and a box for changing the formula."""

from dataclasses import replace

from tinygrad_nn.tools.cli.formula import Formula
from tinygrad_nn.tools.formatting import shorten
from tinygrad_nn.tools.live.app import explained
from tinygrad_nn.tools.live.sliders.sliders import MOST_INPUTS, Sliders, State
from tinygrad_nn.tools.viz.player.layout import Json


class FormulaEditor(Sliders):
    def __init__(self, text: str, formula: Formula, digits: int) -> None:
        super().__init__(
            formula.with_variables, {x.label: x for x in formula.variables}, digits
        )
        self.state = replace(
            self.state, formula=text, typed=text, written=formula.written
        )

    def on_formula(self, request: Json) -> Json:
        if not isinstance(text := request.get("text"), str):
            raise ValueError("the formula must be text")
        # Each keystroke starts from what was there before the first, so a typo leaves
        # no trace.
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
        fault = remark = ""
        if state.typed != state.formula:
            fault = (
                f"{_fault_in(state.typed)}. Still running: {shorten(state.formula, 40)}"
            )
        if moved := [
            name for name, x in state.written.items() if state.values[name] != x
        ]:
            remark = f"The formula only says where {', '.join(moved)} starts."
        formula = {"text": state.typed, "fault": fault, "remark": remark}
        return super()._view(request) | {"formula": formula}


def _fault_in(text: str) -> str:
    try:
        count = len(Formula(text, [], default=1.0).variables)
    except (ValueError, ArithmeticError) as error:
        return explained(error)
    return (
        ""
        if 0 < count <= MOST_INPUTS
        else f"it needs from 1 to {MOST_INPUTS} variables"
    )


def _with_formula(state: State, text: str) -> State:
    """A variable keeps its number, unless the formula now writes another.

    The formula `k = 2` does so, for example.
    """
    formula = Formula(text, [], default=1.0)
    names = sorted((x.label for x in formula.variables), key=text.find)
    kept = [name for name in state.names if name in names]  # rows stay in their order
    new = {x.label: x.data for x in formula.variables if x.label not in state.first}
    new |= {
        name: x for name, x in formula.written.items() if state.first.get(name) != x
    }
    return replace(
        state,
        fn=formula.with_variables,
        formula=text,
        written=formula.written,
        names=tuple(dict.fromkeys([*kept, *names])),
        first=state.first | new,
        descent=(),
    ).refitted(new)
