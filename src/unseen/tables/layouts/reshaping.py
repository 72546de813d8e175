"""Surveys in other shapes, brought to a row for each site and year, or for each visit."""

import re
from dataclasses import replace

import numpy as np

from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables import limits
from unseen.tables.cells import DATE, read_cell
from unseen.tables.column import Column, alike
from unseen.tables.guards.doubt import refuse
from unseen.tables.guards.populations import mark_groups
from unseen.tables.guards.records import sites_within_sites
from unseen.tables.guards.totals import without_sum_row
from unseen.tables.layouts.camera_roles import has_cameras
from unseen.tables.layouts.counts import find_layout, is_count_stem
from unseen.tables.layouts.records import gather, with_ones
from unseen.tables.layouts.strings import HISTORY, as_matrix, is_strings, read_strings
from unseen.tables.layouts.units import region_columns, site_columns
from unseen.tables.layouts.visits import by_day
from unseen.tables.names import YEAR, plain, plays, same_name, stem_of, whole_year
from unseen.tables.options import ReadOptions
from unseen.tables.table import Table

_YEAR_AND_VISIT = re.compile(r"(\D+)((?:19|20)?\d\d)[._-]?(\d)")


def reshaped(table: Table, options: ReadOptions, by: list[str], marks: bool = False) -> Table:
    """The table as `find_layout` expects it. Records of different groups `by` stay apart; `marks` allows yes and no."""
    if table.gathered:
        return table
    if has_cameras(table, options):
        from unseen.tables.layouts.camera_survey import camera_survey

        return camera_survey(table, options, by)
    table = _with_years_stacked(_with_histories_spread(table, options, by), options)
    if not options.rows:
        return table
    if options.rows == "count":
        if visit := table.find("visit", options):
            table = by_day(table, visit, options)
        if sites := site_columns(table, options):
            refuse(sites_within_sites(table, sites + region_columns(table), options))
        table = with_ones(table, visit_keys(table, options), options)
    layout = find_layout(table, options, site_columns(table, options))
    keys = visit_keys(layout.table, options, wide=bool(layout.numbers))
    apart = [layout.table.column(name) for name in by] + layout.table.candidates("species", options)
    keys = list(dict.fromkeys(keys + apart))
    return gather(layout.table, keys, {each.name: each.counts(options, marks) for each in layout.columns}, options)


def visit_keys(table: Table, options: ReadOptions, wide: bool = False) -> list[Column]:
    """The columns that together say which visit to which site a row belongs to, with the visit's own last."""
    sites = site_columns(table, options) or [table.require("site", options)]
    regions = [] if options.site else table.telling_apart(table.codes(sites), region_columns(table))
    visit = None if wide else table.find("visit", options)
    return list(dict.fromkeys([*sites, *regions, *table.candidates("year", options), *filter(None, [visit])]))


def _with_histories_spread(table: Table, options: ReadOptions, by: list[str]) -> Table:
    """Sites' histories such as 01.1, with any frequencies, as a row for each site and a column for each visit."""
    if options.count or table.form == "array":
        return table
    if table.has_header:
        strings = table.find(HISTORY, options)
        if strings and options.named(HISTORY) is None and not is_strings(strings):
            return table
        frequency = table.find("frequency", options) if strings else None
    else:
        bare = len(table.columns) <= 2 and table.columns[0].matches(re.compile(r"0[01.]+$")).any()
        strings, frequency = table.columns[0] if bare else None, (table.columns[1:] or [None])[0]
    if not strings:
        return table
    if not same_name("group", by):
        refuse(mark_groups(table, options))
    letters = as_matrix(read_strings(strings))
    repeats = frequency.complete_counts(options).tolist() if frequency else [1] * len(table)
    advice = "Check the frequencies."
    limits.check_size(table.source, sum(repeats) * letters.shape[1], limits.SITE_VISITS, "sites × visits", advice)
    limits.check_size(table.source, letters.shape[1], limits.COLUMNS, "visits", "Use longer occasions.")
    if not sum(repeats):
        raise InputError(f"{table.source} has no sites: every frequency is 0.")
    origins = np.full(len(table), strings.name, dtype=object)
    visits = [
        replace(strings.holding(np.where(cells == b".", np.nan, cells == b"1"), f"y.{number}"), origins=origins)
        for number, cells in enumerate(letters.T, 1)
    ]
    # One id cannot name all the sites that share a history.
    spent = [strings, frequency, *(site_columns(table, options) if max(repeats) > 1 else [])]
    spread = replace(table.adding(*visits, without=spent), form="named", sums=frozenset())
    return spread.take(np.repeat(np.arange(len(table)), repeats))


