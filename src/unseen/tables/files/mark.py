"""Program MARK's .inp files: a history, a frequency for each group, any covariates, and a semicolon."""

import re

import numpy as np

from unseen.core.wording import plural, quoted
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables import limits
from unseen.tables.column import Column
from unseen.tables.options import ReadOptions
from unseen.tables.table import Table

_COMMENT = re.compile(r"/\*.*?(\*/|\Z)", re.DOTALL)
_WHOLE = re.compile(r"[+-]?\d{1,15}", re.ASCII)


def read_mark(source: str, text: str, options: ReadOptions) -> Table:
    """A table of history, frequency and group, with a row for each record and group."""
    lines, records = _records(source, _COMMENT.sub(lambda comment: _blank(source, comment), text))
    fields = np.array(records, dtype=object)
    numbers = fields.shape[1] - 1
    groups = options.groups or _count_groups(fields[:, 1:])
    if groups > numbers:
        raise InputError(f"{source} has {plural(numbers, 'number')} after each history, but `groups` is {groups}.")
    cells = {
        "history": np.repeat(fields[:, 0], groups),
        "frequency": fields[:, 1 : 1 + groups].ravel(),
        "group": np.tile(np.arange(1, groups + 1), len(lines)),
    }
    for position, values in enumerate(fields[:, 1 + groups :].T, 1):
        cells[f"covariate_{position}"] = np.repeat(values, groups)
    rows = np.repeat(lines, groups)
    table = Table(source, tuple(Column(name, values, rows, source) for name, values in cells.items()), "mark")
    if numbers > 1 and not options.groups:
        return table.noting(
            f"The numbers after each history were read as {plural(groups, 'group')} and "
            f"{plural(numbers - groups, 'covariate')}. The `groups` option says otherwise."
        )
    return table


def _blank(source: str, comment: re.Match[str]) -> str:
    # A second opening inside a comment means that the first was left open, and has hidden the records between.
    if not comment[1] or re.search(r";\s*/\*", comment[0]):
        line = comment.string.count("\n", 0, comment.start()) + 1
        raise InputError(f"{source}, row {line}: a comment opens with /* and is not closed. End it with */.")
    return " " + "\n" * comment[0].count("\n")


def _records(source: str, text: str) -> tuple[list[int], list[list[str]]]:
    limits.check_size(source, 3 * text.count(";"), limits.CELLS, "cells")
    lines: list[int] = []
    records: list[list[str]] = []
    line = 1
    for chunk in text.split(";"):
        start = line + chunk.count("\n", 0, len(chunk) - len(chunk.lstrip()))
        line += chunk.count("\n")
        if not (record := chunk.split()):
            continue
        # Without its semicolon, a record takes the next history for a frequency.
        run_on = any(row.split()[0].isdigit() and len(row.split()[0]) == len(record[0]) for row in _later_rows(chunk))
        stray_text = record[0][0] not in "0123456789."
        if run_on or stray_text or len(record) < 2 or (records and len(record) != len(records[0])):
            raise InputError(
                f"{source}, row {start}: {quoted(' '.join(record))} is not a record like '0110 3;'. "
                "Each needs a history, as many numbers as the others, and a semicolon at its end."
            )
        lines.append(start)
        records.append(record)
    if not records:
        raise InputError(f"{source} has no capture histories.")
    limits.check_size(source, len(records[0]), limits.COLUMNS, "columns")
    return lines, records


def _later_rows(chunk: str) -> list[str]:
    return [row for row in chunk.strip().split("\n")[1:] if row.strip()]


def _count_groups(numbers: Array) -> int:
    """The file does not say where frequencies end and covariates begin."""
    animals = np.zeros(len(numbers))
    for position, cells in enumerate(numbers.T):
        if not all(_WHOLE.fullmatch(cell) for cell in cells):
            return max(position, 1)
        animals += abs(cells.astype(float))
        # With one animal in each record, the groups end once every animal has had its 1.
        if (animals == 1).all():
            return position + 1
    return len(numbers.T)
