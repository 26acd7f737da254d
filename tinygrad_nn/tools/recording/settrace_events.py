"""Events from sys.settrace, for Python 3.11.

A thread has room for one tracer, which hears of calls, and each frame for one, which
hears of its lines. A debugger or coverage needs the same places. So we take them, and
pass each event on. While that other tool has an event, it may set its tracers again, as
pdb does at `continue`. So afterwards we take back any place that we have lost.
"""

import dis
import sys
import traceback
from collections.abc import Callable
from types import FrameType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tinygrad_nn.tools.recording.events import Listener

_RESUME = dis.opmap["RESUME"]
_IDLE_EVENTS_IN_A_BATCH = 1000

# The function in each of these modules with which breakpoint() starts a debugger.
_STARTS_A_DEBUGGER = {"bdb": "set_trace", "pydevd": "settrace"}


class SettraceEvents:
    """Tells a listener of events, from start() until stop()."""

    def __init__(self, listener: "Listener") -> None:
        self._listener = listener
        self._tracer = self._on_call  # one object, to know it again
        self._other: Any = None  # the thread's tracer that we pass each call on to
        self._settrace = _plain_settrace()
        self._is_on = False
        self._is_muted = False
        self._is_passing_on = False
        self._libraries_files: set[str] = set()
        self._idle_events = 0

    @property
    def are_exact(self) -> bool:
        """Whether every event reaches the listener. A program may set a tracer too."""
        return sys.gettrace() is self._tracer or self._is_muted or self._is_passing_on

    def start(self) -> None:
        self._is_on = True
        self.take_back(sys._getframe())

    def stop(self) -> None:
        self._is_on = False
        if sys.gettrace() is self._tracer:
            self._settrace(self._other)
        for frame, _ in traceback.walk_stack(sys._getframe()):
            if self._is_ours(frame.f_trace):
                frame.f_trace = frame.f_trace.passes_on_to  # type: ignore[union-attr]
                frame.f_trace_opcodes = False

    def mute(self) -> bool:
        """Go without events for speed, if no tool needs them. Say whether we do."""
        if self._other is not None or sys.gettrace() is not self._tracer:
            return False
        self._is_muted = True
        self._settrace(None)
        return True

    def unmute(self) -> None:
        self._is_muted = False
        if self._is_on:
            self._settrace(self._tracer)

    def take_back(self, innermost: FrameType) -> None:
        """Put our tracers in front of any that another tool has set."""
        if not self._is_on:
            return
        for frame, _ in traceback.walk_stack(innermost):
            is_followed = self._listener.follows(frame.f_code)
            if self._is_ours(frame.f_trace):
                if is_followed and frame is not innermost:
                    break  # a tool that has not reached this frame has gone no further
            elif is_followed or frame.f_trace is not None:
                frame.f_trace = self._frame_tracer(frame.f_trace, is_followed)
                frame.f_trace_opcodes = is_followed  # its next line may say otherwise
        if sys.gettrace() is not self._tracer:
            self._other = sys.gettrace()
            self._settrace = _plain_settrace()
            self._settrace(self._tracer)

    def _on_call(self, frame: FrameType, event: str, argument: object) -> Any:
        """Give the tracer for a new frame's lines, or None to hear of none."""
        # Most calls are a library's, so be done with those quickly.
        if frame.f_code.co_filename in self._libraries_files:
            self._idle_events += 1
            if self._idle_events == _IDLE_EVENTS_IN_A_BATCH:
                self._idle_events = 0
                self._listener.on_idle_events(frame, _IDLE_EVENTS_IN_A_BATCH)
            if self._other is None:
                return None
        else:
            self._on_other_call(frame)
        if self._other is not None:
            self._pass_on(self._other, frame, event, argument)
        return frame.f_trace

    def _on_other_call(self, frame: FrameType) -> None:
        """Take the call of a function that is not yet known to be a library's."""
        code = frame.f_code
        if self._listener.follows(code):
            self._listener.on_call(frame, is_resumed=not _is_at_its_start(frame))
            frame.f_trace = self._frame_tracer(None, is_followed=True)
            frame.f_trace_opcodes = True  # a generator may go on in a shared line
        elif frame.f_globals.get("__name__") in _STARTS_A_DEBUGGER:
            if _starts_a_debugger(frame):  # so hear of its return
                frame.f_trace = self._frame_tracer(None, is_followed=False)
        elif not self._listener.is_users(code.co_filename):
            self._libraries_files.add(code.co_filename)

    def _frame_tracer(self, theirs: Any, is_followed: bool) -> Any:
        """Give our tracer for a frame, for which the other tool has `theirs`."""

        def trace(frame: FrameType, event: str, argument: object) -> Any:
            if not is_followed or not self._is_on:
                frame.f_trace_opcodes = False
                if _starts_a_debugger(frame):
                    if event == "return":
                        self.take_back(frame)
                    return None
            elif event == "return":
                self._listener.on_return(frame)
            elif event != "exception":
                frame.f_trace_opcodes = self._listener.on_step(frame)
            if self._other is not None and event != "opcode":
                # pdb gives a caller a tracer only if it has none, and it has ours.
                self._pass_on(theirs or self._other, frame, event, argument)
            return frame.f_trace

        trace.events = self  # type: ignore[attr-defined]
        trace.passes_on_to = theirs  # type: ignore[attr-defined]
        return trace

    def _is_ours(self, frame_tracer: object) -> bool:
        return getattr(frame_tracer, "events", None) is self

    def _pass_on(self, tracer: Any, frame: FrameType, *event: object) -> None:
        """Call the other tool's tracer as Python would."""
        ours = frame.f_trace
        self._is_passing_on = True
        try:
            frame_tracer = tracer(frame, *event)
        finally:
            self._is_passing_on = False
        if frame_tracer is not None:
            frame.f_trace = frame_tracer
        if frame.f_trace is not ours or sys.gettrace() is not self._tracer:
            self.take_back(frame)


class Unheard:
    """A block that runs none of the program's lines, and so needs no events."""

    def __enter__(self) -> None:
        self._events: Any = getattr(sys.gettrace(), "__self__", None)
        self._has_muted = type(self._events) is SettraceEvents and self._events.mute()

    def __exit__(self, *error: object) -> None:
        if self._has_muted:
            if "bdb" in sys.modules or sys.gettrace() is not None:
                self._events.take_back(sys._getframe(1))  # a debugger may have started
            self._events.unmute()


def _plain_settrace() -> Callable[[Any], None]:
    """Give sys.settrace, without the warning that debugpy and PyCharm add to it."""
    holder = getattr(sys.modules.get("pydevd_tracing"), "TracingFunctionHolder", None)
    return getattr(holder, "_original_tracing", None) or sys.settrace


def _starts_a_debugger(frame: FrameType) -> bool:
    module = frame.f_globals.get("__name__", "")
    return _STARTS_A_DEBUGGER.get(module) == frame.f_code.co_name


def _is_at_its_start(frame: FrameType) -> bool:
    """Say whether a frame is new, and not a generator's that goes on."""
    instruction = frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 2]
    return instruction == bytes([_RESUME, 0])
