"""A fitted model. Everything that follows from its posterior waits until it is asked for."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Generic, TypeVar, cast

import numpy as np
import pandas as pd

from unseen.core.distribution import Distribution
from unseen.core.exhibits import Details
from unseen.core.notes import Note, NoteKind
from unseen.core.quantity import Quantity
from unseen.core.validation import flag
from unseen.core.wording import listed, percent
from unseen.display import Displayed
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.regression import export, notes, regions, summaries, wording
from unseen.regression.cells import NewPlaces
from unseen.regression.checks import FitCheck
from unseen.regression.details import fit_details
from unseen.regression.effects import Effect, effects
from unseen.regression.maximum import MaximumLikelihood, maximise
from unseen.regression.posterior import CoefficientPosterior, infer
from unseen.regression.priors import CoefficientPrior
from unseen.regression.protocol import FittedModel
from unseen.regression.totals import Change, DrawnTotal, GroupTotals, Trend, describe_total
from unseen.sampling.importance import SamplingError
from unseen.tables import ReadOptions, read_table

ModelType = TypeVar("ModelType", bound=FittedModel)


def stream(seed: int, purpose: str) -> np.random.Generator:
    """Random numbers for one purpose, so that no result depends on what was asked for before it."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode())])


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Displayed, ABC, Generic[ModelType]):
    """What every fit has. Each `low` and `high` in its tables bounds an equal-tailed interval at `level`.

    Examples
    --------
    >>> import unseen
    >>> fit = unseen.fit_sites([[9, 8], [0, 0], [0, 1]], family="poisson")
    >>> list(fit.coefficients.index), list(fit.models)
    ([('abundance', 'Intercept'), ('detection', 'Intercept')], ['poisson'])
    """

    posterior: CoefficientPosterior
    level: float
    seed: int
    per: str | None
    call: str
    """The Python that gives this fit again."""

    @abstractmethod
    def draw_total(self, rng: np.random.Generator) -> DrawnTotal:
        """The total, with a column for each of the posterior's draws."""

    @property
    @abstractmethod
    def noun(self) -> str:
        """What follows the number in "Probably 317 over 80 sites"."""

    @property
    @abstractmethod
    def known(self) -> int:
        """The fewest that the data allow."""

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """The fit's main table, such as one with a row for each site."""

    def own_details(self) -> Details:
        """What this model shows that others do not."""
        return Details()

    def own_notes(self) -> Iterator[Note]:
        """A note of kind PRIOR takes the place of the general one."""
        return iter(())

    @property
    def yearly(self) -> GroupTotals | None:
        """The total in each year, if there are several."""
        return None

    @property
    def has_trend(self) -> bool:
        """Whether there are years enough for a `trend`."""
        return self.yearly is not None

    @property
    def trend_unit(self) -> str:
        """What follows the trend's per cent."""
        return "a year"

    @property
    def model(self) -> ModelType:
        return cast(ModelType, self.posterior.model)

    def __repr__(self) -> str:
        median, low, high = self.total.summary(self.level).values()
        return f"<{type(self).__name__}: total {median} {self.noun}, {percent(self.level)} between {low} and {high}>"

    @cached_property
    def drawn(self) -> DrawnTotal:
        return self.draw_total(stream(self.seed, "total"))

    @cached_property
    def total(self) -> Distribution:
        """How many there are, given what was seen."""
        return self.drawn.distribution()

    @property
    def answer(self) -> Distribution | Quantity:
        """The headline figure: the total, unless the fit has only a density."""
        return self.total

    @property
    def departures(self) -> tuple[str, ...]:
        """Those of the `alternatives` that break an assumption, rather than change a prior."""
        return ()

    @cached_property
    def models(self) -> dict[str, tuple[float, Distribution]]:
        """The weight and the own total of each form of the model whose weight is not negligible."""
        drawn, found, start = self.drawn, dict[str, tuple[float, Distribution]](), 0
        for draws in self.posterior.parameters:
            own, start = slice(start, start + len(draws)), start + len(draws)
            total = DrawnTotal(drawn.values[:, own], drawn.weights[own]).distribution()
            found[draws.variant.name] = float(drawn.weights[own].sum()), total
        return found

    def answer_under(self, variant: str) -> Mapping[str, float]:
        """The median and interval of the headline figure under one of the `models`."""
        return self.models[variant][1].summary(self.level)

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        """What a reader must know before quoting the total."""
        own = [*self.model.notes, *self.own_notes(), *notes.misfit(self.check)]
        if not any(note.kind is NoteKind.PRIOR for note in own) and self.depends_on_prior():
            own.append(notes.prior_decides("The data say too little about how many were missed"))
        return tuple(own)

    def depends_on_prior(self) -> bool:
        """Whether a small change of prior moves the top of the interval much."""

        def upper_end(weights: Array) -> float:
            return DrawnTotal(self.drawn.values, weights).distribution().quantile(0.975)

        return notes.upper_limit_ratio(self.posterior, upper_end, rounding=1) > notes.MAX_UPPER_LIMIT_RATIO

    @property
    def log_evidence(self) -> float:
        """The log probability of the data."""
        return self.posterior.log_evidence

    @property
    def data(self) -> Hashable:
        """Equal for fits whose evidence can be compared."""
        return self.model.data

    @property
    def formulas(self) -> dict[str, str]:
        """By parameter, with any terms that were added for years."""
        return {name: predictor.formula.text for name, predictor in self.model.predictors.items()}

    @property
    def name(self) -> str:
        """Tells this fit from others of the same data."""
        variants = self.model.variants
        formulas = (f"{name} ~ {text.strip(' ~')}" for name, text in self.formulas.items())
        return "; ".join([*formulas, variants[0].name if len(variants) == 1 else "auto"])

    @property
    def read(self) -> str:
        """One line on what was read."""
        return self.model.description

    @property
    def effective_draws(self) -> int:
        """How many independent draws the weighted ones are worth."""
        return round(self.posterior.effective)

    @cached_property
    def sampling_error(self) -> dict[str, float]:
        """By about how much the total's `low`, `median` and `high` would differ with another seed (one sd)."""
        errors = self.drawn.sampling_errors(summaries.interval_levels(self.level))
        return dict(zip(("low", "median", "high"), errors, strict=True))

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """`mean`, `sd`, `low` and `high`, on the scale of each parameter's link and in the covariates' own units."""
        return summaries.coefficient_table(self.posterior, self.level)

    @cached_property
    def spreads(self) -> pd.DataFrame:
        """The standard deviation of each random effect."""
        return summaries.spread_table(self.posterior, self.level)

    @cached_property
    def random_effects(self) -> pd.DataFrame:
        """The effect of each level of each factor."""
        return summaries.random_effect_table(self.posterior, self.level)

    @cached_property
    def variants(self) -> pd.DataFrame:
        """Each form of the model, with its weight and how it was sampled."""
        return summaries.variant_table(self.posterior)

    @cached_property
    def effects(self) -> tuple[Effect, ...]:
        """Each parameter across the range of each of its covariates."""
        return effects(self.posterior, self.level, stream(self.seed, "effects"))

    @cached_property
    def check(self) -> FitCheck:
        """The data beside surveys simulated from the fit."""
        return FitCheck(self.posterior, self.level, stream(self.seed, "check"))

    @cached_property
    def max_log_likelihood(self) -> float:
        """That of `maximum_likelihood()`, with all constants included."""
        return self.maximum_likelihood().log_likelihood

    @property
    def model_in_words(self) -> str:
        """The model, its assumptions and the weight of each of its forms."""
        return wording.model_in_words(self.posterior)

    @property
    def priors_in_words(self) -> str:
        """Every prior, as sentences."""
        return wording.priors_in_words(self.posterior)

    @property
    def methods(self) -> str:
        """A paragraph for a paper."""
        return wording.methods_paragraph(self.posterior, self.seed, self.conclusion())

    def conclusion(self) -> str:
        """The last sentence of the `methods`."""
        median, low, high = self.total.summary(self.level).values()
        return (
            f"The total {self.noun} includes the uncertainty in the coefficients: its posterior median is {median:,} "
            f"({percent(self.level)} equal-tailed credible interval {low:,} to {high:,})."
        )

    @property
    def years(self) -> pd.DataFrame:
        """The total in each year, as its `median`, `low` and `high`."""
        frame = self._several_years().to_frame()
        return frame.set_axis(frame.index.astype(int))

    @cached_property
    def trend(self) -> Trend:
        """Per cent a year, with `median()`, `interval()` and `chance_of_decline`."""
        yearly = self._several_years()
        return yearly.trend(list(yearly), np.array(list(yearly), dtype=float))

    def change(self, before: int, after: int) -> Change:
        """How the total changed between two years.

        Parameters
        ----------
        before, after
            The years, as in the index of `years`.

        Returns
        -------
        Change
            The `difference`, the `ratio`, and the chance of an increase and of a decrease.
        """
        return self._several_years().change(before, after)

    def totals(self, per: str | None = None) -> GroupTotals:
        """The total for each value of a column that describes the sites.

        Parameters
        ----------
        per
            The column, such as a region.

        Returns
        -------
        GroupTotals
            A distribution by name, with `to_frame()` and `change(before, after)`.
        """
        if not isinstance(column := per or self.per, str):
            raise InputError('Name the one column that groups the sites, as in totals("region").')
        return self.group_totals(column, *self.model.groups(column))

    def group_totals(self, column: str, names: list[str], groups: Array) -> GroupTotals:
        """For a model that has `groups`."""
        raise NotImplementedError

    def maximum_likelihood(self, family: str | None = None) -> MaximumLikelihood:
        """The estimates that other programs give.

        Parameters
        ----------
        family
            One of the `variants`; by default the one with the most weight.

        Returns
        -------
        MaximumLikelihood
            The estimates with their standard errors, the log likelihood and AIC.
        """
        branches = {branch.variant.name: branch for branch in self.posterior.branches}
        if (name := family or self.posterior.leading.variant.name) not in branches:
            raise InputError(f"The model {name!r} was not fitted. This fit has {listed(branches)}.")
        return maximise(branches[name].peak)

    def predict(self, data: object, *, extrapolate: bool = False, **reading: Any) -> pd.DataFrame:
        """The number at new places, from their covariates.

        Parameters
        ----------
        data
            A file or data frame with a row for each place.
        extrapolate
            Go on even where a covariate lies beyond the surveyed range by over half its width.
        reading
            Any of `unseen.tables.ReadOptions`.

        Returns
        -------
        DataFrame
            Each place's own columns, its number, and the `expected` number at places like it. Any notes are in
            `attrs["notes"]`.
        """
        cells = self._cells(data, extrapolate, reading)
        return regions.predict(self.posterior, cells, self.level, stream(self.seed, "predict"))

    def total_over(
        self, cells: object, per: str | None = None, *, extrapolate: bool = False, **reading: Any
    ) -> regions.RegionTotal:
        """The total over a region, with the coefficients' shared error and the variation between its cells.

        Parameters
        ----------
        cells
            A file or data frame with a row for each cell or site: its covariates, and perhaps its `area`.
        per
            A column whose groups of cells each get a total too.
        extrapolate, reading
            As for `predict`.

        Returns
        -------
        RegionTotal
            A distribution, which also has `notes`, the `totals` by group and a table of the `cells`.
        """
        return regions.RegionTotal(self.posterior, self._cells(cells, extrapolate, reading), per, self.level, self.seed)

    def alternatives(self) -> dict[str, Callable[[], Distribution | Quantity]]:
        """The total under other reasonable priors, each a fresh fit that is made when it is called."""
        others = self.posterior.prior.alternatives()
        return {name: partial(self._answer_under_prior, prior, name) for name, prior in others.items()}

    def sensitivity(self) -> pd.DataFrame:
        """The total under other priors.

        Returns
        -------
        DataFrame
            A row for each, with empty cells where no reliable answer was found.
        """
        rows = {"as fitted": dict[str, float](self.answer.summary(self.level))}
        for name, total in self.alternatives().items():
            try:
                rows[name] = dict(total().summary(self.level))
            except SamplingError:
                rows[name] = {}
        frame = pd.DataFrame(list(rows.values()), pd.Index(rows, name="prior"))
        return frame.astype("Int64") if isinstance(self.answer, Distribution) else frame

    def to_arviz(self) -> Any:
        """The fit as ArviZ expects it.

        Returns
        -------
        DataTree
            1,000 equally weighted draws, with each site's log likelihood.
        """
        return export.to_arviz(self.posterior, self.drawn.values[0].astype(np.int64), stream(self.seed, "arviz"))

    def brief(self) -> dict[str, Any]:
        """Its row in a table of groups."""
        row = {"known": self.known, **describe_total(self.total, self.level)}
        if self.has_trend:
            median, low, high = self.trend.summary(self.level).values()
            row |= {"trend": median, "trend_low": low, "trend_high": high}
        error = round(max(self.sampling_error.values()), 1)
        return row | {"effective_draws": self.effective_draws, "sampling_error": error}

    def details(self, change: tuple[str, str] | None = None) -> Details:
        """All that the outputs show. `change` picks the two groups or years to compare."""
        return fit_details(self, change)

    def _several_years(self) -> GroupTotals:
        if self.yearly is None:
            raise InputError("This fit has only one year, so it has no yearly totals or trend.")
        return self.yearly

    def _cells(self, data: object, extrapolate: bool, reading: dict[str, Any]) -> NewPlaces:
        options = ReadOptions(**reading)
        return NewPlaces(self.model, read_table(data, options), options, flag(extrapolate, "extrapolate"))

    def _answer_under_prior(self, prior: CoefficientPrior, purpose: str) -> Distribution | Quantity:
        return replace(self, posterior=infer(self.model, prior, None, stream(self.seed, purpose))).answer
