"""Sum a model with several unknowns: on a grid where one fits, and slice by slice where none does."""

import math
from collections.abc import Callable

import numpy as np

from unseen.exact.distribution import Distribution, Mixture, tabulate
from unseen.exact.line import spread
from unseen.exact.model import Model
from unseen.exact.protocols import TOTAL
from unseen.exact.solution import LOG_LEFT_OUT, LeftOut, Solution, Truncated, evaluate
from unseen.exact.spread import EveryOther
from unseen.exact.window import Endless, enclose, size
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import in_blocks, log, log_sum, scaled
from unseen.numerics.summation import SHORTEST_PANEL, log_power_sum, log_sums

_GRID_CELLS = 10**6
_FARTHEST = 2.0**36  # a slice is followed 2^14 times further still, and parity must survive in a float
_TRUSTED = math.log(1e-4)  # a marginal's entry this large is right to eight digits despite what the grid leaves out


def solve_joint(model: Model) -> Solution:
    ranges = [model.range(name) for name in model.unknowns]
    low, high = model.range(TOTAL)
    if not size(ranges) or low > high:
        raise model.impossible()
    if not model.opaque and model.tail() <= 1:
        raise model.improper()

    # A likelihood is at most one, so the prior's mass outside a box bounds what the box leaves out.
    log_mass = LOG_LEFT_OUT - 3
    for _ in range(4):
        reach = model.prior.reach(log_mass)
        box = [
            (low, min(high, reach.get(name, high))) for name, (low, high) in zip(model.unknowns, ranges, strict=True)
        ]
        box = ranges if size(ranges) <= max(4 * size(box), 10**4) and math.isfinite(size(ranges)) else box
        if not 0 < size(box) <= _GRID_CELLS or (model.opaque and box != ranges):
            break
        axes = [np.arange(low, high + 1) for low, high in box]
        logs = evaluate(model.log_weight, axes)
        log_weight = float(log_sum(logs))
        if box == ranges or log_mass - log_weight < LOG_LEFT_OUT:
            return Grid(model, axes, logs, LeftOut(0.0 if box == ranges else math.exp(log_mass - log_weight), True))
        log_mass = log_weight + LOG_LEFT_OUT - 1 if math.isfinite(log_weight) else 3 * log_mass

    if _sliceable(model):
        return Sliced(model)
    try:
        axes, logs, spill = enclose(model.log_weight, ranges, [high if high < 1e9 else 0 for _, high in box])
    except Endless:
        raise model.improper() from None
    return Grid(model, axes, logs, LeftOut(spill, is_bound=False))


class Grid(Solution):
    """Every cell that matters, listed."""

    def __init__(self, model: Model, axes: list[Array], logs: Array, left_out: LeftOut) -> None:
        self.model, self._axes, self._logs, self.left_out = model, axes, logs, left_out
        self._weights, top = scaled(logs)
        self.log_weight = float(log(self._weights.sum()) + top)
        if self.log_weight == -math.inf:
            raise model.impossible()
        self._marginals: dict[str, Distribution] = {}

    def table(self) -> tuple[list[Array], Array]:
        return self._axes, self._logs

    def marginal(self, name: str) -> Distribution:
        if name not in self._marginals:
            self._marginals[name] = self._marginal(name)
        return self._marginals[name]

    def _marginal(self, name: str) -> Distribution:
        model = self.model
        if name in model.unknowns:
            index = model.unknowns.index(name)
            values = self._axes[index]
            masses = self._weights.sum(axis=tuple(other for other in range(len(self._axes)) if other != index))
        else:
            totals = tabulate(model.total(*np.ix_(*self._axes)), self._weights)
            values = np.arange(totals.ends[0], totals.ends[1] + 1)
            masses = np.exp(totals.log_mass(values))
        whole = self.left_out.is_bound and not self.left_out.mass
        return Truncated(
            values,
            log(masses),
            model.range(name),
            lambda far: log_slices(model, name, far) - self.log_weight,
            -600.0 if whole else _TRUSTED,
        )


class Sliced(Solution):
    """Each marginal is summed like a single unknown, whose weight at a value is the sum over the slice there."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._marginals: dict[str, Mixture] = {}
        self.left_out = LeftOut(0.0, is_bound=False)
        self.log_weight = self.marginal(TOTAL).log_weight

    def marginal(self, name: str) -> Mixture:
        if name not in self._marginals:
            self._marginals[name] = self._marginal(name)
        return self._marginals[name]

    def _marginal(self, name: str) -> Mixture:
        model = self.model
        low, high = model.range(name)
        halves, log_weights, dropped = [], [], []
        # Weights may zigzag with parity, so even and odd values are summed apart.
        for offset in (0, 1):
            ends = np.ceil((low - offset) / 2), np.floor((high - offset) / 2)

            def log_weight(values: Array, offset: int = offset) -> Array:
                return log_slices(model, name, 2 * values + offset)

            edge = min(ends[1] + 1, _FARTHEST) if math.isinf(high) else ends[1] + 1
            found = ends[0] <= ends[1] and spread(log_weight, ends, edge, model.tail(name), noise=lambda _: 1e-7)
            if found:
                halves.append(EveryOther(found[0], offset))
                log_weights.append(found[0].log_weight)
                dropped.append(found[1])
        if not halves:
            raise model.impossible()
        if name == TOTAL:
            self.left_out = LeftOut(math.exp(log_sum(dropped) - log_sum(log_weights)), is_bound=False)
        return Mixture(halves, log_weights)


def _sliceable(model: Model) -> bool:
    return not model.opaque and len(model.unknowns) == 2 and 1 in model.total_weights.values()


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

    if _sliceable(model):
        tail = model.tail_along(frozenset(free)) if name == fixed else math.inf
        return in_blocks(lambda *rows: _line_sums(log_weight, *rows, tail), values, lows[:, 0], highs[:, 0], cost=256)

    def enclosed(value: Array, low: Array, high: Array) -> float:
        ranges = list(zip(low, high, strict=True))
        if not size(ranges):
            return -math.inf
        return float(log_sum(enclose(lambda *others: log_weight(value, *others), ranges, [0] * len(free))[1]))

    return np.array([enclosed(*row) for row in zip(values, lows, highs, strict=True)])


def _line_sums(log_weight: Callable[..., Array], values: Array, low: Array, high: Array, tail: float) -> Array:
    """Σ over the second argument from low to high, per value of the first; neighbours are paired to undo zigzags."""
    scale = SHORTEST_PANEL * 2.0 ** np.floor(np.log2(1 + values / SHORTEST_PANEL))
    far = low + 2.0**14 * scale + 2.0**36
    endless = np.isinf(high)
    high = np.where(endless, far, high)

    def paired(steps: Array, rows: Array) -> Array:
        firsts = low[rows] + 2 * steps
        return np.asarray(np.logaddexp(log_weight(values[rows], firsts), log_weight(values[rows], firsts + 1)))

    pairs = np.floor((high - low + 1) / 2)
    sums = log_sums(paired, np.zeros(len(values)), pairs - 1, scale)
    last = np.maximum(high, low)
    if endless.any() and math.isfinite(tail):
        beyond = log_power_sum(last, paired(pairs, np.arange(len(values))) - math.log(2), tail)
        sums = np.where(endless, np.logaddexp(sums, beyond), sums)
    unpaired = (high >= low) & (2 * pairs < high - low + 1)
    return np.where(unpaired, np.logaddexp(sums, log_weight(values, last)), sums)
