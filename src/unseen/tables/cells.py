"""What one cell can mean.

`1,234` and `01/02/2024` each have two readings. A cell reports both, and its column chooses.
"""

import datetime
import math
import re
from decimal import Decimal
from numbers import Real

import numpy as np

MISSING, TEXT, NUMBER, DATE, TIME = range(5)
BLANKS = frozenset(["", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "."])
FAILED_FORMULAS = frozenset(
    ["#ref!", "#value!", "#div/0!", "#name?", "#num!", "#null!", "#spill!", "#calc!", "#error!", "#getting_data"]
)

# The kind, the reading with a decimal point or the day first, and the one with a decimal comma or the month first.
Readings = tuple[int, float, float]


def _number_pattern(mark: str, thousands: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{thousands} ']\d{{3}})+"
    return re.compile(rf"[+-]?(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[+-]?\d+)?", re.ASCII)


_NUMBERS = (
    (_number_pattern(".", ","), str.maketrans("", "", ", '")),
    (_number_pattern(",", "."), str.maketrans(",", ".", ". '")),
)
# Nearly every cell is one of these, and skips the slower patterns.
_PLAIN = re.compile(r"-?(?:(?P<grouped>[1-9]\d{0,2}\.\d{3})|\d{1,30}(?:\.\d+)?)", re.ASCII)
_TYPOGRAPHY = str.maketrans("０１２３４５６７８９．，－−–’\u00a0\u202f\u2009", "0123456789.,---'   ")
_CLOCK = r"(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)?"
_TIME = re.compile(_CLOCK)
_DATE = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?[-/. ]+(\d\d?|[a-z]{3,9})(?:st|nd|rd|th)?[-/., ]+(\d{1,4})"
    rf"(?:(?:t|,? ){_CLOCK} ?(?:z|utc|[+-]\d\d:?\d\d)?)?"
)
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH_AND_DAY = re.compile(r"(?:(\d\d?)(?:st|nd|rd|th)?\W*)?([a-z]{3,9})\W*(?:(\d{4})|(\d\d?)(?:st|nd|rd|th)?)?")
# How pandas and Python write a duration.
_DURATION = re.compile(r"(\d{1,6}) days?,? (\d\d?):(\d\d):(\d\d(?:\.\d+)?)")
_EPOCH = datetime.date(1970, 1, 1)


def spell(value: object) -> str:
    """A cell as text, the same whether it came from a text file, a workbook or a data frame."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    if value is None or (isinstance(value, float | np.floating) and math.isnan(value)):
        return ""
    if isinstance(value, float | np.floating):
        return str(value).removesuffix(".0")
    if isinstance(value, datetime.datetime):
        return value.replace(tzinfo=None).isoformat(" ").removesuffix(" 00:00:00")
    return str(value)


def read_cell(value: object) -> Readings:
    """Both readings of a cell, NaN where one is impossible. Dates are days since 1970, and times and
    durations are hours.

    >>> read_cell("1,234")[1:], read_cell("1,5")[1:], read_cell("13/01/1970")[1:]
    ((1234.0, 1.234), (nan, 1.5), (12.0, nan))
    """
    if isinstance(value, str) and (plain := _PLAIN.fullmatch(value)):
        number = float(value)
        return (
            NUMBER,
            number,
            float(value.replace(".", "")) if plain["grouped"] else math.nan if "." in value else number,
        )
    if isinstance(value, datetime.timedelta):
        return NUMBER, value.total_seconds() / 3600, value.total_seconds() / 3600
    if isinstance(value, Real | Decimal) and not isinstance(value, bool) and -1e300 < float(value) < 1e300:
        return NUMBER, float(value), float(value)
    text = spell(value).lower().translate(_TYPOGRAPHY)
    if text in BLANKS:
        return MISSING, math.nan, math.nan
    if len(text) <= 60:
        for kind, read in ((NUMBER, _numbers), (DATE, _days), (TIME, _times), (NUMBER, _durations)):
            first, second = read(text)
            if math.isfinite(first) or math.isfinite(second):
                return kind, first, second
    return TEXT, math.nan, math.nan


def date_from_number(number: float) -> float:
    """The day that a number in a column of dates stands for, as 20240422 or as a spreadsheet's 45404, or NaN."""
    if 30_000 <= number <= 60_000:
        return number - (_EPOCH - datetime.date(1899, 12, 30)).days
    digits = spell(number)
    return _day(digits[:4], digits[4:6], digits[6:]) if 19e6 < number < 21e6 else math.nan


def day_from_month(label: str) -> float:
    """The day for a label with a month's name but not a whole date, as in Jun29, May or May 2024, or else NaN."""
    if not (match := _MONTH_AND_DAY.fullmatch(label.lower())):
        return math.nan
    before, month, year, after = match.groups()
    # A leap year, so that every day exists.
    return _day(year or "2000", month, before or after or "1")


def _durations(text: str) -> list[float]:
    match = _DURATION.fullmatch(text)
    return [24 * int(match[1]) + _hours(match[2], match[3], match[4], None) if match else math.nan] * 2


def _numbers(text: str) -> list[float]:
    scale = 100 if text.endswith("%") else 1
    text = text.removesuffix("%").rstrip()
    return [float(text.translate(tidy)) / scale if form.fullmatch(text) else math.nan for form, tidy in _NUMBERS]


def _times(text: str) -> list[float]:
    match = _TIME.fullmatch(text)
    return [_hours(*match.groups()) if match else math.nan] * 2


def _hours(hour: str, minute: str, second: str | None, half: str | None) -> float:
    whole = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    return whole + int(minute) / 60 + float(second or 0) / 3600


def _days(text: str) -> list[float]:
    # Cameras write 2024:05:13 21:40:00.
    text = re.sub(r"^(\d{4}):(\d\d):", r"\1-\2-", text)
    if not (match := _DATE.fullmatch(text)):
        return [math.nan] * 2
    first, second, third, *clock = match.groups()
    if first.isdigit() and len(first) == 4:
        orders = [(first, second, third)] * 2
    elif first.isalpha():
        orders = [(third, first, second)] * 2
    elif second.isalpha():
        orders = [(third, second, first)] * 2
    else:
        orders = [(third, second, first), (third, first, second)]
    return [_day(*order) + (_hours(*clock) / 24 if clock[0] else 0) for order in orders]


def _day(year: str, month: str, day: str) -> float:
    if len(year) not in (2, 4):
        return math.nan
    # Two-digit years turn over where POSIX has them do so.
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000
    named = [number for number, name in enumerate(_MONTHS, 1) if name.startswith(month)]
    try:
        return float((datetime.date(century + int(year), named[0] if named else int(month), int(day)) - _EPOCH).days)
    except ValueError:
        return math.nan
