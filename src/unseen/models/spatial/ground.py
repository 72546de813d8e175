"""Where home centres can lie: anywhere, or in the cells of a habitat. Lengths are in metres."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from unseen.models.spatial.lattices import ChosenNodes, Lattices, squares_near
from unseen.numerics.arrays import Array

HECTARE = 1e4


class Areas(NamedTuple):
    """The hectares of each kind of ground that each node stands for. Chances are lattices × nodes × draws."""

    kinds: Array
    hectares: Any
    """Kinds × all the nodes, which is sparse if there are several kinds."""

    def animals(self, density: Array, chances: Array) -> Array:
        """Lattices × draws: the integral of the density times the chances."""
        if len(self.kinds) == 1:
            return np.asarray((self.hectares.reshape(len(chances), 1, -1) @ chances)[:, 0] * density[self.kinds])
        return np.asarray(self.at_nodes(density, chances).sum(axis=1))

    def at_nodes(self, density: Array, chances: Array) -> Array:
        """Each node's part of that."""
        return np.asarray((self.hectares.T @ density[self.kinds]).reshape(chances.shape) * chances)

    def by_kind(self, density: Array, chances: Array) -> Array:
        """Kinds × draws: each kind's part, over all the lattices."""
        return np.asarray(self.hectares @ chances.reshape(-1, chances.shape[-1]) * density[self.kinds])


class Plane:
    """Ground of one kind, without end."""

    fineness = 1.0
    """Multiplies the spacing of an animal's nodes."""
    widest_spacing = 1.0
    """Of the nodes that cover all the ground, in σ."""

    def cover(self, lattices: Lattices) -> Array:
        """Lattices × xs × ys: whether an animal could live at each node."""
        return np.ones((*lattices.xs.shape, lattices.ys.shape[1]), dtype=bool)

    def areas(self, nodes: ChosenNodes) -> Areas:
        hectares = nodes.real * np.square(nodes.lattices.spacings[:, None]) / HECTARE
        return Areas(np.zeros(1, dtype=int), hectares.reshape(1, -1).astype(np.float32))

    def near(self, traps: Array, reach: float) -> "Habitat":
        """Cells that hold all the ground within reach of a trap."""
        centres = squares_near(traps, reach, reach)
        return Habitat(
            centres, np.full(2, reach), np.full(len(centres), reach**2 / HECTARE), np.zeros(len(centres), int)
        )


@dataclass(frozen=True, eq=False)
class Habitat:
    """Cells of one shape. Those with the same covariates are of one kind."""

    centres: Array
    sides: Array
    hectares: Array
    """Of habitat in each cell, which is taken to be spread evenly over it."""
    kinds: Array

    # An edge spoils the very fast convergence that smooth functions have.
    fineness, widest_spacing = 0.6, 0.42

    @cached_property
    def by_kind(self) -> Array:
        """The hectares of each kind."""
        return np.bincount(self.kinds, self.hectares)

    def cover(self, lattices: Lattices) -> Array:
        return np.array(
            [self._overlaps(xs, ys, step).sum(axis=0).reshape(len(xs), -1) > 0 for xs, ys, step in lattices]
        )

    def areas(self, nodes: ChosenNodes) -> Areas:
        from scipy.sparse import hstack

        parts = [self._overlaps(*lattice)[:, own] for lattice, own in zip(nodes.lattices, nodes.positions, strict=True)]
        hectares = hstack(parts).multiply(nodes.real.reshape(1, -1)).tocsr()
        kinds = np.flatnonzero(hectares.sum(axis=1))
        return Areas(kinds, hectares[kinds].toarray() if len(kinds) == 1 else hectares[kinds])

    def near(self, traps: Array, reach: float) -> "Habitat":
        return self.within(self.distances(traps) <= reach)

    def within(self, chosen: Array) -> "Habitat":
        return Habitat(self.centres[chosen], self.sides, self.hectares[chosen], self.kinds[chosen])

    def distances(self, places: Array) -> Array:
        """From each cell, taken as a disc that holds it, to the nearest of the places."""
        from scipy.spatial import KDTree

        return np.asarray(KDTree(places).query(self.centres)[0] - np.hypot(*self.sides) / 2)

    def _overlaps(self, xs: Array, ys: Array, spacing: float) -> Any:
        """Sparse kinds × nodes of hectares. The xs and the ys may have gaps."""
        from scipy.sparse import csc_array

        margin = (self.sides + spacing) / 2
        low, high = np.array([xs[0], ys[0]]) - margin, np.array([xs[-1], ys[-1]]) + margin
        cells = np.flatnonzero(((self.centres > low) & (self.centres < high)).all(axis=1))
        (columns, across), (rows, up) = (
            _shares(self.centres[cells, axis], self.sides[axis], nodes, spacing) for axis, nodes in enumerate((xs, ys))
        )
        hectares = self.hectares[cells, None, None] * across[:, :, None] * up[:, None]
        nodes, some = columns[:, :, None] * len(ys) + rows[:, None], hectares > 0
        places = np.broadcast_to(self.kinds[cells, None, None], some.shape)[some], nodes[some]
        return csc_array((hectares[some], places), shape=(len(self.by_kind), len(xs) * len(ys)), dtype=np.float32)


def _shares(centres: Array, side: float, nodes: Array, spacing: float) -> tuple[Array, Array]:
    """Along one axis: the nodes that each cell may overlap, and the share of the cell that each covers."""
    first = np.searchsorted(nodes, centres - (side + spacing) / 2)
    touched = first[:, None] + np.arange(min(int(side / spacing) + 2, len(nodes)))
    apart = np.abs(nodes[np.minimum(touched, len(nodes) - 1)] - centres[:, None])
    overlaps = np.clip((side + spacing) / 2 - apart, 0, min(side, spacing))
    return touched, np.where(touched < len(nodes), overlaps / side, 0)


Ground = Plane | Habitat


def surroundings(traps: Array, reach: float) -> Habitat:
    """The ground within reach of a trap, as small cells."""
    side = reach / 8
    centres = squares_near(traps, side, reach)
    cells = Habitat(centres, np.full(2, side), np.full(len(centres), side**2 / HECTARE), np.zeros(len(centres), int))
    return cells.near(traps, reach - side / np.sqrt(2))
