"""The distribution of a number that need not be whole."""

import math
from numbers import Real
from typing import Any

import numpy as np

from unseen.core.distribution import MOST_DRAWS, checked_level, elementwise, with_ties
from unseen.core.validation import generator, whole_number
from unseen.errors import InputError
from unseen.numerics.arrays import Array


class Quantity:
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
        """The mean, or an infinity where it does not exist."""
        return float(self.masses @ self.values) if self.order > 1 else self.sign * math.inf

    def std(self) -> float:
        """The standard deviation, or `math.inf` where it does not exist."""
        return math.sqrt(self.masses @ (self.values - self.mean()) ** 2) if self.order > 2 else math.inf

    def quantile(self, q: float) -> float:
        """The smallest x with cdf(x) ≥ q."""
        if not isinstance(q, Real) or not 0 <= q <= 1:
            raise InputError(f"A quantile's level must be a number between 0 and 1, such as 0.975, not {q!r}.")
        return float(self.quantiles(np.array(with_ties(q))))

    def median(self) -> float:
        """The value with half of the probability on each side."""
        return self.quantile(0.5)

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """The equal-tailed interval that holds at least `level` of the probability."""
        tail = (1 - checked_level(level)) / 2
        return self.quantile(tail), self.quantile(1 - tail)

    def summary(self, level: float = 0.95) -> dict[str, float]:
        """The median, and the `low` and `high` end of the interval."""
        low, high = self.interval(level)
        return {"median": self.median(), "low": low, "high": high}

    def cdf(self, x: Any) -> Any:
        """P(X ≤ x), for a number or an array."""
        return elementwise(lambda at: self._up_to[np.searchsorted(self.values, at, side="right")].clip(0, 1), x)

    def sf(self, x: Any) -> Any:
        """P(X > x), for a number or an array."""
        return 1 - self.cdf(x)

    def sample(self, size: int = 1, seed: int | np.random.Generator | None = None) -> Array:
        """Independent draws; the same `seed` gives the same ones."""
        return self.quantiles(generator(seed).random(whole_number(size, "The number of draws", most=MOST_DRAWS)))

    def quantiles(self, levels: Array) -> Array:
        return np.asarray(self.values[np.minimum(np.searchsorted(self._up_to[1:], levels), len(self.values) - 1)])

    def __repr__(self) -> str:
        low, high = self.interval()
        return f"<Quantity: median {self.median():.3g}, 95% between {low:.3g} and {high:.3g}>"
