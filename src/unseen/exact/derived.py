"""Distributions of functions of the unknowns."""

from collections.abc import Callable
from typing import Any

import numpy as np

from unseen.errors import InputError
from unseen.exact.distribution import Distribution, tabulate
from unseen.exact.functions import UserFunction
from unseen.exact.protocols import TOTAL
from unseen.exact.solution import Solution
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import scaled
from unseen.numerics.search import Range


class Linear(Distribution):
    """The distribution of step·n + offset, for a whole step above 0."""

    def __init__(self, base: Distribution, step: int, offset: int) -> None:
        self._base, self._step, self._offset = base, step, offset

    @property
    def ends(self) -> Range:
        low, high = self._base.ends
        return self._step * low + self._offset, self._step * high + self._offset

    def mean(self) -> float:
        return self._step * self._base.mean() + self._offset

    def std(self) -> float:
        return self._step * self._base.std()

    def mode(self) -> int:
        return self._step * self._base.mode() + self._offset

    def log_mass(self, values: Array) -> Array:
        return np.asarray(self._base.logpmf((values - self._offset) / self._step))

    def mass_up_to(self, values: Array) -> Array:
        return self._base.mass_up_to(np.floor((values - self._offset) / self._step))

    def mass_above(self, values: Array) -> Array:
        return self._base.mass_above(np.floor((values - self._offset) / self._step))

    def quantiles(self, levels: Array) -> Array:
        return np.asarray(self._step * self._base.quantiles(levels) + self._offset)


def derive(solution: Solution, function: Callable[..., Any]) -> Distribution:
    model, derived = solution.model, UserFunction(function, "function")
    names = [model.name(name) for name in derived.names]
    if len(names) == 1 and (linear := _as_linear(solution.marginal(names[0]), derived)):
        return linear
    axes, logs = solution.table()
    grid, masses = np.ix_(*axes), scaled(logs)[0]
    cells = {TOTAL: model.total(*grid), **dict(zip(model.unknowns, grid, strict=True))}
    values = derived(*(np.broadcast_to(cells[name], logs.shape)[masses > 0] for name in names))
    if not np.all(np.isfinite(values) & (values == np.round(values))):
        raise InputError("A derived quantity must be a whole number. Round it, as in np.round(100 * a / b).")
    return tabulate(values, masses[masses > 0])


def _as_linear(base: Distribution, function: UserFunction) -> Linear | None:
    """A shift or multiple, such as the number still unseen, needs no table, and so suits any tail."""
    firsts, lasts = base.rows()
    values = np.unique(np.concatenate([firsts, lasts, firsts[0] + np.arange(min(2**16, lasts[-1] - firsts[0]))]))
    values = values[values < 1e12]
    if len(values) < 3:
        return None
    results = function(values)
    step = (results[-1] - results[0]) / (values[-1] - values[0])
    offset = results[0] - step * values[0]
    fits = step > 0 and step.is_integer() and offset.is_integer() and np.array_equal(results, step * values + offset)
    return Linear(base, int(step), int(offset)) if fits else None
