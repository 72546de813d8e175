"""The width of a future interval, averaged over what the next survey may find: summed if possible, else simulated."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from unseen.designs.counts import Counts
from unseen.designs.recaptures import Recaptures
from unseen.errors import ImpossibleDataError
from unseen.exact.distribution import TIE
from unseen.exact.posterior import Posterior
from unseen.exact.protocols import Observation
from unseen.exact.values import LARGEST
from unseen.numerics.arrays import Array
from unseen.numerics.factorials import log_binomial
from unseen.priors.beta import Beta

_MOST_TOTALS = 2500
_MOST_CELLS = 3 * 10**6
_MOST_OUTCOMES = 300
_TABLE_DRAWS = 1000
_UPDATE_DRAWS = 60  # each costs a whole posterior


@dataclass(frozen=True)
class Expectation:
    mean: float
    error: float = 0.0
    exact: bool = True

    @classmethod
    def simulated(cls, draws: Array | list[int]) -> "Expectation":
        values = np.asarray(draws, dtype=float)
        return cls(float(values.mean()), float(values.std(ddof=1) / math.sqrt(len(values))), exact=False)


def after_visits(
    posterior: Posterior, detection: float | Beta, visits: int, level: float, random: np.random.Generator
) -> Iterator[Expectation]:
    """The expected width after each of 1..visits more counts."""
    low, high = posterior.quantiles(np.array([1e-11, 1 - 1e-11]))
    if isinstance(detection, float) and high - low < _MOST_TOTALS:
        totals = np.arange(low, high + 1)
        masses = np.diff(posterior.cdf(np.append(low - 1, totals))).clip(0)
        yield from _on_table(totals, masses / masses.sum(), detection, visits, level, random)
        return
    totals = _spread_draws(posterior, random)
    rates = np.array(detection)
    if isinstance(detection, Beta):
        shared = Counts((), detection).pool_key
        so_far = [
            each.histogram
            for each in posterior.model.observations
            if isinstance(each, Counts) and each.pool_key == shared
        ]
        made, seen = np.sum(
            [(n, n * count) for each in so_far for (count, _), n in each.items()] or [(0, 0)], axis=0, dtype=float
        )
        rates = random.beta(detection.a + seen, detection.b + made * totals - seen)
    counts = random.binomial(totals, rates, (visits, len(totals)))
    for done in range(1, visits + 1):
        yield Expectation.simulated(
            [_width(posterior.update(Counts(row, detection)), level) for row in counts[:done].T]
        )


def _on_table(
    totals: Array, masses: Array, detection: float, visits: int, level: float, random: np.random.Generator
) -> Iterator[Expectation]:
    """Order cannot matter, so outcomes are sorted lists of counts; each row holds P(outcome, total)."""
    margin = 7 * math.sqrt(totals[-1] * detection * (1 - detection)) + 7
    counts = np.arange(
        max(0, totals[0] * detection - margin) // 1, min(totals[-1], totals[-1] * detection + margin) + 1
    )
    chances = np.exp(log_binomial(counts[:, None], totals - counts[:, None], detection, 1 - detection))
    possible = chances @ masses > 1e-12
    counts, chances = counts[possible], chances[possible]

    joint, last, run = masses[None], np.zeros(1, dtype=int), np.zeros(1)
    summed = 0
    while summed < visits and np.sum(len(counts) - last) * len(totals) <= _MOST_CELLS:
        summed += 1
        rows, following = np.nonzero(last[:, None] <= np.arange(len(counts)))
        run = np.where(following == last[rows], run[rows] + 1, 1)
        joint, last = joint[rows] * chances[following] * (summed / run)[:, None], following
        yield Expectation(float(joint.sum(axis=1) @ _widths(totals, joint, level) / joint.sum()))

    truths = random.choice(totals, _TABLE_DRAWS, p=masses).astype(np.int64)
    joint = np.tile(masses, (_TABLE_DRAWS if summed < visits else 0, 1))
    for done in range(1, visits + 1) if summed < visits else ():
        joint *= chances[np.searchsorted(counts, random.binomial(truths, detection)).clip(max=len(counts) - 1)]
        joint /= joint.max(axis=1, keepdims=True)
        if done > summed:
            yield Expectation.simulated(_widths(totals, joint, level))


def after_sample(
    posterior: Posterior, marked: int, gone: int, size: int, level: float, random: np.random.Generator
) -> Expectation:
    """The expected width after one more sample, supposing that this many can be caught."""

    def sample(recaptured: int) -> Observation:
        return Recaptures([marked + gone, size], [0, recaptured], [marked, size])

    at_large = np.maximum(posterior.quantiles(np.array([1 - 1e-9, 1e-9])) - gone, max(size, marked))
    fewest, most = size * marked / at_large
    first = int(max(0, fewest - 6 * math.sqrt(fewest) - 6))
    last = int(min(size, marked, most + 6 * math.sqrt(most) + 6))
    if last - first >= _MOST_OUTCOMES:
        totals = np.maximum(_spread_draws(posterior, random) - gone, max(size, marked))
        # NumPy's hypergeometric stops at 1e9, where the binomial is as good for a plan.
        drawn = [
            random.hypergeometric(marked, total - marked, size)
            if total < 10**9
            else random.binomial(min(size, marked), max(size, marked) / total)
            for total in totals
        ]
        return Expectation.simulated([_width(posterior.update(sample(int(count))), level) for count in drawn])
    chances, widths = [], []
    for recaptured in range(first, last + 1):
        later = posterior.update(sample(recaptured))
        try:
            chance = math.exp(later.solution.log_weight - posterior.solution.log_weight)
        except ImpossibleDataError:
            continue
        if chance > 1e-14:
            chances.append(chance)
            widths.append(_width(later, level))
    return Expectation(float(np.average(np.array(widths, dtype=float), weights=chances)))


def _spread_draws(posterior: Posterior, random: np.random.Generator) -> Array:
    """One draw from each equal slice of the posterior, which leaves less to chance than independent draws."""
    levels = (np.arange(_UPDATE_DRAWS) + random.random(_UPDATE_DRAWS)) / _UPDATE_DRAWS
    return np.minimum(posterior.quantiles(levels), LARGEST).astype(np.int64)


def _width(posterior: Posterior, level: float) -> int:
    low, high = posterior.interval(level)
    return high - low


def _widths(totals: Array, joint: Array, level: float) -> Array:
    cumulative = np.cumsum(joint, axis=1)
    tail = (1 - level) / 2
    low, high = (np.argmax(cumulative >= q * (1 - TIE) * cumulative[:, -1:], axis=1) for q in (tail, 1 - tail))
    return np.asarray(totals[high] - totals[low])
