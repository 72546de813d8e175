"""The two integrals over home centres: the chance of one animal's captures, and the number expected to be caught.

Both are sums over evenly spaced nodes, which converge very fast for such smooth functions. The nodes are spaced in
units of σ and go as far as the integrand does, so there is no mask or buffer to choose.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import gammaln

from unseen.models.spatial.ground import Ground, Lattice, squares_near
from unseen.models.spatial.hazards import Band, Hazards, Point, PointSlopes
from unseen.numerics.arrays import Array
from unseen.tables.layouts.trapping import Detector

REACH = 5.0
"""In σ: further from home than this, the hazard is under 4 millionths of its peak."""

_SPACING = 0.7  # in σ; fine enough for the sharp edge of the ground on which capture is all but certain
_CENTRE_SPACING = 1.35  # in standard deviations of a bell curve, whose sum is then right to four digits or more
_TILE = 32  # nodes a side, which keeps the work in the cache and far traps out of it
_DEPTH = 9.0  # nodes whose log integrand is this far below its peak are left out
_RATE_RANGE = np.array([0.2, 1, 3])  # around the crude λ₀: the nodes suit any of these
_FURTHEST_SHIFT = 2.5  # in σ: how far from its captures the traps that missed an animal can push its centre
_SMALL_HAZARD = 0.8  # below this, two terms of a series give six digits


@dataclass(frozen=True, eq=False)
class TrapArray:
    """The traps, as one class of animals meets them."""

    detector: Detector
    traps: Array
    """Traps × 2, in metres."""
    usage: Array
    """Occasions × traps."""
    rows: Array
    """2 × occasions × traps: which λ₀ applies up to an animal's first capture, and after it."""

    @cached_property
    def effort(self) -> Array:
        return np.asarray(self.usage.sum(axis=0))

    def within_reach(self, lattice: Lattice, band: Band) -> Array:
        low, high = np.array([[lattice.xs[end], lattice.ys[end]] for end in (0, -1)])
        outside = np.maximum(np.maximum(low - self.traps, self.traps - high), 0)
        return np.flatnonzero((np.hypot(*outside.T) <= REACH * band.greatest) & (self.effort > 0))


@dataclass(frozen=True, eq=False)
class History:
    """One animal's captures: each different occasion and trap, and how often."""

    occasions: Array
    traps: Array
    counts: Array
    end: int
    """For how many occasions it could be caught: fewer than all if it died or was taken away."""


def tiles(grid: TrapArray, band: Band, spacing: float) -> list[tuple[Lattice, Array]]:
    """Lattices that cover all the ground within reach of a trap, each with the hazard at the greatest σ if λ₀ is 1."""
    steps, found = spacing * (np.arange(_TILE) - (_TILE - 1) / 2), []
    for x, y in squares_near(grid.traps[grid.effort > 0], _TILE * spacing, REACH * band.greatest):
        lattice = Lattice(x + steps, y + steps, spacing)
        if (near := grid.within_reach(lattice, band)).size:
            found.append((lattice, lattice.summed(grid.traps[near], grid.effort[near], band.greatest)))
    return found


def crude_rate(grid: TrapArray, band: Band, captures_each: float) -> tuple[float, float]:
    """The λ₀ at which a caught animal has so many captures, at the band's greatest σ, and the m² then trapped."""
    spacing = band.greatest
    unit = np.concatenate([hazard[hazard > 1e-3 * grid.effort.max()] for _, hazard in tiles(grid, band, spacing)])
    rate = captures_each / unit.max()
    for _ in range(30):
        caught = -np.expm1(-rate * unit).sum()
        rate = captures_each * caught / unit.sum()
    return float(rate), float(caught * spacing**2)


