"""A survey of several species that lists only what was seen: each species' zeros are in the rows of the others."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from unseen.core.wording import plural
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables.cells import BLANKS
from unseen.tables.codes import members
from unseen.tables.guards.doubt import Doubt
from unseen.tables.layouts.counts import find_layout
from unseen.tables.layouts.records import species_named
from unseen.tables.layouts.reshaping import reshaped
from unseen.tables.layouts.units import region_columns, site_columns
from unseen.tables.names import NOTHING, TRAITS, fold, plain, same_name
from unseen.tables.options import ReadOptions, option
from unseen.tables.table import Table


def split_survey(table: Table, by: str, options: ReadOptions) -> tuple[list[str], Iterable[Table | InputError]]:
    """Split a survey into groups, giving each species a 0 on the visits that only the others have rows for.

    Parameters
    ----------
    table, options
        What `read_table` gave, and how to read it.
    by
        A column, or several joined by commas.

    Returns
    -------
    names : list of str
    tables : iterable
        For each group in turn, its table for `read_survey`, or the error that asks whether to add its zeros.

    Examples
    --------
    >>> import pandas as pd
    >>> from unseen.tables import read_table
    >>> frame = pd.DataFrame({"site": "A", "species": ["owl", "wren"], "y1": [1, 4], "y2": [0, 2]})
    >>> split_survey(read_table(frame), "species", ReadOptions())[0]
    ['owl', 'wren']
    """
    names, tables = _groups(table, by, options)
    return names, (tables(name) for name in names)


def chosen_species(table: Table, options: ReadOptions) -> Table:
    """The survey of the species that the user chose, with its zeros."""
    species = table.require("species", options)
    wanted = species_named(species, options)
    if species.name in table.keys:
        return table
    if isinstance(chosen := _groups(table, species.name, options)[1](wanted), InputError):
        raise chosen
    return chosen


def _groups(table: Table, by: str, options: ReadOptions) -> tuple[list[str], Callable[[str], Table | InputError]]:
    table = reshaped(table, options, [by] if same_name(by, table.names) else [part.strip() for part in by.split(",")])
    species = [column.name for column in table.candidates("species", options)]
    table = _with_empty_visits_named(table, by, options)
    groups, keys = table.split(by), table.several(by)
    kinds = [key for key in keys if key.name in species or plain(key.name) in TRAITS]
    nothing = {
        name
        for name, values in table.group_values(by).items()
        if NOTHING & {fold(values.get(each, "")) for each in species}
    }
    names = [name for name in groups if name not in nothing]
    # A list of animals has no other way to show that a visit found none of one species.
    fills = options.absent == "zero" or options.rows == "count"
    sites = site_columns(table, options)
    if not kinds or not sites or options.visit_table is not None or (options.absent == "missing" and not fills):
        return names, groups.__getitem__
    columns = find_layout(table, replace(options, totals="keep"), []).columns
    counts = np.column_stack([column.rough_numbers() for column in columns])
    made = ~np.column_stack([column.missing(options) for column in columns])
    regions = region_columns(table)
    when = table.candidates("year", options) + table.candidates("visit", options)
    outings = table.codes([key for key in keys if key not in kinds])
    visits = table.codes([column for column in keys + sites + regions + when if column not in kinds])
    # One row stands for each visit that was made.
    rows = np.flatnonzero(made.any(axis=1))
    rows = rows[np.unique(visits[rows], return_index=True)[1]]
    counted, sharing = [column.name for column in columns], np.bincount(visits)
    file_lacks_zeros = _lacks_zeros(counts) or bool(nothing)
    rows_of = dict(zip(groups, members(table.codes(keys)), strict=True))

    def completed(name: str) -> Table | InputError:
        group, own = groups[name], rows_of[name]
        lacking = rows[(outings[rows] == outings[own[0]]) & ~np.isin(visits[rows], visits[own])]
        if fills:
            return _with_zeros(table, group, own, lacking, dict(zip(counted, made[lacking].T, strict=True)))
        together = (sharing[visits[own]] > 1).any()
        if lacking.size and (together or nothing) and (file_lacks_zeros or _lacks_zeros(counts[own])):
            return Doubt(
                f"{table.source} has no count of 0 for this group, and no row for {plural(lacking.size, 'visit')} "
                "that others have.",
                {"none was seen": option("absent", "zero"), "it was not sought": option("absent", "missing")},
            )
        return group

    return names, completed


def _with_empty_visits_named(table: Table, by: str, options: ReadOptions) -> Table:
    """A row with no species and a count of 0 only shows that the visit was made."""
    for key in table.several(by):
        if key in table.candidates("species", options) and (blank := key.among(BLANKS)).any():
            counts = find_layout(table, replace(options, totals="keep"), []).columns
            empty = blank & ~np.any([column.rough_numbers() > 0 for column in counts], axis=0)
            table = table.swapping(key, replace(key, cells=np.where(empty, "none", key.cells.astype(object))))
    return table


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
        columns.append(column.extended(added, source.rows[lacking]).take(order))
    return replace(group, columns=tuple(columns))
