"""The unknowns that a fitted model declares, and the forms in which it meets their values."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy.special import expit, log_ndtr, ndtri_exp

from unseen.numerics.arrays import Array

DETECTION = "detection"
_LARGEST_LOG = 35  # NumPy cannot draw a Poisson number with a much larger mean


@dataclass(frozen=True)
class Parameter:
    """A quantity that follows a formula. The sds are those of its default prior, on the scale of its link."""

    name: str
    link: Literal["log", "logit"]
    label: str
    """For an axis, as in "Animals per site"."""
    level_sd: float
    """Of its average."""
    slopes_sd: float
    """Of all the covariates' effects together."""
    called: str = ""
    """In sentences and headings, if its name says too little."""

    def natural(self, predictor: Array) -> Array:
        return np.asarray(expit(predictor) if self.link == "logit" else np.exp(np.minimum(predictor, _LARGEST_LOG)))

    @property
    def on_link(self) -> str:
        return f"{'log' if self.link == 'log' else 'logit of'} {self.called or self.name}"


@dataclass(frozen=True)
class Scalar:
    """One number with no formula, such as a dispersion. Its prior is that of a function of a standard normal score."""

    name: str
    from_score: Callable[[Array], Array]
    prior: str
    """As a sentence."""
    start: float = -1
    """The score from which to look for the mode."""


@dataclass(frozen=True)
class Variant:
    """One of the forms of a model, which are averaged by their evidence."""

    name: str
    label: str
    scalars: tuple[Scalar, ...] = ()
    prior: float = 1
    """Its weight beforehand, in any unit."""


def exponential(scores: Array) -> Array:
    """From standard normal scores to an exponential distribution with mean 1."""
    return np.asarray(-log_ndtr(-scores))


def half_normal(scores: Array) -> Array:
    """From standard normal scores to the sizes of such scores."""
    return np.asarray(-ndtri_exp(log_ndtr(-scores) - np.log(2)))


@dataclass(frozen=True)
class Values:
    """Linear predictors and scalars by name. The last axis of each runs over draws."""

    variant: Variant
    named: Mapping[str, Array]

    def __getitem__(self, name: str) -> Array:
        return self.named[name]

    def get(self, name: str) -> Array | None:
        """A scalar that only some variants have."""
        return self.named.get(name)

    def shifted(self, name: str, shift: Any) -> "Values":
        return Values(self.variant, {**self.named, name: self.named[name] + shift})

    def of_draws(self, draws: Array) -> "Values":
        return Values(self.variant, {name: values.take(draws, axis=-1) for name, values in self.named.items()})


@dataclass(frozen=True)
class ParameterDraws:
    """Draws of one variant's unknowns, one a column."""

    variant: Variant
    coefficients: Mapping[str, Array]
    """By parameter. Each ends in a row of ones, which multiplies the offset."""
    scores: Array
    """A row for each scalar, and then one for the spread of each factor."""
    effects: Mapping[int, Array] = field(default_factory=dict)
    """Levels × draws, by the factor's position in the model."""

    def __len__(self) -> int:
        return int(self.scores.shape[1])

    def __getitem__(self, draws: slice | Array) -> "ParameterDraws":
        return ParameterDraws(
            self.variant,
            {name: values[:, draws] for name, values in self.coefficients.items()},
            self.scores[:, draws],
            {factor: values[:, draws] for factor, values in self.effects.items()},
        )

    @property
    def scalars(self) -> dict[str, Array]:
        pairs = zip(self.variant.scalars, self.scores, strict=False)
        return {scalar.name: scalar.from_score(scores) for scalar, scores in pairs}

    @property
    def spreads(self) -> Array:
        """Factors × draws: the standard deviation of each random effect."""
        return spread_from_score(self.scores[len(self.variant.scalars) :])


def spread_from_score(scores: Array) -> Array:
    # The floor is as good as no spread, and keeps its inverse square from swamping a matrix.
    return np.asarray(exponential(scores) + 1e-5)


class Abundance(NamedTuple):
    """One draw of the number at each unit: `fixed`, plus a Poisson number with mean `rate`.

    Leaving the last step undone lets a total over many units take one Poisson draw, not one a unit.
    """

    fixed: Array
    rate: Array
    occupied: Array | None = None
    """The chance that the number is above 0, from a model that knows it better than this one draw shows."""

    def drawn(self, rng: np.random.Generator) -> Array:
        # Draws of negligible weight can have means too large for NumPy's generator.
        return np.asarray(self.fixed + rng.poisson(np.fmin(self.rate, 1e15)))

    def chance_of_any(self) -> Array:
        return np.where(self.fixed > 0, 1, -np.expm1(-self.rate)) if self.occupied is None else self.occupied
