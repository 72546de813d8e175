"""The crest of a ridge: for each value of one coordinate, the peak over all the others.

The shape at the mode says nothing of a ridge that curves, or that rises again to a second peak. Following the crest
finds both, and gives a proposal that runs along it.
"""

from collections.abc import Sequence

import numpy as np

from unseen.numerics.arrays import Array
from unseen.sampling.density import Density
from unseen.sampling.mode import Mode, Peaks, climb
from unseen.sampling.proposals import Mixture, StudentT
from unseen.sampling.weights import normalise, resample

_WIDE = 0.4  # a peak this wide has room to curve
_SOUNDINGS = np.array([-1.2, -2.5, -5])  # downhill along the axis, where ridges run on
_MATTERS = 9  # the depth below the peak, in log density, down to which a far point holds noticeable mass
_DEEPEST = 14
_NEAR = 8  # widths from the mode; knots further out cost more, and are climbed only beside a high one
_LONGEST_STEP = 0.45
_CELLS = 8  # between two knots


def trace(density: Density, mode: Mode, axis: int, stake: float = 1, *, regardless: bool = False) -> Peaks | None:
    """Peaks at knots as far along this axis as there is mass, or None if a bell curve at the mode would miss none.

    `stake` is the share of the final answer that the mode accounts for; with less, only a higher ridge matters.
    """
    width, depth = np.sqrt(mode.covariance[axis, axis]), _MATTERS + np.log(stake)
    parts = []
    if width <= _WIDE:
        parts.append(_follow(density, mode, axis, np.append(_SOUNDINGS[-_SOUNDINGS > 5 * width], -5 * width), depth))
        if not regardless and np.all(parts[0].heights <= mode.log_density - depth):
            return None
    offsets = _knots(width)
    near = np.abs(offsets) < _NEAR * width
    parts += [_follow(density, mode, axis, offsets[near], _DEEPEST), _unclimbed(mode, axis, offsets[~near])]
    points, heights, covariances = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(points[:, axis])
    return _walk(density, Peaks(points[order], heights[order], covariances[order]), axis, mode.log_density - _DEEPEST)


def _knots(width: float) -> Array:
    """Offsets from the mode, which lie close together near it."""
    step, reaches = min(1.3 * width, _LONGEST_STEP), [0.0]
    while reaches[-1] < 40:
        reaches.append(reaches[-1] + step)
        step = min(1.35 * step, max(_LONGEST_STEP, reaches[-1] / 8))
    return np.unique([reaches, np.negative(reaches)])


def _walk(density: Density, peaks: Peaks, axis: int, floor: float) -> Peaks:
    """Go on from each knot above the floor to its neighbours, and keep the knots that were reached."""
    walked = np.zeros(len(peaks.points), dtype=bool)
    while True:
        high = np.flatnonzero(peaks.heights > floor)
        sources, knots = np.tile(high, 2), np.append(high - 1, high + 1).clip(0, len(walked) - 1)
        new = ~walked[knots] & (peaks.heights[knots] <= floor)
        if not new.any():
            return Peaks(*(part[np.isfinite(peaks.heights)] for part in peaks))
        sources, knots = sources[new], knots[new]
        starts, walked[knots] = peaks.points[sources], True
        starts[:, axis] = peaks.points[knots, axis]
        for part, found in zip(peaks, climb(density, starts, held=axis, tolerance=0.05), strict=True):
            part[knots] = found


def _unclimbed(mode: Mode, axis: int, offsets: Array) -> Peaks:
    """A start at each offset. The other coordinates follow this one as they do at the mode, but level off."""
    pull = mode.covariance[axis]
    starts = mode.point + np.outer(np.tanh(offsets), pull / pull[axis])
    starts[:, axis] = mode.point[axis] + offsets
    return Peaks(starts, np.full(len(starts), -np.inf), np.zeros((len(starts), len(pull) - 1, len(pull) - 1)))


def _follow(density: Density, mode: Mode, axis: int, offsets: Array, depth: float) -> Peaks:
    """The peak at each offset from the mode; its height is −inf if it looks to be over `depth` below the mode."""
    peaks, pull = _unclimbed(mode, axis, offsets), mode.covariance[axis]
    # Most starts are hopeless, and the curvature at the mode tells which at a fraction of the cost of a climb.
    across = mode.covariance - np.outer(pull, pull) / pull[axis]
    heights, gradients = density.with_gradient(peaks.points)
    hopeful = heights + 1.5 * np.vecdot(gradients @ across, gradients) > mode.log_density - depth
    climbed = climb(density, peaks.points[hopeful], held=axis, tolerance=0.05, floor=mode.log_density - depth)
    for part, found in zip(peaks, climbed, strict=True):
        part[hopeful] = found
    return peaks


class Crest:
    """A proposal: one coordinate by the mass under each knot, and the others from a Student-t on the crest there."""

    def __init__(self, peaks: Peaks, axis: int, scouted: Sequence[int]) -> None:
        self._axis, self._knots = axis, peaks.points[:, axis]
        self._centres = np.delete(peaks.points, axis, axis=1)
        size = self._centres.shape[1]
        sections = [
            Mixture((StudentT(np.zeros(size), 1.1 * each, 4 + 2 * size),), np.ones(1)) for each in peaks.covariances
        ]
        others = [other - (other > axis) for other in scouted if other != axis]
        self._sections = [each.with_scouts(others, 0.1) for each in sections] if others else sections
        places = np.arange(_CELLS * (len(self._knots) - 1) + 1) / _CELLS
        self._edges = np.interp(places, np.arange(len(self._knots)), self._knots)
        log_masses = peaks.heights + np.linalg.slogdet(peaks.covariances)[1] / 2
        # Flattened a little, so that the tails get more than their share of draws.
        heights = 0.75 * np.interp((self._edges[1:] + self._edges[:-1]) / 2, self._knots, log_masses)
        self._masses = normalise(heights + np.log(np.diff(self._edges)))

    def draw(self, size: int, rng: np.random.Generator) -> Array:
        cells = resample(self._masses, size, rng)
        along = rng.uniform(self._edges[cells], self._edges[cells + 1])
        knots, counts = np.unique(self._nearest(cells), return_counts=True)
        across = np.vstack(
            [rng.permutation(self._sections[k].draw(n, rng)) for k, n in zip(knots, counts, strict=True)]
        )
        return np.asarray(np.insert(across + self._centre(along), self._axis, along, axis=1))

    def log_density(self, points: Array) -> Array:
        along = points[:, self._axis]
        across = np.delete(points, self._axis, axis=1) - self._centre(along)
        cells = np.searchsorted(self._edges, along, side="right") - 1
        inside = (cells >= 0) & (cells < len(self._masses))
        heights, knots = np.full(len(points), -np.inf), self._nearest(cells)
        heights[inside] = np.log(np.maximum(self._masses / np.diff(self._edges), 1e-300))[cells[inside]]
        for knot in np.unique(knots[inside]):
            here = inside & (knots == knot)
            heights[here] += self._sections[knot].log_density(across[here])
        return heights

    def _nearest(self, cells: Array) -> Array:
        return np.asarray((cells + _CELLS // 2) // _CELLS)

    def _centre(self, along: Array) -> Array:
        return np.column_stack([np.interp(along, self._knots, column) for column in self._centres.T])
