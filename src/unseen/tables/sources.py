"""From a path, standard input, a data frame or an array to a table."""

import os
import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.progress import working
from unseen.tables import limits
from unseen.tables.cells import spell
from unseen.tables.column import Column
from unseen.tables.delimited import read_delimited
from unseen.tables.mark import read_mark
from unseen.tables.options import ReadOptions
from unseen.tables.table import Table
from unseen.tables.workbook import SIGNATURES, read_workbook

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_MARK_OPENING = re.compile(r"\s*(?:/\*|[01.]{2,}(?:[ \t]+[-\d.]+)+[ \t]*;\s)")


def read_table(source: object, options: ReadOptions | None = None, *, sheet_option: str = "sheet") -> Table:
    """Read a file, "-" for standard input, a pandas or polars data frame, or a sites × visits array."""
    if isinstance(source, Table):
        return source
    if isinstance(source, str | os.PathLike):
        return _read_file(os.fspath(source), options or ReadOptions(), sheet_option)
    if hasattr(type(source), "columns"):
        return _read_frame(source)
    return _read_array(source)


@working("Reading")
def _read_file(path: str, options: ReadOptions, sheet_option: str) -> Table:
    from charset_normalizer import from_bytes

    source = "standard input" if path == "-" else path
    try:
        if path == "-":
            data = sys.stdin.buffer.read(limits.BYTES + 1)
        else:
            with Path(path).expanduser().open("rb") as file:
                limits.check_size(source, os.fstat(file.fileno()).st_size, limits.BYTES, "bytes")
                data = file.read(limits.BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror}. Check the file's name and folder.") from None
    limits.check_size(source, len(data), limits.BYTES, "bytes")
    if data.startswith(SIGNATURES):
        return read_workbook(source, data, options, sheet_option)
    # With no sample to speak of, the first valid encoding wins. A table has too few words to judge by their look.
    decoded = from_bytes(data, steps=1, chunk_size=1, threshold=np.inf, cp_isolation=_ENCODINGS).best()
    if decoded is None or "\0" in (text := str(decoded)):
        raise InputError(f"{source} is neither text nor a workbook. Save it as CSV in UTF-8, or as .xlsx.")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    is_mark = path.lower().endswith(".inp") or _MARK_OPENING.match(text)
    return (read_mark if is_mark else read_delimited)(source, text, options)


def _read_frame(frame: Any) -> Table:
    if hasattr(frame, "collect_schema") and not hasattr(frame, "get_columns"):
        frame = frame.collect()
    if hasattr(frame, "get_columns"):
        named = [(series.name, _polars_cells(series)) for series in frame.get_columns()]
    elif hasattr(frame, "iloc"):
        named = [(_pandas_name(name), _pandas_cells(series)) for name, series in frame.items()]
        if [name for name, _ in named] == [str(position) for position in range(len(named))]:
            return _read_array(frame.to_numpy())
        index = frame.index
        levels = [name or ("id" if index.inferred_type == "string" else None) for name in index.names]
        named[:0] = [
            (str(name), _pandas_cells(index.get_level_values(position)))
            for position, name in enumerate(levels)
            if name and name not in frame.columns
        ]
    else:
        raise InputError(f"Cannot read a {type(frame).__name__}. Give a path, a pandas or polars frame, or an array.")
    types = zip(frame.columns, frame.dtypes, strict=True)
    declared = {_pandas_name(name) for name, kind in types if str(kind).lower().startswith(("categor", "enum"))}
    columns = _columns("the data frame", named)
    return Table("the data frame", tuple(replace(each, declared_text=each.name in declared) for each in columns))


def _pandas_name(name: object) -> str:
    """A pivot of several values names its columns like ("count", 1)."""
    return ".".join(filter(None, map(spell, name))) if isinstance(name, tuple) else spell(name)


def _pandas_cells(series: Any) -> Array:
    numeric = isinstance(series.dtype, np.dtype) and series.dtype.kind in "iuf"
    cells = np.array(series, dtype=None if numeric else object)
    if not numeric:
        cells[np.asarray(series.isna())] = None
    return _scalars(cells)


def _polars_cells(series: Any) -> Array:
    if series.dtype.is_float() or (series.dtype.is_integer() and not series.null_count()):
        return np.array(series.to_numpy())
    return _scalars(np.fromiter(series.to_list(), dtype=object))


def _scalars(cells: Array) -> Array:
    """Cells that hold lists, shapes and the like become text, so that an unused column cannot get in the way."""
    if cells.dtype == object and any(kind.__hash__ is None for kind in set(map(type, cells))):
        return np.array([spell(cell) for cell in cells], dtype=object)
    return cells


def _read_array(source: Any) -> Table:
    if isinstance(source, np.ma.MaskedArray):
        source = np.where(np.ma.getmaskarray(source), np.array(None), source.data)
    numeric = isinstance(source, np.ndarray) and source.dtype.kind in "iuf"
    advice = "Give a path, a data frame, or a row for each site, all of one length, with None for a missed visit."
    try:
        cells = np.array(source, dtype=None if numeric else object)
    except ValueError:
        raise InputError(f"The rows differ in shape. {advice}") from None
    if cells.ndim not in (1, 2) or (cells.ndim == 1 and any(np.ndim(cell) for cell in cells)):
        raise InputError(f"Cannot read this {type(source).__name__} as a table. {advice}")
    named = [(f"column {position}", _scalars(column)) for position, column in enumerate(np.atleast_2d(cells.T), 1)]
    return Table("the array", _columns("the array", named), "array")


def _columns(source: str, named: list[tuple[str, Array]]) -> tuple[Column, ...]:
    if not named or not len(named[0][1]):
        raise InputError(f"There are no data in {source}.")
    rows = np.arange(1, len(named[0][1]) + 1)
    limits.check_size(source, len(named), limits.COLUMNS, "columns")
    limits.check_size(source, len(named) * len(rows), limits.CELLS, "cells")
    return tuple(Column(name, cells, rows, source) for name, cells in named)
