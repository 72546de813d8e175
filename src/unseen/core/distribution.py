"""The verbs that every answer shares, and those that a distribution over whole numbers adds."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from numbers import Real
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np
from scipy.special import ndtr

from unseen.core.validation import generator, whole_number
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import in_blocks

if TYPE_CHECKING:
    import pandas as pd

MOST_DRAWS = 10**7  # 80 MB
MOST_ROWS = 2000  # a longer table is given in ranges, to stay readable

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


class Distribution(Uncertain[int]):
    """A probability for each whole number: a total, one of several unknowns, or something derived from them.

    Subclasses define the abstract methods, which work on float arrays. The others check and convert what users give.

    Examples
    --------
    >>> import unseen
    >>> pairs = unseen.estimate(unseen.Socks(odd=11))["pairs"]
    >>> pairs.median(), pairs.interval()
    (19, (9, 36))
    """

    @property
    @abstractmethod
    def ends(self) -> tuple[float, float]:
        """The smallest and largest possible value; the largest may be `math.inf`."""

    @abstractmethod
    def mode(self) -> int:
        """The most probable value.

        Returns
        -------
        int
            The smallest of them in a tie.

        Examples
        --------
        >>> import unseen
        >>> die = unseen.estimate(prior="uniform(1, 6)")
        >>> die.mode()
        1
        """

    @abstractmethod
    def log_mass(self, values: Array) -> Array:
        """`logpmf`, unchecked."""

    def logpmf(self, n: Any) -> Any:
        """The log probability of exactly n, which stays accurate where the probability itself would underflow.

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
        >>> round(die.logpmf(2), 3), die.logpmf(7)
        (-1.792, -inf)
        """

        def at(values: Array) -> Array:
            possible = np.isfinite(values) & (values == np.floor(values)) & (values >= self.ends[0])
            logs = np.full(len(values), -np.inf)
            if possible.any():
                logs[possible] = self.log_mass(values[possible])
            return logs

        return elementwise(at, n)

    def pmf(self, n: Any) -> Any:
        """The probability of exactly n.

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
        >>> die.pmf([0, 1]).round(3).tolist()
        [0.0, 0.167]
        """
        logs = self.logpmf(n)
        return math.exp(logs) if isinstance(logs, float) else np.exp(logs)

    def sample(self, size: int = 1, seed: int | np.random.Generator | None = None) -> Array:
        draws = super().sample(size, seed)
        return draws.astype(np.int64) if np.all(draws < 2**63) else draws

    def _at_levels(self, *levels: float) -> list[int]:
        found = self.quantiles(np.array([with_ties(q if 0 < q < 1 else 0.5) for q in levels]))
        values = [self.ends[int(q)] if q in (0, 1) else value for q, value in zip(levels, found, strict=True)]
        if math.inf in values:
            q = levels[values.index(math.inf)]
            cause = "there is no largest value" if q == 1 else "it is above 1e300"
            raise InputError(f"Cannot give the {q} quantile: {cause}. Ask for a lower one, or give `limits`.")
        return [int(value) for value in values]

    def _floored(self, values: Array) -> Array:
        return np.floor(values)

    def rough_quantiles(self, levels: Array) -> Array:
        """Near enough to cut the distribution into ranges, and quick."""
        return self.quantiles(levels)

    def atoms(self, count: int = 256) -> tuple[Array, Array]:
        """Values and masses that stand in for the distribution, to about three digits, in a smooth average."""
        firsts, lasts = _ranges(self.rough_quantiles, count)
        reached = np.concatenate([[0.0], self.mass_up_to(lasts[:-1]), [1.0]])
        return np.rint((firsts + lasts) / 2), np.maximum(reached[1:] - reached[:-1], 0)

    def rows(self) -> tuple[Array, Array]:
        """The first and last value of each row of a table: single values where they are few, or else ranges."""
        low, high = self.ends
        if high - low >= MOST_ROWS // 10:
            low, high = self.quantiles(np.array([1e-13, 1 - 1e-12]))
        if high - low >= MOST_ROWS:
            return _ranges(self.quantiles, MOST_ROWS // 10)
        values = np.arange(low, high + 1, dtype=float)
        return values, values

    def to_frame(self) -> "pd.DataFrame":
        """Each value with its probability.

        Returns
        -------
        pandas.DataFrame
            `value`, `probability` and `cumulative`. In a wide distribution a row covers the values `from` to `value`.

        Examples
        --------
        >>> import unseen
        >>> die = unseen.estimate(prior="uniform(1, 6)")
        >>> die.total.to_frame().shape
        (6, 3)
        """
        firsts, lasts = self.rows()
        cumulative = self.cdf(lasts)
        masses = np.diff(cumulative, prepend=self.cdf(firsts[0] - 1))
        return ranged_frame("value", firsts, lasts, {"probability": masses, "cumulative": cumulative})

    def __repr__(self) -> str:
        low, high = self.interval()
        return f"<{type(self).__name__}: median {self.median()}, 95% between {low} and {high}>"


def with_ties(level: float) -> float:
    """A hair lower, so that a cdf that equals the level but for rounding counts as reaching it."""
    return float(level) * (1 - 2**-52) - 1e-10 * float(min(level, 1 - level))


def checked_level(level: float) -> float:
    if not isinstance(level, Real) or not 0 < level < 1:
        raise InputError(f"The level must be a number between 0 and 1, such as 0.95, not {level!r}.")
    return float(level)


def ranged_frame(name: str, firsts: Array, lasts: Array, columns: dict[str, Array]) -> "pd.DataFrame":
    """A table with one row per value or, under an extra `from` column, per range of values."""
    import pandas as pd

    kind = np.int64 if lasts[-1] < 2**63 else float
    start = {} if np.array_equal(firsts, lasts) else {"from": firsts.astype(kind)}
    return pd.DataFrame({**start, name: lasts.astype(kind), **columns})


def _ranges(quantiles: Callable[[Array], Array], count: int) -> tuple[Array, Array]:
    """The first and last values of at most `count` ranges that cover all but 2e-9, finest in the tails."""
    cuts = quantiles(ndtr(np.arange(count) * (12 / (count - 1)) - 6))
    lasts = np.unique(cuts[np.isfinite(cuts)])
    return np.concatenate([lasts[:1], lasts[:-1] + 1]), lasts


def elementwise(function: Callable[[Array], Array], n: Any) -> Any:
    try:
        values = np.asarray(n, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"Expected a number or an array of numbers, not {n!r}.") from None
    if np.isnan(values).any():
        raise InputError("Expected a number or an array of numbers, but found NaN or None.")
    results = function(values.ravel()).reshape(values.shape)
    return results if values.ndim else float(results)
