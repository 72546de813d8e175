"""What a solver hands back, and the cut-down table that still knows its far tail."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unseen.core.distribution import Distribution, Tabulated
from unseen.errors import InputError
from unseen.exact.model import Model
from unseen.exact.protocols import TOTAL
from unseen.exact.rates import Rate
from unseen.numerics.arrays import Array
from unseen.numerics.search import Range

MOST_CELLS = 2 * 10**7
LOG_LEFT_OUT = math.log(5e-13)


@dataclass(frozen=True)
class LeftOut:
    """The posterior probability outside what was summed: a proven bound, or else an estimate."""

    mass: float
    is_bound: bool

    def __str__(self) -> str:
        if self.is_bound and not self.mass:
            return "every possible value was summed"
        if self.is_bound:
            return f"the sum leaves out at most {self.mass:.0e} of the probability (a bound)"
        return f"the sum leaves out less than {max(self.mass, 1e-15):.0e} of the probability (an estimate)"


class Solution(ABC):
    """A summed model."""

    model: Model
    log_weight: float  # of prior × likelihood, over all values
    left_out: LeftOut

    @abstractmethod
    def _marginal(self, name: str) -> Distribution: ...

    def marginal(self, name: str) -> Distribution:
        """The distribution of one unknown, or of the total; worked out once."""
        if name not in self._marginals:
            self._marginals[name] = self._marginal(name)
        return self._marginals[name]

    @cached_property
    def _marginals(self) -> dict[str, Distribution]:
        return {}

    def rates(self) -> dict[str, Rate]:
        """The posterior of each unknown detection rate, numbered where several observations have one."""
        found = [rates for each in self.model.observations if (rates := each.rates(self.marginal(TOTAL)))]
        return {
            name if len(found) == 1 else f"{name} (survey {place})": rate
            for place, rates in enumerate(found, 1)
            for name, rate in rates.items()
        }

    def box(self) -> list[Range]:
        """For each unknown, the range that holds all but about 1e-12 of the probability."""
        levels = np.array([1e-13, 1 - 1e-13])
        ends = [np.minimum(self.marginal(name).quantiles(levels), 1e300) for name in self.model.unknowns]
        return [(low, high) for low, high in ends]

    def table(self) -> tuple[list[Array], Array]:
        """The axes and log weights of every cell that matters."""
        box = self.box()
        if math.prod(float(high - low + 1) for low, high in box) > MOST_CELLS:
            raise InputError(
                f"This posterior spreads over more than {MOST_CELLS:,} cells, too many to list. Give `limits`, "
                "or ask for a shift or positive multiple of one unknown."
            )
        axes = [np.arange(low, high + 1) for low, high in box]
        return axes, evaluate(self.model.log_weight, axes)


class Truncated(Tabulated):
    """A table that leaves out a negligible tail. Where that shows, `exact` gives the log weight instead."""

    def __init__(
        self, values: Array, logs: Array, ends: Range, exact: Callable[[Array], Array], trusted: float = -math.inf
    ) -> None:
        super().__init__(values, logs)
        self._last, self._high, self._exact, self._trusted = values[-1], ends[1], exact, trusted
        self._low = ends[0] if ends[0] < values[0] else super().ends[0]

    @property
    def ends(self) -> Range:
        return self._low, self._high if self._high > self._last else super().ends[1]

    def log_mass(self, values: Array) -> Array:
        logs = super().log_mass(values)
        doubtful = logs <= self._trusted
        if doubtful.any():
            logs[doubtful] = self._exact(values[doubtful]) - self.log_weight
        return logs


def evaluate(log_weight: Callable[..., Array], axes: list[Array]) -> Array:
    """A function on the grid with these axes, in slabs that keep its temporaries small."""
    first, *others = axes
    size = max(1, 2**17 // math.prod(len(axis) for axis in others))
    return np.concatenate([log_weight(*np.ix_(first[at : at + size], *others)) for at in range(0, len(first), size)])
