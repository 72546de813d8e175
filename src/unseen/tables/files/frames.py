"""Data frames and arrays."""

from collections.abc import Collection
from typing import Any

import numpy as np

from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables import limits
from unseen.tables.cells import spell
from unseen.tables.column import Column
from unseen.tables.table import Table


def read_frame(frame: Any) -> Table:
    """A pandas or polars frame. A named index, or one of text, is a column."""
    if hasattr(frame, "collect_schema") and not hasattr(frame, "get_columns"):
        frame = frame.collect()
    if hasattr(frame, "get_columns"):
        named = [(series.name, _polars_cells(series)) for series in frame.get_columns()]
    elif hasattr(frame, "iloc"):
        named = [(_pandas_name(name), _pandas_cells(series)) for name, series in frame.items()]
        if [name for name, _ in named] == [str(position) for position in range(len(named))]:
            return read_array(frame.to_numpy())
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
    others = [(name, str(kind).lower()) for name, kind in types if not isinstance(kind, np.dtype)]
    declared = [_pandas_name(name) for name, kind in others if kind.startswith(("categor", "enum"))]
    return Table("the data frame", _columns("the data frame", named, declared))


def _pandas_name(name: object) -> str:
    """A pivot of several values names its columns like ("count", 1)."""
    return ".".join(filter(None, map(spell, name))) if isinstance(name, tuple) else spell(name)


def _pandas_cells(series: Any) -> Array:
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "iuf":
        return _scalars(np.array(series.values))
    if str(series.dtype).lower() in ("float32", "float[pyarrow]"):
        return _scalars(series.to_numpy(dtype=np.float32, na_value=np.nan))
    cells = np.array(series, dtype=object)
    cells[np.asarray(series.isna())] = None
    return _scalars(cells)


def _polars_cells(series: Any) -> Array:
    # NumPy has no type for integers of 128 bits.
    fits_numpy = series.dtype.is_integer() and not str(series.dtype).endswith("128") and not series.null_count()
    if series.dtype.is_float() or fits_numpy:
        return _scalars(np.array(series.to_numpy()))
    return _scalars(np.fromiter(series.to_list(), dtype=object))


def _scalars(cells: Array) -> Array:
    """Cells that hold lists, shapes and the like become text, so that an unused column cannot get in the way."""
    if cells.dtype.kind == "f" and cells.dtype.itemsize < 8:
        # The digits that were meant are the shortest that give the same value: -999.9, not -999.900024.
        distinct, codes = np.unique(cells.astype(np.float32), return_inverse=True)
        return np.asarray(distinct.astype(str).astype(float)[codes])
    if cells.dtype.kind in "iuf":
        return cells.astype(float if cells.dtype.kind == "f" else cells.dtype.newbyteorder("="), copy=False)
    if cells.dtype == object and any(kind.__hash__ is None for kind in set(map(type, cells))):
        return np.array([spell(cell) for cell in cells], dtype=object)
    return cells


def read_array(source: Any) -> Table:
    """A matrix or a list of rows, with None, NaN or a mask for a missed visit."""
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


def _columns(source: str, named: list[tuple[str, Array]], categorical: Collection[str] = ()) -> tuple[Column, ...]:
    if not named or not len(named[0][1]):
        raise InputError(f"There are no data in {source}.")
    rows = np.arange(1, len(named[0][1]) + 1)
    limits.check_size(source, len(named), limits.COLUMNS, "columns")
    limits.check_size(source, len(named) * len(rows), limits.CELLS, "cells")
    return tuple(Column(name, cells, rows, source, declared_text=name in categorical) for name, cells in named)
