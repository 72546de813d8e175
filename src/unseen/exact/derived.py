"""Distributions of functions of the unknowns."""

import math
from collections.abc import Sequence

import numpy as np

from unseen.core.distribution import Distribution
from unseen.core.quantity import Quantity
from unseen.core.tabulated import Tabulated, pooled
from unseen.core.wording import percent
from unseen.errors import InputError
from unseen.exact.cloud import Cloud
from unseen.exact.functions import UserFunction
from unseen.exact.solution import MOST_CELLS, Solution, evaluate
from unseen.numerics.arrays import Array
from unseen.numerics.search import Range, first_true

_FAR = 2.0 ** np.array([111, 112])  # a heavy tail is a pure power law here
_LISTED = (2**16, 2**21)  # values of one unknown; the longer list is for functions that ranges cannot follow
_RANGES = 50_000  # beyond the list, this many of equal ratio and as many of equal probability
_LOG_NEGLIGIBLE = -600  # short of underflow
_MOST_STEPS = 256  # a function that changes in more ranges than this is not a matter of a few thresholds
_ROUGH_MASS = 1e-6  # so little may stand at the middle of its range without touching six digits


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

    def __init__(self, values: Array, masses: Array, order: float = math.inf, sign: float = 1) -> None:
        super().__init__(*pooled(values, masses))
        self._order, self._sign = order, sign

    def mean(self) -> float:
        return super().mean() if self._order > 1 else self._sign * math.inf

    def std(self) -> float:
        return super().std() if self._order > 2 else math.inf


class Chance(Derived):
    """The answer to a yes-or-no question: a distribution on 0 for no and 1 for yes."""

    @property
    def probability(self) -> float:
        """The probability of yes, which `float` and `mean` give too."""
        return float(self.pmf(1))

    def __float__(self) -> float:
        return self.probability

    def __repr__(self) -> str:
        return f"<Chance: {percent(self.probability)}>"


def derive(solution: Solution, function: UserFunction, cloud: Cloud | None) -> Distribution | Quantity:
    """`cloud` is needed if the function has a continuous unknown."""
    names = [name if cloud and name in cloud.values else solution.model.name(name) for name in function.names]
    marginals = [cloud.marginal(name) if cloud and name in cloud.priors else solution.marginal(name) for name in names]
    if cloud:
        columns, masses = [cloud.values[name] for name in names], cloud.masses
    elif len(names) > 1:
        cells, masses = solution.cells()
        columns = [cells[name] for name in names]
    else:
        base = solution.marginal(names[0])
        if linear := _as_linear(base, function):
            return linear
        values, masses = _line_cells(base, function)
        columns = [values]
    results = function(*columns)
    if results.dtype == bool:
        return Chance(results.astype(float), masses)
    tail = _tail(marginals, function)
    return Derived(results, masses, *tail) if np.all(results == np.round(results)) else Quantity(results, masses, *tail)


def _line_cells(base: Distribution, function: UserFunction) -> tuple[Array, Array]:
    """Values of one unknown and their masses: single values first, and then ranges that each stand at their middle."""
    low, high = base.quantiles(np.array([1e-13, 1 - 1e-13]))
    high = _FAR[0] if math.isfinite(decay(base)) else min(high, _FAR[0])
    if isinstance(base, Tabulated):
        values, logs = base.listed()
        return values[logs > _LOG_NEGLIGIBLE], np.exp(logs[logs > _LOG_NEGLIGIBLE])
    if high - low < MOST_CELLS:
        values = np.arange(low, high + 1)
        masses = np.exp(evaluate(base.log_mass, [values]))
        return values[masses > 0], masses[masses > 0]
    for listed in _LISTED:
        lasts = low + np.arange(listed)
        cuts = np.append(np.geomspace(lasts[-1], high, _RANGES), base.rough_quantiles(np.linspace(0, 1, _RANGES)[1:-1]))
        cuts = np.unique(cuts.round().clip(lasts[-1], high))
        steps = _steps(function, cuts[:-1] + 1, cuts[1:])
        lasts = np.unique(np.concatenate([lasts, cuts, [] if steps is None else steps]))
        firsts = np.append(low, lasts[:-1] + 1)
        masses = -np.diff(base.sf(np.append(low - 1, lasts[:-1])), append=0)
        values = ((firsts + lasts) / 2).round()[masses > 0]
        if steps is not None or base.sf(cuts[0]) < _ROUGH_MASS or _is_gradual(function(values[values > cuts[0]])):
            return values, masses[masses > 0]
    raise InputError(
        "The posterior is too wide to list, and the function jumps about too much to be followed over ranges of it. "
        "Ask for a threshold, a fraction or a multiple, or give `limits`."
    )


def _steps(function: UserFunction, firsts: Array, lasts: Array) -> Array | None:
    """The last value before each change of a function that seldom changes; None if it changes often."""
    probes = np.array([firsts, np.minimum(firsts + 1, lasts), ((firsts + lasts) / 2).round(), lasts])
    results = function(probes)
    changing = np.any(results != results[0], axis=0)
    if changing.sum() > _MOST_STEPS or np.any(results[0, changing] == results[-1, changing]):
        return None
    if not changing.any():
        return np.empty(0)
    before = results[0, changing, None]
    return first_true(lambda values: function(values) != before, firsts[changing], lasts[changing]) - 1


def _is_gradual(results: Array) -> bool:
    """Whether these are fractions that seldom turn, so that the middle of a range speaks for it."""
    if results.dtype == bool or np.all(results == np.round(results)):
        return False
    changes = np.diff(results)
    return bool(np.count_nonzero(np.diff(np.sign(changes[changes != 0]))) <= _MOST_STEPS)


def decay(base: Distribution | Quantity) -> float:
    """The power with which the chance of exceeding a value falls; infinite for a light tail."""
    if isinstance(base, Quantity):
        return base.order
    near, far = base.sf(_FAR)
    return math.log2(near / far) if far > 0 else math.inf


def _tail(marginals: Sequence[Distribution | Quantity], function: UserFunction) -> tuple[float, float]:
    """The order from which moments diverge, and the function's sign, as the heavy-tailed unknowns grow in step."""
    decays = [decay(each) for each in marginals]
    if math.isinf(min(decays)):
        return math.inf, 1
    near, far = function(
        *(
            np.full(2, float(each.median()))
            if math.isinf(power)
            else math.copysign(abs(each.median()) + 1, getattr(each, "sign", 1)) * _FAR
            for each, power in zip(marginals, decays, strict=True)
        )
    )
    growth = math.log2((1 + abs(far)) / (1 + abs(near)))
    return round(min(decays) / growth, 6) if growth > 0 else math.inf, math.copysign(1, far)


def _as_linear(base: Distribution, function: UserFunction) -> Linear | None:
    """A shift or multiple, such as the number still unseen, needs no table, and so suits any tail."""
    firsts, lasts = base.rows()
    values = np.unique(np.concatenate([firsts, lasts, firsts[0] + np.arange(min(2**16, lasts[-1] - firsts[0]))]))
    values = values[values < 2**52]  # floats count exactly this far
    if len(values) < 3 or (results := function(values)).dtype == bool:
        return None
    step = (results[-1] - results[0]) / (values[-1] - values[0])
    offset = results[0] - step * values[0]
    fits = step > 0 and step.is_integer() and offset.is_integer()
    return (
        Linear(base, int(step), int(offset))
        if fits and np.allclose(results, step * values + offset, 1e-15, 0)
        else None
    )
