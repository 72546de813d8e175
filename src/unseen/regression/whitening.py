"""Coordinates in which sampled random effects form no funnel.

The smaller a factor's spread, the closer its effects lie to 0, and no one bell curve fits that. So the sampler sees
standard normal scores instead. They are mapped through the normal distribution that the effects and coefficients
would have, given the spreads, if the log likelihood were quadratic. A rough approximation costs only speed.
"""

from collections.abc import Sequence
from typing import NamedTuple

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
        curvatures, bases = np.linalg.eigh(-hessian[np.ix_(free, free)] - np.diag(prior))
        self._precision = (bases * (np.abs(curvatures) + 1e-6)) @ bases.T
        self._pull = self._precision @ point[self._free] + gradient[self._free] + prior * point[self._free]
        self._response = hessian[np.ix_(free, self._others)]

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
        plain, log_volumes, _ = self._mapped(points)
        return np.asarray(self.density.log_density(plain) + log_volumes)

    def with_latent(self, points: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        plain, log_volumes, _ = self._mapped(points)
        heights, latent = self.density.with_latent(plain, rng)
        return heights + log_volumes, latent

    def with_gradient(self, points: Array) -> tuple[Array, Array]:
        plain, log_volumes, roots = self._mapped(points, keep_roots=True)
        heights, by_plain = self.density.with_gradient(plain)
        slopes = by_plain.copy()
        for rows, root in roots:
            by_scores = _solve(root, by_plain[np.ix_(rows, self._free)].T)
            slopes[np.ix_(rows, self._free)] = by_scores.T
            slopes[np.ix_(rows, self._others)] += _solve(root, by_scores, transposed=True).T @ self._response
        for axis in self._spread_axes:
            nudge = DIFFERENCE_STEP * (np.arange(points.shape[1]) == axis)
            (ahead, larger, _), (behind, smaller, _) = self._mapped(points + nudge), self._mapped(points - nudge)
            rise = np.vecdot((ahead - behind)[:, self._free], by_plain[:, self._free]) + larger - smaller
            slopes[:, axis] += rise / (2 * DIFFERENCE_STEP)
        return usable(heights + log_volumes, slopes)

    def _prior_precision(self, scores: Array) -> Array:
        return np.asarray(1 / np.square(spread_from_score(scores)) @ self._members)

    def _mapped(self, points: Array, keep_roots: bool = False) -> tuple[Array, Array, list[tuple[Array, Array]]]:
        """The plain points, the log Jacobians and, for each run of rows with the same spreads, a Cholesky factor."""
        plain, log_volumes, roots = points.copy(), np.empty(len(points)), []
        pulls = self._pull[:, None] + self._response @ (points - self._point)[:, self._others].T
        spreads, which = np.unique(points[:, self._spread_axes], axis=0, return_inverse=True)
        order = np.argsort(which.ravel(), kind="stable")
        for scores, rows in zip(spreads, np.split(order, np.cumsum(np.bincount(which.ravel()))[:-1]), strict=True):
            root = np.linalg.cholesky(self._precision + np.diag(self._prior_precision(scores)))
            here = np.ix_(rows, self._free)
            plain[here] = _solve(root, _solve(root, pulls[:, rows]) + points[here].T, transposed=True).T
            log_volumes[rows] = -np.log(root.diagonal()).sum()
            if keep_roots:
                roots.append((rows, root))
        return plain, log_volumes, roots


def _solve(root: Array, values: Array, transposed: bool = False) -> Array:
    from scipy.linalg import solve_triangular

    return np.asarray(solve_triangular(root, values, trans=int(transposed), lower=True, check_finite=False))
