"""The traps: where they stand, when they were in use, and which λ₀ applies."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from unseen.models.spatial.lattices import Lattices, padded, squares_near
from unseen.numerics.arrays import Array
from unseen.tables.layouts.trapping import Detector

REACH = 5.0
"""In σ: further from home than this, the hazard is under 4 millionths of its peak."""
HOME_RANGE = 2.45
"""In σ: the radius of the circle in which an animal spends 95% of its time."""

_TILE = 28  # nodes a side, which keeps far traps out of the work
_TILES_AT_ONCE = 64


class Crude(NamedTuple):
    """What gives a caught animal as many captures as were seen, at some σ."""

    rate: float
    """λ₀."""
    area: float
    """The m² then trapped."""
    peak: float
    """The hazard over the survey, where it is highest."""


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

    @cached_property
    def kinds(self) -> Array:
        """2 × occasions: each is numbered by the first of all those with the same usage and the same rows."""
        firsts: dict[bytes, int] = {}
        keys = (
            usage.tobytes() + own.tobytes() for rows in self.rows for usage, own in zip(self.usage, rows, strict=True)
        )
        return np.reshape([firsts.setdefault(key, at) for at, key in enumerate(keys)], (2, -1))

    def tally(self, kinds: Array) -> Array:
        """How many of these occasions are of each kind."""
        return np.bincount(kinds, minlength=self.kinds.size)

    def exposure(self, tallies: Array, near: Array, real: Array) -> tuple[Array, Array]:
        """The rows of λ₀ that each lattice needs, and lattices × sums × its `near` traps × those rows of use."""
        lattice, total, kind = (each[:, None] for each in np.nonzero(tallies))
        (later, occasion), traps = np.divmod(kind, len(self.usage)), near[lattice[:, 0]]
        used = tallies[lattice, total, kind] * self.usage[occasion, traps] * real[lattice[:, 0]]
        rows = self.rows[later, occasion, traps]
        needed = np.zeros((len(near), rows.max() + 1), dtype=bool)
        needed[lattice, rows] = True
        own, _ = padded(needed)
        exposure = np.zeros((*tallies.shape[:2], near.shape[1], own.shape[1]))
        np.add.at(exposure, (lattice, total, np.arange(near.shape[1]), needed.cumsum(axis=1)[lattice, rows] - 1), used)
        return own, exposure.astype(np.float32)

    def tiles(self, scale: float, spacing: float) -> Iterator[tuple[Lattices, Array]]:
        """Lattices that cover all the ground within reach of a trap, with the hazard at their nodes if λ₀ is 1."""
        middles = squares_near(self.traps[self.effort > 0], _TILE * spacing, REACH * scale)
        for some in np.array_split(middles, len(middles) // _TILES_AT_ONCE + 1):
            tiles = Lattices.around(some, np.full(len(some), spacing), (_TILE, _TILE))
            near, real = tiles.near(self.traps, REACH * scale)
            yield tiles, tiles.summed(self.traps[near], self.effort[near] * real, scale)

    def crude(self, scale: float, captures_each: float) -> Crude:
        unit = np.concatenate([hazard[hazard > 1e-3 * self.effort.max()] for _, hazard in self.tiles(scale, scale)])
        rate, whole = captures_each / unit.max(), unit.sum()
        for _ in range(30):
            caught = -np.expm1(-rate * unit).sum()
            rate = captures_each * caught / whole
        return Crude(float(rate), float(caught * scale**2), float(rate * unit.max()))
