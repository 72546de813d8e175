"""The peak of a density, by Newton's method."""

from dataclasses import dataclass

import numpy as np

from unseen.numerics.arrays import Array
from unseen.sampling.density import Density

_NUDGE = 1e-5
_LONGEST_STEP = 3.0
_STEP_FRACTIONS = (np.array([2, 1, 0.5, 0.2]), 0.4 ** np.arange(3, 15))


@dataclass(frozen=True)
class Mode:
    """The highest point found, and the normal distribution that matches the density there."""

    point: Array
    log_density: float
    covariance: Array

    @property
    def log_evidence(self) -> float:
        """Laplace's approximation to the log of the density's integral."""
        return self.log_density + 0.5 * float(np.linalg.slogdet(2 * np.pi * self.covariance)[1])


def find_mode(density: Density, start: Array, *, tolerance: float = 0.01, flattest: float = 0.1) -> Mode:
    """Climb until a step promises less than `tolerance`, taking no curvature to be below `flattest`."""
    point = start
    for _ in range(200):
        height, gradient, covariance = _survey(density, point, flattest)
        step = covariance @ gradient
        better = _search(density, point, height, step) if gradient @ step > 2 * tolerance else None
        if better is None:
            return Mode(point, height, covariance)
        point = better
    height, _, covariance = _survey(density, point, flattest)
    return Mode(point, height, covariance)


def _survey(density: Density, point: Array, flattest: float) -> tuple[float, Array, Array]:
    """The height, the gradient and the inverse curvature, made positive so that every step leads uphill."""
    nudges = _NUDGE * np.eye(point.size)
    heights, gradients = density.with_gradient(np.vstack([point, point + nudges]))
    hessian = (gradients[1:] - gradients[0]) / _NUDGE
    curvatures, axes = np.linalg.eigh(-(hessian + hessian.T) / 2)
    return float(heights[0]), gradients[0], (axes / np.maximum(np.abs(curvatures), flattest)) @ axes.T


def _search(density: Density, point: Array, height: float, step: Array) -> Array | None:
    """The best of several points along the step, if any is higher."""
    step = step * min(1, _LONGEST_STEP / np.abs(step).max())
    for fractions in _STEP_FRACTIONS:
        candidates = point + np.outer(fractions, step)
        heights = density.log_density(candidates)
        if heights.max() > height:
            best: Array = candidates[heights.argmax()]
            return best
    return None
