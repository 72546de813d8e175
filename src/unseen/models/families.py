"""How the number of animals varies between places that have the same covariates."""

import numpy as np
from scipy.special import ndtr

from unseen.numerics.arrays import Array
from unseen.regression.parameters import Abundance, Scalar, Values, Variant, exponential


def _dispersion(scores: Array) -> Array:
    return np.asarray(np.clip(np.square(exponential(scores)), 1e-14, 1e6))


def _zero_inflation(scores: Array) -> Array:
    return np.asarray(np.clip(ndtr(scores), 1e-100, 1 - 1e-15))


DISPERSION = Scalar(
    "dispersion",
    _dispersion,
    "The square root of the negative binomial's dispersion (1/size) has an exponential prior with mean 1.",
)
"""The variance is mean + dispersion·mean²."""
ZERO_INFLATION = Scalar("zero_inflation", _zero_inflation, "The share of extra zeros has a uniform prior.")
"""The share of places that hold nothing, whatever their covariates."""

FAMILIES = {
    family.name: family
    for family in (
        Variant("poisson", "Poisson"),
        Variant("negbinomial", "negative binomial", (DISPERSION,)),
        Variant("zip", "zero-inflated Poisson", (ZERO_INFLATION,)),
    )
}
FAMILY_CHOICES = {"auto": list(FAMILIES.values())} | {name: [family] for name, family in FAMILIES.items()}


def habitable(values: Values) -> Array | float:
    """The share of places that are not extra zeros."""
    zeros = values.get(ZERO_INFLATION.name)
    return 1.0 if zeros is None else 1 - zeros


def draw_abundance(means: Array, values: Values, rng: np.random.Generator) -> Abundance:
    """The number of animals at places (rows) about which nothing else is known."""
    if (dispersion := values.get(DISPERSION.name)) is not None:
        means = rng.standard_gamma(1 / dispersion, means.shape) * (dispersion * means)
    if (zeros := values.get(ZERO_INFLATION.name)) is not None:
        means = means * (rng.random(means.shape) > zeros)
    return Abundance(np.zeros(means.shape), means)
