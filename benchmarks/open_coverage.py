"""How often do the default 95% intervals of `fit_open` hold the truth? python benchmarks/open_coverage.py [RUNS] [JOBS]

Each run simulates a study animal by animal, from the fitted model or from one that breaks it. Seeded. Prints a Markdown
table, and exits with an error if a study that follows the model covers its inner occasions less than 90% of the time.
"""

import sys

import numpy as np
from joblib import Parallel, delayed
from scipy.special import expit

from unseen import UnseenError, fit_open, simulate_open
from unseen.progress import track

TARGET = 0.9
USUAL = {"occasions": 8, "initial": 300, "arrivals": 90, "survival": 0.7, "detection": 0.4}


def varying(rng):
    return {
        "arrivals": 80 * rng.lognormal(0, 0.5, 7),
        "survival": expit(rng.normal(0.85, 0.5, 7)),
        "detection": expit(rng.normal(-0.4, 0.6, 8)),
    }


# What each study changes in the usual one, or a function that draws that.
FOLLOWING = {
    "constant rates": {},
    "all rates vary": varying,
    "a decline": {"arrivals": 60 * 0.9 ** np.arange(7)},
    "capture falls from 55% to 25%": {"detection": np.linspace(0.55, 0.25, 8)},
    "4 occasions": {"occasions": 4},
    "sparse: 100 alive, 10% caught": {"initial": 100, "arrivals": 30, "detection": 0.1},
    "30% transients, 5% losses": {"transients": 130, "losses": 0.05},
    "unequal catchability, sd 1": {"catchability_sd": 1},
    "trap-happy on the next occasion": {"trap_response": 1},
}
BREAKING = {
    "unequal catchability, sd 2": {"catchability_sd": 2},
    "very sparse: 1,000 alive, 2% caught": {"initial": 1000, "arrivals": 300, "detection": 0.02},
    "half the effort on the last occasion": {"detection": [0.4] * 7 + [0.2]},
}
COLUMNS = ("Inner", "First", "Last", "Ever", "Trend", "Warned", "Refused", "Median/truth", "High/low")


def run(changes, seed):
    """One value for each of the columns. The last two are of the inner occasions."""
    changes = changes(np.random.default_rng([seed, 1])) if callable(changes) else changes
    study = simulate_open(**USUAL | changes, seed=seed)
    alive = np.array(study.attrs["alive"])
    try:
        fit = fit_open(study, seed=seed)
    except UnseenError:
        return [np.nan] * 6 + [1, np.nan, np.nan]
    median, low, high = fit.years[["median", "low", "high"]].to_numpy().T
    covered = (low <= alive) & (alive <= high)
    trend = 100 * np.expm1(np.polyfit(np.arange(len(alive) - 2), np.log(alive[1:-1]), 1)[0])
    others = [holds(fit.ever, study.attrs["ever"]), holds(fit.trend, trend)]
    ratios = [np.median((median / alive)[1:-1]), np.median((high / low)[1:-1])]
    return [covered[1:-1].mean(), covered[0], covered[-1], *others, bool(fit.notes), 0, *ratios]


def holds(answer, truth):
    low, high = answer.interval()
    return low <= truth <= high


def main(runs=100, jobs=1):
    print(f"| Study | {' | '.join(COLUMNS)} |\n|" + " --- |" * (len(COLUMNS) + 1))
    worst = 1
    for index, (name, changes) in enumerate((FOLLOWING | BREAKING).items()):
        tasks = (delayed(run)(changes, 10**6 * index + seed) for seed in range(runs))
        results = np.array(list(track(Parallel(jobs, return_as="generator")(tasks), name, total=runs)), dtype=float)
        shares, ratios = np.nanmean(results[:, :-2], axis=0), np.nanmedian(results[:, -2:], axis=0)
        worst = min(worst, shares[0]) if name in FOLLOWING else worst
        cells = [*(f"{share:.0%}" for share in shares), *(f"{ratio:.2f}" for ratio in ratios)]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    print(f"\n{runs:,} runs a row, so a coverage of 95% has a standard error of up to {np.sqrt(0.0475 / runs):.1%}.")
    return int(worst < TARGET)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
