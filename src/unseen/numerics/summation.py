"""Sums over ranges of whole numbers that are too wide to list, at a cost that does not grow with the range.

A range is cut into panels. On each, the summand is interpolated by a Chebyshev polynomial through 25 whole numbers,
and that polynomial is summed in closed form (Euler–Maclaurin). A panel that the polynomial does not fit is split, and
a short one is listed, so jumps and narrow peaks cost a few more rounds. Many sums, called rows, run at once.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.polynomial import chebyshev

from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import log, log_sum_by

LogWeight = Callable[[Array, Array], Array]  # (values, the row of each) -> log weights

SHORTEST_PANEL = 256  # the nodes of a shorter panel would coincide
_DEGREE = 24  # fourteen digits of a power law over a doubling panel
_NODES = (1 - np.cos(np.pi * np.arange(_DEGREE + 1) / _DEGREE)) / 2
_NEIGHBOURS = np.clip(np.arange(_DEGREE + 1)[:, None] + np.arange(-2, 3), 0, _DEGREE)
_MOST_EVALUATIONS = 2 * 10**7  # a few seconds' work
_FEW_POSITIONS = 128
_GENTLE = 12  # a polynomial of this degree easily follows a log weight that changes by no more over a panel
_STEEP_MISFIT = 1e-6  # the most that rounding error may excuse on any other panel

# Σ f = ∫f/h − h f′/24 + 7h³f‴/5760 − ..., between the half-integers around the range, for nodes h apart.
_IDENTITY = np.eye(_DEGREE + 1)
_POWERS = np.array([-1, 1, 3, 5])
_TERMS = np.array(
    [chebyshev.chebint(_IDENTITY)]
    + [
        factor * np.pad(chebyshev.chebder(_IDENTITY, order), ((0, order + 1), (0, 0)))
        for order, factor in ((1, -1 / 24), (3, 7 / 5760), (5, -31 / 967680))
    ]
)
_TERMS[:, 0] -= np.einsum("tij,i->tj", _TERMS, (-1.0) ** np.arange(_DEGREE + 2))  # each sum starts from zero
_WHOLE_TERMS = _TERMS.sum(axis=1)


@dataclass(frozen=True)
class Points:
    """Values that were listed one by one."""

    rows: Array
    values: Array
    logs: Array


@dataclass(frozen=True)
class Panels:
    """Ranges on which the summand is exp(scale) times a polynomial, which takes `heights` at `nodes`."""

    rows: Array
    starts: Array
    widths: Array
    nodes: Array
    heights: Array
    coefficients: Array
    scales: Array

    def shares(self) -> Array:
        """The part of each panel's sum that each node carries, in units of exp(scale)."""
        return np.asarray((self._whole[:, None] @ _interpolators(self.widths))[:, 0] * self.heights)

    def log_sums(self) -> Array:
        return np.asarray(log(np.maximum(np.vecdot(self._whole, self.coefficients), 0)) + self.scales)

    def running_sums(self) -> Array:
        """Per panel, the Chebyshev coefficients of the sum up to a value, in units of exp(scale)."""
        return np.asarray(np.einsum("tcp,pt->pc", _TERMS @ self.coefficients.T, (2 / self.widths[:, None]) ** _POWERS))

    @property
    def _whole(self) -> Array:
        """The sum of each Chebyshev polynomial over each panel."""
        return np.asarray((2 / self.widths[:, None]) ** _POWERS @ _WHOLE_TERMS)


@dataclass(frozen=True)
class Pieces:
    points: Points
    panels: Panels
    log_dropped: Array  # per row, an upper estimate of the sum over the panels dropped as negligible

    def log_sums(self) -> Array:
        rows = np.concatenate([self.points.rows, self.panels.rows])
        return log_sum_by(rows, np.concatenate([self.points.logs, self.panels.log_sums()]), len(self.log_dropped))


