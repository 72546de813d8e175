"""A distribution over whole numbers: the verbs that every answer shares."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import ndtr

from unseen.core.validation import generator, whole_number
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import in_blocks, log, log_sum
from unseen.numerics.search import first_true, highest

if TYPE_CHECKING:
    import pandas as pd

MOST_DRAWS = 10**7  # 80 MB
MOST_ROWS = 2000  # a longer table is given in ranges, to stay readable
_TIE = 1e-12  # probabilities this close are equal but for rounding


class Distribution(ABC):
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

    @abstractmethod
    def mass_up_to(self, values: Array) -> Array:
        """`cdf`, unchecked."""

    @abstractmethod
    def mass_above(self, values: Array) -> Array:
        """`sf`, unchecked."""

    @abstractmethod
    def quantiles(self, levels: Array) -> Array:
        """`quantile`, unchecked and for many levels at once."""

    def quantile(self, q: float) -> int:
        """The value that a given share of the probability does not exceed.

        Parameters
        ----------
        q
            That share, from 0 to 1.

        Returns
        -------
        int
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
        value = self.ends[int(q)] if q in (0, 1) else self.quantiles(np.array([with_ties(q)]))[0]
        if math.isinf(value):
            cause = "there is no largest value" if q == 1 else "it is above 1e300"
            raise InputError(f"Cannot give the {q} quantile: {cause}. Ask for a lower one, or give `limits`.")
        return int(value)

    def median(self) -> int:
        """The value with half of the probability on each side. Unlike the mean, it always exists.

        Returns
        -------
        int
            The smallest n with cdf(n) ≥ 0.5.

        Examples
        --------
        >>> import unseen
        >>> die = unseen.estimate(prior="uniform(1, 6)")
        >>> die.median()
        3
        """
        return self.quantile(0.5)

    def interval(self, level: float = 0.95) -> tuple[int, int]:
        """The equal-tailed credible interval.

        Parameters
        ----------
        level
            The least probability that it holds.

        Returns
        -------
        tuple of int
            Its ends, both included.

        Examples
        --------
        >>> import unseen
        >>> die = unseen.estimate(prior="uniform(1, 6)")
        >>> die.interval(0.5)
        (2, 5)
        """
        tail = (1 - checked_level(level)) / 2
        return self.quantile(tail), self.quantile(1 - tail)

    def summary(self, level: float = 0.95) -> dict[str, int]:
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
        low, high = self.interval(level)
        return {"median": self.median(), "low": low, "high": high}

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
        return elementwise(lambda values: np.clip(self.mass_up_to(np.floor(values)), 0, 1), n)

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
        return elementwise(lambda values: np.clip(self.mass_above(np.floor(values)), 0, 1), n)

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
            Integers, or floats if a draw is beyond the reach of int64.

        Examples
        --------
        >>> import unseen
        >>> die = unseen.estimate(prior="uniform(1, 6)")
        >>> die.sample(1000, seed=1).shape
        (1000,)
        """
        size = whole_number(size, "The number of draws", most=MOST_DRAWS)
        levels = 1 - generator(seed).random(size)
        draws = in_blocks(self.quantiles, levels, cost=4) if size else levels
        return draws.astype(np.int64) if np.all(draws < 2**63) else draws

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


class Tabulated(Distribution):
    """A distribution given by sorted, distinct values and their log weights, which need not sum to one."""

    def __init__(self, values: Array, log_weights: Array) -> None:
        possible = log_weights > -np.inf
        self.log_weight = float(log_sum(log_weights))
        self._values = np.asarray(values, dtype=float)[possible]
        self._logs = log_weights[possible] - self.log_weight
        masses = np.exp(self._logs)
        self._masses = masses / masses.sum()
        self._up_to = np.concatenate([[0.0], np.cumsum(self._masses)])

    @property
    def ends(self) -> tuple[float, float]:
        return float(self._values[0]), float(self._values[-1])

    def mean(self) -> float:
        centre = self.mode()
        return centre + float(self._masses @ (self._values - centre))

    def std(self) -> float:
        return math.sqrt(self._masses @ (self._values - self.mean()) ** 2)

    def mode(self) -> int:
        return int(self._values[np.argmax(self._logs >= self._logs.max() - _TIE)])

    def log_mass(self, values: Array) -> Array:
        at = np.minimum(np.searchsorted(self._values, values), len(self._values) - 1)
        return np.asarray(np.where(self._values[at] == values, self._logs[at], -np.inf))

    def mass_up_to(self, values: Array) -> Array:
        return np.asarray(self._up_to[np.searchsorted(self._values, values, side="right")])

    def mass_above(self, values: Array) -> Array:
        return np.asarray(self._from[np.searchsorted(self._values, values, side="right")])

    def quantiles(self, levels: Array) -> Array:
        return np.asarray(self._values[np.minimum(np.searchsorted(self._up_to[1:], levels), len(self._values) - 1)])

    def listed(self) -> tuple[Array, Array]:
        """The possible values, and the log probability of each."""
        return self._values, self._logs

    @cached_property
    def _from(self) -> Array:
        return np.append(np.cumsum(self._masses[::-1])[::-1], 0.0)


class Mixture(Distribution):
    """An average of distributions, with weights that need not sum to one."""

    def __init__(self, parts: Sequence[Distribution], log_weights: Sequence[float]) -> None:
        self.log_weight = float(log_sum(log_weights))
        self._parts = parts
        self._log_shares = np.array(log_weights) - self.log_weight
        self._shares = np.exp(self._log_shares)

    @property
    def ends(self) -> tuple[float, float]:
        return min(part.ends[0] for part in self._parts), max(part.ends[1] for part in self._parts)

    def mean(self) -> float:
        means = np.array([part.mean() for part in self._parts])
        return float(self._shares @ means) if np.isfinite(means).all() else math.inf

    def std(self) -> float:
        means, stds = np.array([(part.mean(), part.std()) for part in self._parts]).T
        if np.isinf(stds).any():
            return math.inf
        return math.sqrt(self._shares @ (stds**2 + (means - self.mean()) ** 2))

    def mode(self) -> int:
        modes = sorted(float(part.mode()) for part in self._parts)
        between = [highest(self.log_mass, [pair], 64)[0][0][0] for pair in pairwise(modes)]
        candidates = np.unique(modes + between)
        return Tabulated(candidates, self.log_mass(candidates)).mode()

    def log_mass(self, values: Array) -> Array:
        logs = np.array([part.log_mass(values) for part in self._parts])
        return np.asarray(log_sum(logs + self._log_shares[:, None], axis=0))

    def mass_up_to(self, values: Array) -> Array:
        return np.tensordot(self._shares, [part.mass_up_to(values) for part in self._parts], axes=1)

    def mass_above(self, values: Array) -> Array:
        return np.tensordot(self._shares, [part.mass_above(values) for part in self._parts], axes=1)

    def quantiles(self, levels: Array) -> Array:
        # Bracket by powers of two: one part's quantile can be astronomical though its share is nil.
        ladder = np.concatenate([[self.ends[0] - 1], self.ends[0] - 1 + 2.0 ** np.arange(1000)])
        reached = np.maximum.accumulate(self.mass_up_to(ladder))
        at = np.clip(np.searchsorted(reached, np.minimum(levels, 1 - 1e-15)), 1, len(ladder) - 1)
        found = first_true(lambda probes: self.mass_up_to(probes) >= levels[:, None], ladder[at - 1] + 1, ladder[at])
        return np.minimum(np.where(reached[-1] < levels - 1e-14, np.inf, found), self.ends[1])


def tabulate(values: Array, masses: Array) -> Tabulated:
    """The distribution of whole-number values that repeat, each with a mass."""
    return Tabulated(*pooled(values, masses))


def pooled(values: Array, masses: Array) -> tuple[Array, Array]:
    """Sorted, distinct values and the log of each one's mass."""
    values, masses, low = values.ravel(), masses.ravel(), values.min()
    # Counting is quicker than sorting, so only the far tail is sorted.
    far = np.flatnonzero(values - low >= values.size)
    distinct, groups = np.unique(values[far], return_inverse=True)
    places = np.minimum(values - low, values.size).astype(np.intp)
    near = np.bincount(places, masses)[: values.size]
    filled = np.flatnonzero(near > 0)
    return np.append(low + filled, distinct), log(np.append(near[filled], np.bincount(groups, masses[far])))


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
    cuts = quantiles(ndtr(np.linspace(-6, 6, count)))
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
