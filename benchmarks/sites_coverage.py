"""How often does the default 95% interval hold the true total? python benchmarks/sites_coverage.py [RUNS] [JOBS]

Each run simulates 30 sites and fits them with `fit_sites` and its defaults. Seeded. Prints a Markdown table, and
exits with an error if any row covers less than 92%.
"""

import sys
from itertools import product

import numpy as np
from joblib import Parallel, delayed

from unseen.errors import UnseenError
from unseen.progress import track
from unseen.sites import fit_sites, simulate_sites

SITES = 30
TARGET = 0.92
# Visits and mean abundance. Presence says little about abundance unless the species is often absent.
DESIGNS = {"counts": (3, 5), "removal": (3, 5), "presence": (5, 1.5)}
DISPERSIONS = {"Poisson": 0, "overdispersed": 0.5}


def run(design, detection, dispersion, seed):
    """Truth below, truth above, refused; and the median and the interval's width, each over the truth."""
    visits, mean = DESIGNS[design]
    table = simulate_sites(SITES, visits, mean, detection, design, dispersion=dispersion, seed=seed)
    truth = table["true_abundance"].sum()
    try:
        total = fit_sites(table, design=design, seed=seed).total
    except UnseenError:
        return False, False, True, np.nan, np.nan
    low, high = total.interval()
    return truth < low, truth > high, False, total.median() / truth, (high - low) / truth


def main(runs=500, jobs=1):
    print("| Design | Abundance | Detection | Covered | Too high | Too low | Refused | Median/truth | Width/truth |")
    print("|" + " --- |" * 9)
    worst = 1
    for index, (design, abundance, detection) in enumerate(product(DESIGNS, DISPERSIONS, (0.4, 0.7))):
        tasks = (delayed(run)(design, detection, DISPERSIONS[abundance], 10**6 * index + seed) for seed in range(runs))
        results = np.array(list(track(Parallel(jobs, return_as="generator")(tasks), design, total=runs)))
        below, above, refused = results[:, :3].mean(axis=0)
        ratio, width = np.nanmedian(results[:, 3:], axis=0)
        covered = 1 - below - above - refused
        worst = min(worst, covered)
        shares = " | ".join(f"{share:.1%}" for share in (covered, below, above, refused))
        print(f"| {design} | {abundance} | {detection} | {shares} | {ratio:.2f} | {width:.2f} |", flush=True)
    print(f"\n{runs:,} runs a row, so a coverage of 95% has a standard error of {np.sqrt(0.95 * 0.05 / runs):.1%}.")
    return int(worst < TARGET)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
