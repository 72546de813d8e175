"""What the likelihood needs of each animal's captures. Animals are set side by side, to share the work."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from unseen.models.spatial.hazards import Point
from unseen.models.spatial.lattices import alike
from unseen.models.spatial.traps import TrapArray
from unseen.numerics.arrays import Array
from unseen.tables.layouts.trapping import Trapping

_SUMS_AT_ONCE = 32  # over a cohort's animals, which keeps its work in the cache


class History(NamedTuple):
    """One animal's captures: each different occasion and trap, and how often."""

    occasions: Array
    traps: Array
    counts: Array
    end: int
    """For how many occasions it could be caught: fewer than all if it died or was taken away."""


def read_histories(trapping: Trapping) -> list[History]:
    events, counts = np.unique(trapping.captures, axis=0, return_counts=True)
    own = np.split(np.arange(len(events)), np.flatnonzero(np.diff(events[:, 0])) + 1)
    pairs = zip(own, trapping.ends.tolist(), strict=True)
    return [History(events[rows, 1], events[rows, 2], counts[rows].astype(float), end) for rows, end in pairs]


class Exposed:
    """A history at one class's traps."""

    def __init__(self, animal: int, history: History, grid: TrapArray) -> None:
        occasions, traps, self.counts, end = history
        self.animal, self.traps, lifetime = animal, traps, np.arange(end)
        later = (lifetime > occasions.min()).astype(int)
        self.kinds = grid.kinds[later, lifetime]
        self.rows, self.used = grid.rows[later[occasions], occasions, traps], grid.usage[occasions, traps]
        self.nights = self.kinds[occasions]
        keys = {"count": traps[:0], "proximity": self.nights * len(grid.traps) + traps, "multi": self.nights}
        _, self.distinct, self.repeats = np.unique(keys[grid.detector], return_index=True, return_counts=True)
        """One of each set of captures that have the same factor (eᵘ − 1)/u, and how many they are."""


class Cohort:
    """Some animals, along the first axis of each array. Those with fewer distinct captures are padded."""

    def __init__(self, grid: TrapArray, members: Sequence[Exposed]) -> None:
        self.grid, self.animals = grid, np.array([each.animal for each in members])
        owners = np.repeat(np.arange(len(members)), [len(each.traps) for each in members])
        traps, counts, rows, used, nights = (
            np.concatenate(each)
            for each in zip(*((m.traps, m.counts, m.rows, m.used, m.nights) for m in members), strict=True)
        )
        by_capture = (owners == np.arange(len(members))[:, None]) * counts
        self.counts = by_capture.sum(axis=1)
        self.means = by_capture @ grid.traps[traps] / self.counts[:, None]
        self.squares_to_traps = np.square(grid.traps - self.means[:, None]).sum(axis=2)
        self.scatters = by_capture @ self.squares_to_traps[owners, traps]
        self._constants = by_capture @ (np.log(used) - gammaln(counts + 1) / counts)
        self.caught_rows = np.unique(rows)
        self.by_row = by_capture @ (rows[:, None] == self.caught_rows)
        """Animals × `caught_rows`: the number of captures at each λ₀."""

        distinct = np.zeros((len(members), max(len(each.distinct) for each in members)), dtype=int)
        self.repeats = np.zeros(distinct.shape, dtype=np.float32)
        for at, each in enumerate(members):
            distinct[at, : len(each.distinct)], self.repeats[at, : len(each.distinct)] = each.distinct, each.repeats
        distinct += np.searchsorted(owners, np.arange(len(members)))[:, None]
        own = distinct if grid.detector == "proximity" else distinct[:, :0]
        self.traps, self.rows, self.used = traps[own], rows[own], used[own].astype(np.float32)

        lifetimes = np.array([grid.tally(each.kinds) for each in members])
        self.efforts = lifetimes.reshape(len(members), 2, -1).sum(axis=1) @ grid.usage
        self.tallies = lifetimes[:, None]
        """As for `Hazards`: the whole survey, and then each distinct night in a live trap."""
        if grid.detector == "multi":
            self.tallies = np.hstack([self.tallies, nights[distinct, None] == np.arange(grid.kinds.size)])

    def log_constants(self, point: Point) -> Array:
        """Animals × draws: log Π h, if each centre were at the mean of its captures."""
        logs = self.by_row @ point.log_rates[self.caught_rows] + np.outer(self.scatters, point.fall)
        return np.asarray(logs + self._constants[:, None])


def cohorts(grid: TrapArray, histories: Mapping[int, History]) -> list[Cohort]:
    """Animals that were caught about as often go together."""
    animals = [Exposed(animal, history, grid) for animal, history in histories.items()]
    sums = np.array([len(each.distinct) + 1 for each in animals])
    return [Cohort(grid, [animals[at] for at in some]) for some in alike(sums, _SUMS_AT_ONCE)]
