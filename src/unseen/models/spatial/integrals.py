"""The two integrals over home centres: the chance of an animal's captures, and the number expected to be caught.

Both are sums over evenly spaced nodes, which converge very fast for such smooth functions. The nodes are spaced in
units of σ and go as far as the integrand does, so there is no mask or buffer to choose.
"""

from typing import NamedTuple

import numpy as np

from unseen.models.spatial.ground import Ground
from unseen.models.spatial.hazards import Band, Hazards, Point, PointSlopes
from unseen.models.spatial.histories import Cohort
from unseen.models.spatial.lattices import ChosenNodes, Lattices, alike
from unseen.models.spatial.traps import REACH, TrapArray
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import chance_of_any

_CLOSEST_SPACING = 0.7  # in σ
_CENTRE_SPACING = 1.35  # in standard deviations of a bell curve, whose sum is then right to four digits or more
_DEPTH = 9.0  # nodes whose log integrand is this far below its peak are left out
_RATE_RANGE = np.array([0.2, 1, 3], dtype=np.float32)  # around the crude λ₀: the nodes suit any of these
_FURTHEST_SHIFT = 2.5  # in σ: how far from its captures the traps that missed an animal can push its centre
_NODES_AT_ONCE = 2500
_SMALL_HAZARD = 1.5  # below this, four terms of a series give six digits


class Catch:
    """The expected number of animals caught at least once: ∫ D (1 − exp(−hazard))."""

    def __init__(self, grid: TrapArray, ground: Ground, band: Band, peak_hazard: float) -> None:
        self._parts, survey = [], grid.tally(grid.kinds[0])
        # The ground on which capture is all but certain has a sharp edge, which needs closer nodes.
        spacing = min(max(1 - np.log(2 * peak_hazard) / 10, _CLOSEST_SPACING), ground.widest_spacing)
        for tiles, hazards in grid.tiles(band.greatest, spacing * band.least):
            chosen = (hazards > np.exp(-_DEPTH) * grid.effort.mean()) & ground.cover(tiles)
            for some in alike(chosen.sum(axis=(1, 2)), _NODES_AT_ONCE):
                nodes, tallies = ChosenNodes(tiles[some], chosen[some]), np.tile(survey, (len(some), 1, 1))
                self._parts.append((Hazards(grid, band, nodes, tallies), ground.areas(nodes)))

    def expected(self, point: Point, into: PointSlopes | None = None) -> Array:
        """By draw. The slopes of minus that number are added `into` any that are given."""
        total = np.zeros(len(point.log_scale))
        for hazards, areas in self._parts:
            caught = chance_of_any(hazards.at(point)[:, 0])
            by_kind = areas.by_kind(point.density, caught)
            total += by_kind.sum(axis=0)
            if into:
                into.density[areas.kinds] -= by_kind
                hazards.add_slopes(point, areas.at_nodes(point.density, caught - 1)[:, None], into)
        return total


class Integrand(NamedTuple):
    """Animals × draws of the log integral, with the workings that its slopes need."""

    log_integrals: Array
    chances: Array
    """Animals × nodes × draws, in proportion."""
    sums: Array
    """The integrals, in the same proportion."""
    at_captures: Array


