"""Rows and columns of totals and other summaries, which would count every animal twice."""

import re
from collections.abc import Callable

import numpy as np

from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables.cells import DATE, MISSING, read_cell
from unseen.tables.column import Column
from unseen.tables.names import numbered
from unseen.tables.options import ReadOptions, option
from unseen.tables.table import Table, ends_in_sum

_WORDS = (
    "total,totals,grand total,subtotal,sub-total,sub total,sum,summe,gesamt,overall,mean,average,avg,median,"
    "all,all sites,all plots,all reaches,all species,all groups,all years,"
    "maximum,minimum,variance,stdev,st dev,std dev,standard deviation,standard error"
)
_LABELS = frozenset(word + colon for word in _WORDS.split(",") for colon in ("", ":"))
_SUBTOTAL = re.compile(r"(?:.*\s)?(?:sub-?)?totals?\b", re.IGNORECASE)
# N may be the north plot and Max a dog, so these count only at the foot, after a total or where the numbers agree.
_STATISTICS: dict[str, Callable[[Array], float]] = {
    "max": np.max,
    "min": np.min,
    "n": len,
    "count": len,
    **dict.fromkeys(["sd", "std"], lambda values: float(np.std(values, ddof=1))),
}
_SHORT_LABELS = frozenset([*_STATISTICS, "se", "sem", "cv", "var", "range", "mode"])


def should_drop(what: str, options: ReadOptions) -> bool:
    if options.totals is None:
        raise InputError(
            f"{what}, so it looks like a total or summary. Leave it out with {option('totals', 'drop')}, "
            "or use `--totals=keep` if it is data."
        )
    return options.totals == "drop"


def without_footer(table: Table, options: ReadOptions) -> Table:
    """Deal with the totals at the foot of a file, before they could be split off as a group of their own."""
    for column in table.columns:
        if _label(column, -1) in _LABELS | _SHORT_LABELS or _SUBTOTAL.match(column.cell(-1)):
            return without_labelled_totals(table, column, options)
        if read_cell(column.cells[-1])[0] != MISSING:
            break
    return table


def without_labelled_totals(table: Table, labels: Column, options: ReadOptions) -> Table:
    found = labels.among(_LABELS)
    if labels.mentions("total"):
        found |= labels.matches(_SUBTOTAL)
    found[_footer_start(table, labels) :] = True
    first = int(found.argmax())
    if found.any() and should_drop(f"{labels.place(first)} says {labels.cell(first)!r}", options):
        return _without(table, found)
    return table


def _label(labels: Column, row: int) -> str:
    return re.sub(r"[.:]", "", labels.cell(row).lower())


def _footer_start(table: Table, labels: Column) -> int:
    """Where the summary rows at the foot begin. Each statistic comes once, which bounds the search."""
    foot: dict[str, int] = {}
    for row in reversed(range(1, len(table))):
        if (label := _label(labels, row)) in foot or label not in _LABELS | _SHORT_LABELS:
            break
        foot[label] = row
    if "n" in foot and labels.among(frozenset(["y"])).any():
        return len(table)  # Beside y, n is no.
    sure = (row for label, row in foot.items() if label in _LABELS or _sums_up(table, label, row, min(foot.values())))
    return min(sure, default=len(table))


def _sums_up(table: Table, label: str, row: int, end: int) -> bool:
    """Whether each number in a row is, when rounded, the labelled statistic of the rows before `end`."""
    columns = [column.rough_numbers() for column in table.columns] if label in _STATISTICS else []
    pairs = [(values[row], values[:end][~np.isnan(values[:end])]) for values in columns if not np.isnan(values[row])]
    return bool(pairs) and all(len(body) > 1 and abs(_STATISTICS[label](body) - given) <= 0.5 for given, body in pairs)


def without_sum_row(table: Table, counts: list[Column], options: ReadOptions) -> Table:
    if (
        table.form != "array"
        and not table.gathered
        and len(table) > 2
        and ends_in_sum(np.column_stack([column.rough_numbers() for column in counts]))
        and not any(map(_ends_in_next_visit, table.candidates("visit", options)))
        and should_drop(f"{table.source}, row {table.rows[-1]} is the sum of the rows above", options)
    ):
        return _without(table, table.rows == table.rows[-1])
    return table


def _ends_in_next_visit(visit: Column) -> bool:
    """A row that has its own date, or is pass 3 after pass 2, is no total."""
    if visit.kinds[-1] == DATE:
        return visit.cell(-1) != visit.cell(-2)
    before, last = numbered(visit.cell(-2)), numbered(visit.cell(-1))
    return before is not None and last == (before[0], before[1] + 1)


def _without(table: Table, totals: Array) -> Table:
    if totals.all():
        raise InputError(f"{table.source} has nothing but totals. Give the rows that they add up.")
    rows = ", ".join(map(str, table.rows[totals][:10])) + (", ..." if totals.sum() > 10 else "")
    return table.take(~totals).noting(f"Left out as totals: {table.source}, row {rows}.")
