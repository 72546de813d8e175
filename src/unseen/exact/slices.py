"""Marginals of several unknowns as sums over slices, for far tails and for posteriors too wide for a grid."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from unseen.core.mixture import Mixture
from unseen.exact.derived import Linear
from unseen.exact.line import highest_moment, spread
from unseen.exact.model import Model
from unseen.exact.protocols import TOTAL
from unseen.exact.solution import LeftOut, Solution
from unseen.exact.window import enclose
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import in_blocks, log_sum
from unseen.numerics.search import size
from unseen.numerics.summation import SHORTEST_PANEL, log_power_sum, log_sums
from unseen.progress import working

_SMOOTH_TOLERANCE = 1e-6  # a polynomial that fits a smooth panel to this sums it to about nine digits
_WIDEST = 2.0**40  # much farther out floats lose the parity; a posterior with mass there is refused


class Sliced(Solution):
    """Each marginal is summed like a single unknown, whose weight at a value is the sum over the slice there."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.marginal(TOTAL)  # which also sums the whole

    @working("Summing")
    def _marginal(self, name: str) -> Mixture:
        model = self.model
        (low, high), tail = model.range(name), model.tail(name)
        halves, log_weights, dropped = [], [], []
        period = _period(model, name)
        for offset in range(period):
            ends = np.ceil((low - offset) / period), np.floor((high - offset) / period)
            log_weight = partial(_log_alternate_slices, model, name, period, offset)
            edge = min(ends[1] + 1, _scale(model) * _stretch(tail - highest_moment(tail)))
            found = ends[0] <= ends[1] and spread(
                log_weight, ends, edge, tail, doublings=2, tolerance=_SMOOTH_TOLERANCE
            )
            if found:
                halves.append(Linear(found[0], period, offset))
                log_weights.append(found[0].log_weight)
                dropped.append(found[1])
        if not halves:
            raise model.impossible()
        if name == TOTAL:
            self.log_weight = float(log_sum(log_weights))
            self.left_out = LeftOut(math.exp(log_sum(dropped) - self.log_weight), is_bound=False)
        return Mixture(halves, log_weights)


def _period(model: Model, name: str) -> int:
    """Weights zigzag with the parity of the total, so its even and odd values are summed apart."""
    return 1 if model.total_weights.get(name, 1) == 2 else 2


def _log_alternate_slices(model: Model, name: str, period: int, offset: int, steps: Array) -> Array:
    return log_slices(model, name, period * steps + offset)


def sliceable(model: Model) -> bool:
    return not model.opaque and len(model.unknowns) == 2 and 1 in model.total_weights.values()


def _scale(model: Model) -> float:
    """A size beyond which neither the data, the prior nor the limits have any feature left."""
    sizes = [SHORTEST_PANEL, model.range(TOTAL)[0] ** 2, *model.prior.reach(-50).values()]
    sizes += [model.range(name)[1] for name in model.unknowns]
    return min(2.0 ** math.ceil(math.log2(max(size for size in sizes if math.isfinite(size)) + 1)), _WIDEST)


def _stretch(tail: float) -> float:
    """How many times that size to go, for a power law to stand in for the rest to nine digits."""
    return 2.0 ** min(2 + math.ceil(30 / tail), 28)


def log_slices(model: Model, name: str, values: Array) -> Array:
    """The log weight of all cells in which an unknown, or the total, takes each value."""
    weights = model.total_weights
    fixed = name if name in weights else min((n for n in weights if weights[n]), key=weights.__getitem__)
    free = [unknown for unknown in model.unknowns if unknown != fixed]

    def log_weight(value: Array, *others: Array) -> Array:
        cells = dict(zip(free, others, strict=True))
        if name != fixed:
            value = (value - sum(weights[unknown] * cells[unknown] for unknown in free)) / weights[fixed]
        cells[fixed] = np.maximum(np.floor(value), 0)
        logs = model.log_weight(*np.broadcast_arrays(*(cells[unknown] for unknown in model.unknowns)))
        return np.where(cells[fixed] == value, logs, -np.inf)

    lows, highs = (np.tile(ends, (len(values), 1)) for ends in np.array([model.range(unknown) for unknown in free]).T)
    if name != fixed:
        for column, unknown in enumerate(free):
            if weights[unknown]:
                room = values - weights[fixed] * model.range(fixed)[0]
                highs[:, column] = np.minimum(highs[:, column], np.floor(room / weights[unknown]))
                if len(free) == 1:
                    need = values - weights[fixed] * model.range(fixed)[1]
                    lows[:, column] = np.maximum(lows[:, column], np.ceil(need / weights[unknown]))
    elif len(free) == 1 and (weight := weights[free[0]]):  # the total's own ends would be jumps within the slice
        least, most = ((end - weights[fixed] * values) / weight for end in model.range(TOTAL))
        lows[:, 0], highs[:, 0] = np.maximum(lows[:, 0], np.ceil(least)), np.minimum(highs[:, 0], np.floor(most))

    if sliceable(model):
        tail = model.tail_along(frozenset(free)) if name == fixed else math.inf
        sums = partial(_line_sums, log_weight, tail, _scale(model), _period(model, free[0]))
        return in_blocks(sums, values, lows[:, 0], highs[:, 0], cost=256)

    def enclosed(value: Array, low: Array, high: Array) -> float:
        ranges = list(zip(low, high, strict=True))
        if not size(ranges):
            return -math.inf
        return float(log_sum(enclose(lambda *others: log_weight(value, *others), ranges, [0] * len(free))[1]))

    return np.array([enclosed(*row) for row in zip(values, lows, highs, strict=True)])


def _line_sums(
    log_weight: Callable[..., Array], tail: float, scale: float, period: int, values: Array, low: Array, high: Array
) -> Array:
    """Σ over the second argument from low to high, per value of the first; a period's sum undoes any zigzag."""
    first = SHORTEST_PANEL * 2.0 ** np.floor(np.log2(1 + values / SHORTEST_PANEL))
    far = low + np.maximum(4 * first, scale) * _stretch(tail) - 1
    endless = np.isinf(high)
    high = np.where(endless, far, high)

    def per_period(steps: Array, rows: Array) -> Array:
        firsts = low[rows] + period * steps
        return np.asarray(np.logaddexp.reduce([log_weight(values[rows], firsts + at) for at in range(period)]))

    periods = np.floor((high - low + 1) / period)
    sums = log_sums(per_period, np.zeros(len(values)), periods - 1, first - 1, _SMOOTH_TOLERANCE)
    last = np.maximum(high, low)
    if endless.any() and math.isfinite(tail):
        beyond = log_power_sum(last, per_period(periods, np.arange(len(values))) - math.log(period), tail)
        sums = np.where(endless, np.logaddexp(sums, beyond), sums)
    left_over = (high >= low) & (period * periods < high - low + 1)
    return np.where(left_over, np.logaddexp(sums, log_weight(values, last)), sums)
