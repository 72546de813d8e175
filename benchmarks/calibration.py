"""Do the intervals cover as stated? python benchmarks/calibration.py [RUNS]

Each run draws a total, and any unknown rates, from the prior; simulates a survey; and estimates. Whole-number intervals
hold a little more than 95%, so coverage is compared with what they claim to hold. Seeded. Exits with an error if a
design is more than 3.5 standard errors off.
"""

import sys

import numpy as np
from joblib import Parallel, delayed
from timing import header, row

from unseen import Counts, Histories, Lists, Recaptures, Removals, Serials, Socks, estimate

PRIOR = "uniform(40, 400)"


def histories(model, occasions=4):
    return lambda total, seed: Histories.simulate(total, occasions=occasions, model=model, seed=seed)


def misreported(total, seed):
    counts = np.where(seed.random(4) < 0.2, seed.integers(0, 201, 4), seed.binomial(total, 0.3, 4))
    return Counts(counts, 0.3, misreport=0.2, max_report=200)


def socks(total, seed):
    pairs = round(seed.beta(15, 2) * (total // 2))
    return Socks.simulate(pairs, total - 2 * pairs, drawn=20, seed=seed)


DESIGNS = {
    "counts, known detection": lambda total, seed: Counts.simulate(total, visits=3, detection=0.3, seed=seed),
    "counts, unknown detection": lambda total, seed: Counts.simulate(total, visits=5, detection=None, seed=seed),
    "counts, misreported": misreported,
    "socks": socks,
    "recaptures, with losses": lambda total, seed: Recaptures.simulate(
        total, caught=[25, 30, 20], released=[23, 27, 20], seed=seed
    ),
    "removals": lambda total, seed: Removals.simulate(total, passes=3, detection=None, seed=seed),
    "removals, unequal effort": lambda total, seed: Removals.simulate(
        total, passes=3, detection=None, effort=[1, 0.5, 2], seed=seed
    ),
    "serials": lambda total, seed: Serials.simulate(total, size=4, seed=seed),
    **{f"histories, {model}": histories(model) for model in ("M0", "Mt", "Mb", "Mh", "dependent")},
    "histories, averaged": histories(None),
    "lists, averaged": lambda total, seed: Lists.simulate(total, lists=4, seed=seed),
}


def trial(design, run):
    random = np.random.default_rng([run, list(DESIGNS).index(design)])
    total = int(random.integers(40, 401))
    posterior = estimate(DESIGNS[design](total, random), prior=PRIOR)
    low, high = posterior.interval()
    return low <= total <= high, posterior.cdf(high) - posterior.cdf(low - 1)


def main(runs=1000):
    header("Design", "The intervals claim", "They cover", "Standard error")
    worst = 0
    for design in DESIGNS:
        covered, claimed = np.array(Parallel(-1)(delayed(trial)(design, run) for run in range(runs))).T
        error = np.sqrt(np.mean(claimed * (1 - claimed)) / runs)
        row(design, f"{claimed.mean():.1%}", f"{covered.mean():.1%}", f"{error:.1%}")
        worst = max(worst, abs(covered.mean() - claimed.mean()) / error)
    return worst > 3.5


if __name__ == "__main__":
    sys.exit(int(main(*map(int, sys.argv[1:]))))
