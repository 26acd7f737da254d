"""Check a class's in-place operators, such as `+=`, if it has any.

Without them, Python takes `y += b` for `y = y + b`, and that is what they must do.
"""

from typing import NamedTuple

from tinygrad_nn.tools.own_engine.check.op_survey import REFUSALS
from tinygrad_nn.tools.own_engine.check.snippets import Snippet, close, run
from tinygrad_nn.tools.own_engine.interface import Engine

SIGNS = {
    "__iadd__": "+=",
    "__isub__": "-=",
    "__imul__": "*=",
    "__itruediv__": "/=",
    "__ipow__": "**=",
}


class InPlace(NamedTuple):
    """One way to use such a method: with a Value on its right, or a plain number."""

    method: str
    operand: str  # "b" or "4"

    def alone(self) -> Snippet:
        return self._snippet(*self._lines("y"))

    def looking_back(self) -> Snippet:
        """Use it, and then look at the node that it began with."""
        return self._snippet(*self._lines("h"), "y = a")

    def twice(self, sign: str) -> Snippet:
        """Use it twice in one graph, where its inputs' gradients must add up."""
        return self._snippet(*self._lines("h"), *self._lines("k"), f"y = h {sign} k")

    def _lines(self, result: str) -> list[str]:
        return [f"{result} = a", f"{result} {SIGNS[self.method]} {self.operand}"]

    def _snippet(self, *lines: str) -> Snippet:
        if self.operand == "b":
            return Snippet({"a": 3.0, "b": 2.0}, lines)
        return Snippet({"a": 3.0}, lines)


def in_place_uses(engine: Engine) -> list[InPlace]:
    """List the ways in which a class's own in-place operators can be used."""
    cls = engine.leaf_class or engine.cls
    uses = []
    for method in SIGNS:
        if not callable(getattr(cls, method, None)):
            continue
        both = [InPlace(method, "b"), InPlace(method, "4")]
        errors = {use: run(use.alone(), engine.forward_only).error for use in both}
        written = [x for x in both if not isinstance(errors[x], NotImplementedError)]
        accepted = [x for x in written if not isinstance(errors[x], REFUSALS)]
        uses += accepted or written  # it need take only one kind of operand
    return uses


def changes_its_operand(engine: Engine, use: InPlace) -> bool:
    """Say whether the node on the left of the operator has another number after it."""
    snippet = use.looking_back()
    value = run(snippet, engine.forward_only).value
    return value is not None and not close(value, snippet.leaves["a"])
