"""The sum of independent distributions, whatever their width or tail."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from unseen.core.distribution import Distribution
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import log

_LOWER_TAIL = 1e-12  # dropped from each part and each partial sum; well above the rounding error of an FFT
_UPPER_TAIL = 1e-10  # larger, since following a heavy tail costs a convolution for each factor of five
_COARSENING = 5  # odd, so that every cell has a whole number at its middle
_KNOT_RATIO = 1 + 1 / 128  # straight lines between knots this close follow a bell curve to four digits
_FARTHEST = 1e290  # sums of such values still fit in a float
# Cells in one convolution. A few parts afford many; a thousand parts must still add up in about a second.
_FEWEST_CELLS, _MOST_CELLS, _CELL_BUDGET = 2**10, 2**14, 2**20


def sum_of(parts: Sequence[Distribution]) -> Distribution:
    """The distribution of the sum of independent whole numbers, with no sampling.

    Parameters
    ----------
    parts
        One or more distributions.

    Returns
    -------
    Distribution
        Its mean and standard deviation are exact. So are its probabilities, to 1e-9, while the sum spreads over less
        than a thousand values (16,000 for up to 64 parts). Beyond that they have about three digits.

    Examples
    --------
    >>> import unseen
    >>> sum_of([unseen.estimate(prior="poisson(30)"), unseen.estimate(prior="poisson(70)")]).interval()
    (81, 120)
    """
    if len(parts) == 1:
        return parts[0]
    cells = min(max(_CELL_BUDGET // 2 ** math.ceil(math.log2(len(parts))), _FEWEST_CELLS), _MOST_CELLS)
    lows, highs = zip(*(part.ends for part in parts), strict=True)
    mean, std = sum(part.mean() for part in parts), math.hypot(*(part.std() for part in parts))
    return SumOfParts(_added(parts, cells), (sum(lows), sum(highs)), mean, std)


@dataclass(frozen=True)
class _Survival:
    """The chance of exceeding `start` + each offset, with straight lines between. The first offset is 0."""

    start: float
    offsets: Array
    chances: Array

    @classmethod
    def of(cls, part: Distribution, cells: int) -> Self:
        start, end = np.minimum(part.quantiles(np.array([_LOWER_TAIL, 1 - _UPPER_TAIL])), _FARTHEST)
        offsets = np.arange(min(end - start + 1, cells))
        if end - start >= cells:
            count = math.ceil(math.log((end - start) / cells, _KNOT_RATIO)) + 2
            offsets = np.unique(np.append(offsets, np.geomspace(cells, end - start, count).round()))
        return cls(start, offsets, part.sf(start + offsets))

    def at(self, offsets: Array) -> Array:
        return np.asarray(np.interp(offsets, self.offsets, self.chances, left=1, right=0))

    def masses(self, step: float, cells: int) -> Array:
        """The mass at each multiple of `step`. Values between share theirs out so as to keep the mean."""
        offsets, chances = np.append(self.offsets, self.offsets[-1] + 1), np.append(self.chances, 0)
        areas = np.append(0, np.cumsum(np.diff(offsets) * (chances[1:] + chances[:-1]) / 2))
        edges = np.minimum(step * np.arange(cells + 1), offsets[-1])
        knots, heights = np.searchsorted(offsets, edges, side="right") - 1, np.interp(edges, offsets, chances)
        # Σ P(X > x) over the whole numbers below each edge: the area, less the trapezoid rule's end correction.
        sums = areas[knots] + (edges - offsets[knots]) * (chances[knots] + heights) / 2 - heights / 2
        return np.asarray(-np.diff(np.diff(sums) / step, prepend=1))

    def plus(self, other: Self, cells: int) -> Self:
        """A sum up to x needs its parts only up to x, so each coarser convolution carries on where the last ended."""
        width = self.offsets[-1] + other.offsets[-1] + 1
        cells = min(cells, 2 ** math.ceil(math.log2(width)))
        step = 1.0
        offsets: list[Array] = []
        chances: list[Array] = []
        while not offsets or offsets[-1][-1] < width - 1:
            first, second = (np.fft.rfft(each.masses(step, cells), 2 * cells) for each in (self, other))
            new = slice(cells // _COARSENING + 1 if offsets else 0, cells)
            offsets.append((step * np.arange(cells) + (step - 1) / 2)[new])
            chances.append(1 - np.cumsum(np.fft.irfft(first * second, 2 * cells))[new])
            step *= _COARSENING
        knots, falling = np.concatenate(offsets), np.minimum.accumulate(np.concatenate(chances).clip(0, 1))
        low, high = np.searchsorted(-falling, [_LOWER_TAIL - 1, -_UPPER_TAIL])
        kept = slice(max(low - 1, 0), high + 1)
        shift = knots[kept.start]
        return type(self)(self.start + other.start + shift, knots[kept] - shift, falling[kept])


def _added(parts: Sequence[Distribution], cells: int) -> _Survival:
    """Halves are added to halves, so that each part is rounded only a few times."""
    if len(parts) == 1:
        return _Survival.of(parts[0], cells)
    half = len(parts) // 2
    return _added(parts[:half], cells).plus(_added(parts[half:], cells), cells)


class SumOfParts(Distribution):
    """What `sum_of` returns."""

    def __init__(self, survival: _Survival, ends: tuple[float, float], mean: float, std: float) -> None:
        self._survival, self._ends, self._mean, self._std = survival, ends, mean, std

    @property
    def ends(self) -> tuple[float, float]:
        return self._ends

    def mean(self) -> float:
        return self._mean

    def std(self) -> float:
        return self._std

    def mode(self) -> int:
        offsets = self._survival.offsets
        return int(self._survival.start + offsets[np.argmax(self._masses())])

    def log_mass(self, values: Array) -> Array:
        offsets = values - self._survival.start
        masses = np.append(self._masses(), 0)[np.searchsorted(self._survival.offsets, offsets)]
        return log(np.where(offsets < 0, 0, masses))

    def mass_up_to(self, values: Array) -> Array:
        return 1 - self.mass_above(values)

    def mass_above(self, values: Array) -> Array:
        return self._survival.at(values - self._survival.start)

    def quantiles(self, levels: Array) -> Array:
        offsets, chances = self._survival.offsets, self._survival.chances
        at = np.minimum(np.searchsorted(1 - chances, levels), len(offsets) - 1)
        spare = np.maximum(1 - chances[at] - levels, 0) / np.maximum(self._masses()[at], 1e-300)
        return np.asarray(self._survival.start + np.maximum(offsets[at] - np.floor(spare), 0))

    def _masses(self) -> Array:
        """The mass of each value after one knot, up to the next."""
        return -np.diff(self._survival.chances, prepend=1) / np.diff(self._survival.offsets, prepend=-1)
