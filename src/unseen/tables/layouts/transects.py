"""The lines or points of a distance survey: their strata, years, effort and covariates."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from unseen.core.wording import plural, quoted
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables.cells import BLANKS
from unseen.tables.codes import factorize, first_positions, speaking_rows
from unseen.tables.column import Column
from unseen.tables.guards import distances as guards
from unseen.tables.guards.doubt import refuse
from unseen.tables.guards.populations import long_season
from unseen.tables.layouts.joins import matching_rows, of_same_group
from unseen.tables.names import Holds, Role, is_year, same_name
from unseen.tables.options import ReadOptions, option
from unseen.tables.table import Table, combine, joined_labels


def with_units(names: str, units: str) -> str:
    """Usual names, alone and followed by each unit, as in distance_m."""
    return " ".join(name + unit for name in names.split() for unit in ["", *units.split()])


LENGTHS = "m km ft mi nmi metres meters feet miles"
TRANSECT = Role(
    "site", "samplelabel transect line point", "site station route trackline plot", "sample", holds=Holds.LABELS
)
STRATUM = Role("stratum", "regionlabel stratum strata", "region", holds=Holds.LABELS)
STRATUM_AREA = Role(
    "area", with_units("area stratumarea regionarea studyarea", "ha acre acres m2 km2 mi2 nmi2"), holds=Holds.NUMBERS
)
LINE_EFFORT = Role("effort", with_units("effort length transectlength linelength", LENGTHS), "km", holds=Holds.NUMBERS)
POINT_EFFORT = Role("effort", "effort visits", holds=Holds.NUMBERS)
REVISIT = Role("visit", "visit occasion replicate rep round", "date surveydate visitdate")


@dataclass(frozen=True, eq=False)
class Transects:
    """Each line or point, in each year that it was surveyed."""

    table: Table
    options: ReadOptions
    roles: Mapping[str, Column]
    are_points: bool
    of_rows: Array
    """The transect of each of the table's rows."""
    places: Array
    place_ids: tuple[str, ...]
    years: Array | None
    strata: Array
    stratum_names: tuple[str, ...]
    efforts: Array
    """The metres covered, or the number of visits to a point."""
    visits: Array
    areas: Array | None
    """Of each stratum, in square metres."""

    @property
    def kind(self) -> str:
        return "point" if self.are_points else "line"

    @property
    def description(self) -> str:
        strata = f" in {len(self.stratum_names):,} strata" if len(self.stratum_names) > 1 else ""
        years = "" if self.years is None else f" over {len(np.unique(self.years))} years"
        return f"{plural(len(self.place_ids), self.kind)}{strata}{years}"

    def column(self, name: str) -> Column:
        """By its own name, or that of its role."""
        by_role = name in self.roles and not same_name(name, self.table.names)
        return self.roles[name] if by_role else self.table.column(name)

    def cells(self, name: str) -> tuple[Array, Array]:
        """A covariate on every row, and where it is missing."""
        column = self.column(name)
        is_label = column in (self.roles.get("stratum"), self.roles.get("site"))
        values = column.covariate(self.options, is_label)
        return values, column.missing(self.options)

    def is_described_by(self, name: str) -> bool:
        """Whether a column has one value for every transect."""
        values, gaps = self.cells(name)
        rows, differs = speaking_rows(values, gaps, self.of_rows)
        return not differs.any() and not gaps[rows].any()

    def covariate(self, name: str) -> Array:
        """The one value for each transect."""
        column, (values, gaps) = self.column(name), self.cells(name)
        rows, differs = speaking_rows(values, gaps, self.of_rows)
        column.refuse(differs, f"differs from another row of its {self.kind}, so it cannot describe the {self.kind}.")
        column.take(rows).refuse(gaps[rows], f"is missing for this {self.kind}. Fill it in.")
        return np.asarray(values[rows])

    def place(self, transect: int, name: str) -> str:
        return self.column(name).place(int((self.of_rows == transect).argmax()))


def transect_roles(table: Table, options: ReadOptions, points: bool) -> dict[str, Column]:
    """Those of the stratum, transect, year, visit, effort and area that the table has."""
    several = options.site and len(table.several(options.site)) > 1
    roles: list[Role | str] = [STRATUM, "year", POINT_EFFORT if points else LINE_EFFORT, STRATUM_AREA]
    found = {role if isinstance(role, str) else role.name: table.find(role, options) for role in roles}
    found["site"] = table.several(options.site or "")[0] if several else table.find(TRANSECT, options)
    found["visit"] = next(iter(table.candidates(REVISIT, options)), None)
    return {role: column for role, column in found.items() if column}


