"""The models of capture whose rates integrate out exactly: M0, Mt, Mb and Mh (Otis and others, 1978)."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
from scipy.special import betaincinv, betaln, gammaln

from unseen.core.distribution import Distribution
from unseen.designs.captures.expected import Chances, Expected
from unseen.designs.captures.table import CaptureTable
from unseen.designs.counts import Counts
from unseen.designs.design import Product
from unseen.designs.recaptures import Recaptures
from unseen.designs.removals import Removals
from unseen.designs.tallies import KnownRates, SharedRate
from unseen.designs.varying import VaryingAnimals, VaryingOccasions
from unseen.exact.protocols import Observation
from unseen.exact.rates import Rate
from unseen.numerics.arrays import Array
from unseen.numerics.factorials import log_binomial, log_choose, log_rising
from unseen.priors.beta import Beta, Detection

_LEVELS = (np.arange(200) + 0.5) / 200  # the quantiles that stand for a Beta in a check of fit


class Textbook(Product):
    """With losses on capture, Mt and Mh need a `detection`."""

    def __init__(self, table: CaptureTable, model: str, detection: Detection) -> None:
        self._table, self._model, self._detection = table, model, detection
        self._prior = detection if isinstance(detection, Beta) else Beta()

    @cached_property
    def parts(self) -> Sequence[Observation]:
        table, prior, detection = self._table, self._prior, self._detection
        if self._model == "Mb":
            return [Removals(table.new, prior)]
        if self._model == "Mh":
            return [VaryingAnimals(table.by_times) if detection is None else _KnownBeta(table, prior)]
        # Given how many were caught on each occasion, which of them were marked is hypergeometric.
        recaptures = recaptures_of(table)
        if isinstance(detection, float | tuple) or self._model == "M0":
            shared = prior if detection is None else detection
            if table.gone.any():
                return [recaptures, _Dwindling(table.catches, table.gone, shared)]
            return [recaptures, Counts(table.catches, shared)]
        if detection is None:
            return [recaptures, VaryingOccasions(table.catches, recaptures.low)]
        names = [f"detection on occasion {at}" for at in range(1, table.columns + 1)]
        if table.gone.any():
            occasions = zip(table.catches[:, None], table.gone[:, None], names, strict=True)
            return [recaptures, *(_Dwindling(caught, gone, prior, name) for caught, gone, name in occasions)]
        catches = zip(table.catches[:, None], names, strict=True)
        return [recaptures, *(SharedRate(caught, np.ones(1), prior, name) for caught, name in catches)]

    @cached_property
    def log_constant(self) -> float:  # type: ignore[override]
        """What turns the probability of the parts' summaries into that of the frequencies."""
        table, prior = self._table, self._prior
        if self._model == "Mh":
            return table.log_orders
        orders = table.log_orders + gammaln(table.new + 1).sum()
        if self._model == "Mb":
            hits = table.recaptures.sum()
            return float(
                orders + betaln(prior.a + hits, prior.b + table.marked.sum() - hits) - betaln(prior.a, prior.b)
            )
        return float(orders - log_choose(table.marked, table.recaptures).sum())

    def rates(self, total: Distribution) -> Mapping[str, Rate]:
        rates = dict(super().rates(total))
        if self._model == "Mb":
            hits, chances = self._table.recaptures.sum(), self._table.marked.sum()
            rates["detection after the first capture"] = self._prior.posterior(hits, lambda _: chances - hits, total)
        return rates

    def expected(self, total: float) -> Expected:
        """With the rates that suit the data best at this total, or the known ones."""
        table, ones = self._table, np.ones((self._table.columns, 1))
        at_large = np.maximum(total - table.gone, 1)
        mean = table.catches.sum() / at_large.sum()
        first = again = mean * ones
        if isinstance(self._detection, float | tuple):
            first = again = np.array(self._detection).reshape(-1, 1) * ones
        elif self._model == "Mt":
            first = again = (table.catches / at_large)[:, None]
        elif self._model == "Mb":
            first = table.seen / (at_large - table.marked).sum() * ones
            again = table.recaptures.sum() / max(table.marked.sum(), 1) * ones
        elif self._model == "Mh":
            beta = self._prior if self._detection else self._matching_beta(total, mean)
            first = again = betaincinv(beta.a, beta.b, _LEVELS) * ones
        return Chances(first, again, np.full(first.shape[1], 1 / first.shape[1])).expected(table)

    def _matching_beta(self, total: float, mean: float) -> Beta:
        """The Beta that gives the mean and variance of the number of captures."""
        table, mean = self._table, min(mean, 0.999)
        twice = (
            table.frequencies @ (table.times * (table.times - 1)) / (total * max(table.columns**2 - table.columns, 1))
        )
        size = 1 / np.clip((twice - mean**2) / (mean - mean**2), 1e-9, 0.9) - 1
        return Beta(max(mean * size, Beta.SMALLEST), max((1 - mean) * size, Beta.SMALLEST))


def recaptures_of(table: CaptureTable) -> Recaptures:
    return Recaptures(table.catches, table.recaptures, table.catches - table.losses)


class _KnownBeta(Observation):
    """As `VaryingAnimals`, with the Beta known: each individual is then seen at all with one known probability."""

    def __init__(self, table: CaptureTable, prior: Beta) -> None:
        self.low, chances = table.seen, table.last_at_risk + 1
        log_histories = log_rising(prior.a, table.times) + log_rising(prior.b, chances - table.times)
        log_histories -= log_rising(prior.a + prior.b, chances)
        ever = -math.expm1(np.log1p(-prior.a / (prior.a + prior.b + np.arange(table.columns))).sum())
        self._seen = KnownRates(np.array([self.low]), np.array([min(ever, 1 - 2**-53)]), np.ones(1))
        self._constant = gammaln(self.low + 1) + table.frequencies @ (log_histories - math.log(ever))

    def log_likelihood(self, total: Array) -> Array:
        return np.asarray(self._constant + self._seen.log_likelihood(total))


class _Dwindling(Observation):
    """Binomial catches from a total less those `gone`, at known rates or at one unknown rate."""

    def __init__(self, catches: Array, gone: Array, detection: Detection, name: str = "detection") -> None:
        self._catches, self._absent, self._detection, self._name = catches, catches + gone, detection, name
        self.low = self._absent.max()
        self.tail = detection.a if isinstance(detection, Beta) else math.inf

    def log_likelihood(self, total: Array) -> Array:
        def at(rates: Array, miss_rates: Array) -> Array:
            return np.asarray(log_binomial(self._catches, total[:, None] - self._absent, rates, miss_rates).sum(axis=1))

        if not isinstance(self._detection, Beta):
            return at(np.array(self._detection), 1 - np.array(self._detection))
        hits, misses = self._catches.sum(), self._misses(total)
        return self._detection.log_average(lambda *rates: at(*(rate[:, None] for rate in rates)), hits, misses)

    def _misses(self, total: Array) -> Array:
        return np.asarray(len(self._absent) * total - self._absent.sum())

    def rates(self, total: Distribution) -> Mapping[str, Rate]:
        if not isinstance(self._detection, Beta):
            return {}
        return {self._name: self._detection.posterior(self._catches.sum(), self._misses, total)}
