"""How the number of animals varies between places that have the same covariates."""

import numpy as np
from scipy.special import expit, ndtr

from unseen.numerics.arrays import Array
from unseen.regression.parameters import Abundance, Scalar, Values, Variant, exponential


def _dispersion(scores: Array) -> Array:
    return np.asarray(np.clip(np.square(exponential(scores)), 1e-14, 1e6))


def _zero_inflation(scores: Array) -> Array:
    return np.asarray(np.clip(ndtr(scores), 1e-30, 1 - 1e-15))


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


def chance_habitable(logs: Array, empty: Array, values: Values) -> Array | float:
    """The chance that each place is not an extra zero, from its log likelihood if not. Only `empty` ones can be."""
    if (zeros := values.get(ZERO_INFLATION.name)) is None:
        return 1.0
    chances = np.ones(logs.shape)
    chances[empty] = expit(logs[empty] + np.log(1 / zeros - 1))
    return chances


def with_extra_zeros(logs: Array, empty: Array, values: Values) -> Array:
    """Log likelihoods of habitable places, changed in place to those of any place."""
    if (zeros := values.get(ZERO_INFLATION.name)) is not None:
        logs += np.log1p(-zeros).astype(logs.dtype)
        logs[..., empty, :] = np.log(zeros.astype(logs.dtype) + np.exp(logs[..., empty, :]))
    return logs


def slope_by_zeros(chances: Array | float, values: Values) -> dict[str, Array]:
    """The derivative of `with_extra_zeros` by their share, from `chance_habitable`."""
    zeros = values.get(ZERO_INFLATION.name)
    return {} if zeros is None else {ZERO_INFLATION.name: (1 - chances) / zeros - chances / (1 - zeros)}


def draw_abundance(means: Array, values: Values, rng: np.random.Generator) -> Abundance:
    """The number of animals at places (rows) about which nothing else is known."""
    if (dispersion := values.get(DISPERSION.name)) is not None:
        means = rng.standard_gamma(1 / dispersion, means.shape) * (dispersion * means)
    if (zeros := values.get(ZERO_INFLATION.name)) is not None:
        means = means * (rng.random(means.shape) > zeros)
    return Abundance(np.zeros(means.shape), means)