def read_transects(
    table: Table, options: ReadOptions, roles: dict[str, Column], points: bool, sizes: Mapping[str, float]
) -> Transects:
    """`sizes` are those of the units of effort and area. With no column of transects, each row is one."""
    stratum, site = roles.get("stratum"), roles.get("site")
    parts = table.several(options.site) if options.site else [site] if site else []
    for part in parts:
        part.identifiers("point" if points else "line")
    refuse(guards.years_as_strata(stratum, STRATUM, options))
    strata, names = stratum.identifiers("stratum") if stratum else (np.zeros(len(table), dtype=int), ["all"])
    if stratum and parts and table.codes([*parts, stratum]).max() > table.codes(parts).max():
        parts = [stratum, *parts]  # the numbers start again in each stratum
    places = table.codes(parts) if parts else np.arange(len(table))
    ids = joined_labels(parts, first_positions(places)) if parts else tuple(map(str, places + 1))

    years = None if roles.get("year") in parts else _years(table, options, roles)
    of_rows = places if years is None else factorize(places * 10_000 + years)[0]
    firsts = first_positions(of_rows)
    efforts, visits = _efforts(table, options, roles, of_rows, points)
    if idle := [name for name, total in zip(names, np.bincount(strata[firsts], efforts), strict=True) if not total]:
        raise InputError(f"{table.source} has no effort in {quoted(idle[0])}, so nothing is known about it.")
    areas = _areas(table, roles["area"], options, strata) if "area" in roles else None
    if stratum:
        numbers = table.codes([site]) if site else places
        refuse(guards.stray_stratum(stratum, numbers, None if areas is None else areas[strata], STRATUM, options))
    return Transects(
        table,
        options,
        roles,
        points,
        of_rows,
        places[firsts],
        ids,
        None if years is None else years[firsts],
        strata[firsts],
        tuple(names),
        efforts * sizes.get("effort", 1),
        efforts if points else visits,
        None if areas is None else areas * sizes["area"],
    )


def joined(table: Table, other: Table, options: ReadOptions, lists_visits: bool) -> Table:
    """With the columns of a table of transects or visits and, if it `lists_visits`, a row for each that had nothing."""
    roles = transect_roles(table, options, points=False)
    keys = [roles[role] for role in ("stratum", "site", "year", "visit") if role in roles]
    keys = [key for key in keys if same_name(key.name, other.names)]
    if not keys or (lists_visits and roles.get("site") not in keys):
        raise InputError(f"{other.source} and {table.source} need a column of the same name for the transect.")
    other = of_same_group(other, table)
    at = matching_rows(keys, [other.column(key.name) for key in keys])
    keys[-1].refuse(at < 0, f"is not in {other.source}. Add it there, or correct it.")
    unseen = np.setdiff1d(np.arange(len(other)), at) if lists_visits else np.zeros(0, dtype=int)
    theirs = [column.take(np.append(at, unseen)) for column in other.columns]
    blanks, rows = np.full(len(unseen), "", dtype=object), other.rows[unseen]
    ours = [column.extended(blanks, rows) for column in table.columns if not same_name(column.name, other.names)]
    return replace(table, columns=(*ours, *theirs), notes=(*table.notes, *other.notes))


def _years(table: Table, options: ReadOptions, roles: dict[str, Column]) -> Array | None:
    if "year" not in roles:
        for column in table.columns:
            refuse(long_season(table, column, options) if "date" in column.clues else None)
        return None
    column = roles["year"]
    years = column.complete_counts(options, "does not say which year this is. Fill it in.")
    if any(map(is_year, np.unique(years))):
        column.refuse((years < 1900) | (years > 2100), "is not a year like the others. Correct it.")
    column.refuse(years >= 10_000, f"is not a year. If the column holds something else, give {option('year', '')}.")
    return years if np.ptp(years) else None


def _efforts(
    table: Table, options: ReadOptions, roles: dict[str, Column], of_rows: Array, points: bool
) -> tuple[Array, Array]:
    """Each transect's effort as written, summed over its visits, and their number."""
    column, visit, visits = roles.get("effort"), roles.get("visit"), of_rows
    if visit and (options.visit or not visit.among(BLANKS).any()):
        visit.identifiers("visit")
        visits = combine(of_rows, visit)
        refuse(guards.repeated_visits(visit, column, visits.max() > of_rows.max(), options))
    owners = of_rows[first_positions(visits)]
    if column is None:
        return np.bincount(owners).astype(float), np.bincount(owners)
    values = column.numbers(options)
    column.refuse(values < 0, "is negative, which an effort cannot be. Correct it.")
    rows, differs = speaking_rows(values, np.isnan(values), visits)
    if differs.any():
        raise guards.uneven_effort(table, column, differs, visits)
    column.take(rows).refuse(np.isnan(values[rows]), "is the effort, which every transect needs. Fill it in.")
    if points:
        refuse(guards.effort_as_time(column, options))
    return np.bincount(owners, values[rows]), np.bincount(owners, values[rows] > 0)


def _areas(table: Table, column: Column, options: ReadOptions, strata: Array) -> Array | None:
    values = column.numbers(options)
    if not (values > 0).any():
        return None  # Distance's files have an area of 0 when only the density is wanted
    rows, differs = speaking_rows(values, np.isnan(values), strata)
    if differs.any():
        raise guards.uneven_area(table, column, differs, (STRATUM, STRATUM_AREA), options)
    column.take(rows).refuse(~(values[rows] > 0), "is not an area above 0, as the other strata have. Correct it.")
    return np.asarray(values[rows])
