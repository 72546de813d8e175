"""A model of sites, each visited several times, with one formula for the sites and one for the visits."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from unseen.core.extent import EXTENT_ROLES, Extent, extent_for, find_extents
from unseen.core.notes import Note, NoteKind
from unseen.core.units import AREA, checked_units
from unseen.core.validation import flag
from unseen.core.wording import quoted
from unseen.errors import InputError
from unseen.formulas.formula import Formula
from unseen.formulas.variables import is_missing
from unseen.numerics.arrays import Array
from unseen.regression.parameters import DETECTION, Parameter, Values
from unseen.regression.predictor import Predictor, build_predictor, known_predictor
from unseen.regression.protocol import Batch, Discrepancies, FittedModel
from unseen.regression.sites.checks import site_discrepancies
from unseen.regression.sites.records import build_records, unused_effort
from unseen.regression.totals import numbered_groups
from unseen.tables import ReadOptions, Recording, Survey, Table, read_survey, split_survey
from unseen.tables.guards.doubt import refuse

DETECTION_PER_VISIT = Parameter(DETECTION, "logit", "Detection probability", level_sd=1.5, slopes_sd=2.0)

_BATCH_SITES = 512  # fewer make too many calls while climbing; more leave too few draws in a block
_FEW_VISITS, _MANY_VISITS = 4, 64
_CERTAIN = 20.0  # a logit


class SiteSettings:
    """The options that all models of sites take."""

    def __init__(self, of_sites: Formula, detection: str, recording: Recording, drop_missing: bool, units: Any) -> None:
        self.of_sites, self.of_visits, self.recording = of_sites, Formula(DETECTION, detection), recording
        self.drop_missing, self.units = flag(drop_missing, "drop_missing"), checked_units(units, list(EXTENT_ROLES))


@dataclass(eq=False)
class SiteBatch(Batch):
    units: Array
    rows: Mapping[str, Array]
    counts: Array
    """Visits × sites × 1, with 0 for a visit that was not made. Its detection is then 0 too."""

    def __post_init__(self) -> None:
        self.block = fitted_to(len(self.counts), self.block)


class SiteModel(FittedModel):
    parameter: ClassVar[Parameter]
    """That of the sites."""

    def __init__(self, survey: Survey, settings: Any) -> None:
        self.settings, self.amount = settings, self.parameter.name
        counts = np.minimum(survey.counts, 1) if settings.recording.presence else survey.counts
        self.records = records = build_records(
            survey, counts, settings.of_sites, settings.of_visits, settings.drop_missing
        )
        self.observed, self.ids, self.description = records.counts, records.ids, survey.description
        self.notes = (*survey.notes, *records.notes)
        made = records.counts[records.visits > 0]
        self.data = (settings.recording.presence, settings.recording.removes, np.nan_to_num(made, nan=-1).tobytes())
        self.is_index = bool(records.panel and records.visits.max() == 1)
        """With one visit a year detection cannot be learnt, and the model is of what is seen."""
        self.totals_over_units = not records.panel

        self.visit_rows = np.full(records.counts.shape, -1)
        """Units × visits: the row of the detection predictor."""
        self.visit_rows[records.made] = np.arange(len(records.made[0]))
        self.predictors = {self.amount: self._site_predictor(), DETECTION: self._visit_predictor()}
        self.ridge = "" if self.is_index else DETECTION
        self.usual = records.panel.usual(self.predictors[self.amount].columns) if records.panel else {}
        self.percentages = {
            name for name in settings.of_sites.names if any(each.percentages().any() for each in survey.columns(name))
        }

    @property
    @abstractmethod
    def known(self) -> Array:
        """The least that each unit can hold."""

    @abstractmethod
    def prior_centre(self) -> float:
        """Of the average linear predictor of the sites."""

    @abstractmethod
    def simulate(self, values: Values, rng: np.random.Generator) -> Array:
        """Visits × sites × draws of data, from predictors of sites × draws and visits × sites × draws."""

    @abstractmethod
    def expected_counts(self, values: Values) -> Array:
        """The mean of what `simulate` gives."""

    @classmethod
    def read(cls, table: Table, reading: ReadOptions, settings: Any) -> Self:
        survey = read_survey(table, reading, settings.recording)
        if survey.effort is None:
            refuse(unused_effort(survey, settings.of_visits, reading.named("effort"), settings.recording.removes))
        return cls(survey, settings)

    @classmethod
    def split(cls, table: Table, by: str, reading: ReadOptions) -> tuple[list[str], Iterable[Table | InputError]]:
        return split_survey(table, by, reading)

    def rows_of(self, sites: Array) -> dict[str, Array]:
        """The rows of the predictors at these sites."""
        return {self.amount: sites, DETECTION: np.ascontiguousarray(self.visit_rows[sites].T)}

    def site_batches(self, kind: type[SiteBatch]) -> list[SiteBatch]:
        """The sites in order, as batches of this kind."""
        counts, sites = np.nan_to_num(self.records.counts).T[:, :, None], np.arange(len(self.ids))
        return [kind(some, self.rows_of(some), counts[:, some]) for some in in_batches(sites, len(counts))]

    def discrepancies(self, rng: np.random.Generator) -> Discrepancies:
        return site_discrepancies(self, rng)

    def groups(self, column: str) -> tuple[list[str], Array]:
        values = self.records.by_site(column)
        if (gaps := is_missing(values)).any():
            place = self.records.site_place(int(gaps.argmax()), column)
            raise InputError(f"{quoted(column)} is missing at {place}, so that site is in no group. Fill it in.")
        return numbered_groups(column, values)

    @cached_property
    def extents(self) -> dict[int, Extent]:
        """The area and the length of each unit, where the survey gives them."""
        return find_extents(self.records.survey.names, self.records.by_site, self.settings.units)

    def log_sizes(self, cells: Table, reading: ReadOptions) -> tuple[Array, tuple[Note, ...]]:
        """A cell holds as many sites as fit its area, unless the formula allows for area itself."""
        used = {name.casefold() for name in self.predictors[self.amount].columns}
        unused = [name for name in cells.names if name.casefold() not in used]
        found = find_extents(unused, lambda name: cells.column(name).numbers(reading), self.settings.units)
        if AREA not in found:
            return super().log_sizes(cells, reading)
        theirs, ours = found[AREA], self.extents.get(AREA)
        if ours and self.parameter.link == "log":
            if bool(ours.unit) != bool(theirs.unit):
                extent_for({AREA: theirs if ours.unit else ours}, None).in_units_of("ha")  # asks for the unit
            return np.log(theirs.sizes / ours.sizes.mean()), ()
        if np.ptp(theirs.sizes) > 0.01 * theirs.sizes.mean():
            cause = "the survey does not give its sites' area" if not ours else "this model is of whole sites"
            raise InputError(f"The cells of {cells.source} differ in area, but {cause}. Give cells the size of a site.")
        return np.zeros(len(cells)), (Note(NoteKind.ASSUMPTION, "Each new place is taken to be the size of one site."),)

    def _site_predictor(self) -> Predictor:
        records, formula = self.records, self.settings.of_sites
        columns: Any = {name: records.by_site(name) for name in formula.names}
        if records.panel:
            formula, columns = records.panel.extended(formula, columns, np.arange(len(self.ids)), lasting=True)
        return build_predictor(
            self.parameter, formula, columns, records.site_place, records.visits > 0, self.prior_centre()
        )

    def _visit_predictor(self) -> Predictor:
        records, formula, (units, visits) = self.records, self.settings.of_visits, self.records.made
        if self.is_index:
            if formula.names:
                raise InputError(
                    "With one visit a year, detection cannot be learnt, so it can have no formula. To allow for "
                    f"{quoted(formula.text)} in the index, add it to the {self.amount} formula."
                )
            return known_predictor(DETECTION_PER_VISIT, len(units), _CERTAIN)
        columns: Any = {name: records.by_visit(name) for name in formula.names}
        if records.panel:
            formula, columns = records.panel.extended(formula, columns, units, lasting=False)
        predictor = build_predictor(DETECTION_PER_VISIT, formula, columns, records.visit_place, units >= 0, 0)
        if records.panel and records.panel.slope in predictor.encoding.terms:
            predictor = replace(predictor, firm_terms={records.panel.slope: records.panel.drift_sd})
        if records.survey.effort is None:
            return predictor
        design = predictor.design.copy()
        design[:, -1] += np.log(records.survey.effort[records.sources[units], visits])
        return replace(predictor, design=design)


def in_batches(sites: Array, visits: int) -> list[Array]:
    return np.array_split(sites, -(-len(sites) // fitted_to(visits, _BATCH_SITES))) if len(sites) else []


def fitted_to(visits: int, size: int) -> int:
    """A size that suits a few visits, cut down for many so that the arrays stay about as large."""
    return size * _FEW_VISITS // min(max(visits, _FEW_VISITS), _MANY_VISITS)
