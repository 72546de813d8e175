"""A column of cells, read as numbers, dates or text only when asked.

Each distinct cell is read once, so a million rows cost little more than their different values.
"""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from unseen.numerics.arrays import Array
from unseen.tables import limits
from unseen.tables.cells import (
    DATE,
    FAILED_FORMULAS,
    MISSING,
    NUMBER,
    TEXT,
    TIME,
    date_from_number,
    read_cell,
    spell,
)
from unseen.tables.names import Holds, fold, is_effort, same_name, stem_of
from unseen.tables.options import ReadOptions, option, repeated_option
from unseen.tables.text_column import TextColumn

_KINDS = {NUMBER: "number", DATE: "date", TIME: "time"}
_CONVENTIONS = {NUMBER: (".", ","), DATE: ("day-first", "month-first")}
MARKS = dict.fromkeys(["yes", "y", "true", "t", "x", "present"], 1) | dict.fromkeys(
    ["no", "n", "false", "f", "absent"], 0
)
# These too, in a column that is known to record presence. Elsewhere they are as likely to be a trait.
PRESENCES = MARKS | {"p": 1, "a": 0, "detected": 1, "not detected": 0, "positive": 1, "negative": 0}
NO_COUNT = "is not a number. Fill it in, with 0 if there were none."
_SAMPLE = 1024
_LEAST_DATE = 10_000  # written as a number
# More different words than this in a column of numbers are not all codes for a missing value.
_MOST_MISSING_WORDS = 4
# A column of ticks is still one with some slips in it, which are then reported.
_LEAST_SHARE_OF_FLAGS = 0.7
_MISSING_CODES = (-999, -9999, -99999, -999.9, -999.99)
_SHORT_CODES = (-99, -99.9, -99.99)  # unless other values come near, as longitudes do


