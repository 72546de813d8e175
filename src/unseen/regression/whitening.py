"""Coordinates in which sampled random effects form no funnel.

The smaller a factor's spread, the closer its effects lie to 0, and no one bell curve fits that. So the sampler sees
standard normal scores instead. They are mapped through the normal distribution that the effects and coefficients
would have, given the spreads, if the log likelihood were quadratic. A rough approximation costs only speed.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from unseen.numerics.arrays import Array
from unseen.regression.density import VariantDensity
from unseen.regression.parameters import spread_from_score
from unseen.sampling.density import DIFFERENCE_STEP, usable
from unseen.sampling.mode import hessians


class Expansion(NamedTuple):
    """A density's first and second derivatives at a point."""

    point: Array
    gradient: Array
    hessian: Array

    @classmethod
    def of(cls, density: VariantDensity, point: Array) -> "Expansion":
        _, (gradient,), (hessian,) = hessians(density, point[None], np.eye(density.size))
        return cls(point, gradient, hessian)


class Whitened:
    """A density whose `free` coordinates are replaced by scores."""

    def __init__(self, density: VariantDensity, expansion: Expansion, free: Sequence[int]) -> None:
        point, gradient, hessian = self.expansion = expansion
        self.density, self._point, self._free = density, point, np.array(free)
        self._spread_axes = [density.spread_axis(factor) for factor in density.effect_slices]
        self._others = np.setdiff1d(np.arange(density.size), [*free, *self._spread_axes])
        parts = density.effect_slices.values()
        self._members = np.array([(self._free >= part.start) & (self._free < part.stop) for part in parts])
        prior = self._prior_precision(point[self._spread_axes])
        curvatures, bases = np.linalg.eigh(-hessian[np.ix_(self._free, self._free)] - np.diag(prior))
        self._precision = (bases * (np.abs(curvatures) + 1e-6)) @ bases.T
        self._pull = self._precision @ point[self._free] + gradient[self._free] + prior * point[self._free]
        self._response = hessian[np.ix_(self._free, self._others)]

    @property
    def start(self) -> Array:
        """The scores of the peak, as the approximation has it."""
        start = self._point.copy()
        start[self._free] = 0
        return start

    def plain(self, points: Array) -> Array:
        """The points in the density's own coordinates."""
        return self._mapped(points)[0]

    def log_density(self, points: Array) -> Array:
        plain, log_volumes = self._mapped(points)
        return np.asarray(self.density.log_density(plain) + log_volumes)

    def with_latent(self, points: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        plain, log_volumes = self._mapped(points)
        heights, latent = self.density.with_latent(plain, rng)
        return heights + log_volumes, latent

    def with_gradient(self, points: Array) -> tuple[Array, Array]:
        plain, log_volumes = self._mapped(points)
        heights, by_plain = self.density.with_gradient(plain)
        slopes, by_free = by_plain.copy(), by_plain[:, self._free]
        for rows, root in self._roots(points):
            by_scores = _solve(root, by_free[rows].T)
            slopes[rows, self._free] = by_scores.T
            slopes[rows, self._others] += _solve(root, by_scores, transposed=True).T @ self._response
        for axis in self._spread_axes:
            nudge = DIFFERENCE_STEP * (np.arange(points.shape[1]) == axis)
            (ahead, larger), (behind, smaller) = self._mapped(points + nudge), self._mapped(points - nudge)
            rise = np.vecdot((ahead - behind)[:, self._free], by_free) + larger - smaller
            slopes[:, axis] += rise / (2 * DIFFERENCE_STEP)
        return usable(heights + log_volumes, slopes)

    def _prior_precision(self, scores: Array) -> Array:
        return np.asarray(1 / np.square(spread_from_score(scores)) @ self._members)

    def _roots(self, points: Array) -> Iterator[tuple[slice, Array]]:
        """For each run of points with the same spreads, the Cholesky factor of the precision."""
        scores = points[:, self._spread_axes]
        starts = np.flatnonzero(np.diff(scores, axis=0, prepend=np.nan).any(axis=1)).tolist()
        precision, base = self._precision.copy(), self._precision.diagonal()
        for start, stop, prior in zip(
            starts, [*starts[1:], len(points)], self._prior_precision(scores[starts]), strict=True
        ):
            precision.flat[:: len(base) + 1] = base + prior
            yield slice(start, stop), _lapack().dpotrf(precision, lower=True, clean=False)[0]

    def _mapped(self, points: Array) -> tuple[Array, Array]:
        """The plain points, and the log Jacobians."""
        pulls = self._pull + (points - self._point)[:, self._others] @ self._response.T
        values, diagonals = points[:, self._free], np.empty(pulls.shape)
        for rows, root in self._roots(points):
            values[rows] = _solve(root, _solve(root, pulls[rows].T) + values[rows].T, transposed=True).T
            diagonals[rows] = root.diagonal()
        plain = points.copy()
        plain[:, self._free] = values
        return plain, -np.log(diagonals).sum(axis=1)


@cache
def _lapack() -> Any:
    """Called directly, since a draw's small system takes less time than the checks in SciPy's wrappers."""
    from scipy.linalg import lapack

    return lapack


def _solve(root: Array, values: Array, transposed: bool = False) -> Array:
    solved: Array = _lapack().dtrtrs(root, values, lower=True, trans=transposed)[0]
    return solved
