"""A survey of several species that lists only what was seen: each species' zeros are in the rows of the others."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from unseen.core.wording import plural
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables.layout import find_layout
from unseen.tables.names import REGIONS, TRAITS, plain
from unseen.tables.options import ReadOptions, option
from unseen.tables.table import Table, members
from unseen.tables.units import site_columns


def split_survey(table: Table, by: str, options: ReadOptions) -> tuple[list[str], Iterable[Table | InputError]]:
    """The groups' names and, one at a time, each table with its zeros or the error that asks whether to add them."""
    groups, keys = table.split(by), table.several(by)
    kinds = [key for key in keys if key in table.candidates("species", options) or plain(key.name) in TRAITS]
    if not kinds or options.absent == "missing" or not (sites := site_columns(table, options)):
        return list(groups), groups.values()
    columns = find_layout(table, replace(options, totals="keep"), []).columns
    counts = np.column_stack([column.rough_numbers() for column in columns])
    made = ~np.column_stack([column.missing(options) for column in columns])
    regions = [column for column in table.columns if plain(column.name) in REGIONS]
    when = table.candidates("year", options) + table.candidates("visit", options)
    outings = table.codes([key for key in keys if key not in kinds])
    visits = table.codes([column for column in keys + sites + regions + when if column not in kinds])
    # One row stands for each visit that was made.
    rows = np.flatnonzero(made.any(axis=1))
    rows = rows[np.unique(visits[rows], return_index=True)[1]]
    names, file_lacks_zeros, sharing = [column.name for column in columns], _lacks_zeros(counts), np.bincount(visits)

    def completed(group: Table, own: Array) -> Table | InputError:
        lacking = rows[(outings[rows] == outings[own[0]]) & ~np.isin(visits[rows], visits[own])]
        if options.absent == "zero":
            return _with_zeros(table, group, own, lacking, dict(zip(names, made[lacking].T, strict=True)))
        together = (sharing[visits[own]] > 1).any()
        if lacking.size and together and (file_lacks_zeros or _lacks_zeros(counts[own])):
            return InputError(
                f"{table.source} has no count of 0 for this group, and no row for {plural(lacking.size, 'visit')} "
                f"that others have. If none was seen, give {option('absent', 'zero')}; if it was not sought, "
                "`--absent=missing`."
            )
        return group

    return list(groups), map(completed, groups.values(), members(table.codes(keys)))


def _lacks_zeros(counts: Array) -> bool:
    return bool((counts == 1).any() and not (counts == 0).any())


def _with_zeros(whole: Table, group: Table, own: Array, lacking: Array, made: dict[str, Array]) -> Table:
    """Other groups' rows join this one, under its name and with counts of 0."""
    order = np.argsort(np.append(own, lacking))
    columns = []
    for source, column in zip(whole.columns, group.columns, strict=True):
        added = source.cells[np.full_like(lacking, own[0]) if column.name in group.keys else lacking]
        if column.name in made:
            added = np.where(made[column.name], 0, np.array(None))
        cells, rows = np.append(column.cells, added), np.append(column.rows, source.rows[lacking])
        columns.append(replace(column, cells=cells[order], rows=rows[order]))
    return replace(group, columns=tuple(columns))
