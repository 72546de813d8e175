"""Match the rows of two tables by their keys."""

import numpy as np

from unseen.core.wording import quoted
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables.cells import DATE
from unseen.tables.codes import factorize, first_repeat
from unseen.tables.column import Column
from unseen.tables.names import fold, same_name
from unseen.tables.table import Table


def matching_rows(ours: list[Column], theirs: list[Column]) -> Array:
    """For each of our rows, their one row with the same keys, or -1."""
    size = len(theirs[0].cells)
    codes = np.zeros(size + len(ours[0].cells), dtype=int)
    for our, their in zip(ours, theirs, strict=True):
        more, distinct = factorize(np.concatenate(_comparable(their, our)))
        codes = factorize(codes * len(distinct) + more)[0]
    if pair := first_repeat(codes[:size]):
        first = theirs[0]
        key = ", ".join(f"{column.name} {quoted(column.cell(pair[1]))}" for column in theirs)
        raise InputError(
            f"{first.source}, rows {first.rows[pair[0]]} and {first.rows[pair[1]]} both give {key}. "
            "Keep one row for each."
        )
    # Codes follow first appearance, so theirs are their row numbers.
    return np.where(codes[size:] < size, codes[size:], -1)


def _comparable(*columns: Column) -> list[Array]:
    """Labels without case or stray spaces or, where two files write their dates differently, the days."""
    coded = [column.identifiers(column.name) for column in columns]
    labels = [np.array([fold(label) for label in labels], dtype=object)[codes] for codes, labels in coded]
    if set(labels[0]).isdisjoint(labels[1]) and all((column.kinds == DATE).all() for column in columns):
        days = [column.rough_days() for column in columns]
        readings = [[each for each in both if np.isfinite(each).all()] for both in days]
        pairs = [(first, second) for first in readings[0] for second in readings[1]]
        return list(max(pairs, key=lambda pair: np.isin(pair[1], pair[0]).sum(), default=labels))
    return labels


def of_same_group(other: Table, group: Table) -> Table:
    """The rows of a second table that go with a group, by those of the splitting columns that it has too."""
    for name in group.keys:
        if same_name(name, other.names) and len(other):
            other = other.take(matching_rows([other.column(name)], [group.column(name).take(np.arange(1))]) == 0)
    return other