def growing_panels(
    low: Array, high: Array, first: Array | float = SHORTEST_PANEL - 1, doublings: int = 1000
) -> tuple[Array, Array, Array]:
    """Rows, starts and stops (excluded) of panels from each low to its high. By default the first will be listed.

    Their widths double so many times, and then quadruple, which a smooth tail allows.
    """
    first = np.broadcast_to(first, low.shape)
    count = int(np.log2(np.max(np.maximum(high - low, 0) / first) + 1)) + 2
    powers = np.append(np.arange(min(doublings, count)), np.arange(min(doublings, count), count + 2, 2))
    edges = np.minimum(low[:, None] + first[:, None] * (2.0**powers - 1), high[:, None] + 1)
    rows, columns = np.nonzero(edges[:, 1:] > edges[:, :-1])
    return rows, edges[rows, columns], edges[rows, columns + 1]


def resolve(
    log_weight: LogWeight,
    rows: Array,
    starts: Array,
    stops: Array,
    *,
    count: int = 1,
    order: int = 0,
    tolerance: float = 1e-14,
    noise: Callable[[Array], Array | float] = lambda _: 0.0,
) -> Pieces:
    """Split the given panels until each is listed, fitted or negligible.

    With one row, `order` keeps moments up to that order accurate too. `noise` is the rounding error of the log weight
    near the given values: no panel is asked to fit better than that.
    """
    points, panels = [], []
    log_dropped = np.full(count, -np.inf)
    yardstick = _Yardstick(count, order)
    evaluations = 0
    while len(starts):
        short = stops - starts < SHORTEST_PANEL
        listed_rows, listed = listing(rows[short], starts[short], stops[short])
        rows, starts, widths = rows[~short], starts[~short], (stops - starts)[~short]
        nodes = panel_nodes(starts, widths)
        evaluations += listed.size + nodes.size
        if evaluations > _MOST_EVALUATIONS:
            raise InputError(
                "The posterior is too wide and jagged to sum. Give `limits`, or a smooth prior and likelihood."
            )
        logs = log_weight(
            np.concatenate([listed, nodes.ravel()]), np.concatenate([listed_rows, rows.repeat(_DEGREE + 1)])
        )
        points.append((listed_rows, listed, logs[: len(listed)]))
        logs = logs[len(listed) :].reshape(nodes.shape)
        yardstick.add(*points[-1], rows, nodes, logs)

        scales, ceiling = logs.max(axis=1), panel_ceilings(logs) + np.log(widths)
        room = yardstick.sizes(rows, starts, widths) + np.log(tolerance) - np.maximum(ceiling, -1e300)
        dropped = (room > 3 + np.log(tolerance / 1e-14)) | np.isneginf(scales)
        log_dropped = np.logaddexp(log_dropped, log_sum_by(rows[dropped], ceiling[dropped], count))
        kept = (~dropped).nonzero()
        rows, starts, widths, nodes, logs, scales, room = (
            column[kept] for column in (rows, starts, widths, nodes, logs, scales, room)
        )
        heights = np.exp(logs - scales[:, None])
        coefficients = panel_coefficients(widths, heights)
        sizes = np.abs(coefficients)
        misfit, earlier = sizes[:, -4:].max(axis=1), sizes[:, -10:-6].max(axis=1)
        rounding = 1e-8 + 1e-14 * np.abs(scales) + noise(starts + widths)
        # A narrow peak that one node has grazed misfits no worse than great rounding error does, but it is steep.
        rounding = np.where(logs.min(axis=1) > scales - _GENTLE, rounding, np.minimum(rounding, _STEEP_MISFIT))
        stalled = (misfit < rounding) & (30 * misfit > earlier)
        fitted = (log(misfit) < room) | (misfit < 1e-14) | stalled
        panels.append([column[fitted] for column in (rows, starts, widths, nodes, heights, coefficients, scales)])
        if fitted.all():
            break
        rows, starts, stops = split_panels(rows[~fitted], starts[~fitted], widths[~fitted])
    return Pieces(Points(*_joined(points)), Panels(*_joined(panels)), log_dropped)


