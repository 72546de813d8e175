"""The verbs that every answer shares, be it a whole number or not."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from numbers import Real
from typing import Any, Generic, TypeVar

import numpy as np

from unseen.core.validation import generator, whole_number
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import in_blocks

MOST_DRAWS = 10**7  # 80 MB

Number = TypeVar("Number", int, float)


class Uncertain(ABC, Generic[Number]):
    """A number that is known only by its probabilities, be it whole or not."""

    @abstractmethod
    def mean(self) -> float:
        """The mean.

        Returns
        -------
        float
            `math.inf` where a heavy tail leaves no mean.

        Examples
        --------
        >>> import unseen
        >>> die = unseen.estimate(prior="uniform(1, 6)")
        >>> round(die.mean(), 6)
        3.5
        """

    @abstractmethod
    def std(self) -> float:
        """The standard deviation.

        Returns
        -------
        float
            `math.inf` where a heavy tail leaves none.

        Examples
        --------
        >>> import unseen
        >>> die = unseen.estimate(prior="uniform(1, 6)")
        >>> round(die.std(), 3)
        1.708
        """

    @abstractmethod
    def mass_up_to(self, values: Array) -> Array:
        """`cdf`, unchecked."""

    @abstractmethod
    def mass_above(self, values: Array) -> Array:
        """`sf`, unchecked."""

    @abstractmethod
    def quantiles(self, levels: Array) -> Array:
        """`quantile`, unchecked and for many levels at once."""

    @abstractmethod
    def _at_levels(self, *levels: float) -> list[Number]:
        """The quantiles as plain numbers."""

    def _floored(self, values: Array) -> Array:
        return values

    def quantile(self, q: float) -> Number:
        """The value that a given share of the probability does not exceed.

        Parameters
        ----------
        q
            That share, from 0 to 1.

        Returns
        -------
        int or float
            The smallest n with cdf(n) ≥ q.

        Examples
        --------
        >>> import unseen
        >>> die = unseen.estimate(prior="uniform(1, 6)")
        >>> die.quantile(0.75)
        5
        """
        if not isinstance(q, Real) or not 0 <= q <= 1:
            raise InputError(f"A quantile's level must be a number between 0 and 1, such as 0.975, not {q!r}.")
        return self._at_levels(q)[0]

    def median(self) -> Number:
        """The value with half of the probability on each side. Unlike the mean, it always exists.

        Returns
        -------
        int or float
            The smallest n with cdf(n) ≥ 0.5.

        Examples
        --------
        >>> import unseen
        >>> die = unseen.estimate(prior="uniform(1, 6)")
        >>> die.median()
        3
        """
        return self.quantile(0.5)

    def interval(self, level: float = 0.95) -> tuple[Number, Number]:
        """The equal-tailed credible interval.

        Parameters
        ----------
        level
            The least probability that it holds.

        Returns
        -------
        tuple of int or float
            Its ends, both included.

        Examples
        --------
        >>> import unseen
        >>> die = unseen.estimate(prior="uniform(1, 6)")
        >>> die.interval(0.5)
        (2, 5)
        """
        tail = (1 - checked_level(level)) / 2
        low, high = self._at_levels(tail, 1 - tail)
        return low, high

    def summary(self, level: float = 0.95) -> dict[str, Number]:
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
        >>> import unseen
        >>> die = unseen.estimate(prior="uniform(1, 6)")
        >>> die.summary()
        {'median': 3, 'low': 1, 'high': 6}
        """
        tail = (1 - checked_level(level)) / 2
        return dict(zip(("median", "low", "high"), self._at_levels(0.5, tail, 1 - tail), strict=True))

    def cdf(self, n: Any) -> Any:
        """The probability of n or fewer.

        Parameters
        ----------
        n
            A number, or an array of them.

        Returns
        -------
        float or array
            In the shape of `n`.

        Examples
        --------
        >>> import unseen
        >>> die = unseen.estimate(prior="uniform(1, 6)")
        >>> round(die.cdf(2), 3)
        0.333
        """
        return elementwise(lambda values: np.clip(self.mass_up_to(self._floored(values)), 0, 1), n)

    def sf(self, n: Any) -> Any:
        """The probability of more than n.

        Parameters
        ----------
        n
            A number, or an array of them.

        Returns
        -------
        float or array
            In the shape of `n`.

        Examples
        --------
        >>> import unseen
        >>> die = unseen.estimate(prior="uniform(1, 6)")
        >>> round(die.sf(2), 3)
        0.667
        """
        return elementwise(lambda values: np.clip(self.mass_above(self._floored(values)), 0, 1), n)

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
            Of a `Distribution`, integers, unless a draw is beyond the reach of int64.

        Examples
        --------
        >>> import unseen
        >>> die = unseen.estimate(prior="uniform(1, 6)")
        >>> die.sample(1000, seed=1).shape
        (1000,)
        """
        size = whole_number(size, "The number of draws", most=MOST_DRAWS)
        levels = 1 - generator(seed).random(size)
        return in_blocks(self.quantiles, levels, cost=4) if size else levels


def checked_level(level: float) -> float:
    if not isinstance(level, Real) or not 0 < level < 1:
        raise InputError(f"The level must be a number between 0 and 1, such as 0.95, not {level!r}.")
    return float(level)


def elementwise(function: Callable[[Array], Array], n: Any) -> Any:
    try:
        values = np.asarray(n, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"Expected a number or an array of numbers, not {n!r}.") from None
    if np.isnan(values).any():
        raise InputError("Expected a number or an array of numbers, but found NaN or None.")
    results = function(values.ravel()).reshape(values.shape)
    return results if values.ndim else float(results)
