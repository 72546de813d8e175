"""What the shared layer asks of a fitted model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self

import numpy as np

from unseen.core.notes import Note
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.regression.parameters import Abundance, ParameterDraws, Values, Variant
from unseen.regression.predictor import Predictor, RandomFactor
from unseen.regression.terms import Terms
from unseen.tables import ReadOptions, Table, read_table

if TYPE_CHECKING:
    from unseen.regression.fit import Fit


class Batch(ABC):
    """Units, such as sites, whose likelihoods are worked out together. They are independent given the parameters.

    Callers silence NumPy's warnings: extreme draws overflow, and are then given no weight.
    """

    units: Array
    """Their positions among the model's units."""
    rows: Mapping[str, Array]
    """By parameter, the rows of its predictor that these units need; -1 is a filler that is as good as −∞.

    The last axis runs over the units, or has length 1 where they share the rows. Each linear predictor arrives in
    that shape, with one more axis for the draws.
    """
    block = 12_000
    """How many units × draws to work on at once, so that they stay in the cache."""
    cost: float = 8
    """Roughly the work for one unit and draw, in logarithms."""
    precision: type[np.floating] = np.float64
    """What the linear predictors need for drawing. Single precision is some three times as fast. Its rounding is far
    below the noise of sampling, though not small enough for the differences from which a mode's curvature is found."""

    @abstractmethod
    def log_likelihood(self, values: Values) -> Array:
        """Units × draws, with all constants."""

    def draw(self, values: Values, rng: np.random.Generator) -> tuple[Array, Abundance]:
        """The log likelihood, and the number at each unit given its data. Only a total over the units needs it."""
        raise NotImplementedError

    def slopes(self, values: Values) -> tuple[Array, Mapping[str, Array]]:
        """The log likelihood, and its derivatives by any of the values. The rest are found by finite differences."""
        return self.log_likelihood(values), {}

    def log_likelihood_shifted(self, values: Values, name: str, shifts: Array) -> Array:
        """Nodes × units × draws, with each node's shift added to one predictor. Nodes may be able to share work."""
        return np.array([self.log_likelihood(values.shifted(name, shift)) for shift in shifts])


class Shear(Protocol):
    """A change of coordinates that straightens a ridge, and keeps volumes.

    The sampler sees the `target` parameter's coefficients plus a function of the `source` parameter's.
    """

    target: str
    source: str

    def bend(self, source: Array) -> Array:
        """That function, for coefficients given one draw a row."""

    def pull(self, source: Array, by_target: Array) -> Array:
        """What the bend subtracts from the gradient by the source's coefficients."""


@dataclass(frozen=True)
class Discrepancies:
    """How to set the data beside surveys simulated from the fit."""

    rows: Mapping[str, Array]
    """The rows of each predictor that `compare` needs."""
    faults: Mapping[str, tuple[str, str]]
    """For each statistic, what a value above the simulated ones means, and a value below; "" if it is no fault."""
    compare: Callable[[Values, np.random.Generator], tuple[Array, Array, Array]]
    """Statistics × draws of the data, the same of one simulated survey a draw, and bins × draws of its frequencies."""
    bins: Mapping[str, Sequence[Any]]
    """Columns that describe the bins; the picture shows the one called `label`."""
    frequencies: Array
    """The data's, in each bin."""
    axes: tuple[str, str]
    """What the bins are of, and what is counted in them."""
    advice: Callable[[Sequence[str]], str]
    """What to do, given the statistics that failed."""


