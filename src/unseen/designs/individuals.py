"""The form that histories, lists and kinds share: individuals leave records, and some are never seen.

With n seen, and p₀ the chance of leaving no record,

    L(N) = N!/(N − n)! · E[ Π P(recordᵢ | θ) · p₀(θ)^(N − n) ] / Π (frequency of each record)!

where the expectation is over the prior of the parameters θ. `Integrated` works it out.
"""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np

from unseen.designs.knots import Joint
from unseen.numerics.arrays import Array
from unseen.numerics.factorials import log_falling


class SpreadPrior(NamedTuple):
    """A log-normal prior on the standard deviation of some effects."""

    median: float
    log_sd: float

    def at(self, standard: Array) -> Array:
        return np.asarray(self.median * np.exp(self.log_sd * np.clip(standard, -25, 25)))

    def standard(self, spread: Array) -> Array:
        return np.asarray(np.log(spread / self.median) / self.log_sd)

    def __str__(self) -> str:
        return f"log-normal, with median {self.median:g} and log-sd {self.log_sd:g}"

    def rescaled(self, who: str) -> dict[str, "SpreadPrior"]:
        """The priors that `sensitivity` tries, by name."""
        factors = {"half": 0.5, "twice": 2}
        return {
            f"{who} expected to differ {words} as much": SpreadPrior(factor * self.median, self.log_sd)
            for words, factor in factors.items()
        }


class NeverSeen(Joint):
    def __init__(self, seen: float, log_constant: float) -> None:
        self.low, self._log_constant = seen, log_constant

    @abstractmethod
    def log_records(self, unseen: Array, points: Array) -> Array:
        """At each point, the log of the prior times the chance of every record, with that many left empty."""

    def log_choices(self, unseen: Array) -> Array:
        """The ways to share out the records among the individuals."""
        return log_falling(self.low + unseen, self.low) + self._log_constant

    def log_density(self, points: Array) -> Array:
        unseen = np.expm1(points[:, 0])
        logs = self.log_choices(unseen) + self.log_records(unseen, points)
        return np.where(np.isfinite(logs), logs, -np.inf)
