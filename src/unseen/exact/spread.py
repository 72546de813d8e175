"""A distribution too wide for a table: listed values, polynomial panels and a power-law remainder."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from unseen.core.distribution import Distribution
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import scaled
from unseen.numerics.search import Range, first_true, highest
from unseen.numerics.summation import Pieces, chebyshev_sums


class Spread(Distribution):
    """The pieces cover the values below `edge`. From there on, the weight falls as n^−tail, and sums to `beyond`."""

    def __init__(
        self, log_weight: Callable[[Array], Array], ends: Range, pieces: Pieces, edge: float, tail: float, beyond: float
    ) -> None:
        self._log_weight, self._ends, self._edge, self._tail = log_weight, ends, edge, tail
        self._inputs = log_weight, ends, pieces, edge, tail, beyond
        self._points, self._panels = points, panels = pieces.points, pieces.panels
        weights, top = scaled(np.concatenate([points.logs, panels.log_sums(), [beyond]]))
        # The logarithm of a huge weight has lost digits, so the masses are divided by their sum outside it.
        self._top, self._whole = float(top), float(weights.sum())
        self.log_weight = self._top + math.log(self._whole)
        self._log_beyond = beyond - self.log_weight

        starts = np.concatenate([points.values, panels.starts])
        order = starts.argsort(kind="stable")
        self._starts, self._masses = starts[order], weights[order] / self._whole
        self._widths = np.concatenate([np.ones(len(points.values)), panels.widths])[order]
        self._panel = order - len(points.values)  # negative for a listed value
        self._up_to = self._masses.cumsum()
        self._before = self._up_to - self._masses

    def __reduce__(self) -> tuple[Any, ...]:
        # The rest is several times larger, and quick to work out again.
        return Spread, self._inputs

    def _share(self, logs: Array) -> Array:
        return np.asarray(np.exp(logs - self._top) / self._whole)

    @cached_property
    def _after(self) -> Array:
        return np.asarray(np.append(np.cumsum(self._masses[:0:-1])[::-1], 0.0) + math.exp(self._log_beyond))

    @cached_property
    def _running(self) -> Array:
        return np.asarray(self._panels.running_sums() * self._share(self._panels.scales)[:, None])

    @cached_property
    def _nodes(self) -> Array:
        return np.concatenate([self._points.values, self._panels.nodes.ravel()])

    def _by_node(self, in_panels: Array) -> Array:
        """The listed values' masses, and then these amounts on the same scale."""
        in_panels = in_panels * self._share(self._panels.scales)[:, None]
        return np.concatenate([self._share(self._points.logs), in_panels.ravel()])

    @cached_property
    def _node_masses(self) -> Array:
        return self._by_node(self._panels.shares())

    @property
    def ends(self) -> Range:
        return self._ends

    def mean(self) -> float:
        if self._tail <= 2:
            return math.inf
        centre = float(self._nodes[np.argmax(self._node_masses)])
        return centre + float(self._node_masses @ (self._nodes - centre)) + self._beyond(1) - centre * self._beyond(0)

    def std(self) -> float:
        if self._tail <= 3:
            return math.inf
        mean = self.mean()
        beyond = self._beyond(2) - 2 * mean * self._beyond(1) + mean**2 * self._beyond(0)
        return math.sqrt(max(float(self._node_masses @ (self._nodes - mean) ** 2) + beyond, 0))

    def mode(self) -> int:
        heights = self._by_node(self._panels.heights)
        best = self._nodes[heights >= heights.max() * (1 - 1e-12)].min()
        below, above = self._nodes[self._nodes < best], self._nodes[self._nodes > best]
        around = (below.max() if len(below) else best, above.min() if len(above) else best)
        return int(highest(self._log_weight, [around], 256)[0][0][0])

    def log_mass(self, values: Array) -> Array:
        return np.asarray(self._log_weight(values) - self.log_weight)

    def mass_up_to(self, values: Array) -> Array:
        at, within = self._locate(values)
        return np.where(values < self._edge, self._before[at] + within, 1 - self._far_above(values))

    def mass_above(self, values: Array) -> Array:
        at, within = self._locate(values)
        return np.where(values < self._edge, self._after[at] + (self._masses[at] - within), self._far_above(values))

    def quantiles(self, levels: Array) -> Array:
        at = np.minimum(self._up_to.searchsorted(levels), len(self._starts) - 1)
        found = self._starts[at]
        if (wide := self._panel[at] >= 0).any():
            at, wanted = at[wide], (levels - self._before[at])[wide, None]
            last = found[wide] + self._widths[at] - 1
            found[wide] = first_true(lambda probes: self._within(at[:, None], probes) >= wanted, found[wide], last)
        if (far := 1 - levels < math.exp(self._log_beyond)).any():
            with np.errstate(over="ignore", divide="ignore"):
                logs = (self._log_beyond - np.log1p(-levels[far])) / (self._tail - 1)
                found[far] = np.ceil(self._edge * np.exp(logs))
        return np.asarray(found)

    def rough_quantiles(self, levels: Array) -> Array:
        order = self._nodes.argsort(kind="stable")
        reached = np.maximum(self._node_masses[order], 0).cumsum()
        return np.asarray(np.ceil(np.interp(levels, reached, self._nodes[order])))

    def _locate(self, values: Array) -> tuple[Array, Array]:
        at = np.maximum(np.searchsorted(self._starts, values, side="right") - 1, 0)
        return at, self._within(at, values)

    def _within(self, at: Array, values: Array) -> Array:
        """The mass of piece `at` up to each value."""
        covered = np.minimum(np.maximum(values - self._starts[at] + 1, 0) / self._widths[at], 1)
        masses = covered * self._masses[at]
        if (inside := (covered > 0) & (covered < 1)).any():
            at = np.broadcast_to(at, inside.shape)[inside]
            partial = chebyshev_sums(2 * covered[inside] - 1, self._running[self._panel[at]])
            masses[inside] = np.minimum(np.maximum(partial, 0), self._masses[at])
        return np.asarray(masses)

    def _far_above(self, values: Array) -> Array:
        if math.isinf(self._tail):
            return np.zeros(values.shape)
        return np.asarray(np.exp(self._log_beyond) * (np.maximum(values, self._edge) / self._edge) ** (1 - self._tail))

    def _beyond(self, order: int) -> float:
        """The remainder's part of the moment of this order about zero."""
        if math.isinf(self._tail):
            return 0.0
        return math.exp(self._log_beyond + order * math.log(self._edge)) * (self._tail - 1) / (self._tail - 1 - order)
