"""Priors on a continuous unknown of the user's own likelihood. `Beta` is one too."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr

from unseen.core import validation as check
from unseen.errors import InputError
from unseen.exact.continuous import ContinuousPrior
from unseen.numerics.arrays import Array


@dataclass(frozen=True)
class Continuous(ContinuousPrior):
    """Any number from `low` to `high`, whole or not, is equally probable. Its text is `continuous(low, high)`.

    It is for an unknown of a `Likelihood`, and such an unknown is never part of the total.

    Parameters
    ----------
    low, high
        The ends of the range.

    Examples
    --------
    >>> import unseen
    >>> calls = unseen.Likelihood(lambda total, rate: 12 * np.log(total * rate) - total * rate)
    >>> frogs = unseen.estimate(calls, prior={"total": "uniform(1, 30)", "rate": Continuous(0, 2)})
    >>> round(frogs["rate"].mean(), 2)
    0.99
    """

    low: float
    high: float

    def __post_init__(self) -> None:
        for name in ("low", "high"):
            object.__setattr__(self, name, check.number(getattr(self, name), f"The continuous prior's {name}"))
        if not 0 < self.high - self.low < np.inf:
            raise InputError(f"Cannot use {self}. Give a low below the high.")

    def at_scores(self, scores: Array) -> Array:
        distances = (self.high - self.low) * ndtr(-np.abs(scores))
        return inside(np.where(scores < 0, self.low + distances, self.high - distances), self.low, self.high)

    def __str__(self) -> str:
        return f"continuous({self.low:.15g}, {self.high:.15g})"


class SciPyContinuous(ContinuousPrior):
    """A continuous SciPy distribution, frozen or of the new style."""

    def __init__(self, distribution: Any) -> None:
        self._distribution = distribution
        self._low, self._high = scipy_support(distribution)

    def at_scores(self, scores: Array) -> Array:
        given = self._distribution
        from_below, from_above = (given.ppf, given.isf) if hasattr(given, "ppf") else (given.icdf, given.iccdf)
        tails, values = ndtr(-np.abs(scores)), np.empty(len(scores))
        with np.errstate(all="ignore"):
            values[scores < 0], values[scores >= 0] = from_below(tails[scores < 0]), from_above(tails[scores >= 0])
        return inside(np.where(np.isnan(values), np.copysign(np.inf, scores), values), self._low, self._high)

    @property
    def text(self) -> None:
        return None

    def __str__(self) -> str:
        return scipy_name(self._distribution)


def inside(values: Array, low: float, high: float) -> Array:
    """Far quantiles round to an end of the range, where a user's function may well give NaN."""
    first, last = np.nextafter([low, high], [high, low])
    return np.clip(values, max(first, -1e150) if low else 1e-300, min(last, 1e150))


def scipy_support(distribution: Any) -> tuple[float, float]:
    try:
        low, high = (float(end) for end in distribution.support())
    except TypeError:
        raise InputError("Give one SciPy prior with its parameters, as in scipy.stats.poisson(30).") from None
    if not low <= high:
        raise InputError(f"{scipy_name(distribution)} has parameters that it does not allow. Check them.")
    return low, high


def scipy_name(distribution: Any) -> str:
    return f"SciPy's {getattr(getattr(distribution, 'dist', None), 'name', type(distribution).__name__)}"
