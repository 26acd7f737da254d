"""One of the user's frames as it runs: its statement, its loops' turns and its parts.

Most lines make no Value. So a frame only counts, until a Value asks for its line.
"""

import ast
from dataclasses import dataclass, field
from numbers import Integral
from types import CodeType, FrameType

from tinygrad_nn.engine import Value
from tinygrad_nn.ops import is_real
from tinygrad_nn.tools.recording.assignments import Target
from tinygrad_nn.tools.recording.foreign import as_ours, value_of
from tinygrad_nn.tools.recording.program_parts import (
    FunctionCall,
    Line,
    RecordedFrame,
    Turn,
)
from tinygrad_nn.tools.recording.snapshots import Snapshots
from tinygrad_nn.tools.recording.statements import Sources, Statement, dotted_name
from tinygrad_nn.tools.recording.taken_numbers import TakenNumbers
from tinygrad_nn.tools.recording.variables import (
    Array,
    Key,
    find_arrays,
    key_of,
    of_the_user,
)
from tinygrad_nn.value.parts import Part

_LONGEST_FLAT_LIST = 256

# The latest numbers from each line that took some, by that line's source.
InHand = dict[str, TakenNumbers]


@dataclass
class Shared:
    """What all the frames of one recording share."""

    sources: Sources = field(default_factory=Sources)
    snapshots: Snapshots = field(default_factory=Snapshots)
    program_arrays: list[Array[Key]] = field(default_factory=list)


