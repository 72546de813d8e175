"""The posterior of a detection rate, to about three digits."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import expit, logit, ndtr

from unseen.core.distribution import checked_level
from unseen.numerics.arrays import Array
from unseen.numerics.integration import LogDensity, find_peak, nodes
from unseen.numerics.logspace import scaled

_SPACING = 1 / 8  # in standard deviations; spreading a node over its cell then widens an interval by under 0.1%
_REACH = 6.5  # stretched, this is 13 standard deviations each way
_KNOTS = ndtr(np.linspace(-5, 5, 401))  # the levels of the quantiles that are kept


class Rate:
    """A distribution on 0..1, held as its mean and the logits of a few hundred quantiles."""

    def __init__(self, mean: float, logits: Array, cumulative: Array) -> None:
        self._mean, self._logits = mean, np.interp(_KNOTS, cumulative, logits)

    @classmethod
    def given(
        cls, log_density: LogDensity, start: Array, masses: Array, to_logit: Callable[[Array], Array] = np.asarray
    ) -> "Rate":
        """Average densities on the real line, one per row and each known up to a factor, with these masses."""
        points, log_widths = nodes(*find_peak(log_density, start), _SPACING, _REACH)
        weights, logits = scaled(log_density(points) + log_widths, -1)[0], to_logit(points)
        weights *= (masses / weights.sum(axis=-1))[..., None]
        # Each node's weight is spread evenly over its own short cell.
        kept = weights > 1e-9
        logits, widths, weights = logits[kept], np.gradient(logits, axis=-1)[kept], weights[kept]
        edges = np.append(logits - widths / 2, logits + widths / 2)
        order = np.argsort(edges)
        density = np.maximum(np.cumsum(np.append(weights / widths, -weights / widths)[order]), 0)
        cumulative = np.append(0.0, np.cumsum(density[:-1] * np.diff(edges[order])))
        return cls(float(np.average(expit(logits), weights=weights)), edges[order], cumulative / cumulative[-1])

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