class HomeCentres:
    """∫ D · P(its captures | centre), for each animal of a cohort.

    With counts, that chance is Π h · exp(−Σ h), with the product over its captures and the sum over the survey. The
    other detectors record less, which multiplies it by (eᵘ − 1)/u for each capture. For a proximity detector u is that
    trap's hazard, and for live traps it is that of all the traps on that occasion.
    """

    def __init__(self, cohort: Cohort, ground: Ground, band: Band, rate: float) -> None:
        self.animals, self._cohort, grid = cohort.animals, cohort, cohort.grid
        nodes = _nodes(cohort, ground, band, rate)
        self.places, self._areas = nodes.places, ground.areas(nodes)
        self._hazards = Hazards(grid, band, nodes, cohort.tallies)
        away = np.square(self.places - cohort.means[:, None]).sum(axis=2)
        self._squares = (cohort.counts[:, None] * away).astype(np.float32)[..., None]
        to_traps = np.square(self.places[:, None] - grid.traps[cohort.traps, None]).sum(axis=3)
        self._trap_squares = to_traps.astype(np.float32)[..., None]

    def given(self, point: Point) -> Integrand:
        cohort, hazards = self._cohort, self._hazards.at(point)
        logs, at_captures = self._squares * point.fall, hazards[:, 1:]
        logs -= hazards[:, 0]
        if cohort.grid.detector == "proximity":
            at_captures = self._trap_squares * point.fall
            np.exp(at_captures, out=at_captures)
            at_captures *= (cohort.used[..., None] * point.rates[cohort.rows])[:, :, None]
        if at_captures.size:
            logs += _log_excess(at_captures, cohort.repeats)
        peaks = logs.max(axis=1)
        logs -= peaks[:, None]
        chances = np.exp(logs, out=logs)
        sums = self._areas.animals(point.density, chances)
        return Integrand(cohort.log_constants(point) + peaks + np.log(sums), chances, sums, at_captures)

    def weights(self, point: Point, given: Integrand, shares: Array) -> Array:
        """Animals × nodes × draws: the chance that a centre lies at each of the `places`, times the animal's share."""
        return self._areas.at_nodes(point.density, _shared(given, shares))

    def add_slopes(self, point: Point, given: Integrand, shares: Array, into: PointSlopes) -> None:
        """Add those of the log integrals, times animals × draws of `shares`."""
        cohort, weights = self._cohort, self.weights(point, given, shares)
        into.density[self._areas.kinds] += self._areas.by_kind(point.density, _shared(given, shares))
        into.rates[cohort.caught_rows] += cohort.by_row.T @ shares
        by_fall = cohort.scatters @ shares + (self._squares * weights).sum(axis=(0, 1))
        by_hazards = -weights[:, None]
        if given.at_captures.size:
            by_captures = _excess_slope(given.at_captures) * weights[:, None] * cohort.repeats[..., None, None]
            if cohort.grid.detector == "multi":
                by_hazards = np.concatenate([by_hazards, by_captures], axis=1)
            else:
                by_captures *= given.at_captures
                np.add.at(into.rates, cohort.rows, by_captures.sum(axis=2))
                by_fall += (self._trap_squares * by_captures).sum(axis=(0, 1, 2))
        into.scale[:] -= 2 * point.fall * by_fall
        self._hazards.add_slopes(point, by_hazards, into)


def _shared(given: Integrand, shares: Array) -> Array:
    return np.asarray(given.chances * np.where(shares > 0, shares / given.sums, 0)[:, None])


def _nodes(cohort: Cohort, ground: Ground, band: Band, rate: float) -> ChosenNodes:
    """Where each animal's centre may be. Its n captures put it within about σ/√n of their mean."""
    traps, counts, exposure = cohort.grid.traps, cohort.counts, rate * cohort.efforts
    # The traps that missed it sharpen the integrand too, though only with the log of their hazard.
    at_mean = np.vecdot(exposure, np.exp(np.maximum(-cohort.squares_to_traps / (2 * band.greatest**2), -50)))
    spacings = _CENTRE_SPACING * ground.fineness * band.least / np.sqrt(counts + 1.3 * np.log1p(at_mean))
    side = 2 * int((band.greatest * (np.sqrt(2 * _DEPTH / counts) + _FURTHEST_SHIFT) / spacings).max()) + 1
    lattices = Lattices.around(cohort.means, spacings, (side, side))
    near, real = lattices.near(traps, REACH * band.greatest)
    missed = lattices.summed(traps[near], np.take_along_axis(exposure, near, 1) * real, band.greatest)
    bell = -counts[:, None] / 2 * np.square((lattices.xs - cohort.means[:, :1]) / band.greatest)
    logs = np.where(ground.cover(lattices), bell[:, :, None] + bell[:, None], -np.inf)
    logs = logs - np.multiply.outer(_RATE_RANGE, missed)
    return ChosenNodes(lattices, (logs >= logs.max(axis=(2, 3), keepdims=True) - _DEPTH).any(axis=0))


def _log_excess(hazards: Array, repeats: Array) -> Array:
    """Σ repeats · log((eᵘ − 1)/u), over the second axis."""
    if hazards.max() < _SMALL_HAZARD:
        squares = np.square(hazards)
        logs = squares / 181440
        for coefficient, factor in ((-1 / 2880, squares), (1 / 24, hazards), (1 / 2, hazards)):
            logs += coefficient
            logs *= factor
    else:
        floored = hazards.clip(1e-30)
        logs = chance_of_any(floored)
        logs /= floored
        np.log(logs, out=logs)
        logs += floored
    return np.asarray(np.einsum("ac,acnd->and", repeats, logs))


def _excess_slope(hazards: Array) -> Array:
    floored = np.maximum(hazards, 1e-6)
    return np.asarray(1 / chance_of_any(floored) - 1 / floored)
