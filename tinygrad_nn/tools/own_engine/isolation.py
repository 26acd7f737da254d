"""Run a little of someone's code in this process, so it neither shows nor hangs."""

import dis
import io
import random
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import Context, ContextVar
from functools import lru_cache, wraps
from itertools import count
from types import CodeType, FrameType
from typing import Any, ParamSpec, TypeVar

from tinygrad_nn.tools.recording.user_code import is_users_file

# Code never ends if it passes both. A slow import takes the time but not the lines.
SECONDS, LINES = 1.0, 20_000
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_calls: ContextVar[list[CodeType] | None] = ContextVar("calls", default=None)


class Endless(BaseException):
    """Their `except Exception` does not catch it."""


def unseen(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Nothing is printed, tracked or followed in it.

    It always draws the same random numbers.
    """

    @wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        streams, state = (sys.stdin, sys.stdout, sys.stderr), random.getstate()
        # Replace stdin too, since exit() closes it.
        sys.stdin, sys.stdout, sys.stderr = (io.StringIO() for _ in streams)
        random.seed(0)
        try:
            with warnings.catch_warnings(action="ignore"):
                return Context().run(function, *args, **kwargs)
        finally:
            sys.stdin, sys.stdout, sys.stderr = streams
            random.setstate(state)

    return call


def with_time_limit(function: Callable[..., Result], *args: object) -> Result:
    """Give `function(*args)`, or raise Endless if it does not end.

    It counts the processor's time, so a busy machine changes nothing.

    This is no `with` block, because the tracer must be swapped and put back in one
    frame. Coverage's tracer pairs each call with a return, and else loses its place.
    """
    deadline, lines, debugger = time.process_time() + SECONDS, count(), sys.gettrace()
    calls = _calls.get()

    def on_line(frame: FrameType, event: str, argument: object) -> Any:
        if next(lines) > LINES and time.process_time() > deadline:
            raise Endless
        return on_line

    def on_call(frame: FrameType, event: str, argument: object) -> Any:
        if not is_users_file(frame.f_code.co_filename):
            return None
        if calls is not None:
            calls.append(frame.f_code)
        frame.f_trace_opcodes = _jumps_in_place(frame.f_code)
        return on_line

    sys.settrace(on_call)
    try:
        return function(*args)
    finally:
        sys.settrace(debugger)


@contextmanager
def noting_calls() -> Iterator[list[CodeType]]:
    """Give a list that gets each function of theirs that runs under a time limit."""
    calls: list[CodeType] = []
    token = _calls.set(calls)
    try:
        yield calls
    finally:
        _calls.reset(token)


@lru_cache(1024)
def _jumps_in_place(code: CodeType) -> bool:
    """As `while True: pass` does, which never begins a line."""
    return any(
        "JUMP" in x.opname and x.argval == x.offset for x in dis.get_instructions(code)
    )
