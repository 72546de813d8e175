"""Presence and absence: a series of positive terms with a bounded remainder.

Here h(N) = Π (1 − qⱼᴺ) over the visits that found the species. Multiplied out it is a finite sum, but one whose
terms cancel. So terms are added until the rest cannot matter, and a tail too long for that is integrated.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from unseen.models.nmixture.sums.missed import LARGEST_MEAN, Missed, SumSlopes
from unseen.numerics.arrays import Array
from unseen.regression.parameters import Abundance
from unseen.regression.terms import NEVER
from unseen.sampling.weights import pick, rows_passed

_ROUND = 8
HEAD = 96
_LARGEST_SINGLE_MEAN = 40
_NODES, _WEIGHTS = (values[:, None] for values in np.polynomial.legendre.leggauss(32))


class Round(NamedTuple):
    """Some of the terms."""

    flat: Array
    """The indices of the elements still in play."""
    counts: Array
    """Values of N, down the rows."""
    terms: Array
    spans: Array | None
    """The span of N that each value stands for, if not 1."""


class PresenceSeries:
    """The sum for sites with at least one presence. `filler` marks, in presences × sites, where a site has no more."""

    block = 50_000
    cost = 40
    precision: type[np.floating] = np.float64

    def __init__(self, filler: Array) -> None:
        self._certain = filler[:, :, None] * (-2 * NEVER)  # a visit that cannot fail changes nothing

    def value(self, missed: Missed, found: Array) -> Array:
        return value_of(missed, self._odds(found))

    def slopes(self, missed: Missed, found: Array) -> SumSlopes:
        return slopes_of(missed, self._odds(found))

    def draw(self, missed: Missed, found: Array, rng: np.random.Generator) -> tuple[Array, Abundance]:
        value, drawn = draw_from(list(_rounds(missed, self._odds(found))), missed.mean.shape, rng)
        return value, Abundance(drawn, np.zeros_like(drawn))

    def _odds(self, found: Array) -> Array:
        return np.asarray(np.exp((found + self._certain.astype(found.dtype)).clip(NEVER, 40)).reshape(len(found), -1))


def value_of(missed: Missed, odds: Array) -> Array:
    """log E[h], from presences × elements of the odds of detection."""
    return np.asarray(np.log(summed(_rounds(missed, odds))).reshape(missed.mean.shape))


def slopes_of(missed: Missed, odds: Array) -> SumSlopes:
    hazards, shape = np.log1p(odds), missed.mean.shape
    total, moment, pulls = np.zeros(missed.mean.size), np.zeros(missed.mean.size), np.zeros(odds.shape)
    for flat, counts, terms, _ in _rounds(missed, odds):
        total[flat] += terms.sum(axis=0)
        moment[flat] += (counts * terms).sum(axis=0)
        pulls[:, flat] += (counts * terms / np.expm1(counts * hazards[:, None, flat])).sum(axis=1)
    return SumSlopes(
        np.log(total).reshape(shape),
        ((moment / total).reshape(shape) - missed.mean) / missed.clumping(missed.mean),
        (pulls / total * odds / (1 + odds)).reshape(-1, *shape),
    )


class _Walk(NamedTuple):
    """The elements still in play, at one value of N."""

    flat: Array
    rise: Array
    limit: Array
    mass: Array
    """P(N)."""
    miss: Array
    hit: Array
    found: Array
    """Presences × elements: 1 − qᴺ."""

    @classmethod
    def start(cls, missed: Missed, odds: Array) -> "_Walk":
        mass = np.exp(missed.log_none()).ravel()
        miss = 1 / np.add(odds, 1, dtype=mass.dtype)
        return cls(np.arange(mass.size), *missed.ratios(), mass, miss, odds * miss, np.zeros_like(miss))

    def advance(self, start: int, stop: int) -> tuple[Array, Array]:
        """Go on from N = `start` to `stop`, and give the values of N that were passed with their terms."""
        counts, mass, found = np.arange(start + 1, stop + 1, dtype=self.mass.dtype)[:, None], self.mass, self.found
        terms = self.limit * (counts - 1)
        terms += self.rise
        terms /= counts
        for term in terms:
            mass *= term
            found *= self.miss
            found += self.hit
            np.multiply(mass, found[0], out=term)
            for visit in found[1:]:
                term *= visit
        return counts, terms

    def keep(self, elements: Array) -> "_Walk":
        return _Walk(*(values.take(elements, axis=-1) for values in self))


def _rounds(missed: Missed, odds: Array) -> Iterator[Round]:
    walk = _Walk.start(in_range(missed), odds)
    total = np.zeros_like(walk.mass)
    for start in range(0, HEAD, _ROUND):
        counts, terms = walk.advance(start, start + _ROUND)
        yield Round(walk.flat, counts, terms, None)
        total += terms.sum(axis=0)
        # Later probabilities fall at least as fast as this ratio, and h is at most 1.
        ratio = np.maximum((walk.rise + walk.limit * counts[-1]) / (counts[-1] + 1), walk.limit)
        going = np.flatnonzero(walk.mass * ratio > tolerance(total) * total * (1 - ratio) - (ratio >= 1))
        if not going.size:
            return
        if going.size < total.size:
            walk, total = walk.keep(going), total[going]
    yield _tail(missed, odds, walk.flat)


def _tail(missed: Missed, odds: Array, flat: Array) -> Round:
    flat, counts, terms, spans = tail_nodes(missed, flat, len(odds))
    for hazard in np.log1p(odds[:, flat]):
        terms *= -np.expm1(-hazard * counts)
    return Round(flat, counts, terms, spans)


def summed(rounds: Iterable[Round]) -> Array:
    """Each element's sum. All of them are in the first round."""
    rest = iter(rounds)
    total: Array = next(rest).terms.sum(axis=0)
    for flat, _, terms, _ in rest:
        total[flat] += terms.sum(axis=0)
    return total


