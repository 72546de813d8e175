"""Rows that are single animals or parts of a visit, where a row for each visit was expected."""

import numpy as np

from unseen.core.wording import listed, quoted
from unseen.numerics.arrays import Array
from unseen.tables.cells import NUMBER
from unseen.tables.column import Column
from unseen.tables.guards.doubt import Doubt
from unseen.tables.guards.populations import likely_labels
from unseen.tables.names import ROLES, TRAITS, Holds, Role, numbered, plain, plays, suggests_effort
from unseen.tables.options import ReadOptions, option, repeated_option
from unseen.tables.table import Table, combine

_COUNTS = Role("count", " ".join(ROLES["count"].usual[0]) + " total", holds=Holds.COUNTS)
# What divides one visit's catch, as opposed to naming another population.
_PARTS = TRAITS | {
    *("pot", "trap", "net", "gear", "haul", "tow", "line", "string", "band", "distance", "distanceband", "ring"),
    *("observer", "obs", "interval", "minute", "size", "sizeclass", "class", "ageclass", "length", "lifestage"),
}
_ALIKE = 4  # the mean counts of two visits seldom differ by a greater factor
# What is measured on an animal or at a visit, and so is no count, whatever its values.
_MEASURES = (
    *("length", "weight", "mass", "size", "svl", "age", "dist", "temp", "wind", "cloud", "elev", "alt", "depth"),
    *("date", "day", "time", "obs", "cover", "area", "width", "rain", "sky", "min", "hour", "month", "lat", "lon"),
)


def could_be_counts(column: Column) -> bool:
    """Whether nothing in a column's name or values says that it is not a count."""
    name = plain((numbered(column.name) or [column.name])[0])
    measure = name in ("x", "y") or name in _PARTS or suggests_effort(column.name) or name.startswith(_MEASURES)
    return column.kind == NUMBER and column.suits(Holds.COUNTS) and not measure and not column.numbers_rows


def no_counts(table: Table, options: ReadOptions) -> Doubt:
    """No column is named like a count: it has another name, or each row is one animal."""
    spare = list(filter(could_be_counts, table.spare(_COUNTS, options)))
    # Counts are small, and now and then 0.
    spare.sort(key=lambda each: (not _COUNTS.resembles(each.name), 0 not in each.rough_numbers()))
    named = {f"it is {quoted(column.name)}": option("count", column.name) for column in spare[:1]}
    visits = table.candidates("visit", options)
    if len(spare) > 1 and not visits and not _COUNTS.resembles(spare[0].name):
        means = {
            each.name: np.nansum(abs(each.rough_numbers())) / len(table) + 1 for each in table.columns if each in spare
        }
        names = [name for name, mean in means.items() if abs(np.log(mean / means[spare[0].name])) < np.log(_ALIKE)]
        if len(names) > 1:
            named = {f"{listed(names)} are visits": option("count", ",".join(names))} | named
    keys = [column for role in ("site", "year", "species") for column in table.candidates(role, options)] + visits
    has_repeats = bool(keys) and table.codes(keys).max() + 1 < len(table)
    has_repeats |= any((column.rough_days() % 1 > 0).any() for column in visits)
    animals = {"each row is one animal": option("rows", "count")} if has_repeats else {}
    # A count of a few species or parts is now and then 0, which a measurement never is.
    is_likely = spare and (_COUNTS.resembles(spare[0].name) or (spare[0].rough_numbers() == 0).any())
    problem = f"{table.source} has no count column among {listed(table.names)}."
    if not named and not animals:
        problem += " If those are not the column names, give their row with the `header` option."
    return Doubt(problem, named | animals if is_likely else animals | named)


def repeated_visit(table: Table, keys: list[Column], counts: list[Column], others: dict[str, str]) -> Doubt | None:
    """Two rows for one visit. `others` are readings in which they are separate after all."""
    visits = table.codes(keys)
    if visits.max() + 1 == len(table):
        return None
    again = np.flatnonzero(np.maximum.accumulate(visits)[:-1] >= visits[1:]) + 1
    first = int((visits == visits[again[0]]).argmax())
    what = ", ".join(f"{column.name} {quoted(column.cell(first))}" for column in keys)
    problem = f"{table.source}, rows {table.rows[first]} and {table.rows[again[0]]} both give {what}."
    summed = {"they are parts of one visit": option("rows", "sum")}
    if counts[0].numbers_rows:
        return Doubt(problem, {"each row is one animal": option("rows", "count")} | summed)
    if telling := telling_column(table, visits, counts):
        is_part = plain(telling.name) in _PARTS or plain(telling.name).startswith("dist")
        # Where nothing else names the visits, each observer's count is one.
        is_part &= not (plain(telling.name).startswith("obs") and not any(plays(key.name, "visit") for key in keys))
        return Doubt(problem, summed | others if is_part else others | summed)
    if len(again) == 1 and table.codes(list(table.columns)).max() + 1 < len(table):
        twice = {"one row was entered twice": repeated_option("skip_rows", [table.rows[again[0]]])}
        return Doubt(problem, twice | summed | others)
    return Doubt(f"{problem} If that is a slip, correct it.", others | summed if len(counts) > 1 else summed | others)


def telling_column(table: Table, visits: Array, counts: list[Column]) -> Column | None:
    """A column of a few labels that tells apart all the rows of each visit. Measurements differ between any two."""
    others = likely_labels([column for column in table.columns if column not in counts])
    few = [column for column in others if 2 * column.level_count <= len(table) or column.kind != NUMBER]
    telling = [column for column in few if combine(visits, column).max() + 1 == len(table)]
    return min(telling, key=lambda column: column.level_count, default=None)


def row_numbers_as_sites(table: Table, site: Column, visit: Column, counts: list[Column]) -> Doubt | None:
    """In a long table, an id that never comes twice names the row, if another column has a row for each visit."""
    if site.level_count < len(table) or visit.level_count == 1:
        return None
    others = [each for each in likely_labels(list(table.columns)) if each not in [visit, *counts]]
    for column in others:
        if 1 < column.level_count <= len(table) * 2 / 3 and table.codes([column, visit]).max() + 1 == len(table):
            return Doubt(
                f"{table.source}: no {quoted(site.name)} has more than one visit.",
                {
                    f"{quoted(column.name)} names the sites": option("site", column.name),
                    "that is so": option("site", site.name),
                },
            )
    return None
