"""Columns of years and of dates, made from those that the file has."""

import re

import numpy as np

from unseen.numerics.arrays import Array
from unseen.tables.cells import DATE, day_from_month
from unseen.tables.names import is_year, same_name
from unseen.tables.options import ReadOptions
from unseen.tables.table import Table

# A lull of this many months surely parts one season from the next.
_LEAST_LULL = 3
_MONTHS = {str(at): name for at, name in enumerate(re.findall("...", "JanFebMarAprMayJunJulAugSepOctNovDec"), 1)}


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
    return table.adding(dates.holding(years, "year"))


def with_whole_dates(table: Table, options: ReadOptions) -> Table:
    """A `day` beside a `month` is no occasion on its own: 1 June and 1 July differ, and both follow 30 May."""
    day, month, year = table.first_called("day"), table.first_called("month"), table.first_called("year", "yr")
    if not (day and month) or options.visit is not None or table.candidates("visit", options) != [day]:
        return table
    if month.level_count == 1 or not np.isin(days := day.rough_numbers(), range(1, 32)).all():
        return table
    codes, labels = month.categories
    names = [_MONTHS.get(each.lstrip("0"), each) for each in labels]
    years = year.rough_numbers() if year else np.array([np.nan])
    endings = [f" {each:.0f}" for each in years] if all(map(is_year, years)) else [""] * len(table)
    dates = [f"{each:.0f} {names[code]}{ending}" for each, code, ending in zip(days, codes, endings, strict=True)]
    if np.isnan([day_from_month(name) for name in names]).any():
        return table
    return table.adding(day.holding(np.array(dates, dtype=object), "calendar date"))


def season_years(days: Array) -> Array:
    """The year of each day, turning over in the longest lull in the field work if there is a clear one."""
    months = np.floor(days).astype("datetime64[D]").astype("datetime64[M]").astype(int)
    worked = np.unique(months % 12)
    lulls = np.diff(worked, prepend=worked[-1] - 12) - 1
    first = int(worked[lulls.argmax()]) if lulls.max() >= _LEAST_LULL else 0
    return np.asarray(1970 + (months - first) // 12)
