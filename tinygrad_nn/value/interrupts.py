"""Keep Ctrl-C from leaving numbers half written."""

from collections.abc import Callable


def finish(write: Callable[[], None]) -> None:
    """Run `write`, which must be safe to repeat. After a Ctrl-C, run it whole, and then stop."""
    try:
        write()
    except KeyboardInterrupt:
        write()
        raise
