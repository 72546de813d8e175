"""Capture histories: as strings, as a 0/1 column for each occasion or list, or as a log of captures."""

from collections import Counter
from dataclasses import replace

from unseen.core.wording import plural
from unseen.errors import InputError
from unseen.tables.guards.captures import open_population
from unseen.tables.guards.doubt import refuse
from unseen.tables.guards.populations import dividers
from unseen.tables.layouts.captures import Captures, find_captures
from unseen.tables.layouts.sheet import Sheet, make_sheet
from unseen.tables.options import ReadOptions
from unseen.tables.table import Table


def read_histories(table: Table, options: ReadOptions | None = None) -> Sheet:
    """Read the capture histories of a closed population.

    Parameters
    ----------
    table, options
        What `read_table` gave, and how to read it.

    Returns
    -------
    Sheet
        Its arguments are `histories`, how many had each, and `lost` if some of those were not released at the end.

    Examples
    --------
    >>> from unseen.tables import read_table
    >>> read_histories(read_table([[0, 1, 1], [1, 0, 0], [0, 1, 1]])).arguments
    {'histories': {'011': 2, '100': 1}}
    """
    return _read_closed(table, options or ReadOptions(), "occasion")


def read_lists(table: Table, options: ReadOptions | None = None) -> Sheet:
    """Read who was on which lists, from the layouts that `read_histories` takes.

    Parameters
    ----------
    table, options
        What `read_table` gave, and how to read it.

    Returns
    -------
    Sheet
        Its arguments are `histories`, and its `occasions` name the lists.

    Examples
    --------
    >>> from unseen.tables import read_table
    >>> read_lists(read_table([[0, 1, 1], [1, 0, 0]])).description
    'the array: 2 individuals, 3 lists'
    """
    return _read_closed(table, options or ReadOptions(), "list")


def read_open_histories(table: Table, options: ReadOptions | None = None) -> Sheet:
    """Read capture histories whose occasions may be years, or lie far apart.

    Parameters
    ----------
    table, options
        What `read_table` gave, and how to read it.

    Returns
    -------
    Sheet
        As from `read_histories`, with `records` and a table of `individuals` that holds their covariates. In a log,
        each year or session is one occasion, and an individual's covariates are those of its first capture.

    Examples
    --------
    >>> from unseen.tables import read_table
    >>> read_open_histories(read_table([[0, 1, 1], [1, 0, 0]])).records
    (('011', 1), ('100', 1))
    """
    options = options or ReadOptions()
    captures = find_captures(table, options, "occasion", is_open=True)
    seen = captures.numbers != 0
    records = tuple(zip(captures.histories, captures.numbers.tolist(), strict=True))
    return replace(
        _as_sheet(captures, options, "occasion", ("site",)),
        records=tuple(record for record in records if record[1]),
        individuals=captures.individuals.take(seen),
    )


def _read_closed(table: Table, options: ReadOptions, noun: str) -> Sheet:
    captures = find_captures(table, options, noun, is_open=False)
    if captures.occasions.span_years:
        refuse(open_population(table.source, list(captures.occasions.names), options))
    return _as_sheet(captures, options, noun, ("site", "year"))


def _as_sheet(captures: Captures, options: ReadOptions, noun: str, pooled_roles: tuple[str, ...]) -> Sheet:
    table, occasions = captures.table, captures.occasions
    tally: Counter[str] = Counter()
    lost: Counter[str] = Counter()
    for row, (history, number) in enumerate(zip(captures.histories, captures.numbers.tolist(), strict=True)):
        if number and "1" not in history:
            raise InputError(
                f"{table.source}, row {captures.individuals.rows[row]}: the history is all zeros, but only those seen "
                "at least once can be listed. If the rows are sites, use `unseen occupancy`."
            )
        tally[history] += abs(number)
        lost[history] += max(-number, 0)
    if not +tally:
        raise InputError(f"{table.source} lists nobody who was seen.")
    arguments = {name: dict(sorted((+each).items())) for name, each in (("histories", tally), ("lost", lost)) if +each}
    size = f"{plural(tally.total(), 'individual')}, {plural(len(occasions.names), noun)}"
    if +lost:
        size += f", {lost.total():,} not released"
    pooled = [column.name for role in pooled_roles for column in dividers(table, options, role)]
    if pooled := [name for name in pooled if name not in [*occasions.names, *captures.used.values()]]:
        size += f", pooled over {' and '.join(pooled)}"
    return replace(
        make_sheet(table, arguments, size, captures.used),
        occasions=occasions.names,
        ordered=occasions.ordered,
        times=occasions.times,
        yearly=occasions.yearly,
        dated=occasions.dated,
    )
