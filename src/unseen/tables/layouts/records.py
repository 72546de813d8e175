"""Raw records, with a row for each animal or for each part of a visit, gathered into a row for each visit."""

from dataclasses import replace

import numpy as np

from unseen.core.wording import listed, plural, quoted
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables.cells import BLANKS, NUMBER, TIME
from unseen.tables.codes import first_positions, speaking_rows
from unseen.tables.column import Column
from unseen.tables.files.sources import read_second_table
from unseen.tables.guards.doubt import Doubt, refuse
from unseen.tables.guards.populations import species_with_remark
from unseen.tables.guards.records import counts_on_single_animals
from unseen.tables.layouts.joins import matching_rows, of_same_group
from unseen.tables.names import NOTHING, fold, is_effort, same_name, stem_of
from unseen.tables.options import ReadOptions, option
from unseen.tables.table import Table, varies_within

# The options that every layout of raw records reads.
RECORD_OPTIONS = ("rows", "effort_per", "visit_table")


def one_species(table: Table, options: ReadOptions) -> Table:
    """The rows of the species that the user chose, if they chose one."""
    if options.species is None:
        return table
    column = table.require("species", options)
    if column.name in table.keys and fold(column.cell(0)) == fold(options.species):
        return table
    sought = table.take(~column.among(BLANKS))
    groups = sought.split(column.name) if len(sought) else {}
    return replace(groups[species_named(column, options)], keys=(*table.keys, column.name))


def species_named(column: Column, options: ReadOptions) -> str:
    """The file's own spelling of the chosen species."""
    wanted, labels = options.species or "", [label for label in column.categories[1] if fold(label) not in BLANKS]
    if not (matches := same_name(wanted, labels)):
        raise InputError(
            f"{column.source} has no {quoted(wanted)} in {quoted(column.name)}, only {listed(labels) or 'empty cells'}."
        )
    refuse(species_with_remark(column, matches[0], options))
    return matches[0]


def with_ones(table: Table, keys: list[Column], options: ReadOptions) -> Table:
    """A table of a row for each animal, with a column `count`: 1, or 0 on a row that only says that none was seen."""
    refuse(counts_on_single_animals(table, options))
    visits = table.codes(keys)
    details = [each for each in table.columns if each not in keys and varies_within(visits, each)]
    # A row alone in its visit, with nothing about an animal, stands for the visit itself.
    blank = np.all([column.among(BLANKS) for column in details], axis=0) & (np.bincount(visits)[visits] == 1)
    empty = blank if details else np.zeros(len(table), dtype=bool)
    for column in table.candidates("species", options):
        empty |= column.among(NOTHING)
    if empty.any():
        rows = f"{plural(int(empty.sum()), 'row')} with no animal, the first being row {table.rows[empty.argmax()]}"
        table = table.noting(f"Read as visits on which nothing was seen: {rows}.")
    spent = table.candidates("count", replace(options, count=None))
    return table.adding(table.columns[0].holding((~empty).astype(int), "count"), without=spent)


def gather(table: Table, keys: list[Column], counts: dict[str, Array], options: ReadOptions) -> Table:
    """A row for each combination of `keys`, with the `counts` added up. Columns that vary within one are left out."""
    visits = table.codes(keys)
    first = first_positions(visits)
    columns = []
    for column in table.columns:
        if column.name in counts:
            columns.append(column.take(first).holding(_added(visits, counts[column.name])))
        elif options.rows == "sum" and _is_effort_of_rows(column, visits, options):
            columns.append(column.take(first).holding(_added(visits, column.numbers(options, column.kind))))
        elif (rows := _rows_that_speak(column, visits)) is not None:
            columns.append(replace(column, shared_clues=column.clues).take(rows))
    # The first column's rows are the table's.
    columns[0] = replace(columns[0], rows=table.rows[first])
    gathered = replace(table, columns=tuple(columns), gathered=True, sums=frozenset())
    how = "counted as one animal each" if options.rows == "count" else "added up"
    within = f", for each {' + '.join(key.name for key in keys)}" if keys else ""
    return gathered.noting(f"The rows were {how}{within}.")