@dataclass(frozen=True, eq=False)
class Column(TextColumn):
    """A column whose cells can also be read as numbers, dates or times."""

    # Semicolons between cells come from countries where 1.234 is over a thousand.
    semicolons: bool = False
    # What the whole column, or the whole series of columns, shows about how it is written.
    shared_clues: frozenset[str] | None = None
    # A data frame declared these to be categories, even if they are written as numbers.
    declared_text: bool = False

    def holding(self, cells: Array, name: str | None = None) -> "Column":
        """A column of other cells for the same rows."""
        return Column(name or self.name, cells, self.rows, self.source)

    def _refuse_unless_missing(self, wrong: Array, problem: str, options: ReadOptions, otherwise: str = "") -> None:
        if wrong.any():
            # "about 7" and "12+" say something, and to call them missing would throw that away.
            if self.kinds[wrong.argmax()] == TEXT and re.search(r"(?<![#/])\d", self.cell(int(wrong.argmax()))):
                self.refuse(wrong, f"{problem}. Correct it.{otherwise}")
            words = dict.fromkeys(spell(cell)[:60] for cell in self.cells[wrong][:_SAMPLE])
            remedy = repeated_option("missing", [*list(words)[:_MOST_MISSING_WORDS], *options.missing])
            self.refuse(wrong, f"{problem}. Correct it or, if it means missing, give {remedy}.{otherwise}")

    def _refuse_failed_formulas(self, options: ReadOptions) -> None:
        if (failed := self.among(FAILED_FORMULAS)).any():
            self._refuse_unless_missing(failed & ~self.missing(options), "is a formula that failed", options)

    @cached_property
    def _typed(self) -> Array | None:
        """Cells that came as numbers, as a data frame's do, need no reading, unless they may be dates."""
        if self.cells.dtype.kind not in "iuf":
            return None
        numbers = self.cells.astype(float)
        numbers.flags.writeable = False
        largest = np.fmax.reduce(abs(numbers), initial=0)
        return numbers if largest < (_LEAST_DATE if "date" in self.name.lower() else np.inf) else None

    @cached_property
    def _readings(self) -> Array:
        """The kind and both readings of each distinct cell."""
        distinct = self._coded[1]
        if distinct.dtype.kind in "iuf":
            kinds = np.select([np.isnan(distinct), np.isinf(distinct)], [MISSING, TEXT], NUMBER)
            readings = np.array([kinds, distinct, distinct], dtype=float)
        else:
            readings = np.array([read_cell(value) for value in distinct], dtype=float).reshape(-1, 3).T
        if "date" in self.name.lower():
            large = (readings[0] == NUMBER) & (readings[1] == readings[2]) & (readings[1] >= _LEAST_DATE)
            for position in np.flatnonzero(large):
                if np.isfinite(day := date_from_number(readings[1, position])):
                    readings[:, position] = DATE, day, day
        return readings

    @cached_property
    def clues(self) -> frozenset[str]:
        """The kind of most cells, and the conventions that some cell can only be read by."""
        if self.shared_clues is not None:
            return self.shared_clues
        if self._typed is not None:
            return frozenset([] if np.isnan(self._typed).all() else [_KINDS[NUMBER]])
        codes, distinct = self._coded
        kinds, first, second = self._readings
        tally = np.bincount(kinds.astype(int), np.bincount(codes, minlength=len(kinds)), minlength=5)
        found = {name for kind, name in _KINDS.items() if 0 < 2 * tally[kind] >= len(codes) - tally[MISSING]}
        for kind, conventions in _CONVENTIONS.items():
            for convention, other in zip(conventions, (second, first), strict=True):
                if np.isnan(other[kinds == kind]).any():
                    found.add(convention)
        # Beside 950, the cell 1.234 may well be over a thousand.
        hundreds = distinct[(kinds == NUMBER) & (first == second) & (abs(first) >= 100) & (abs(first) < 1000)]
        if self.semicolons or any(isinstance(cell, str) for cell in hundreds):
            found.add("thousands")
        return frozenset(found)

    @cached_property
    def kind(self) -> int:
        return next((kind for kind, name in _KINDS.items() if name in self.clues), TEXT)

    @property
    def kinds(self) -> Array:
        """The kind of each cell."""
        if self._typed is not None:
            return np.where(np.isnan(self._typed), MISSING, NUMBER)
        return np.asarray(self._readings[0][self._coded[0]])

    def missing(self, options: ReadOptions) -> Array:
        if self._typed is not None and not options.missing:
            return np.asarray(np.isnan(self._typed))
        distinct = self._coded[1]
        kinds, first, second = self._readings
        absent = kinds == MISSING
        for word in options.missing:
            kind, *numbers = read_cell(word)
            if kind == NUMBER:
                absent |= (kinds == NUMBER) & (np.where(np.isnan(first), second, first) == np.nanmax(numbers))
            absent |= np.array([fold(spell(value)) == fold(word) for value in distinct], dtype=bool)
        return self._spread(absent)

    def rough_numbers(self) -> Array:
        """Whatever reads as a number, else NaN: for recognising a layout, never for an answer."""
        if self._typed is not None:
            return self._typed
        kinds, first, second = self._readings
        numbers: Array = np.where(kinds == NUMBER, np.fmax(first, second), np.nan)[self._coded[0]]
        return numbers

    def rough_amounts(self) -> Array:
        """The same, with times such as 1:30 as hours if the column is plainly an effort."""
        if self.kind == TIME and is_effort(stem_of(self.name)):
            return np.asarray(np.where(self._readings[0] == TIME, self._readings[1], np.nan)[self._coded[0]])
        return self.rough_numbers()

    def suits(self, holds: Holds) -> bool:
        """Whether most of the filled cells are what a role holds. The others are then reported as slips."""
        if holds in (Holds.ANYTHING, Holds.CATEGORIES):
            return True
        # Ids are many and slow to read, and a sample shows whether they are measurements.
        sample = self.take(np.arange(_SAMPLE)) if holds is Holds.LABELS and len(self.cells) > _SAMPLE else self
        filled = sample.kinds != MISSING
        numbers = sample.rough_numbers()[filled]
        if holds is Holds.LABELS:
            return bool(2 * (numbers % 1 > 0).sum() <= len(numbers))
        fitting = {Holds.NUMBERS: np.isfinite(numbers), Holds.COUNTS: numbers % 1 == 0}[holds]
        return bool(2 * fitting.sum() >= len(numbers))

    @property
    def numbers_rows(self) -> bool:
        """Whether the cells run 1, 2, 3, 4 or the like, for longer than counts do by chance."""
        return len(self.cells) > 3 and bool((np.diff(self.rough_numbers()) == 1).all())

    @property
    def marks(self) -> Array:
        """Which cells are words such as yes and no."""
        return self.among(frozenset(MARKS))

    @property
    def ticked(self) -> Array:
        """Which cells say 1, yes or the like."""
        return np.asarray(self.among(frozenset(filter(MARKS.get, MARKS))) | (self.rough_numbers() == 1))

    @cached_property
    def is_flags(self) -> bool:
        """Whether most filled cells say seen or not seen."""
        flags = self.marks | np.isin(self.rough_numbers(), (0, 1))
        return bool(flags.sum() > _LEAST_SHARE_OF_FLAGS * (~self.among(frozenset([""]))).sum())

    def rough_days(self) -> Array:
        """Two rows: the dates read day first and month first, NaN where that is impossible."""
        return np.where(self._readings[0] == DATE, self._readings[1:], np.nan)[:, self._coded[0]]

    def numbers(self, options: ReadOptions, kind: int = NUMBER, otherwise: str = "", whole: bool = False) -> Array:
        """The cells as numbers of one kind, NaN where missing. Among `whole` numbers, 1.000 may be a thousand."""
        if self._typed is not None and kind == NUMBER:
            return np.where(self.missing(options), np.nan, self._typed)
        kinds, first, second = self._readings
        present = ~self.missing(options)
        self._refuse_unless_missing(
            self._spread(kinds != kind) & present, f"is not a {_KINDS[kind]}", options, otherwise
        )
        values = np.where(np.isnan(first), second, first)
        if kind in _CONVENTIONS:
            values = self._choose(options, kind, values, present, whole)
        return np.asarray(np.where(present, values[self._coded[0]], np.nan))

    def _choose(self, options: ReadOptions, kind: int, values: Array, present: Array, whole: bool) -> Array:
        """Settle the cells that have two readings, by the user's word or else by the rest of the column."""
        distinct = self._coded[1]
        _, first, second = self._readings
        name, given = ("decimal", options.decimal) if kind == NUMBER else ("dates", options.dates)
        conventions = _CONVENTIONS[kind]
        if given:
            values = self._readings[1 + conventions.index(given)]
            self.refuse(self._spread(np.isnan(values)) & present, f"does not agree with {option(name, given)}.")
            return np.asarray(values)
        doubtful = (first < second) | (first > second)
        shown = [convention for convention in conventions if convention in self.clues]
        if len(shown) == 1:
            return np.where(doubtful, (first, second)[conventions.index(shown[0])], values)
        if kind == NUMBER and not shown and not whole and "thousands" not in self.clues:
            doubtful[doubtful] = ["," in cell for cell in distinct[doubtful]]
        what = "which mark is the decimal one" if kind == NUMBER else "whether the day or the month comes first"
        self.refuse(
            self._spread(doubtful) & present,
            f"can be read in two ways. Say {what} with {option(name, conventions[0])} or `--{name}={conventions[1]}`.",
        )
        return values

    def counts(self, options: ReadOptions, marks: bool = False) -> Array:
        """Whole numbers from 0 up, NaN where missing. With `marks`, yes and no stand for 1 and 0."""
        if marks:
            codes, distinct = self._coded
            cells = [PRESENCES.get(fold(spell(cell)), cell) for cell in distinct]
            return replace(self, cells=np.array(cells, dtype=object)[codes]).counts(options)
        values = self.numbers(options, whole=True)
        self._refuse_unless_missing(values < 0, "is negative", options)
        self.refuse(
            np.floor(values) < values,
            "is not a whole number. Counts and catches are whole animals, and not weights, rates or thousands.",
        )
        self.refuse(values > limits.COUNT, f"is too large: the limit is {limits.COUNT:,}.")
        return values

    def complete_counts(self, options: ReadOptions, problem: str = NO_COUNT) -> Array:
        """The counts, as integers, of a column in which none may be missing."""
        values = self.counts(options)
        self.refuse(np.isnan(values), problem)
        return values.astype(np.int64)

    def percentages(self) -> Array:
        """Which cells are written with a % sign."""
        written = self._coded[1].tolist() if self.cells.dtype == object else []
        return self._spread(np.array([isinstance(cell, str) and "%" in cell for cell in written], dtype=bool))

    def _refuse_missing_codes(self, options: ReadOptions) -> None:
        numbers = self.rough_numbers()
        if (low := numbers < -50).any():
            coded, short = np.isin(numbers, _MISSING_CODES), np.isin(numbers, _SHORT_CODES)
            coded |= short & ~(low & ~coded & ~short).any()
            self._refuse_unless_missing(
                coded & ~self.missing(options), "looks like a code for a missing value", options
            )

    def covariate(self, options: ReadOptions, as_text: bool = False) -> Array:
        """Numbers with NaN for missing or, if most cells are not numbers, dates or times, text with None."""
        self._refuse_missing_codes(options)
        if as_text or self.declared_text or self.kind == TEXT or same_name(self.name, options.text):
            self._refuse_failed_formulas(options)
            merged, labels = self.categories
            return np.where(self.missing(options), np.array(None), labels[merged])
        if self._typed is not None and self.kind == NUMBER:
            return self.numbers(options)
        values = self.numbers(options, self.kind, f" If the column holds categories, give {option('text', self.name)}.")
        if (percent := self.percentages()).any():
            self.refuse(~percent & (abs(values) > 0), "has no % sign, but other cells do. Write them all alike.")
        return values


def alike(columns: list[Column]) -> list[Column]:
    """Columns of one series, each read by the clues of all: date.1 may not show its order where date.2 does."""
    clues = frozenset().union(*(column.clues for column in columns))
    return [column if column.clues == clues else replace(column, shared_clues=clues) for column in columns]
