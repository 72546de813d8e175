"""The command line."""

import atexit
import errno
import gc
import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial

from unseen.core.wording import printable
from unseen.errors import UnseenError, UsageError
from unseen.progress import working

# Files that cannot be read or written are refused by name, so these come from standard output.
_OUTPUT_FAULTS = (errno.EPIPE, errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EBADF, errno.EIO)


def main(tokens: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status. Ctrl-C and a closed pipe end quietly, even while loading."""
    if sys.stdout is None:
        print("unseen: Cannot print the answer: standard output is closed.", file=sys.stderr)
        return 1
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        return _run(sys.argv[1:] if tokens is None else list(tokens), own_process=tokens is None)
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        if error.errno not in _OUTPUT_FAULTS:
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains again at exit
        if isinstance(error, BrokenPipeError):
            return 141
        print(f"unseen: Cannot print the answer: {error.strerror}.", file=sys.stderr)
        return 1


def _run(words: list[str], *, own_process: bool) -> int:
    """All the work, from the first import on, is under one line of progress. Printing waits until that is gone."""
    try:
        with working("Working"):
            with _loading() if own_process else nullcontext():
                from unseen.cli.app import parse
                from unseen.cli.delivery import deliver

                job = parse(words)
            show = job if callable(job) else partial(print, deliver(job, ["unseen", *words]))
        show()
    except UnseenError as error:
        print(f"unseen: {printable(str(error))}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    sys.stdout.flush()
    return 0


@contextmanager
def _loading() -> Iterator[None]:
    """Modules make no garbage. Not searching them for it, now or at exit, saves a fifth of a short command."""
    gc.disable()
    yield
    gc.freeze()
    gc.enable()
    atexit.register(gc.freeze)
