"""The likelihood of a batch of sites, with the number of animals summed out."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from unseen.models.detection import Misses, misses
from unseen.models.families import DISPERSION, ZERO_INFLATION, chance_habitable, slope_by_zeros, with_extra_zeros
from unseen.models.nmixture.sums.missed import Missed, Sum
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import log1p
from unseen.regression.parameters import DETECTION, Abundance, Values
from unseen.regression.protocol import Batch
from unseen.regression.sites.model import fitted_to
from unseen.sampling.density import DIFFERENCE_STEP

ABUNDANCE = "abundance"

_MOST_FOR_SINGLE_PRECISION = 1000  # animals seen at one site; its log likelihood then keeps three decimals


class _Visits(NamedTuple):
    """What follows from detection alone."""

    misses: Misses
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

        log P(every animal is missed) + log E[h] + Σ `seen`·ζ + Σ `withdrawn`·log(1 + exp ζ) + a constant.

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

    def __post_init__(self) -> None:
        visits = len(self.rows[DETECTION])
        self.block, self.cost = fitted_to(visits, self.sum.block), self.sum.cost + visits
        few = self.seen is None or self.seen.sum(axis=0).max() <= _MOST_FOR_SINGLE_PRECISION
        self.precision = self.sum.precision if few else np.float64

    @cached_property
    def _log_orders(self) -> Array:
        """Of removals: the ways to share the animals caught among the passes."""
        assert self.seen is not None
        return np.asarray(gammaln(self.seen.sum(axis=0) + 1) - gammaln(self.seen + 1).sum(axis=0))[:, None]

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
        value, seen, by_found, by_dispersion = self.sum.slopes(blank.missed, visits.found)
        habitable, clumping = chance_habitable(blank.log_chance, self.empty, values), blank.missed.clumping(seen)
        at_risk = habitable * (seen + clumping * blank.missed.mean)
        if self.withdrawn is not None:
            at_risk = at_risk - self.withdrawn[:, :, None]
        by_detection = np.empty(values[DETECTION].shape)
        by_detection[: self.missable] = -at_risk * visits.misses.odds / (1 + visits.misses.odds)
        by_detection[self.missable :] = by_found
        if self.seen is not None:
            by_detection += self.seen[:, :, None]
        slopes = {ABUNDANCE: habitable * (seen - clumping * blank.exposed), DETECTION: by_detection}
        dispersion = values.get(DISPERSION.name)
        if dispersion is not None and by_dispersion is not None:
            by_crowding = (blank.log_chance + blank.exposed) / dispersion + seen * blank.exposed
            slopes[DISPERSION.name] = by_dispersion - by_crowding
        elif dispersion is not None:
            step = DIFFERENCE_STEP * dispersion
            ahead, behind = (self._log_likelihood(values.shifted(DISPERSION.name, by), visits) for by in (step, -step))
            slopes[DISPERSION.name] = (ahead - behind) / (2 * step)
        return self._complete(value, blank, visits, values), slopes | slope_by_zeros(habitable, values)

    def draw(self, values: Values, rng: np.random.Generator) -> tuple[Array, Abundance]:
        visits = self._visits(values[DETECTION])
        blank = self._blank(values, visits)
        value, (fixed, rate, _) = self.sum.draw(blank.missed, visits.found, rng)
        if values.get(ZERO_INFLATION.name) is not None:
            habitable = np.asarray(chance_habitable(blank.log_chance, self.empty, values))[self.empty]
            rate[self.empty] *= rng.random(habitable.shape) < habitable
        return self._complete(value, blank, visits, values), Abundance(fixed, rate)

    def _log_likelihood(self, values: Values, visits: _Visits) -> Array:
        blank = self._blank(values, visits)
        return self._complete(self.sum.value(blank.missed, visits.found), blank, visits, values)

    def _visits(self, logits: Array) -> _Visits:
        missable = logits[: self.missable]
        missing = misses(missable)
        log_seen: Array | float = 0.0
        if self.seen is not None and len(self.empty) < len(self.units):
            log_seen = np.einsum("vs,vsd->sd", self.seen.astype(logits.dtype), missable)
            if self.withdrawn is not None:
                log_seen += self._log_orders.astype(logits.dtype)
                # Where the odds were held down, the hazard is the logit itself.
                hazards = np.maximum(np.log(1 + missing.odds[1:]), missable[1:])
                log_seen += np.einsum("vs,vsd->sd", self.withdrawn[1:].astype(logits.dtype), hazards)
        return _Visits(missing, log_seen, logits[self.missable :])

    def _blank(self, values: Values, visits: _Visits) -> _Blank:
        dispersion, (_, chance, log_chance, caught) = values.get(DISPERSION.name), visits.misses
        mean, log_mean = np.exp(values[ABUNDANCE]), values[ABUNDANCE] + log_chance
        exposed = mean * caught
        mean *= chance
        if dispersion is None:
            return _Blank(-exposed, Missed(log_mean, None, log_chance, mean), exposed)
        dispersion = dispersion.astype(exposed.dtype)
        crowding = dispersion * exposed
        log_crowding = log1p(crowding)
        crowding += 1
        missed = Missed(log_mean - log_crowding, dispersion, log_chance, mean / crowding)
        return _Blank(log_crowding * (-1 / dispersion), missed, exposed / crowding)

    def _complete(self, value: Array, blank: _Blank, visits: _Visits, values: Values) -> Array:
        value += blank.log_chance
        value += visits.log_seen
        return with_extra_zeros(value, self.empty, values)
