"""Independent weighted draws, and the check that they must pass."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unseen.numerics.arrays import Array
from unseen.numerics.logspace import log_sum
from unseen.sampling.weights import effective_size, normalise, pareto_smooth, pareto_threshold

# The tail's shape ignores scale: among nearly equal weights it can look heavy while no draw matters.
_HARMLESS_WEIGHT = 4
MINOR = 0.1  # a density with less of the final answer than this is worth less work
_SLIGHT = 0.002  # of the final answer: what two of a thousand equal draws carry


@dataclass(frozen=True)
class Draws:
    """Points, one a row, whose weights average to the integral of the density."""

    points: Array
    latent: Array
    log_weights: Array
    method: str

    def __len__(self) -> int:
        return len(self.points)

    def __add__(self, other: "Draws") -> "Draws":
        points, latent = np.vstack([self.points, other.points]), np.vstack([self.latent, other.latent])
        return Draws(points, latent, np.append(self.log_weights, other.log_weights), self.method)

    @cached_property
    def weights(self) -> Array:
        return normalise(self.log_weights)

    @property
    def effective(self) -> float:
        return effective_size(self.weights)

    @property
    def efficiency(self) -> float:
        return self.effective / len(self)

    @cached_property
    def pareto_k(self) -> float:
        return float(pareto_smooth(self.log_weights)[1])

    @property
    def log_evidence(self) -> float:
        return float(log_sum(self.log_weights) - np.log(len(self)))

    def trimmed(self) -> "Draws":
        """Without the draws of no weight, which may lie where nothing else can be computed."""
        keep = self.weights > 1e-12
        return Draws(self.points[keep], self.latent[keep], self.log_weights[keep] + np.log(keep.mean()), self.method)

    def is_reliable(self, effective: float, posterior_share: float = 1) -> bool:
        """Are there enough draws, with no sign that rare ones of great weight were missed?"""
        largest = self.weights.max()
        even = largest * len(self) < _HARMLESS_WEIGHT or (
            posterior_share < MINOR and largest * posterior_share < _SLIGHT
        )
        return self.effective >= effective and bool(even or self.pareto_k < pareto_threshold(len(self)))
