"""The distribution that every sum is taken over, and the form that each sum has."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from unseen.numerics.arrays import Array
from unseen.numerics.factorials import log_binomial, log_poisson, log_rising_ratio
from unseen.numerics.logspace import log1p
from unseen.regression.parameters import Abundance

# Past this, rounding swamps the gaps between quadrature nodes. No survey comes near it.
LARGEST_MEAN = 1e15


class Missed:
    """The number of animals at a site, had every visit missed them all. Arrays are sites × draws, or flat."""

    def __init__(self, log_mean: Array, dispersion: Array | None, log_chance: Array, mean: Array | None = None) -> None:
        """`log_chance` is log Q, for one animal. Giving the `mean` saves an exponential."""
        self.log_mean, self.dispersion, self.log_chance = log_mean, dispersion, log_chance
        self.mean: Array = np.exp(log_mean) if mean is None else mean

    def clumping(self, count: Any) -> Any:
        """1 + dispersion·count: how much likelier `count` animals make one more."""
        return 1.0 if self.dispersion is None else 1 + self.dispersion * count

    def log_factorial_moment(self, order: Array) -> Array:
        """log E[N(N−1)···(N−order+1)], for one order a site."""
        moment: Array = order.astype(self.log_mean.dtype)[:, None] * self.log_mean
        if self.dispersion is None:
            return moment
        if order.max() > len(order):
            moment += log_rising_ratio(1 / self.dispersion.astype(float), order[:, None])
            return moment
        steps = np.log1p(np.outer(np.maximum(np.arange(-1, order.max()), 0), self.dispersion))
        moment += np.cumsum(steps, axis=0).astype(moment.dtype)[order.astype(int)]
        return moment

    def ratios(self) -> tuple[Array, Array]:
        """Flat arrays such that P(N + 1)/P(N) = (first + second·N)/(N + 1)."""
        rise = self.mean / self.clumping(self.mean)
        return rise.ravel(), (rise * (0 if self.dispersion is None else self.dispersion)).ravel()

    def log_none(self) -> Array:
        """log P(N = 0)."""
        return -self.mean if self.dispersion is None else -log1p(self.dispersion * self.mean) / self.dispersion

    def log_pmf(self, count: Array) -> Array:
        """log P(N = count), smooth in real counts."""
        if self.dispersion is None:
            return log_poisson(count, self.mean)
        stop = 1 / self.clumping(self.mean)
        ways = log_binomial(count, 1 / self.dispersion, self.dispersion * self.mean * stop, stop)
        return np.asarray(ways - np.log1p(self.dispersion * count))

    def in_double(self) -> "Missed":
        dispersion = None if self.dispersion is None else self.dispersion.astype(float)
        return Missed(self.log_mean.astype(float), dispersion, self.log_chance)

    def at(self, flat: Array) -> "Missed":
        """Some of the elements, by their flat index."""
        dispersion = None if self.dispersion is None else self.dispersion[flat % self.dispersion.size]
        return Missed(self.log_mean.take(flat), dispersion, self.log_chance.take(flat))


class SumSlopes(NamedTuple):
    """log E[h], with its derivatives."""

    value: Array
    by_log_mean: Array
    by_found: Array | float = 0.0
    by_dispersion: Array | None = None
    """None if it is left to finite differences."""


class Sum(Protocol):
    """E[h(N)] at a batch of sites. `found` holds the logits of detection of any visits that h depends on."""

    block: int
    """How many sites × draws to work on at once, so that they stay in the cache."""
    cost: int
    """Roughly the work for one site, where one visit costs 1."""

    @property
    def precision(self) -> type[np.floating]:
        """What its arguments need for weighing draws."""

    def value(self, missed: Missed, found: Array) -> Array:
        """log E[h]."""

    def slopes(self, missed: Missed, found: Array) -> SumSlopes: ...

    def draw(self, missed: Missed, found: Array, rng: np.random.Generator) -> tuple[Array, Abundance]:
        """log E[h], and N given the data."""
