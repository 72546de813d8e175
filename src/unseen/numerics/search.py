"""Searches over whole numbers, in ranges too wide to list."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from unseen.numerics.arrays import Array

Range = tuple[float, float]  # both ends included


def size(box: Sequence[Range]) -> float:
    """The number of cells in a box."""
    return math.prod(max(float(high - low + 1), 0.0) for low, high in box)


def spaced(low: float, high: float, count: int) -> Array:
    """Every whole number from low to high, or `count` of them evenly spread if there are more."""
    if high - low < count:
        return np.arange(low, high + 1, dtype=float)
    return np.unique(np.round(np.linspace(float(low), float(high), count)))


def first_true(holds: Callable[[Array], Array], low: Array, high: Array) -> Array:
    """Per row, the smallest whole number in low..high where a monotone condition holds; `high` if it never does."""
    fan = max(2, 256 // len(low))  # few rows afford many probes per call
    fractions = np.arange(1, fan) / fan
    rows = np.arange(len(low))
    below = low - 1
    while np.any(high - below > np.maximum(1, high * 2**-51)):
        probes = np.ceil(below[:, None] + (high - below)[:, None] * fractions)
        failures = np.sum(~holds(probes) & (probes < high[:, None]), axis=1)
        ladder = np.column_stack([below, probes, high])
        below, high = ladder[rows, failures], ladder[rows, failures + 1]
    return high


def highest(function: Callable[..., Array], box: Sequence[Range], cells: int) -> tuple[list[Array], float]:
    """Where a function of whole numbers peaks in a box, ties included, and its value there.

    A box with more than `cells` cells is searched on ever finer grids around the best point so far.
    """
    side = max(8, int(cells ** (1 / len(box))))
    while True:
        whole = size(box) <= cells
        axes = [spaced(low, high, cells if whole else side) for low, high in box]
        values = function(*np.ix_(*axes))
        top = float(values.max())
        ties = np.nonzero(values >= top - 2e-13 - 4e-16 * abs(top))
        closer = [
            (axis[max(int(at.min()) - 2, 0)], axis[min(int(at.max()) + 2, len(axis) - 1)])
            for axis, at in zip(axes, ties, strict=True)
        ]
        if whole or closer == list(box):
            return [axis[at] for axis, at in zip(axes, ties, strict=True)], top
        box = closer
