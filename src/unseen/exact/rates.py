"""The posterior of a detection rate, to about three digits."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import expit, logit, ndtr

from unseen.core.uncertain import checked_level
from unseen.numerics.arrays import Array
from unseen.numerics.integration import LogDensity

_SPACING = 1 / 8  # in standard deviations; spreading a point over its cell then widens an interval by under 0.1%
_STRETCH = 6.0  # cells are even over about this many standard deviations, and then grow
_REACH = 13.0  # standard deviations each way, since a tail may be only exponential
_MANY, _NEGLIGIBLE = 32, 1e-8  # densities that blur into one curve, and a mass that moves none of its quantiles
_KNOTS = ndtr(np.linspace(-5, 5, 401))  # the levels of the quantiles that are kept


class Rate:
    """A distribution on 0..1, held as its mean and the logits of a few hundred quantiles."""

    def __init__(self, mean: float, logits: Array, cumulative: Array) -> None:
        self._mean, self._logits = mean, np.interp(_KNOTS, cumulative, logits)

    @classmethod
    def given(
        cls,
        log_density: LogDensity,
        peaks: tuple[Array, Array],
        masses: Array,
        to_logit: Callable[[Array], Array] = np.asarray,
    ) -> "Rate":
        """Average densities on the real line, one per row and each known up to a factor, with these masses.

        `peaks` says roughly where each is and how wide. All share one row of cells, finest where the mass is.
        """
        matters = masses > _NEGLIGIBLE
        centres, widths, shares = peaks[0][matters], peaks[1][matters], masses[matters]
        middle, unit = shares @ centres / shares.sum(), _STRETCH * widths.min()
        first, last = (centres - _REACH * widths).min(), (centres + _REACH * widths).max()
        # A few densities may lie far apart, with no others to blur them, but they can afford more cells.
        step = _SPACING / _STRETCH * min(1, masses.size / _MANY)
        steps = np.arange(math.asinh((first - middle) / unit), math.asinh((last - middle) / unit) + step, step)
        edges, points = middle + unit * np.sinh(steps), middle + unit * np.sinh(steps[1:] - step / 2)
        logs, sizes = log_density(points)[matters], edges[1:] - edges[:-1]
        heights = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -100))  # underflow is slow
        weights = shares / (heights @ sizes) @ heights * sizes
        weights /= weights.sum()
        return cls(float(weights @ expit(to_logit(points))), to_logit(edges), np.append(0.0, weights.cumsum()))

    @classmethod
    def average(cls, rates: Sequence["Rate"], weights: Sequence[float]) -> "Rate":
        logits = np.sort(np.concatenate([rate._logits for rate in rates]))
        cumulative = np.dot(weights, [np.interp(logits, rate._logits, _KNOTS) for rate in rates])
        return cls(float(np.dot(weights, [rate._mean for rate in rates])), logits, cumulative)

    def mean(self) -> float:
        """The mean rate."""
        return self._mean

    def median(self) -> float:
        """The rate with half of the probability on each side."""
        return self.quantiles([0.5])[0]

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """The equal-tailed interval that holds `level` of the probability."""
        tail = (1 - checked_level(level)) / 2
        low, high = self.quantiles([tail, 1 - tail])
        return low, high

    def cdf(self, rates: Array) -> Array:
        return np.asarray(np.interp(logit(rates), self._logits, _KNOTS))

    def quantiles(self, levels: Sequence[float]) -> list[float]:
        return [float(rate) for rate in expit(np.interp(levels, _KNOTS, self._logits))]

    def __repr__(self) -> str:
        median, low, high = self.quantiles([0.5, 0.025, 0.975])
        return f"<Rate: median {median:.3g}, 95% between {low:.3g} and {high:.3g}>"
