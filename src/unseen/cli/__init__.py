"""The command line."""

import errno
import gc
import os
import sys
from collections.abc import Sequence

# Files that cannot be read or written are refused by name, so these come from standard output.
_OUTPUT_FAULTS = (errno.EPIPE, errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EBADF, errno.EIO)


def main(tokens: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status. Ctrl-C and a closed pipe end quietly, even while loading."""
    if sys.stdout is None:
        print("unseen: Cannot print the answer: standard output is closed.", file=sys.stderr)
        return 1
    try:
        # Modules make no garbage. Not searching them for it, now or at exit, saves a fifth of a short command.
        gc.disable()
        from unseen.cli.app import run

        if tokens is None:
            gc.freeze()
        gc.enable()
        status = run(sys.argv[1:] if tokens is None else list(tokens))
        sys.stdout.flush()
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
    return status
