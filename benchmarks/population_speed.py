"""Time one population beside empiricaldist and hand-made grids: python benchmarks/population_speed.py"""

import sys
from functools import partial

import numpy as np
from empiricaldist import Pmf
from scipy import special, stats
from timing import UNSEEN, duration, header, row, run, side_by_side

from unseen import Counts, Recaptures, Socks, estimate

VISITS = [2] + [0] * 100
FOREST = "binomial(5, 0.6)"


def lynx_at_once():
    lynx = estimate(Counts(VISITS, 0.3), prior=FOREST)
    return lynx.mean(), *lynx.interval()


def lynx_one_by_one(visits=VISITS):
    lynx = estimate(prior=FOREST)
    for count in visits:
        lynx = lynx.update(Counts([count], 0.3))
    return lynx.mean(), *lynx.interval()


def lynx_empiricaldist():
    totals = np.arange(6)
    belief = Pmf(stats.binom.pmf(totals, 5, 0.6), totals)
    for count in VISITS:
        belief *= stats.binom.pmf(count, totals, 0.3)
        belief.normalize()
    return belief.mean(), *belief.credible_interval(0.95)


def summary(totals, weights):
    return tuple(totals[np.searchsorted(np.cumsum(weights), weights.sum() * np.array([0.5, 0.025, 0.975]))])


def socks():
    return tuple(estimate(Socks(11)).summary().values())


def socks_grid():
    pairs, singletons = np.meshgrid(np.arange(51), np.arange(51), indexing="ij")
    total = 2 * pairs + singletons
    places = np.maximum(total // 2, 1)
    split = stats.beta.cdf((pairs + 0.5) / places, 15, 2) - stats.beta.cdf((pairs - 0.5) / places, 15, 2)
    prior = stats.nbinom.pmf(total, 900 / 195, 30 / 225) * split
    ways = sum(2 ** (11 - i) * special.comb(singletons, i) * special.comb(pairs, 11 - i) for i in range(12))
    weights = prior * ways / np.maximum(special.comb(total, 11), 1)
    return summary(np.arange(151), np.bincount(total.ravel(), weights.ravel()))


def recaptures(marked, caught, recaptured, low, high):
    return tuple(
        estimate(Recaptures([marked, caught], [0, recaptured]), prior=f"uniform({low}, {high})").summary().values()
    )


def recaptures_empiricaldist(marked, caught, recaptured, low, high):
    totals = np.arange(max(low, marked + caught - recaptured), high + 1)
    belief = Pmf(1.0, totals) * stats.hypergeom.pmf(recaptured, totals, marked, caught)
    belief.normalize()
    return belief.median(), *belief.credible_interval(0.95)


def recaptures_grid(marked, caught, recaptured, low, high):
    totals, log_factorial = np.arange(max(low, marked + caught - recaptured), high + 1), special.gammaln
    logs = log_factorial(totals - marked + 1) - log_factorial(totals - marked - caught + recaptured + 1)
    logs += log_factorial(totals - caught + 1) - log_factorial(totals + 1)
    return summary(totals, np.exp(logs - logs.max()))


def main():
    small, large = (23, 19, 4, 50, 500), (2000, 1500, 60, 0, 200_000)
    cases = [
        ("101 lynx visits at once", lynx_at_once, "empiricaldist", lynx_empiricaldist, 30, "20x"),
        ("101 lynx visits, one by one", lynx_one_by_one, "empiricaldist", lynx_empiricaldist, 30, "5x"),
        ("socks, untruncated", socks, "a 51 × 51 grid", socks_grid, 50, "0.5x"),
        (
            "recaptures 23/19/4",
            partial(recaptures, *small),
            "empiricaldist",
            partial(recaptures_empiricaldist, *small),
            50,
            "2x",
        ),
        (
            "recaptures 2000/1500/60",
            partial(recaptures, *large),
            "a `gammaln` grid",
            partial(recaptures_grid, *large),
            30,
            "2x",
        ),
        (
            "recaptures 2000/1500/60",
            partial(recaptures, *large),
            "empiricaldist",
            partial(recaptures_empiricaldist, *large),
            2,
            "1,000x",
        ),
    ]
    header("Job", "unseen", "Peer", "Its time", "Speed-up", "Target")
    for job, ours, peer, theirs, repeats, target in cases:
        np.testing.assert_allclose(ours(), theirs())
        our_time, their_time = side_by_side(ours, theirs, repeats=repeats)
        row(job, duration(our_time), peer, duration(their_time), f"{their_time / our_time:,.1f}x", target)
    whole, floor = side_by_side(
        partial(run, UNSEEN, "socks", 11), partial(run, sys.executable, "-c", "import scipy.special"), repeats=15
    )
    row(
        "`unseen socks 11`",
        duration(whole),
        "`import scipy.special`",
        duration(floor),
        f"{floor / whole:.2f}x",
        "0.67x",
    )
    few, many = side_by_side(*(partial(lynx_one_by_one, [0] * size) for size in (10_000, 100_000)), repeats=2)
    print(f"\n10,000 chained updates take {duration(few)}, and 100,000 take {duration(many)}.")


if __name__ == "__main__":
    main()
