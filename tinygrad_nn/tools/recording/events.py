"""Be told by Python of each call, line and return in the user's code.

There are two sources of such events, and the version of Python decides between them.
"""

import sys
from types import CodeType, FrameType
from typing import Protocol

if sys.version_info >= (3, 12):
    from tinygrad_nn.tools.recording.monitoring_events import MonitoringEvents as Events
    from tinygrad_nn.tools.recording.monitoring_events import Unheard
else:
    from tinygrad_nn.tools.recording.settrace_events import SettraceEvents as Events
    from tinygrad_nn.tools.recording.settrace_events import Unheard

__all__ = ["Events", "Listener", "Unheard"]


class Listener(Protocol):
    def is_users(self, file: str) -> bool:
        """Say whether any code in this file may be of interest."""

    def follows(self, code: CodeType) -> bool:
        """Say whether this code is ever of interest."""

    def on_call(self, frame: FrameType, is_resumed: bool) -> None:
        """A function has begun, or a generator goes on."""

    def on_step(self, frame: FrameType) -> bool:
        """A line is about to run. Say whether it holds several statements.

        If it does, this is called again before each of its instructions.
        """

    def on_return(self, frame: FrameType) -> None:
        """A function returns, yields or raises."""

    def on_idle_events(self, frame: FrameType, count: int) -> None:
        """Libraries have cost us so many events, which told us nothing."""
