"""Priors made from Python objects: a table, a SciPy distribution, a function, or one prior per unknown."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np

from unseen.core import validation as check
from unseen.core.notes import Note
from unseen.core.tabulated import Tabulated
from unseen.core.wording import plural, shown
from unseen.errors import InputError
from unseen.exact.functions import UserWeight
from unseen.exact.protocols import TOTAL, Prior
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import by_table, log
from unseen.numerics.search import Range
from unseen.priors.continuous import scipy_name, scipy_support


class WeightTable(Prior):
    """A weight for each possible value; the weights need not sum to one."""

    def __init__(self, weights: Mapping[Any, Any]) -> None:
        if any(isinstance(value, float) and 0 < value % 1 < 1 for value in weights):
            raise InputError(
                "A prior's table takes whole numbers, but this one has fractions. An unknown that need not be whole "
                'takes no grid: give it "continuous(low, high)", "beta(a, b)" or a continuous SciPy distribution.'
            )
        table = {
            check.whole_number(value, "A value in the prior's table"): check.number(weight, f"The weight of {value}")
            for value, weight in weights.items()
        }
        if not any(table.values()) or min(table.values()) < 0:
            raise InputError("A prior's table needs weights of 0 or more, and at least one above 0.")
        self._values = np.array(sorted(table), dtype=float)
        self._table = Tabulated(self._values, log([table[value] for value in sorted(table)]))
        self.low, self.high = self._table.ends

    @property
    def support(self) -> Array:
        return self._values

    def log_weight(self, total: Array) -> Array:
        return self._table.log_mass(total)

    def __str__(self) -> str:
        return f"a table of {plural(len(self._values), 'value')} from {self.low:,.0f} to {self.high:,.0f}"


class LogWeights(Prior):
    """A function that gives log weights, known up to a constant."""

    opaque = True
    normalised = False

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = UserWeight(function, "prior")
        self.unknowns, self.costly = self._function.names, self._function.is_scalar

    def log_weight(self, *values: Array) -> Array:
        return self._function(*values)

    def __str__(self) -> str:
        return f"a function of {' and '.join(self.unknowns)}"


class SciPyPrior(Prior):
    """A discrete SciPy distribution. Only `logpmf` and `support` are used: its tail functions lose all digits."""

    opaque = True

    def __init__(self, distribution: Any) -> None:
        self.low, self.high = scipy_support(distribution)
        if self.low < 0:
            raise InputError(
                f"The SciPy prior covers {self.low:g} to {self.high:g}. Give one on whole numbers from 0 up."
            )
        self._function = UserWeight(partial(_log_pmf, distribution), "SciPy prior")
        self._name = scipy_name(distribution)

    def log_weight(self, total: Array) -> Array:
        return self._function(total)

    def __str__(self) -> str:
        return self._name


def _log_pmf(distribution: Any, total: Array) -> Any:
    return distribution.logpmf(total)


class Independent(Prior):
    """One prior for each named unknown."""

    def __init__(self, priors: Mapping[str, Prior]) -> None:
        for name, prior in priors.items():
            if len(prior.unknowns) > 1:
                raise InputError(f"The prior for {shown(name)} must be on one number, but it is {prior}.")
        self.priors = dict(priors)
        self.unknowns = tuple(priors)
        self.normalised = all(prior.normalised for prior in priors.values())
        self.opaque = any(prior.opaque or prior.support is not None for prior in priors.values())
        self.costly = any(prior.costly for prior in priors.values())

    def remarks(self, unknowns: Iterable[str]) -> Iterable[Note]:
        named = set(unknowns)
        return [note for name, prior in self.priors.items() if name in named for note in prior.remarks([name])]

    @property
    def bounds(self) -> Mapping[str, Range]:
        return {name: (prior.low, prior.high) for name, prior in self.priors.items()}

    def tail_along(self, growing: frozenset[str]) -> float:
        tails = [prior.tail for name, prior in self.priors.items() if name in growing or len(self.priors) == 1]
        return sum(tails) - (len(tails) - 1)

    def reach(self, log_mass: float) -> dict[str, float]:
        share = log_mass - math.log(len(self.priors))
        return {name: prior.reach(share).get(TOTAL, math.inf) for name, prior in self.priors.items()}

    def log_weight(self, *values: Array) -> Array:
        pairs = zip(self.priors.values(), values, strict=True)
        return np.asarray(sum(by_table(prior.log_weight, value) for prior, value in pairs))

    @property
    def text(self) -> str | None:
        return str(self) if all(prior.text for prior in self.priors.values()) else None

    def __str__(self) -> str:
        return ", ".join(f"{name}: {prior}" for name, prior in self.priors.items())