class RunningFrame:
    def __init__(self, frame: FrameType, shared: Shared) -> None:
        self.frame = frame
        self.positions = shared.sources.positions_in(frame)
        self.recorded = RecordedFrame(frame.f_code, frame.f_globals.get("__name__", ""))
        self.statement: Statement | None = None
        # How many turns each loop has begun. One whose start we missed is not here.
        self.turn_counts: dict[Statement, int] = {}
        self._shared = shared

        # Parts, which are made when a Value first needs them.
        self.has_part = False
        self.part: Part | None = None  # its call, or else the part that it runs in
        self.line: Line | None = None
        self.groups: dict[Statement, Part] = {}  # by the `with` that opened them
        self._turns: dict[Statement, Turn] = {}
        self._targets: list[Target] = []
        self._first_serial = 0  # of the Values that the line makes
        self._first_length = 0  # of the list that it adds to

        # Numbers that were taken out of Values.
        self.in_hand: InHand = {}  # those that the statement under way has got
        self._in_variables: dict[str, InHand] = {}

    # Moving on

    def step_to(self, statement: Statement) -> None:
        """Go on to the very next statement that runs, and count a turn if one begins.

        A loop's heading runs before each of its turns, and its body then follows.
        """
        previous = self.statement
        self.end_line()
        self.statement = statement
        if previous in statement.around and previous in self.turn_counts:
            self.turn_counts[previous] += 1
            self._turns.pop(previous, None)
        if statement.kind == "loop":
            is_entered = previous is None or statement not in previous.around
            if is_entered:
                self.turn_counts[statement] = 0

    def jump_to(self, statement: Statement | None) -> None:
        """Go to a statement by a way that we did not see, and so know no turns."""
        line = self.line
        self.end_line()
        if line is not None:
            line.snapshot = None  # the variables have moved on since
        self.statement = statement
        self.turn_counts = {}

    @property
    def is_in_a_part(self) -> bool:
        """Whether a part has been made for something that is still under way."""
        if self.line is not None or isinstance(self.part, FunctionCall):
            return True
        around = self.statement.around if self.statement else ()
        return any(outer in self._turns or outer in self.groups for outer in around)

    # Making parts

    def make_part(self, outer: Part | None) -> None:
        """Make the part for this call. A module's lines go straight into `outer`."""
        code = self.frame.f_code
        self.has_part = True
        self.part = outer
        if code.co_name != "<module>":
            self.part = FunctionCall(_name_of(code), outer)

    def current_line(self, serial: int) -> Part | None:
        """Give the run of the statement under way. A new one begins at `serial`."""
        if self.statement is None:
            return self.part
        if self.line is None:
            parent = self._part_around(self.statement)
            self.line = Line(
                self.statement, self.recorded, parent, self._shared.program_arrays
            )
            self._targets = [Target(x, self.frame) for x in self.statement.sets]
            self._first_serial = serial
            self._first_length = self._targets[0].length() if self.statement.adds else 0
        return self.line

    def _part_around(self, statement: Statement) -> Part | None:
        """Give the innermost turn or group that a statement is in, or else the call."""
        part = self.part
        for outer in statement.around:
            if outer.kind == "with":
                part = self.groups.get(outer, part)
            elif outer in self.turn_counts:
                turn = self._turns.get(outer)
                if turn is None or turn.parent is not part:
                    turn = Turn(outer, part, self.turn_counts[outer])
                    self._turns[outer] = turn
                part = turn
        return part

    # Reading variables

    def end_line(self) -> None:
        """Note what the statement under way has done, and be ready for the next."""
        if self.line is not None or self.in_hand or self._in_variables:
            self.note_line()
            self.line = None
            self._targets = []
            self.in_hand = {}

    def note_line(self) -> None:
        """Note what the statement under way has done so far."""
        if self._in_variables or self.in_hand:
            self._follow_taken_numbers()
        if self.line is not None:
            self.line.arrays = self._new_arrays()
            self.line.snapshot = self._shared.snapshots.take(self.frame)
            self.line.taken = tuple(self.in_hand.values())

    def note_call(self) -> None:
        """Note the Values in a call's variables, such as its arguments."""
        if isinstance(self.part, FunctionCall):
            variables = of_the_user(self.frame.f_locals)
            flat = [(name, thing) for name, thing in variables if _is_flat(thing)]
            self.part.arrays = [array.as_keys() for array in find_arrays(flat)]

    def _new_arrays(self) -> list[Array[Key]]:
        """List the Values that the line has made, in the variables that it sets."""
        arrays: list[Array[Key]] = []
        for target in self._targets:
            held = target.read()
            if type(held) is Value:  # the usual case, which needs no walk
                if held.serial >= self._first_serial:
                    arrays.append(Array(target.name, {(): key_of(held)}))
                continue
            for array in find_arrays([(target.name, held)], self._first_length):
                new = {
                    index: key_of(value)
                    for index, value in array.items.items()
                    if value.serial >= self._first_serial
                }
                if new:
                    arrays.append(array.with_items(new))
        return arrays

    def hand_numbers_to(self, called: "RunningFrame") -> None:
        """Follow a number into a call, if it is an argument just as it was taken."""
        for source, taken in list(self.in_hand.items()):
            if len(taken.held) != 1:
                continue
            number = value_of(taken.held[0])._data
            for name, argument in called.frame.f_locals.items():
                if type(argument) is float and argument == number:
                    called._in_variables[name] = {source: taken}
                    self.in_hand.pop(source, None)

    def _follow_taken_numbers(self) -> None:
        """Take in hand those in the variables read, and pass all on to those set."""
        statement = self.statement
        if statement is None:
            return
        for name in statement.reads.intersection(self._in_variables):
            self.in_hand = self._in_variables[name] | self.in_hand
        for expression in statement.sets:
            name = dotted_name(expression)
            before = self._in_variables.pop(name, {}) if name else {}
            is_replaced = (
                not isinstance(expression, ast.Subscript) and not statement.adds
            )
            held = {} if is_replaced else before
            if self.in_hand and _is_plain_data(Target(expression, self.frame).read()):
                held = held | self.in_hand
            if held and name:
                self._in_variables[name] = held
            match expression:
                case ast.Attribute(owner, "data") if not statement.adds:
                    self._follow_numbers_into(Target(owner, self.frame).read())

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


def _name_of(code: CodeType) -> str:
    """Give the name for a call. The call of an object goes by its class."""
    *outer, name = code.co_qualname.split(".")
    is_method = outer and outer[-1] != "<locals>"
    if is_method and name == "__init__":
        return f"new {outer[-1]}"
    if is_method and name in ("__call__", "forward"):
        return outer[-1]
    return name.strip("<>")


def _is_flat(thing: object) -> bool:
    """Say whether this is a Value, or a short list of them.

    Anything larger, such as all the weights, would be read again in every call.
    """
    if isinstance(thing, list | tuple) and 0 < len(thing) <= _LONGEST_FLAT_LIST:
        thing = thing[0]
    return isinstance(as_ours(thing), Value)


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
