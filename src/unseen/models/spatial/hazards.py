"""The summed hazard of capture at fixed nodes, for any σ in a narrow band, as one matrix product.

Within a band, exp(−d²/2σ²) is all but a polynomial in log σ. So the sum over traps is taken once, at a few values of
σ, and each draw only mixes those sums.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.polynomial import chebyshev

from unseen.models.spatial.lattices import ChosenNodes
from unseen.models.spatial.traps import REACH, TrapArray
from unseen.numerics.arrays import Array

# In log σ. A wider band needs more nodes, since they must be close for its least σ and reach far for its greatest.
BAND_WIDTH = 0.45
# Enough for six digits across such a band.
_KNOTS = chebyshev.chebpts1(7)
_TO_KNOTS = np.linalg.inv(chebyshev.chebvander(_KNOTS, len(_KNOTS) - 1))
_TO_SLOPES = chebyshev.chebder(_TO_KNOTS) * 2 / BAND_WIDTH


@dataclass(frozen=True)
class Band:
    middle: float
    """Its middle log σ."""

    @property
    def least(self) -> float:
        return float(np.exp(self.middle - BAND_WIDTH / 2))

    @property
    def greatest(self) -> float:
        return float(np.exp(self.middle + BAND_WIDTH / 2))

    @property
    def knots(self) -> Array:
        return np.asarray(np.exp(self.middle + _KNOTS * BAND_WIDTH / 2))


@dataclass(frozen=True, eq=False)
class Point:
    """Draws whose σ lies in one band. They are the last axis of each array, and set the precision of the work."""

    band: Band
    log_scale: Array
    log_rates: Array
    """Log λ₀, by row of the detection predictor."""
    density: Array
    """By kind of ground."""

    @cached_property
    def rates(self) -> Array:
        return np.asarray(np.exp(self.log_rates))

    @cached_property
    def fall(self) -> Array:
        """What multiplies d² in the log of the hazard."""
        return np.asarray(-0.5 * np.exp(-2 * self.log_scale))

    @cached_property
    def mixture(self) -> Array:
        """Knots × draws: the weights that interpolate between the band's knots."""
        return np.asarray(_TO_KNOTS.T @ self._polynomials, self.log_scale.dtype)

    @cached_property
    def mixture_slopes(self) -> Array:
        return np.asarray(_TO_SLOPES.T @ self._polynomials[:-1])

    @cached_property
    def _polynomials(self) -> Array:
        return chebyshev.chebvander((self.log_scale - self.band.middle) * 2 / BAND_WIDTH, len(_KNOTS) - 1).T


@dataclass(frozen=True, eq=False)
class PointSlopes:
    """Derivatives by the log of each part of a `Point`, which are added to in place."""

    scale: Array
    rates: Array
    density: Array


class Hazards:
    """Several sums of hazard at some nodes, such as one over the survey and one for each night of capture.

    `tallies` are lattices × sums × the grid's kinds of occasion: how many of each the sum includes.
    """

    def __init__(self, grid: TrapArray, band: Band, nodes: ChosenNodes, tallies: Array) -> None:
        near, real = nodes.lattices.near(grid.traps, REACH * band.greatest)
        self._rows, exposure = grid.exposure(tallies, near, real)
        across, up = nodes.lattices.kernels(grid.traps[near], band.knots)
        # Traps that share their λ₀ are added up now. If few do, each is kept apart and weighted for every draw.
        self._exposure = exposure if tallies.shape[1] * self._rows.shape[1] > near.shape[1] else None
        if self._exposure is None:
            sums = (across[:, None, None] * exposure.mT[:, :, :, None, None]) @ up.mT[:, None, None]
            table = sums[nodes.owners, ..., nodes.columns, nodes.rows].swapaxes(1, 2)
        else:
            table = (across[nodes.owners, :, nodes.columns] * up[nodes.owners, :, nodes.rows]).mT[:, None]
        self._table = np.ascontiguousarray(table).reshape(*table.shape[:3], -1)

    def at(self, point: Point) -> Array:
        """Lattices × sums × nodes × draws."""
        mixed = self._weights(point)[..., None, :] * point.mixture
        return np.asarray(self._table @ mixed.reshape(*mixed.shape[:2], -1, mixed.shape[-1]))

    def add_slopes(self, point: Point, by_hazards: Array, into: PointSlopes) -> None:
        """Carry derivatives by the result of `at` back to the point."""
        by_mixed = (self._table.mT @ by_hazards).reshape(*by_hazards.shape[:2], -1, *point.mixture.shape)
        by_weights = (by_mixed * point.mixture).sum(axis=3)
        by_rates = by_weights if self._exposure is None else self._exposure.mT @ by_weights
        np.add.at(into.rates, self._rows, by_rates.sum(axis=1) * point.rates[self._rows])
        into.scale[:] += ((by_mixed * point.mixture_slopes).sum(axis=3) * self._weights(point)).sum(axis=(0, 1, 2))

    def _weights(self, point: Point) -> Array:
        rates = point.rates[self._rows[:, None]]
        return np.asarray(rates if self._exposure is None else self._exposure @ rates)
