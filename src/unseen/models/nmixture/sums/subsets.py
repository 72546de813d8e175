"""Presence at only a few visits: h(N) = Π (1 − qⱼᴺ) multiplied out, into a term for each subset of those visits.

A term is the chance that its visits would all have found nothing, with alternating signs. Its cost does not grow with
the number of animals. Where the terms cancel too nearly, as they do in single precision, the series is used after all.
"""

from collections.abc import Iterator

import numpy as np

from unseen.models.nmixture.sums.missed import Missed, SumSlopes
from unseen.models.nmixture.sums.series import PresenceSeries, slopes_of, value_of
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import log1p

MOST_PRESENCES = 5  # the terms double with each one, and past this the series is quicker
_SMALLEST = 1e-7  # a sum above this has kept eight digits


class Subsets(PresenceSeries):
    """The sum for sites in order of falling presences, so that each visit concerns a leading run of them."""

    cost = 12
    precision = np.float32  # the series of so few presences cannot underflow

    def __init__(self, filler: Array) -> None:
        super().__init__(filler)
        self._reach = (~filler).sum(axis=1).tolist()

    def value(self, missed: Missed, found: Array) -> Array:
        if found.dtype == np.float32:
            return super().value(missed, found)
        total, odds = np.ones(missed.mean.shape), self._odds(found)
        for _, _, term in self._terms(missed, odds):
            total[: len(term)] += term
        value: Array = np.log(total)
        if (lost := np.flatnonzero(total < _SMALLEST)).size:
            value.flat[lost] = value_of(missed.at(lost), odds[:, lost])
        return value

    def slopes(self, missed: Missed, found: Array) -> SumSlopes:
        odds = self._odds(found)
        total, by_mean, by_found = np.ones(missed.mean.shape), np.zeros(missed.mean.shape), np.zeros(found.shape)
        for subset, caught, term in self._terms(missed, odds):
            rows = len(term)
            pull = term * missed.mean[:rows] / missed.clumping(caught * missed.mean[:rows])
            total[:rows] += term
            by_mean[:rows] -= pull * caught
            by_found[[visit for visit in range(len(found)) if subset >> visit & 1], :rows] -= pull * (1 - caught)
        by_found *= (odds / (1 + odds)).reshape(found.shape)
        slopes = SumSlopes(np.log(total), by_mean / total, by_found / total)
        if (lost := np.flatnonzero(total < _SMALLEST)).size:
            for whole, part in zip(slopes[:3], slopes_of(missed.at(lost), odds[:, lost]), strict=False):
                np.reshape(whole, (-1, total.size))[:, lost] = part
        return slopes

    def _terms(self, missed: Missed, odds: Array) -> Iterator[tuple[int, Array, Array]]:
        """Each subset, with a bit for each visit, one animal's chance of being caught on those, and its signed term.

        The arrays cover only the sites that have those visits.
        """
        chances, caught = (odds / (1 + odds)).reshape(-1, *missed.mean.shape), [np.zeros(missed.mean.shape)]
        scale = missed.mean * (-1 if missed.dispersion is None else missed.dispersion)
        for chance, rows in zip(chances, self._reach, strict=True):
            miss = 1 - chance[:rows]
            for before in caught.copy():
                caught.append(after := before[:rows] * miss + chance[:rows])
                logs = after * scale[:rows]
                if missed.dispersion is not None:
                    logs = log1p(logs) * (-1 / missed.dispersion)
                term = np.exp(logs, out=logs)
                subset = len(caught) - 1
                yield subset, after, np.negative(term, out=term) if subset.bit_count() % 2 else term
