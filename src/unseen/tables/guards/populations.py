"""Signs that a table holds more than one closed population."""

import numpy as np

from unseen.core.wording import listed, plural, quoted
from unseen.numerics.arrays import Array
from unseen.tables.cells import DATE, NUMBER
from unseen.tables.column import Column
from unseen.tables.guards.doubt import Doubt
from unseen.tables.names import NOTHING, REGIONS, TRAITS, is_known, plain, plays
from unseen.tables.options import ReadOptions, argument, option
from unseen.tables.table import Table, combine

# In a table about one population, these number the rows rather than name sites.
_ROW_NAMES = ("id", "name", "sample")
# An area may be the one that was searched, and a season is more like a year.
_STRATA = (frozenset(REGIONS) | {"sex", "gender", "age"}) - {"area", "season"}
# Visits this far apart belong to different years, even if the seasons shifted by two months.
SEASON_DAYS = 300


def several_populations(table: Table, options: ReadOptions, *roles: str) -> Doubt | None:
    """Columns that name more than one site, species or year."""
    return _several(table, {role: dividers(table, options, role) for role in roles})


def several_series(table: Table, options: ReadOptions) -> Doubt | None:
    """The same, where samples may come one a year, as in mark and recapture."""
    found = {role: dividers(table, options, role) for role in ("site", "species", "year")}
    found["year"] = [column for column in found["year"] if column.level_count < len(table)]
    return _several(table, found)


def restarted_log(table: Table, options: ReadOptions, animal: Column, visit: Column) -> Doubt | None:
    """Animals move between traps, so a log may name many places. But its occasions and tags must not start again."""
    occasions = visit.categories[0]
    sessions = [each for each in table.columns if plain(each.name) == "session" and options.named("year") is None]
    years = [
        each for each in dividers(table, options, "year") + sessions if combine(occasions, each).max() > occasions.max()
    ]
    sites = [
        each
        for each in dividers(table, options, "site")
        if each is not visit and len(np.unique(each.categories[0][animal.rough_numbers() == 1])) == each.level_count
    ]
    return _several(table, {"year": years, "site": sites})


def row_for_each_population(table: Table, what: str, used: list[Column]) -> Doubt | None:
    """Several rows, in a layout that has one."""
    if len(table) == 1:
        return None
    if not table.has_header:
        return Doubt(
            f"{table.source} has several rows and columns but no header. Give one row or one column of numbers, "
            "with no commas inside a number, or add a first row that names the columns, such as pass,catch."
        )
    others = [column for column in table.columns if column.name not in {each.name for each in used}]
    keys = table.telling_apart(table.codes([]), likely_labels(others))
    problem = f"{table.source} has {len(table):,} {what}, one in each row."
    if table.codes(keys).max() + 1 < len(table):
        return Doubt(
            f"{problem} No column tells them all apart.",
            {"they are parts of one sample": option("rows", "sum")}
            | ({"some are populations of their own": table.by_option(keys)} if keys else {}),
        )
    return Doubt(
        problem, {"each is a population": table.by_option(keys), "they are parts of one": option("rows", "sum")}
    )


def likely_labels(columns: list[Column]) -> list[Column]:
    """The columns that could name groups of rows: those with usual names first, then other words, then numbers."""

    def rank(column: Column) -> tuple[bool, bool]:
        usual = plays(column.name, "site", "species", "year") or plain(column.name) in TRAITS | set(REGIONS) - {"area"}
        return not usual, column.kind == NUMBER and not is_known(column.name)

    return sorted((column for column in columns if column.level_count == len(column.categories[1])), key=rank)


def long_season(table: Table, visit: Column | None, options: ReadOptions) -> Doubt | None:
    """Dates of one population that lie in different years."""
    if not visit or not (visit.kinds == DATE).any():
        return None
    # Whether the day or the month comes first need not be settled: the shorter span counts.
    spans = [abs(days - np.nanmin(days)) for days in visit.rough_days() if np.isfinite(days).any()]
    days_apart = min(spans, key=lambda span: (np.isnan(span).sum(), np.nanmax(span)))
    return distant_visits(visit, days_apart, options, argument("by", ",".join([*table.keys, "year"])))


def distant_visits(visit: Column, days_apart: Array, options: ReadOptions, *more: str) -> Doubt | None:
    """A visit so long after another that the animals will have changed."""
    if options.named("year") == "" or options.year_from or not (late := days_apart >= SEASON_DAYS).any():
        return None
    return Doubt(
        visit.finding(int(late.argmax()), f"is {SEASON_DAYS} days or more from another visit."),
        {
            "each year has its own animals": option("year_from", visit.name, *more),
            "the same ones were there throughout": option("year", ""),
        },
    )


def mark_groups(table: Table, options: ReadOptions) -> Doubt | None:
    """A MARK file with a frequency for each of several groups."""
    if table.form != "mark" or options.groups or (groups := table.column("group").level_count) == 1:
        return None
    return Doubt(
        f"{table.source} seems to hold {plural(groups, 'group')}.",
        {"each needs an answer": option("by", "group"), "they are to be added up": option("groups", groups)},
    )


def dividers(table: Table, options: ReadOptions, role: str) -> list[Column]:
    """The columns that name more than one site, species or year."""
    columns = table.candidates(role, options)
    if options.named(role) is None:
        # Raw records give each animal's sex or age, and whoever adds them up wants all the animals.
        strata = _STRATA - TRAITS if options.rows else _STRATA
        alike = {"site": strata, "year": {"season"}}.get(role, set())
        columns = [column for column in columns if plain(column.name) not in _ROW_NAMES]
        columns += [each for each in table.columns if plain(each.name) in alike and not plays(each.name, role)]
    unnamed = NOTHING | {""} if role == "species" else {""}
    return [each for each in columns if sum(label.lower() not in unnamed for label in each.categories[1]) > 1]


def _several(table: Table, found: dict[str, list[Column]]) -> Doubt | None:
    roles = [role for role, columns in found.items() if columns]
    if not roles:
        return None
    keys = table.telling_apart(table.codes([]), [column for role in roles for column in found[role]])
    return Doubt(
        f"{table.source}, column {quoted(keys[0].name)} names several populations: "
        f"{listed(filter(None, keys[0].categories[1]))}.",
        {
            "each needs an answer": table.by_option(keys),
            "they are one": option(roles[0], "", *(argument(role, "") for role in roles[1:])),
        },
    )
