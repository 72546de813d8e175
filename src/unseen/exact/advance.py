"""A population that changes between looks: some survive, and others arrive."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from unseen.core.distribution import Distribution
from unseen.core.notes import Note
from unseen.core.tabulated import Tabulated
from unseen.errors import InputError
from unseen.exact import probing
from unseen.exact.derived import decay
from unseen.exact.line import Line
from unseen.exact.model import Model
from unseen.exact.protocols import TOTAL, Prior
from unseen.exact.solution import Solution, Truncated
from unseen.numerics.arrays import Array
from unseen.numerics.factorials import log_binomial, log_poisson
from unseen.numerics.interpolation import WholeInterpolant
from unseen.numerics.logspace import in_blocks, log_sum
from unseen.numerics.peaks import log_window_sums, peak_windows

LogKernel = Callable[[Array, Array], Array]  # the log probability of each later number, given an earlier one

MOST_ADVANCED = 10**10
_FOLLOWED = 2.0**44  # over a thousand times that limit; from here on a power law continues the weights
_LISTED = 2**12  # a table this short is summed value by value, gaps and all
_ACCURACY = 1e-7


class LogMasses:
    """A log probability for every whole number, however far out: later data may revive any of them."""

    def __init__(
        self, function: Callable[[Array], Array], low: float, high: float, tail: float, followed: float = _FOLLOWED
    ) -> None:
        self.low, self.high, self.tail = low, high, tail
        self._last = min(high, max(followed, 4 * low))
        self._within = WholeInterpolant(function, low, self._last)
        self._slope = 0.0
        if self._last < high:
            before, last = self._within(np.array([(low + self._last) // 2, self._last]))
            # A light tail only steepens, so its last slope errs toward more weight where there is next to none.
            local = (before - last) / math.log(2) if last > -math.inf else 0.0
            self._slope = tail if math.isfinite(tail) else max(local, 0.0)

    def __call__(self, values: Array) -> Array:
        beyond = np.log(np.maximum(values, self._last + 1e-300) / (self._last + 1e-300))
        return np.asarray(self._within(np.minimum(values, self._last)) - self._slope * beyond)

    def log_mix(self, kernel: LogKernel, values: Array, low: Array, high: Array) -> Array:
        """log Σ P(n) kernel(value, n) for each value, over the n from its low to its high."""

        def log_terms(earlier: Array, rows: Array) -> Array:
            return np.asarray(self(earlier) + kernel(values[rows], earlier))

        return log_window_sums(
            log_terms, *peak_windows(log_terms, np.maximum(low, self.low), high.clip(None, self.high))
        )


class ListedMasses:
    """The same for a short table."""

    tail = math.inf

    def __init__(self, values: Array, logs: Array) -> None:
        self._values, self._logs = values, logs
        self.low, self.high = values[0], values[-1]

    def __call__(self, values: Array) -> Array:
        return Tabulated(self._values, self._logs).log_mass(values)

    def log_mix(self, kernel: LogKernel, values: Array, low: Array, high: Array) -> Array:
        def sums(some: Array) -> Array:
            return np.asarray(log_sum(self._logs + kernel(some[:, None], self._values), 1))

        return in_blocks(sums, values, cost=len(self._values))


class Advanced(Prior):
    """The total after a change, as the prior for the next look. It remembers what the earlier looks showed."""

    def __init__(
        self, earlier: Solution, survival: float, arrivals: float, log_evidence: float, notes: tuple[Note, ...]
    ) -> None:
        self.survival, self.arrivals, self.log_evidence, self.notes = survival, arrivals, log_evidence, notes
        start = earlier.model.prior
        self.changes: int = start.changes + 1 if isinstance(start, Advanced) else 1
        self._start: str = start._start if isinstance(start, Advanced) else str(start)
        total = earlier.marginal(TOTAL)
        if max(total.quantiles(np.array([0.5]))[0], arrivals) > MOST_ADVANCED:
            raise InputError(f"`advance` takes populations of up to {MOST_ADVANCED:,}. Give a firmer prior.")
        masses = _masses(earlier) if survival else ListedMasses(np.zeros(1), np.zeros(1))
        if 0 < survival < 1:
            bulk = min(total.quantiles(np.array([1 - 1e-13]))[0], _FOLLOWED)
            masses = LogMasses(partial(_log_survivors, masses, survival, bulk), 0, masses.high, masses.tail)
        if arrivals:
            masses = LogMasses(partial(_log_joined, masses, arrivals), masses.low, math.inf, masses.tail)
        self._masses = masses
        self.low, self.high, self.tail = masses.low, masses.high, masses.tail
        self._check(total)

    def log_weight(self, total: Array) -> Array:
        return self._masses(total)

    def _check(self, earlier: Distribution) -> None:
        """The weights must add up to one and have the known mean, which they do not if a sum has missed anything."""
        found = Line(Model(self, [], {}))
        mean = (self.survival * earlier.mean() if self.survival else 0) + self.arrivals
        # A mean that barely exists lies mostly in the far tail, which is only continued.
        is_off = self.tail > 3 and not math.isclose(found.marginal(TOTAL).mean(), mean, rel_tol=10 * _ACCURACY)
        if abs(found.log_weight) > _ACCURACY or is_off:
            raise InputError(
                "This posterior is too heavy-tailed or too jagged to advance exactly. "
                'Start from a prior that says what is plausible, such as "between(20, 200)".'
            )

    def __str__(self) -> str:
        looks = "the look before" if self.changes == 1 else f"the {self.changes} looks before"
        return f"{self._start} and {looks}, then survival {self.survival:g} and {self.arrivals:g} arrivals expected"


def _masses(solution: Solution) -> LogMasses | ListedMasses:
    model, total = solution.model, solution.marginal(TOTAL)
    low, high = total.ends
    if isinstance(total, Tabulated) and (model.opaque or not isinstance(total, Truncated)):
        values, logs = total.listed()
        if len(values) > _LISTED and model.opaque:
            values, logs = values[logs > -700], logs[logs > -700]
        if len(values) <= _LISTED:
            return ListedMasses(values, logs)
    # A user's function may overflow far out, so it is followed no further than when it was summed.
    followed = probing.probe_tail(model, low)[0] if model.opaque and high > _FOLLOWED else _FOLLOWED
    return LogMasses(total.log_mass, low, high, round(decay(total) + 1, 9), followed)


def _log_survivors(earlier: LogMasses | ListedMasses, survival: float, bulk: float, survivors: Array) -> Array:
    def log_thinned(alive: Array, before: Array) -> Array:
        return log_binomial(alive, before - alive, survival, 1 - survival)

    # Past both the earlier bulk and twice the number that would leave these survivors, every factor falls fast.
    most = np.minimum(np.maximum(2 * (survivors + 100) / survival, bulk).round(), 1e100)
    return earlier.log_mix(log_thinned, survivors, survivors, most)


def _log_joined(survivors: LogMasses | ListedMasses, arrivals: float, totals: Array) -> Array:
    def log_arrived(after: Array, alive: Array) -> Array:
        return np.where(after >= alive, log_poisson(np.maximum(after - alive, 0), arrivals), -np.inf)

    return survivors.log_mix(log_arrived, totals, np.zeros(len(totals)), totals)
