"""Integrals of single-peaked functions over the real line, many at once, in log space."""

from collections.abc import Callable

import numpy as np

from unseen.numerics.arrays import Array
from unseen.numerics.logspace import log_sum

LogDensity = Callable[[Array], Array]  # the last axis holds several points for each integral

WIDEST = 1.5  # on a logit scale, features are never much broader than this
_STRETCH = 3.0  # the nodes are even over about this many widths, which hold a bell curve
_REACH = 9.0  # stretched to 30 widths each way, enough for tails that are only exponential
_STENCIL = np.array([-1.0, 0.0, 1.0])


def find_peak(log_density: LogDensity, start: Array) -> tuple[Array, Array]:
    """Roughly where each density peaks and how wide it is, by Newton steps on finite differences."""
    centre, width = np.asarray(start, dtype=float), np.full(np.shape(start), 0.5)
    for _ in range(100):
        left, middle, right = np.moveaxis(log_density(centre[..., None] + width[..., None] * _STENCIL), -1, 0)
        bend = np.maximum(2 * middle - left - right, (width / WIDEST) ** 2)
        step = np.clip(width * (right - left) / (2 * bend), -3, 3)
        previous, width = width, width / np.sqrt(bend)
        centre = centre + step
        if np.all((np.abs(step) < width) & (width > previous / 4) & (width < previous * 4)):
            break
    return centre, width


def nodes(centre: Array, width: Array, spacing: float, reach: float = _REACH) -> tuple[Array, Array]:
    """Points and log weights of a trapezoid rule that spreads out away from the peak."""
    even = np.arange(-reach, reach + spacing / 2, spacing) / _STRETCH
    points = centre[..., None] + width[..., None] * (_STRETCH * np.sinh(even))
    return points, np.log(width[..., None] * (spacing * np.cosh(even)))


def log_integral(log_density: LogDensity, start: Array) -> Array:
    """log ∫ exp(log_density), to about eight digits. The rule is refined until every other node gives four."""
    centre, width = find_peak(log_density, start)
    spacing, reach = 0.5, _REACH
    logs = _weighted(log_density, *nodes(centre, width, spacing, reach))
    while reach < 3 * _REACH and np.max(logs[..., [0, -1]] - log_sum(logs, -1)[..., None]) > -18:
        reach += _STRETCH
        logs = _weighted(log_density, *nodes(centre, width, spacing, reach))
    result, coarser = log_sum(logs, -1), log_sum(logs[..., ::2], -1) + np.log(2)
    while spacing > 0.05 and np.max(np.abs(result - coarser)) > 3e-4:
        between = log_sum(_weighted(log_density, *nodes(centre, width, spacing, reach - spacing / 2)), -1)
        result, coarser, spacing = np.logaddexp(result, between) - np.log(2), result, spacing / 2
    return np.asarray(result)


def _weighted(log_density: LogDensity, points: Array, log_weights: Array) -> Array:
    return np.asarray(log_density(points) + log_weights)
