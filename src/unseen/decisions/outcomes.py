"""The width of a future interval, averaged over what the next survey may find: summed if possible, else simulated."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from unseen.designs.counts import Counts
from unseen.designs.recaptures import Recaptures
from unseen.designs.removals import Removals
from unseen.errors import ImpossibleDataError
from unseen.exact.distribution import with_ties
from unseen.exact.posterior import Posterior
from unseen.exact.protocols import Observation
from unseen.exact.values import LARGEST
from unseen.numerics.arrays import Array
from unseen.numerics.factorials import log_binomial
from unseen.priors.beta import Beta

_MOST_TOTALS = 2500
_MOST_CELLS = 3 * 10**6
_MOST_OUTCOMES = 300
_DRAWS = 1000
_MOST_UPDATES = 60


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
    nothing = Counts((), detection)
    alike = [
        each for each in posterior.model.observations if isinstance(each, Counts) and each.pool_key == nothing.pool_key
    ]
    rates = nothing.pool(alike).draw_rates(totals, random) if isinstance(detection, Beta) else detection
    counts = random.binomial(totals, rates, (visits, len(totals))).T
    for done in range(1, visits + 1):
        yield _simulated(posterior, np.sort(counts[:, :done]), lambda row: Counts(row, detection), level)


def after_passes(
    posterior: Posterior, so_far: Removals, passes: int, level: float, random: np.random.Generator
) -> Iterator[Expectation]:
    """The expected width after each of 1..passes more, each like the last."""
    totals, effort = _spread_draws(posterior, random), next(each for each in reversed((1.0, *so_far.effort)) if each)
    detection = so_far.detection[-1] if isinstance(so_far.detection, tuple) else so_far.detection
    rates = so_far.draw_rates(totals, random) if isinstance(detection, Beta) else np.array(detection)
    catches = np.zeros((len(totals), passes), dtype=np.int64)
    for done in range(passes):
        catches[:, done] = random.binomial(totals - int(so_far.low) - catches.sum(axis=1), 1 - (1 - rates) ** effort)
        yield _simulated(
            posterior, catches[:, : done + 1], lambda row: Removals(row, detection, [effort] * len(row)), level
        )


def _simulated(
    posterior: Posterior, outcomes: Array, observe: Callable[[Array], Observation], level: float
) -> Expectation:
    """Each different outcome costs a whole posterior, so draws are used until there have been enough of those."""
    known: dict[bytes, int] = {}
    widths = []
    for outcome in outcomes:
        if (key := outcome.tobytes()) not in known:
            if len(known) == _MOST_UPDATES:
                break
            known[key] = _width(posterior.update(observe(outcome)), level)
        widths.append(known[key])
    return Expectation.simulated(widths)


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

    truths = random.choice(totals, _DRAWS, p=masses).astype(np.int64)
    joint = np.tile(masses, (_DRAWS if summed < visits else 0, 1))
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
        exact = (
            random.hypergeometric(marked, np.minimum(totals, 10**9 - 1) - marked, size)
            if max(marked, size) < 10**9 - 1
            else 0
        )
        drawn = np.where(totals < 10**9, exact, random.binomial(min(size, marked), max(size, marked) / totals))
        return _simulated(posterior, drawn, lambda count: sample(int(count)), level)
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
    """Totals in golden-ratio order: however many are used, they cover the posterior evenly."""
    levels = (random.random() + np.arange(_DRAWS) * (math.sqrt(5) - 1) / 2) % 1
    return np.minimum(posterior.quantiles(levels), LARGEST).astype(np.int64)


def _width(posterior: Posterior, level: float) -> int:
    low, high = posterior.interval(level)
    return high - low


def _widths(totals: Array, joint: Array, level: float) -> Array:
    cumulative = np.cumsum(joint, axis=1)
    tail = (1 - level) / 2
    low, high = (np.argmax(cumulative >= with_ties(q) * cumulative[:, -1:], axis=1) for q in (tail, 1 - tail))
    return np.asarray(totals[high] - totals[low])
