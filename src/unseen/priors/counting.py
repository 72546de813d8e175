"""The priors that count independent or clumped arrivals, whose tails fall at least geometrically."""

import math
from dataclasses import dataclass

import numpy as np

from unseen.core import validation as check
from unseen.errors import InputError
from unseen.exact.protocols import TOTAL
from unseen.numerics.arrays import Array
from unseen.numerics.factorials import log_binomial, log_poisson
from unseen.numerics.logspace import log
from unseen.priors.families import Family

_LADDER = np.ceil(2 ** (np.arange(16, 640) / 16))  # candidates for an upper limit, 4% apart


@dataclass(frozen=True, repr=False)
class LightTailed(Family):
    """A family whose ratio of neighbouring weights tends steadily to a limit below one."""

    @property
    def last_ratio(self) -> float:
        return 0.0

    def reach(self, log_mass: float) -> dict[str, float]:
        # Beyond any value the weights fall at least as fast as a geometric series.
        values = _LADDER[self.high - 1 > _LADDER]
        here, following = self.log_weight(np.array([values, values + 1]))
        with np.errstate(invalid="ignore"):
            ratios = np.fmax(np.exp(np.minimum(following - here, 0)), self.last_ratio)
            enough = (here - log(1 - ratios) <= log_mass) & np.isfinite(here)
        return {TOTAL: float(values[enough][0])} if enough.any() else {}


@dataclass(frozen=True, repr=False)
class Binomial(LightTailed):
    """Each of some possible individuals is there or not, independently.

    Parameters
    ----------
    n
        How many could be there.
    p
        The probability for each.

    Examples
    --------
    >>> import unseen
    >>> unseen.estimate(prior=Binomial(5, 0.6)).interval()
    (1, 5)
    """

    n: int
    p: float

    def __post_init__(self) -> None:
        n, p = check.whole_number(self.n, "The binomial prior's n"), check.probability(self.p, "The binomial prior's p")
        self.settle(n=n, p=p, low=n if p == 1 else 0, high=0 if p == 0 else n)

    def log_weight(self, total: Array) -> Array:
        return log_binomial(total, self.n - total, self.p, 1 - self.p)


@dataclass(frozen=True, repr=False)
class Poisson(LightTailed):
    """Individuals arrive independently.

    Parameters
    ----------
    mean
        How many are expected.

    Examples
    --------
    >>> import unseen
    >>> unseen.estimate(prior=Poisson(30)).interval()
    (20, 41)
    """

    mean: float

    def __post_init__(self) -> None:
        mean = check.positive(self.mean, "The Poisson prior's mean") if self.mean != 0 else 0.0
        self.settle(mean=mean, high=math.inf if mean else 0)

    def log_weight(self, total: Array) -> Array:
        return log_poisson(total, self.mean)


@dataclass(frozen=True, repr=False)
class NegBinomial(LightTailed):
    """About so many, give or take: a negative binomial, which is more spread than a Poisson.

    Parameters
    ----------
    mean
        How many are expected.
    sd
        The standard deviation. Its square must exceed the mean.

    Examples
    --------
    >>> import unseen
    >>> unseen.estimate(prior=NegBinomial(30, 15)).interval()
    (8, 65)
    """

    mean: float
    sd: float

    def __post_init__(self) -> None:
        mean, sd = check.positive(self.mean, "The prior's mean"), check.positive(self.sd, "The prior's sd")
        if sd**2 <= mean:
            raise InputError(
                f"A negative binomial with mean {mean:g} needs an sd above {math.sqrt(mean):.4g}, not {sd:g}. "
                f"Raise the sd, or use poisson({mean:g}) or between(low, high)."
            )
        self.settle(mean=mean, sd=sd)

    @property
    def last_ratio(self) -> float:
        return (self.sd**2 - self.mean) / self.sd**2

    def log_weight(self, total: Array) -> Array:
        size = self.mean**2 / (self.sd**2 - self.mean)
        return np.asarray(log_binomial(size, total, self.mean / self.sd**2, self.last_ratio) - np.log1p(total / size))
