"""The joint posterior of the total and a rate or a continuous unknown, as heat maps."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from unseen.core.distribution import Distribution
from unseen.core.heat import HeatMap
from unseen.core.tabulated import Tabulated
from unseen.exact.cloud import Cloud
from unseen.exact.protocols import TOTAL
from unseen.exact.rates import Rate
from unseen.exact.solution import Solution
from unseen.numerics.arrays import Array
from unseen.numerics.search import spaced

_CELLS = 60  # along each axis; the eye resolves no more
_IN_VIEW = np.array([0.002, 0.5, 0.995])
_SKEWED = 4  # a top of this many medians would squeeze the bulk into a corner of a linear axis
_WIDEST = 1000  # in medians; a heavy tail is cut there


def total_against_rate(parts: Sequence[tuple[float, Solution]], total: Distribution, name: str, rate: Rate) -> HeatMap:
    """`parts` are the models that are averaged, with their weights."""
    edges, logarithmic = _total_edges(total)
    heights = _even_edges(*rate.quantiles([0.002, 0.998]), floor=0, ceiling=1)
    mass = np.zeros((len(edges) - 1, _CELLS))
    for weight, part in parts:
        own = part.marginal(TOTAL)
        for column, (share, (left, right)) in enumerate(zip(np.diff(own.cdf(edges)), pairwise(edges), strict=True)):
            if weight * share > 1e-5:
                values = spaced(max(left + 0.5, own.ends[0]), min(right - 0.5, own.ends[1]), 8)
                if given := part.rates_given(Tabulated(values, own.log_mass(values))).get(name):
                    mass[column] += weight * share * np.diff(given.cdf(heights))
    return _heat_map(name.capitalize(), edges, heights, mass, logarithmic)


def total_against_unknown(cloud: Cloud, total: Distribution, name: str) -> HeatMap:
    edges, logarithmic = _total_edges(total)
    heights = _even_edges(
        *cloud.marginal(name).interval(0.996), floor=cloud.values[name].min(), ceiling=cloud.values[name].max()
    )
    mass = np.histogram2d(cloud.values[TOTAL], cloud.values[name], [edges, heights], weights=cloud.masses)[0]
    # A column may hold a point more or fewer than its due, so each gets its exact mass.
    held = np.histogram(cloud.values[TOTAL], edges, weights=cloud.masses)[0]
    mass *= (np.diff(total.cdf(edges)) / np.maximum(held, 1e-300))[:, None]
    return _heat_map(name, edges, heights, mass, logarithmic)


def _total_edges(total: Distribution) -> tuple[Array, bool]:
    """Edges halfway between whole numbers, and whether they grow geometrically."""
    low, middle, high = np.minimum(total.quantiles(_IN_VIEW), 1e15)
    high = min(high, _WIDEST * (middle + 1))
    if low > 0 and high > _SKEWED * middle and high - low > _CELLS:
        return np.unique(np.geomspace(low, high + 1, _CELLS + 1).round()) - 0.5, True
    step = np.ceil((high - low + 1) / _CELLS)
    return low - 0.5 + step * np.arange(np.ceil((high - low + 1) / step) + 1), False


def _even_edges(low: float, high: float, *, floor: float, ceiling: float) -> Array:
    margin = (high - low) / 20
    return np.linspace(max(low - margin, floor), min(high + margin, ceiling), _CELLS + 1)


def _heat_map(name: str, edges: Array, heights: Array, mass: Array, logarithmic: bool) -> HeatMap:
    widths = np.diff(np.log(edges) if logarithmic else edges)  # rounding to whole numbers made them uneven
    evened = mass * (widths.mean() / widths)[:, None]
    return HeatMap("Total", name, edges, heights, evened, "log" if logarithmic else "linear")
