"""Rows that are words about the table, and not part of it."""

import re

import numpy as np

from unseen.core.wording import quoted
from unseen.numerics.arrays import Array
from unseen.tables.cells import DATE, MISSING, NUMBER, TEXT, read_cell
from unseen.tables.column import Column
from unseen.tables.guards.doubt import Doubt
from unseen.tables.names import HEADING_ADVICE, YEAR, is_column_name
from unseen.tables.options import ReadOptions, option, repeated_option
from unseen.tables.table import Table

HAS_DIGIT = re.compile(r"\D*\d")
# Digits with one stray letter, or with the letters that look like 1 and 0.
_MISTYPED = re.compile(r"[\dlIoO]+|[^\W\d]\d+|\d+[^\W\d]\d*")
_NEAR_A_YEAR = 500
_UNIT = re.compile(
    r"[(\[].*[)\]]|[%#]|no\.|number|count|ind\w*\.?|units?|[kcm]?m[23²³]?|ha|[km]?g|s|secs?|seconds|mins?|minutes"
    r"|h|hrs?|hours|d|days|°\s?[cf]?|deg\w* ?[cf]?|ft|mi|acres?|met(?:er|re)s|percent"
    r"|\w+/\w+|[dmy]+[-/.][dmy]+[-/.][dmy]+",
    re.IGNORECASE,
)


def row_of_units(table: Table, options: ReadOptions) -> Doubt | None:
    """A row such as "m, %, seconds" between the names and the data."""
    if not table.has_header or len(table) < 2 or len(table.columns) < 2:
        return None
    filled = [column for column in table.columns if read_cell(column.cells[0])[0] != MISSING]
    if not filled or any(read_cell(column.cells[0])[0] != TEXT for column in filled):
        return None
    # A few rows show whether words stand above numbers, without reading all of a large file.
    above_numbers = [each for each in filled if each.take(np.arange(1, min(len(table), 20))).kind in (NUMBER, DATE)]
    # A dash stands for no unit, but beside a site's name it is a missed visit.
    dashes = ("-", "–") if all(_UNIT.fullmatch(each.cell(0)) or each.cell(0) in "-–" for each in filled) else ()
    units = [each for each in above_numbers if _UNIT.fullmatch(each.cell(0)) or each.cell(0) in dashes]
    units = [each for each in units if each.cell(0) not in options.missing]
    if not units or 2 * len(units) < len(above_numbers):
        return None
    return Doubt(
        units[0].finding(0, "seems to be part of a row of units."),
        {"so": repeated_option("skip_rows", [table.rows[0], *options.skip_rows])},
    )


def doubtful_start(table: Table) -> Doubt | None:
    """In a plain list of numbers, the first may be a title, and a title may be the first, mistyped."""
    first, row = table.columns[0], table.rows[0]
    if table.has_header:
        if len(table.columns) == 1 and _MISTYPED.fullmatch(first.name) and not is_column_name(first.name):
            return Doubt(
                f"{table.source}: {quoted(first.name)} could be a mistyped number, to be corrected, or a name.",
                {"it is the column's name": option("header", row - 1)},
            )
    elif 1 in (len(table), len(table.columns)) and YEAR.fullmatch(first.cell(0)):
        others = np.concatenate([column.rough_numbers() for column in table.columns])[1:]
        if len(others) and not (others >= _NEAR_A_YEAR).any():
            title = {"it is a title": option("header", row)} if len(table) > 1 else {}
            return Doubt(
                f"{table.source}, row {row}: {first.cell(0)} could be a year or one of the numbers.",
                title | {"it is one of the numbers": option("header", 0)},
            )
    return None


def lone_heading(table: Table, labels: Column, uncounted: Array, options: ReadOptions) -> Doubt | None:
    """A heading or footnote alone on its row would pass for a site or a visit that was missed."""
    rows = [
        row
        for row in np.flatnonzero(uncounted).tolist()
        if not any(column.cell(row) for column in table.columns if column is not labels)
    ]
    if not rows or len(rows) == len(table):
        return None
    words = np.array([len(labels.cell(row).split()) for row in range(len(table))])
    digits = labels.matches(HAS_DIGIT)
    unlike = (words > np.delete(words, rows).max(initial=1)) | (~digits & np.delete(digits, rows).all())
    if not (headings := unlike & (labels.kinds == TEXT)).any():
        return None
    problem = f"stands alone on its row. {HEADING_ADVICE} If it was not surveyed, write NA for its counts."
    skipping = repeated_option("skip_rows", [*table.rows[headings], *options.skip_rows])
    return Doubt(labels.finding(int(headings.argmax()), problem), {"it makes no difference": skipping})
