"""Progress bars belong on a terminal or in a notebook, not in a log or a pipe."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

PATIENCE = 1.0  # seconds
T = TypeVar("T")


def is_watched() -> bool:
    in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    return in_notebook or (sys.stderr is not None and sys.stderr.isatty())


def with_progress(items: Iterable[T], total: int, what: str) -> Iterator[T]:
    """Show a bar only once a check turns out to be long."""
    start, rest = time.monotonic(), iter(items)
    for done, item in enumerate(rest, 1):
        yield item
        if time.monotonic() - start >= PATIENCE:
            from tqdm import tqdm  # only here, as it is slow to import

            disable = not is_watched()
            yield from tqdm(
                rest, f"checking {what}", total, False, initial=done, disable=disable
            )
