"""From a path, standard input, a data frame or an array to a table."""

import os
import re
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from unseen.errors import InputError
from unseen.progress import working
from unseen.tables import limits
from unseen.tables.files.delimited import read_delimited
from unseen.tables.files.frames import read_array, read_frame
from unseen.tables.files.headers import with_repeats_numbered
from unseen.tables.files.package import package_files
from unseen.tables.files.years import with_whole_dates, with_year
from unseen.tables.names import same_name
from unseen.tables.options import ReadOptions
from unseen.tables.table import Table

OwnFormat = Callable[[str, str], Table | None]

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # how their bytes start
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_MARK_OPENING = re.compile(r"\s*(?:/\*|[01.]{2,}(?:[ \t]+[-\d.]+)+[ \t]*;\s)")


def read_table(
    source: object,
    options: ReadOptions | None = None,
    *,
    sheet_option: str = "sheet",
    own_format: OwnFormat | None = None,
) -> Table:
    """Read named columns of cells, which become numbers, dates or text only when a layout asks.

    Parameters
    ----------
    source
        A path, "-" for standard input, a pandas or polars data frame, or a sites × visits array.
    options
        How to read it.
    sheet_option
        The option that a message names, if a workbook's sheet must be chosen.
    own_format
        A function of a text file's name and text that gives its table, or None to have it read as usual.

    Returns
    -------
    Table

    Examples
    --------
    >>> read_table("examples/birds.csv").names[0]
    'site'
    """
    options = options or ReadOptions()
    if isinstance(source, Table):
        table = source
    elif isinstance(source, str | os.PathLike):
        table = with_repeats_numbered(_read_path(os.fspath(source), options, sheet_option, own_format))
    else:
        table = with_repeats_numbered(read_frame(source)) if hasattr(type(source), "columns") else read_array(source)
    table = with_whole_dates(table, options)
    return with_year(table, options) if options.year_from else table


def read_second_table(source: object, options: ReadOptions, sheet: str | None = None) -> Table:
    """A table that goes with the main one, and shares its ways of writing cells but not its shape."""
    own = replace(options, sheet=sheet, header=None, separator=None, skip_rows=(), year_from=None)
    table = read_table(source, own, sheet_option="covariate_sheet")
    return with_year(table, options) if options.year_from and same_name(options.year_from, table.names) else table


def with_tables_read(options: ReadOptions) -> ReadOptions:
    """The same options with each second file read, so that they can go to a process that cannot see the files.

    Parameters
    ----------
    options
        With paths or data frames for `covariates`, `visit_table` or `deployments`.

    Returns
    -------
    ReadOptions

    Examples
    --------
    >>> with_tables_read(ReadOptions(covariates="examples/birds.csv")).covariates.names[:2]
    ('site', 'region')
    """
    sheets = {"covariates": options.covariate_sheet, "visit_table": None, "deployments": None}
    tables: dict[str, Any] = {
        name: read_second_table(source, options, sheet)
        for name, sheet in sheets.items()
        if (source := getattr(options, name)) is not None
    }
    return replace(options, **tables)


def _read_path(path: str, options: ReadOptions, sheet_option: str, own_format: OwnFormat | None) -> Table:
    """A file, or a Camtrap DP package given by its folder or its datapackage.json."""
    if not (package := package_files(path)):
        return _read_file(path, options, sheet_option, own_format)
    observations, deployments = (_read_file(file, options, sheet_option, None) for file in package)
    return replace(observations, deployments=deployments)


@working("Reading")
def _read_file(path: str, options: ReadOptions, sheet_option: str, own_format: OwnFormat | None) -> Table:
    source = "standard input" if path == "-" else path
    if Path(path).name.startswith("~$"):
        raise InputError(f"{source} is the lock that Excel keeps on an open workbook. Use {Path(path).name[2:]}.")
    if path == "-" and (sys.stdin is None or sys.stdin.closed):
        raise InputError("Cannot read standard input: it is closed.")
    try:
        if path == "-":
            data = sys.stdin.buffer.read(limits.BYTES + 1)
        else:
            with Path(os.path.expanduser(path)).open("rb") as file:  # noqa: PTH111 (Path raises on ~nobody)
                size = os.fstat(file.fileno()).st_size
                limits.check_size(source, size, limits.BYTES, "bytes")
                data = file.read() if size else file.read(limits.BYTES + 1)  # a pipe has no size
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"Cannot read {source}: {getattr(error, 'strerror', error)}. Check the file's name and folder."
        ) from None
    limits.check_size(source, len(data), limits.BYTES, "bytes")
    if data.startswith(_WORKBOOKS):
        from unseen.tables.files.workbook import read_workbook

        return read_workbook(source, data, options, sheet_option)
    from charset_normalizer import from_bytes

    # With no sample to speak of, the first valid encoding wins. A table has too few words to judge by their look.
    decoded = from_bytes(data, steps=1, chunk_size=1, threshold=np.inf, cp_isolation=_ENCODINGS).best()
    if decoded is None or "\0" in (text := str(decoded)):
        raise InputError(f"{source} is neither text nor a workbook. Save it as CSV in UTF-8, or as .xlsx.")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if own_format and (table := own_format(source, text)) is not None:
        return table
    if path.lower().endswith(".inp") or _MARK_OPENING.match(text):
        from unseen.tables.files.mark import read_mark

        return read_mark(source, text, options)
    return read_delimited(source, text, options)
