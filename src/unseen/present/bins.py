"""Cut a distribution of any width into a few bars."""

import math
from typing import NamedTuple

import numpy as np

from unseen.core.distribution import Distribution
from unseen.numerics.arrays import Array

_LONG_TAIL = 12  # the far end, in medians, from which bars widen geometrically


class Bins(NamedTuple):
    """Bar i covers edges[i] up to, but not including, edges[i + 1]."""

    edges: Array
    geometric: bool

    @classmethod
    def covering(cls, low: float, middle: float, high: float, most: int) -> "Bins":
        high = min(high, 1e100)
        long_tail = high - low >= most and high > _LONG_TAIL * (middle + 1)
        return cls.widening(low, high, most) if long_tail else cls.even(low, high, most)

    @classmethod
    def widening(cls, low: float, high: float, most: int) -> "Bins":
        return cls(np.unique(np.round(np.geomspace(low + 1, high + 2, most + 1))) - 1, geometric=True)

    @classmethod
    def even(cls, low: float, high: float, most: int) -> "Bins":
        power = 10.0 ** math.floor(math.log10(max((high - low + 1) / most, 1)))
        width = next(
            step * power for step in (1, 2, 5, 10, 20) if high // (step * power) - low // (step * power) < most
        )
        return cls(width * np.arange(low // width, high // width + 2), geometric=False)

    @property
    def spans(self) -> Array:
        """How wide each bar is: in doublings if they widen, and else in individuals."""
        return np.diff(np.log2(self.edges + 0.5) if self.geometric else self.edges)

    def overlapping(self, low: float, high: float) -> Array:
        return np.asarray((self.edges[1:] > float(low)) & (self.edges[:-1] <= float(high)))

    def masses(self, distribution: Distribution) -> Array:
        return np.asarray(np.maximum(np.diff(distribution.cdf(self.edges - 1)), 0))


def visible(distribution: Distribution, tail: float) -> tuple[float, float, float]:
    """The low end, median and high end of what is worth showing. A short range is shown whole."""
    low, middle, high = distribution.quantiles(np.array([tail, 0.5, 1 - tail]))
    if distribution.ends[1] - distribution.ends[0] <= 10:
        low, high = distribution.ends
    return float(low), float(middle), float(min(high, distribution.quantiles(np.array([0.975]))[0] * 3 + 10))
