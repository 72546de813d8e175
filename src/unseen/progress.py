"""A progress bar that appears only when a loop turns out to be slow, and only on a terminal."""

import sys
import time
from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

Item = TypeVar("Item")

_PATIENCE = 0.5  # seconds


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Yield the items, with a bar on standard error once they have taken a while."""
    total = len(items) if total is None and isinstance(items, Sized) else total
    remaining = iter(items)
    deadline = time.monotonic() + _PATIENCE if sys.stderr and sys.stderr.isatty() else float("inf")
    for done, item in enumerate(remaining, 1):
        yield item
        if time.monotonic() > deadline:
            from rich.console import Console
            from rich.progress import track as bar

            yield from bar(remaining, description, total, done, console=Console(stderr=True), transient=True)
