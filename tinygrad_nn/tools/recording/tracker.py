"""Make each line and call of the user's own code a part.

It looks at Python's frames whenever a Value or a part is made. So it leaves
sys.settrace to debuggers and to coverage, and it sees only the lines that make Values.
"""

import inspect
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from operator import is_
from types import CodeType, FrameType

from tinygrad_nn.engine import Value, serials
from tinygrad_nn.tools.formatting import source_line
from tinygrad_nn.tools.recording.foreign import as_ours
from tinygrad_nn.tools.recording.statements import Sources, Statement
from tinygrad_nn.tools.recording.user_code import is_users_file
from tinygrad_nn.tools.recording.variables import (
    Array,
    Key,
    Target,
    find_arrays,
    key_of,
    of_the_user,
    read,
)
from tinygrad_nn.value.hooks import on_new_part, on_new_value
from tinygrad_nn.value.parts import Group, Part, current_part, outwards

_COMPREHENSIONS = {"<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>"}


class Line(Part):
    """One run of one statement."""

    def __init__(
        self, statement: Statement, parent: Part | None, kept: list[Array[Key]]
    ) -> None:
        super().__init__(f"line {statement.start[0]}")
        self.statement, self.parent = statement, parent
        # The new Values in the variables that it set.
        self.arrays: list[Array[Key]] = []
        self.kept = kept  # the program's variables when tracking ended


class Turn(Part):
    """One turn of a loop."""

    def __init__(self, loop: Statement, parent: Part | None, number: int) -> None:
        super().__init__(f"line {loop.start[0]}")
        self.statement, self.parent, self.number = loop, parent, number


class FunctionCall(Part):
    def __init__(self, name: str, parent: Part | None) -> None:
        super().__init__(name)
        self.parent = parent
        self.arrays: list[Array[Key]] = []  # its variables when it ended


class _Running:
    """One of the user's frames, and where it stood when it last made something."""

    def __init__(
        self, frame: FrameType, part: Part | None, is_call: bool = False
    ) -> None:
        self.frame, self.part, self._is_call = frame, part, is_call
        self.line: Line | None = None
        self.groups: dict[Statement, Part] = {}  # by the `with` that opened them
        # With each turn go its loop's counters.
        self._turns: dict[Statement, tuple[Turn, list[object]]] = {}
        self._counts = Counter[tuple[Statement, Part | None]]()

    def move_to(
        self, statement: Statement, kept: list[Array[Key]], serial: int
    ) -> Line:
        """Give the current run of `statement`, or a new one from `serial` on."""
        turning = self._loop_that_turned(statement)
        if self.line and self.line.statement is statement and not turning:
            return self.line
        self.note_variables()
        parent, turns = self.part, {}
        for outer in statement.around:
            if outer.kind == "with":
                parent = self.groups.get(outer, parent)
                continue
            turn, counters = self._turns.get(outer, (None, []))
            if outer is turning or not turn or turn.parent is not parent:
                self._counts[outer, parent] += 1
                index = read(self.frame, outer.index)
                number = (
                    index + 1 if type(index) is int else self._counts[outer, parent]
                )
                turn = Turn(outer, parent, number)
                counters = [read(self.frame, name) for name in outer.counters]
            parent, turns[outer] = turn, (turn, counters)
        self.line, self._turns, self._first = (
            Line(statement, parent, kept),
            turns,
            serial,
        )
        self._targets = [
            Target(expression, self.frame) for expression in statement.sets
        ]
        self._before = [(x := target.read(), _length(x)) for target in self._targets]
        return self.line

    def _loop_that_turned(self, statement: Statement) -> Statement | None:
        loops = [outer for outer in statement.around if outer in self._turns]
        if not loops or not self.line:
            return None
        for loop in loops:
            now = (read(self.frame, name) for name in loop.counters)
            if not all(map(is_, now, self._turns[loop][1])):
                return loop
        last = self.line.statement
        went_back = (
            self._has_finished() if statement is last else statement.start < last.start
        )
        return loops[-1] if went_back else None

    def _has_finished(self) -> bool:
        """Whether the line has set its variables since it began."""
        assert self.line
        for target, (before, length) in zip(self._targets, self._before, strict=True):
            now = target.read()
            if self.line.statement.adds == "at once" and _length(now) != length:
                return True
            # An array's row is a new view each time.
            if now is not before and type(now).__name__ != "ndarray":
                return True
        return False

    def note_variables(self) -> None:
        if not self.line:
            return
        self.line.arrays = []
        for target, (_, length) in zip(self._targets, self._before, strict=True):
            first = length if self.line.statement.adds else 0
            for array in find_arrays([(target.name, target.read())], first):
                new = {
                    i: key_of(x)
                    for i, x in array.items.items()
                    if x.serial >= self._first
                }
                if new:
                    self.line.arrays.append(Array(array.name, new, array.model))

    def end(self) -> None:
        self.note_variables()
        if self._is_call and isinstance(self.part, FunctionCall):
            lists = [
                (name, x) for name, x in of_the_user(self.frame.f_locals) if _is_flat(x)
            ]
            self.part.arrays = [array.as_keys() for array in find_arrays(lists)]


def _length(x: object) -> int:
    return len(x) if isinstance(x, list) else 0


