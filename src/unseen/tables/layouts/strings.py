"""Histories written as strings, such as 0110."""

import re

import numpy as np

from unseen.numerics.arrays import Array
from unseen.tables.column import Column
from unseen.tables.names import Role

HISTORY = Role("history", "history histories ch capturehistory encounterhistory detectionhistory pattern")
_AS_TEXT = "A spreadsheet drops the zeros from the front of 0011: format the column as text and enter them again."


def is_strings(column: Column) -> bool:
    """Whether any cell looks like a history."""
    return bool(column.matches(re.compile(r"[01.]{2,}$")).any())


def read_strings(column: Column) -> list[str]:
    """Histories of one length, made of 0, 1 and a full stop for an occasion with no survey."""
    column.refuse(~column.matches(re.compile(r"'?[01.][01. -]*$")), "is not a history of 0s and 1s, such as 0110.")
    # The labels have lost any final full stop that told two histories apart.
    histories = [column.cell(row).lstrip("'").replace(" ", "").replace("-", ".") for row in range(len(column.cells))]
    lengths = np.array([len(history) for history in histories])
    column.refuse(lengths < lengths.max(), f"is shorter than the {lengths.max()} occasions of others. {_AS_TEXT}")
    if lengths.max() > 15:
        numeric = np.array([not isinstance(cell, str) for cell in column.cells])
        column.refuse(numeric, "is stored as a number, which keeps only 15 digits. Format the column as text.")
    return histories


def as_strings(seen: Array) -> list[str]:
    """A history for each row of a matrix."""
    digits = np.ascontiguousarray(seen, dtype=np.uint8) + np.uint8(ord("0"))
    return [row.tobytes().decode() for row in digits]


def as_matrix(histories: list[str]) -> Array:
    """The letters of histories of one length, a row for each."""
    return np.frombuffer("".join(histories).encode(), dtype="S1").reshape(len(histories), -1)
