"""How often a kind is sighted, given its level: the log of its rate, or the logit of its presence in a sample."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from unseen.numerics.arrays import Array
from unseen.numerics.factorials import log_binomial, log_falling, log_poisson, log_rising_ratio
from unseen.numerics.logspace import softplus
from unseen.numerics.mixtures import log_beta_binomial, log_gamma_poisson


@dataclass(frozen=True)
class PoissonEffort:
    """A kind's count is Poisson, and the conjugate spread of rates is a gamma. The effort so far is 1."""

    size: float = 1.0

    def level(self, mean: Any) -> Array:
        return np.asarray(np.log(mean / self.size))

    def moments(self, level: Array) -> tuple[Array, Array]:
        mean = self.size * np.exp(level)
        return mean, mean

    def log_chance(self, count: Any, level: Array) -> Array:
        return log_poisson(count, self.size * np.exp(level))

    def log_never(self, level: Array) -> Array:
        return np.asarray(-self.size * np.exp(level))

    def log_change(self, count: Array, level: Array, step: Array) -> Array:
        """From the log chance at this level to that a step higher."""
        return np.asarray(count * step - self.size * np.exp(level) * np.expm1(step))

    def log_conjugate(self, count: Any, level: Array, spread: Array) -> Array:
        return log_gamma_poisson(count, self.size * np.exp(level), spread**-2)

    def log_conjugate_never(self, level: Array, spread: Array) -> Array:
        return np.asarray(-np.log1p(self.size * np.exp(level) * spread**2) / spread**2)

    def one_more(self) -> "PoissonEffort":
        """The effort e for which a kind's expected rate, after k sightings, is (k + 1) Pₑ(k + 1) / (e P(k))."""
        return self

    def missed_by_part(self, counts: Array, share: Array) -> Array:
        """The chance that this share of the effort has none of a kind's sightings."""
        return np.asarray((1 - share) ** counts)


@dataclass(frozen=True)
class BinomialEffort(PoissonEffort):
    """A kind is present in a binomial number of `size` samples, and the conjugate spread is a Beta."""

    def level(self, mean: Any) -> Array:
        return np.asarray(np.log(mean / np.maximum(self.size - mean, 0.25)))

    def moments(self, level: Array) -> tuple[Array, Array]:
        mean = self.size * expit(level)
        return mean, mean * expit(-level)

    def log_chance(self, count: Any, level: Array) -> Array:
        return log_binomial(count, self.size - count, expit(level), expit(-level))

    def log_never(self, level: Array) -> Array:
        return np.asarray(-self.size * softplus(level))

    def log_change(self, count: Array, level: Array, step: Array) -> Array:
        return np.asarray(count * step - self.size * np.log(expit(-level) + expit(level) * np.exp(step)))

    def log_conjugate(self, count: Any, level: Array, spread: Array) -> Array:
        return log_beta_binomial(count, self.size - count, *_beta(level, spread))

    def log_conjugate_never(self, level: Array, spread: Array) -> Array:
        # A tiny chance of presence must keep its digits, so the powers of b cancel on paper.
        a, b = _beta(level, spread)
        return np.asarray(log_rising_ratio(b, a) - log_rising_ratio(b + self.size, a) - a * np.log1p(self.size / b))

    def one_more(self) -> "BinomialEffort":
        return BinomialEffort(self.size + 1)

    def missed_by_part(self, counts: Array, share: Array) -> Array:
        taken = np.round(share * self.size)
        logs = log_falling(self.size - counts, np.minimum(taken, self.size - counts)) - log_falling(self.size, taken)
        return np.where(taken > self.size - counts, 0.0, np.exp(logs))


def _beta(level: Array, spread: Array) -> tuple[Array, Array]:
    """With this logit as its mean, and about this standard deviation of the logit."""
    return (1 + np.exp(level)) / spread**2, (1 + np.exp(-level)) / spread**2
