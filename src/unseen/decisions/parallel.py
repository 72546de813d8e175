"""Do the same work on many things, on all cores once that has turned out to be worth it."""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import TypeVar

from unseen.core.validation import whole_number
from unseen.progress import working

Result = TypeVar("Result")

_WORKER_START = 1.0  # seconds, about what a new process spends on imports
_MOST_JOBS = 1024


def checked_jobs(jobs: int | None) -> int | None:
    return jobs if jobs in (None, -1) else whole_number(jobs, "The `jobs` option", least=1, most=_MOST_JOBS)


def in_parallel(tasks: Iterable[Callable[[], Result]], count: int, jobs: int | None) -> Iterator[Result]:
    """The results of `count` tasks in order, from `jobs` processes or from those of joblib's active backend.

    With no `jobs`, tasks run here until they prove slow enough to repay starting a process on every core.
    """
    tasks = iter(tasks)
    if jobs is None:
        yield from _while_quick(tasks, count)
    elif jobs == 1:
        yield from (task() for task in tasks)
    if (following := next(tasks, None)) is None:
        return
    from joblib import Parallel, delayed

    calls = (delayed(_in_worker)(task) for some in ([following], tasks) for task in some)
    with _deaf_to_interrupts():
        results = Parallel(jobs or -1, return_as="generator")(calls)
    yield from results


def _in_worker(task: Callable[[], Result]) -> Result:
    with working("A task", hidden=True):  # the terminal is shared, and the bar is the parent's
        return task()


def _while_quick(tasks: Iterator[Callable[[], Result]], count: int) -> Iterator[Result]:
    spent = 0.0
    for done, task in enumerate(tasks, 1):
        start = perf_counter()
        yield task()
        took = perf_counter() - start
        spent += max(took - _WORKER_START, 0) if done == 1 else took  # the first pays for imports too
        # Two cores save half of what is left; one task alone gains nothing.
        if count - done > 1 and spent > _WORKER_START / 10 and spent / done * (count - done) > 2 * _WORKER_START:
            return


@contextmanager
def _deaf_to_interrupts() -> Iterator[None]:
    """Processes that start now inherit this. Ctrl-C then reaches only their parent, which stops them quietly."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