class Catch:
    """The expected number of animals caught at least once: ∫ D (1 − exp(−hazard))."""

    def __init__(self, grid: TrapArray, ground: Ground, band: Band) -> None:
        self._parts = []
        for tile, hazard in tiles(grid, band, _SPACING * ground.fineness * band.least):
            if (chosen := (hazard > np.exp(-_DEPTH) * grid.effort.mean()) & ground.cover(tile)).any():
                lattice, chosen = tile.around(chosen)
                near = grid.within_reach(lattice, band)
                sums = [(grid.usage[:, near], grid.rows[0][:, near])]
                self._parts.append(
                    (Hazards(band, lattice, chosen, grid.traps[near], sums), ground.areas(lattice, chosen))
                )

    def expected(self, point: Point, into: PointSlopes | None = None) -> Array:
        """By draw. The slopes of minus that number are added `into` any that are given."""
        total = np.zeros(len(point.log_scale))
        for hazards, areas in self._parts:
            (lost,) = hazards.at(point)
            np.expm1(np.negative(lost, out=lost), out=lost)
            by_kind = areas.animals(point.density, lost)
            total -= by_kind.sum(axis=0)
            if into:
                into.density[areas.kinds] += by_kind
                hazards.add_slopes(point, -((1 + lost) * areas.at_nodes(point.density))[None], into)
        return total


class HomeCentre:
    """One animal's ∫ D · P(its captures | centre).

    With counts, that chance is Π h · exp(−Σ h), with the product over its captures and the sum over the survey. The
    other detectors record less, which multiplies it by (eᵘ − 1)/u for each capture. For a proximity detector u is that
    trap's hazard, and for live traps it is that of all the traps on that occasion.
    """

    def __init__(self, grid: TrapArray, ground: Ground, band: Band, history: History, rate: float) -> None:
        self._history, self._detector = history, grid.detector
        occasions, first = np.arange(history.end), history.occasions.min()
        usage, rows = grid.usage[: history.end], grid.rows[(occasions > first).astype(int), occasions]
        self._rows, used = rows[history.occasions, history.traps], usage[history.occasions, history.traps]
        self._constant = history.counts @ np.log(used) - gammaln(history.counts + 1).sum()

        lattice, chosen = _nodes(grid, ground, band, history, rate * usage.sum(axis=0))
        self.places = lattice.points(chosen)
        squares = np.square(self.places - grid.traps[history.traps, None]).sum(axis=2)
        self._squares = history.counts @ squares
        if not len(self.places):
            return
        near = np.union1d(grid.within_reach(lattice, band), history.traps)
        usage, rows = usage[:, near], rows[:, near]
        sums = [(usage, rows)]
        if grid.detector == "multi":
            alike, self._repeats = _distinct(np.hstack([usage, rows])[history.occasions])
            sums += [(usage[[night]], rows[[night]]) for night in history.occasions[alike]]
        elif grid.detector == "proximity":
            alike, self._repeats = _distinct(np.column_stack([history.traps, self._rows, used]))
            self._own = squares[alike, :, None], self._rows[alike], used[alike, None]
        self._hazards, self._areas = (
            Hazards(band, lattice, chosen, grid.traps[near], sums),
            ground.areas(lattice, chosen),
        )

    def given(self, point: Point) -> "CentreDraws":
        if not len(self.places):
            return CentreDraws(np.full(len(point.log_scale), -np.inf), *np.empty((3, 0)))
        hazards = self._hazards.at(point)
        logs = np.multiply.outer(self._squares, point.fall)
        logs -= hazards[0]
        at_captures = hazards[1:]
        if self._detector == "proximity":
            squares, rows, used = self._own
            at_captures = squares * point.fall
            np.exp(at_captures, out=at_captures)
            at_captures *= (used * point.rates[rows])[:, None]
        if len(at_captures):
            logs += _log_excess(at_captures, self._repeats)
        logs -= (peak := logs.max(axis=0))
        chances = np.exp(logs, out=logs)
        by_kind = self._areas.animals(point.density, chances)
        outside = self._constant + self._history.counts @ point.log_rates[self._rows] + peak
        return CentreDraws(outside + np.log(by_kind.sum(axis=0)), chances, by_kind, at_captures)

    def weights(self, point: Point, draws: "CentreDraws") -> Array:
        """Nodes × draws: the chance that its centre lies at each of the `places`."""
        return np.asarray(draws.chances * self._areas.at_nodes(point.density) / draws.by_kind.sum(axis=0))

    def add_slopes(self, point: Point, draws: "CentreDraws", share: Array, into: PointSlopes) -> None:
        """Add those of its log integral, times each draw's `share`."""
        if not len(self.places):
            return
        weights = self.weights(point, draws) * share
        into.density[self._areas.kinds] += draws.by_kind * (share / draws.by_kind.sum(axis=0))
        np.add.at(into.rates, self._rows, self._history.counts[:, None] * share)
        into.scale[:] -= 2 * point.fall * (self._squares @ weights)
        by_hazards = -weights[None]
        if len(draws.at_captures):
            by_captures = _excess_slope(draws.at_captures) * weights * self._repeats[:, None, None]
            if self._detector == "multi":
                by_hazards = np.concatenate([by_hazards, by_captures])
            else:
                squares, rows, _ = self._own
                by_captures *= draws.at_captures
                np.add.at(into.rates, rows, by_captures.sum(axis=1))
                into.scale[:] -= 2 * point.fall * np.tensordot(squares[..., 0], by_captures)
        self._hazards.add_slopes(point, by_hazards, into)


