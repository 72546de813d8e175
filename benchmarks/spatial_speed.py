"""Spatial captures, beside NumPyro on a mask: python benchmarks/spatial_speed.py [CAPTURES.csv TRAPS.csv ...]

Further surveys come as pairs of files from proximity detectors, with the columns animal, occasion and trap, and trap,
x, y (in metres) and effort. Needs the `benchmarks` extra, and Linux or macOS for the memory.
"""

import json
import resource
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from timing import duration, header, row, run, side_by_side

import unseen

PEER = Path(__file__).parent / "peers" / "spatial_numpyro.py"
OPTIONS = {"detector": "proximity", "units": {"distance": "m"}}


def survey(shape, spacing, occasions, per_km2, detection, movement, jitter=0.0):
    x, y = spacing * (
        np.indices(shape).reshape(2, -1) + np.random.default_rng(0).uniform(-jitter, jitter, (2, np.prod(shape)))
    )
    traps = pd.DataFrame({"trap": np.arange(len(x)), "x": x, "y": y, "effort": occasions})
    return unseen.simulate_spatial(traps, occasions, per_km2, detection, movement, per="km2", seed=1, **OPTIONS), traps


def density(captures, traps, detection):
    return unseen.fit_spatial(captures, traps, detection=detection, **OPTIONS).density("km2").summary()


def in_words(answer, times=1):
    return "{:.3g} ({:.3g}–{:.3g})".format(*(times * answer[end] for end in ("median", "low", "high")))


def beside_numpyro(name, files):
    """Neither side's time includes starting Python or parsing the files."""
    tables = [pd.read_csv(file) for file in files]
    textbook, default = side_by_side(*(partial(density, *tables, detection) for detection in ("1", None)), repeats=3)
    peer = json.loads(run(sys.executable, PEER, *files))
    theirs = (f"{duration(peer[key])} ({peer[key] / textbook:.0f}x)" for key in ("seconds", "compiled_seconds"))
    row(name, duration(textbook), duration(default), *theirs, in_words(density(*tables, "1")), in_words(peer, 100))


def large():
    captures, traps = survey((25, 20), 500, 100, 2.05, 0.03, 400, jitter=0.2)
    header("Survey", "Model", "Time", "Peak memory of the process")
    for name, detection in (("textbook", "1"), ("default", None)):
        began = time.perf_counter()
        density(captures, traps, detection)
        seconds, peak = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        size = f"500 traps, {captures['animal'].nunique()} animals, 100 occasions, {len(captures):,} captures"
        row(size, name, duration(seconds), f"{peak / (1e6 if sys.platform == 'darwin' else 1e3):.0f} MB")


def main():
    header("Survey", "Textbook", "Default", "NumPyro", "Once compiled", "Per km²", "NumPyro's")
    with tempfile.TemporaryDirectory() as folder:
        files, tables = (
            [Path(folder, name) for name in ("captures.csv", "traps.csv")],
            survey((8, 12), 330, 7, 2.5, 0.05, 255),
        )
        for table, file in zip(tables, files, strict=True):
            table.to_csv(file, index=False)
        beside_numpyro(f"simulated: 96 traps, {tables[0]['animal'].nunique()} animals, 7 occasions", files)
    for files in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
        beside_numpyro(Path(files[0]).name, files)
    large()


if __name__ == "__main__":
    main()
