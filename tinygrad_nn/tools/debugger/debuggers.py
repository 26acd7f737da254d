"""What is particular to each kind of debugger.

There are two. ipdb and most others for a terminal are kinds of pdb. VS Code and
JupyterLab both use debugpy.
"""

import bdb
import os
import sys
from collections.abc import Callable
from types import FrameType, TracebackType
from typing import Any

from tinygrad_nn.tools.debugger.stand_in_code import RUNNER
from tinygrad_nn.tools.recording.user_code import is_users_file


def debugger_starter() -> Callable[[], None]:
    """Give breakpoint(), or else pdb's start where breakpoint() would do nothing.

    That is so in a notebook whose debugger is switched off.
    """
    is_debugpys = sys.breakpointhook.__module__ == "pydevd" and "debugpy" in sys.modules
    if is_debugpys and not _connected_debugpy() and not os.getenv("PYTHONBREAKPOINT"):
        import pdb

        return pdb.set_trace  # which in a notebook is IPython's
    return breakpoint


def heed_editors_breakpoints(heed: bool) -> None:
    """Say whether this thread is to stop at the breakpoints set in an editor."""
    debugpy = _connected_debugpy()
    if debugpy:
        debugpy.trace_this_thread(heed)


def users_stack(
    debugger: bdb.Bdb, frame: FrameType | None, entry: TracebackType | None
) -> tuple[list[tuple[FrameType, int]], int]:
    """Give what debugger.get_stack() does, less the frames that lead to a stand-in.

    That is the frames for `where` and `up`, and the index of the current one.
    """
    stack, current = type(debugger).get_stack(debugger, frame, entry)
    stand_ins = [i for i, (each, _) in enumerate(stack) if RUNNER in each.f_globals]
    if not stand_ins or current < stand_ins[0]:
        return stack, current
    outer = stack[: stand_ins[0]]
    users = [pair for pair in outer if is_users_file(pair[0].f_code.co_filename)]
    return users + stack[len(outer) :], current - len(outer) + len(users)


def dismiss(debugger: object) -> None:
    """Let a program run on at full speed, and stop at none of pdb's breakpoints."""
    if isinstance(debugger, bdb.Bdb):
        debugger.clear_all_breaks()
        debugger.set_continue()


def _connected_debugpy() -> Any:
    debugpy = sys.modules.get("debugpy")
    return debugpy if debugpy and debugpy.is_client_connected() else None