def _is_flat(x: object) -> bool:
    """Anything deeper, such as the weights, would be read again in every call."""
    first = x[0] if isinstance(x, list | tuple) and 0 < len(x) <= 256 else x
    return isinstance(as_ours(first), Value)


class Tracker:
    def __init__(
        self, outside: FrameType | None, start: FrameType | None = None
    ) -> None:
        """It sees the frames that `outside` has called.

        The lines of `start` are the top.
        """
        self._sources, self._kept, self._outside = (
            Sources(),
            list[Array[Key]](),
            outside,
        )
        self._stack = [_Running(start, current_part.get())] if start else []
        self._depths = {running.frame: 0 for running in self._stack}
        # This file is the user's own, even if it is installed.
        self._own_file = start.f_code.co_filename if start else ""
        self._source_of = cache(source_line)

    def note_value(self, node: Value) -> None:
        self._serial = node.serial
        node.part = self._locate()
        if frame := next(self._users_frames(), None):
            node.source = self._source_of(frame.f_code.co_filename, frame.f_lineno)

    def note_part(self, part: Part) -> None:
        self._serial = next(serials)
        part.parent = found = self._locate()
        if (
            isinstance(part, Group)
            and isinstance(found, Line)
            and found.statement.kind == "with"
        ):
            # It holds the lines of its block, so it is not inside the line that opens
            # it.
            groups = self._stack[-1].groups
            is_second = groups.get(found.statement) is current_part.get() is not None
            part.parent = current_part.get() if is_second else found.parent
            groups[found.statement] = part

    def _users_frames(self) -> Iterator[FrameType]:
        frame = inspect.currentframe()
        while frame and frame is not self._outside:
            file = frame.f_code.co_filename
            if is_users_file(file) or file == self._own_file:
                yield frame
            frame = frame.f_back

    def _locate(self) -> Part | None:
        """Bring the stack up to date, and give the innermost part that is under way."""
        new, depth = [], -1
        for frame in self._users_frames():
            if frame in self._depths and self._is_where_it_was(frame):
                depth = self._depths[frame]
                break
            # Comprehensions belong to their statement.
            if frame.f_code.co_name not in _COMPREHENSIONS:
                new.append(frame)
        while len(self._stack) > depth + 1:
            self._stack[-1].end()
            del self._depths[self._stack.pop().frame]

        part = current_part.get()
        if self._stack:
            running = self._stack[-1]
            opened_in = next((p for p in outwards(part) if isinstance(p, Line)), None)
            if not opened_in or opened_in is not running.line:
                part = self._line_of(running)
        for frame in reversed(new):
            if is_call := frame.f_code.co_name != "<module>":
                part = FunctionCall(_name_of(frame.f_code), part)
            self._depths[frame] = len(self._stack)
            self._stack.append(running := _Running(frame, part, is_call))
            part = self._line_of(running)
        return part

    def _line_of(self, running: _Running) -> Line:
        return running.move_to(
            self._sources.statement(running.frame), self._kept, self._serial
        )

    def _is_where_it_was(self, frame: FrameType) -> bool:
        """A generator goes on wherever it is asked, so each stretch is a new call."""
        if not _can_pause(frame.f_code) or not (depth := self._depths[frame]):
            return True
        caller = self._stack[depth - 1]
        return caller.frame in self._users_frames() and caller.line is self._line_of(
            caller
        )

    def note_variables(self) -> None:
        """Read the variables as they are now: the last lines' and the program's."""
        for running in self._stack:
            running.end()
        frames = [*self._users_frames()][::-1]
        scopes = {
            id(s): s for frame in frames for s in (frame.f_globals, frame.f_locals)
        }
        variables = [pair for scope in scopes.values() for pair in of_the_user(scope)]
        self._kept[:] = [array.as_keys() for array in find_arrays(variables)]

    def start(self) -> None:
        on_new_value.set(self.note_value)
        on_new_part.set(self.note_part)
        _tracker.set(self)


_tracker: ContextVar[Tracker | None] = ContextVar("tracker", default=None)


def _name_of(code: CodeType) -> str:
    """The call of an object goes by its class."""
    *outer, name = code.co_qualname.split(".")
    if (
        outer
        and outer[-1] != "<locals>"
        and name in ("__call__", "forward", "__init__")
    ):
        return f"new {outer[-1]}" if name == "__init__" else outer[-1]
    return name.strip("<>")


def _can_pause(code: CodeType) -> bool:
    return bool(code.co_flags & (inspect.CO_GENERATOR | inspect.CO_COROUTINE))


def note_variables() -> None:
    """A view made inside the block needs the variables before the block ends."""
    if tracker := _tracker.get():
        tracker.note_variables()


@contextmanager
def restoring_hooks() -> Iterator[None]:
    value_hook, part_hook, tracker = (
        on_new_value.get(),
        on_new_part.get(),
        _tracker.get(),
    )
    try:
        yield
    finally:
        on_new_value.set(value_hook)
        on_new_part.set(part_hook)
        _tracker.set(tracker)


@contextmanager
def tracking(frame: FrameType) -> Iterator[None]:
    """Within the block, record the lines of `frame` and of all that it calls."""
    if _tracker.get():  # the block around this one sees all of it
        yield
        return
    tracker = Tracker(frame.f_back, frame)
    with restoring_hooks():
        tracker.start()
        try:
            yield
        finally:
            tracker.note_variables()