class FittedModel(ABC):
    """A model together with its data."""

    function: ClassVar[str]
    """The name of the public function that fits it."""
    fit_type: ClassVar[type["Fit[Any]"]]
    """Its result, which says what the total is."""
    settings_type: ClassVar[Callable[..., Any]]
    """Takes its formulas and its own options by name, and checks them before any file is read."""

    by_function: ClassVar[dict[str, type["FittedModel"]]] = {}
    """Every model that has been defined."""

    label: str
    """Follows "The model is the"."""
    story: str
    """Its assumptions, as sentences."""
    total_label: str
    """For an axis, as in "Occupied sites"."""
    description: str
    """One line on what was read."""
    predictors: Mapping[str, Predictor]
    """By parameter."""
    variants: Sequence[Variant]
    """Simplest first: each one's search for its mode starts where a simpler one's ended."""
    ids: Sequence[str]
    """The names of its units."""
    data: Hashable
    """Equal for models whose likelihoods are of the same events."""
    observed: Array | None = None
    """Units × visits or bands, with NaN where none was made, if the units are sites that could each be left out."""
    notes: tuple[Note, ...] = ()
    amount: str = ""
    """The parameter that says how many there are at a place, if one does. Predictions and regions need it."""
    usual: Mapping[str, Any] = {}
    """Covariates that new places take if they are not given, such as the last year."""
    percentages: Collection[str] = ()
    """Its covariates that were written with a % sign."""
    ridge: str = ""
    """A parameter whose average the data may hardly fix."""
    follows_ridge = True
    """Whether to look for mass far along that ridge or, without one, along the first scalar."""
    steady_curvature = True
    """Whether the curvature across that ridge is much the same all along it."""
    shear: Shear | None = None
    is_curved = False
    """Whether its posterior may bend in many directions, and its gradients are cheap enough for Hamiltonian moves."""
    totals_over_units = False
    """Whether the total is that of `Batch.draw` over all the units, which can then be drawn while sampling."""

    def __init_subclass__(cls) -> None:
        if "function" in vars(cls):
            FittedModel.by_function[cls.function] = cls

    @classmethod
    def load(cls, source: object, reading: ReadOptions) -> Table:
        """A file or data frame as a table."""
        return read_table(source, reading)

    @classmethod
    @abstractmethod
    def read(cls, table: Table, reading: ReadOptions, settings: Any) -> Self: ...

    @classmethod
    def split(cls, table: Table, by: str, reading: ReadOptions) -> tuple[list[str], Iterable[Table | InputError]]:
        """The groups' names, and each one's table or the question that it raises."""
        groups = table.split(by)
        return list(groups), groups.values()

    @abstractmethod
    def batches(self, variant: Variant) -> Sequence[Batch]:
        """Each unit is in one batch. Every variant divides them alike."""

    @abstractmethod
    def discrepancies(self, rng: np.random.Generator) -> Discrepancies: ...

    def groups(self, column: str) -> tuple[list[str], Array]:
        """The values of a column that describes the units, and the position of each unit's value among them."""
        raise InputError("This model has no totals by group. For an answer for each group of rows, use `by`.")

    def second_opinion(self, leading: Variant) -> "FittedModel | None":
        """A model of the same data that assumes less, if this one may put the level of its `ridge` too low."""
        return None

    def expected(self, values: Values) -> Array:
        """The mean number at places with these values of the `amount`."""
        return self.predictors[self.amount].parameter.natural(values[self.amount])

    def draw_unsurveyed(self, values: Values, rng: np.random.Generator) -> Abundance:
        """The number at places about which nothing else is known."""
        rate = self.expected(values)
        return Abundance(np.zeros(rate.shape), rate)

    def log_sizes(self, cells: Table, reading: ReadOptions) -> tuple[Array, tuple[Note, ...]]:
        """What each new place's size adds to the linear predictor of the `amount`, with any notes on that.

        New places also have it among their values, as "log_size".
        """
        return np.zeros(len(cells)), ()

    def carried_over(self, draws: ParameterDraws, rng: np.random.Generator) -> Mapping[str, Array]:
        """Further values, one for each draw, that all new places share."""
        return {}

    @cached_property
    def factors(self) -> tuple[RandomFactor, ...]:
        """The random effects of all the formulas."""
        return tuple(factor for predictor in self.predictors.values() for factor in predictor.factors)

    def terms(self, rows: Mapping[str, Array] | None = None) -> Terms:
        """What gives the linear predictors at these rows; by default at all."""
        everywhere = {name: np.arange(len(predictor.design)) for name, predictor in self.predictors.items()}
        return Terms(self.predictors, self.factors, everywhere if rows is None else rows)

    def prepared(self, variant: Variant) -> list[tuple[Batch, Terms]]:
        """Each batch with its terms, which variants share where they can."""
        if variant.name not in self._prepared:
            known = {id(batch.rows): terms for pairs in self._prepared.values() for batch, terms in pairs}
            batches = self.batches(variant)
            self._prepared[variant.name] = [(b, known.get(id(b.rows)) or self.terms(b.rows)) for b in batches]
        return self._prepared[variant.name]

    @cached_property
    def _prepared(self) -> dict[str, list[tuple[Batch, Terms]]]:
        return {}

    def cost(self, variant: Variant) -> float:
        """Roughly the work in one evaluation of the likelihood."""
        return sum(len(batch.units) * batch.cost for batch, _ in self.prepared(variant))
