"""The command line."""

import gc
import os
import sys
from collections.abc import Sequence


def main(tokens: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status. Ctrl-C and a closed pipe end quietly, even while loading."""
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
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains again at exit
        return 141
    return status
