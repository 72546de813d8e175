"""Excel and OpenDocument workbooks."""

import io
import zipfile
import zlib
from contextlib import suppress

import numpy as np
import python_calamine as calamine

from unseen.core.wording import listed, quoted
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables import limits
from unseen.tables.cells import DATE, TEXT, read_cell
from unseen.tables.files.archives import STRAY, check_unpacked_size, has_uncalculated_formulas
from unseen.tables.files.grid import SAMPLE, table_from_grid
from unseen.tables.names import plays, same_name
from unseen.tables.options import ReadOptions, option
from unseen.tables.table import Table

_DAMAGED = (calamine.CalamineError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, SyntaxError)


def read_workbook(source: str, data: bytes, options: ReadOptions, sheet_option: str) -> Table:
    is_zip = data.startswith(b"PK")
    try:
        if is_zip:
            check_unpacked_size(source, data)
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        if options.sheet is None:
            wanted = (calamine.SheetTypeEnum.WorkSheet, calamine.SheetVisibleEnum.Visible)
            names = [sheet.name for sheet in book.sheets_metadata if (sheet.typ, sheet.visible) == wanted]
        elif not (names := same_name(options.sheet, book.sheet_names)):
            raise InputError(f"{source} has no sheet {quoted(options.sheet)}, only {listed(book.sheet_names)}.")
        try:
            sheets = [book.get_sheet_by_name(name, load_merged_cells=True) for name in names]
        except calamine.MergedCellsNotSupported:
            sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
        sheets = [sheet for sheet in sheets if sheet.height]
        stale = len(sheets) == 1 and is_zip and has_uncalculated_formulas(data, sheets[0].name)
    except _DAMAGED as error:
        raise InputError(
            f"{source} cannot be opened as a workbook ({error}). Save it again as .xlsx, with no password, or as CSV."
        ) from None
    if not sheets:
        raise InputError(f"{source} is empty.")
    if len(sheets) > 1:
        names = [sheet.name for sheet in sheets]
        raise InputError(f"{source} has data in sheets {listed(names)}. Choose with {option(sheet_option, names[0])}.")
    if stale:
        raise InputError(
            f"{source} has formulas that were never calculated. Open it in a spreadsheet, recalculate it and save it."
        )
    sheet = sheets[0]
    height, width = (last + 1 for last in sheet.end or (0, 0))
    limits.check_size(source, width, limits.COLUMNS, "columns", STRAY)
    limits.check_size(source, height * width, limits.CELLS, "cells", STRAY)
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    grid = [np.array(list(map(_value, cells)), dtype=object) for cells in zip(*rows, strict=True)]
    with suppress(calamine.MergedCellsNotSupported, calamine.MergedCellsNotLoaded):
        _fill_merged(grid, sheet.merged_cell_ranges)
    return table_from_grid(source if len(book.sheet_names) == 1 else f"{source} [{sheet.name}]", grid, options)


def _value(cell: object) -> object:
    """A failed formula reads as its message, such as #REF!, and so cannot pass for a missed visit."""
    return cell.strip() if isinstance(cell, str) else cell.value if isinstance(cell, calamine.CellError) else cell


def _fill_merged(grid: list[Array], ranges: list[tuple[tuple[int, int], tuple[int, int]]]) -> None:
    """A label merged down a column holds for each of its rows. A merged count must not be counted twice."""
    for (top, left), (bottom, right) in ranges:
        if left == right < len(grid) and top < len(cells := grid[left]):
            names = (cell for cell in cells[: min(top, SAMPLE)] if isinstance(cell, str))
            if read_cell(cells[top])[0] in (TEXT, DATE) or any(
                plays(name, "site", "species", "year", "visit") for name in names
            ):
                cells[top : bottom + 1] = cells[top]
