"""Serial numbers, and the socks of one wash."""

import numpy as np

from unseen.core.wording import plural
from unseen.errors import InputError
from unseen.tables.cells import NUMBER
from unseen.tables.column import Column
from unseen.tables.guards.doubt import refuse
from unseen.tables.guards.populations import row_for_each_population
from unseen.tables.layouts.counts import is_one_list
from unseen.tables.layouts.records import gather
from unseen.tables.layouts.sheet import Sheet, find_repeats, integers, make_sheet
from unseen.tables.names import Holds, Role
from unseen.tables.options import ReadOptions
from unseen.tables.table import Table

_SERIAL = Role("serial", "serial serials", "number", holds=Holds.COUNTS)
_ODD = Role("odd", "odd odds oddsocks single singles singletons unmatched", holds=Holds.COUNTS)
_PAIRS = Role("pairs", "pairs pair matched", holds=Holds.COUNTS)


def read_serials(table: Table, options: ReadOptions | None = None) -> Sheet:
    """Read serial numbers, down a column or along a bare row.

    Parameters
    ----------
    table, options
        What `read_table` gave, and how to read it.

    Returns
    -------
    Sheet
        Its argument is `serials`.

    Examples
    --------
    >>> from unseen.tables import read_table
    >>> read_serials(read_table([[2, 6, 15]])).arguments
    {'serials': [2, 6, 15]}
    """
    options = options or ReadOptions()
    options.allow("serial", "frequency")
    bare = not table.has_header and len(table) == 1
    columns = list(table.columns) if bare else [_only_column(table, _SERIAL, options)]
    values = np.concatenate([column.counts(options) for column in columns])
    used = {"serials": columns[0].name}
    if frequencies := find_repeats(table, options, columns, "serial number"):
        values, used["frequencies"] = values.repeat(frequencies[0]), frequencies[1]
    serials = integers(values[~np.isnan(values)])
    if not serials:
        raise InputError(f"{table.source} has no serial numbers.")
    size = f"{plural(len(serials), 'serial number')}, {len(values) - len(serials):,} missing"
    return make_sheet(table, {"serials": serials}, size, used)


def _only_column(table: Table, role: Role, options: ReadOptions) -> Column:
    if is_one_list(table, options) and table.columns[0].kind == NUMBER:
        return table.find(role, options) or table.columns[0]
    return table.require(role, options)


def read_socks(table: Table, options: ReadOptions | None = None) -> Sheet:
    """Read the odd socks of one wash, and its pairs if given.

    Parameters
    ----------
    table, options
        What `read_table` gave, and how to read it.

    Returns
    -------
    Sheet
        Its arguments are `odd` and perhaps `pairs`.

    Examples
    --------
    >>> from unseen.tables import read_table
    >>> import pandas as pd
    >>> read_socks(read_table(pd.DataFrame({"odd": [11]}))).arguments
    {'odd': 11}
    """
    options = options or ReadOptions()
    options.allow(_ODD, _PAIRS, "rows")
    if options.rows == "sum":
        socks = [table.require(_ODD, options), *table.candidates(_PAIRS, options)]
        table = gather(table, [], {column.name: column.counts(options) for column in socks}, options)
    found = {"odd": table.require(_ODD, options), "pairs": table.find(_PAIRS, options)}
    refuse(row_for_each_population(table, "washes", list(filter(None, found.values()))))
    arguments = {role: int(column.complete_counts(options)[0]) for role, column in found.items() if column}
    return make_sheet(table, arguments, "1 wash", {role: column.name for role, column in found.items() if column})
