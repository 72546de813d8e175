"""A fit to distances: the density, the total in each stratum and year, and the effective width."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from unseen.core.exhibits import Details, Exhibit, Intervals, records
from unseen.core.notes import Note, NoteKind
from unseen.core.quantity import Quantity
from unseen.core.units import AREA, measure
from unseen.core.wording import figure, listed, percent, plural, quoted, with_interval
from unseen.errors import InputError
from unseen.models.distances.likelihood import DENSITY
from unseen.models.distances.picture import curve_graphs
from unseen.models.distances.totals import ExpectedNumbers, draw_totals, expected, seen_in_strips
from unseen.numerics.arrays import Array
from unseen.regression.fit import Fit, stream
from unseen.regression.notes import prior_decides
from unseen.regression.totals import DrawnTotal, GroupTotals
from unseen.regression.years import YEAR

if TYPE_CHECKING:
    from unseen.models.distances.model import DistanceModel  # noqa: F401 (the type argument below)

_LOOSE_CURVE = 4  # the ratio of the ends of the interval for detection, past which the distances hardly fix it
_FEWEST_SIGHTINGS = 20  # a third of the number that is usually advised
_FEWEST_TRANSECTS = 3  # beyond one for each coefficient of density, from which to learn how patchy the animals are
_MOST_OVERLAP = 5  # strips that cover their strata more often than this suggest a wrong unit


class DistancesFit(Fit["DistanceModel"]):
    """The result of `fit_distances`. It has all that a `Fit` has. With several years, figures are the last year's.

    Examples
    --------
    >>> from unseen.models.distances import fit_distances, simulate_distances
    >>> fit = fit_distances(simulate_distances(40, density=0.5, scale=40, truncate=100), truncate=100)
    >>> fit.noun, 40 < fit.effective_width.median() < 60
    ('within 100 m of 40 lines', True)
    """

    def draw_total(self, rng: np.random.Generator) -> DrawnTotal:
        return self._summed(self._current)

    @property
    def noun(self) -> str:
        survey, model = self.model.records.survey, self.model.records
        if model.areas is not None:
            where = f"in {figure(float(model.areas.sum()))} {survey.area_unit}"
        else:
            reach = f"within {model.reach}" if not model.strip.near else f"at {model.strip.near:g} to {model.reach}"
            where = f"{reach} of {plural(model.current.sum(), survey.transects.kind)}"
        return where + (f" in {model.panel.years[-1]}" if model.panel else "")

    @property
    def known(self) -> int:
        model = self.model.records
        return int(np.rint(np.bincount(model.cells, seen_in_strips(model)))[self._current].sum())

    def density(self, per: str | None = None) -> Quantity:
        """The expected density of individuals in habitat like that surveyed. Strata count by their areas.

        Parameters
        ----------
        per
            An area such as "ha" or "100 km2". By default it is the survey's own unit.

        Returns
        -------
        Quantity
            With `median()` and `interval()`.

        Examples
        --------
        >>> from unseen.models.distances import fit_distances, simulate_distances
        >>> fit = fit_distances(simulate_distances(20, density=0.5, scale=40, truncate=100))
        >>> round(fit.density(per="km2").median() / fit.density(per="ha").median())
        100
        """
        own = self.model.records.survey.area_unit
        if (unit := own if per is None else measure(per, "`per`")).power != AREA:
            raise InputError(f'`per` is {quoted(str(per))}, which is not an area. Give one such as "ha" or "km2".')
        found = self._expected
        return self._ratio(found.individuals * (unit.size / own.size), found.areas, self._current)

    @cached_property
    def detection(self) -> Quantity:
        """The chance that an animal or group within the truncation distance is seen."""
        return Quantity(self._expected.detection, self.posterior.weights)

    @cached_property
    def effective_width(self) -> Quantity:
        """The effective half-width of a line, or radius of a point: as many are seen beyond it as are missed within."""
        strip = self.model.records.strip
        covered = self._expected.detection * (strip.far**strip.power - strip.near**strip.power)
        return Quantity((covered + strip.near**strip.power) ** (1 / strip.power), self.posterior.weights)

    @cached_property
    def group_size(self) -> Quantity:
        """The mean size of all groups, seen or not."""
        return self._ratio(self._expected.individuals, self._expected.groups, self._current)

    @cached_property
    def strata(self) -> pd.DataFrame:
        """Each stratum's `sightings` and `area`, its total, and its expected `density`."""
        model, found, rows = self.model.records, self._expected, []
        sightings = np.bincount(model.cells, model.counts)
        for cell in self._current:
            density = self._ratio(found.individuals, found.areas, [cell]).summary(self.level).values()
            rows.append(
                {"sightings": int(sightings[cell]), "area": float(f"{found.areas[cell, 0]:.10g}")}
                | self._totals[cell].distribution().summary(self.level)
                | dict(zip(("density", "density_low", "density_high"), density, strict=True))
            )
        return pd.DataFrame(rows, pd.Index(model.survey.transects.stratum_names, name="stratum"))

    def to_frame(self) -> pd.DataFrame:
        return self.strata

    @cached_property
    def yearly(self) -> GroupTotals | None:
        model = self.model.records
        if model.panel is None:
            return None
        cells = np.arange(model.cells.max() + 1).reshape(len(model.panel.years), -1)
        drawn = {str(year): self._summed(own) for year, own in zip(model.panel.years, cells, strict=True)}
        return GroupTotals(YEAR, drawn, self.level, self._tallies(model.year, len(drawn)))

    def group_totals(self, column: str, names: list[str], groups: Array) -> GroupTotals:
        if self.yearly and names == list(self.yearly):
            return self.yearly
        model = self.model.records
        present, codes = np.unique(groups[model.current], return_inverse=True)
        sets = np.full(len(groups), len(present))  # earlier years are a set apart
        sets[model.current] = codes
        totals = draw_totals(self.posterior, self.model, sets, stream(self.seed, "total"))
        drawn = {names[at]: total for at, total in zip(present, totals, strict=False)}
        return GroupTotals(column, drawn, self.level, self._tallies(sets, len(drawn)))

    def own_notes(self) -> Iterator[Note]:
        model, transects = self.model.records, self.model.records.survey.transects
        low, high = self.detection.interval()
        if model.counts.sum() < _FEWEST_SIGHTINGS:
            yield prior_decides(
                f"A detection curve cannot be learnt well from {plural(model.counts.sum(), 'sighting')}"
            )
        elif high > _LOOSE_CURVE * low:
            yield prior_decides(f"The distances hardly show how fast detection falls away from the {transects.kind}")
        if np.count_nonzero(model.searched) < self.model.predictors[DENSITY].size + _FEWEST_TRANSECTS:
            text = "There are too few transects to show how patchy the animals are, so the interval rests on the model."
            yield Note(NoteKind.ASSUMPTION, text)
        if len(empty := self.strata.index[self.strata["sightings"] == 0]):
            text = f"There is no sighting in {listed(empty)}, so the total there comes from the effort and the model."
            yield Note(NoteKind.COVERAGE, text)
        if model.areas is not None and (times := model.strips[model.current].sum() / model.areas.sum()) > _MOST_OVERLAP:
            text = f"The transects cover {figure(float(times))} times the area of the strata. Check the units."
            yield Note(NoteKind.READING, text)
        formula = self.model.settings.detection
        if (
            formula
            and np.ptp(model.sightings.sizes)
            and transects.column("size") not in map(transects.column, formula.names)
        ):
            yield Note(
                NoteKind.ASSUMPTION,
                "Large and small groups are taken to be equally easy to see. If they are not, the total is too high: "
                "add log(size) to the detection formula.",
            )

    def own_details(self) -> Details:
        survey, strip, level = self.model.records.survey, self.model.records.strip, self.level
        kind, strata = survey.transects.kind, records(self.strata)
        found = {name: each.summary(level) for name, each in self._quantities().items()}
        width = "Effective radius" if survey.transects.are_points else "Effective half-width"
        chances = "{} ({} to {})".format(*map(percent, found["detection"].values()))
        findings = {
            "Density": f"{with_interval(found['density'])} per {survey.area_unit}",
            "Detection": f"{chances} of those within {self.model.records.reach}",
            width: f"{with_interval(found['effective_width'])} {survey.distance_unit}",
        }
        if survey.has_groups:
            findings["Mean group size"] = with_interval(found["group_size"])
        alt = "A histogram of the distances, under the fitted detection curve and its interval."
        exhibits = {"distances": Exhibit("Distances and the detection curve", alt, partial(curve_graphs, self))}
        if len(strata) > 1:
            alt = "The median and interval of the total in each stratum."
            exhibits["strata"] = Exhibit("Each stratum", alt, lambda: Intervals(strata, "stratum"))
        units = {"distance": survey.distance_unit.text, "area": survey.area_unit.text}
        return Details(
            findings=findings,
            assumptions=[f"Every animal on the {kind} itself is taken to be seen. If some are missed, there are more."],
            tables={f"Each stratum (density per {survey.area_unit})": strata if len(strata) > 1 else []},
            record={**found, "strata": strata, "truncate": strip.far, "units": units},
            exhibits=exhibits,
            main_exhibit="distances",
        )

    def conclusion(self) -> str:
        model = self.model.records
        density = f"{with_interval(self.density().summary(self.level))} per {model.survey.area_unit}"
        return f"Distances were truncated at {model.reach}, and the density is {density}. {super().conclusion()}"

    def brief(self) -> dict[str, Any]:
        density = self.density().summary(self.level).values()
        own = {"sightings": int(self.model.records.counts.sum()), "truncate": self.model.records.strip.far}
        row = own | super().brief() | dict(zip(("density", "density_low", "density_high"), density, strict=True))
        return row | {"density_per": str(self.model.records.survey.area_unit)}

    @cached_property
    def _expected(self) -> ExpectedNumbers:
        return expected(self.posterior, self.model, stream(self.seed, "total"))

    @cached_property
    def _totals(self) -> list[DrawnTotal]:
        """For each stratum in each year."""
        return draw_totals(self.posterior, self.model, self.model.records.cells, stream(self.seed, "total"))

    @property
    def _current(self) -> Array:
        return np.unique(self.model.records.cells[self.model.records.current])

    def _quantities(self) -> dict[str, Quantity]:
        names = ("detection", "effective_width", "group_size")
        return {"density": self.density(), **{name: getattr(self, name) for name in names}}

    def _summed(self, cells: Array) -> DrawnTotal:
        return DrawnTotal(np.sum([self._totals[at].values for at in cells], axis=0), self.posterior.weights)

    def _ratio(self, above: Array, below: Array, cells: Any) -> Quantity:
        return Quantity(above[cells].sum(axis=0) / below[cells].sum(axis=0).clip(1e-300), self.posterior.weights)

    def _tallies(self, sets: Array, count: int) -> dict[str, Array]:
        model = self.model.records
        tallies = {"surveyed": model.searched > 0, "sightings": model.counts}
        return {name: np.bincount(sets, values)[:count].astype(np.int64) for name, values in tallies.items()}
