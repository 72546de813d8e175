"""Distributions of functions of the unknowns."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from unseen.core.distribution import Distribution, Tabulated, pooled
from unseen.errors import InputError
from unseen.exact.functions import UserFunction
from unseen.exact.protocols import TOTAL
from unseen.exact.solution import Solution
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import scaled
from unseen.numerics.search import Range

_FAR = 2.0 ** np.array([111, 112])  # a heavy tail is a pure power law here
_LISTED = 2**21
_ROUGH_MASS = 1e-6
_RANGES = 50_000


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


class Derived(Tabulated):
    """A table that ends, of a quantity that may not: its moments exist only below `order`."""

    def __init__(self, values: Array, masses: Array, order: float, sign: float) -> None:
        super().__init__(*pooled(values, masses))
        self._order, self._sign = order, sign

    def mean(self) -> float:
        return super().mean() if self._order > 1 else self._sign * math.inf

    def std(self) -> float:
        return super().std() if self._order > 2 else math.inf


def derive(solution: Solution, function: Callable[..., Any]) -> Distribution:
    derived = UserFunction(function, "function")
    names = [solution.model.name(name) for name in derived.names]
    marginals = [solution.marginal(name) for name in names]
    if len(names) == 1 and (linear := _as_linear(marginals[0], derived)):
        return linear
    cells, masses = (len(names) == 1 and _heavy_cells(marginals[0])) or _table_cells(solution, names)
    values = derived(*cells)
    if not np.all(np.isfinite(values) & (values == np.round(values))):
        raise InputError("A derived quantity must be a whole number. Round it, as in np.round(100 * a / b).")
    return Derived(values, masses, *_tail(marginals, derived))


def _table_cells(solution: Solution, names: Sequence[str]) -> tuple[list[Array], Array]:
    model, (axes, logs) = solution.model, solution.table()
    grid, masses = np.ix_(*axes), scaled(logs)[0]
    cells = {TOTAL: model.total(*grid), **dict(zip(model.unknowns, grid, strict=True))}
    return [np.broadcast_to(cells[name], logs.shape)[masses > 0] for name in names], masses[masses > 0]


def _heavy_cells(base: Distribution) -> tuple[list[Array], Array] | None:
    """Under a heavy tail: each value that matters, and then narrow ranges, each standing at its middle."""
    if math.isinf(_decay(base)):
        return None
    listed = base.quantiles(np.array([1e-13])) + np.arange(_LISTED)
    if base.sf(listed[-1]) > _ROUGH_MASS:
        return None
    edges = np.geomspace(listed[-1], _FAR[0], _RANGES).round()
    values = np.append(listed, ((edges[:-1] + edges[1:] + 1) / 2).round())
    masses = np.append(-np.diff(base.sf(np.append(listed[0] - 1, listed))), -np.diff(base.sf(edges)))
    return [values[masses > 0]], masses[masses > 0]


def _decay(base: Distribution) -> float:
    """The power with which the chance of exceeding a value falls."""
    near, far = base.sf(_FAR)
    return math.log2(near / far) if far > 0 else math.inf


def _tail(marginals: Sequence[Distribution], function: UserFunction) -> tuple[float, float]:
    """The order from which moments diverge, and the function's sign, as the heavy-tailed unknowns grow in step."""
    decays = [_decay(each) for each in marginals]
    if math.isinf(min(decays)):
        return math.inf, 1
    scales = [np.ones(2) if math.isinf(decay) else _FAR for decay in decays]
    near, far = function(*((each.median() + 1) * scale for each, scale in zip(marginals, scales, strict=True)))
    growth = math.log2((1 + abs(far)) / (1 + abs(near)))
    return round(min(decays) / growth, 6) if growth > 0 else math.inf, math.copysign(1, far)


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
