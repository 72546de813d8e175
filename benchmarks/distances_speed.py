"""Time `fit_distances` beside NumPyro and unmarked: python benchmarks/distances_speed.py [peers] [shapes]

Needs the `benchmarks` extra, and Rscript on the PATH with the unmarked package. Prints Markdown tables.
"""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd
from timing import duration, header, row, run, side_by_side

from unseen.models.distances import fit_distances, simulate_distances

PEERS = Path(__file__).parent / "peers"
JAYS = {
    "density": "chaparral + I(chaparral^2) + elevation",
    "detection": "chaparral",
    "transect": "point",
    "units": {"distance": "m"},
}
TEXTBOOK = {"key": "half-normal", "family": "negbinomial"}


def interval(table, **settings):
    return fit_distances(table, **settings).total.interval()


def peers():
    """The island scrub-jays (Sillett and others, 2012), in process, from the table to the total's interval."""
    with tempfile.TemporaryDirectory() as folder:
        run("Rscript", PEERS / "export_jays.R", path := Path(folder, "jays.csv"))
        table = pd.read_csv(path)
        numpyro = json.loads(run(sys.executable, PEERS / "distances_numpyro.py", path))
        unmarked = json.loads(run("Rscript", PEERS / "distances_unmarked.R", path))
    ours, auto = side_by_side(partial(interval, table, **JAYS, **TEXTBOOK), partial(interval, table, **JAYS))
    fit = fit_distances(table, **JAYS, **TEXTBOOK)
    header("Program", "Time", "Ratio", "Total", "Maximum log likelihood")
    for name, seconds, ends, height in [
        ("unseen, half-normal and negative binomial", ours, fit.total.interval(), fit.max_log_likelihood),
        ("unseen, all six models", auto, interval(table, **JAYS), None),
        ("NumPyro", numpyro["seconds"], (numpyro["low"], numpyro["high"]), None),
        ("NumPyro, compiled", numpyro["compiled_seconds"], None, None),
        ("unmarked's gdistsamp", unmarked["seconds"], None, unmarked["log_likelihood"]),
    ]:
        total = "{:,.0f}–{:,.0f}".format(*ends) if ends else ""
        row(name, duration(seconds), f"{seconds / ours:.1f}x", total, f"{height:.3f}" if height else "")


def shapes():
    """Simulated lines, with exact distances to patchy herds."""
    survey = partial(simulate_distances, density=1, scale=40, truncate=150, dispersion=0.3, group_size=2, size_bias=0.2)
    years = pd.concat([survey(100, seed=year).assign(year=year) for year in range(2011, 2021)])
    cases = {f"{lines:,} lines": survey(lines) for lines in (30, 1000, 10_000)} | {"100 lines × 10 years": years}
    header("Data", "Sightings", "One model", "All six")
    for name, table in cases.items():
        times = side_by_side(partial(interval, table, **TEXTBOOK), partial(interval, table), repeats=2)
        row(name, f"{table['size'].count():,}", *map(duration, times))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (peers, shapes)}
    for name in sys.argv[1:] or parts:
        parts[name]()
