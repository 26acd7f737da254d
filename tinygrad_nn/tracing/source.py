"""track_source(): make each node remember the line of the user's code that made it."""

import inspect
import linecache
import os
from collections.abc import Iterator
from contextlib import contextmanager

from ..engine import Value
from ..number_like import on_new_value


@contextmanager
def track_source() -> Iterator[None]:
    """Within the block, set each new Value's .source to "file.py:line: the code there"."""
    token = on_new_value.set(_note_source)
    try:
        yield
    finally:
        on_new_value.reset(token)


def _note_source(node: Value) -> None:
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").startswith("tinygrad_nn."):
        frame = frame.f_back
    if frame:
        file, line = frame.f_code.co_filename, frame.f_lineno
        code = linecache.getline(file, line).strip()
        # The folder is left out: pictures and pages get shared.
        node.source = f"{os.path.basename(file)}:{line}{': ' if code else ''}{code}"
