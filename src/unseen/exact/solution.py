"""What a solver hands back, and the cut-down table that still knows its far tail."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unseen.core.distribution import Distribution
from unseen.core.tabulated import Tabulated
from unseen.errors import InputError
from unseen.exact.model import Model
from unseen.exact.protocols import TOTAL
from unseen.exact.rates import Rate
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import scaled
from unseen.numerics.search import Range, size

MOST_CELLS = 2 * 10**7  # a table of floats and its temporaries then take under a gigabyte
LOG_LEFT_OUT = math.log(5e-13)  # half of the 1e-12 that is promised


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
        """The posterior of each unknown detection rate."""
        return self.rates_given(self.marginal(TOTAL))

    def rates_given(self, total: Distribution) -> dict[str, Rate]:
        """The rates if the total has this distribution, numbered where several observations have one."""
        found = [rates for each in self.model.observations if (rates := each.rates(total))]
        return {
            name if len(found) == 1 else f"{name} (survey {place})": rate
            for place, rates in enumerate(found, 1)
            for name, rate in rates.items()
        }

    def box(self, tail: float = 1e-13) -> list[Range]:
        """For each unknown, the range that leaves out this much of the probability at each end."""
        levels = np.array([tail, 1 - tail])
        ends = [np.minimum(self.marginal(name).quantiles(levels), 1e300) for name in self.model.unknowns]
        return [(low, high) for low, high in ends]

    def table(self) -> tuple[list[Array], Array]:
        """The axes and log weights of every cell that matters."""
        # The last box still keeps six digits.
        box = next((box for tail in (1e-13, 1e-10, 1e-7) if size(box := self.box(tail)) <= MOST_CELLS), None)
        if box is None:
            raise InputError(
                f"This posterior spreads over more than {MOST_CELLS:,} cells, too many to list. Give `limits`, "
                "or ask about one unknown."
            )
        axes = [np.arange(low, high + 1) for low, high in box]
        return axes, evaluate(self.model.log_weight, axes)

    def cells(self) -> tuple[dict[str, Array], Array]:
        """Each unknown and the total in every cell that matters, and the cells' probabilities."""
        axes, logs = self.table()
        grid, masses = np.ix_(*axes), scaled(logs)[0]
        kept = masses > 1e-30
        cells = {TOTAL: self.model.total(*grid), **dict(zip(self.model.unknowns, grid, strict=True))}
        return {name: np.broadcast_to(each, logs.shape)[kept] for name, each in cells.items()}, masses[
            kept
        ] / masses.sum()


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
    rows = max(1, 2**17 // math.prod(len(axis) for axis in others))
    return np.concatenate([log_weight(*np.ix_(first[at : at + rows], *others)) for at in range(0, len(first), rows)])