def draw_from(rounds: list[Round], shape: tuple[int, ...], rng: np.random.Generator) -> tuple[Array, Array]:
    """The log of each element's sum, and the N at which the running sum passes a random share of it."""
    total = summed(rounds)
    left, drawn = total * rng.random(total.size, total.dtype), np.full_like(total, rounds[0].counts[0, 0])
    for flat, counts, terms, spans in rounds:
        if counts is rounds[0].counts:
            drawn += rows_passed(left, terms)
            continue
        going = np.flatnonzero(left[flat] > 0)
        flat, terms = flat[going], terms.take(going, axis=1)
        if spans is None:
            drawn[flat] += rows_passed(beyond := left[flat], terms)
            left[flat] = beyond
        else:
            chosen = pick(terms, rng), going
            drawn[flat] = np.rint(counts[chosen] + spans[chosen] * rng.uniform(-0.5, 0.5, going.size))
    return np.log(total).reshape(shape), drawn.reshape(shape)


def in_range(missed: Missed) -> Missed:
    """In double precision if P(0) could underflow in single."""
    if missed.mean.dtype == np.float64 or missed.mean.max() < _LARGEST_SINGLE_MEAN:
        return missed
    return missed.in_double()


def tolerance(terms: Array) -> float:
    """The share of a sum that its remainder may be."""
    return 1e-8 if terms.dtype == np.float64 else 1e-5


def tail_nodes(missed: Missed, flat: Array, presences: int) -> Round:
    """P(N) past the head, for an integral over log N with Euler and Maclaurin's end correction."""
    missed = missed.at(flat).in_double()
    # In √N the distribution is near normal, and h can tilt it by at most one power of N for each presence.
    scale = missed.clumping(missed.mean)
    low = np.maximum(np.maximum(np.sqrt(missed.mean) - 3.1 * np.sqrt(scale), 0) ** 2, HEAD + 0.5)
    high = (np.sqrt(np.maximum(missed.mean, HEAD) + presences * scale) + 3.3 * np.sqrt(scale)) ** 2
    half = np.where(missed.mean < LARGEST_MEAN, np.log(high / low) / 2, np.nan)
    inner = low * np.exp(half * (_NODES + 1))
    ends = np.ones((2, low.size))
    counts = np.vstack([ends * [[HEAD], [HEAD + 1]], inner])
    spans = np.vstack([ends * [[-1 / 24], [1 / 24]], half * _WEIGHTS * inner])
    return Round(flat, counts, spans * np.exp(missed.log_pmf(counts)), spans)
