"""The parts that a recorded program is made of: its lines, turns and calls.

A Value points to its part, so no part may hold a Value: that would be a cycle. A part
knows a Value only by its Key, or by a weak reference.
"""

from dataclasses import dataclass
from types import CodeType

from tinygrad_nn.tools.recording.snapshots import FrameSnapshot
from tinygrad_nn.tools.recording.statements import Statement
from tinygrad_nn.tools.recording.taken_numbers import TakenNumbers
from tinygrad_nn.tools.recording.variables import Array, Key
from tinygrad_nn.value.parts import Part


@dataclass(slots=True, eq=False)
class RecordedFrame:
    """What the lines of one call, or of one run of a file or a cell, have in common."""

    code: CodeType
    module: str  # the name of the one whose globals it has


class Line(Part):
    """One run of one statement."""

    __slots__ = ("arrays", "frame", "program_arrays", "snapshot", "statement", "taken")

    def __init__(
        self,
        statement: Statement,
        frame: RecordedFrame,
        parent: Part | None,
        program_arrays: list[Array[Key]],
    ) -> None:
        super().__init__(f"line {statement.start[0]}")
        self.parent = parent
        self.statement = statement
        self.frame = frame
        # All the program's variables, at the pass or when recording ended.
        self.program_arrays = program_arrays

        # These are filled in when the line ends.
        self.arrays: list[Array[Key]] = []  # the new Values in the variables it set
        self.snapshot: FrameSnapshot | None = None  # its frame's variables
        self.taken: tuple[TakenNumbers, ...] = ()  # those that it had in hand

    def __repr__(self) -> str:
        where = f"{self.statement.file}, {self.name}"
        within = "" if self.parent is None else f", in {_in_brief(self.parent)}"
        return f"<{where}{within}: {self.statement.text}>"


class Turn(Part):
    """One turn of a loop. The first has the number 1."""

    __slots__ = ("number", "statement")

    def __init__(self, loop: Statement, parent: Part | None, number: int) -> None:
        super().__init__(f"line {loop.start[0]}")
        self.parent = parent
        self.statement = loop
        self.number = number

    def __repr__(self) -> str:
        return f"<{_in_brief(self)}: {self.statement.text}>"


class FunctionCall(Part):
    """One call of a function. For a generator, it lasts until the next `yield`."""

    __slots__ = ("arrays",)

    def __init__(self, name: str, parent: Part | None) -> None:
        super().__init__(name)
        self.parent = parent
        self.arrays: list[Array[Key]] = []  # its variables when it ended

    def __repr__(self) -> str:
        return f"<call of {self.name}>"


def _in_brief(part: Part) -> str:
    return f"turn {part.number} of {part.name}" if isinstance(part, Turn) else part.name
