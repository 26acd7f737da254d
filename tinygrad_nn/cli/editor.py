"""--live: sliders for a formula's variables, and a box in which to change the formula."""

from ..engine import Value
from ..interactive.sliders import Sliders
from ..viz.player.layout import Json
from .formula import Formula


class Editor(Sliders):
    def __init__(self, text: str, formula: Formula, digits: int) -> None:
        self.text = text
        super().__init__(formula.with_variables, _numbers(formula.variables), digits)

    def on_open(self, request: Json) -> Json:
        return super().on_open(request) | {"formula": self.text}

    def on_formula(self, request: Json) -> Json:
        if not isinstance(text := request.get("text"), str):
            raise ValueError("the formula must be text")
        formula = Formula(text, [], known=self.inputs)
        as_written = sorted(formula.variables, key=lambda x: text.find(x.label))
        self._start(formula.with_variables, _numbers(as_written))
        self.text = text
        return self.on_open(request)


def _numbers(variables: list[Value]) -> dict[str, float]:
    return {x.label: x.data for x in variables}
