"""The terms one by one, each a multiple of the last, in rounds. An element drops out once the rest cannot matter."""

from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from unseen.models.nmixture.visits.terms import Summands
from unseen.numerics.arrays import Array

LONGEST = 640
_ROUNDS = (0, 7, 14, 22, 32, 48, 72, 104, 150, 220, 320, 460, LONGEST)
_TOLERANCE = 1e-6
_HOPELESS = 0.975  # terms that fall more slowly than this, well on, are left to quadrature
_LONG_ROW = 200  # above this length, a loop over rows is quicker than `accumulate`


class _Round(NamedTuple):
    elements: Array
    extra: Array
    """A column: the number of extra animals in each row of the terms."""
    terms: Array


class VisitSeries:
    """Terms are multiples of the first. The results for the `unfinished` elements mean nothing."""

    def __init__(self, summands: Summands, of_counts: Array) -> None:
        """`of_counts` are the `LONGEST` first of `SiteCounts.ratios`."""
        self._summands, self._rounds = summands, list[_Round]()
        size, precision = len(summands.site), summands.rise.dtype
        self.total, finished = np.ones(size, precision), np.zeros(size, dtype=bool)
        elements: Array = np.arange(size)
        last: Array = np.ones(size, precision)
        site, polynomials = summands.site, summands.polynomials()
        fewest, rise = summands.counts.fewest.astype(precision)[site], summands.rise
        limit = rise * (0 if summands.dispersion is None else summands.dispersion)
        tolerance = _TOLERANCE if precision == np.float64 else 10 * _TOLERANCE
        trial = LONGEST // 2
        going = _ratios(polynomials, of_counts, site, trial, trial + 1)[0] < _HOPELESS
        for start, stop in pairwise(_ROUNDS):
            if not going.all():
                if not (kept := np.flatnonzero(going)).size:
                    break
                elements, last, site, polynomials, fewest, rise, limit = (
                    each.take(kept, axis=-1) for each in (elements, last, site, polynomials, fewest, rise, limit)
                )
            terms = _ratios(polynomials, of_counts, site, start, stop)
            # P(N + 1)/P(N) can be no more than this from here on, and past their peak the counts' chances only fall.
            ratio = np.maximum(np.maximum((rise + limit * (fewest + stop)) / (fewest + (stop + 1)), limit), terms[-1])
            terms[0] *= last
            last = _accumulated(np.multiply, terms)[-1]
            self._rounds.append(_Round(elements, np.arange(start + 1.0, stop + 1)[:, None], terms))
            self.total[elements] = total = self.total[elements] + terms.sum(axis=0)
            finished[elements] = done = last * ratio < tolerance * total * (1 - ratio)
            going = ~done & (total < np.inf)
        self.unfinished = np.flatnonzero(~finished | (self.total == np.inf))

    def totals_at(self, shares: Array) -> Array:
        """Nodes × elements: the total, had `rise` been only this share of what it is. This is Horner's rule."""
        totals = np.zeros_like(shares)
        for elements, _, terms in reversed(self._rounds):
            sums, factors = totals.take(elements, axis=1), shares.take(elements, axis=1)
            if factors.size < _LONG_ROW:
                powers = np.cumprod(np.broadcast_to(factors, (len(terms), *factors.shape)), axis=0)
                sums = sums * powers[-1] + np.einsum("kne,ke->ne", powers, terms)
            else:
                for term in terms[::-1]:
                    sums += term
                    sums *= factors
            totals[:, elements] = sums
        return totals + 1

    def draw(self, rng: np.random.Generator) -> Array:
        """The number of extra animals."""
        extra, target = np.zeros(len(self.total)), rng.random(len(self.total), self.total.dtype) * self.total
        for elements, _, beyond in self._from_each_term():
            extra[elements] += (beyond > target[elements]).sum(axis=0, dtype=np.uint8)
        return extra

    def moments(self) -> tuple[Array, Array]:
        """The mean number of extra animals, and the mean of what they add to ψ of each of the `arguments`."""
        arguments = self._summands.arguments
        mean, digammas = np.zeros(len(self.total)), np.zeros(arguments.shape)
        for elements, extra, beyond in self._from_each_term():
            mean[elements] += beyond.sum(axis=0)
            digammas[:, elements] += (beyond / (arguments.take(elements, axis=1)[:, None] + (extra - 1))).sum(axis=1)
        return mean / self.total, digammas / self.total

    def _from_each_term(self) -> list[_Round]:
        """Each term together with all the later ones."""
        later, rounds = np.zeros_like(self.total), []
        for elements, extra, terms in reversed(self._rounds):
            sums = terms.copy()
            sums[-1] += later[elements]
            later[elements] = _accumulated(np.add, sums[::-1])[-1]
            rounds.append(_Round(elements, extra, sums))
        return rounds


def _ratios(polynomials: Array, of_counts: Array, site: Array, start: int, stop: int) -> Array:
    """Extra animals × elements: the next term over this one. All the polynomials take one matrix product."""
    ratios: Array = of_counts[start:stop].astype(polynomials.dtype).take(site, axis=1)
    for above, below in _powers(start, stop, polynomials.shape[2]).astype(ratios.dtype) @ polynomials:
        above /= below
        ratios *= above
    return ratios


@cache
def _powers(start: int, stop: int, count: int) -> Array:
    return np.vander(np.arange(start, stop, dtype=float), count, increasing=True)


def _accumulated(operation: np.ufunc, rows: Array) -> Array:
    """In place, down the rows."""
    if rows.shape[1] < _LONG_ROW:
        return np.asarray(operation.accumulate(rows, axis=0, out=rows))
    for before, row in pairwise(rows):
        operation(row, before, out=row)
    return rows
