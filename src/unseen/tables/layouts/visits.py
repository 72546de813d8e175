"""The visits, passes or occasions that a column names, in the order of time."""

from dataclasses import dataclass, replace

import numpy as np

from unseen.core.wording import listed, quoted
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables.cells import DATE, NUMBER, TEXT, day_from_month, spell
from unseen.tables.codes import first_positions
from unseen.tables.column import Column
from unseen.tables.guards.doubt import Doubt
from unseen.tables.guards.headings import HAS_DIGIT
from unseen.tables.names import DAY_NAMES, HEADING_ADVICE, numbered, plain
from unseen.tables.options import ReadOptions, option
from unseen.tables.table import Table

_YEAR_DAYS = 366
_MINUTES = 24 * 60


@dataclass(frozen=True)
class Visits:
    """Each row's visit, counted from 0, with each visit's label and its number or, if `dated`, its day."""

    order: Array
    labels: list[str]
    times: Array
    dated: bool = False


def visit_labels(column: Column) -> tuple[Array, Array]:
    """The categories of a column of visits. Words among its numbers or dates are headings or summaries."""
    categories = column.identifiers("visit")
    if (words := column.kinds == TEXT).any() and not words.all():
        column.refuse(
            words & ((column.kind != TEXT) | ~column.matches(HAS_DIGIT)),
            "is not a number or date like the other visits. Correct it, or leave out a summary with `skip_rows`. "
            f"{HEADING_ADVICE}",
        )
    return categories


def find_visits(column: Column, options: ReadOptions, needs_order: bool = False) -> Visits:
    """Labels that show no order keep that of the file, unless the order matters."""
    codes, labels = visit_labels(column)
    dated = column.kind == DATE
    if column.kind != TEXT:
        column.refuse(column.kinds != column.kind, "is not written like the other visits. Correct it.")
        # A visit's number is a label, which the `missing` option does not touch.
        each_once = replace(column.take(first_positions(codes)), shared_clues=column.clues)
        times = each_once.numbers(replace(options, missing=()), column.kind)
        labels = np.array([spell(time) for time in times], dtype=object) if column.kind == NUMBER else labels
    elif np.isfinite(days := np.array([day_from_month(label) for label in labels])).all():
        times, dated = _across_new_year(days), True
    elif all(parts := [numbered(label) for label in labels]) and len({plain(each[0]) for each in parts if each}) == 1:
        times = np.array([each[1] for each in parts if each], dtype=float)
    elif needs_order and list(labels) != sorted(labels) and options.named("visit") is None:
        raise Doubt(
            f"{column.place(0)}: the order of {listed(labels)} is not clear.",
            {"they came in that order": option("visit", column.name)},
        )
    else:
        times = np.arange(1.0, len(labels) + 1)
    times, first, rank = np.unique(times, return_index=True, return_inverse=True)
    return Visits(rank[codes], list(labels[first]), times, dated)


def _across_new_year(days: Array) -> Array:
    """With no year given, the season starts after the longest lull, so that Dec30 comes before Jan2."""
    if days.max() > day_from_month("dec31") or days.min() < day_from_month("jan1"):
        return days
    in_order = np.sort(days)
    lulls = np.diff(in_order, prepend=in_order[-1] - _YEAR_DAYS)
    start = days[0] if lulls.max() < _YEAR_DAYS / 4 else in_order[lulls.argmax()]
    return np.where(days < start, days + _YEAR_DAYS, days)


def check_passes(source: str, numbers: Array) -> None:
    """Every pass removes animals, so none can be left out."""
    if len(gaps := np.flatnonzero(np.diff(numbers) != 1)) or 1 < numbers[0] < 10:
        skipped = numbers[gaps[0]] + 1 if len(gaps) else 1
        raise InputError(
            f"{source} has no pass {skipped:g}. Give every pass, with 0 if it caught nothing, numbered 1, 2, 3."
        )


def days_of(visit: Column, times: Array, options: ReadOptions) -> tuple[Array, str]:
    """The day of each time, and the words for how they were grouped."""
    where = f"{visit.source}, column {quoted(visit.name)}"
    otherwise = "number the occasions in a column 'occasion'."
    minutes = np.floor(times * _MINUTES + 1e-3)
    clock = np.unique(minutes % _MINUTES)
    # Calendar days are the occasions only if the longest lull in the catching is the one around midnight.
    if options.day_starts is None and np.diff(clock).max(initial=0) >= clock[0] + _MINUTES - clock[-1]:
        raise InputError(
            f"{where} has times on both sides of midnight, so an occasion could be a night or a day. For nights, give "
            f"{option('day_starts', 12)}; for days, `--day-starts=0`; or {otherwise}"
        )
    hour = options.day_starts or 0
    days = (minutes - 60 * hour) // _MINUTES
    if not np.ptp(days):
        raise InputError(f"{where} has the times of a single day. To divide it, {otherwise}")
    return days, f"{visit.name}, one for each day" + (f" from {hour}:00" if hour else "")


def by_day(table: Table, visit: Column, options: ReadOptions) -> Table:
    """Where each animal has its own time, the table with only the day in the column of visits."""
    if visit.kind != DATE or not (visit.rough_days() % 1 > 0).any():
        return table
    visits = find_visits(visit, options)
    days = days_of(visit, visits.times, options)[0].astype("datetime64[D]").astype(str).astype(object)
    return replace(table.swapping(visit, visit.holding(days[visits.order])), occasions=())


def gives_days(visit: Column) -> bool:
    """Whether a column of visits holds days, which differ from site to site, and not visits' numbers."""
    return visit.kind == DATE or plain(visit.name) in DAY_NAMES
