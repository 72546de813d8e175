"""A distribution too wide for a table: listed values, polynomial panels and a power-law remainder."""

import math
from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

from unseen.core.distribution import Distribution
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import log_sum
from unseen.numerics.search import Range, first_true, highest
from unseen.numerics.summation import Pieces, log_power_sum


class Spread(Distribution):
    """The pieces cover the values below `edge`. From there on, the weight falls as n^−tail."""

    def __init__(
        self, log_weight: Callable[[Array], Array], ends: Range, pieces: Pieces, edge: float, tail: float
    ) -> None:
        points, panels = pieces.points, pieces.panels
        self._log_weight, self._ends, self._edge, self._tail = log_weight, ends, edge, tail
        beyond = -math.inf if math.isinf(tail) else log_power_sum(edge, log_weight(np.array([edge]))[0], tail)
        self.log_weight = float(log_sum([pieces.log_sums()[0], beyond]))
        self._log_beyond = float(beyond - self.log_weight)

        listed, scales = np.exp(points.logs - self.log_weight), np.exp(panels.scales - self.log_weight)[:, None]
        shares = panels.shares() * scales
        # The logarithm of a huge weight has lost digits; dividing once more makes the masses sum to one.
        whole = listed.sum() + shares.sum() + math.exp(self._log_beyond)
        self._nodes = np.append(points.values, panels.nodes)
        self._node_masses = np.append(listed, shares) / whole
        self._node_heights = np.append(listed, panels.heights * scales)

        starts = np.append(points.values, panels.starts)
        order = np.argsort(starts)
        self._starts = starts[order]
        self._widths = np.append(np.ones(len(listed)), panels.widths)[order]
        self._masses = np.maximum(np.append(listed, shares.sum(axis=1))[order], 0) / whole
        self._panel = order - len(listed)  # negative for a listed value
        self._running = panels.running_sums() * scales / whole
        self._before = np.cumsum(self._masses) - self._masses
        self._after = np.append(np.cumsum(self._masses[:0:-1])[::-1], 0.0) + math.exp(self._log_beyond)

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
        return math.sqrt(max(self._node_masses @ (self._nodes - mean) ** 2 + beyond, 0))

    def mode(self) -> int:
        best = self._nodes[self._node_heights >= self._node_heights.max() * (1 - 1e-12)].min()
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
        at = np.minimum(np.searchsorted(self._before + self._masses, levels), len(self._starts) - 1)
        starts, wanted = self._starts[at], (levels - self._before[at])[:, None]
        found = first_true(
            lambda probes: self._within(at[:, None], probes) >= wanted, starts, starts + self._widths[at] - 1
        )
        far = 1 - levels < math.exp(self._log_beyond)
        with np.errstate(over="ignore", divide="ignore"):
            found[far] = np.ceil(self._edge * np.exp((self._log_beyond - np.log1p(-levels[far])) / (self._tail - 1)))
        return found

    def rough_quantiles(self, levels: Array) -> Array:
        order = np.argsort(self._nodes)
        return np.asarray(np.ceil(np.interp(levels, np.cumsum(self._node_masses[order].clip(0)), self._nodes[order])))

    def _locate(self, values: Array) -> tuple[Array, Array]:
        at = np.maximum(np.searchsorted(self._starts, values, side="right") - 1, 0)
        return at, self._within(at, values)

    def _within(self, at: Array, values: Array) -> Array:
        """The mass of piece `at` up to each value."""
        covered = np.clip(values - self._starts[at] + 1, 0, self._widths[at]) / self._widths[at]
        if not len(self._running):
            return np.asarray(covered * self._masses[at])
        running = np.moveaxis(self._running[np.maximum(self._panel[at], 0)], -1, 0)
        partial = np.clip(chebyshev.chebval(2 * covered - 1, running, tensor=False), 0, self._masses[at])
        return np.asarray(np.where((covered > 0) & (covered < 1), partial, covered * self._masses[at]))

    def _far_above(self, values: Array) -> Array:
        if math.isinf(self._tail):
            return np.zeros(values.shape)
        return np.asarray(np.exp(self._log_beyond) * (np.maximum(values, self._edge) / self._edge) ** (1 - self._tail))

    def _beyond(self, order: int) -> float:
        """The remainder's part of the moment of this order about zero."""
        if math.isinf(self._tail):
            return 0.0
        return math.exp(self._log_beyond + order * math.log(self._edge)) * (self._tail - 1) / (self._tail - 1 - order)
