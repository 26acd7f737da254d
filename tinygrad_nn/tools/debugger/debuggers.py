"""What is particular to each kind of debugger.

There are two. ipdb and most others for a terminal are kinds of pdb. VS Code and
JupyterLab both use debugpy.
"""

import bdb
import sys
import traceback
from collections.abc import Callable
from types import FrameType, TracebackType
from typing import Any

from tinygrad_nn.tools.debugger.stand_in_code import RUNNER
from tinygrad_nn.tools.recording.user_code import is_users_file


def debugger_starter() -> Callable[[], None]:
    """Give breakpoint(), or Python's own form of it where debugpy's would do nothing.

    That is so in a notebook whose debugger is switched off.
    """
    is_debugpys = sys.breakpointhook.__module__.startswith("debugpy")
    if is_debugpys and not _connected_debugpy():
        return sys.__breakpointhook__
    return breakpoint


def heed_editors_breakpoints(heed: bool) -> None:
    """Say whether this thread is to stop at the breakpoints set in an editor."""
    debugpy = _connected_debugpy()
    if debugpy:
        debugpy.trace_this_thread(heed)


def _connected_debugpy() -> Any:
    debugpy = sys.modules.get("debugpy")
    return debugpy if debugpy and debugpy.is_client_connected() else None


def _is_the_programs(frame: FrameType) -> bool:
    """Say whether a frame is the user's, and not the program's that started theirs."""
    was_main = frame.f_globals.get("__name__") == "__main__"
    is_starter = was_main and frame.f_globals is not vars(sys.modules["__main__"])
    return is_users_file(frame.f_code.co_filename) and not is_starter


class Pdb:
    """A debugger of pdb's kind, made fit for stand-ins."""

    def __init__(self, debugger: Any) -> None:
        self._debugger = debugger
        self._debugger.get_stack = self._users_stack

    @staticmethod
    def tracing(frame: FrameType) -> "Pdb | None":
        """Give the one that is tracing this frame, if one is."""
        debugger = getattr(frame.f_trace, "__self__", None)
        return Pdb(debugger) if isinstance(debugger, bdb.Bdb) else None

    def forget_last_line(self) -> None:
        """Have `next` stop even if the line is the same, as in a loop on one line."""
        self._debugger.cmdframe = None

    def dismiss(self) -> None:
        """Let the program run on at full speed, and stop at no breakpoint."""
        self._debugger.clear_all_breaks()
        self._debugger.set_continue()
        for frame, _ in traceback.walk_stack(sys._getframe()):
            frame.f_trace = None
        vars(self._debugger).pop("get_stack", None)

    def _users_stack(
        self, frame: FrameType | None, entry: TracebackType | None
    ) -> tuple[list[tuple[FrameType, int]], int]:
        """Give the frames for `where` and `up`, and the index of the current one.

        Of those that lead to the first stand-in, only the user's own are left in.
        """
        stack, current = type(self._debugger).get_stack(self._debugger, frame, entry)
        stand_ins = [i for i, (each, _) in enumerate(stack) if RUNNER in each.f_globals]
        if not stand_ins or current < stand_ins[0]:
            return stack, current
        outer = stack[: stand_ins[0]]
        users = [pair for pair in outer if _is_the_programs(pair[0])]
        return users + stack[len(outer) :], current - len(outer) + len(users)
