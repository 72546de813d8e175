"""Time `fit_sites` beside NumPyro and unmarked: python benchmarks/sites_speed.py [peers] [process] [shapes]

Needs the `benchmarks` extra, and Rscript on the PATH with the unmarked package. Prints Markdown tables.
"""

import json
import sys
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from timing import UNSEEN, header, row, run, side_by_side

from unseen import fit_sites, simulate_sites

PEERS = Path(__file__).parent / "peers"
FORMULAS = {"abundance": "elev + length + forest", "detection": "ivel + date"}


def survey(sites, visits, mean, design="counts", seed=0):
    """Laid out like the mallard data, with detection near 0.45."""
    rng = np.random.default_rng([seed, 1])
    by_site, (ivel, date) = rng.normal(size=(3, sites)), rng.normal(size=(2, sites, visits))
    means, chances = mean * np.exp([0.3, -0.2, 0.1] @ by_site - 0.07), expit(-0.2 + 0.4 * ivel - 0.3 * date)
    columns = dict(zip(["elev", "length", "forest"], by_site, strict=True))
    for name, values in (("ivel", ivel), ("date", date)):
        columns |= {f"{name}.{visit}": column for visit, column in enumerate(values.T, 1)}
    return simulate_sites(sites, visits, means, chances, design, seed=seed).assign(**columns).round(3)


def interval(table, **settings):
    return fit_sites(table, **FORMULAS | settings).total.interval()


def mallard(folder):
    run("Rscript", PEERS / "export_mallard.R", folder / "mallard.csv")
    return pd.read_csv(folder / "mallard.csv")


def peers(folder):
    """In process, from the table to the total's interval. NumPyro's K is picked by hand, to be small."""
    cases = {
        "mallard": (mallard(folder), 30),
        "2,000 × 4, about 5 animals": (survey(2000, 4, 5), 40),
        "200 × 3, about 300 animals": (survey(200, 3, 300), 1100),
    }
    header("Data", "Poisson", "Default", "NumPyro", "NumPyro, compiled", "unmarked (TMB)", "Our total", "NumPyro's")
    for name, (table, bound) in cases.items():
        table.to_csv(path := folder / "survey.csv", index=False)
        fit = partial(interval, table, coefficient_prior="normal(0, 2)", draws=1000)
        (ours,), (default,) = side_by_side(partial(fit, family="poisson"), repeats=11), side_by_side(fit, repeats=2)
        numpyro = json.loads(run(sys.executable, PEERS / "sites_numpyro.py", path, bound, "--twice"))
        unmarked = json.loads(run("Rscript", PEERS / "sites_unmarked.R", path))
        others = (default, numpyro["seconds"], numpyro["compiled_seconds"], unmarked["seconds"])
        totals = (fit(family="poisson"), (numpyro["low"], numpyro["high"]))
        timed = (f"{seconds:.2f} s ({seconds / ours:.1f}x)" for seconds in others)
        row(name, f"{ours:.3f} s", *timed, *(f"{low:,.0f}–{high:,.0f}" for low, high in totals))


def process(folder):
    """Whole processes on the mallard data, start-up included."""
    mallard(folder)
    path, options = folder / "mallard.csv", [f"--{part}={formula}" for part, formula in FORMULAS.items()]
    commands = {
        "unseen sites": [UNSEEN, "sites", path, *options, "--family=poisson"],
        "NumPyro": [sys.executable, PEERS / "sites_numpyro.py", path, 30],
        "unmarked (TMB)": ["Rscript", PEERS / "sites_unmarked.R", path],
        "unmarked (C)": ["Rscript", PEERS / "sites_unmarked.R", path, "C"],
    }
    header("Process", "Time", "Ratio")
    times = side_by_side(*(partial(run, *command) for command in commands.values()), repeats=5)
    for name, seconds in zip(commands, times, strict=True):
        row(name, f"{seconds:.2f} s", f"{seconds / times[0]:.1f}x")


def shapes(folder):
    """Other sizes, designs and models. Memory is the peak allocated during the fit."""
    extra = {f"x{index}": column for index, column in enumerate(np.random.default_rng(0).normal(size=(23, 500)), 10)}
    wide = " + ".join([FORMULAS["abundance"], *extra])
    cases = {
        "10,000 × 4": (survey(10_000, 4, 5), {}),
        "200 × 3, about 30,000 animals": (survey(200, 3, 30_000), {}),
        "200 × 20": (survey(200, 20, 5), {}),
        "500 × 4, 30 coefficients": (survey(500, 4, 5).assign(**extra), {"abundance": wide}),
        "2,000 × 4, removal": (survey(2000, 4, 5, "removal"), {"design": "removal"}),
        "2,000 × 4, presence": (survey(2000, 4, 1.5, "presence"), {"design": "presence"}),
    }
    header("Data", "Poisson", "Default", "Memory")
    for name, (table, settings) in cases.items():
        fit = partial(interval, table, **settings)
        poisson, default = side_by_side(partial(fit, family="poisson"), fit, repeats=1)
        tracemalloc.start()
        fit(family="poisson")
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        row(name, f"{poisson:.2f} s", f"{default:.2f} s ({default / poisson:.1f}x)", f"{peak / 1e6:.0f} MB")
    (poisson,) = side_by_side(partial(interval, survey(100_000, 4, 5), family="poisson"), repeats=1)
    row("100,000 × 4", f"{poisson:.2f} s", "", "")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (peers, process, shapes)}
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or parts:
            parts[name](Path(scratch))
