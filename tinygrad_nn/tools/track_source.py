"""track_source(): record a block of code, and follow the user's own engine in it."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from tinygrad_nn.tools.recording.tracker import tracking


@contextmanager
def track_source(engine: Callable[..., Any] | None = None) -> Iterator[None]:
    """Within the block, record which line and call of your code makes each Value.

    The views then show your source as it ran, and know your variables. Each new Value's
    .source is "file.py:line: the code there".

    Give it your own Value class, or a function that makes its leaves, and that engine
    is followed too: the views accept its nodes, and set its backward pass beside ours.
    """
    caller = sys._getframe(2)  # past contextlib's
    with ExitStack() as stack:
        if engine is not None:
            # Only here, so that recording works without own_engine/.
            from tinygrad_nn.tools.own_engine.following.watching import watching

            watch = stack.enter_context(watching(caller.f_globals))
            watch.see_ops(True)
            stack.callback(watch.see_ops, False)
            watch.follow(engine)
        stack.enter_context(tracking(caller))
        yield
