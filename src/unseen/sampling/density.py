"""What a sampler needs to know about a posterior."""

from abc import ABC, abstractmethod
from typing import Protocol

import numpy as np

from unseen.numerics.arrays import Array

# Long enough that rounding survives a second difference, for the Hessian; short enough for six digits of the slope.
DIFFERENCE_STEP = 1e-3


class Density(Protocol):
    """An unnormalised log density, evaluated at many points at once: one point a row.

    Coordinates should have a prior spread near 1. A point that cannot be evaluated gives -inf, never NaN.
    """

    def log_density(self, points: Array) -> Array:
        """One value for each point."""

    def with_latent(self, points: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """The log density, and for each point a row drawn from what was summed out. They share most of their work."""

    def with_gradient(self, points: Array) -> tuple[Array, Array]:
        """The log density and its gradient at each point."""


class Smooth(ABC):
    """A `Density` that is given by its log alone. Gradients are central differences, and nothing is latent."""

    @abstractmethod
    def log_density(self, points: Array) -> Array: ...

    def with_latent(self, points: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        return self.log_density(points), np.empty((len(points), 0))

    def with_gradient(self, points: Array) -> tuple[Array, Array]:
        size = points.shape[1]
        nudged = points[:, None] + DIFFERENCE_STEP * np.vstack([np.zeros(size), np.eye(size), -np.eye(size)])
        heights = self.log_density(nudged.reshape(-1, size)).reshape(len(points), -1)
        with np.errstate(invalid="ignore"):
            gradients = (heights[:, 1 : size + 1] - heights[:, size + 1 :]) / (2 * DIFFERENCE_STEP)
        return usable(heights[:, 0], gradients)


def usable(heights: Array, gradients: Array) -> tuple[Array, Array]:
    """A point at which either cannot be evaluated has no weight, and no slope."""
    fine = np.isfinite(heights) & np.isfinite(gradients).all(axis=1)
    return np.where(fine, heights, -np.inf), np.where(fine[:, None], gradients, 0)
