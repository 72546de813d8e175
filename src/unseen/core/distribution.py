"""A distribution over whole numbers."""

import math
from abc import abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import ndtr

from unseen.core.uncertain import Uncertain, elementwise
from unseen.errors import InputError
from unseen.numerics.arrays import Array

if TYPE_CHECKING:
    import pandas as pd

MOST_ROWS = 2000  # a longer table is given in ranges, to stay readable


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
