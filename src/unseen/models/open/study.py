"""Capture histories, and when their occasions were."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from unseen.core.notes import Note, NoteKind
from unseen.core.wording import figure, listed, plural, quoted
from unseen.errors import InputError
from unseen.formulas.variables import is_missing
from unseen.numerics.arrays import Array
from unseen.regression.years import YEAR
from unseen.tables import ReadOptions, Sheet, Table, read_open_histories
from unseen.tables.files.sources import read_second_table
from unseen.tables.names import is_year, same_name

OCCASION, TIME = "occasion", "time"
FEWEST_OCCASIONS, MOST_OCCASIONS = 3, 100

_DAYS_A_YEAR = 365.25
_SURE_CATCH = 10  # where this many are usually caught, a catch of none means that nobody tried


@dataclass(frozen=True, eq=False)
class Timetable:
    numbers: Array
    """Their places in the file, from 1."""
    times: Array
    unit: str
    """Of the times: "year", "day", or "" if it is not known."""
    covariates: Table | None
    """A row for each occasion in the file."""
    reading: ReadOptions

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, kept: Array) -> "Timetable":
        return replace(self, numbers=self.numbers[kept], times=self.times[kept])

    @property
    def noun(self) -> str:
        return YEAR if self.unit == YEAR else OCCASION

    @cached_property
    def labels(self) -> list[str]:
        return [f"{each:.0f}" for each in (self.times if self.unit == YEAR else self.numbers)]

    @cached_property
    def usual_interval(self) -> float:
        return float(np.quantile(np.diff(self.times), 0.5, method="lower"))

    @cached_property
    def elapsed(self) -> Array:
        """Since the first occasion. It counts usual intervals, so that no prior depends on the unit of time."""
        return np.asarray((self.times - self.times[0]) / self.usual_interval)

    @property
    def intervals(self) -> Array:
        return np.diff(self.elapsed)

    @property
    def per_interval(self) -> str:
        """As in "survival is 60% a year"."""
        if not self.unit and np.allclose(self.intervals, 1):
            return "an occasion"
        unit = self.unit or "time unit"
        return f"a {unit}" if self.usual_interval == 1 else f"per {figure(self.usual_interval)} {unit}s"

    @property
    def years(self) -> Array | None:
        """The times in years, if the study is known to last one or more."""
        if self.unit == "day" and np.ptp(self.times) >= _DAYS_A_YEAR:
            return 1970 + self.times / _DAYS_A_YEAR
        return self.times if self.unit == YEAR else None

    @property
    def dates(self) -> list[str] | None:
        return [str(np.datetime64(int(day), "D")) for day in self.times] if self.unit == "day" else None

    def covariate(self, name: str, count: int) -> Array:
        """Its value on each of the first `count` occasions."""
        own = {OCCASION: self.numbers * 1.0, TIME: self.elapsed}
        own |= {} if self.years is None else {YEAR: self.years}
        theirs = self.covariates.names if self.covariates else ()
        if matches := same_name(name, own):
            return np.asarray(own[matches[0]][:count])
        if not self.covariates or not same_name(name, theirs):
            raise InputError(
                f"There is no covariate {quoted(name)}. The choices are {listed(dict.fromkeys([*own, *theirs]))}. "
                "Others go in a file with a row for each occasion (`--covariates FILE`). For a trait of the animals, "
                "such as sex, fit each group apart with `--by COLUMN`."
            )
        values = self.covariates.column(name).covariate(self.reading)[self.numbers[:count] - 1]
        if (gaps := is_missing(values)).any():
            raise InputError(
                f"{self.covariates.source}: {quoted(name)} is missing for {self.place(int(gaps.argmax()))}. Fill it in."
            )
        return np.asarray(values)

    def place(self, row: int, name: str = "") -> str:
        return f"{self.noun} {self.labels[row]}"


@dataclass(frozen=True, eq=False)
class Study:
    """Each different history has a row."""

    seen: Array
    lost: Array
    """Whether its animals were not released after their last capture."""
    numbers: Array
    occasions: Timetable
    description: str
    notes: tuple[Note, ...]

    @cached_property
    def first(self) -> Array:
        return np.asarray(self.seen.argmax(axis=1))

    @cached_property
    def last(self) -> Array:
        return np.asarray(len(self.occasions) - 1 - self.seen[:, ::-1].argmax(axis=1))

    @cached_property
    def catches(self) -> Array:
        return np.asarray(self.numbers @ self.seen)

    @cached_property
    def new(self) -> Array:
        """How many were caught for the first time on each occasion."""
        return self._tally(self.first, self.numbers)

    @cached_property
    def ending(self) -> Array:
        """How many were caught for the last time."""
        return self._tally(self.last, self.numbers)

    @cached_property
    def losses(self) -> Array:
        return self._tally(self.last, self.numbers * self.lost)

    @cached_property
    def known_alive(self) -> Array:
        """Those caught on each occasion, or both before and after it."""
        return np.asarray(self.new.cumsum() - self.ending.cumsum() + self.ending)

    def _tally(self, occasions: Array, numbers: Array) -> Array:
        return np.bincount(occasions, numbers, len(self.occasions)).astype(np.int64)


def read_study(table: Table, reading: ReadOptions, times: Sequence[float] | None) -> Study:
    own_file = replace(reading, covariates=None, covariate_sheet=None)
    sheet = read_open_histories(table, own_file)
    lost = sheet.arguments.get("lost", {})
    tally = {(history, True): number for history, number in lost.items()}
    tally |= {
        (history, False): number - lost.get(history, 0) for history, number in sheet.arguments["histories"].items()
    }
    histories, fates, numbers = zip(*((*key, number) for key, number in sorted(tally.items()) if number), strict=True)
    seen = np.array([list(history) for history in histories]) == "1"
    occasions = _occasions(sheet, seen.shape[1], reading, times)

    catches, notes = np.array(numbers) @ seen, tuple(Note(NoteKind.READING, note) for note in sheet.notes)
    if not sheet.ordered and times is None:
        text = f"The occasions are taken to follow each other, evenly spaced, in this order: {listed(sheet.occasions)}."
        notes += (Note(NoteKind.READING, text),)
    if not (surveyed := catches > 0).all() and np.median(catches[surveyed]) >= _SURE_CATCH:
        idle = ", ".join(np.array(occasions.labels)[~surveyed])
        text = f"Nothing was caught in {occasions.noun} {idle}, which is taken to mean that there was no survey."
        seen, occasions, notes = seen[:, surveyed], occasions.take(surveyed), (*notes, Note(NoteKind.READING, text))
    study = Study(seen, np.array(fates), np.array(numbers), occasions, sheet.description, notes)
    _refuse_unanswerable(study, table.source)
    return study


def _occasions(sheet: Sheet, count: int, reading: ReadOptions, given: Sequence[float] | None) -> Timetable:
    numbers = np.arange(1, count + 1)
    if given is None:
        times, unit = (
            np.array(sheet.times or numbers, dtype=float),
            YEAR if sheet.yearly else "day" if sheet.dated else "",
        )
    elif len(given) == count:
        times, unit = np.array(given), YEAR if all(map(is_year, given)) else ""
    else:
        raise InputError(
            f"`times` has {plural(len(given), 'value')}, but there are {count} occasions. Give one for each."
        )
    occasions = Timetable(numbers, times, unit, None, reading)
    return occasions if reading.covariates is None else replace(occasions, covariates=_covariates(occasions, reading))


def _covariates(occasions: Timetable, reading: ReadOptions) -> Table:
    """The second file's rows, matched to the occasions by a column of years or of their numbers, or else in order."""
    table = read_second_table(reading.covariates, reading, reading.covariate_sheet)
    keys = {YEAR: occasions.times} if occasions.unit == YEAR else {}
    for name, wanted in (keys | {OCCASION: occasions.numbers}).items():
        if same_name(name, table.names):
            matches = table.column(name).numbers(reading) == wanted[:, None]
            for value, rows in zip(wanted, matches.sum(axis=1), strict=True):
                if rows != 1:
                    raise InputError(f"{table.source} has {plural(rows, 'row')} for {name} {value:g}. Give it one.")
            return table.take(matches.argmax(axis=1))
    if len(table) != len(occasions):
        raise InputError(
            f"{table.source} has {plural(len(table), 'row')}, but there are {len(occasions)} occasions. Give a row for "
            f"each, in order, or add a column called {occasions.noun!r}."
        )
    return table


def _refuse_unanswerable(study: Study, source: str) -> None:
    if (count := len(study.occasions)) < FEWEST_OCCASIONS:
        raise InputError(
            f"{source} has {plural(count, 'occasion')} with captures. It takes {FEWEST_OCCASIONS} to tell an animal "
            "that was missed from one that has gone. If none came or went between them, use `unseen histories`."
        )
    if count > MOST_OCCASIONS:
        raise InputError(
            f"{source} has {count:,} occasions; the limit is {MOST_OCCASIONS}. Pool them, as by month or year."
        )
    if (study.first == study.last).all():
        raise InputError(
            f"{source} has no animal that was caught twice, so nothing shows how many were missed. Check that each "
            "animal keeps its name from one occasion to the next."
        )