class _Yardstick:
    """A running lower estimate of each row's sum, and of its highest moment about the peak."""

    def __init__(self, count: int, order: int) -> None:
        self._sums = np.full(count, -np.inf)
        self._order = order
        self._values = self._logs = np.empty(0)

    def add(self, point_rows: Array, points: Array, point_logs: Array, rows: Array, nodes: Array, logs: Array) -> None:
        strips = np.minimum(logs[:, 1:], logs[:, :-1]) + log(nodes[:, 1:] - nodes[:, :-1])
        np.maximum.at(self._sums, point_rows, point_logs)
        np.maximum.at(self._sums, rows, np.maximum(strips.max(axis=1), logs.max(axis=1)))
        if self._order:
            self._values = np.concatenate([self._values, points, nodes[:, 1:].ravel()])
            self._logs = np.concatenate([self._logs, point_logs, strips.ravel()])

    def sizes(self, rows: Array, starts: Array, widths: Array) -> Array:
        """The log of the amount against which each panel's error counts."""
        allowed = self._sums[rows]
        if self._order:
            peak = self._values[np.argmax(self._logs)]
            moment = np.max(self._logs + self._order * np.log1p(np.abs(self._values - peak)))
            allowed = np.minimum(allowed, moment - self._order * np.log1p(np.abs(starts - peak) + widths))
        return np.asarray(allowed)


def panel_ceilings(logs: Array) -> Array:
    """How high the log weight may rise between nodes: the best node plus the steepest step near it."""
    near = logs[np.arange(len(logs))[:, None], _NEIGHBOURS[logs.argmax(axis=1)]]
    with np.errstate(invalid="ignore"):
        steps = np.abs(near[:, 1:] - near[:, :-1])
    return np.asarray(near[:, 2] + np.where(np.isfinite(steps), steps, 0).max(axis=1))


@lru_cache(maxsize=4096)
def _interpolator(width: float) -> Array:
    """The matrix from heights at a panel's nodes, which are rounded to whole numbers, to Chebyshev coefficients."""
    positions = (2 * np.round((width - 1) * _NODES) + 1) / width - 1
    return np.linalg.inv(np.cos(np.arccos(positions)[:, None] * np.arange(_DEGREE + 1)))


def _interpolators(widths: Array) -> Array:
    matrices = [_interpolator(width) for width in np.minimum(widths, 2.0**52).tolist()]
    return np.array(matrices).reshape(-1, _DEGREE + 1, _DEGREE + 1)


def panel_nodes(starts: Array, widths: Array) -> Array:
    return np.asarray(starts[:, None] + np.rint((widths[:, None] - 1) * _NODES))


def panel_coefficients(widths: Array, heights: Array) -> Array:
    return np.asarray(np.einsum("pcn,pn->pc", _interpolators(widths), heights))


def chebyshev_sums(positions: Array, coefficients: Array) -> Array:
    """Each row's polynomial at its own position. For a few, cosines are quicker than the recurrence's many steps."""
    if len(positions) > _FEW_POSITIONS:
        return np.asarray(chebyshev.chebval(positions, coefficients.T, tensor=False))
    return np.asarray(np.vecdot(np.cos(np.arccos(positions)[:, None] * np.arange(coefficients.shape[1])), coefficients))


def listing(rows: Array, starts: Array, stops: Array) -> tuple[Array, Array]:
    lengths = (stops - starts).astype(np.intp)
    offsets = starts - (lengths.cumsum() - lengths)
    return rows.repeat(lengths), offsets.repeat(lengths) + np.arange(lengths.sum())


def split_panels(rows: Array, starts: Array, widths: Array) -> tuple[Array, Array, Array]:
    edges = starts[:, None] + np.floor(widths[:, None] * np.arange(5) / 4)
    return np.repeat(rows, 4), edges[:, :-1].ravel(), edges[:, 1:].ravel()


def _joined(rounds: Sequence[Sequence[Array]]) -> Iterator[Array]:
    return (np.concatenate(column) for column in zip(*rounds, strict=True))


def log_power_sum(start: Array | float, log_first: Array | float, exponent: float) -> Array:
    """log Σ w(n) from a distant start to infinity, where w falls as n^−exponent from w(start) = exp(log_first)."""
    return np.asarray(log_first + log(start / (exponent - 1)))


def log_sums(
    log_weight: LogWeight, low: Array, high: Array, first: Array | float = SHORTEST_PANEL, tolerance: float = 1e-9
) -> Array:
    """log Σ exp(log_weight) from each low to its high; −inf where the range is empty."""
    panels = growing_panels(low, high, first, doublings=2)
    if not len(panels[0]):
        return np.full(len(low), -np.inf)
    return resolve(log_weight, *panels, count=len(low), tolerance=tolerance).log_sums()
