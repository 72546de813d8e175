"""The likelihoods of repeated counts, from a histogram of them. `Counts` chooses among these."""

import math
from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np
from scipy.special import zeta

from unseen.core.distribution import Distribution
from unseen.core.notes import Note, NoteKind
from unseen.core.wording import percent
from unseen.designs.misfit import misfit
from unseen.errors import InputError
from unseen.exact.protocols import Observation
from unseen.exact.rates import Rate
from unseen.numerics.arrays import Array
from unseen.numerics.factorials import log_binomial, log_falling_ratio
from unseen.numerics.logspace import in_blocks, log
from unseen.priors.beta import Beta

_SERIES_ORDERS = np.arange(2, 16)
_SERIES_FROM = 16  # times the largest gap; the series then converges to rounding
_MOST_FALLIBLE = 10_000
_DECISIVE = 0.025

MISREPORT = "`misreport` (--misreport 0.001), which needs an informative prior"


class Scatter:
    """Π C(N, yⱼ) / C(N, ȳ)^J: all that the counts say about N beyond their mean."""

    def __init__(self, counts: Array, repeats: Array) -> None:
        distinct, groups = np.unique(counts, return_inverse=True)
        self._repeats = np.bincount(groups, repeats)
        self.visits = float(repeats.sum())
        self.mean = float(counts[0] + (counts - counts[0]) @ repeats / self.visits)
        self._gaps = distinct - self.mean
        self._constant = float(self._directly(np.array([self.mean]), -self._gaps)[0])

    def log(self, total: Array) -> Array:
        missed = total - self.mean
        if len(self._gaps) < 4 * len(_SERIES_ORDERS):
            return self._constant + self._directly(missed, self._gaps)
        far = missed > _SERIES_FROM * np.abs(self._gaps).max()
        logs = np.empty(len(total))
        logs[~far] = self._directly(missed[~far], self._gaps)
        logs[far] = -zeta(_SERIES_ORDERS, missed[far, None] + 1) @ self._power_sums
        return self._constant + logs

    def _directly(self, missed: Array, gaps: Array) -> Array:
        if len(gaps) == 1:
            return np.zeros(len(missed))
        return in_blocks(lambda some: log_falling_ratio(some[:, None], gaps) @ self._repeats, missed, cost=len(gaps))

    @cached_property
    def _power_sums(self) -> Array:
        """With these, Taylor's series of log Γ sums over any number of distinct counts at once."""
        return np.asarray(self._gaps ** _SERIES_ORDERS[:, None] @ self._repeats / _SERIES_ORDERS)


class KnownRates(Observation):
    """Counts at known rates strictly between 0 and 1. They act as J visits that each saw the mean count."""

    def __init__(self, counts: Array, rates: Array, repeats: Array) -> None:
        self.low = counts.max()
        self._counts, self._rates, self._repeats = counts, rates, repeats
        self._scatter = Scatter(counts, repeats)
        log_miss = np.log1p(-rates)
        mean_log_miss = log_miss[0] + (log_miss - log_miss[0]) @ repeats / repeats.sum()
        self._rate, self._miss_rate = -math.expm1(mean_log_miss), math.exp(mean_log_miss)
        odds = np.log(rates / self._rate) - (log_miss - mean_log_miss)
        self._constant = float((counts * repeats) @ odds) if np.ptp(rates) else 0.0

    def log_likelihood(self, total: Array) -> Array:
        scatter = self._scatter
        typical = log_binomial(scatter.mean, total - scatter.mean, self._rate, self._miss_rate)
        return self._constant + scatter.visits * typical + scatter.log(total)

    def notes(self, total: Distribution) -> Iterator[Note]:
        fitting = max(self.low, self._repeats @ self._counts / (self._repeats @ self._rates))
        return misfit(self._counts, fitting, self._rates, self._repeats, fitted=1)


class Certain(Observation):
    """Counts at a rate of 0, which say nothing, or 1, which say everything."""

    def __init__(self, counts: Array, rates: Array) -> None:
        self.tail = 0
        self._possible = not counts[rates == 0].any()
        if (rates == 1).any():
            self.low, self.high = counts[rates == 1].max(), counts[rates == 1].min()
        if not self._possible:
            self.low, self.high = counts.max(), -1

    def log_likelihood(self, total: Array) -> Array:
        return np.full(total.shape, 0.0 if self._possible else -np.inf)


