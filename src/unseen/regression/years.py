"""Sites that come back in several years.

Every site is in every year's total. It keeps a lasting effect of its own, which fills in the years that it missed.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from unseen.core.notes import Note, NoteKind
from unseen.core.wording import listed
from unseen.formulas.formula import Formula
from unseen.formulas.variables import Columns, is_factor
from unseen.numerics.arrays import Array
from unseen.tables import limits

YEAR, SITE = "year", "site"

# On the link scale, for each standard deviation of the years. The odds of detection are then 95% sure to do no more
# than double or halve from the first year to the last. With no such limit, no trend could be told from a drift.
_DRIFT = 0.125


class Panel:
    """Each site in each year, from the site and year of each row that a survey has. Its units run site by site."""

    def __init__(self, places: Array, years: Array, place_ids: Sequence[str], visits: int) -> None:
        present, places = np.unique(places, return_inverse=True)
        self.years, years = np.unique(years, return_inverse=True)
        self.sites = np.array(place_ids, dtype=object)[present]
        shape = len(self.sites), len(self.years)
        advice = "Fit fewer years, or fewer sites, at a time."
        limits.check_size(
            "The survey", shape[0] * shape[1] * visits, limits.SITE_VISITS, "sites × years × visits", advice
        )
        self.site, self.year = np.indices(shape).reshape(2, -1)
        self._places = places

        rows = np.full(shape, np.nan)
        rows[places, years] = np.arange(len(places))
        self.listed = np.isfinite(rows).ravel()
        """Whether the survey has a row for each unit."""
        self.sources = pd.DataFrame(rows).ffill(axis=1).bfill(axis=1).to_numpy(int).ravel()
        """That row, or else the site's last one before it, or its first."""

    @cached_property
    def ids(self) -> list[str]:
        return [f"{site} / {year}" for site in self.sites for year in self.years]

    @property
    def slope(self) -> str:
        """The term for a steady change. It leaves the intercept that of the last year."""
        return f"I({YEAR} - {self.years[-1]})"

    @property
    def drift_sd(self) -> float:
        """Of the prior on a steady drift in detection, a year."""
        return _DRIFT / float(self.years.std())

    def filled(self, values: Array) -> Array:
        """A covariate of each unit's source. One that describes the year comes from the other sites in that year."""
        if not _follows(values[self.listed], self.year[self.listed]):
            return values
        firsts = np.unique(self.year[self.listed], return_index=True)[1]
        return np.asarray(values[self.listed][firsts][self.year])

    def borrowing_notes(self, covariates: Columns) -> tuple[Note, ...]:
        """`covariates` have a value for each row of the survey."""
        years = self.year[self.listed][np.argsort(self.sources[self.listed])]
        changing = [
            name for name, each in covariates.items() if not (_follows(each, self._places) or _follows(each, years))
        ]
        text = f"In a year for which a site has no row, it keeps its {listed(changing)} from its last year with one."
        return (Note(NoteKind.COVERAGE, text),) if changing and not self.listed.all() else ()

    def extended(self, formula: Formula, columns: Columns, units: Array, lasting: bool) -> tuple[Formula, Columns]:
        """The formula for rows of these units, with the terms for years and, if `lasting`, sites that it lacks."""
        year, site = self.year[units], self.site[units]
        terms, added = [], dict[str, Array]()
        if not _has_term(formula, columns, year):
            terms.append(self.slope)
        if len(np.unique(year)) > 2 and not _has_levels(formula, columns, year):
            terms.append(f"(1|{YEAR})")
        if terms and np.ptp(year):
            added[YEAR] = self.years[year].astype(float)
        else:
            terms = []
        if lasting and len(self.sites) > 1 and not _has_levels(formula, columns, site):
            terms.append(f"(1|{SITE})")
            added[SITE] = self.sites[site]
        own = [] if formula.text.strip(" ~") == "1" and terms else [formula.text]
        return Formula(formula.part, " + ".join([*own, *terms])), {**columns, **added}

    def usual(self, columns: Columns) -> Mapping[str, object]:
        """The last year's value of each covariate that describes the year."""
        return {name: values[-1] for name, values in columns.items() if _follows(values, self.year)}


def _follows(values: Array, groups: Array) -> bool:
    """Whether the values are the same within each group."""
    codes = pd.factorize(values, use_na_sentinel=False)[0]
    return len(np.unique(groups * (codes.max() + 1) + codes)) == len(np.unique(groups))


def _names(values: Array, groups: Array) -> bool:
    return _follows(values, groups) and len(pd.unique(values)) == len(np.unique(groups))


def _has_term(formula: Formula, columns: Columns, groups: Array) -> bool:
    return any(_names(columns[name], groups) for variable in formula.variables for name in variable.names)


def _has_levels(formula: Formula, columns: Columns, groups: Array) -> bool:
    """Whether each group has an effect of its own already, as a category or a random effect."""
    names = [group[0] for group in formula.groups if len(group) == 1]
    for variable in formula.variables:
        names += [name for name in variable.names if is_factor(variable) or columns[name].dtype == object]
    return any(_names(columns[name], groups) for name in names)
