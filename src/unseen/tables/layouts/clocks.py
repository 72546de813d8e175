"""Moments and lengths of time in camera records, as whole seconds."""

import datetime
import re
from dataclasses import dataclass

import numpy as np

from unseen.core.wording import quoted
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables.cells import DATE, TIME, spell
from unseen.tables.codes import factorize
from unseen.tables.column import Column
from unseen.tables.options import ReadOptions, option

HOUR = 3600
DAY = 24 * HOUR
_ZONE = re.compile(r":\d\d(?:\.\d+)? ?(?:z|utc|([+-])(\d\d):?(\d\d))$", re.IGNORECASE)
_LENGTH = re.compile(r"(\d{1,4}(?:\.\d+)?) ?(h|hours?|d|days?|w|weeks?)?")
_UNITS = {"h": HOUR, "d": DAY, "w": 7 * DAY}


@dataclass(frozen=True)
class Moments:
    """What each clock showed, NaN where missing, and how far it was ahead of UTC if every cell says so."""

    clock: Array
    ahead: Array | None
    dates_only: bool

    def seconds(self, in_utc: bool) -> Array:
        return self.clock - self.ahead if in_utc and self.ahead is not None else self.clock


def read_moments(column: Column, options: ReadOptions, time_of_day: Column | None = None) -> Moments:
    """Dates with or without times, which may be in a column of their own."""
    clock = np.round(column.numbers(options, DATE) * DAY)
    codes, distinct = factorize(column.cells)
    dates_only = not any(":" in spell(cell) for cell in distinct)
    if dates_only and time_of_day and time_of_day.kind == TIME:
        return Moments(clock + np.round(time_of_day.numbers(options, TIME) * HOUR), None, dates_only=False)
    ahead = np.array([_ahead_of_utc(cell) for cell in distinct], dtype=float)[codes]
    zoned = bool(np.isfinite(ahead[np.isfinite(clock)]).all())
    return Moments(clock, ahead if zoned else None, dates_only and not (clock % DAY > 0).any())


def _ahead_of_utc(cell: object) -> float:
    if isinstance(cell, datetime.datetime) and (offset := cell.utcoffset()) is not None:
        return offset.total_seconds()
    if not (match := _ZONE.search(spell(cell))):
        return np.nan
    sign, hours, minutes = match.groups()
    return int(f"{sign}1") * (int(hours) * HOUR + int(minutes) * 60) if sign else 0


def occasion_length(options: ReadOptions) -> int:
    """One day, unless the user gave another length. A bare number is days."""
    match = _LENGTH.fullmatch((options.occasion or "1d").strip().lower())
    length = round(float(match[1]) * _UNITS[(match[2] or "d")[0]]) if match else 0
    if length < HOUR:
        raise InputError(
            f"The length of an occasion cannot be {quoted(options.occasion or '')}. Give an hour or more, in h, d or "
            f"w, as with {option('occasion', '7d')}."
        )
    return length
