"""Distance sampling from lines and points (Buckland and others, 2001; Royle, Dawson and Bates, 2004).

Groups lie at density D, and one at distance x is seen with chance g(x), where g(0) = 1. A transect that searches an
area a, over which g averages p, then has a number of sightings with mean D·a·p, and their distances follow g:

    L = Π over transects P(count | D·a·p)  ·  Π over sightings g(x) d(x^power) / ∫ g(x) d(x^power).
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.special import gammaln

from unseen.core.extent import EXTENT_ROLES, find_extents
from unseen.core.notes import Note
from unseen.core.units import AREA, checked_units
from unseen.core.validation import choose, positive
from unseen.errors import InputError
from unseen.formulas.formula import Formula
from unseen.models.distances.checks import distance_discrepancies
from unseen.models.distances.curves import KEYS, SHAPE
from unseen.models.distances.fit import DistancesFit
from unseen.models.distances.likelihood import DENSITY, CountBatch, DistanceBatch, patchiness
from unseen.models.distances.predictors import density_predictor, detection_predictor
from unseen.models.distances.records import DistanceRecords
from unseen.models.distances.totals import Multipliers, scattered
from unseen.models.families import FAMILY_CHOICES, draw_abundance, habitable
from unseen.numerics.arrays import Array
from unseen.regression.parameters import DETECTION, Abundance, ParameterDraws, Values, Variant
from unseen.regression.protocol import Batch, Discrepancies, FittedModel
from unseen.regression.request import Request
from unseen.regression.terms import NEVER
from unseen.regression.totals import numbered_groups
from unseen.tables import ReadOptions, Table
from unseen.tables.layouts.bands import checked_breaks
from unseen.tables.layouts.distances import DistanceSurvey, read_distances, split_distances

_BATCH_UNITS = 400  # with a few dozen draws, a block that fits the cache


def fit_distances(
    data: object,
    density: str | None = None,
    detection: str | None = None,
    transect: str | None = None,
    key: str = "auto",
    family: str = "auto",
    truncate: float | None = None,
    units: Mapping[str, str] | None = None,
    *,
    breaks: Sequence[float] | str | None = None,
    **options: Any,
) -> DistancesFit:
    """Estimate density and abundance from the distances at which animals were seen from lines or points.

    Parameters
    ----------
    data
        A file or data frame with a row for each sighting, a row for each band, or a column for each band.
    density
        A formula, as in R, for the log density of groups. Left out, each stratum has its own.
    detection
        A formula for the log of the curve's scale σ. Left out, it is "log(size)" if groups differ in size, else "1".
    transect
        "line" or "point". Left out, it is "line", unless the file looks like one of points.
    key
        The detection curve: "half-normal", "hazard-rate", or "auto" to weigh both by their evidence.
    family
        How numbers vary between transects: "poisson", "negbinomial", "zip", or "auto" to weigh all three.
    truncate
        Sightings beyond this distance are left out. By default those are the farthest 5%, or 10% around points.
    units
        Those that the headers do not give, as in {"distance": "m", "effort": "km", "area": "ha"}.
    breaks
        The edges of the bands, for a column for each band, for numbered bands, or to gather exact distances into.
    options
        `coefficient_prior`, `seed`, `level`, `draws`, `per`, and any of `unseen.tables.ReadOptions`.

    Returns
    -------
    DistancesFit
        Its `total` is the individuals in the strata's areas or, with no areas, in the strips searched.

    Examples
    --------
    >>> from unseen.models.distances import simulate_distances
    >>> survey = simulate_distances(40, density=0.5, scale=40, truncate=100)
    >>> low, high = fit_distances(survey, truncate=100).density(per="ha").interval()
    >>> low < 0.5 < high
    True
    """
    own = {DENSITY: density, DETECTION: detection, "transect": transect, "key": key, "family": family}
    own_too = {"truncate": truncate, "units": units, "breaks": breaks}
    fit: DistancesFit = Request.of(DistanceModel, **own, **own_too, **options).fit_source(data)
    return fit


class DistanceSettings:
    def __init__(
        self,
        density: str | None = None,
        detection: str | None = None,
        transect: str | None = None,
        key: str = "auto",
        family: str = "auto",
        truncate: float | None = None,
        units: Any = None,
        breaks: Any = None,
    ) -> None:
        self.density = None if density is None else Formula(DENSITY, density)
        self.detection = None if detection is None else Formula(DETECTION, detection)
        self.points = None if transect is None else choose("transect", transect, {"line": False, "point": True})
        self.truncate = None if truncate is None else positive(truncate, "The `truncate` option")
        self.units = checked_units(units, ["distance", "effort", "area"])
        self.breaks = None if breaks is None else checked_breaks(breaks)
        self.variants = [
            Variant(f"{name} {each.name}", f"{name} curve, {each.label} numbers", (*KEYS[name], *each.scalars))
            for name in choose("key", key, {"auto": list(KEYS)} | {name: [name] for name in KEYS})
            for each in choose("family", family, FAMILY_CHOICES)
        ]


class DistanceModel(FittedModel):
    """Its units are the transects, and then the detection curves that have sightings."""

    function, fit_type, settings_type = "fit_distances", DistancesFit, DistanceSettings
    story = (
        "Transects are placed without regard to the animals, every animal at distance 0 is seen, and distances are "
        "measured before the animals move. The detection formula gives the scale σ of the curve."
    )
    total_label = "Individuals"
    amount = DENSITY

    def __init__(self, survey: DistanceSurvey, settings: DistanceSettings) -> None:
        self.settings, self.variants = settings, settings.variants
        self.records = records = DistanceRecords(survey, settings.truncate)
        self.label = f"{survey.transects.kind}-transect distance model"
        self.description, self.notes = records.description, records.notes
        self.detection = detection_predictor(records, settings.detection)
        self.predictors = {DENSITY: density_predictor(records, settings.density), DETECTION: self.detection.predictor}
        self.multipliers = Multipliers(records, self.detection)
        self._sighted_curves = np.unique(self.detection.of_sightings)
        self.ids = [*records.ids, *(f"curve {curve + 1}" for curve in self._sighted_curves)]
        sightings = records.sightings
        self.data = (records.strip, *(each.tobytes() for each in (records.counts, sightings.near, sightings.far)))
        names = settings.density.names if settings.density else ()
        self.percentages = {name for name in names if survey.transects.column(name).percentages().any()}
        if panel := records.panel:
            self.usual = panel.usual(self.predictors[DENSITY].columns)
            self.notes += panel.borrowing_notes({name: survey.transects.covariate(name) for name in names})

    @classmethod
    def read(cls, table: Table, reading: ReadOptions, settings: DistanceSettings) -> Self:
        return cls(read_distances(table, reading, settings.points, settings.units, settings.breaks), settings)

    @classmethod
    def split(cls, table: Table, by: str, reading: ReadOptions) -> tuple[list[str], Iterable[Table | InputError]]:
        return split_distances(table, by, reading)

    def batches(self, variant: Variant) -> Sequence[Batch]:
        return [*self._count_batches, *(self._distance_batches if SHAPE in variant.scalars else self._condensed)]

    def discrepancies(self, rng: np.random.Generator) -> Discrepancies:
        return distance_discrepancies(self, rng)

    def groups(self, column: str) -> tuple[list[str], Array]:
        return numbered_groups(column, self.records.by_unit(column))

    def expected(self, values: Values) -> Array:
        """Of individuals at new places, which carry their multipliers, and otherwise of groups."""
        each = values.named.get("correction", 1) * values.named.get("group_size", 1)
        return np.asarray(super().expected(values) * habitable(values) * each)

    def carried_over(self, draws: ParameterDraws, rng: np.random.Generator) -> Mapping[str, Array]:
        with np.errstate(all="ignore"):
            chances = self.records.strip.detection(self.terms({DETECTION: self.detection.rows}).at(draws))
            return self.multipliers.overall(chances, rng)

    def draw_unsurveyed(self, values: Values, rng: np.random.Generator) -> Abundance:
        """A place as large as several strips averages over as many patches."""
        means = super().expected(values) * values["correction"]
        patches = np.exp(values["log_size"]) / self.records.strips.mean()
        rates = draw_abundance(means, values, rng).rate
        if (large := patches[:, 0] > 1).any():
            usual = means[large] * habitable(values)
            rates[large] = scattered(usual, np.square(usual) * patchiness(values) / patches[large], rng)
        groups = Abundance(np.zeros(rates.shape), rates)
        if not self.records.survey.has_groups:
            return groups
        count = groups.drawn(rng)
        return Abundance(count, count * np.maximum(values["group_size"] - 1, 0), groups.chance_of_any())

    def log_sizes(self, cells: Table, reading: ReadOptions) -> tuple[Array, tuple[Note, ...]]:
        units = {role: unit for role, unit in self.settings.units.items() if role in EXTENT_ROLES}
        found = find_extents(cells.names, lambda name: cells.column(name).numbers(reading), units)
        if AREA not in found:
            raise InputError(f"{cells.source} needs a column 'area', with a positive number for every place.")
        return np.log(found[AREA].in_units_of(self.records.survey.area_unit.text)), ()

    def count_batch(self, units: Array) -> CountBatch:
        records, curves = self.records, self.detection.of_units[units]
        rows = {DENSITY: units, DETECTION: self.detection.rows[curves]}
        log_searched = np.log(np.maximum(records.searched[units], np.exp(NEVER)))
        return CountBatch(units, rows, records.strip, records.counts[units], log_searched, self._orders[units], curves)

    @cached_property
    def _orders(self) -> Array:
        """For each transect, the log multinomial coefficient of its counts in the bands."""
        records = self.records
        if records.survey.edges is None:
            return np.zeros(len(records.ids))
        (units, _), counts = _tallied([records.sighted_in, records.sightings.near], records.sightings.counts)
        repeats = np.bincount(units.astype(int), gammaln(counts + 1), len(records.ids))
        return np.asarray(gammaln(records.counts + 1) - repeats)

    @cached_property
    def _count_batches(self) -> list[CountBatch]:
        return list(map(self.count_batch, _in_batches(np.arange(len(self.records.ids)))))

    @cached_property
    def _distance_batches(self) -> list[DistanceBatch]:
        sightings, strip, banded = self.records.sightings, self.records.strip, self.records.survey.edges is not None
        positions = np.searchsorted(self._sighted_curves, self.detection.of_sightings)
        (curves, near, far), counts = _tallied([positions, sightings.near, sightings.far], sightings.counts)
        # A distance of 0 from a point has no density, but only as a constant factor, which is left out.
        spans = np.log(np.where((strip.power == 2) & (near > 0) & (not banded), 2 * near, 1))
        log_spans, batches = np.bincount(curves.astype(int), counts * spans), []
        for some in _in_batches(np.arange(len(self._sighted_curves))):
            own = slice(*np.searchsorted(curves, [some[0], some[-1] + 1]))
            rows = {DENSITY: np.full(len(some), -1), DETECTION: self.detection.rows[self._sighted_curves[some]]}
            distances = curves[own].astype(int) - some[0], near[own], far[own] if banded else None, counts[own]
            batches.append(DistanceBatch(some + len(self.records.ids), rows, strip, *distances, log_spans[some]))
        return batches

    @cached_property
    def _condensed(self) -> list[DistanceBatch]:
        """To a half-normal curve, exact distances are the same as if all were at their root mean square."""
        if self.records.survey.edges is not None:
            return self._distance_batches
        batches = []
        for batch in self._distance_batches:
            counts = np.bincount(batch.curves, batch.counts)
            near = np.sqrt(np.bincount(batch.curves, batch.counts * np.square(batch.near)) / counts)
            batches.append(replace(batch, curves=np.arange(len(counts)), near=near, counts=counts))
        return batches


def _tallied(keys: list[Array], counts: Array) -> tuple[Array, Array]:
    """Each combination of the keys, in order, with the sum of its counts."""
    distinct, which = np.unique(np.column_stack(keys), axis=0, return_inverse=True)
    return distinct.T, np.bincount(which, counts)


def _in_batches(units: Array) -> list[Array]:
    return np.array_split(units, -(-len(units) // _BATCH_UNITS))
