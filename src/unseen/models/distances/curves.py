"""Detection curves g(x): the chance of seeing an animal at distance x, which is 1 on the line or point itself.

Animals lie evenly over x beside a line, and over x² around a point. So with `power` 1 or 2, those seen between two
distances are in proportion to the integral of g(x) d(x^power).
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import erf, erfc, gamma

from unseen.numerics.arrays import Array
from unseen.numerics.logspace import chance_of_any
from unseen.regression.parameters import DETECTION, Scalar, Values

_LARGEST_LOG_HAZARD = 6.0  # beyond this, detection is certain to 170 decimal places
_TINY = 1e-300
# With these, both the series and the continued fraction are within 1e-13 where they meet.
_SERIES_END, _SERIES_TERMS, _FRACTION_STEPS = 4.0, 30, 12
_FACTORIALS = gamma(np.arange(_SERIES_TERMS + 1) + 1)


def _shape(scores: Array) -> Array:
    return np.asarray(1 + 2.2 * np.exp(0.7 * np.clip(scores, -12, 8)))


# At a shape of 1 or less the curve is a spike on the line, whose width, and so the density, no data can fix.
SHAPE = Scalar(
    "shape", _shape, "The hazard-rate curve's shape is 1 plus a log-normal amount (95% between 1.6 and 9.7).", start=0
)
KEYS: dict[str, tuple[Scalar, ...]] = {"half-normal": (), "hazard-rate": (SHAPE,)}


@dataclass(frozen=True)
class Curves(ABC):
    """Curves × draws of one form. Distances broadcast against that."""

    log_scale: Array
    power: int

    @abstractmethod
    def log_chance(self, distance: Any) -> Array:
        """log g(distance)."""

    @abstractmethod
    def integral(self, near: Any, far: Any) -> Array:
        """Of g(x) d(x^power), and never quite 0."""

    def mean_chance(self, near: float, far: float) -> Array:
        """That of an animal somewhere between two distances."""
        return self.integral(near, far) / (far**self.power - near**self.power)

    def elasticity(self, near: float, far: float) -> Array:
        """The derivative of the integral's log by log σ, which follows from σ being a scale."""
        inner, outer = (end**self.power * np.exp(self.log_chance(end)) for end in (near, far))
        return np.asarray(self.power * (1 - (outer - inner) / self.integral(near, far)))

    def take(self, rows: Array) -> Self:
        return replace(self, log_scale=self.log_scale[rows])


@dataclass(frozen=True)
class HalfNormal(Curves):
    """g(x) = exp(−x²/2σ²)."""

    def log_chance(self, distance: Any) -> Array:
        return np.asarray(-np.square(distance) / 2 * np.exp(-2 * self.log_scale))

    def integral(self, near: Any, far: Any) -> Array:
        width = 2**0.5 * np.exp(self.log_scale)
        if self.power == 2:
            square = width * width
            found = square * chance_of_any((far**2 - near**2) / square)
            found = found * np.exp(-(near**2) / square) if np.any(near) else found
        else:  # each form keeps its digits where the other would cancel
            share = erfc(near / width) - erfc(far / width) if np.any(near) else erf(far / width)
            found = np.pi**0.5 / 2 * width * share
        return np.asarray(np.maximum(found, _TINY))


@dataclass(frozen=True)
class HazardRate(Curves):
    """g(x) = 1 − exp(−(x/σ)^−shape)."""

    shape: Array

    def log_chance(self, distance: Any) -> Array:
        return np.asarray(np.log(_TINY + chance_of_any(np.exp(self._log_hazard(distance)))))

    def integral(self, near: Any, far: Any) -> Array:
        return np.asarray(np.maximum(self._up_to(far) - (self._up_to(near) if np.any(near) else 0), _TINY))

    def _log_hazard(self, distance: Any) -> Array:
        log_distance = np.log(np.maximum(distance, _TINY))
        return np.asarray(np.minimum(self.shape * (self.log_scale - log_distance), _LARGEST_LOG_HAZARD))

    def _up_to(self, distance: Any) -> Array:
        """It is x^power·(1 − c·E₁₊c(t)), for the hazard t at x, c = power/shape and the exponential integral E.

        SciPy's incomplete gamma function gives the same, but takes ten times as long.
        """
        ratio, log_hazard = self.power / self.shape, self._log_hazard(distance)
        ratio = np.where(np.abs(ratio - 1) < 1e-7, 1 + 1e-7, ratio)  # two poles of the series cancel there
        hazard = np.exp(log_hazard)
        means = gamma(1 - ratio) * np.exp(ratio * log_hazard) + ratio * _series(np.fmin(hazard, _SERIES_END), ratio)
        if (high := hazard > _SERIES_END).any():
            ratios = np.broadcast_to(ratio, high.shape)[high]
            means[high] = 1 - ratios * _exponential_integral(1 + ratios, hazard[high])
        return np.asarray(distance**self.power * means)


def _series(hazard: Array, ratio: Array) -> Array:
    """The sum over k ≥ 1 of (−t)^k / (k!·(k − c)), by Horner's rule."""
    terms = np.arange(_SERIES_TERMS, 0, -1)
    terms = terms[(terms <= 3) | (hazard.max() ** (terms - 1) > 1e-15 * _FACTORIALS[terms])]
    total = np.zeros(hazard.shape)
    for coefficient in ((-1) ** terms / _FACTORIALS[terms] / (terms - ratio[..., None])).T:
        total += coefficient
        total *= hazard
    return total


def _exponential_integral(order: Array, hazard: Array) -> Array:
    """By its continued fraction."""
    tail = np.zeros(hazard.shape)
    for step in range(_FRACTION_STEPS, 0, -1):
        tail = step * (order + step - 1) / (hazard + order + 2 * step - tail)
    return np.asarray(np.exp(-hazard) / (hazard + order - tail))


def curves_of(values: Values, power: int) -> Curves:
    """One for each row of the detection predictor, which is log σ."""
    shape = values.get(SHAPE.name)
    return HalfNormal(values[DETECTION], power) if shape is None else HazardRate(values[DETECTION], power, shape)
