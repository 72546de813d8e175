"""Evenly spaced nodes, over which smooth functions of a home centre are summed. Lengths are in metres."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from unseen.numerics.arrays import Array

_LOWEST_LOG = -25  # as good as nothing, yet products of such numbers do not underflow, which is slow


def padded(chosen: Array) -> tuple[Array, Array]:
    """The positions chosen in each row, and which of them are real. Short rows are filled up with their first."""
    counts = chosen.sum(axis=1, keepdims=True)
    positions = np.argsort(~chosen, axis=1, kind="stable")[:, : max(counts.max(), 1)]
    real = np.arange(positions.shape[1]) < counts
    return np.where(real, positions, positions[:, :1]), real


def alike(sizes: Array, most: int) -> Iterator[Array]:
    """Positions in sets that need little padding, and come to at most so much with it. Empty ones are left out."""
    waiting = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    while waiting.size:
        largest = sizes[waiting[0]]
        some = waiting[: max(most // largest, 1)]
        yield (some := some[sizes[some] > largest / 2])
        waiting = waiting[len(some) :]


def squares_near(places: Array, side: float, reach: float) -> Array:
    """The centres of the squares of a grid that come within reach of any place, in x and in y."""
    origin = places.min(axis=0) - reach
    steps = np.linspace(-reach, reach, int(np.ceil(2 * reach / side)) + 1)
    columns, rows = ((places[:, axis, None] + steps - origin[axis] + 1e-9 * side) // side for axis in (0, 1))
    found = np.unique(columns[:, :, None] + 1j * rows[:, None])
    return np.asarray(origin + side * (np.column_stack([found.real, found.imag]) + 0.5))


@dataclass(frozen=True, eq=False)
class Lattices:
    """Several of one shape, along the first axis. Each pair of an x and a y stands for the square around it."""

    xs: Array
    ys: Array
    spacings: Array

    @classmethod
    def around(cls, middles: Array, spacings: Array, shape: Any) -> Self:
        steps = (np.arange(count) - (count - 1) / 2 for count in shape)
        xs, ys = (middles[:, [axis]] + np.outer(spacings, each) for axis, each in enumerate(steps))
        return cls(xs, ys, spacings)

    def __iter__(self) -> Iterator[tuple[Array, Array, float]]:
        return zip(self.xs, self.ys, self.spacings, strict=True)

    def __getitem__(self, some: Array) -> "Lattices":
        return Lattices(self.xs[some], self.ys[some], self.spacings[some])

    def near(self, places: Array, reach: float) -> tuple[Array, Array]:
        """The places within reach of each lattice, `padded`."""
        across, up = (
            np.maximum(np.maximum(nodes[:, :1] - own, own - nodes[:, -1:]), 0)
            for nodes, own in zip((self.xs, self.ys), places.T, strict=True)
        )
        return padded(np.square(across) + np.square(up) <= reach**2)

    def summed(self, places: Array, weights: Array, scale: float) -> Array:
        """Lattices × xs × ys of Σ weight · exp(−d²/2σ²), over each lattice's own places."""
        across, up = (each[:, 0] for each in self.kernels(places, np.array([scale])))
        return np.asarray((across * weights[:, None].astype(np.float32)) @ up.mT)

    def kernels(self, places: Array, scales: Array) -> Iterator[Array]:
        """The two factors of exp(−d²/2σ²), as lattices × scales × (xs or ys) × places. Seven digits are enough."""
        falls = (-0.5 / np.square(scales, dtype=np.float32))[:, None, None]
        for axis, nodes in enumerate((self.xs, self.ys)):
            logs = falls * np.square(nodes[:, None, :, None] - places[:, None, None, :, axis], dtype=np.float32)
            yield np.exp(np.maximum(logs, _LOWEST_LOG, out=logs), out=logs)


class ChosenNodes:
    """The chosen nodes of some lattices, as lattices × nodes. Those that are not `real` stand for no ground."""

    def __init__(self, lattices: Lattices, chosen: Array) -> None:
        columns, rows = chosen.any(axis=(0, 2)), chosen.any(axis=(0, 1))
        self.lattices = Lattices(lattices.xs[:, columns], lattices.ys[:, rows], lattices.spacings)
        self.positions, self.real = padded(chosen[:, columns][:, :, rows].reshape(len(chosen), -1))
        self.columns, self.rows = np.divmod(self.positions, rows.sum())
        self.owners = np.arange(len(chosen))[:, None]

    @property
    def places(self) -> Array:
        """Lattices × nodes × 2."""
        return np.stack([self.lattices.xs[self.owners, self.columns], self.lattices.ys[self.owners, self.rows]], -1)
