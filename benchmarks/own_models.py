"""Time models of one's own, a changing population, a sum over groups and socks under a wide prior."""

import math
from functools import partial

from scipy.stats import binom
from timing import duration, header, row, side_by_side

from unseen import Counts, Likelihood, Removals, Socks, estimate
from unseen.core.sums import sum_of


def one_rate(top):
    seen = Likelihood(lambda total, p: binom.logpmf(23, total, p) + binom.logpmf(19, total, p))
    return estimate(seen, prior={"total": f"uniform(30, {top})", "p": "beta(2, 2)"})["p"].interval()


def two_rates(top):
    seen = Likelihood(lambda total, p, q: binom.logpmf(23, total, p) + binom.logpmf(19, total, q))
    return estimate(seen, prior={"total": f"uniform(30, {top})", "p": "beta(2, 5)", "q": "beta(1, 1)"}).interval()


def plain_function(count):
    def seen(n):
        return math.lgamma(n + 1) - math.lgamma(n - count + 1) + n * math.log(0.7) if n >= count else -math.inf

    return estimate(Likelihood(seen)).interval()


def looks(count):
    belief = estimate(prior="poisson(200)")
    for look in range(count):
        belief = belief.advance(survival=0.7, arrivals=60).update(Counts([35 + look % 9], 0.2))
    return belief.interval()


def summed_reaches(count):
    return sum_of([estimate(Removals([30 + reach % 17, 14 + reach % 5, 6])) for reach in range(count)]).interval()


def wide_socks(top):
    socks = estimate(Socks(9), prior=f"between(15, {top})")
    return [socks[name].interval() for name in ("total", "pairs", "singletons")]


CASES = [
    ("one continuous unknown (top of the prior)", one_rate, 500),
    ("two continuous unknowns (top of the prior)", two_rates, 200),
    ("a plain function (count)", plain_function, 40),
    ("advance (looks)", looks, 5),
    ("estimate and sum reaches (reaches)", summed_reaches, 100),
    ("socks, wide prior (its top)", wide_socks, 90),
]

if __name__ == "__main__":
    header("Job", "Size", "Time", "At ten times the size")
    for name, job, size in CASES:
        row(name, size, *map(duration, side_by_side(partial(job, size), partial(job, 10 * size), repeats=3)))
