"""Events from sys.settrace, for Python 3.11.

It serves one tool at a time. Coverage can share it with us, and a debugger cannot.
Then there are no events, and `are_exact` says so.
"""

import dis
import sys
from types import FrameType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tinygrad_nn.tools.recording.events import Listener

_RESUME = dis.opmap["RESUME"]
_IDLE_EVENTS_IN_A_BATCH = 1000


class Events:
    """Tells a listener of events, from start() until stop()."""

    def __init__(self, listener: "Listener") -> None:
        self._listener = listener
        self.coverage: Any = None  # the tracer that we pass each event on to
        self.tracer = self._on_call  # one object, to know it again
        self.is_muted = False
        self._libraries_files: set[str] = set()
        self._idle_events = 0

    @property
    def are_exact(self) -> bool:
        """Whether every event reaches the listener. A debugger may take over."""
        return self.is_muted or sys.gettrace() is self.tracer

    def start(self) -> None:
        other = sys.gettrace()
        if other is None or _is_coverage(other):
            self.coverage = other
            sys.settrace(self.tracer)

    def join(self, frame: FrameType) -> None:
        """Ask for the events of a frame that is already running."""
        if self.are_exact and not hasattr(frame.f_trace, "passes_on_to"):
            frame.f_trace = self._frame_tracer(self.coverage and frame.f_trace)
            frame.f_trace_opcodes = True  # until its next line says otherwise

    def stop(self) -> None:
        if not self.are_exact:
            return
        sys.settrace(self.coverage)
        frame: FrameType | None = sys._getframe()
        while frame is not None:
            if hasattr(frame.f_trace, "passes_on_to"):
                frame.f_trace = frame.f_trace.passes_on_to  # type: ignore[union-attr]
                frame.f_trace_opcodes = False
            frame = frame.f_back

    def _on_call(self, frame: FrameType, event: str, argument: object) -> Any:
        """Give the tracer for a new frame's lines, or None to hear of none."""
        theirs = None
        if self.coverage is not None:
            theirs = self.coverage(frame, event, argument)
            sys.settrace(self.tracer)  # at each call, coverage takes it back

        # Most calls are a library's, so be done with those quickly.
        file = frame.f_code.co_filename
        if file in self._libraries_files:
            self._idle_events += 1
            if self._idle_events == _IDLE_EVENTS_IN_A_BATCH:
                self._idle_events = 0
                self._listener.on_idle_events(frame, _IDLE_EVENTS_IN_A_BATCH)
            return theirs
        if frame.f_globals.get("__name__") == "bdb":
            if frame.f_code.co_name == "set_trace":  # at a breakpoint()
                self.stop()  # or pdb would get the events of each instruction
        elif not self._listener.is_users(file):
            self._libraries_files.add(file)
        if not self._listener.follows(frame.f_code):
            return theirs

        frame.f_trace_opcodes = True  # a generator may go on in a shared line
        self._listener.on_call(frame, is_resumed=not _is_at_its_start(frame))
        return self._frame_tracer(theirs)

    def _frame_tracer(self, theirs: Any) -> Any:
        def trace(frame: FrameType, event: str, argument: object) -> Any:
            if theirs is not None and event != "opcode":
                theirs(frame, event, argument)
            if not self.are_exact:
                frame.f_trace_opcodes = False
            elif event == "return":
                self._listener.on_return(frame)
            elif event != "exception":
                is_shared = self._listener.on_step(frame)
                frame.f_trace_opcodes = is_shared and self.are_exact
            return frame.f_trace

        trace.passes_on_to = theirs  # type: ignore[attr-defined]
        return trace


class Unheard:
    """A block that runs none of the program's lines, and so needs no events."""

    def __enter__(self) -> None:
        self._events = getattr(sys.gettrace(), "__self__", None)
        if type(self._events) is Events:
            self._events.is_muted = True
            sys.settrace(self._events.coverage)

    def __exit__(self, *error: object) -> None:
        if type(self._events) is Events:
            self._events.is_muted = False
            if sys.gettrace() is self._events.coverage:  # no debugger has begun
                sys.settrace(self._events.tracer)


def _is_coverage(tracer: object) -> bool:
    owner = getattr(tracer, "__self__", tracer)
    return type(owner).__module__.partition(".")[0] == "coverage"


def _is_at_its_start(frame: FrameType) -> bool:
    """Say whether a frame is new, and not a generator's that goes on."""
    instruction = frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 2]
    return instruction == bytes([_RESUME, 0])
