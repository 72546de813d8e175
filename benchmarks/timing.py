"""Timing and Markdown tables, for every benchmark."""

import subprocess
import sys
import time
from pathlib import Path

UNSEEN = Path(sys.executable).with_name("unseen")


def side_by_side(*functions, repeats=7):
    """The best time of each. They take turns, so that a busy machine slows them alike."""
    best = [float("inf")] * len(functions)
    for _ in range(repeats):
        for at, function in enumerate(functions):
            began = time.perf_counter()
            function()
            best[at] = min(best[at], time.perf_counter() - began)
    return best


def run(*command):
    return subprocess.run([str(word) for word in command], check=True, capture_output=True, text=True).stdout


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))
