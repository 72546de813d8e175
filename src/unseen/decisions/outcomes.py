"""The width of a future interval, averaged over what the next survey may find: summed if possible, else simulated."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from unseen.core.distribution import with_ties
from unseen.core.validation import LARGEST
from unseen.designs.counts import Counts
from unseen.designs.recaptures import Recaptures
from unseen.designs.removals import Removals
from unseen.errors import ImpossibleDataError
from unseen.exact.posterior import Posterior
from unseen.exact.protocols import Observation
from unseen.numerics.arrays import Array
from unseen.numerics.factorials import log_binomial
from unseen.priors.beta import Beta

_MOST_TOTALS = 2500
_MOST_CELLS = 3 * 10**6
_MOST_OUTCOMES = 300
_DRAWS = 1000
_FEW_OUTCOMES = 60  # among the draws; the rarer ones multiply this several times
_NEGLIGIBLE = 1e-9
_UPDATES, _FEWEST_UPDATES = 600, 60

_Outcome = tuple[int, ...]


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
    posterior: Posterior, detection: float | Beta | None, visits: int, level: float, random: np.random.Generator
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
    rates: Any = nothing.pool(alike).draw_rates(totals, visits, random) if nothing.prior else detection
    counts = random.binomial(totals, rates, (visits, len(totals))).T
    for done in range(1, visits + 1):
        future = _Future(posterior, partial(Counts, detection=detection), level, ordered=False)
        # Under varying detection the chances of the outcomes have too few digits to show that all have been found.
        yield (future.simulated if detection is None else future.expect)(counts[:, :done], visits)


def after_passes(
    posterior: Posterior, so_far: Removals, passes: int, level: float, random: np.random.Generator
) -> Iterator[Expectation]:
    """The expected width after each of 1..passes more, each like the last."""
    totals = _spread_draws(posterior, random)
    chances, catches = so_far.draw_chances(totals, random), np.zeros((len(totals), passes), dtype=np.int64)
    for done in range(passes):
        catches[:, done] = random.binomial(totals - int(so_far.low) - catches.sum(axis=1), chances)
        yield _Future(posterior, so_far.further, level).expect(catches[:, : done + 1], passes)


@dataclass
class _Future:
    """The outcomes of one more survey, each a tuple of counts. Each different one costs a whole posterior."""

    posterior: Posterior
    observe: Callable[[_Outcome], Observation]
    level: float
    ordered: bool = True  # if not, an outcome is sorted, and stands for all its orders
    _known: dict[_Outcome, tuple[float, int]] = field(default_factory=dict)

    def expect(self, draws: Array, rivals: int = 1) -> Expectation:
        """Summed if the draws show few outcomes, else simulated."""
        outcomes = set(map(self._outcome, draws.tolist()))
        if len(outcomes) * draws.shape[1] <= _FEW_OUTCOMES and self._flood(outcomes):
            return self.summed(list(self._known))
        return self.simulated(draws, rivals)

    def simulated(self, draws: Array, rivals: int) -> Expectation:
        """Draws are used until this survey has had its share of the work, among that many in the plan."""
        seen, widths = set(), []
        for outcome in map(self._outcome, draws.tolist()):
            seen.add(outcome)
            if len(seen) > max(_FEWEST_UPDATES, _UPDATES // rivals):
                break
            widths.append(self._try(outcome)[1])
        return Expectation.simulated(widths)

    def summed(self, outcomes: Iterable[_Outcome]) -> Expectation:
        chances, widths = np.array([self._try(outcome) for outcome in outcomes], dtype=float).T
        return Expectation(float(np.average(widths, weights=chances)))

    def _flood(self, waiting: set[_Outcome]) -> bool:
        """Spread from these outcomes to their neighbours. True if that finds all the probability at a fair cost."""
        while waiting and len(self._known) < _MOST_OUTCOMES:
            if self._try(outcome := waiting.pop())[0] > _NEGLIGIBLE:
                steps = np.eye(len(outcome), dtype=int)
                near = np.vstack([outcome + steps, outcome - steps]).clip(0).tolist()
                waiting |= set(map(self._outcome, near)) - self._known.keys()
        return not waiting and sum(chance for chance, _ in self._known.values()) > 1 - 1e-6

    def _outcome(self, counts: list[int]) -> _Outcome:
        return tuple(counts if self.ordered else sorted(counts))

    def _try(self, outcome: _Outcome) -> tuple[float, int]:
        """Its chance, and the width that it would leave."""
        if outcome not in self._known:
            later = self.posterior.update(self.observe(outcome))
            repeats = [len(outcome)] if self.ordered else Counter(outcome).values()
            orders = math.factorial(len(outcome)) / math.prod(map(math.factorial, repeats))
            try:
                low, high = later.interval(self.level)
                chance = math.exp(later.solution.log_weight - self.posterior.solution.log_weight)
                self._known[outcome] = orders * chance, high - low
            except ImpossibleDataError:
                self._known[outcome] = 0, 0
        return self._known[outcome]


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

    future = _Future(posterior, lambda again: Recaptures([marked + gone, size], [0, *again], [marked, size]), level)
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
        return future.simulated(drawn[:, None], 4)
    return future.summed((recaptured,) for recaptured in range(first, last + 1))


def _spread_draws(posterior: Posterior, random: np.random.Generator) -> Array:
    """Totals in golden-ratio order: however many are used, they cover the posterior evenly."""
    levels = (random.random() + np.arange(_DRAWS) * (math.sqrt(5) - 1) / 2) % 1
    return np.minimum(posterior.quantiles(levels), LARGEST).astype(np.int64)


def _widths(totals: Array, joint: Array, level: float) -> Array:
    cumulative = np.cumsum(joint, axis=1)
    tail = (1 - level) / 2
    low, high = (np.argmax(cumulative >= with_ties(q) * cumulative[:, -1:], axis=1) for q in (tail, 1 - tail))
    return np.asarray(totals[high] - totals[low])
