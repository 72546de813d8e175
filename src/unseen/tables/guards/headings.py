"""Rows that are words about the table, and not part of it."""

import re

import numpy as np

from unseen.numerics.arrays import Array
from unseen.tables.cells import TEXT
from unseen.tables.column import Column
from unseen.tables.guards.doubt import Doubt
from unseen.tables.names import HEADING_ADVICE
from unseen.tables.table import Table

HAS_DIGIT = re.compile(r"\D*\d")


def lone_heading(table: Table, labels: Column, uncounted: Array) -> Doubt | None:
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
    advice = "If it is a remark, delete it; if it was not surveyed, write NA for its counts."
    return Doubt(labels.finding(int(headings.argmax()), f"stands alone on its row. {HEADING_ADVICE} {advice}"))
