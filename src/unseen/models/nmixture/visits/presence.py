"""Presence and absence where detection varies by visit. A visit then misses all of N animals with the chance

m(N) = Γ(b + N)/Γ(b) · Γ(a + b)/Γ(a + b + N).
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import digamma, gammaln

from unseen.models.families import DISPERSION, ZERO_INFLATION, chance_habitable, slope_by_zeros, with_extra_zeros
from unseen.models.nmixture.likelihood import ABUNDANCE, SummedSites
from unseen.models.nmixture.sums.missed import Missed
from unseen.models.nmixture.sums.series import HEAD, Round, draw_from, in_range, summed, tail_nodes, tolerance
from unseen.models.variation import BETWEEN_VISITS, beta_shapes
from unseen.numerics.arrays import Array
from unseen.regression.parameters import DETECTION, Abundance, Values
from unseen.regression.protocol import Batch
from unseen.regression.sites.model import fitted_to

_BLOCK, _ROUND = 20_000, 8
_MOST_VISITS_FOR_SINGLE = 12  # the chance of a longer record could underflow


class _Step(NamedTuple):
    """Some of the terms, with visits × values of N × elements of m(N)."""

    round: Round
    missing: Array


class VaryingPresence(Batch):
    """The sites of a textbook batch."""

    def __init__(self, textbook: SummedSites) -> None:
        self.units, self.rows, self._empty = textbook.units, textbook.rows, textbook.empty
        self._found = self.rows[DETECTION] >= 0
        self._found[: textbook.missable] = False
        self.block, self.cost = fitted_to(len(self._found), _BLOCK), 10 * (len(self._found) + 1)
        self.precision = np.float32 if len(self._found) <= _MOST_VISITS_FOR_SINGLE else np.float64

    def log_likelihood(self, values: Values) -> Array:
        total = summed(step.round for step in self._steps(values))
        return with_extra_zeros(np.log(total).reshape(values[ABUNDANCE].shape), self._empty, values)

    def draw(self, values: Values, rng: np.random.Generator) -> tuple[Array, Abundance]:
        logs, animals = draw_from([step.round for step in self._steps(values)], values[ABUNDANCE].shape, rng)
        if values.get(ZERO_INFLATION.name) is not None:
            animals *= rng.random(logs.shape) < chance_habitable(logs, self._empty, values)
        return with_extra_zeros(logs, self._empty, values), Abundance(animals, np.zeros(logs.shape))

    def slopes(self, values: Values) -> tuple[Array, Mapping[str, Array]]:
        shape, (found, misses, size) = values[ABUNDANCE].shape, self._elements(values)
        total, moment = np.zeros((2, size.size))
        by_misses, by_size = np.zeros((2, *misses.shape))
        for (flat, counts, terms, spans), missing in self._steps(values):
            total[flat] += terms.sum(axis=0)
            moment[flat] += (counts * terms).sum(axis=0)
            pulls = terms * np.where(found[:, None, flat], missing / np.minimum(missing - 1, -1e-300), 1)
            by_misses[:, flat] += (pulls * _digamma_rise(misses[:, None, flat], counts, spans is None)).sum(axis=1)
            by_size[:, flat] -= (pulls * _digamma_rise(size[flat], counts, spans is None)).sum(axis=1)
        by_misses *= misses / total
        logs, animals = np.log(total).reshape(shape), _abundance(values)
        by_correlation = -(by_misses + by_size * size / total).sum(axis=0) * np.square(size + 1) / size
        slopes = {
            ABUNDANCE: ((moment / total).reshape(shape) - animals.mean) / animals.clumping(animals.mean),
            DETECTION: (by_misses * (misses / size - 1)).reshape(len(found), *shape),
            BETWEEN_VISITS.name: by_correlation.reshape(shape),
        }
        habitable = chance_habitable(logs, self._empty, values)
        slopes = {name: habitable * slope for name, slope in slopes.items()} | slope_by_zeros(habitable, values)
        return with_extra_zeros(logs, self._empty, values), slopes

    def _elements(self, values: Values) -> tuple[Array, Array, Array]:
        """Whether each visit found the species, its b, and a + b. The last axis runs over sites and draws."""
        _, misses, size = beta_shapes(values)
        sizes = np.tile(size, len(self.units))
        return (
            np.repeat(self._found.astype(misses.dtype), len(size), axis=1),
            misses.reshape(len(misses), sizes.size),
            sizes,
        )

    def _steps(self, values: Values) -> Iterator[_Step]:
        animals, (found, *shapes) = in_range(_abundance(values)), self._elements(values)
        misses, size = (each.astype(animals.mean.dtype, copy=False) for each in shapes)
        flat: Array = np.arange(size.size)
        rise, limit = animals.ratios()
        mass, missing, total = np.exp(animals.log_none()).ravel(), np.ones_like(misses), np.zeros_like(size)
        for start in range(0, HEAD + 1, _ROUND):
            counts = np.arange(start, min(start + _ROUND, HEAD + 1))[:, None]
            misses_all = np.empty((len(misses), len(counts), flat.size), size.dtype)
            terms = np.empty(misses_all.shape[1:], size.dtype)
            for row, count in enumerate(counts[:, 0].tolist()):
                terms[row], misses_all[:, row] = mass, missing
                mass *= (rise + limit * count) * (1 / (count + 1))
                missing *= (misses + count) * (1 / (size + count))
            for visit, chances in zip(found, misses_all, strict=True):
                terms *= visit - chances
            np.abs(terms, out=terms)
            yield _Step(Round(flat, counts, terms, None), misses_all)
            total += terms.sum(axis=0)
            # Later probabilities fall at least as fast as this ratio, and the absences only grow less likely.
            ratio = np.maximum((rise + limit * (count + 1)) / (count + 2), limit)
            bound = mass * np.maximum(found, missing).prod(axis=0)
            going = np.flatnonzero(bound > tolerance(total) * total * (1 - ratio) - (ratio >= 1))
            if not going.size:
                return
            flat, rise, limit, mass, total, found, misses, size, missing = (
                each.take(going, axis=-1) for each in (flat, rise, limit, mass, total, found, misses, size, missing)
            )
        flat, counts, terms, spans = tail_nodes(animals, flat, len(misses))
        missing = np.exp(_log_rise(misses[:, None].astype(float), counts) - _log_rise(size.astype(float), counts))
        yield _Step(Round(flat, counts, terms * np.abs(found[:, None] - missing).prod(axis=0), spans), missing)


def _abundance(values: Values) -> Missed:
    log_mean, dispersion = values[ABUNDANCE], values.get(DISPERSION.name)
    return Missed(log_mean, None if dispersion is None else dispersion.astype(log_mean.dtype), np.zeros_like(log_mean))


def _log_rise(start: Array, counts: Array) -> Array:
    return np.asarray(gammaln(start + counts) - gammaln(start))


def _digamma_rise(start: Array, counts: Array, consecutive: bool) -> Array:
    """ψ(start + N) − ψ(start). Consecutive values of N need only sums of inverses."""
    if not consecutive:
        return np.asarray(digamma(start + counts) - digamma(start))
    inverses = 1 / (start + counts)
    first = digamma(start + counts[0]) - digamma(start) if counts[0, 0] else 0
    return np.asarray(first + np.cumsum(inverses, axis=-2) - inverses)
