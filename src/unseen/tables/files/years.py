"""A column of years, made from a column of dates."""

from dataclasses import replace

import numpy as np

from unseen.numerics.arrays import Array
from unseen.tables.cells import DATE
from unseen.tables.names import same_name
from unseen.tables.options import ReadOptions
from unseen.tables.table import Table

# A lull of this many months surely parts one season from the next.
_LEAST_LULL = 3


def with_year(table: Table, options: ReadOptions) -> Table:
    """The table with a column `year`. A season that runs over New Year belongs to the year in which it starts."""
    if same_name("year", table.names):
        return table
    dates = table.column(options.year_from or "")
    days = dates.numbers(options, DATE)
    dates.refuse(np.isnan(days), "does not say which year this is. Fill it in.")
    years = season_years(days)
    if (years != 1970 + np.floor(days).astype("datetime64[D]").astype("datetime64[Y]").astype(int)).any():
        table = table.noting("Each season runs over New Year, and is named by the year in which it starts.")
    return replace(table, columns=(*table.columns, dates.holding(years, "year")))


def season_years(days: Array) -> Array:
    """The year of each day, turning over in the longest lull in the field work if there is a clear one."""
    months = np.floor(days).astype("datetime64[D]").astype("datetime64[M]").astype(int)
    worked = np.unique(months % 12)
    lulls = np.diff(worked, prepend=worked[-1] - 12) - 1
    first = int(worked[lulls.argmax()]) if lulls.max() >= _LEAST_LULL else 0
    return np.asarray(1970 + (months - first) // 12)