@dataclass(frozen=True, eq=False)
class CentreDraws:
    """An animal's log integral at each draw, with the workings that its slopes need."""

    log_integral: Array
    chances: Array
    by_kind: Array
    at_captures: Array


def _nodes(grid: TrapArray, ground: Ground, band: Band, history: History, exposure: Array) -> tuple[Lattice, Array]:
    """Where an animal's centre may be. Its n captures put it within about σ/√n of their mean."""
    count = history.counts.sum()
    mean = history.counts @ grid.traps[history.traps] / count
    # The traps that missed it sharpen the integrand too, though only with the log of their hazard.
    at_mean = exposure @ np.exp(-np.square((grid.traps - mean) / band.greatest).sum(axis=1) / 2)
    spacing = _CENTRE_SPACING * ground.fineness * band.least / np.sqrt(count + 1.3 * np.log1p(at_mean))
    radius = band.greatest * (np.sqrt(2 * _DEPTH / count) + _FURTHEST_SHIFT)
    steps = spacing * np.arange(-int(radius / spacing), int(radius / spacing) + 1)
    lattice = Lattice(mean[0] + steps, mean[1] + steps, spacing)
    near, cover = grid.within_reach(lattice, band), ground.cover(lattice)
    missed = lattice.summed(grid.traps[near], exposure[near], band.greatest)
    squares = np.square(steps / band.greatest)
    logs = np.where(cover, -count / 2 * np.add.outer(squares, squares), -np.inf) - np.multiply.outer(
        _RATE_RANGE, missed
    )
    return lattice.around((logs > logs.max(axis=(1, 2), keepdims=True) - _DEPTH).any(axis=0))


def _distinct(rows: Array) -> tuple[Array, Array]:
    """The position of one of each different row, and how many there are of it."""
    found: dict[bytes, list[int]] = {}
    for position, row in enumerate(rows):
        found.setdefault(row.tobytes(), []).append(position)
    return np.array([alike[0] for alike in found.values()]), np.array([float(len(alike)) for alike in found.values()])


def _log_excess(hazards: Array, repeats: Array) -> Array:
    """Σ repeats · log((eᵘ − 1)/u), over the first axis."""
    flat = hazards.reshape(len(hazards), -1)
    if flat.max() < _SMALL_HAZARD:
        powers = np.square(flat)
        total = (repeats / 2) @ flat + (repeats / 24) @ powers
        total -= (repeats / 2880) @ np.square(powers, out=powers)
    else:
        negative = np.minimum(-flat, -1e-300)
        ratios = np.expm1(negative)
        ratios /= negative
        total = repeats @ flat + repeats @ np.log(ratios, out=ratios)
    return np.asarray(total).reshape(hazards.shape[1:])


def _excess_slope(hazards: Array) -> Array:
    floored = np.maximum(hazards, 1e-6)
    return np.asarray(-1 / np.expm1(-floored) - 1 / floored)
