"""The two formulas, with the terms that strata, years and groups add to them unasked."""

from dataclasses import dataclass

import numpy as np

from unseen.errors import InputError
from unseen.formulas.formula import Formula
from unseen.formulas.variables import Columns
from unseen.models.distances.likelihood import DENSITY
from unseen.models.distances.records import DistanceRecords
from unseen.numerics.arrays import Array
from unseen.regression.effects import typical
from unseen.regression.parameters import DETECTION, Parameter
from unseen.regression.predictor import Predictor, build_predictor

_MOST_FIXED_STRATA = 30  # more are each too thinly surveyed to stand alone, and become a random effect
_MOST_STRATUM_YEARS = 150  # each is a dimension to sample, and the years themselves need theirs


@dataclass(frozen=True)
class Detection:
    """The predictor of log σ, and its distinct rows, each of which is one curve.

    A transect's own curve is that of a typical sighting on it.
    """

    predictor: Predictor
    rows: Array
    """One for each curve."""
    of_units: Array
    of_sightings: Array


def density_predictor(records: DistanceRecords, formula: Formula | None) -> Predictor:
    survey, formula = records.survey, formula or Formula(DENSITY, _by_stratum(records))
    with formula.blamed():
        columns: Columns = {name: records.by_unit(name) for name in formula.names}
    surveyed = records.searched > 0
    if records.panel:
        come_back = np.bincount(records.places[surveyed]).max() > 1
        formula, columns = records.panel.extended(formula, columns, np.arange(len(surveyed)), lasting=come_back)
    label = f"{'Groups' if survey.has_groups else 'Animals'} per {survey.area_unit}"
    parameter = Parameter(DENSITY, "log", label, level_sd=2.5, slopes_sd=2.5, called=f"density per {survey.area_unit}")
    if_half_were_seen = np.log(2 * records.counts.sum() / records.searched.sum())
    return build_predictor(parameter, formula, columns, records.unit_place, surveyed, if_half_were_seen)


def detection_predictor(records: DistanceRecords, formula: Formula | None) -> Detection:
    survey, sightings, count = records.survey, records.sightings, len(records.ids)
    formula = formula or Formula(DETECTION, f"log({_written(records, 'size')})" if np.ptp(sightings.sizes) else "1")
    with formula.blamed():
        if survey.transects.roles["distance"] in map(survey.transects.column, formula.names):
            raise InputError("the curve itself allows for distance. Leave that term out")
        own = {name: survey.of_sightings(name, sightings) for name in formula.names if survey.varies_by_sighting(name)}
        shared = {name: records.by_unit(name) for name in formula.names if name not in own}
    units = np.append(np.arange(count), records.sighted_in) if own else np.arange(count)
    columns: Columns = {name: values[units] for name, values in shared.items()} | {
        name: np.append(np.repeat(typical(values), count), values) for name, values in own.items()
    }
    if records.panel:
        formula, columns = records.panel.extended(formula, columns, units, lasting=False)

    def place(row: int, name: str) -> str:
        if name not in own:
            return records.unit_place(units[row], name)
        return survey.transects.column(name).place(sightings.rows[max(row - count, 0)])

    # The prior's scale is within a factor of seven of the typical distance, and covariates move it up to fourfold.
    label = f"Scale of detection, σ ({survey.distance_unit})"
    parameter = Parameter(DETECTION, "log", label, level_sd=1.0, slopes_sd=0.7, called=f"σ in {survey.distance_unit}")
    squares = np.average(np.square((sightings.near + sightings.far) / 2), weights=sightings.counts)
    level = np.log(max(squares, (records.strip.far / 100) ** 2)) / 2
    predictor = build_predictor(parameter, formula, columns, place, records.searched[units] > 0, level)

    alike = np.column_stack([predictor.design.round(12), *(factor.codes for factor in predictor.factors)])
    _, rows, curves = np.unique(alike, axis=0, return_index=True, return_inverse=True)
    return Detection(predictor, rows, curves[:count], curves[count:] if own else curves[records.sighted_in])


def _by_stratum(records: DistanceRecords) -> str:
    """Each stratum has its own density and, with several years, its own ups and downs."""
    count = len(records.survey.transects.stratum_names)
    if count == 1:
        return "1"
    stratum = _written(records, "stratum")
    term = stratum if count <= _MOST_FIXED_STRATA else f"(1|{stratum})"
    if records.panel and count * len(records.panel.years) <= _MOST_STRATUM_YEARS:
        return f"{term} + (1|{stratum}:{_written(records, 'year')})"
    return term


def _written(records: DistanceRecords, role: str) -> str:
    """The column that plays a role, as a formula names it."""
    name = records.survey.transects.roles[role].name
    return role if "`" in name else name if name.replace(".", "_").isidentifier() else f"`{name}`"
