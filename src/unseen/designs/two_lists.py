"""What two lists cannot test: that being on one makes the other no likelier, and no less likely."""

import math
from collections.abc import Sequence

import numpy as np

from unseen.designs.design import Product
from unseen.exact.protocols import Observation
from unseen.numerics.arrays import Array
from unseen.numerics.factorials import log_binomial
from unseen.numerics.logspace import in_blocks, log_sum

INDEPENDENCE = (
    "Being in one {0} does not change the chance of being in the other. Two {0}s cannot test this; if it raises "
    "that chance, or some individuals are easier to find, the true total is higher. `sensitivity` shows by how much."
)
_ODDS_RATIOS = (0.5, 2.0)
_WINDOW = np.arange(-40, 41)  # steps of at most half a standard deviation, where a trapezoid rule is exact to rounding


def with_odds_ratios(base: Observation, sizes: Sequence[float], both: float, noun: str) -> dict[str, Observation]:
    return {
        f"an odds ratio of {ratio:g} between the two {noun}s": _Dependent(
            base, OddsRatio(sizes[0], sizes[1], both, ratio)
        )
        for ratio in _ODDS_RATIOS
    }


class OddsRatio(Observation):
    """The factor that turns the overlap's hypergeometric probability into Fisher's noncentral one: ψ^r / E[ψ^R]."""

    tail = 0

    def __init__(self, first: float, second: float, both: float, ratio: float) -> None:
        self._first, self._second, self._both, self._ratio = first, second, both, ratio
        self.low = first + second - both

    def log_likelihood(self, total: Array) -> Array:
        return in_blocks(self._log_factor, np.maximum(total, 1), cost=len(_WINDOW))

    def _log_factor(self, total: Array) -> Array:
        first, second, ratio, total = self._first, self._second, self._ratio, total[:, None]
        middle = total + (ratio - 1) * (first + second)
        likeliest = (
            2 * ratio * first * second / (middle + np.sqrt(middle**2 - 4 * (ratio - 1) * ratio * first * second))
        )
        cells = np.array([likeliest, first - likeliest, second - likeliest, total - first - second + likeliest])
        step = np.maximum(np.floor(np.sum(1 / (np.abs(cells) + 0.5), axis=0) ** -0.5 / 2), 1)
        overlaps = np.round(likeliest) + step * _WINDOW
        possible = (overlaps >= 0) & (overlaps <= second)
        overlaps = np.clip(overlaps, 0, second)
        rates = second / total, (total - second) / total
        logs = log_binomial(overlaps, first - overlaps, *rates) - log_binomial(second, total - second, *rates)
        logs += log_binomial(second - overlaps, total - first - second + overlaps, *rates) + np.log(step)
        return np.asarray(-log_sum(np.where(possible, logs + (overlaps - self._both) * math.log(ratio), -np.inf), 1))


class _Dependent(Product):
    def __init__(self, *parts: Observation) -> None:
        self._parts = parts

    @property
    def parts(self) -> Sequence[Observation]:
        return self._parts