class SharedRate(Observation):
    """Counts that share one unknown rate, which is integrated out."""

    def __init__(self, counts: Array, repeats: Array, prior: Beta, name: str = "detection") -> None:
        self.low, self.tail = counts.max(), prior.a
        self._counts, self._repeats = counts, repeats
        self._scatter, self._prior, self._name = Scatter(counts, repeats), prior, name

    def log_likelihood(self, total: Array) -> Array:
        visits, mean = self._scatter.visits, self._scatter.mean
        averaged = self._prior.log_average(
            lambda *rates: visits * log_binomial(mean, total - mean, *rates), visits * mean, visits * (total - mean)
        )
        return averaged + self._scatter.log(total)

    def rates(self, total: Distribution) -> Mapping[str, Rate]:
        visits, mean = self._scatter.visits, self._scatter.mean
        return {self._name: self._prior.posterior(visits * mean, lambda totals: visits * (totals - mean), total)}

    def notes(self, total: Distribution) -> Iterator[Note]:
        # The counts may scatter most when a huge total is seen at a tiny rate.
        huge = 1000 * (self.low + 1)
        return misfit(self._counts, huge, np.array(self._scatter.mean / huge), self._repeats, fitted=1)


class Fallible(Observation):
    """Counts at known rates, any of which may be wrong."""

    def __init__(self, counts: Array, rates: Array, repeats: Array) -> None:
        if len(counts) > _MOST_FALLIBLE:
            raise InputError(
                f"With `floor` or `misreport`, the limit is {_MOST_FALLIBLE:,} different pairs of count and detection, "
                f"but there are {len(counts):,}. Round the detection rates."
            )
        self._counts, self._rates, self._repeats = counts, rates, repeats

    @property
    def landmarks(self) -> list[float]:
        peaks = np.sort(self._counts[self._rates > 0] / self._rates[self._rates > 0])
        counts = np.sort(self._counts)
        return [*peaks[:: len(peaks) // 100 + 1], *counts[:: len(counts) // 100 + 1], counts[-1]]

    def log_likelihood(self, total: Array) -> Array:
        return in_blocks(lambda some: self._log_each(some[:, None]) @ self._repeats, total, cost=len(self._counts))

    def _log_each(self, total: Array) -> Array:
        return log_binomial(self._counts, total - self._counts, self._rates, 1 - self._rates)


class Floored(Fallible):
    """A count above N has a fixed small weight instead of none."""

    def __init__(self, counts: Array, rates: Array, repeats: Array, floor: float) -> None:
        super().__init__(counts, rates, repeats)
        self._floor = floor
        self.tail = math.inf if rates.any() else 0
        self.high = np.concatenate([counts[rates == 1], counts[(rates == 0) & (counts > 0)] - 1, [math.inf]]).min()

    def _log_each(self, total: Array) -> Array:
        return np.where(self._counts > total, math.log(self._floor), super()._log_each(total))

    def notes(self, total: Distribution) -> Iterator[Note]:
        largest = self._counts.max()
        if (below := total.cdf(largest - 1)) > _DECISIVE:
            yield Note(
                NoteKind.PRIOR,
                f"The floor decides the answer: {percent(below)} of it lies below the count of {largest:,.0f}. "
                f"A floor is not a probability model; use {MISREPORT}.",
            )


class Misreported(Fallible):
    """With a small probability a report is wrong, and then says nothing about N."""

    def __init__(self, counts: Array, rates: Array, repeats: Array, chance: float, most: int | None) -> None:
        super().__init__(counts, rates, repeats)
        self._log_right = math.log1p(-chance)
        wrong = 1 / ((counts + 1) * (counts + 2)) if most is None else (counts <= most) / (most + 1)
        self._log_wrong = log(chance * wrong)
        sure = wrong == 0  # too large to be a wrong report
        self.low = counts[sure].max(initial=0)
        self.high = counts[sure & (rates == 1)].min(initial=math.inf)
        self.tail = math.inf if sure.any() else 0

    @property
    def landmarks(self) -> list[float]:
        return [*super().landmarks, *(self._counts[self._rates == 1] + 1)]

    def _log_each(self, total: Array) -> Array:
        return np.asarray(np.logaddexp(self._log_right + super()._log_each(total), self._log_wrong))

    def notes(self, total: Distribution) -> Iterator[Note]:
        totals, masses = total.atoms()
        totals = np.maximum(totals, self.low)
        log_wrong = self._log_wrong - self._log_each(totals[:, None])
        with np.errstate(invalid="ignore"):
            all_wrong = float(masses @ np.exp(np.nan_to_num(log_wrong, nan=-1e9, neginf=-1e9) @ self._repeats))
        each_wrong = masses @ np.exp(np.nan_to_num(log_wrong, nan=-1e9))
        if all_wrong > _DECISIVE:
            reports = "the report" if self._repeats.sum() == 1 else "every report"
            yield Note(
                NoteKind.PRIOR,
                f"The answer rests on {reports} being wrong ({_probable(all_wrong)}), which fits any total. "
                "Give a tighter prior: `misreport` needs an informative prior.",
            )
        elif each_wrong.max() > 0.5:
            count = self._counts[each_wrong.argmax()]
            yield Note(
                NoteKind.OUTLIER, f"The report of {count:,.0f} is taken to be wrong ({_probable(each_wrong.max())})."
            )


def _probable(chance: float) -> str:
    return f"{percent(min(chance, 0.9999))} probable"
