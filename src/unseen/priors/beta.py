"""The Beta prior on a detection rate, and how to integrate it out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.special import betaincinv, ndtr

from unseen.core import validation as check
from unseen.core.distribution import Distribution
from unseen.core.wording import shown
from unseen.errors import InputError
from unseen.exact.continuous import ContinuousPrior
from unseen.exact.rates import Rate
from unseen.numerics.arrays import Array
from unseen.numerics.factorials import log_binomial
from unseen.numerics.integration import WIDEST
from unseen.numerics.logspace import softplus
from unseen.priors.continuous import inside
from unseen.priors.syntax import parse_call

_ATOMS = 128  # totals over which a rate's posterior is averaged, for three digits


@dataclass(frozen=True)
class Beta(ContinuousPrior):
    """A prior on a rate: a design's detection, or a continuous unknown of your own likelihood.

    Parameters
    ----------
    a, b
        The rate is known about as well as from `a` hits and `b` misses. Beta(1, 1) is uniform.

    Examples
    --------
    >>> import unseen
    >>> unseen.estimate(unseen.Counts([9], detection=Beta(30, 70))).interval()
    (16, 55)
    """

    a: float = 1
    b: float = 1
    SMALLEST: ClassVar[float] = 0.01

    def __post_init__(self) -> None:
        for name in ("a", "b"):
            value = check.number(getattr(self, name), f"The beta prior's {name}")
            if not self.SMALLEST <= value <= 1e12:
                raise InputError(f"The beta prior's {name} is {value:g}. Give a number from 0.01 to 1e12.")
            object.__setattr__(self, name, value)

    def at_scores(self, scores: Array) -> Array:
        lower, tails = scores < 0, ndtr(-np.abs(scores))
        if (self.a, self.b) != (1, 1):
            tails = np.nan_to_num(betaincinv(np.where(lower, self.a, self.b), np.where(lower, self.b, self.a), tails))
        return inside(np.where(lower, tails, 1 - tails), 0, 1)

    def log_average(self, log_likelihood: Callable[[Array, Array], Array], hits: Any, misses: Any) -> Array:
        """Integrate the rate p out of a likelihood, given as a function of (p, 1 − p), that is ∝ p^hits (1 − p)^misses.

        By Bayes' rule the integral is likelihood × prior / posterior at any p. At the posterior mean all three are
        moderate numbers, whereas the usual ratio of Beta functions cancels when N is large.
        """
        a, b = self.a + hits, self.b + misses
        rate, miss_rate = a / (a + b), b / (a + b)
        shrinkage = _log_density(self.a, self.b, rate, miss_rate) - _log_density(a, b, rate, miss_rate)
        return np.asarray(log_likelihood(rate, miss_rate) + shrinkage)

    def posterior(self, hits: float, misses: Callable[[Array], Any], total: Distribution) -> Rate:
        """The rate after these hits and, for each total, that many misses."""
        totals, masses = total.atoms(_ATOMS)
        a, b = self.a + hits, self.b + misses(totals) + np.zeros(len(totals))
        peaks = np.log(a / b), np.minimum(np.sqrt(1 / a + 1 / b), WIDEST)
        return Rate.given(lambda x: -a * softplus(-x) - b[:, None] * softplus(x), peaks, masses)

    def __str__(self) -> str:
        return f"beta({self.a:.15g}, {self.b:.15g})"


def _log_density(a: Any, b: Any, rate: Array, miss_rate: Array) -> Array:
    """The Beta density of the rate's logit."""
    return np.asarray(log_binomial(a, b, rate, miss_rate) + np.log(a * (b / (a + b))))


Detection = Beta | float | tuple[float | None, ...] | None


def as_detection(given: Any, occasion: str) -> Detection:
    """A known rate, one known rate per occasion (None where there was none), a Beta prior, or None for unknown."""
    if given is None or isinstance(given, Beta):
        return given
    if isinstance(given, str) and "(" in given:
        name, positional, named = parse_call(given)
        if name != "beta" or {*"ab"[: len(positional)], *named} != {"a", "b"} or len(positional) + len(named) != 2:
            raise InputError(f"Cannot use {shown(given)} for detection. Give a probability, or beta(a, b).")
        return Beta(*positional, **named)
    if getattr(getattr(given, "dist", None), "name", None) == "beta" and given.support() == (0, 1):
        size = given.mean() * (1 - given.mean()) / given.var() - 1
        return Beta(round(given.mean() * size, 10), round((1 - given.mean()) * size, 10))
    if np.ndim(given) == 0:
        return check.probability(given, "Detection")
    return tuple(
        None if rate is None else check.probability(rate, f"Detection on {occasion} {at}")
        for at, rate in enumerate(check.flat_list(given, "Detection"), 1)
    )
