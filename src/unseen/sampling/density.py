"""What a sampler needs to know about a posterior."""

from typing import Protocol

import numpy as np

from unseen.numerics.arrays import Array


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
