"""One line of progress, which appears only on a terminal and only once the work has turned out to be slow."""

import shutil
import sys
import threading
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager, nullcontext
from time import monotonic
from typing import TypeVar

Item = TypeVar("Item")

_PATIENCE = 1.0  # seconds
_BAR = 20  # letters


class _Task:
    def __init__(self, description: str, total: int | None) -> None:
        self.description, self.total, self.done = description, total, 0


_tasks: list[_Task] = []  # outermost first


@contextmanager
def working(description: str, total: int | None = None, *, hidden: bool = False) -> Iterator[_Task]:
    """Mark a stretch of work that may be slow. Nothing within `hidden` work is shown."""
    task, showing = _Task(description, total), not hidden and not _tasks and sys.stderr and sys.stderr.isatty()
    _tasks.append(task)
    try:
        with _painting() if showing else nullcontext():
            yield task
    finally:
        _tasks.remove(task)


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Yield the items, and count them on the line."""
    with working(description, len(items) if total is None and isinstance(items, Sized) else total) as task:
        for item in items:
            yield item
            task.done += 1


@contextmanager
def _painting() -> Iterator[None]:
    painter = threading.Thread(target=_paint, args=(finished := threading.Event(),), daemon=True)
    painter.start()
    try:
        yield
    finally:
        finished.set()
        painter.join()


def _paint(finished: threading.Event) -> None:
    """This thread imports nothing: beside busy work, loading a library of progress bars takes it several seconds."""
    start, width = monotonic(), 0
    if finished.wait(_PATIENCE):
        return
    while not finished.is_set():
        line = f"{_state()} {monotonic() - start:.0f} s"[: shutil.get_terminal_size().columns - 1]
        width = max(width, len(line))
        print(f"\r{line:{width}}", end="", file=sys.stderr, flush=True)
        finished.wait(0.1)
    print(f"\r{'':{width}}\r", end="", file=sys.stderr, flush=True)


def _state() -> str:
    """The outermost work that can be counted, or else the innermost."""
    description = "Working"
    for task in _tasks.copy():
        description = task.description
        if task.total:
            return f"{description} [{'#' * (_BAR * task.done // task.total):{_BAR}}] {task.done:,} of {task.total:,},"
    return f"{description}..."
