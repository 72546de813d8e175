"""Presence at only a few visits: h(N) = Π (1 − qⱼᴺ) multiplied out, into a term for each subset of those visits.

A term is the chance that its visits would all have found nothing, with alternating signs. Its cost does not grow with
the number of animals. Where the terms cancel too nearly, the series is used after all.
"""

from collections.abc import Iterator

import numpy as np

from unseen.models.nmixture.sums.missed import Missed, Slopes
from unseen.models.nmixture.sums.series import Series, draw_up_to, slopes_of, value_of
from unseen.models.precision import log1p
from unseen.numerics.arrays import Array
from unseen.regression.parameters import Abundance

MOST_PRESENCES = 5  # the terms double with each one, and past this the series is quicker
_SMALLEST = 1e-7  # a sum above this has kept eight digits
_MEMBERS = (np.arange(2**MOST_PRESENCES) >> np.arange(MOST_PRESENCES)[:, None] & 1).astype(float)
"""Visits × subsets."""
_SIGNS = (-1) ** _MEMBERS.sum(axis=0)


class Subsets(Series):
    """The sum for sites in order of falling presences, so that each visit concerns a leading run of them."""

    cost = 12

    def __init__(self, filler: Array) -> None:
        super().__init__(filler)
        self._reach = (~filler).sum(axis=1).tolist()

    def value(self, missed: Missed, found: Array) -> Array:
        return self._value(missed, self._odds(found))

    def slopes(self, missed: Missed, found: Array) -> Slopes:
        odds = self._odds(found)
        total, by_mean, by_found = np.ones(missed.mean.shape), np.zeros(missed.mean.shape), np.zeros(found.shape)
        for subsets, rows, caught, exposed, nothing in self._terms(missed, odds):
            pulls = nothing * missed.mean[:rows] / missed.clumping(exposed)
            total[:rows] += np.tensordot(_SIGNS[subsets], nothing, 1)
            by_mean[:rows] -= np.tensordot(_SIGNS[subsets], pulls * caught, 1)
            by_found[:, :rows] -= np.tensordot((_SIGNS * _MEMBERS)[: len(found), subsets], pulls * (1 - caught), 1)
        by_found *= (odds / (1 + odds)).reshape(found.shape)
        slopes = Slopes(np.log(total), by_mean / total, by_found / total)
        if (lost := np.flatnonzero(total < _SMALLEST)).size:
            for whole, part in zip(slopes, slopes_of(missed.at(lost), odds[:, lost]), strict=True):
                np.reshape(whole, (-1, total.size))[:, lost] = part
        return slopes

    def draw(self, missed: Missed, found: Array, rng: np.random.Generator) -> tuple[Array, Abundance]:
        value = self._value(missed, odds := self._odds(found))
        drawn = draw_up_to(missed, odds, np.exp(value).ravel() * rng.random(value.size), rng).reshape(value.shape)
        return value, Abundance(drawn, np.zeros(value.shape))

    def _value(self, missed: Missed, odds: Array) -> Array:
        total = np.ones(missed.mean.shape)
        for subsets, rows, _, _, nothing in self._terms(missed, odds):
            total[:rows] += np.tensordot(_SIGNS[subsets], nothing, 1)
        value: Array = np.log(total)
        if (lost := np.flatnonzero(total < _SMALLEST)).size:
            value.flat[lost] = value_of(missed.at(lost), odds[:, lost])
        return value

    def _terms(self, missed: Missed, odds: Array) -> Iterator[tuple[slice, int, Array, Array, Array]]:
        """For each visit: the subsets that end with it, how many sites have it, and subsets × sites × draws of one
        animal's chance of being caught, of the mean number caught and of the chance that none is."""
        chances, caught = (odds / (1 + odds)).reshape(-1, *missed.mean.shape), np.zeros((1, *missed.mean.shape))
        for chance, rows in zip(chances, self._reach, strict=True):
            before = caught[:, :rows]
            after = before + (1 - before) * chance[:rows]
            exposed = after * missed.mean[:rows]
            logs = -exposed if missed.dispersion is None else log1p(missed.dispersion * exposed) / -missed.dispersion
            yield slice(len(before), 2 * len(before)), rows, after, exposed, np.exp(logs)
            caught = np.concatenate([before, after])
