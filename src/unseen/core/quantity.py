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
        """The mean.

        Returns
        -------
        float
            Infinite where a heavy tail leaves no mean.

        Examples
        --------
        >>> share = Quantity(np.array([0.25, 0.5, 1.0]), np.array([1, 2, 1]))
        >>> share.mean()
        0.5625
        """
        return float(self.masses @ self.values) if self.order > 1 else self.sign * math.inf

    def std(self) -> float:
        """The standard deviation.

        Returns
        -------
        float
            Infinite where a heavy tail leaves none.

        Examples
        --------
        >>> share = Quantity(np.array([0.25, 0.5, 1.0]), np.array([1, 2, 1]))
        >>> round(share.std(), 3)
        0.272
        """
        return math.sqrt(self.masses @ (self.values - self.mean()) ** 2) if self.order > 2 else math.inf

    def quantile(self, q: float) -> float:
        """The value that a given share of the probability does not exceed.

        Parameters
        ----------
        q
            That share, from 0 to 1.

        Returns
        -------
        float
            The smallest x with cdf(x) ≥ q.

        Examples
        --------
        >>> share = Quantity(np.array([0.25, 0.5, 1.0]), np.array([1, 2, 1]))
        >>> share.quantile(0.9)
        1.0
        """
        if not isinstance(q, Real) or not 0 <= q <= 1:
            raise InputError(f"A quantile's level must be a number between 0 and 1, such as 0.975, not {q!r}.")
        return float(self.quantiles(np.array(with_ties(q))))

    def median(self) -> float:
        """The value with half of the probability on each side.

        Returns
        -------
        float
            The smallest x with cdf(x) ≥ 0.5.

        Examples
        --------
        >>> share = Quantity(np.array([0.25, 0.5, 1.0]), np.array([1, 2, 1]))
        >>> share.median()
        0.5
        """
        return self.quantile(0.5)

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """The equal-tailed credible interval.

        Parameters
        ----------
        level
            The least probability that the interval holds.

        Returns
        -------
        tuple of float
            Its ends.

        Examples
        --------
        >>> share = Quantity(np.array([0.25, 0.5, 1.0]), np.array([1, 2, 1]))
        >>> share.interval()
        (0.25, 1.0)
        """
        tail = (1 - checked_level(level)) / 2
        return self.quantile(tail), self.quantile(1 - tail)

    def summary(self, level: float = 0.95) -> dict[str, float]:
        """The median and the interval together.

        Parameters
        ----------
        level
            The least probability that the interval holds.

        Returns
        -------
        dict
            `median`, `low` and `high`.

        Examples
        --------
        >>> share = Quantity(np.array([0.25, 0.5, 1.0]), np.array([1, 2, 1]))
        >>> share.summary()
        {'median': 0.5, 'low': 0.25, 'high': 1.0}
        """
        low, high = self.interval(level)
        return {"median": self.median(), "low": low, "high": high}

    def cdf(self, x: Any) -> Any:
        """The probability of x or less.

        Parameters
        ----------
        x
            A number, or an array of them.

        Returns
        -------
        float or array
            In the shape of `x`.

        Examples
        --------
        >>> share = Quantity(np.array([0.25, 0.5, 1.0]), np.array([1, 2, 1]))
        >>> share.cdf(0.5)
        0.75
        """
        return elementwise(lambda at: self._up_to[np.searchsorted(self.values, at, side="right")].clip(0, 1), x)

    def sf(self, x: Any) -> Any:
        """The probability of more than x.

        Parameters
        ----------
        x
            A number, or an array of them.

        Returns
        -------
        float or array
            In the shape of `x`.

        Examples
        --------
        >>> share = Quantity(np.array([0.25, 0.5, 1.0]), np.array([1, 2, 1]))
        >>> share.sf(0.5)
        0.25
        """
        return 1 - self.cdf(x)

    def sample(self, size: int = 1, seed: int | np.random.Generator | None = None) -> Array:
        """Independent random draws.

        Parameters
        ----------
        size
            How many, up to ten million.
        seed
            The same seed gives the same draws.

        Returns
        -------
        array
            Floats.

        Examples
        --------
        >>> share = Quantity(np.array([0.25, 0.5, 1.0]), np.array([1, 2, 1]))
        >>> share.sample(10, seed=1).shape
        (10,)
        """
        return self.quantiles(generator(seed).random(whole_number(size, "The number of draws", most=MOST_DRAWS)))

    def quantiles(self, levels: Array) -> Array:
        return np.asarray(self.values[np.minimum(np.searchsorted(self._up_to[1:], levels), len(self.values) - 1)])

    def __repr__(self) -> str:
        low, high = self.interval()
        return f"<Quantity: median {self.median():.3g}, 95% between {low:.3g} and {high:.3g}>"
