"""The likelihood has two kinds of factor: how many sightings each transect had, and how far away they were."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import gammaln

from unseen.models.distances.curves import curves_of
from unseen.models.families import DISPERSION, ZERO_INFLATION, chance_habitable, with_extra_zeros
from unseen.numerics.arrays import Array
from unseen.numerics.factorials import log_rising_ratio
from unseen.numerics.logspace import log1p
from unseen.regression.parameters import DETECTION, Values
from unseen.regression.protocol import Batch

DENSITY = "density"

_MOST_IN_SINGLE = 1000  # sightings on a transect, whose log likelihood then keeps three decimals in single precision


@dataclass(frozen=True)
class Strip:
    """The distances that were searched on each side of a line (`power` 1) or around a point (`power` 2)."""

    near: float
    far: float
    power: int

    def detection(self, values: Values) -> Array:
        """The chance that an animal in it is seen."""
        return curves_of(values, self.power).mean_chance(self.near, self.far)


@dataclass(eq=False)
class CountBatch(Batch):
    """Transects. Thinning by detection leaves each family as it was, with a smaller mean."""

    units: Array
    rows: Mapping[str, Array]
    strip: Strip
    counts: Array
    log_searched: Array
    """The area, counted again for each visit."""
    log_orders: Array
    """For bands, the number of orders in which the sightings could have come."""
    curves: Array
    """Equal where transects share a detection curve."""

    block = 32_000

    def __post_init__(self) -> None:
        self.precision = np.float32 if self.counts.max() <= _MOST_IN_SINGLE else np.float64

    def log_likelihood(self, values: Values) -> Array:
        return self._log_chances(self.log_means(values), values)

    def log_likelihood_shifted(self, values: Values, name: str, shifts: Array) -> Array:
        if name == DENSITY:
            return self._log_chances(self.log_means(values) + shifts, values)
        return super().log_likelihood_shifted(values, name, shifts)

    def slopes(self, values: Values) -> tuple[Array, Mapping[str, Array]]:
        log_means, counts, (firsts, which) = self.log_means(values), self.counts[:, None], self._distinct_curves
        means = np.exp(log_means)
        by_density = counts - means * local_factors(counts, means, values)[0]
        growth = curves_of(values, self.strip.power).take(firsts).elasticity(self.strip.near, self.strip.far)
        return self._log_chances(log_means, values), {DENSITY: by_density, DETECTION: by_density * growth[which]}

    def log_means(self, values: Values) -> Array:
        """Of the number of sightings, before any extra zeros."""
        firsts, which = self._distinct_curves
        chances = curves_of(values, self.strip.power).take(firsts).mean_chance(self.strip.near, self.strip.far)
        log_means = np.log(chances, dtype=values[DENSITY].dtype)[which]
        log_means += values[DENSITY]
        log_means += self.log_searched[:, None].astype(log_means.dtype)
        return np.asarray(log_means)

    def _log_chances(self, log_means: Array, values: Values) -> Array:
        counts, constants = self._constants.astype(log_means.dtype)
        means, logs = np.exp(log_means), counts * log_means + constants
        if (dispersion := values.get(DISPERSION.name)) is None:
            return with_extra_zeros(logs - means, self.counts == 0, values)
        distinct, which = self._distinct_counts
        logs += log_rising_ratio(1 / dispersion, distinct[:, None]).astype(logs.dtype)[which]
        dispersion = dispersion.astype(logs.dtype)
        return np.asarray(logs - (counts + 1 / dispersion) * log1p(dispersion * means))

    @cached_property
    def _constants(self) -> Array:
        return np.array([self.counts, self.log_orders - gammaln(self.counts + 1)])[..., None]

    @cached_property
    def _distinct_counts(self) -> tuple[Array, Array]:
        return np.unique(self.counts, return_inverse=True)

    @cached_property
    def _distinct_curves(self) -> tuple[Array, Array]:
        return np.unique(self.curves, return_index=True, return_inverse=True)[1:]


@dataclass(eq=False)
class DistanceBatch(Batch):
    """Detection curves, each with the distances of its sightings. These run curve by curve."""

    units: Array
    rows: Mapping[str, Array]
    strip: Strip
    curves: Array
    """For each distance, the position of its curve in this batch."""
    near: Array
    far: Array | None
    """With `near`, the ends of each band; None for exact distances."""
    counts: Array
    log_spans: Array
    """For each curve, the sum over its exact distances of log d(x^power)/dx."""

    def __post_init__(self) -> None:
        self._starts = np.flatnonzero(np.diff(self.curves, prepend=-1))
        self._totals = np.bincount(self.curves, self.counts)[:, None]
        self.cost = 3 * len(self.curves) / len(self.units) + 3
        self.block = max(Batch.block * len(self.units) // len(self.curves), len(self.units))

    def log_likelihood(self, values: Values) -> Array:
        curves = curves_of(values, self.strip.power)
        each, near = curves.take(self.curves), self.near[:, None]
        logs = each.log_chance(near) if self.far is None else np.log(each.integral(near, self.far[:, None]))
        summed = np.add.reduceat(self.counts[:, None] * logs, self._starts) + self.log_spans[:, None]
        return np.asarray(summed - self._totals * np.log(curves.integral(self.strip.near, self.strip.far)))

    def log_likelihood_shifted(self, values: Values, name: str, shifts: Array) -> Array:
        if name == DENSITY:
            return np.broadcast_to(self.log_likelihood(values), shifts.shape)
        return super().log_likelihood_shifted(values, name, shifts)

    def slopes(self, values: Values) -> tuple[Array, Mapping[str, Array]]:
        logs = self.log_likelihood(values)
        return logs, {name: np.zeros(logs.shape) for name in (DENSITY, DISPERSION.name, ZERO_INFLATION.name)}


def local_factors(counts: Array, means: Array, values: Values) -> tuple[Array | float, Array | float]:
    """The mean and variance of each transect's own density over the expected one, given its count of sightings."""
    if (dispersion := values.get(DISPERSION.name)) is not None:
        dispersion = dispersion.astype(means.dtype)
        shrinkage = 1 / (1 + dispersion * means)
        mean = (1 + dispersion * counts) * shrinkage
        return mean, mean * dispersion * shrinkage
    chances = chance_habitable(-means, counts[:, 0] == 0, values)
    return chances, chances * (1 - chances)


def patchiness(values: Values) -> Array | float:
    """The squared coefficient of variation of density between transects that are alike."""
    zeros = values.get(ZERO_INFLATION.name)
    return values.named.get(DISPERSION.name, 0.0) if zeros is None else zeros / (1 - zeros)
