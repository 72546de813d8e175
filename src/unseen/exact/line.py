"""Sum a model with one unknown, whatever its size or tail."""

import math
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import numpy as np

from unseen.core.distribution import Distribution
from unseen.core.tabulated import Tabulated
from unseen.errors import InputError
from unseen.exact import probing
from unseen.exact.model import Model
from unseen.exact.protocols import TOTAL
from unseen.exact.solution import LOG_LEFT_OUT, LeftOut, Solution, Truncated, evaluate
from unseen.exact.spread import Spread
from unseen.numerics.arrays import Array
from unseen.numerics.search import Range
from unseen.numerics.summation import SHORTEST_PANEL, growing_panels, log_power_sum, resolve

LogWeight = Callable[[Array], Array]

_LISTED = 2048  # a table this long is quicker than panels
_DOUBLINGS = 22  # panels that double in width, to a billion; most peaks lie there, and wider ones would be split
_FARTHEST = 2.0**110  # corrections to a power-law tail, of order (animals seen)²/N, have died out here


class Line(Solution):
    def __init__(self, model: Model) -> None:
        self.model = model
        low, high = model.range(TOTAL)
        if low > high:
            raise model.impossible()
        total = self._listed(low, high) or (self._opaque if model.opaque else self._smooth)(low, high)
        self._total, self.log_weight = total, total.log_weight

    def _marginal(self, name: str) -> Distribution:
        return self._total

    def _listed(self, low: float, high: float) -> Tabulated | None:
        values = self.model.prior.support
        if values is None and high - low >= (16 * probing.first_listed(self.model) if self.model.opaque else _LISTED):
            return None
        values = np.arange(low, high + 1) if values is None else values
        logs = evaluate(self.model.log_weight, [values])
        if np.isneginf(logs).all():
            raise self.model.impossible()
        self.left_out = LeftOut(0.0, is_bound=True)
        return Tabulated(values, logs)

    def _bounded(self, low: float, high: float) -> Tabulated | None:
        """A likelihood is at most one, so the prior's mass beyond a table bounds what the table leaves out."""
        model = self.model
        log_mass = 4 * LOG_LEFT_OUT
        for _ in range(2 if model.prior.normalised else 0):
            last = min(high, model.prior.reach(log_mass).get(TOTAL, math.inf))
            if not low <= last < low + _LISTED:
                break
            values = np.arange(low, last + 1)
            logs = model.log_weight(values)
            if np.isneginf(logs).all():
                break
            table = Truncated(values, logs, (low, high), model.log_weight)
            if log_mass - table.log_weight < 1.5 * LOG_LEFT_OUT:
                self.left_out = LeftOut(math.exp(log_mass - table.log_weight), is_bound=True)
                return table
            log_mass = table.log_weight + 2 * LOG_LEFT_OUT
        return None

    def _smooth(self, low: float, high: float) -> Tabulated | Spread:
        # Built-in likelihoods lose digits in step with the number of animals seen.
        edge = min(high + 1, _FARTHEST)
        return self._bounded(low, high) or self._spread((low, high), edge, self.model.tail(), [], lambda _: 1e-14 * low)

    def _opaque(self, low: float, high: float) -> Tabulated | Spread:
        model = self.model
        if not probing.is_jagged(model, low):
            edge, tail = (high + 1, math.inf) if high < 2**44 else probing.probe_tail(model, low)
            listed = probing.first_listed(model)
            cuts = np.append(low + np.arange(0, listed, SHORTEST_PANEL - 1), probing.turning_points(model, low, edge))
            # `gammaln` in a user's function loses digits in step with N.
            total = self._spread((low, high), edge, tail, cuts, lambda n: 2e-14 * n)
            if total.median() < low + listed or not probing.is_jagged(model, min(total.median(), edge)):
                return total
        values, logs, share = probing.list_jagged(model, low, high)
        if np.isneginf(logs).all():
            raise model.impossible()
        self.left_out = LeftOut(share, is_bound=bool(values[-1] == high))
        return Truncated(values, logs, (low, high), model.log_weight)

    def _spread(
        self, ends: Range, edge: float, tail: float, cuts: Iterable[float], noise: Callable[[Array], Array | float]
    ) -> Spread:
        model = self.model
        landmarks = [*cuts, *(mark for observation in model.observations for mark in observation.landmarks)]
        if tail <= 1:
            raise model.improper()
        found = spread(model.log_weight, ends, edge, tail, landmarks, 1000 if model.opaque else _DOUBLINGS, noise=noise)
        if found is None:
            raise model.impossible()
        total, log_dropped = found
        self.left_out = LeftOut(math.exp(log_dropped - total.log_weight), is_bound=False)
        return total


def spread(
    log_weight: LogWeight,
    ends: Range,
    edge: float,
    tail: float,
    landmarks: Iterable[float] = (),
    doublings: int = 1000,
    **accuracy: Any,
) -> tuple[Spread, float] | None:
    """The distribution with these log weights and the log weight that it drops; None if all weights are zero."""
    low = ends[0]
    marks = np.concatenate([low + _offsets(doublings), np.rint(np.array([*landmarks], dtype=float))])
    edges = np.unique(np.concatenate([[low, edge], marks[(marks > low) & (marks < edge)]]))
    rows = np.zeros(len(edges) - 1, dtype=np.intp)
    order = highest_moment(tail)
    at_edge = []

    def with_edge(values: Array, _: Array) -> Array:
        logs = log_weight(np.concatenate([values, [edge]]))
        at_edge.append(logs[-1])
        return logs[:-1]

    summand = (lambda values, _: log_weight(values)) if math.isinf(tail) else with_edge
    pieces = resolve(summand, rows, edges[:-1], edges[1:], order=order, **accuracy)
    if not len(pieces.panels.rows) and np.isneginf(pieces.points.logs).all():
        return None
    beyond = float(log_power_sum(edge, at_edge[0], tail)) if at_edge else -math.inf
    found = Spread(log_weight, ends, pieces, edge, tail, beyond)
    if edge <= ends[1] and math.isinf(tail) and found.sf((low + edge) / 2) > 1e-12:
        raise InputError(f"The posterior reaches beyond {edge / 2:.0e}, the limit. Give a firmer prior or `limits`.")
    return found, float(pieces.log_dropped[0])


@cache
def _offsets(doublings: int) -> Array:
    """Where the panels start. The first few would seldom fit the steep slope past a small total, so they are halved."""
    _, starts, _ = growing_panels(np.zeros(1), np.array([1e300]), doublings=doublings)
    return np.append(starts, (starts[1:4] + starts[2:5]) / 2)


def highest_moment(tail: float) -> int:
    """Of the mean and variance, how many exist."""
    return 2 if tail > 3 else 1 if tail > 2 else 0
