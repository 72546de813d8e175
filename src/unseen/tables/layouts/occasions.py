"""What the names of capture occasions say about their order and their times."""

import re
from dataclasses import dataclass

import numpy as np

from unseen.numerics.arrays import Array
from unseen.tables.cells import DATE, day_from_month
from unseen.tables.column import Column
from unseen.tables.guards.populations import SEASON_DAYS
from unseen.tables.names import LIST_WORDS, YEAR, is_year, numbered, plain
from unseen.tables.options import ReadOptions


@dataclass(frozen=True)
class Occasions:
    """The fields of a `Sheet` on its occasions, and whether they are too far apart for a closed population."""

    names: tuple[str, ...]
    ordered: bool = True
    times: tuple[float, ...] | None = None
    yearly: bool = False
    span_years: bool = False
    dated: bool = False


def unnamed(count: int) -> Occasions:
    """Occasions that are known only by their place in a history."""
    return Occasions(tuple(str(number + 1) for number in range(count)))


def timed(names: list[str], times: Array, dated: bool) -> Occasions:
    """Occasions in order, with days or numbers. Numbers that only count 1, 2, 3 are no times."""
    yearly = not dated and all(map(is_year, times))
    telling = dated or yearly or (np.diff(times) != 1).any()
    span_years = len(times) > 1 and (yearly or (dated and bool(np.ptp(times) >= SEASON_DAYS)))
    return Occasions(tuple(names), True, tuple(times.tolist()) if telling else None, yearly, span_years, dated)


def of_columns(columns: list[Column], options: ReadOptions) -> tuple[list[Column], Occasions]:
    """The columns, in the order of time if their names give one, and their occasions."""
    names = [column.name for column in columns]
    header = Column("header", np.array(names, dtype=object), np.ones(len(names), dtype=int), columns[0].source)
    parts = [part for name in names if (part := numbered(name))]
    stems = {plain(stem) for stem, _ in parts}
    if dated := bool((header.kinds == DATE).all()):
        times = header.numbers(options, DATE)
    elif np.isfinite([day_from_month(name) for name in names]).all():
        return columns, Occasions(tuple(names))
    elif len(parts) == len(names) and len(stems) == 1 and stems.isdisjoint(LIST_WORDS):
        times = np.array([number for _, number in parts], dtype=float)
    else:
        # In a robust design, names such as 2001_1, 2001_2, 2002_1 differ only in their numbers.
        years = {match[0] for name in names if (match := YEAR.search(name))}
        alike = len({re.sub(r"\d+", "", name) for name in names}) == 1
        return columns, Occasions(tuple(names), ordered=False, span_years=alike and len(years) > 1)
    # Whoever lists the columns gives their order, as for y98,y99,y00.
    if options.count and "," in options.count and (np.diff(times) <= 0).any():
        return columns, Occasions(tuple(names))
    order = np.argsort(times, kind="stable")
    return [columns[at] for at in order], timed([names[at] for at in order], times[order], dated)
