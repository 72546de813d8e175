"""The likelihood of a batch of sites, with the number of animals summed out."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from unseen.models.families import DISPERSION, ZERO_INFLATION, chance_habitable, slope_by_zeros, with_extra_zeros
from unseen.models.nmixture.sums.missed import Missed, Sum
from unseen.numerics.arrays import Array
from unseen.regression.parameters import DETECTION, Abundance, Values
from unseen.regression.protocol import Batch

ABUNDANCE = "abundance"

_VISITS_PER_LOG = 12  # a longer product of odds could overflow


class _Visits(NamedTuple):
    """What follows from detection alone."""

    log_missed: Array
    """log Π(1 − p): the chance that one animal is missed throughout."""
    log_seen: Array | float
    """The terms of the log likelihood that do not depend on the number of animals."""
    found: Array
    """The logits of the visits that the sum needs."""


class _Blank(NamedTuple):
    """The sites, as if every animal had been missed."""

    log_chance: Array
    missed: Missed
    exposed: Array
    """Minus the derivative of `log_chance` by log abundance."""


@dataclass(eq=False)
class SummedSites(Batch):
    """Sites that share a kind of sum. With ζ a visit's logit of detection, a site's log likelihood is

        log P(every animal is missed) + log E[h] + Σ `seen`·ζ + Σ `withdrawn`·log(1 + exp ζ) + `constant`.

    The first `missable` rows of detection enter the chance of being missed; any others are the sum's.
    """

    units: Array
    rows: Mapping[str, Array]
    missable: int
    sum: Sum
    empty: Array
    """Sites at which nothing was seen."""
    seen: Array | None = None
    """Visits × sites."""
    withdrawn: Array | None = None
    """Visits × sites: animals already removed, which a visit had no chance to miss."""
    constant: Array | float = 0.0

    def __post_init__(self) -> None:
        self.block, self.cost = self.sum.block, self.sum.cost + len(self.rows[DETECTION])

    def log_likelihood(self, values: Values) -> Array:
        return self._log_likelihood(values, self._visits(values[DETECTION]))

    def log_likelihood_shifted(self, values: Values, name: str, shifts: Array) -> Array:
        if name != ABUNDANCE:
            return super().log_likelihood_shifted(values, name, shifts)
        visits = self._visits(values[DETECTION])
        return np.array([self._log_likelihood(values.shifted(name, shift), visits) for shift in shifts])

    def slopes(self, values: Values) -> tuple[Array, Mapping[str, Array]]:
        visits = self._visits(values[DETECTION])
        blank = self._blank(values, visits)
        value, seen, by_found = self.sum.slopes(blank.missed, visits.found)
        habitable, clumping = chance_habitable(blank.log_chance, self.empty, values), blank.missed.clumping(seen)
        at_risk = habitable * (seen + clumping * blank.missed.mean)
        if self.withdrawn is not None:
            at_risk = at_risk - self.withdrawn[:, :, None]
        by_detection = np.empty(values[DETECTION].shape)
        by_detection[: self.missable] = -at_risk / (1 + np.exp(-values[DETECTION][: self.missable]))
        by_detection[self.missable :] = by_found
        if self.seen is not None:
            by_detection += self.seen[:, :, None]
        slopes = {ABUNDANCE: habitable * (seen - clumping * blank.exposed), DETECTION: by_detection}
        return self._complete(value, blank, visits, values), slopes | slope_by_zeros(habitable, values)

    def draw(self, values: Values, rng: np.random.Generator) -> tuple[Array, Abundance]:
        visits = self._visits(values[DETECTION])
        blank = self._blank(values, visits)
        value, (fixed, rate, _) = self.sum.draw(blank.missed, visits.found, rng)
        if values.get(ZERO_INFLATION.name) is not None:
            rate = rate * (rng.random(rate.shape) < chance_habitable(blank.log_chance, self.empty, values))
        return self._complete(value, blank, visits, values), Abundance(fixed, rate)

    def _log_likelihood(self, values: Values, visits: _Visits) -> Array:
        blank = self._blank(values, visits)
        return self._complete(self.sum.value(blank.missed, visits.found), blank, visits, values)

    def _visits(self, logits: Array) -> _Visits:
        missable = logits[: self.missable]
        log_seen = self.constant
        if self.seen is not None and len(self.empty) < len(self.units):
            log_seen = log_seen + (self.seen.T[:, None] @ missable.transpose(1, 0, 2))[:, 0]
        if self.withdrawn is not None:
            for visit, withdrawn in zip(missable[1:], self.withdrawn[1:], strict=True):
                log_seen = log_seen + withdrawn[:, None] * np.log1p(np.exp(visit))
        return _Visits(_log_missed(missable), log_seen, logits[self.missable :])

    def _blank(self, values: Values, visits: _Visits) -> _Blank:
        dispersion, log_missed = values.get(DISPERSION.name), visits.log_missed
        log_none = np.exp(values[ABUNDANCE])
        log_none *= np.expm1(log_missed)
        log_mean = values[ABUNDANCE] + log_missed
        if dispersion is None:
            return _Blank(log_none, Missed(log_mean, None, log_missed), -log_none)
        crowding = -dispersion * log_none
        log_crowding = np.log1p(crowding)
        missed = Missed(log_mean - log_crowding, dispersion, log_missed)
        return _Blank(log_crowding * (-1 / dispersion), missed, log_none / (-1 - crowding))

    def _complete(self, value: Array, blank: _Blank, visits: _Visits, values: Values) -> Array:
        value += blank.log_chance
        value += visits.log_seen
        return with_extra_zeros(value, self.empty, values)


def _log_missed(logits: Array) -> Array:
    """log Π(1 − p), with one logarithm for many visits and no loss of digits when p is tiny."""
    log_missed = np.zeros(logits.shape[1:])
    for start in range(0, len(logits), _VISITS_PER_LOG):
        excess = np.exp(logits[start])
        for visit in logits[start + 1 : start + _VISITS_PER_LOG]:
            odds = np.exp(visit)
            excess *= odds + 1
            excess += odds
        log_missed -= np.log1p(excess, out=excess)
    return log_missed
