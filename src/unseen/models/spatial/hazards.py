"""The summed hazard of capture at fixed nodes, for any σ in a narrow band, as one matrix product.

Within a band, exp(−d²/2σ²) is all but a polynomial in log σ. So the sum over traps is taken once, at a few values of
σ, and each draw only mixes those sums.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.polynomial import chebyshev

from unseen.models.spatial.ground import Lattice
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
    """Draws whose σ lies in one band. The last axis of each array runs over them."""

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
        return np.asarray(_TO_KNOTS.T @ self._polynomials)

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
    """Several sums of hazard at the chosen nodes, such as one over the survey and one for each night of capture.

    Each sum is given by the `usage` that it counts, occasions × traps, and by the `rows` that hold λ₀ there.
    """

    def __init__(self, band: Band, lattice: Lattice, chosen: Array, traps: Array, sums: list[tuple[Array, Array]]):
        self._rows = np.unique(np.concatenate([rows[usage > 0] for usage, rows in sums]))
        self._count, self._nodes, width = len(sums), int(chosen.sum()), len(self._rows)
        exposure = np.zeros((len(sums), len(traps), width))
        for into, (usage, rows) in zip(exposure, sums, strict=True):
            used = np.nonzero(usage)
            places = used[1] * width + np.searchsorted(self._rows, rows[used])
            into += np.bincount(places, usage[used], into.size).reshape(into.shape)

        across, up = lattice.kernels(traps, band.knots)
        # Traps that share their λ₀ are added up now. If few do, each is kept apart and weighted for every draw.
        self._exposure = exposure if len(sums) * width >= len(traps) else None
        if self._exposure is None:
            table = ((across * exposure.mT[:, :, None, None]) @ up)[..., chosen].transpose(0, 3, 1, 2)
        else:
            columns, lines = np.nonzero(chosen)
            table = (across[:, columns] * up.mT[:, lines]).transpose(1, 2, 0)[None]
        self._table = np.ascontiguousarray(table).reshape(len(table), self._nodes, -1)

    def at(self, point: Point) -> Array:
        """Sums × nodes × draws."""
        mixed = self._weights(point)[:, :, None] * point.mixture
        return np.asarray(self._table @ mixed.reshape(len(mixed), -1, mixed.shape[-1]))

    def add_slopes(self, point: Point, by_hazards: Array, into: PointSlopes) -> None:
        """Carry derivatives by the result of `at` back to the point."""
        by_mixed = (self._table.mT @ by_hazards).reshape(self._count, -1, *point.mixture.shape)
        by_weights = (by_mixed * point.mixture).sum(axis=2)
        by_rates = by_weights if self._exposure is None else self._exposure.mT @ by_weights
        into.rates[self._rows] += by_rates.sum(axis=0) * point.rates[self._rows]
        into.scale[:] += ((by_mixed * point.mixture_slopes).sum(axis=2) * self._weights(point)).sum(axis=(0, 1))

    def _weights(self, point: Point) -> Array:
        rates = point.rates[self._rows]
        return np.asarray(rates[None] if self._exposure is None else self._exposure @ rates)
