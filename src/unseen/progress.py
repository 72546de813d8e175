"""One progress bar, which appears only on a terminal and only once the work has turned out to be slow."""

import sys
import threading
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

Item = TypeVar("Item")

_PATIENCE = 1.0  # seconds


@dataclass(eq=False)
class _Task:
    description: str
    total: int | None
    done: int = 0


_tasks: list[_Task] = []  # outermost first


@contextmanager
def working(description: str, total: int | None = None, *, hidden: bool = False) -> Iterator[_Task]:
    """Mark a stretch of work that may be slow. Nothing within `hidden` work starts a bar."""
    task, finished = _Task(description, total), threading.Event()
    showing = not hidden and not _tasks and sys.stderr is not None and sys.stderr.isatty()
    painter = threading.Thread(target=_paint, args=(task, finished), daemon=True)
    _tasks.append(task)
    if showing:
        painter.start()
    try:
        yield task
    finally:
        _tasks.remove(task)
        finished.set()
        if showing:
            painter.join()


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Yield the items, and count them on the bar."""
    with working(description, len(items) if total is None and isinstance(items, Sized) else total) as task:
        for item in items:
            yield item
            task.done += 1


def _paint(outermost: _Task, finished: threading.Event) -> None:
    if finished.wait(_PATIENCE):
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        bar = progress.add_task(outermost.description, total=None)
        while not finished.wait(0.1):
            task = next((task for task in _tasks.copy() if task.total), outermost)
            progress.update(bar, description=task.description, total=task.total, completed=task.done)
