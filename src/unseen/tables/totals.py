"""Rows and columns of totals, which would count every animal twice."""

import numpy as np

from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables.column import Column
from unseen.tables.options import ReadOptions, option
from unseen.tables.table import Table

_WORDS = "total,totals,grand total,subtotal,sub-total,sub total,sum,summe,gesamt,mean,average,overall,all sites"
LABELS = frozenset(word + colon for word in _WORDS.split(",") for colon in ("", ":"))
# Small numbers add up by chance, as in 1, 1, 2.
_LEAST_TELLING_SUM = 8


def should_drop(what: str, options: ReadOptions) -> bool:
    if options.totals is None:
        raise InputError(
            f"{what}, so it looks like a total. Leave it out with {option('totals', 'drop')}, "
            "or use `--totals=keep` if it is data."
        )
    return options.totals == "drop"


def ends_in_sum(values: Array) -> bool:
    """Whether the last row of a matrix is the sum of the others, and hardly by chance."""
    body, last = np.nan_to_num(values[:-1]), values[-1]
    return bool(
        np.nansum(last) >= _LEAST_TELLING_SUM
        and (np.count_nonzero(body, axis=0) >= 2).any()
        and (body.sum(axis=0) == np.nan_to_num(last)).all()
    )


def without_labelled_totals(table: Table, labels: Column, options: ReadOptions) -> Table:
    found = labels.among(LABELS)
    first = int(found.argmax())
    if found.any() and should_drop(f"{labels.place(first)} says {labels.cell(first)!r}", options):
        return _without(table, found)
    return table


def without_sum_row(table: Table, counts: list[Column], options: ReadOptions) -> Table:
    if table.form != "array" and ends_in_sum(np.column_stack([column.rough_numbers() for column in counts])):
        what = f"{table.source}, row {table.rows[-1]} is the sum of the rows above"
        if should_drop(what, options):
            return _without(table, table.rows == table.rows[-1])
    return table


def has_sum_column(table: Table, counts: list[Column], options: ReadOptions) -> bool:
    """Whether the last of these columns is a total that the user wants left out."""
    return (
        table.form != "array"
        and ends_in_sum(np.array([column.rough_numbers() for column in counts]))
        and should_drop(f"{table.source}, column {counts[-1].name!r} is the sum of the columns before it", options)
    )


def _without(table: Table, totals: Array) -> Table:
    if totals.all():
        raise InputError(f"{table.source} has nothing but totals. Give the rows that they add up.")
    rows = ", ".join(map(str, table.rows[totals][:10])) + (", ..." if totals.sum() > 10 else "")
    return table.take(~totals).noting(f"Left out as totals: {table.source}, row {rows}.")
