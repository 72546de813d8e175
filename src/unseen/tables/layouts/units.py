"""What makes a row's site: its id, and the year or region where ids come round again."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unseen.core.wording import quoted
from unseen.numerics.arrays import Array
from unseen.tables.cells import NUMBER
from unseen.tables.codes import first_positions
from unseen.tables.column import Column
from unseen.tables.guards.doubt import Doubt, refuse
from unseen.tables.guards.records import repeated_visit, telling_column
from unseen.tables.layouts.counts import Layout
from unseen.tables.names import REGIONS, YEAR, Holds, numbered, plain, same_name, whole_year
from unseen.tables.options import ReadOptions, option
from unseen.tables.table import Table, combine, joined_labels


@dataclass(frozen=True)
class Units:
    """Each row's unit, counted from 0, and the columns that identify it, of which one may be the `year`."""

    codes: Array
    parts: list[Column]
    year: Column | None = None

    @cached_property
    def first_rows(self) -> Array:
        return first_positions(self.codes)

    @cached_property
    def ids(self) -> tuple[str, ...]:
        if not self.parts:
            return tuple(map(str, range(1, len(self.codes) + 1)))
        return joined_labels(self.parts, self.first_rows)

    def over_years(self, table: Table) -> tuple[Array | None, Array, tuple[str, ...]]:
        """Each unit's year and lasting site, and the names of those sites."""
        years = _years(self.year) if self.year else None
        if years is None:
            return None, np.arange(len(self.ids)), self.ids
        lasting = [part for part in self.parts if part is not self.year]
        places = table.codes(lasting)
        return years[self.first_rows], places[self.first_rows], joined_labels(lasting, first_positions(places))


def _years(column: Column) -> Array | None:
    """Whole years from 2013, 2013/14 or Y1, or None if the labels have no numbers."""
    codes, labels = column.categories
    found = [int(match[0]) if (match := YEAR.search(each)) else (numbered(each) or [-1])[-1] for each in labels]
    years = np.array(found, dtype=int)
    if (years < 0).any() or len(set(found)) < len(found):
        return None
    if years.max() < 100 and np.ptp(years) > 50:
        # Two digits, on both sides of 2000.
        years = np.array(list(map(whole_year, found)))
    return np.asarray(years[codes])


def site_columns(table: Table, options: ReadOptions) -> list[Column]:
    """The columns that the user or their names give as the site's id."""
    if name := options.named("site"):
        return table.several(name)
    found = table.candidates("site", options)
    # Unlike names, such as transect and point, are parts of one id.
    if len({plain(column.name) for column in found}) < len(found):
        raise table.undecided("site", [column.name for column in found])
    return found


def region_columns(table: Table) -> list[Column]:
    """The columns that may tell apart two sites with one id. An area in numbers is a size, and a route a length."""
    return [
        each
        for each in table.called(*REGIONS)
        if each.kind != NUMBER or (plain(each.name) != "area" and each.suits(Holds.LABELS))
    ]


def find_units(
    layout: Layout, options: ReadOptions, keys: tuple[str, ...], visit: Column | None, visits: Array
) -> Units:
    """`visits` holds each row's visit. `keys` only shape the advice, if some site and visit comes twice."""
    table = layout.table
    parts = site_columns(table, options)
    if not parts:
        return Units(np.arange(len(table)), [])
    units = parts[0].identifiers("site")[0]
    for part in parts[1:]:
        part.identifiers("site")
        units = combine(units, part)

    def repeats(units: Array) -> int:
        # The stable sort takes linear time on rows that are already in order, as most are.
        return int((np.diff(np.sort(units * (visits.max() + 1) + visits, kind="stable")) == 0).sum())

    # A population does not stay the same from year to year, so a year always makes a new unit.
    years = [column for column in table.candidates("year", options) if column is not visit]
    left, year = repeats(units), None
    for column in years + region_columns(table):
        if column is visit or not (left or column in years):
            continue
        finer = combine(units, column)
        if finer.max() > units.max() and (column in years or repeats(finer) < left):
            column.identifiers(column.name)
            units, parts, left = finer, [*parts, column], repeats(finer)
            year = year or (column if column in years else None)
    if left:
        # Two ways of writing one date are one visit.
        same = [visit.holding(visit.cells[first_positions(visits)][visits])] if visit else []
        refuse(_repeated(layout, [part for part in parts if part is not year], [*parts, *same], keys, visit))
    return Units(units, parts, year)


def _repeated(
    layout: Layout, site: list[Column], whole: list[Column], keys: tuple[str, ...], visit: Column | None
) -> Doubt | None:
    table, readings = layout.table, {}
    asked = [table.column(key) for key in keys if same_name(key, table.names)]
    if telling := next(iter(table.telling_apart(table.codes(whole), asked)), None) or telling_column(
        table, table.codes(whole), layout.columns
    ):
        if visit is None and not layout.numbers:
            readings[f"{quoted(telling.name)} names the visits"] = option("visit", telling.name)
        names = ",".join(part.name for part in [*site, telling])
        readings[f"{quoted(telling.name)} tells sites apart"] = option("site", names)
        readings["each of its values needs an answer"] = table.by_option([telling])
    if not visit:
        readings["each row is a site of its own"] = option("site", "")
    return repeated_visit(table, whole, layout.columns, readings)
