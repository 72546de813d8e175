"""How the number of animals varies between sites that have the same covariates."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr, ndtr

from unseen.numerics.arrays import Array


@dataclass(frozen=True)
class Variation:
    """Departures from a Poisson number of animals, one value for each draw."""

    dispersion: Array | None = None
    """The negative binomial's 1/size: the variance is mean + dispersion·mean²."""
    zero_inflation: Array | None = None
    """The share of sites that hold nothing, whatever their covariates."""

    @property
    def habitable(self) -> Array | float:
        """The share of sites that are not extra zeros."""
        return 1.0 if self.zero_inflation is None else 1 - self.zero_inflation

    def draw(self, expected: Array, rng: np.random.Generator) -> Array:
        """The number of animals at sites (rows) about which nothing else is known."""
        if self.dispersion is not None:
            expected = rng.gamma(1 / self.dispersion, self.dispersion * expected)
        if self.zero_inflation is not None:
            expected = expected * (rng.random(expected.shape) > self.zero_inflation)
        return draw_poisson(expected, rng)


@dataclass(frozen=True)
class Family:
    """A distribution of abundance. Its extra parameter, if any, is a function of a standard normal score."""

    name: str
    label: str
    parameter: str | None = None
    from_score: Callable[[Array], Array] = np.asarray
    prior: str = ""

    def variation(self, scores: Array) -> Variation:
        """From one row of scores, or none for a family with no extra parameter."""
        return Variation(**{self.parameter: self.from_score(scores[0])}) if self.parameter else Variation()


def _dispersion(scores: Array) -> Array:
    return np.asarray(np.clip(np.square(log_ndtr(-scores)), 1e-14, 1e6))


def _zero_inflation(scores: Array) -> Array:
    return np.asarray(np.clip(ndtr(scores), 1e-100, 1 - 1e-15))


def draw_poisson(means: Array, rng: np.random.Generator) -> Array:
    # Draws of negligible weight can have means too large for NumPy's generator.
    return np.asarray(rng.poisson(np.fmin(means, 1e15)))


FAMILIES = {
    family.name: family
    for family in (
        Family("poisson", "Poisson"),
        Family(
            "negbinomial",
            "negative binomial",
            "dispersion",
            _dispersion,
            "The square root of the negative binomial's dispersion (1/size) has an exponential prior with mean 1.",
        ),
        Family(
            "zip",
            "zero-inflated Poisson",
            "zero_inflation",
            _zero_inflation,
            "The share of extra zeros has a uniform prior.",
        ),
    )
}
