"""The posterior of a detection rate, to about three digits."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import expit

from unseen.exact.distribution import checked_level
from unseen.numerics.arrays import Array
from unseen.numerics.integration import LogDensity, find_peak, nodes
from unseen.numerics.logspace import log_sum

_SPACING = 1 / 12


class Rate:
    """A distribution on 0..1, held as masses spread evenly over short cells of the logit scale."""

    def __init__(self, logits: Array, widths: Array, masses: Array) -> None:
        self._logits, self._widths, self._masses = logits.ravel(), widths.ravel(), masses.ravel() / masses.sum()

    @classmethod
    def given(
        cls, log_density: LogDensity, start: Array, masses: Array, to_logit: Callable[[Array], Array] = np.asarray
    ) -> "Rate":
        """Average densities on the real line, one per row and each known up to a factor, with these masses."""
        points, log_widths = nodes(*find_peak(log_density, start), _SPACING)
        logs, logits = log_density(points) + log_widths, to_logit(points)
        return cls(
            logits, np.gradient(logits, axis=-1), np.exp(logs - log_sum(logs, -1)[..., None]) * masses[..., None]
        )

    @classmethod
    def average(cls, rates: Sequence["Rate"], weights: Sequence[float]) -> "Rate":
        parts = [
            (rate._logits, rate._widths, weight * rate._masses) for rate, weight in zip(rates, weights, strict=True)
        ]
        return cls(*(np.concatenate(column) for column in zip(*parts, strict=True)))

    def mean(self) -> float:
        return float(self._masses @ expit(self._logits))

    def median(self) -> float:
        return self.quantiles([0.5])[0]

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        tail = (1 - checked_level(level)) / 2
        low, high = self.quantiles([tail, 1 - tail])
        return low, high

    def quantiles(self, levels: Sequence[float]) -> list[float]:
        kept = self._masses > 1e-11
        logits, widths = self._logits[kept], self._widths[kept]
        edges, heights = np.append(logits - widths / 2, logits + widths / 2), self._masses[kept] / widths
        order = np.argsort(edges)
        density = np.maximum(np.cumsum(np.append(heights, -heights)[order]), 0)
        cumulative = np.append(0.0, np.cumsum(density[:-1] * np.diff(edges[order])))
        return [float(rate) for rate in expit(np.interp(levels, cumulative / cumulative[-1], edges[order]))]

    def __repr__(self) -> str:
        median, low, high = self.quantiles([0.5, 0.025, 0.975])
        return f"<Rate: median {median:.3g}, 95% between {low:.3g} and {high:.3g}>"
