"""What the engine asks of a prior and of an observation. Each has one required method."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from unseen.core.exhibits import Details
from unseen.core.notes import Note
from unseen.numerics.arrays import Array
from unseen.numerics.search import Range

if TYPE_CHECKING:
    from unseen.core.distribution import Distribution
    from unseen.exact.rates import Rate

TOTAL = "total"


class Factor:
    """One factor of the posterior: a function of named whole numbers, and what is known of its shape."""

    unknowns: tuple[str, ...] = (TOTAL,)  # the arguments of its log function, in order
    low: float = 0  # it is zero for totals outside low..high
    high: float = math.inf
    tail: float = math.inf  # it falls as N^−tail; infinite if it falls faster than any power
    opaque: bool = False  # a user's function: nothing is known of its tail, smoothness or rounding error
    costly: bool = False  # an opaque function that is slow to evaluate, and so is tried at fewer values

    @property
    def total_weights(self) -> Mapping[str, int] | None:
        """With several unknowns, how much each adds to the total."""
        return None

    @property
    def bounds(self) -> Mapping[str, Range]:
        return {TOTAL: (self.low, self.high)}

    def tail_along(self, growing: frozenset[str]) -> float:
        """The tail exponent when just these unknowns grow, in step with each other."""
        return self.tail

    def __str__(self) -> str:
        return type(self).__name__


class Prior(Factor, ABC):
    """A weight on each value of the unknowns."""

    normalised: bool = True  # the weights sum to one

    @property
    @abstractmethod
    def log_weight(self) -> Callable[..., Array]:
        """Define as a method: one float array per unknown, within `bounds`, to an array of log weights."""

    @property
    def text(self) -> str | None:
        """The text from which the prior can be made again, if it has one."""
        return None

    @property
    def support(self) -> Array | None:
        """The only possible values, if they are a list rather than a range."""
        return None

    def reach(self, log_mass: float) -> Mapping[str, float]:
        """Upper limits beyond which the prior provably holds at most exp(log_mass)."""
        return {}

    def remarks(self, unknowns: Iterable[str]) -> Iterable[Note]:
        """What to say if these are the unknowns of a user's own likelihood."""
        return ()

    def __repr__(self) -> str:
        return str(self)


class Observation(Factor, ABC):
    """Data, with their probability for each value of the unknowns."""

    pool_key: Hashable = None  # observations with the same key are merged by `pool`
    seen: int | None = None  # distinct individuals seen, where the data tell
    remarks: tuple[Note, ...] = ()  # notes on how the data were read
    steps = 1
    step = "observations"  # what the steps are called
    if_impossible = "Check the data, or widen the prior."
    if_improper = "The data put no upper end on the total."

    @property
    @abstractmethod
    def log_likelihood(self) -> Callable[..., Array]:
        """Define as a method: one float array per unknown, within `bounds`, to log probabilities of the data."""

    @property
    def landmarks(self) -> Iterable[float]:
        """Totals at which the likelihood jumps or has one of several peaks."""
        return ()

    @property
    def models(self) -> "Mapping[str, Observation]":
        """Rival models of these data, if the likelihood is their average."""
        return {}

    @property
    def variants(self) -> "Mapping[str, Observation]":
        """The same data under other reasonable priors on detection."""
        return {}

    @property
    def model_priors(self) -> Mapping[str, float]:
        """How probable each of the `models` is beforehand."""
        return dict.fromkeys(self.models, 1 / max(len(self.models), 1))

    @property
    def departures(self) -> "Mapping[str, Observation]":
        """The same data if an assumption that they cannot test is broken. Only `sensitivity` tries these."""
        return {}

    @property
    def outliers(self) -> "Mapping[str, Observation]":
        """The data without a value that does not belong, by a sentence that names it."""
        return {}

    @property
    def data(self) -> Mapping[Hashable, int]:
        """The events whose probability the likelihood gives, counted. Evidence compares only between equal data."""
        return {}

    def pool(self, others: Sequence[Any]) -> "Observation":
        """One observation that stands for this and the others with its `pool_key`."""
        raise NotImplementedError

    def adapt(self, prior: Prior | None) -> Prior | None:
        """The prior to use with these data, given the user's."""
        return prior

    def first(self, steps: int) -> "Observation":
        """The data as they stood after this many of their `steps`."""
        return self

    def rates(self, total: "Distribution") -> "Mapping[str, Rate]":
        """The posterior of each unknown detection rate, given that of the total."""
        return {}

    def notes(self, total: "Distribution") -> Iterable[Note]:
        """What a reader of this answer must be told."""
        return ()

    def details(self, total: "Distribution", level: float) -> Details:
        """What to show beside this total."""
        return Details()

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self}>"


@dataclass(frozen=True, repr=False)
class Vague(Prior):
    """Weight (N+1)^−exponent. With exponent 1 it is the default prior, and with 0 the flat one."""

    exponent: float = 1
    normalised = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "tail", self.exponent)

    def log_weight(self, total: Array) -> Array:
        return np.asarray(-self.exponent * np.log1p(total))

    def __str__(self) -> str:
        return {0: "flat", 0.5: "1/sqrt(N+1)", 1: "1/(N+1)"}.get(self.exponent, f"1/(N+1)^{self.exponent:g}")


def pooled(observations: Iterable[Observation]) -> tuple[Observation, ...]:
    """Merge the observations that share a rate or a histogram, so that their order cannot matter."""
    groups: dict[Hashable, list[Observation]] = {}
    for place, observation in enumerate(observations):
        groups.setdefault(place if observation.pool_key is None else observation.pool_key, []).append(observation)
    return tuple(first.pool(others) if others else first for first, *others in groups.values())
