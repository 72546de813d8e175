"""The named priors on one whole number that state a range or a power of it."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from scipy.special import log_ndtr, ndtri, ndtri_exp

from unseen.core import validation as check
from unseen.core.notes import Note, NoteKind
from unseen.errors import InputError
from unseen.exact.protocols import TOTAL, Prior, Vague
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import log

_FEW_VALUES = 3  # a uniform prior with no more values was probably meant to be continuous


@dataclass(frozen=True, repr=False)
class Family(Prior):
    """A prior that has a text form. Its fields are checked, then stored, by `settle`."""

    def settle(self, **checked: Any) -> None:
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @property
    def text(self) -> str:
        return str(self)

    def __str__(self) -> str:
        numbers = ", ".join(f"{getattr(self, field.name):.15g}" for field in fields(self))
        return f"{type(self).__name__.lower()}({numbers})"


@dataclass(frozen=True, repr=False)
class Uniform(Family):
    """Every whole number in a range is equally probable. For fractions too, see `Continuous`.

    Parameters
    ----------
    low, high
        The ends, both included.

    Examples
    --------
    >>> import unseen
    >>> unseen.estimate(prior=Uniform(1, 200)).interval()
    (5, 195)
    """

    low: int
    high: int

    def __init__(self, low: int, high: int) -> None:
        ends = [check.number(end, "An end of the uniform prior") for end in (low, high)]
        if not all(end.is_integer() for end in ends):
            raise InputError(
                f"uniform takes whole numbers, not {ends[0]:g} and {ends[1]:g}. "
                f"For an unknown that need not be whole, write continuous({ends[0]:g}, {ends[1]:g})."
            )
        low = check.whole_number(low, "The uniform prior's low")
        self.settle(low=low, high=check.whole_number(high, "The uniform prior's high", least=low))

    def log_weight(self, total: Array) -> Array:
        return np.full(total.shape, -math.log(self.high - self.low + 1))

    def remarks(self, unknowns: Iterable[str]) -> Iterator[Note]:
        if self.high - self.low < _FEW_VALUES:
            values = ", ".join(map(str, range(self.low, self.high + 1)))
            for name in dict.fromkeys(unknowns):
                cure = f" If it can lie between them, give it continuous({self.low}, {self.high})."
                text = f"{self} allows {name} only whole numbers: {values}."
                yield Note(
                    NoteKind.MODEL, text + cure if self.high > self.low else f"{text} For a range, use continuous."
                )


@dataclass(frozen=True, repr=False)
class Power(Family):
    """Weight N^−exponent, from N = 1.

    Parameters
    ----------
    exponent
        How fast the weight falls. With 1 or less and no `high`, the prior is improper.
    high
        The largest possible total, if there is one.

    Examples
    --------
    >>> import unseen
    >>> unseen.estimate(prior=Power(1, 1000)).interval()
    (1, 830)
    """

    exponent: float
    high: float = math.inf
    low = 1
    normalised = False

    def __post_init__(self) -> None:
        exponent = check.number(self.exponent, "The power prior's exponent")
        if abs(exponent) > 1000:
            raise InputError(f"The power prior's exponent is {exponent:g}. Give one near 1, and at most 1,000.")
        high = self.high if self.high == math.inf else check.whole_number(self.high, "The power prior's high", least=1)
        self.settle(exponent=exponent, high=high, tail=exponent)

    def log_weight(self, total: Array) -> Array:
        return np.asarray(-self.exponent * np.log(total))

    def __str__(self) -> str:
        return super().__str__().replace(", inf", "")


@dataclass(frozen=True, repr=False)
class Between(Family):
    """A range that you are fairly sure of: a rounded log-normal, which rules nothing out.

    Parameters
    ----------
    low, high
        The ends of the range.
    probability
        How sure you are that the total lies between them.

    Examples
    --------
    >>> import unseen
    >>> unseen.estimate(prior=Between(20, 60, probability=0.95)).interval()
    (20, 60)
    """

    lower: float
    upper: float
    probability: float

    def __init__(self, low: float, high: float, probability: float = 0.9) -> None:
        low, high = check.positive(low, "The prior's low"), check.positive(high, "The prior's high")
        probability = check.probability(probability, "The prior's probability")
        if high <= low or not 1e-6 <= probability < 1:
            raise InputError(
                f"Cannot use between({low:g}, {high:g}, {probability:g}). Give a low below the high, and a probability "
                "strictly between 0 and 1; for certain limits use uniform(low, high)."
            )
        self.settle(lower=low, upper=high, probability=probability)

    @property
    def _shape(self) -> tuple[float, float]:
        """The median, and the sd on the log scale."""
        spread = math.log(self.upper / self.lower) / (2 * ndtri((1 + self.probability) / 2))
        return math.sqrt(self.lower * self.upper), spread

    def log_weight(self, total: Array) -> Array:
        median, spread = self._shape
        start, end = log(np.maximum(total - 0.5, 0) / median) / spread, np.log((total + 0.5) / median) / spread
        near, far = np.where(start > 0, (-start, -end), (end, start))  # in the lower tail, by symmetry
        log_near = log_ndtr(near)
        by_difference = log_near + log(-np.expm1(np.minimum(log_ndtr(far) - log_near, 0)))
        # A narrow cell's two cdfs cancel; there the midpoint rule with one correction is exact to rounding.
        width = np.log1p(1 / np.maximum(total - 0.5, 0.5)) / spread
        middle = end - width / 2
        narrow = (width * (1 + np.abs(middle)) < 3e-3) & (total > 0)
        by_midpoint = np.log(width * (1 + np.where(narrow, width**2 * (middle**2 - 1) / 24, 0))) - middle**2 / 2
        return np.asarray(np.where(narrow, by_midpoint - 0.5 * math.log(2 * math.pi), by_difference))

    def reach(self, log_mass: float) -> dict[str, float]:
        median, spread = self._shape
        return {TOTAL: float(np.ceil(median * math.exp(min(-spread * ndtri_exp(log_mass), 600))))}


class Flat(Vague):
    """Weight 1 on every value. It is improper, so the data must supply an upper end.

    Examples
    --------
    >>> import unseen
    >>> unseen.estimate(unseen.Counts([9], detection=0.3), prior=Flat()).interval()
    (18, 52)
    """

    def __init__(self) -> None:
        super().__init__(0)

    @property
    def text(self) -> str:
        return "flat"
