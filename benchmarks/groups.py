"""Answers by group, in one process and on all cores: python benchmarks/groups.py"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from sums_coverage import survey
from timing import UNSEEN, duration, header, row, run, side_by_side

import unseen

if __name__ == "__main__":
    header("Reaches of removals", "Python, one process", "Python, default", "Command")
    with tempfile.TemporaryDirectory() as folder:
        for reaches in (100, 1000):
            _, table = survey(np.random.default_rng(0), reaches, 4.5, 0.35, 0.7)
            table.to_csv(path := Path(folder, "reaches.csv"), index=False)
            estimate = partial(unseen.estimate_groups, unseen.Removals, path, by="reach")
            command = partial(run, UNSEEN, "removals", path, "--by", "reach")
            ways = partial(estimate, jobs=1), estimate, command
            row(f"{reaches:,}", *map(duration, side_by_side(*ways, repeats=2)))
