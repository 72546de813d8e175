"""The profile of a density: for each value of one coordinate, the peak over all the others.

The shape at the mode says nothing of a ridge that curves, or that rises again to a second peak. Following the profile
finds both, and gives a proposal that runs along it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from unseen.numerics.arrays import Array
from unseen.sampling.density import Density
from unseen.sampling.draws import MINOR
from unseen.sampling.mode import Mode, Peaks, climb
from unseen.sampling.proposals import StudentT
from unseen.sampling.weights import normalise, resample

_WIDE = 0.4  # a peak this wide has room to curve
_PROBES = np.array([-1.2, -2.5, -5])  # downhill along the axis, where ridges run on
_MATTERS = 9  # the depth below the peak, in log density, down to which a far point holds noticeable mass
_DEEPEST = 14  # and the depth down to which a ridge, once it matters, is followed
_NEAR = 8  # widths from the mode; knots further out cost more, and are climbed only beside a high one
_LONGEST_STEP = 0.45  # between knots near the mode; a ridge is all but straight over this much of a unit prior
# In few dimensions a call costs more than its points, so several knots are climbed on each side of a high one.
_FEW_DIMENSIONS, _STRIDE = 3, 4
_CELLS = 8  # between two knots


@dataclass(frozen=True)
class Profile:
    """The search for the profile along one axis.

    `posterior_share` is the mode's share of the final answer; with less, only a higher ridge matters.
    """

    density: Density
    mode: Mode
    axis: int
    posterior_share: float = 1
    same_curvature: bool = False
    """Take the curvature across the ridge to be that at the mode, where Hessians are too costly."""

    def has_mass_far_from_mode(self) -> bool:
        """Whether the ridge holds mass that a bell curve at the mode would miss."""
        wide = self._width > _WIDE and self.posterior_share >= MINOR
        return wide or bool(np.any(self._probes.heights > self.mode.log_density - self._depth))

    def peaks(self) -> Peaks:
        """Peaks at knots that reach as far as there is mass."""
        offsets = _knots(self._width)
        near = np.abs(offsets) < _NEAR * self._width
        parts = [self._follow(offsets[near], _DEEPEST), self._unclimbed(offsets[~near])]
        parts += [self._probes] if self._width <= _WIDE else []
        points, heights, covariances = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(points[:, self.axis])
        return self._walk(Peaks(points[order], heights[order], covariances[order]))

    @property
    def _width(self) -> float:
        return float(np.sqrt(self.mode.covariance[self.axis, self.axis]))

    @property
    def _depth(self) -> float:
        return float(_MATTERS + np.log(self.posterior_share))

    @cached_property
    def _across(self) -> Array:
        """The covariance at the mode, given this coordinate."""
        pull = self.mode.covariance[self.axis]
        return np.asarray(self.mode.covariance - np.outer(pull, pull) / pull[self.axis])

    @cached_property
    def _probes(self) -> Peaks:
        """The nearest is in reach of a proposal's wide parts too, and so is spared where it is costly."""
        nearest = -5 * self._width
        offsets = _PROBES[nearest > _PROBES]
        return self._follow(
            offsets if self.same_curvature and offsets.size else np.append(offsets, nearest), self._depth
        )

    def _unclimbed(self, offsets: Array) -> Peaks:
        """A start at each offset. The other coordinates follow this one as they do at the mode, but level off."""
        pull = self.mode.covariance[self.axis]
        starts = self.mode.point + np.outer(np.tanh(offsets), pull / pull[self.axis])
        starts[:, self.axis] = self.mode.point[self.axis] + offsets
        return Peaks(starts, np.full(len(starts), -np.inf), np.zeros((len(starts), len(pull) - 1, len(pull) - 1)))

    def _follow(self, offsets: Array, depth: float) -> Peaks:
        """The peak at each offset from the mode; its height is −inf if it looks to be over `depth` below the mode."""
        peaks, floor = self._unclimbed(offsets), self.mode.log_density - depth
        # Most starts are hopeless, and the curvature at the mode tells which at a fraction of the cost of a climb.
        heights, gradients = self.density.with_gradient(peaks.points)
        hopeful = heights + 1.5 * np.vecdot(gradients @ self._across, gradients) > floor
        self._climb(peaks, hopeful, peaks.points[hopeful], floor)
        return peaks

    def _walk(self, peaks: Peaks) -> Peaks:
        """Go on from each high knot to its neighbours, which follows a bend too. Keep the knots that were reached."""
        walked, floor = np.zeros(len(peaks.points), dtype=bool), self.mode.log_density - _DEEPEST
        reach = 1 if self.same_curvature or self.mode.point.size > _FEW_DIMENSIONS else _STRIDE
        steps = np.outer(np.arange(1, reach + 1), [-1, 1]).reshape(-1, 1)
        while True:
            high = np.flatnonzero(peaks.heights > floor)
            knots, nearest = np.unique((high + steps).clip(0, len(walked) - 1), return_index=True)
            sources = high[nearest % len(high)]
            new = ~walked[knots] & (peaks.heights[knots] <= floor)
            if not (new & (np.abs(knots - sources) == 1)).any():
                return Peaks(*(part[np.isfinite(peaks.heights)] for part in peaks))
            sources, knots = sources[new], knots[new]
            starts, walked[knots] = peaks.points[sources], True
            starts[:, self.axis] = peaks.points[knots, self.axis]
            self._climb(peaks, knots, starts)

    def _climb(self, peaks: Peaks, knots: Array, starts: Array, floor: float = -np.inf) -> None:
        options: dict[str, Any] = {"tolerance": 0.05}
        if self.same_curvature:  # such steps close in slowly, and a rough peak serves a proposal
            across = np.delete(np.delete(self._across, self.axis, 0), self.axis, 1)
            options = {"tolerance": 0.3, "most_steps": 5, "covariance": across}
        climbed = climb(self.density, starts, held=[self.axis], floor=floor, **options)
        for part, found in zip(peaks, climbed, strict=True):
            part[knots] = found


