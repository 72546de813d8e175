"""Text files with commas, semicolons, tabs, bars or spaces between their cells."""

import csv
import io
import re
import warnings
from dataclasses import replace
from itertools import islice

import numpy as np

from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables import limits
from unseen.tables.cells import TEXT, read_cell
from unseen.tables.files.grid import SAMPLE, table_from_grid
from unseen.tables.files.headers import aligned_header
from unseen.tables.guards.totals import without_footer
from unseen.tables.names import numbered
from unseen.tables.options import ReadOptions, option
from unseen.tables.table import Table

_SEPARATORS = {"tab": "\t", ";": ";", "|": "|", ",": ",", "space": " "}
_LARGE = 50_000  # rows
_AS_WRITTEN = {"header": None, "na_filter": False, "skip_blank_lines": False, "skipinitialspace": True}


def read_delimited(source: str, text: str, options: ReadOptions) -> Table:
    lines = [line[0] for line in islice(re.finditer(r"[^\n]*\n|[^\n]+", text), 100 * SAMPLE) if line[0].strip()]
    if not lines:
        raise InputError(f"{source} is empty.")
    lines = lines[:SAMPLE]
    if len(lines) == 1 and not options.separator and re.fullmatch(r"[1-9]\d{0,2},\d{3}", lines[0].strip()):
        raise InputError(
            f"{source}: {lines[0].strip()!r} could be one number or two. "
            f"For one, leave out the comma; for two, give {option('separator', ',')}."
        )
    try:
        separator = _SEPARATORS[options.separator] if options.separator else _find_separator(lines)
        if options.header is None and (change := aligned_header(lines, _split(lines, separator), separator)):
            text, lines = text.replace(*change, 1), [change[1] if line == change[0] else line for line in lines]
        width = max(map(len, _split(lines, separator)))
    except csv.Error:
        raise InputError(f"{source} has a cell too long for a table. Check that its quotes are closed.") from None
    limits.check_size(source, width, limits.COLUMNS, "columns", "A long list can go down one column.")
    data = text.encode()
    height = _count("\n", data) + (not text.endswith("\n"))
    limits.check_size(source, width * height, limits.CELLS, "cells")
    if height > _LARGE and (table := _large_table(source, data, (height, width), separator, options)) is not None:
        return table
    grid = _parse(source, separator, width, data)
    if len(grid[0]) < height:
        _refuse_swallowed_rows(source, grid, separator, width)
    return table_from_grid(source, grid, options, separator)


def _large_table(
    source: str, data: bytes, shape: tuple[int, int], separator: str, options: ReadOptions
) -> Table | None:
    """A regular file under one row of names, with its whole numbers read as such, which takes far less work."""
    import pandas as pd

    height, width = shape
    # In small pieces, pandas may overlook a cell too many.
    if _count(separator, data) != height * (width - 1) or options.skip_rows or _has_padding(data, separator):
        return None
    try:
        opening = b"".join(islice(io.BytesIO(data), _LARGE // 10))
        start = table_from_grid(source, _parse(source, separator, width, opening), options, separator)
        # In a series, 950 in one column shows how to read 1.234 in another, and so they stay text.
        whole = [not numbered(each.name) and all(map(str.isdecimal, each.cells)) for each in start.columns]
        if not start.has_header or start.rows[0] != 2 or start.notes or len(whole) != width or not any(whole):
            return None
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            as_text = {at: object for at in range(width) if not whole[at]}
            frame = pd.read_csv(io.BytesIO(data), sep=separator, dtype=as_text, skiprows=1, **_AS_WRITTEN)
    except (InputError, ValueError):
        return None
    if frame.shape != (height - 1, width) or list(frame.dtypes == np.int64) != whole:
        return None
    rows = np.arange(2, height + 1)
    columns = (replace(each, cells=frame[at].to_numpy(), rows=rows) for at, each in enumerate(start.columns))
    return without_footer(replace(start, columns=tuple(columns)), options)


def _has_padding(data: bytes, separator: str) -> bool:
    """Whether any cell starts as 007 or +7 does, which as a number could not be told from 7."""
    letters = np.frombuffer(data, np.uint8)
    # Line ends, blanks and quotes all come before the comma in ASCII.
    starts = letters[:-2] <= ord(",")
    if separator > ",":
        starts |= letters[:-2] == ord(separator)
    starts &= letters[1:-1] == ord("0")
    following = letters[2:][starts]
    return b"+" in data or bool(((following >= ord("0")) & (following <= ord("9"))).any())


def _count(letter: str, data: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(letter)))


def _parse(source: str, separator: str, width: int, data: bytes) -> list[Array]:
    import pandas as pd

    try:
        # A first row of full width stops pandas from taking the width from a title.
        padded = io.BytesIO(separator.join("x" * width).encode() + b"\n" + data)
        frame = pd.read_csv(padded, sep=separator, dtype=object, low_memory=False, **_AS_WRITTEN)
    except pd.errors.ParserError as error:
        raise InputError(_explain(source, str(error))) from None
    return [frame[name].to_numpy()[1:] for name in frame]


def _split(lines: list[str], separator: str) -> list[list[str]]:
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def _find_separator(lines: list[str]) -> str:
    """The separator that yields the most numbers and dates, if it splits more rows than it leaves as one number."""
    scores: dict[str, tuple[int, int]] = {}
    for separator in _SEPARATORS.values():
        if separator == " " and scores:
            break
        rows = _split([line.strip(" \n") + "\n" for line in lines], separator)
        values = [sum(bool(cell) and read_cell(cell)[0] != TEXT for cell in row[:50]) for row in rows]
        divided = [count for row, count in zip(rows, values, strict=True) if len(row) > 1]
        if len(divided) > sum(values) - sum(divided):
            scores[separator] = (sum(divided), len(divided))
    return max(scores, key=lambda separator: scores[separator], default="\t")


def _explain(source: str, complaint: str) -> str:
    if match := re.search(r"Expected \d+ fields in line (\d+)", complaint):
        return f"{source}, row {int(match[1]) - 1} has more cells than the rows above. Quote any cell with a separator."
    if match := re.search(r"EOF inside string starting at row (\d+)", complaint):
        return f'{source}, row {match[1]} opens a quote (") that is never closed. Close it or delete it.'
    return f"{source} cannot be read as a table. Save it again as CSV or as an Excel workbook."


def _refuse_swallowed_rows(source: str, grid: list[Array], separator: str, width: int) -> None:
    """A remark may run over two lines, but two stray quotes, such as ditto marks, hide all the rows between them."""
    for cells in grid:
        for row, cell in enumerate(cells, 1):
            if "\n" in cell and cell.count(separator) >= width - 1 and _holds_cells(cell, separator):
                raise InputError(
                    f'{source}, row {row} opens a quote (") that takes in the next row. Close it or delete it.'
                )


def _holds_cells(text: str, separator: str) -> bool:
    """Whether this is rows of data rather than prose: a piece of it is empty, a number or a date."""
    return any(read_cell(piece)[0] != TEXT for piece in text.replace("\n", separator).split(separator))
