"""An average of distributions."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from unseen.core.distribution import Distribution
from unseen.core.tabulated import Tabulated
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import log_sum
from unseen.numerics.search import first_true, highest


class Mixture(Distribution):
    """The weights need not sum to one."""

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