def _knots(width: float) -> Array:
    """Offsets from the mode, which lie close together near it."""
    step, reaches = min(1.3 * width, _LONGEST_STEP), [0.0]
    while reaches[-1] < 40:
        reaches.append(reaches[-1] + step)
        step = min(1.35 * step, max(_LONGEST_STEP, reaches[-1] / 8))
    return np.unique([reaches, np.negative(reaches)])


class RidgeProposal:
    """A proposal: one coordinate by the mass under each knot, and the others from a Student-t at the peak there."""

    def __init__(self, peaks: Peaks, axis: int, ridges: Sequence[int]) -> None:
        self._axis, self._knots = axis, peaks.points[:, axis]
        self._centres = np.delete(peaks.points, axis, axis=1)
        size, wide = self._centres.shape[1], [other - (other > axis) for other in ridges if other != axis]
        # With the other ridges first, a score for one of them moves the remaining coordinates along with it.
        order = np.array([*wide, *(other for other in range(size) if other not in wide)])
        self._roots = np.linalg.cholesky(peaks.covariances[:, order[:, None], order])[:, np.argsort(order)]
        self._scores = StudentT(np.zeros(size), 1.1 * np.eye(size), 4 + 2 * size, range(len(wide)), 0.1)
        self._log_volumes = np.linalg.slogdet(self._roots)[1]
        places = np.arange(_CELLS * (len(self._knots) - 1) + 1) / _CELLS
        self._edges = np.interp(places, np.arange(len(self._knots)), self._knots)
        log_masses = peaks.heights + self._log_volumes
        # Flattened a little, so that the tails get more than their share of draws.
        heights = 0.75 * np.interp((self._edges[1:] + self._edges[:-1]) / 2, self._knots, log_masses)
        self._masses = normalise(heights + np.log(np.diff(self._edges)))

    def draw(self, size: int, rng: np.random.Generator) -> Array:
        cells = resample(self._masses, size, rng)
        along = rng.uniform(self._edges[cells], self._edges[cells + 1])
        scores = self._scores.draw(size, rng).T.take(rng.permutation(size), axis=1)
        across = _by_knot(self._roots, self._nearest(cells), scores) + self._centre(along)
        return np.vstack([across[: self._axis], along, across[self._axis :]]).T

    def log_density(self, points: Array) -> Array:
        cells = np.searchsorted(self._edges, points[:, self._axis], side="right") - 1
        inside = np.flatnonzero((cells >= 0) & (cells < len(self._masses)))
        inside = inside[np.argsort(cells[inside], kind="stable")]
        cells, coordinates, heights = cells[inside], points.T.take(inside, axis=1), np.full(len(points), -np.inf)
        across = np.delete(coordinates, self._axis, axis=0) - self._centre(coordinates[self._axis])
        scores = _by_knot(np.linalg.inv(self._roots), knots := self._nearest(cells), across)
        heights[inside] = np.log(np.maximum(self._masses / np.diff(self._edges), 1e-300))[cells]
        heights[inside] += self._scores.log_density(scores.T) - self._log_volumes[knots]
        return heights

    def _nearest(self, cells: Array) -> Array:
        return np.asarray((cells + _CELLS // 2) // _CELLS)

    def _centre(self, along: Array) -> Array:
        return np.array([np.interp(along, self._knots, column) for column in self._centres.T])


def _by_knot(matrices: Array, knots: Array, columns: Array) -> Array:
    """Each column times its knot's matrix. The columns are in the order of their knots."""
    ends = np.searchsorted(knots, np.arange(len(matrices) + 1)).tolist()
    return np.hstack(
        [matrix @ columns[:, start:stop] for matrix, (start, stop) in zip(matrices, pairwise(ends), strict=True)]
    )
