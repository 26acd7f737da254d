"""Run our own work where no debugger can see it, so that `step` never lands there.

A debugger that is stepping stops in the next Python function that is called, so the
switch cannot be one. These are the C functions with which Python keeps a debugger from
stepping into itself.
"""

import ctypes
import operator
import sys
from collections.abc import Callable, Iterable
from functools import partial

_this_thread = ctypes.PYFUNCTYPE(ctypes.c_void_p)(
    ("PyThreadState_Get", ctypes.pythonapi)
)
_Switch = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)
_hide = _Switch(("PyThreadState_EnterTracing", ctypes.pythonapi))
_show = _Switch(("PyThreadState_LeaveTracing", ctypes.pythonapi))


class Hiding:
    """A `with` block that is hidden. It is for the thread that makes it."""

    def __init__(self) -> None:
        self.hide = partial(_hide, _this_thread())
        self.show = partial(_show, _this_thread())  # once for each hide()

    def __enter__(self) -> None:
        self.hide()

    def __exit__(self, *error: object) -> None:
        self.show()

    def do_in_sight(self, actions: Iterable[Callable[[], object]]) -> None:
        """Do these in the debugger's sight. However they end, all is hidden again."""
        # Python 3.11 does not notice that it is in sight until the next show().
        actions = [self.hide, self.show, *actions]
        sys.call_tracing(list, (map(operator.call, actions),))
