"""The distribution of a number that need not be whole."""

import math

import numpy as np

from unseen.core.distribution import with_ties
from unseen.core.uncertain import Uncertain
from unseen.numerics.arrays import Array


class Quantity(Uncertain[float]):
    """A continuous unknown, or a fraction derived from the unknowns.

    Parameters
    ----------
    values, masses
        Values in any order, and weights that need not sum to one.
    order, sign
        Where the values stand for a heavy tail: the order from which moments diverge, and the sign of that tail.

    Examples
    --------
    >>> share = Quantity(np.array([0.25, 0.5, 1.0]), np.array([1, 2, 1]))
    >>> share, share.mean(), share.sf(0.5)
    (<Quantity: median 0.5, 95% between 0.25 and 1>, 0.5625, 0.25)
    """

    def __init__(self, values: Array, masses: Array, order: float = math.inf, sign: float = 1) -> None:
        self.values, groups = np.unique(values, return_inverse=True)
        self.masses = np.bincount(groups, masses) / masses.sum()
        self._up_to = np.append(0.0, np.cumsum(self.masses))
        self.order, self.sign = order, sign

    def mean(self) -> float:
        return float(self.masses @ self.values) if self.order > 1 else self.sign * math.inf

    def std(self) -> float:
        return math.sqrt(self.masses @ (self.values - self.mean()) ** 2) if self.order > 2 else math.inf

    def mass_up_to(self, values: Array) -> Array:
        return np.asarray(self._up_to[np.searchsorted(self.values, values, side="right")])

    def mass_above(self, values: Array) -> Array:
        return 1 - self.mass_up_to(values)

    def _at_levels(self, *levels: float) -> list[float]:
        return [float(value) for value in self.quantiles(np.array([with_ties(q) for q in levels]))]

    def quantiles(self, levels: Array) -> Array:
        return np.asarray(self.values[np.minimum(np.searchsorted(self._up_to[1:], levels), len(self.values) - 1)])

    def __repr__(self) -> str:
        low, high = self.interval()
        return f"<Quantity: median {self.median():.3g}, 95% between {low:.3g} and {high:.3g}>"
