"""Find the table in a grid of cells: below any title, without empty rows and remarks."""

import re
from collections import Counter

import numpy as np

from unseen.core.wording import quoted
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables.cells import TEXT, read_cell, spell
from unseen.tables.column import Column
from unseen.tables.guards.doubt import refuse
from unseen.tables.guards.headings import doubtful_start, row_of_units
from unseen.tables.guards.totals import without_footer
from unseen.tables.names import HEADING_ADVICE, YEAR, is_column_name, numbered, plays
from unseen.tables.options import ReadOptions
from unseen.tables.table import Table

# How many rows from the top decide the separator and the header.
SAMPLE = 100
_REMARK = re.compile(r"#(?!\d)|\*|[^:]*[^\W\d]:\s|(?:\S+\s+){5}|\W{3,}\w*$")
_WIDE_BRACKETS = str.maketrans("（）［］", "()[]")
_SECTIONS = ("site", "species", "year")


def table_from_grid(source: str, grid: list[Array], options: ReadOptions, separator: str | None = None) -> Table:
    """`grid` holds the file's columns from its first row on."""

    def cells_in(row: int) -> list[str]:
        return [spell(cells[row]) for cells in grid]

    filled = np.delete(np.arange(len(grid[0])), _empty_rows(grid)) if grid else np.arange(0)
    filled = filled[~np.isin(filled + 1, options.skip_rows)] if options.skip_rows else filled
    if not len(filled):
        raise InputError(f"{source} is empty.")
    if options.header is None:
        top, headed = _find_top([list(filter(None, cells_in(row))) for row in filled[:SAMPLE].tolist()])
    elif options.header and options.header - 1 not in filled:
        raise InputError(f"{source}, row {options.header} is empty, but the `header` option says it names the columns.")
    else:
        top, headed = int(np.searchsorted(filled, options.header - 1)), options.header > 0
    body = filled[top + headed :]
    if not len(body):
        raise InputError(f"{source} has no data below its header, which seems to be row {filled[top] + 1}.")

    names = [" ".join(cell.translate(_WIDE_BRACKETS).split()) if headed else "" for cell in cells_in(int(filled[top]))]
    rows = body + 1
    # A slice spares a large file the copying of every column.
    unbroken = slice(body[0], body[-1] + 1) if body[-1] - body[0] < len(body) else body
    columns = [
        Column(name or f"column {position + 1}", cells[unbroken], rows, source, separator == ";")
        for position, (name, cells) in enumerate(zip(names, grid, strict=True))
    ]
    if headed and separator in (",", " ") and any(names):
        _refuse_overflow(columns[max(position for position, name in enumerate(names) if name) + 1 :])
    kept = [column for name, column in zip(names, columns, strict=True) if name or not _is_empty(column.cells).all()]
    # An empty cell within a bare row of counts is a missed visit.
    kept = kept if headed or len(body) > 1 else columns[columns.index(kept[0]) : columns.index(kept[-1]) + 1]
    table = Table(source, tuple(kept), "named" if headed else "bare")
    if top and options.header is None:
        table = table.noting(f"Skipped as a title: everything above row {filled[top] + 1} of {source}.")
    if options.header is None and not options.count:
        refuse(doubtful_start(table))
    refuse(row_of_units(table, options))
    return without_footer(_without_remarks(table), options)


def _is_empty(cells: Array) -> Array:
    return np.asarray(cells == "")


def _empty_rows(grid: list[Array]) -> Array:
    rows = np.flatnonzero(_is_empty(grid[0]))
    for cells in grid[1:]:
        rows = rows[_is_empty(cells[rows])]
    return rows


def _find_top(rows: list[list[str]]) -> tuple[int, bool]:
    """Which row starts the table, and whether it is a header. Each row lists its filled cells."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    usual = max(widths, key=lambda width: (widths[width], width), default=1)
    words = [sum(read_cell(cell)[0] == TEXT for cell in row) for row in rows]
    wordy = [count == len(row) for count, row in zip(words, rows, strict=True)] + [False, False]
    known = [sum(map(is_column_name, row)) for row in rows] + [0]
    # Below a row of names, Y and N are answers.
    for at in range(1, len(rows)):
        known[at] -= sum(cell.lower() in ("y", "n") for cell in rows[at]) if known[at - 1] and wordy[at] else 0
    for top, row in enumerate(rows):
        below = rows[top + 1] if top + 1 < len(rows) else []
        if len(row) == 1 and YEAR.fullmatch(row[0]) and (known[top + 1] or len(below) > 1):
            continue
        # R writes a matrix with numbers for its column names, and nothing above its row names.
        if len(row) == len(below) - 1 == usual - 1 > 1 and row == [str(number + 1) for number in range(len(row))]:
            return top, True
        if not words[top] or (below and not wordy[top] and _follow_on(row[0], below[0])):
            return top, False
        if row[0].endswith(":") or (row[0].startswith("#") and not known[top]):
            continue
        if known[top] == len(row) and not wordy[top + 1]:
            return top, True
        if len(row) < usual and not (wordy[top] and 2 * len(row) > usual):
            continue
        # Of two rows of words, the first is a title if the second is the better header.
        if wordy[top + 1] and (known[top + 1], len(below)) > (known[top], len(row)):
            continue
        if usual == 1 and wordy[top + 1] and not known[top]:
            continue
        return top, bool(known[top]) or (read_cell(row[0])[0] == TEXT and bool(below)) or wordy[top]
    return 0, True


def _follow_on(label: str, next_label: str) -> bool:
    """Whether two rows are labelled like "Pass 1" and "Pass 2", so that the first is no header."""
    first, second = numbered(label), numbered(next_label)
    return first is not None and second is not None and first[0] == second[0] != ""


def _refuse_overflow(unnamed: list[Column]) -> None:
    """A stray comma pushes the rest of its row to the right, under the wrong names."""
    for column in unnamed:
        column.refuse(
            ~_is_empty(column.cells),
            "lies beyond the last named column. If a cell in this row holds a comma or a space, as in 1,5, put it in "
            "quotes; otherwise name the column, or give the right row of names with the `header` option.",
        )


def _without_remarks(table: Table) -> Table:
    """Leave out rows that hold only a comment, such as "Source: field notebook"."""
    first, *others = table.columns
    alone = _empty_rows([column.cells for column in others]) if others else np.arange(0)
    remarks = [row for row in alone.tolist() if _REMARK.match(first.cell(row))]
    if not remarks or len(remarks) == len(table):
        return table
    # Between rows of data, "Reach: B" starts another population.
    last_data = np.delete(np.arange(len(table)), remarks)[-1]
    headings = [row for row in remarks if row < last_data and plays(first.cell(row).split(":")[0], *_SECTIONS)]
    if headings and headings != [0]:
        first.refuse(np.arange(len(table)) == headings[0], f"stands alone on its row. {HEADING_ADVICE}")
    more = f" and {len(remarks) - 1:,} more" if len(remarks) > 1 else ""
    note = f"Skipped as a remark: {table.source}, row {table.rows[remarks[0]]}, {quoted(first.cell(remarks[0]))}{more}."
    return table.take(np.delete(np.arange(len(table)), remarks)).noting(note)
