"""How often the interval of a sum over groups holds the truth, and how often the sum is refused.

Each reach has three removal passes, and its own size and catchability. Run: python benchmarks/sums_coverage.py [RUNS]
"""

import sys

import numpy as np
import pandas as pd

import unseen

SETTINGS = {"about 60 fish, catchability 0.35-0.7": (4, 0.35, 0.7), "about 25 fish, 0.3-0.5": (3, 0.3, 0.5)}


def survey(random, reaches, log_size, least, most):
    left = 5 + random.poisson(random.lognormal(log_size, 0.6, reaches))
    truth, chances, passes = left.sum(), random.uniform(least, most, reaches), {}
    for number in (1, 2, 3):
        passes[f"pass{number}"] = random.binomial(left, chances)
        left = left - passes[f"pass{number}"]
    return truth, pd.DataFrame({"reach": [f"R{at}" for at in range(reaches)], **passes})


def main(runs=50):
    random = np.random.default_rng(0)
    print(f"| Reaches | Each | Covered, of {runs} | Refused | Missed |\n|---|---|---|---|---|")
    for name, setting in SETTINGS.items():
        for reaches in (3, 6, 12, 40):
            covered = refused = 0
            for _ in range(runs):
                truth, table = survey(random, reaches, *setting)
                groups = unseen.estimate_groups(unseen.Removals, table, by="reach", jobs=1)
                try:
                    low, high = groups.total.interval()
                except unseen.InputError:
                    refused += 1
                    continue
                covered += low <= truth <= high
            print(f"| {reaches} | {name} | {covered} | {refused} | {runs - covered - refused} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
