"""Time random effects, years and regions: python benchmarks/years_speed.py [BLOCKS.csv YEARS.csv]

The two files are laid out as the peers' scripts say. Without them, surveys of the same size are simulated.
Needs the `benchmarks` extra, and Rscript on the PATH with the unmarked package. Prints Markdown tables.
"""

import json
import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from timing import duration, header, row, run, side_by_side

import unseen

PEERS = Path(__file__).parent / "peers"
PATIENCE = 21  # NumPyro is stopped once it has taken this many times as long


def blocks(sites=260):
    rng, site = np.random.default_rng(0), np.repeat(np.arange(sites), 3)
    (e, f), block, d = rng.normal(size=(2, sites)), np.arange(sites) % 27, rng.normal(size=len(site))
    animals = rng.poisson(np.exp(0.6 - 0.3 * e + 0.2 * f + rng.normal(0, 0.5, 27)[block]))
    table = {
        "site": site,
        "visit": np.tile([1, 2, 3], sites),
        "count": rng.binomial(animals[site], expit(0.3 - 0.3 * d)),
    }
    return pd.DataFrame(table | {"e": e[site], "f": f[site], "block": block[site], "d": d})


def monitoring(sites=260, years=10):
    rng = np.random.default_rng(0)
    elev, forest, own = rng.normal(size=(3, sites))
    animals = rng.poisson(np.exp((0.5 * elev + 0.4 * forest + own)[:, None] + rng.normal(0, 0.1, years)))
    counts = rng.binomial(animals[:, :, None], expit(rng.normal(0, 0.5, (sites, years, 3))))
    site, year, visit = np.indices(counts.shape).reshape(3, -1)
    table = {"site": site, "year": 2000 + year, "visit": visit + 1, "count": counts.ravel()}
    return pd.DataFrame(table | {"elev": elev[site], "forest": forest[site]})


def with_memory(function):
    """Its time, and the peak that a second run allocates."""
    (seconds,) = side_by_side(function, repeats=1)
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return duration(seconds), f"{peak / 1e6:.0f} MB"


def beside_peers(blocks_file, years_file):
    header("Job", "unseen", "Peer", "Its time", "Speed-up")
    fit = partial(unseen.fit_sites, blocks_file, "e + f + (1|block)", "d", family="poisson")
    (ours,) = side_by_side(lambda: fit().total.interval())
    theirs = json.loads(run("Rscript", PEERS / "blocks_unmarked.R", blocks_file))["seconds"]
    row("a random effect of blocks", duration(ours), "unmarked", duration(theirs), f"{theirs / ours:.0f}x")

    began = time.perf_counter()
    fit = unseen.fit_sites(years_file, "poly(elev, 2) + forest")
    fit.trend.interval()
    ours, leading = time.perf_counter() - began, fit.posterior.leading.variant
    flags = [flag for flag, word in (("nb", "negbinomial"), ("visit", "visit")) if word in leading.name]
    bound = 2 * int(fit.sites["high"].max())
    command = [sys.executable, PEERS / "years_numpyro.py", years_file, str(bound), *flags]
    try:
        done = subprocess.run(command, check=True, capture_output=True, text=True, timeout=PATIENCE * ours)
        theirs, over = json.loads(done.stdout)["seconds"], ""
    except subprocess.TimeoutExpired:
        theirs, over = PATIENCE * ours, "over "
    peer = f"NumPyro ({leading.label}; K = {bound})"
    row("ten years, defaults", duration(ours), peer, over + duration(theirs), f"{over}{theirs / ours:.0f}x")


def growth():
    header("Job", "Time", "Memory")
    for sites, years in ((100, 5), (400, 5), (100, 20)):
        fit = partial(unseen.fit_sites, monitoring(sites, years), "elev + forest", family="negbinomial")
        row(f"{sites} sites × {years} years, negative binomial", *with_memory(lambda fit=fit: fit().trend.interval()))
    fit = unseen.fit_sites(blocks(), "e + f + (1|block)", "d", family="negbinomial")
    cells = pd.DataFrame(np.random.default_rng(0).uniform(-2, 2, (50_000, 2)), columns=["e", "f"])
    row("a total over 50,000 cells", *with_memory(lambda: fit.total_over(cells).interval()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        files = sys.argv[1:] or [Path(scratch, "blocks.csv"), Path(scratch, "years.csv")]
        if not sys.argv[1:]:
            blocks().to_csv(files[0], index=False)
            monitoring().to_csv(files[1], index=False)
        beside_peers(*files)
    growth()
