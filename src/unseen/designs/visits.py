"""Counts whose detection varies from visit to visit, and the count that does not belong with the others."""

import math
from collections.abc import Hashable, Iterator, Mapping

import numpy as np
from scipy.special import betaln, chdtrc, expit, ndtri, rel_entr, stdtrit

from unseen.core.distribution import Distribution
from unseen.core.notes import Note, NoteKind
from unseen.designs.integrated import Integrated, rate_of
from unseen.designs.knots import Joint
from unseen.exact.rates import Rate
from unseen.numerics.arrays import Array
from unseen.numerics.condensing import condensed
from unseen.numerics.logspace import in_blocks, softplus
from unseen.numerics.mixtures import log_beta_binomial
from unseen.priors.beta import Beta

_FALSE_ALARMS = 0.005  # the share of sound surveys in which some count is named
_USUAL_VARIATION, _WORTH_VISITS = 0.25, 4  # what is assumed of detection's relative spread, and how firmly
_SURPRISE = 1e-4


class _BetaRates(Joint):
    """Each visit's rate is Beta(a, b) with mean μ, where 1/a + 1/b = σ², about the variance of its logit.

    σ is uniform from 0 to 1. Beyond that the Beta has a spike at 0, and any total would fit a run of luckless visits.
    A point holds the logit of μ, in standard errors from its estimate, and the logit of σ.
    """

    size, loose = 3, 1

    def __init__(self, counts: Array, repeats: Array, prior: Beta) -> None:
        self.low, self._visits, self._prior = counts.max(), repeats.sum(), prior
        self.tail = min(prior.a, self._visits)
        self._mean = counts @ repeats / self._visits
        self._variance = (counts - self._mean) ** 2 @ repeats / self._visits
        self._counts, self._repeats = condensed(counts, repeats)

    def start(self, beyond: Array) -> Array:
        missed = (self.low + beyond - self._mean + 1) / (self.low + beyond + 1)
        excess = np.maximum(self._variance - self._mean * missed, (self._mean + 1) / self._visits)
        spread = np.minimum(np.sqrt(excess) / ((self._mean + 1) * missed), 0.7)
        return np.column_stack([np.zeros(len(beyond)), np.log(spread / (1 - spread))])

    def unpack(self, points: Array) -> tuple[Array, Array, Array]:
        """The logit of μ, its standard error, and σ²."""
        hits = self._visits * self._mean + self._prior.a
        misses = self._visits * (self.low - self._mean + np.expm1(points[:, 0])) + self._prior.b
        variance = expit(np.clip(points[:, 2], -40, 40)) ** 2
        error = np.sqrt(1 / hits + 1 / misses + variance / self._visits)
        return np.clip(np.log(hits / misses) + error * points[:, 1], -200, 200), error, variance

    def betas(self, points: Array) -> tuple[Array, Array]:
        logits, _, variance = self.unpack(points)
        return (1 + np.exp(logits)) / variance, (1 + np.exp(-logits)) / variance

    def log_density(self, points: Array) -> Array:
        return in_blocks(self._log_density, points, cost=len(self._counts))

    def _log_density(self, points: Array) -> Array:
        (logits, error, _), (a, b), prior = self.unpack(points), self.betas(points), self._prior
        misses = np.maximum(self.low - self._counts + np.expm1(points[:, :1]), 0)
        logs = log_beta_binomial(self._counts, misses, a[:, None], b[:, None]) @ self._repeats
        logs += np.log(error) - prior.a * softplus(-logits) - prior.b * softplus(logits) - betaln(prior.a, prior.b)
        return np.asarray(logs - softplus(points[:, 2]) - softplus(-points[:, 2]))


class BetaBinomialCounts(Integrated):
    """Beta-binomial counts, with the mean and the spread of detection integrated out."""

    joint: _BetaRates

    def __init__(self, counts: Array, repeats: Array, prior: Beta) -> None:
        super().__init__(_BetaRates(counts, repeats, prior))
        self._counts, self._repeats = counts, repeats

    @property
    def data(self) -> Mapping[Hashable, int]:
        return {("count", int(count)): int(n) for count, n in zip(self._counts, self._repeats, strict=True)}

    def __str__(self) -> str:
        return f"{self._repeats.sum():,.0f} counts of up to {self.low:,.0f}; detection unknown and varying"

    def rates(self, total: Distribution) -> Mapping[str, Rate]:
        return {"detection": rate_of(expit(self.joint.unpack(self.draws(total))[0]))}

    def draw_rates(self, totals: Array, visits: int, random: np.random.Generator) -> Array:
        """The rates of further visits, with a column for each total."""
        return np.asarray(random.beta(*self.joint.betas(self.draws_at(totals, random)), (visits, len(totals))))

    def notes(self, total: Distribution | None) -> Iterator[Note]:
        """The counts scatter most, as geometric ones, when σ is 1 and the total is huge."""
        mean = self._counts @ self._repeats / self._repeats.sum()
        deviance = 2 * (rel_entr(self._counts, mean) - rel_entr(self._counts + 1, mean + 1)) @ self._repeats
        freedom = self._repeats.sum() - 1
        if deviance > 2 * freedom and chdtrc(freedom, deviance) < _SURPRISE:
            yield Note(
                NoteKind.MISFIT,
                "The model fits these data badly: the counts differ more than varying detection can explain. "
                "Check for a slip in the data, or for animals that came and went.",
            )


def draw_varying_rates(visits: int, random: np.random.Generator) -> Array:
    """Rates for these visits, from the prior."""
    mean, spread = 1 - random.random(2)
    return random.beta(1 / (spread**2 * (1 - mean)), 1 / (spread**2 * mean), visits)


def stray_count(counts: Array, rates: Array, repeats: Array, *, varying: bool) -> int | None:
    """The place of the one count that the others make incredible, if there is one.

    Counts are compared as square roots, whose binomial standard deviation is at most a half. Whatever more the others
    scatter is allowed for, by Student's t.
    """
    visits = repeats.sum()
    if visits < 3 or not rates.all():
        return None
    roots, sizes = np.sqrt(counts + 3 / 8), np.sqrt(rates)
    others = repeats @ rates - rates
    slopes = (repeats @ (roots * sizes) - roots * sizes) / others
    gaps = np.abs(roots - slopes * sizes) / np.sqrt(1 + rates / others)
    at = int(gaps.argmax())
    left = repeats - (np.arange(len(counts)) == at)
    excess = max(left @ (roots - slopes[at] * sizes) ** 2 - (visits - 2) / 4, 0)
    usual = (_USUAL_VARIATION * slopes[at] * sizes[at] / 2) ** 2 if varying else 0
    freedom, tail = visits - 2 + _WORTH_VISITS, _FALSE_ALARMS / (2 * visits)
    allowed = ndtri(tail) ** 2 / 4 + stdtrit(freedom, tail) ** 2 * (excess + _WORTH_VISITS * usual) / freedom
    return at if repeats[at] == 1 and gaps[at] > math.sqrt(allowed) else None