def _added(visits: Array, values: Array) -> Array:
    """Sums that are missing only where every part is."""
    known = ~np.isnan(values)
    return np.where(np.bincount(visits, known) > 0, np.bincount(visits, np.where(known, values, 0)), np.nan)


def _rows_that_speak(column: Column, visits: Array) -> Array | None:
    """For each visit, a row whose cell holds for all of it, or None if the filled cells of some visit differ."""
    rows, differs = speaking_rows(column.categories[0], column.among(BLANKS), visits)
    return None if differs.any() else rows


def _is_effort_of_rows(column: Column, visits: Array, options: ReadOptions) -> bool:
    """Pots each have their own effort, but the size classes of one catch repeat that of the visit."""
    stem = stem_of(column.name)
    named = options.named("effort")
    if column.kind not in (NUMBER, TIME) or not (same_name(named, [column.name, stem]) if named else is_effort(stem)):
        return False
    varies = _rows_that_speak(column, visits) is None
    if varies and options.effort_per == "visit":
        raise InputError(f"{column.source}: {quoted(column.name)} differs within a visit, so it is not the visit's.")
    if options.effort_per or varies:
        return options.effort_per != "visit"
    if named == "" or np.ptp(np.bincount(visits, ~column.among(BLANKS))) == 0:
        return False
    shared = {"it is the whole visit's": option("effort_per", "visit")}
    own = {"it is each row's own": option("effort_per", "row")}
    raise Doubt(
        f"{column.source}: {quoted(column.name)} is the same on all the rows of a visit, and some visits have more.",
        own | shared if column.level_count == 1 else shared | own,
    )


def with_empty_visits(table: Table, keys: list[Column], counts: list[Column], options: ReadOptions) -> Table:
    """A row for each one in the second table of visits, with counts of 0 where the records have none."""
    visits = of_same_group(read_second_table(options.visit_table, options), table)
    keys = [key for key in keys if key.level_count > 1 or same_name(key.name, visits.names)]
    if not keys or not len(visits):
        raise InputError(f"{visits.source} has no visit that could match those of {table.source}.")
    theirs = [visits.column(key.name) for key in keys]
    at = matching_rows(keys, theirs)
    keys[-1].refuse(at < 0, f"is on a visit that {visits.source} does not have. Add it there, or correct it.")
    if len(np.unique(at)) < len(at):
        raise Doubt(f"{table.source} has several rows for one visit.", {"they add up": option("rows", "sum")})
    record = np.full(len(visits), -1)
    record[at] = np.arange(len(table))
    added = []
    for column in table.columns:
        if column in counts or not same_name(column.name, visits.names):
            cells = column.cells.astype(object)[record]
            cells[record < 0] = 0 if column in counts else _for_empty_visits(column, keys, theirs)[record < 0]
            added.append(replace(column, cells=cells, rows=column.rows[record], origins=None))
    own = [column for column in visits.columns if not same_name(column.name, [each.name for each in counts])]
    notes = (*table.notes, *visits.notes)
    whole = replace(table, columns=(*own, *added), notes=notes, occasions=(), gathered=True, sums=frozenset())
    return whole.noting(f"Counted as 0: {plural(int((record < 0).sum()), 'visit')} of {visits.source} with no record.")


def _for_empty_visits(column: Column, keys: list[Column], theirs: list[Column]) -> Array:
    """What never changes at a site holds for its empty visits too. Anything else is unknown for them."""
    unknown = np.full(len(theirs[0].cells), None, dtype=object)
    if column.level_count == 1 and not column.among(BLANKS).any():
        return np.full(len(unknown), column.cells[0], dtype=object)
    sites = Table(column.source, tuple(keys)).codes(keys[:-1])
    if len(keys) == 1 or (rows := _rows_that_speak(column, sites)) is None:
        return unknown
    site = matching_rows(theirs[:-1], [key.take(rows) for key in keys[:-1]])
    return np.where(site < 0, unknown, column.cells.astype(object)[rows[site]])
