"""Coordinates for Hamiltonian moves, in which each sampled random effect has about the same width at any spread.

Whitening does that more thoroughly, but at a Cholesky factor for every gradient. Here each effect is only divided by
1/√(1/spread² + what the data say of it), which is the spread itself where they say nothing.
"""

from dataclasses import replace

import numpy as np

from unseen.numerics.arrays import Array
from unseen.regression.density import VariantDensity
from unseen.regression.parameters import spread_from_score
from unseen.sampling.density import DIFFERENCE_STEP, Smooth, usable
from unseen.sampling.draws import Draws
from unseen.sampling.mode import hessians
from unseen.sampling.moves import moved

# The Hessian's diagonal is what the data would say of one effect if all else were known, which overstates it.
_KNOWN_SHARE = 0.3


class Rescaled(Smooth):
    """A density with its effects rescaled. What the data say of them is measured at `point`."""

    def __init__(self, density: VariantDensity, point: Array) -> None:
        self._density, self._effects = density, slice(density.score_slice.stop, density.size)
        self._spread_axes = [density.spread_axis(factor) for factor in density.effect_slices]
        sizes = np.array([part.stop - part.start for part in density.effect_slices.values()], dtype=int)
        self._members = np.repeat(np.eye(len(sizes)), sizes, axis=1)
        curvatures = -hessians(density, point[None], np.eye(density.size))[2][0].diagonal()[self._effects]
        self._information = _KNOWN_SHARE * np.maximum(curvatures - self._prior_precision(point[None])[0], 0)

    def moved(self, rough: Draws, size: int, rng: np.random.Generator) -> Draws:
        """Both the `rough` draws and the result are in the density's own coordinates."""
        start = replace(rough, points=_scaled(rough.points, self._effects, 1 / self._widths(rough.points)))
        draws = moved(self, start, size, rng)
        return replace(draws, points=self._plain(draws.points)[0])

    def log_density(self, points: Array) -> Array:
        plain, widths = self._plain(points)
        return np.asarray(self._density.log_density(plain) + np.log(widths).sum(axis=1))

    def with_latent(self, points: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        plain, widths = self._plain(points)
        heights, latent = self._density.with_latent(plain, rng)
        return heights + np.log(widths).sum(axis=1), latent

    def with_gradient(self, points: Array) -> tuple[Array, Array]:
        plain, widths = self._plain(points)
        heights, slopes = self._density.with_gradient(plain)
        by_log_widths = slopes[:, self._effects] * plain[:, self._effects] + 1
        ahead, behind = (
            self._precisions(points[:, self._spread_axes] + step) for step in (DIFFERENCE_STEP, -DIFFERENCE_STEP)
        )
        by_precisions = -(by_log_widths * np.square(widths)) @ self._members.T / 2
        slopes[:, self._spread_axes] += by_precisions * (ahead - behind) / (2 * DIFFERENCE_STEP)
        return usable(heights + np.log(widths).sum(axis=1), _scaled(slopes, self._effects, widths))

    @staticmethod
    def _precisions(scores: Array) -> Array:
        return np.asarray(1 / np.square(spread_from_score(scores)))

    def _prior_precision(self, points: Array) -> Array:
        return np.asarray(self._precisions(points[:, self._spread_axes]) @ self._members)

    def _widths(self, points: Array) -> Array:
        return np.asarray(1 / np.sqrt(self._prior_precision(points) + self._information))

    def _plain(self, points: Array) -> tuple[Array, Array]:
        widths = self._widths(points)
        return _scaled(points, self._effects, widths), widths


def _scaled(values: Array, columns: slice, factors: Array) -> Array:
    result = values.copy()
    result[:, columns] *= factors
    return result
