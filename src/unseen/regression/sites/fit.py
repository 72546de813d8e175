"""A fit to sites: the total over them, over groups of them and in each year, and the number at each one."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from unseen.core.exhibits import Details, Exhibit, Intervals, records
from unseen.core.extent import extent_for
from unseen.core.notes import Note, NoteKind
from unseen.core.quantity import Quantity
from unseen.core.wording import plural, quoted, with_interval
from unseen.numerics.arrays import Array
from unseen.progress import track
from unseen.regression.blocks import runs
from unseen.regression.fit import Fit, stream
from unseen.regression.notes import prior_decides
from unseen.regression.parameters import DETECTION
from unseen.regression.regions import MOST_LISTED
from unseen.regression.sites.model import SiteModel
from unseen.regression.summaries import row_quantiles
from unseen.regression.totals import DrawnTotal, GroupTotals, total_of_units, totals_of_units, with_density
from unseen.regression.years import YEAR
from unseen.tables.names import same_name

SiteModelType = TypeVar("SiteModelType", bound=SiteModel)

_SITE_DRAWS = 2000
_VISITS_AVERAGED = _DETECTION_DRAWS = 1000


class SurveyFit(Fit[SiteModelType]):
    """What fits to sites share. With several years, the total and the counts of sites are the last year's."""

    def draw_total(self, rng: np.random.Generator) -> DrawnTotal:
        return list(self.yearly.drawn.values())[-1] if self.yearly else total_of_units(self.posterior, rng)

    @property
    def noun(self) -> str:
        panel = self.model.records.panel
        sites = f"over {plural(self.site_count, 'site')}" + (f" in {panel.years[-1]}" if panel else "")
        return f"as an index {sites}" if self.model.is_index else sites

    @property
    def known(self) -> int:
        return 0 if self.model.is_index else int(self.model.known[self._current].sum())

    @property
    def site_count(self) -> int:
        """How many sites the total covers."""
        return len(self._current)

    @property
    def never_visited(self) -> int:
        """How many of those have no count."""
        return int((self.model.records.visits[self._current] == 0).sum())

    @cached_property
    def yearly(self) -> GroupTotals | None:
        if (panel := self.model.records.panel) is None:
            return None
        return self._totals(YEAR, list(map(str, panel.years)), panel.year)

    def group_totals(self, column: str, names: list[str], groups: Array) -> GroupTotals:
        if self.yearly and names == list(self.yearly):
            return self.yearly
        present, codes = np.unique(groups[self._current], return_inverse=True)
        groups = np.full(len(groups), len(present))  # earlier years are a group apart
        groups[self._current] = codes
        return self._totals(column, [names[at] for at in present], groups)

    @cached_property
    def sites(self) -> pd.DataFrame:
        """The number at each site, its chance of being occupied and, if it has an area or a length, its density."""
        return self.site_table()

    @np.errstate(all="ignore")
    def site_table(self) -> pd.DataFrame:
        model, rng = self.model, stream(self.seed, "sites")
        variants = self.posterior.evenly(min(self.effective_draws, _SITE_DRAWS), rng)
        summary = np.empty((5, len(model.ids)))
        for alike in track(list(zip(*(model.prepared(each.variant) for each in variants), strict=True)), "Summarising"):
            found = [
                batch.draw(terms.at(draws[run], batch.precision), rng)[1]
                for (batch, terms), draws in zip(alike, variants, strict=True)
                for run in runs(batch, len(draws))
            ]
            quantiles = row_quantiles(np.hstack([each.drawn(rng) for each in found]), self.level)
            means = np.hstack([each.fixed + each.rate for each in found]).mean(axis=1)
            summary[:, alike[0][0].units] = (
                *quantiles,
                means,
                np.hstack([e.chance_of_any() for e in found]).mean(axis=1),
            )
        low, median, high = summary[:3].astype(np.int64)
        columns = {"visits": model.records.visits, "known": model.known, "median": median, "low": low, "high": high}
        table = pd.DataFrame(columns | {"mean": summary[3], "occupied": summary[4]}, pd.Index(model.ids, name="site"))
        return with_density(table, next(iter(model.extents.values()), None))

    def to_frame(self) -> pd.DataFrame:
        return self.sites

    def density(self, per: str | None = None) -> Quantity:
        """The expected density in habitat like that surveyed. The survey needs a column `area` or `length`.

        Parameters
        ----------
        per
            An area such as "ha" or "100 m2" or, for a stream, a length such as "100 m".

        Returns
        -------
        Quantity
            With `median()` and `interval()`.
        """
        sizes = extent_for(self.model.extents, per).in_units_of(per)[self._current]
        return Quantity(self._expected(self._current) / sizes.sum(), self.posterior.weights)

    @cached_property
    def detection(self) -> Quantity:
        """The chance of detection on one visit, averaged over the visits that were made."""
        predictor = self.model.predictors[DETECTION]
        rng = stream(self.seed, "detection")
        terms = self.model.terms({DETECTION: rng.permutation(len(predictor.design))[:_VISITS_AVERAGED]})
        variants = self.posterior.evenly(_DETECTION_DRAWS, rng)
        chances = [predictor.parameter.natural(terms.at(draws)[DETECTION]).mean(axis=0) for draws in variants]
        return Quantity(np.concatenate(chances), np.ones(_DETECTION_DRAWS))

    def own_notes(self) -> Iterator[Note]:
        model, panel = self.model, self.model.records.panel
        if model.is_index:
            yield Note(
                NoteKind.COVERAGE,
                "With one visit a year, detection cannot be learnt. The index is what a visit to every site would be "
                "expected to record; it is not a total, and a change in detection would pass for a trend.",
            )
        elif self.never_visited:
            which = f"not visited in {panel.years[-1]}" if panel else "never visited"
            text = f"The total includes {plural(self.never_visited, 'site')} {which}, predicted from the model."
            yield Note(NoteKind.COVERAGE, text)
        if self.per and not same_name(self.per, model.predictors[model.amount].columns):
            written = self.per if self.per.isidentifier() else f"`{self.per}`"
            yield Note(
                NoteKind.MODEL,
                f"The {model.amount} formula leaves out {quoted(self.per)}, so differences between its groups are "
                f"partly smoothed away. To measure them, add factor({written}) to the formula.",
            )
        if not model.known.any():
            yield prior_decides("Nothing was seen, and the data cannot tell absent animals from hidden ones")
        elif model.records.visits.max() == 1 and not panel:
            yield prior_decides("With one visit to each site, the data cannot tell few animals from poor detection")

    def own_details(self) -> Details:
        findings = {}
        if not self.model.is_index:
            beyond = {end: value - self.known for end, value in self.total.summary(self.level).items()}
            findings["Never seen"] = f"{with_interval(beyond)}, beyond the {self.known:,} known to be there"
            findings["Detection"] = f"{with_interval(self.detection.summary(self.level))} on one visit"
        if self.model.extents and not self.model.is_index:
            density = with_interval(self.density().summary(self.level))
            findings["Density"] = f"{density} {extent_for(self.model.extents, None).per}"
        alt = "The median and interval of the number at each site."
        return Details(
            findings=findings,
            appendix=lambda: {"Each site": records(self.sites) if len(self.model.ids) <= MOST_LISTED else []},
            record={"sites": self.site_count, "never_visited": self.never_visited},
            exhibits={"sites": Exhibit("Each site", alt, lambda: Intervals(records(self.sites), "site", "Abundance"))},
        )

    def brief(self) -> dict[str, Any]:
        row = {"sites": self.site_count, **super().brief()}
        if self.model.extents and not self.model.is_index:
            median, low, high = self.density().summary(self.level).values()
            row |= {"density": median, "density_low": low, "density_high": high}
            row["density_unit"] = extent_for(self.model.extents, None).per
        return row

    @cached_property
    def _current(self) -> Array:
        """The units in the total."""
        panel = self.model.records.panel
        return np.flatnonzero(panel.year == panel.year.max()) if panel else np.arange(len(self.model.ids))

    def _expected(self, units: Array) -> Array:
        """For each draw, the expected number over these units."""
        model, sums = self.model, np.zeros(len(self.posterior.weights))
        for some in np.array_split(units, len(units) // _VISITS_AVERAGED + 1):
            terms = model.terms({model.amount: some})
            sums += np.concatenate([model.expected(terms.at(each)).sum(axis=0) for each in self.posterior.parameters])
        return sums

    def _totals(self, column: str, names: list[str], groups: Array) -> GroupTotals:
        model, weights = self.model, self.posterior.weights
        if model.is_index:
            expected = (self._expected(np.flatnonzero(groups == at)) for at in range(len(names)))
            drawn = [DrawnTotal(np.rint(np.fmin(each, 1e15))[None], weights) for each in expected]
        else:
            drawn = totals_of_units(self.posterior, groups, stream(self.seed, "total"))

        def summed(values: Array) -> Array:
            return np.bincount(groups, values)[: len(names)]

        tallies = {"sites": np.ones(len(groups)), "never_visited": model.records.visits == 0, "known": model.known}
        extent = next(iter(model.extents.values()), None)
        return GroupTotals(
            column,
            dict(zip(names, drawn, strict=False)),
            self.level,
            {name: summed(values).astype(np.int64) for name, values in tallies.items()},
            extent and replace(extent, sizes=summed(extent.sizes)),
        )
