"""The likelihood of many sites, a cache-sized block of sites × draws at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from unseen.numerics.arrays import Array
from unseen.progress import track
from unseen.sites.families import Family, Variation
from unseen.sites.sums.missed import Abundance, Missed, Sum

_VISITS_PER_LOG = 12  # a longer product of odds could overflow


@dataclass(frozen=True)
class Parameters:
    """Draws, one a column. Each set of coefficients ends in a row of ones, which multiplies the offset."""

    abundance: Array
    detection: Array
    family: Family
    scores: Array

    def __len__(self) -> int:
        return int(self.abundance.shape[1])

    def __getitem__(self, draws: slice | Array) -> "Parameters":
        return Parameters(self.abundance[:, draws], self.detection[:, draws], self.family, self.scores[:, draws])

    @property
    def variation(self) -> Variation:
        return self.family.variation(self.scores)


class _Blank(NamedTuple):
    """The sites, as if every animal had been missed."""

    log_chance: Array
    missed: Missed
    exposed: Array
    """Minus the derivative of `log_chance` by log abundance."""


@dataclass(frozen=True)
class Batch:
    """Sites that share a kind of sum. With ζ a visit's logit of detection, a site's log likelihood is

    log P(every animal is missed) + log E[h] + `tally`·coefficients + Σ `withdrawn`·log(1 + exp ζ).

    Callers silence NumPy's warnings: extreme draws overflow, and are then given no weight.
    """

    sites: Array
    abundance: Array
    """Sites × columns."""
    visits: Array
    """Visits × sites × columns, for the visits that enter the chance of being missed."""
    tally: Array
    """Sites × columns: Σ y·ζ, and any constant."""
    withdrawn: Array | None
    """Visits × sites × 1: animals already removed, which a visit had no chance to miss."""
    empty: Array
    """Sites at which nothing was seen."""
    sum: Sum

    def slices(self, draws: int) -> list[slice]:
        """Runs of draws short enough to stay in the cache."""
        width = self.sum.block // len(self.sites)
        return [slice(start, start + width) for start in range(0, draws, width)]

    def runs(self, families: Sequence[Parameters]) -> list[Parameters]:
        return [draws[run] for draws in families for run in self.slices(len(draws))]

    def log_likelihood(self, draws: Parameters) -> Array:
        """Sites × draws."""
        variation = draws.variation
        blank = self._blank(draws, variation)
        return self._complete(self.sum.value(blank.missed, draws.detection), blank, draws, variation)

    def with_gradient(self, draws: Parameters) -> tuple[Array, Array, Array]:
        """The log likelihood of all the sites, and its derivatives by abundance and by detection coefficients."""
        variation = draws.variation
        blank = self._blank(draws, variation)
        value, seen, by_detection = self.sum.slopes(blank.missed, draws.detection)
        habitable, clumping = self._habitable(blank, variation), blank.missed.clumping(seen)
        at_risk = habitable * (seen + clumping * blank.missed.mean)
        if self.withdrawn is not None:
            at_risk = at_risk - self.withdrawn
        visits = self.visits.reshape(-1, self.visits.shape[-1])
        expected = (at_risk / (1 + np.exp(-(self.visits @ draws.detection)))).reshape(len(visits), len(draws))
        return (
            self._complete(value, blank, draws, variation).sum(axis=0),
            self.abundance.T @ (habitable * (seen - clumping * blank.exposed)),
            by_detection + self.tally.sum(axis=0)[:, None] - visits.T @ expected,
        )

    def draw(self, draws: Parameters, rng: np.random.Generator) -> tuple[Array, Abundance]:
        """The log likelihood, and the number of animals at each site given its data."""
        variation = draws.variation
        blank = self._blank(draws, variation)
        value, (fixed, rate) = self.sum.draw(blank.missed, draws.detection, rng)
        if variation.zero_inflation is not None:
            rate = rate * (rng.random(rate.shape) < self._habitable(blank, variation))
        return self._complete(value, blank, draws, variation), Abundance(fixed, rate)

    def _blank(self, draws: Parameters, variation: Variation) -> _Blank:
        log_abundance = self.abundance @ draws.abundance
        log_missed = self._log_missed(draws.detection)
        log_none = np.exp(log_abundance)
        log_none *= np.expm1(log_missed)
        log_abundance += log_missed
        if variation.dispersion is None:
            return _Blank(log_none, Missed(log_abundance, None, log_missed), -log_none)
        crowding = -variation.dispersion * log_none
        log_crowding = np.log1p(crowding)
        missed = Missed(log_abundance - log_crowding, variation.dispersion, log_missed)
        return _Blank(log_crowding * (-1 / variation.dispersion), missed, log_none / (-1 - crowding))

    def _log_missed(self, detection: Array) -> Array:
        """log Π(1 − p), with one logarithm for many visits and no loss of digits when p is tiny."""
        log_missed = np.zeros((len(self.sites), detection.shape[1]))
        for start in range(0, len(self.visits), _VISITS_PER_LOG):
            excess = np.exp(self.visits[start] @ detection)
            for visit in self.visits[start + 1 : start + _VISITS_PER_LOG]:
                odds = visit @ detection
                np.exp(odds, out=odds)
                excess *= odds + 1
                excess += odds
            log_missed -= np.log1p(excess, out=excess)
        return log_missed

    def _complete(self, value: Array, blank: _Blank, draws: Parameters, variation: Variation) -> Array:
        value += blank.log_chance
        value += self.tally @ draws.detection
        if self.withdrawn is not None:
            for visit, withdrawn in zip(self.visits[1:], self.withdrawn[1:], strict=True):
                value += withdrawn * np.log1p(np.exp(visit @ draws.detection))
        if variation.zero_inflation is not None:
            value += np.log1p(-variation.zero_inflation)
            value[self.empty] = np.log(variation.zero_inflation + np.exp(value[self.empty]))
        return value

    def _habitable(self, blank: _Blank, variation: Variation) -> Array | float:
        """The chance that each site is not one of the extra zeros."""
        if variation.zero_inflation is None:
            return 1.0
        habitable = np.ones(blank.log_chance.shape)
        habitable[self.empty] = expit(blank.log_chance[self.empty] + np.log(1 / variation.zero_inflation - 1))
        return habitable


def blocks(batches: Sequence[Batch], draws: int, task: str) -> Iterator[tuple[Batch, slice]]:
    """Every batch with every run of draws."""
    return track([(batch, run) for batch in batches for run in batch.slices(draws)], task)


def site_log_likelihoods(batches: Sequence[Batch], families: Sequence[Parameters]) -> Iterator[tuple[Array, Array]]:
    """Some sites at a time, with their log likelihoods as sites × draws."""
    for batch in track(batches, "Scoring sites"):
        with np.errstate(all="ignore"):
            runs = [batch.log_likelihood(run) for run in batch.runs(families)]
        yield batch.sites, np.hstack(runs)
