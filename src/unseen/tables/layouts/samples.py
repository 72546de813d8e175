"""From the records of one population to exactly one row for each visit, those that found nothing included."""

from dataclasses import replace

import numpy as np

from unseen.core.wording import listed
from unseen.errors import InputError
from unseen.tables.cells import NUMBER, TEXT
from unseen.tables.codes import first_positions
from unseen.tables.column import Column
from unseen.tables.guards.doubt import Doubt, refuse
from unseen.tables.guards.populations import several_populations
from unseen.tables.guards.records import repeated_visit, telling_column
from unseen.tables.layouts.counts import find_layout
from unseen.tables.layouts.records import gather, with_empty_visits, with_ones
from unseen.tables.layouts.visits import by_day, gives_days, visit_labels
from unseen.tables.names import is_effort
from unseen.tables.options import ReadOptions, option
from unseen.tables.table import Table

# A wider gap in the visits' numbers is a slip, or the numbers are not a simple count of visits.
_MOST_NUMBERED_VISITS = 1000


def gathered_samples(table: Table, options: ReadOptions) -> Table:
    """Count or add up the rows of each visit, and add those of a second table of visits, as the options ask."""
    if options.rows:
        refuse(several_populations(table, options, "site", "species", "year"))
        if options.rows == "count":
            table = by_day(table, table.require("visit", options), options)
            table = with_ones(table, [table.require("visit", options)], options)
        layout = find_layout(table, options, [])
        keys = [] if layout.numbers else [layout.table.require("visit", options)]
        for key in keys:
            visit_labels(key)
        table = gather(layout.table, keys, {each.name: each.counts(options) for each in layout.columns}, options)
        if options.rows == "count" and options.visit_table is None:
            table = table.noting("A last visit that found nothing has no row: list the visits with `visit_table`.")
    if options.visit_table is not None:
        layout = find_layout(table, options, [])
        table = with_empty_visits(layout.table, [layout.table.require("visit", options)], layout.columns, options)
    return table


def one_row_a_visit(table: Table, visit: Column, counts: list[Column]) -> None:
    """Refuse a visit that comes twice."""
    codes, labels = visit_labels(visit)
    if len(labels) < len(table):
        readings = {"each row is a visit of its own": option("visit", "")}
        labelled = [column for column in table.columns if column.kind == TEXT]
        telling = telling_column(table, codes, counts)
        keys = [telling] if telling else table.telling_apart(codes, labelled)
        if table.has_one_row_for_each([visit, *keys]):
            each = " + ".join(key.name for key in keys)
            readings = {f"each {each} is a population of its own": table.by_option(keys)} | readings
        refuse(repeated_visit(table, [visit], counts, readings))


def with_absent_visits(
    table: Table, visit: Column, counts: list[Column], options: ReadOptions, numbered_on: bool
) -> Table:
    """Rows of 0 for the visits that only other species have and, if they are `numbered_on`, for skipped numbers."""
    everyone = table.with_other_species(visit)
    codes = everyone.categories[0]
    firsts = first_positions(codes)
    shared = list(everyone.cells[firsts[~np.isin(np.arange(len(firsts)), codes[-len(table) :])]])
    skipped = _skipped_numbers(everyone) if numbered_on or options.rows == "count" else []
    # A list of animals has no other way to show that a visit found none of one species.
    doubtful = skipped if options.rows == "count" else shared + skipped
    if doubtful and options.absent is None and options.visit_table is None:
        readings = {"nothing was found then": option("absent", "zero")}
        unsought = {"it was not sought": option("absent", "missing")}
        if skipped and gives_days(visit):
            readings = unsought | readings
        elif not (numbered_on and skipped):
            readings |= unsought
        raise Doubt(f"{table.source} has no row for {visit.name} {', '.join(map(str, doubtful[:12]))} here.", readings)
    added = shared + skipped if options.absent == "zero" else shared if options.rows == "count" else []
    if not added:
        return table
    filling = {visit.name: added} | {column.name: [0] * len(added) for column in counts}
    columns = []
    for column in table.columns:
        if column.level_count > 1 and (is_effort(column.name) or column.name == options.named("effort")):
            raise InputError(
                f"{table.source} gives no effort for {visit.name} {listed(map(str, added))}. List every visit with its "
                "effort in a second file, and give that with the `visit_table` option."
            )
        usual = column.cells[0] if column.level_count == 1 else None
        cells = np.array(filling.get(column.name, [usual] * len(added)), dtype=object)
        columns.append(column.extended(cells, np.full(len(added), column.rows[-1])))
    return replace(table, columns=tuple(columns)).noting(f"Counted as 0: {visit.name} {listed(map(str, added))}.")


def _skipped_numbers(visit: Column) -> list[int]:
    numbers = visit.rough_numbers()
    if visit.kind != NUMBER or not (numbers % 1 == 0).all() or np.ptp(numbers) > _MOST_NUMBERED_VISITS:
        return []
    first = 1 if 0 < numbers.min() < 10 else int(numbers.min())
    return sorted(set(range(first, int(numbers.max()))) - set(numbers.tolist()))
