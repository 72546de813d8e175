"""Where home centres can lie: anywhere, or in the cells of a habitat. Lengths are in metres."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from unseen.numerics.arrays import Array

HECTARE = 1e4


class Lattice(NamedTuple):
    """Every pair of an x and a y. Each node stands for the square around it."""

    xs: Array
    ys: Array
    spacing: float

    def kernels(self, places: Array, scale: Any) -> tuple[Array, Array]:
        """The two factors of exp(−d²/2σ²): xs × places and places × ys, each after any axis of scales."""
        falls = -0.5 / np.square(scale)[..., None, None]
        across, up = np.square(self.xs[:, None] - places[:, 0]), np.square(places[:, 1:] - self.ys)
        return np.exp(falls * across), np.exp(falls * up)

    def summed(self, places: Array, weights: Array, scale: float) -> Array:
        """Σ weight · exp(−d²/2σ²) over the places, as xs × ys."""
        across, up = self.kernels(places, scale)
        return np.asarray((across * weights) @ up)

    def around(self, chosen: Array) -> tuple["Lattice", Array]:
        """The smallest lattice that holds the chosen nodes, and which they are in it."""
        columns, rows = chosen.any(axis=1), chosen.any(axis=0)
        return Lattice(self.xs[columns], self.ys[rows], self.spacing), chosen[columns][:, rows]

    def points(self, chosen: Array) -> Array:
        columns, rows = np.nonzero(chosen)
        return np.column_stack([self.xs[columns], self.ys[rows]])


class Areas(NamedTuple):
    """The hectares of each kind of ground that each node stands for."""

    kinds: Array
    hectares: Any
    """Kinds × nodes, dense or sparse."""

    def animals(self, density: Array, chances: Array) -> Array:
        """Kinds × draws: the integral of the density times the chances at the nodes."""
        return np.asarray((self.hectares @ chances) * density[self.kinds])

    def at_nodes(self, density: Array) -> Array:
        """Nodes × draws: the expected number of home centres."""
        return np.asarray(self.hectares.T @ density[self.kinds])


def squares_near(places: Array, side: float, reach: float) -> Array:
    """The centres of the squares of a grid that come within reach of any place, in x and in y."""
    origin = places.min(axis=0) - reach
    steps = np.linspace(-reach, reach, int(np.ceil(2 * reach / side)) + 1)
    columns, rows = ((places[:, axis, None] + steps - origin[axis] + 1e-9 * side) // side for axis in (0, 1))
    found = np.unique(columns[:, :, None] + 1j * rows[:, None])
    return np.asarray(origin + side * (np.column_stack([found.real, found.imag]) + 0.5))


class Plane:
    """Ground of one kind, without end."""

    fineness = 1.0
    """Multiplies the spacing of nodes."""

    def cover(self, lattice: Lattice) -> Array:
        """Xs × ys: whether an animal could live at each node."""
        return np.ones((len(lattice.xs), len(lattice.ys)), dtype=bool)

    def areas(self, lattice: Lattice, chosen: Array) -> Areas:
        return Areas(np.zeros(1, dtype=int), np.full((1, int(chosen.sum())), lattice.spacing**2 / HECTARE))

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
    fineness = 0.6

    @cached_property
    def by_kind(self) -> Array:
        """The hectares of each kind."""
        return np.bincount(self.kinds, self.hectares)

    def cover(self, lattice: Lattice) -> Array:
        return np.asarray(self._overlaps(lattice)[1].sum(axis=0)).reshape(len(lattice.xs), -1) > 0

    def areas(self, lattice: Lattice, chosen: Array) -> Areas:
        kinds, hectares = self._overlaps(lattice)
        hectares = hectares[:, np.flatnonzero(chosen)]
        return Areas(kinds, hectares.toarray() if len(kinds) == 1 else hectares)

    def near(self, traps: Array, reach: float) -> "Habitat":
        return self.within(self.distances(traps) <= reach)

    def within(self, chosen: Array) -> "Habitat":
        return Habitat(self.centres[chosen], self.sides, self.hectares[chosen], self.kinds[chosen])

    def distances(self, places: Array) -> Array:
        """From each cell, taken as a disc that holds it, to the nearest of the places."""
        from scipy.spatial import KDTree

        return np.asarray(KDTree(places).query(self.centres)[0] - np.hypot(*self.sides) / 2)

    def _overlaps(self, lattice: Lattice) -> tuple[Array, Any]:
        """The kinds that the lattice touches, and kinds × nodes of hectares. Its xs and its ys may have gaps."""
        from scipy.sparse import csr_array

        margin = (self.sides + lattice.spacing) / 2
        low, high = np.array([[lattice.xs[end], lattice.ys[end]] for end in (0, -1)])
        cells = np.flatnonzero(((self.centres > low - margin) & (self.centres < high + margin)).all(axis=1))
        (columns, across), (rows, up) = (
            _shares(self.centres[cells, axis], self.sides[axis], nodes, lattice.spacing)
            for axis, nodes in enumerate((lattice.xs, lattice.ys))
        )
        kinds, which = np.unique(self.kinds[cells], return_inverse=True)
        hectares = self.hectares[cells, None, None] * across[:, :, None] * up[:, None]
        nodes = columns[:, :, None] * len(lattice.ys) + rows[:, None]
        some = hectares > 0
        places = np.broadcast_to(which[:, None, None], some.shape)[some], nodes[some]
        return kinds, csr_array((hectares[some], places), shape=(len(kinds), len(lattice.xs) * len(lattice.ys)))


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
