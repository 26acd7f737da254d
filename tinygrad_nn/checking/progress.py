"""A progress bar that shows only when a check turns out to be long."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from tqdm import tqdm

PATIENCE = 1.0  # seconds
T = TypeVar("T")


def with_progress(items: Iterable[T], total: int, what: str) -> Iterator[T]:
    start, rest = time.monotonic(), iter(items)
    for done, item in enumerate(rest, 1):
        yield item
        if time.monotonic() - start >= PATIENCE:
            # tqdm keeps out of logs and pipes if disable is None, but takes a notebook for one.
            disable = False if type(sys.stderr).__module__.startswith("ipykernel") else None
            yield from tqdm(rest, f"checking {what}", total, False, initial=done, disable=disable)
