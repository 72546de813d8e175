"""The likelihood of counts or removals whose detection varies by visit."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from scipy.special import gammaln

from unseen.models.families import DISPERSION, ZERO_INFLATION, chance_habitable, slope_by_zeros, with_extra_zeros
from unseen.models.nmixture.likelihood import ABUNDANCE, SummedSites
from unseen.models.nmixture.visits.quadrature import Quadrature
from unseen.models.nmixture.visits.rising import Rising, SharedRising
from unseen.models.nmixture.visits.series import LONGEST, VisitSeries
from unseen.models.nmixture.visits.terms import SiteCounts, Summands
from unseen.models.variation import BETWEEN_VISITS, beta_shapes
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import log1p
from unseen.regression.parameters import DETECTION, Abundance, Values
from unseen.regression.protocol import Batch
from unseen.regression.sites.model import fitted_to

_BLOCK = 40_000
_LEAST_DISPERSION = 1e-7  # as good as none, and leaves the gamma function enough digits


class BetaBinomialSites(Batch):
    """The sites of a textbook batch. Each one's likelihood is its first term times the sum of all over the first."""

    def __init__(self, textbook: SummedSites) -> None:
        assert textbook.seen is not None
        self.units, self.rows, self._empty = textbook.units, textbook.rows, textbook.empty
        self._seen = seen = textbook.seen if len(textbook.seen) else np.zeros((1, len(self.units)))
        withdrawn = np.zeros((1, 1)) if textbook.withdrawn is None or not len(textbook.seen) else textbook.withdrawn
        fewest = (seen + withdrawn).max(axis=0)
        exposed = fewest - withdrawn
        self._counts = SiteCounts(fewest, exposed, exposed - seen)
        ways = gammaln(exposed + 1) - gammaln(seen + 1) - gammaln(exposed - seen + 1)
        self._constant = (ways.sum(axis=0) - gammaln(fewest + 1))[:, None]
        self._by_fewest, self._by_exposed = SharedRising(fewest), SharedRising(exposed)
        self._by_seen, self._by_unseen = Rising(seen), Rising(exposed - seen)
        self.block = fitted_to(len(seen), _BLOCK)
        self.cost, self.precision = 4 * textbook.cost, textbook.precision

    def log_likelihood(self, values: Values) -> Array:
        return self._solve(values)[0]

    def log_likelihood_shifted(self, values: Values, name: str, shifts: Array) -> Array:
        if name != ABUNDANCE:
            return super().log_likelihood_shifted(values, name, shifts)
        log_first, log_rises, summands = self._first_term(values, values[ABUNDANCE] + shifts)
        rises = np.exp(log_rises).reshape(len(shifts), -1)
        series = VisitSeries(summands._replace(rise=rises.max(axis=0)), self._ratios)
        logs = np.log(series.totals_at(rises / rises.max(axis=0)))
        if (rest := series.unfinished).size:
            each = summands.at(np.tile(rest, len(shifts)))._replace(rise=rises[:, rest].ravel())
            logs[:, rest] = self._sum(each)[0].reshape(len(shifts), -1)
        return with_extra_zeros(log_first + logs.reshape(log_first.shape), self._empty, values)

    def draw(self, values: Values, rng: np.random.Generator) -> tuple[Array, Abundance]:
        logs, habitable, series, quadrature = self._solve(values, rng)
        extra = series.draw(rng)
        if quadrature:
            extra[series.unfinished] = quadrature.draw(rng)
        animals = self._counts.fewest[:, None] + extra.reshape(logs.shape)
        if values.get(ZERO_INFLATION.name) is not None:
            animals *= rng.random(logs.shape) < habitable
        return logs, Abundance(animals, np.zeros(logs.shape))

    def slopes(self, values: Values) -> tuple[Array, Mapping[str, Array]]:
        logs, habitable, series, quadrature = self._solve(values)
        extra, digammas = series.moments()
        if quadrature:
            extra[series.unfinished], digammas[:, series.unfinished] = quadrature.moments()
        fewest, exposed, unseen = (each[..., None] for each in self._counts)
        by_misses, by_trials, by_size = np.split(
            digammas.reshape(-1, *logs.shape), [len(unseen), len(unseen) + len(exposed)]
        )
        hits, misses, size = self._shapes(values)
        by_hits = hits * self._by_seen.slope(hits)
        by_misses = misses * (by_misses + self._by_unseen.slope(misses))
        by_trials = size * (by_trials + self._by_exposed.slope(size))
        mean, dispersion = np.exp(values[ABUNDANCE]), _dispersion(values)
        surplus = (fewest + extra.reshape(logs.shape) - mean) / (1 if dispersion is None else 1 + dispersion * mean)
        slopes = {
            ABUNDANCE: surplus,
            DETECTION: ((by_hits * misses - by_misses * hits) / size)[: len(values[DETECTION])],
            BETWEEN_VISITS.name: (by_trials - by_hits - by_misses).sum(axis=0) * np.square(size + 1) / size,
        }
        if dispersion is not None:
            by_size = by_size[0] + self._by_fewest.slope(1 / dispersion)
            slopes[DISPERSION.name] = (surplus - (by_size - np.log1p(dispersion * mean)) / dispersion) / dispersion
        return logs, {name: habitable * slope for name, slope in slopes.items()} | slope_by_zeros(habitable, values)

    @cached_property
    def _ratios(self) -> Array:
        return self._counts.ratios(LONGEST)

    def _solve(
        self, values: Values, rng: np.random.Generator | None = None
    ) -> tuple[Array, Array | float, VisitSeries, Quadrature | None]:
        """The log likelihood, the chance that each site is habitable, and the sums behind them."""
        logs, log_rise, summands = self._first_term(values, values[ABUNDANCE])
        log_total, series, quadrature = self._sum(summands._replace(rise=np.exp(log_rise).ravel()), rng)
        logs += log_total.reshape(logs.shape)
        habitable = chance_habitable(logs, self._empty, values)
        return with_extra_zeros(logs, self._empty, values), habitable, series, quadrature

    def _sum(
        self, summands: Summands, rng: np.random.Generator | None = None
    ) -> tuple[Array, VisitSeries, Quadrature | None]:
        series, quadrature = VisitSeries(summands, self._ratios), None
        log_total = np.log(series.total)
        if series.unfinished.size:
            quadrature = Quadrature(summands.at(series.unfinished), rng)
            log_total[series.unfinished] = quadrature.log_total
        return log_total, series, quadrature

    def _shapes(self, values: Values) -> tuple[Array, Array, Array]:
        hits, misses, size = beta_shapes(values)
        if len(hits):
            return hits, misses, size
        never = np.ones((1, *hits.shape[1:]))  # sites with no visits get one that can see nothing
        return 1e-100 * never, size * never, size

    def _first_term(self, values: Values, log_mean: Array) -> tuple[Array, Array, Summands]:
        """Its log and that of P(1)/P(0), in the shape of `log_mean`, and the summands but for their `rise`."""
        (hits, misses, size), counts, dispersion = self._shapes(values), self._counts, _dispersion(values)
        logs = self._constant + (self._by_seen(hits) + self._by_unseen(misses)).sum(axis=0)
        logs -= len(hits) // len(counts.exposed) * self._by_exposed(size).sum(axis=0)
        fewest, sites, precision = counts.fewest[:, None], len(self.units), log_mean.dtype
        if dispersion is None:
            log_rise, log_none = log_mean, -np.exp(log_mean)
        else:
            crowding = log1p(dispersion.astype(precision) * np.exp(log_mean))
            log_rise, log_none = log_mean - crowding, crowding / -dispersion.astype(precision)
            logs += self._by_fewest(1 / dispersion) + fewest * np.log(dispersion)
        summands = Summands(
            np.repeat(np.arange(sites), len(size)),
            np.zeros(logs.size, precision),
            None if dispersion is None else np.tile(dispersion.astype(precision), sites),
            np.add(misses, counts.unseen[..., None], dtype=precision).reshape(-1, logs.size),
            np.add(size, counts.exposed[..., None], dtype=precision).reshape(-1, logs.size),
            counts,
        )
        return logs + (fewest.astype(precision) * log_rise + log_none), log_rise, summands


def _dispersion(values: Values) -> Array | None:
    dispersion = values.get(DISPERSION.name)
    return None if dispersion is None else np.maximum(dispersion, _LEAST_DISPERSION)
