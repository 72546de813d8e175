"""How long do the defaults for histories, lists and kinds take, in process? python benchmarks/captures_speed.py"""

import time

import numpy as np
from scipy.special import expit, logit
from timing import header, row

from unseen import Counts, Histories, Kinds, Lists, estimate

RANDOM = np.random.default_rng(0)


def records(total, columns, lowest, highest):
    levels = logit(RANDOM.uniform(lowest, highest, columns)) + 0.7 * RANDOM.normal(size=(total, 1))
    caught = RANDOM.random((total, columns)) < expit(levels)
    return caught[caught.any(axis=1)].astype(int).tolist()


CASES = {
    "counts, 8 visits": (Counts, RANDOM.binomial(100, RANDOM.beta(20, 20, 8))),
    "histories, 6 occasions": (Histories, records(500, 6, 0.05, 0.4)),
    "histories, 50 occasions": (Histories, records(1000, 50, 0.02, 0.2)),
    "3 lists": (Lists, records(2000, 3, 0.1, 0.4)),
    "6 lists": (Lists, records(2000, 6, 0.05, 0.4)),
    "12 lists": (Lists, records(3000, 12, 0.01, 0.3)),
    "about 500 kinds, with counts up to about 25": (Kinds, RANDOM.negative_binomial(0.8, 0.2, 700)),
    "about 30,000 kinds, with counts up to a million": (
        Kinds,
        RANDOM.poisson(RANDOM.lognormal(0, 3.3, 52_000).clip(max=1e6)),
    ),
}


def main():
    header("Data", "Median and interval", "With notes and details")
    for name, (design, data) in CASES.items():
        start = time.perf_counter()
        posterior = estimate(design(data))
        posterior.summary()
        answered = time.perf_counter()
        _ = posterior.notes, posterior.details()
        row(name, f"{answered - start:.2f} s", f"{time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    main()
