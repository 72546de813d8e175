"""A distribution that is held as a table of its values."""

import math
from functools import cached_property

import numpy as np

from unseen.core.distribution import Distribution
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import log, log_sum

_TIE = 1e-12  # probabilities this close are equal but for rounding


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
