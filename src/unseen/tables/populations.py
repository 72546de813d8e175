"""Signs that a table holds more than one closed population."""

import numpy as np

from unseen.core.wording import listed, quoted
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables.cells import DATE
from unseen.tables.column import Column
from unseen.tables.names import REGIONS, plain, plays
from unseen.tables.options import ReadOptions, option
from unseen.tables.table import Table, combine

# In a table about one population, these number the rows rather than name sites.
_ROW_NAMES = ("id", "name", "sample")
# An area may be the one that was searched, and a season is more like a year.
_STRATA = (frozenset(REGIONS) | {"sex", "gender", "age"}) - {"area", "season"}
_SEASON_DAYS = 300


def check_one_population(table: Table, options: ReadOptions, roles: tuple[str, ...]) -> None:
    for role in roles:
        for column in _dividers(table, options, role):
            raise _several(column, role)


def check_one_series(table: Table, options: ReadOptions, visit: Column | None) -> None:
    """Of samples that may come one a year, as in mark and recapture."""
    check_one_population(table, options, ("site", "species"))
    for column in _dividers(table, options, "year"):
        if len(column.categories[1]) < len(table):
            raise _several(column, "year")
    if len(table) > 2:
        check_one_season(visit, options)


def check_one_log(table: Table, options: ReadOptions, animal: Column, visit: Column) -> None:
    """Animals move between traps, so a log may name many places. But its occasions and tags must not start again."""
    check_one_season(visit, options)
    occasions = visit.categories[0]
    sessions = [each for each in table.columns if plain(each.name) == "session" and options.named("year") is None]
    for column in _dividers(table, options, "year") + sessions:
        if combine(occasions, column).max() > occasions.max():
            raise _several(column, "year")
    for column in _dividers(table, options, "site"):
        codes, labels = column.categories
        if column is not visit and len(np.unique(codes[animal.rough_numbers() == 1])) == len(labels):
            raise _several(column, "site")


def check_one_season(visit: Column | None, options: ReadOptions) -> None:
    if visit and (visit.kinds == DATE).any() and options.named("year") != "":
        # Whether the day or the month comes first need not be settled: the shorter span counts.
        spans = [abs(days - np.nanmin(days)) for days in visit.rough_days() if np.isfinite(days).any()]
        refuse_long_seasons(visit, min(spans, key=lambda span: (np.isnan(span).sum(), np.nanmax(span))))


def refuse_long_seasons(visit: Column, days_apart: Array) -> None:
    visit.refuse(
        days_apart >= _SEASON_DAYS,
        f"is {_SEASON_DAYS} days or more from another visit. Add a column 'year' so that each year has "
        f"its own animals or, if the same ones were there throughout, give {option('year', '')}.",
    )


def pooled_over(table: Table, options: ReadOptions) -> list[str]:
    """The columns that could divide a list of individuals, but do not."""
    return [column.name for role in ("site", "year") for column in _dividers(table, options, role)]


def _dividers(table: Table, options: ReadOptions, role: str) -> list[Column]:
    """The columns that name more than one site, species or year."""
    columns = table.candidates(role, options)
    if options.named(role) is None:
        alike = {"site": _STRATA, "year": {"season"}}.get(role, set())
        columns = [column for column in columns if plain(column.name) not in _ROW_NAMES]
        columns += [each for each in table.columns if plain(each.name) in alike and not plays(each.name, role)]
    return [column for column in columns if sum(map(bool, column.categories[1])) > 1]


def _several(column: Column, role: str) -> InputError:
    return InputError(
        f"{column.source}, column {quoted(column.name)} names several populations: "
        f"{listed(filter(None, column.categories[1]))}. Use `--by {column.name}` for an answer each or, if they are "
        f"one, {option(role, '')}."
    )
