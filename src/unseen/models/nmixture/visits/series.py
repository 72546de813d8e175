"""The terms one by one, each a multiple of the last, in rounds. An element drops out once the rest cannot matter."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from unseen.models.nmixture.visits.terms import Summands
from unseen.numerics.arrays import Array

LONGEST = 256  # quadrature costs about as much as this many terms
_ROUNDS = (0, 7, 14, 22, 34, 56, 96, 160, LONGEST)
_TOLERANCE = 1e-6
_HOPELESS = 0.92  # terms that fall more slowly than this half way will not be done in time
_LONG_ROW = 150  # above this length, a loop over rows is quicker than `accumulate`


class _Round(NamedTuple):
    elements: Array
    extra: Array
    """A column: the number of extra animals in each row of the terms."""
    terms: Array


class Series:
    """Terms are multiples of the first. The results for the `unfinished` elements mean nothing."""

    def __init__(self, summands: Summands, of_counts: Array) -> None:
        """`of_counts` are the `LONGEST` first of `Counts.ratios`."""
        self._summands, self._rounds = summands, list[_Round]()
        size = len(summands.site)
        self.total, finished = np.ones(size), np.zeros(size, dtype=bool)
        elements, last = np.arange(size), np.ones(size)
        going = summands.ratio(LONGEST // 2, of_counts[LONGEST // 2, summands.site]) < _HOPELESS
        for start, stop in pairwise(_ROUNDS):
            if not going.all():
                kept = np.flatnonzero(going)
                if not kept.size:
                    break
                elements, last, summands = elements[kept], last[kept], summands.at(kept)
            extra = np.arange(start, stop, dtype=float)[:, None]
            terms = summands.ratio(extra, of_counts[start:stop].take(summands.site, axis=1))
            ratio = np.maximum(terms[-1], _abundance_ratio(summands, stop))
            terms[0] *= last
            last = _accumulated(np.multiply, terms)[-1]
            self._rounds.append(_Round(elements, extra + 1, terms))
            self.total[elements] = total = self.total[elements] + terms.sum(axis=0)
            finished[elements] = done = last * ratio < _TOLERANCE * total * (1 - ratio)
            going = ~done & (total < np.inf)
        self.unfinished = np.flatnonzero(~finished | (self.total == np.inf))

    def totals_at(self, shares: Array) -> Array:
        """Nodes × elements: the total, had `rise` been only this share of what it is. This is Horner's rule."""
        totals = np.zeros(shares.shape)
        for elements, _, terms in reversed(self._rounds):
            sums, factors = totals.take(elements, axis=1), shares.take(elements, axis=1)
            for term in terms[::-1]:
                sums += term
                sums *= factors
            totals[:, elements] = sums
        return totals + 1

    def draw(self, rng: np.random.Generator) -> Array:
        """The number of extra animals."""
        extra, target = np.zeros(len(self.total)), rng.random(len(self.total)) * self.total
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
        later, rounds = np.zeros(len(self.total)), []
        for elements, extra, terms in reversed(self._rounds):
            sums = terms.copy()
            sums[-1] += later[elements]
            later[elements] = _accumulated(np.add, sums[::-1])[-1]
            rounds.append(_Round(elements, extra, sums))
        return rounds


def _abundance_ratio(summands: Summands, extra: int) -> Array:
    """The most that P(N + 1)/P(N) can be from here on. Past their peak the counts' chances only fall."""
    size = summands.counts.fewest[summands.site] + extra
    if summands.dispersion is None:
        return np.asarray(summands.rise / (size + 1))
    return np.asarray(summands.rise * np.maximum((1 + summands.dispersion * size) / (size + 1), summands.dispersion))


def _accumulated(operation: np.ufunc, rows: Array) -> Array:
    """In place, down the rows."""
    if rows.shape[1] < _LONG_ROW:
        return np.asarray(operation.accumulate(rows, axis=0, out=rows))
    for before, row in pairwise(rows):
        operation(row, before, out=row)
    return rows
