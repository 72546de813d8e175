"""Sum a model with several unknowns: on a grid where one fits, and slice by slice where none does."""

import math
from functools import partial

import numpy as np

from unseen.core.distribution import Distribution
from unseen.exact.model import Model
from unseen.exact.protocols import TOTAL
from unseen.exact.slices import Sliced, log_slices, sliceable
from unseen.exact.solution import LOG_LEFT_OUT, MOST_CELLS, LeftOut, Solution, Truncated, evaluate
from unseen.exact.window import Endless, enclose_all
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import log, scaled
from unseen.numerics.search import size

_GRID_CELLS = 6 * 10**6  # beyond this, slices are quicker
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
        reach = model.prior.reach(log_mass) if model.prior.normalised else {}
        box = [
            (low, min(high, reach.get(name, high))) for name, (low, high) in zip(model.unknowns, ranges, strict=True)
        ]
        box = ranges if size(ranges) <= max(4 * size(box), 10**4) and math.isfinite(size(ranges)) else box
        if not 0 < size(box) <= (_GRID_CELLS if sliceable(model) else MOST_CELLS) or (model.opaque and box != ranges):
            break
        axes = [np.arange(low, high + 1) for low, high in box]
        logs = evaluate(model.log_weight, axes)
        if box == ranges:
            return Grid(model, axes, logs, LeftOut(0.0, is_bound=True))
        if logs.max() == -math.inf:
            log_mass *= 3
            continue
        grid = Grid(model, axes, logs, LeftOut(1.0, is_bound=True))
        if log_mass - grid.log_weight < LOG_LEFT_OUT:
            grid.left_out = LeftOut(math.exp(log_mass - grid.log_weight), is_bound=True)
            return grid
        log_mass = grid.log_weight + LOG_LEFT_OUT - 1

    if sliceable(model):
        return Sliced(model)
    try:
        axes, logs, spill = enclose_all(model.log_weight, ranges, [high if high < 1e9 else 0 for _, high in box])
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

    def table(self) -> tuple[list[Array], Array]:
        return self._axes, self._logs

    def _marginal(self, name: str) -> Distribution:
        model = self.model
        if name in model.unknowns:
            index = model.unknowns.index(name)
            values = self._axes[index]
            masses = self._weights.sum(axis=tuple(other for other in range(len(self._axes)) if other != index))
        else:
            totals = model.total(*np.ix_(*self._axes))
            masses = np.bincount((totals - totals.flat[0]).astype(np.intp).ravel(), self._weights.ravel())
            values = totals.flat[0] + np.arange(len(masses))
        whole = self.left_out.is_bound and not self.left_out.mass
        return Truncated(
            values,
            log(masses / masses.sum()) + self.log_weight,
            model.range(name),
            partial(log_slices, model, name),
            -600.0 if whole else _TRUSTED,
        )
