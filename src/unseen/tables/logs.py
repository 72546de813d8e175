"""The animals and the occasions in a log of captures."""

import re
from dataclasses import dataclass

import numpy as np

from unseen.core.wording import listed, quoted
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables.cells import DATE, NUMBER, TEXT, spell
from unseen.tables.column import Column
from unseen.tables.layout import first_repeat, visit_order
from unseen.tables.options import ReadOptions, option
from unseen.tables.table import Table

_MINUTES = 24 * 60
_NO_TAG = re.compile(
    r"(?:[-?–]+|un(?:marked|tagged|banded|ringed|known|read\w*|k)|no(?:ne|[ _-]?(?:tag|id|mark))|escaped?|lost.*|new)$",
    re.IGNORECASE,
)
_ROUNDED = re.compile(r"\d[.,]\d+e\+\d+$", re.IGNORECASE)


@dataclass(frozen=True)
class Occasions:
    # Each row's occasion, counted from 0.
    codes: Array
    count: int
    described: str
    note: str | None = None


def animal_codes(column: Column) -> Array:
    """Tags are compared to the letter, since a slip turns one recapture into two new animals."""
    codes, labels = column.identifiers("animal")
    spellings = np.array([spell(cell) for cell in column.cells], dtype=object)
    column.refuse(
        spellings != labels[codes],
        "differs from an earlier id only in case or spaces. Make them the same, or clearly different.",
    )
    unpadded = np.array([label.lstrip("0") for label in labels], dtype=object)
    if pair := first_repeat(unpadded):
        column.refuse(codes == pair[1], f"differs from {quoted(labels[pair[0]])} only in its zeros. Write ids alike.")
    return codes


def refuse_untagged(column: Column, options: ReadOptions) -> None:
    """Several animals under one word, or one rounded number, would pass for a single one that was caught often."""
    column.refuse(
        column.matches(_NO_TAG) | column.missing(options),
        "does not say which animal this is. Give the animal its id or, if it could not be known again, delete the row.",
    )
    column.refuse(
        column.matches(_ROUNDED), "is an id that a spreadsheet has rounded. Import the ids again, into a text column."
    )


def find_occasions(table: Table, visit: Column, options: ReadOptions) -> Occasions:
    """The occasions in order of time, with those on which only other species were caught."""
    visit = table.with_other_species(visit)
    order, labels, times = visit_order(visit, options, needed=False)
    codes = order[-len(table) :]
    if visit.kind == DATE and (times % 1).any():
        days, described = _days(visit, times, options)
        return Occasions(days[codes], int(days.max()) + 1, described)
    note = f"The log has only occasions {listed(labels)}. Any on which nothing was caught need 0/1 columns to count."
    has_gaps = visit.kind in (NUMBER, TEXT) and (np.diff(times) > 1).any()
    return Occasions(codes, len(labels), visit.name, note if has_gaps else None)


def _days(visit: Column, times: Array, options: ReadOptions) -> tuple[Array, str]:
    """The day of each time, counted from 0, and the words for how they were grouped."""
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
    days = np.unique((minutes - 60 * hour) // _MINUTES, return_inverse=True)[1]
    if not days.any():
        raise InputError(f"{where} has the times of a single day. To divide it, {otherwise}")
    return days, f"{visit.name}, one for each day" + (f" from {hour}:00" if hour else "")
