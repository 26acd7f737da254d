"""Follow the numbers that were taken out of Values, from variable to variable."""

import ast
from numbers import Integral
from types import FrameType

from tinygrad_nn.engine import Value
from tinygrad_nn.ops import is_real
from tinygrad_nn.tools.recording.assignments import Target
from tinygrad_nn.tools.recording.foreign import as_ours, value_of
from tinygrad_nn.tools.recording.program_parts import Line
from tinygrad_nn.tools.recording.statements import Statement, dotted_name
from tinygrad_nn.tools.recording.taken_numbers import TakenNumbers

# The latest numbers from each line that took some, by that line's source.
InHand = dict[str, TakenNumbers]


class NumberFlow:
    """Where such numbers are in one frame."""

    def __init__(self, frame: FrameType) -> None:
        self._frame = frame
        self.in_hand: InHand = {}  # those that the statement under way has got
        self._in_variables: dict[str, InHand] = {}

    @property
    def are_about(self) -> bool:
        """Whether there are any to follow."""
        return bool(self.in_hand or self._in_variables)

    def hand_to(self, called: "NumberFlow") -> None:
        """Follow a number into a call, if it is an argument just as it was taken."""
        for source, taken in list(self.in_hand.items()):
            if len(taken.held) != 1:
                continue
            number = value_of(taken.held[0])._data
            for name, argument in called._frame.f_locals.items():
                if type(argument) is float and argument == number:
                    called._in_variables[name] = {source: taken}
                    self.in_hand.pop(source, None)

    def follow(self, statement: Statement) -> None:
        """Take in hand those in the variables read, and pass all on to those set."""
        for name in statement.reads.intersection(self._in_variables):
            self.in_hand = self._in_variables[name] | self.in_hand
        for expression in statement.sets:
            name = dotted_name(expression)
            before = self._in_variables.pop(name, {}) if name else {}
            is_replaced = (
                not isinstance(expression, ast.Subscript) and not statement.adds
            )
            held = {} if is_replaced else before
            if self.in_hand and _is_plain_data(Target(expression, self._frame).read()):
                held = held | self.in_hand
            if held and name:
                self._in_variables[name] = held
            match expression:
                case ast.Attribute(owner, "data") if not statement.adds:
                    self._follow_numbers_into(Target(owner, self._frame).read())

    def _follow_numbers_into(self, thing: object) -> None:
        """After `out.data = f(z.data)`, it is as if `out` had been made from z.data."""
        node = as_ours(thing)
        if not isinstance(node, Value) or not isinstance(node.part, Line):
            return
        by_source = {taken.source: taken for taken in node.part.taken}
        for source, taken in self.in_hand.items():
            taken.held = [each for each in taken.held if value_of(each) is not node]
            if taken.held or taken.values:
                taken.serial = min(taken.serial, node.serial - 1)
                by_source[source] = taken
        node.part.taken = tuple(by_source.values())


def _is_plain_data(thing: object) -> bool:
    """Say whether this is a number or an array, or a list that ends in one.

    A whole number, such as an index or a count, has no gradient to lose.
    """
    if isinstance(thing, list | tuple) and thing:
        thing = thing[-1]
    if isinstance(thing, list | tuple) and thing:  # a table
        thing = thing[-1]
    is_fractional = is_real(thing) and not isinstance(thing, Integral)
    return is_fractional or type(thing).__name__ == "ndarray"