def _with_years_stacked(table: Table, options: ReadOptions) -> Table:
    """Columns such as y2013.1, y2013.2, y2014.1, or y1999, y2000, as a row for each site and year."""
    if options.named("year") is not None or table.candidates("year", options):
        return table
    families = _yearly_columns(table)
    yearly = [column for family in families.values() for column in family.values()]
    others = [column for column in table.columns if column not in yearly]
    if not _hold_the_counts(list(families), others, options):
        return table
    if (trimmed := without_sum_row(table, yearly, options)) is not table:
        return _with_years_stacked(trimmed, replace(options, totals="keep"))
    years = sorted({year for family in families.values() for year in family})
    size = len(table) * len(years) * (len(others) + len(families))
    limits.check_size(table.source, size, limits.CELLS, "cells, with a row for each year")
    if not site_columns(table, options) and not table.candidates("visit", options):
        others.insert(0, table.columns[0].holding(np.arange(1, len(table) + 1), "site"))
    rows = np.repeat(np.arange(len(table)), len(years))
    year = table.columns[0].take(rows).holding(np.tile(years, len(table)), "year")
    stacked = [_stacked(name, family, years, rows) for name, family in families.items()]
    return replace(table, columns=(*(column.take(rows) for column in others), year, *stacked), sums=frozenset())


def _yearly_columns(table: Table) -> dict[str, dict[int, Column]]:
    """Columns by their names without the year, and then by year. Empty unless there are several years."""
    families: dict[str, dict[int, Column]] = {}
    in_full = _with_whole_years(table.names)
    for column in table.columns:
        whole = in_full.get(column.name, column.name)
        if (match := YEAR.search(whole)) and read_cell(column.name)[0] != DATE:
            before, after = whole[: match.start()].strip(" ._-"), whole[match.end() :].strip(" ._-")
            before = "" if before == "X" else before  # as R writes a name that starts with a digit
            name = ".".join(filter(None, [before or ("" if after[:1].isalpha() else "count"), after]))
            if families.setdefault(name, {}).setdefault(int(match[0]), column) is not column:
                return {}
    years: dict[str, set[int]] = {}
    for name, family in families.items():
        years.setdefault(stem_of(name), set()).update(family)
    return {name: family for name, family in families.items() if len(years[stem_of(name)]) > 1}


def _with_whole_years(names: tuple[str, ...]) -> dict[str, str]:
    """Names that run a year and a visit together, as det991, det992, det001, det002 do, written as det1999.1."""
    matches = [match for name in names if (match := _YEAR_AND_VISIT.fullmatch(name))]
    visits: dict[str, dict[str, list[int]]] = {}
    for match in matches:
        visits.setdefault(match[1], {}).setdefault(match[2], []).append(int(match[3]))
    # The visits must start again at 1 in each year, or else the digits are one number.
    stems = {
        stem
        for stem, years in visits.items()
        if len(years) > 1
        and all(len(each) > 1 and sorted(each) == [*range(1, len(each) + 1)] for each in years.values())
    }
    return {match[0]: f"{match[1]}{whole_year(int(match[2]))}.{match[3]}" for match in matches if match[1] in stems}


def _hold_the_counts(names: list[str], others: list[Column], options: ReadOptions) -> bool:
    """Whether the yearly columns are the counts, and not covariates such as cover2013 and cover2014."""
    if options.count:
        return any(same_name(options.count, [name, stem_of(name)]) for name in names)
    if any(is_count_stem(stem_of(name)) for name in names):
        return True
    counts = [each for each in others if is_count_stem(stem_of(each.name)) and plain(each.name) != "y"]
    return bool(names) and all(plays(each.name, "visit") for each in counts)


def _stacked(name: str, family: dict[int, Column], years: list[int], rows: Array) -> Column:
    some = alike(list(family.values()))[0]
    cells = np.full((len(some.cells), len(years)), None, dtype=object)
    for position, year in enumerate(years):
        if year in family:
            cells[:, position] = family[year].cells
    origins = np.array([family[year].name if year in family else name for year in years], dtype=object)
    origins = np.tile(origins, len(some.cells))
    return replace(some, name=name, cells=cells.ravel(), rows=some.rows[rows], origins=origins)
