"""Signs that a table holds more than one closed population."""

import re

import numpy as np

from unseen.core.wording import listed, plural, quoted
from unseen.numerics.arrays import Array
from unseen.tables.cells import DATE, NUMBER
from unseen.tables.column import Column
from unseen.tables.guards.doubt import Doubt
from unseen.tables.names import NOTHING, REGIONS, TRAITS, fold, is_known, is_primary, plain, plays, same_name, words
from unseen.tables.options import ReadOptions, argument, option, repeated_option
from unseen.tables.table import Table, combine, varies_within

# In a table about one population, these number the rows rather than name sites.
_ROW_NAMES = ("id", "name", "sample")
# An area may be the one that was searched, and a season is more like a year.
_STRATA = (frozenset(REGIONS) | {"sex", "gender", "age"}) - {"area", "season"}
_PERIOD_WORDS = frozenset(["period", "session", "trip", "bout", "round", "campaign", "month", "week", "phase"])
# A log may be sorted by these, and an animal can come under several of them.
_NOT_PERIODS = _STRATA | TRAITS | {"trap", "net", "detector", "camera", "observer", "method", "recap", "recapture"}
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
    sites = [
        each
        for each in dividers(table, options, "site")
        if each is not visit and len(np.unique(each.categories[0][animal.rough_numbers() == 1])) == each.level_count
    ]
    return _several(table, {"year": primary_periods(table, options, animal, visit), "site": sites})


def periods_of_open_log(table: Table, options: ReadOptions, animal: Column, visit: Column) -> Doubt | None:
    """In an open population, the primary periods are the occasions."""
    for period in primary_periods(table, options, animal, visit) if options.visit is None else ():
        if not is_primary(visit.name) and visit not in dividers(table, options, "year"):
            return Doubt(
                f"{table.source}: each {quoted(period.name)} seems to have its own {quoted(visit.name)}.",
                {
                    f"each {quoted(period.name)} is one occasion": option("visit", period.name),
                    f"each {quoted(visit.name)} is": option("visit", visit.name),
                },
            )
    return None


def primary_periods(table: Table, options: ReadOptions, animal: Column, visit: Column) -> list[Column]:
    """The columns of a log that are named as a robust design's are, or within which the occasions start again."""
    years, occasions = dividers(table, options, "year"), visit.categories[0]

    def is_period(column: Column) -> bool:
        if column not in years and (options.named("year") is not None or column.level_count < 2):
            return False
        if is_primary(column.name):
            return True
        named = column in years or plain(column.name) == "session"
        again = varies_within(occasions, column)
        return bool(again and (named or _runs_through_occasions(column, animal, visit)))

    return [column for column in table.columns if column not in (animal, visit) and is_period(column)]


def _runs_through_occasions(column: Column, animal: Column, visit: Column) -> bool:
    """Whether an occasion's number comes again in a later stretch of time, in which some animals come again too."""
    if visit.kind != NUMBER or plays(column.name, "site", "species") or plain(column.name) in _NOT_PERIODS:
        return False
    codes, animals = column.categories[0], animal.categories[0]
    if not varies_within(animals, column) or column.level_count < len(column.categories[1]):
        return False
    if not _PERIOD_WORDS.isdisjoint(words(column.name)):
        # A week that turns over during a survey shares one occasion at most with the next.
        return bool(combine(codes, visit).max() + 1 >= visit.level_count + column.level_count)
    steps, later = np.diff(codes), np.diff(visit.rough_numbers())
    in_runs = (steps >= 0).all() and np.bincount(codes).min() > 1
    return bool(in_runs and ((steps > 0) == (later < 0)).all())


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
    if not table.has_one_row_for_each(keys):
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
    problem = visit.finding(int(late.argmax()), f"is {SEASON_DAYS} days or more from another visit.")
    return over_years(problem, option("year_from", visit.name, *more))


def over_years(problem: str, remedy: str) -> Doubt:
    """Whether a population stayed the same, or else the `remedy` parts its years."""
    same = option("year", "")
    return Doubt(problem, {"each year has its own animals": remedy, "the same ones were there throughout": same})


def species_with_remark(column: Column, wanted: str, options: ReadOptions) -> Doubt | None:
    """A label such as "trout?", "trout (dead)" or "great-tit" would be left out as another species."""
    codes, labels = column.categories
    letters = _letters(wanted)
    alike = [label for label in labels if label != wanted and letters and _letters(label) == letters]
    if "(" in wanted or not (alike := [label for label in alike if not same_name(label, options.missing)]):
        return None
    problem = f"may be {quoted(wanted)} too. If so, write it the same way."
    leave_out = repeated_option("missing", [*alike, *options.missing])
    return Doubt(column.finding(int((labels[codes] == alike[0]).argmax()), problem), {"it is not": leave_out})


def _letters(label: str) -> str:
    """Without markup, punctuation, or a remark in brackets or on another line."""
    return re.sub(r"<[^<>]*>|&\w+;|\(.*|[\W_]", "", fold(re.split("[\t\n]", label)[0]))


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
        columns += [each for each in table.called(*alike) if not plays(each.name, role)]
        columns += [each for each in table.columns if role == "year" and is_primary(each.name)]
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
