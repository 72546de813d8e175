"""A column of cells, read as numbers, dates or text only when asked.

Each distinct cell is read once, so a million rows cost little more than their different values.
"""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NoReturn

import numpy as np

from unseen.core.wording import quoted
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables import limits
from unseen.tables.cells import BLANKS, DATE, MISSING, NUMBER, PACKED, TEXT, TIME, date_from_number, read_cell, spell
from unseen.tables.names import fold
from unseen.tables.options import ReadOptions, option

_KINDS = {NUMBER: "number", DATE: "date", TIME: "time"}
_CONVENTIONS = {NUMBER: (".", ","), DATE: ("day-first", "month-first")}
MARKS = dict.fromkeys(["yes", "y", "true", "t", "x", "present"], 1) | dict.fromkeys(
    ["no", "n", "false", "f", "absent"], 0
)
_SAMPLE = 1024
_STIR, _UNSTIR = (np.uint64(pow(0x9E3779B97F4A7C15, power, 2**64)) for power in (1, -1))
_MISSING_CODES = (-999, -9999, -99999, -999.9, -999.99)
_SHORT_CODES = (-99, -99.9, -99.99)  # unless other values come near, as longitudes do


def factorize(values: Array) -> tuple[Array, Array]:
    """A code for each value, and the distinct values in order of first appearance."""
    import pandas as pd

    # The table of values is slow if it must grow, and also if it has room for every row when few are distinct.
    sample = values[:: len(values) // _SAMPLE + 1]
    mostly_distinct = len(pd.unique(sample)) > 0.9 * len(sample)
    codes, distinct = pd.factorize(values, size_hint=len(values) // 4 if mostly_distinct else len(sample))
    if (codes < 0).any():
        # pandas leaves missing values out, with the code -1.
        return np.where(codes < 0, len(distinct), codes), np.append(distinct, np.nan)
    return codes, distinct


def first_positions(codes: Array) -> Array:
    """Where each code first appears."""
    first = np.full(codes.max() + 1, len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    return first


def _are_tidy(cells: Array) -> bool:
    """Whether all are single words in one case, such as A12, so that no two can be spellings of the same."""
    try:
        text = ",".join(cells.tolist()) + ","
    except TypeError:
        return False
    return (
        text.isascii()
        and text.isprintable()
        and " " not in text
        and ".," not in text
        and text in (text.lower(), text.upper())
    )


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    cells: Array
    rows: Array
    source: str
    # Semicolons between cells come from countries where 1.234 is over a thousand.
    semicolons: bool = False
    # What the whole column, or the whole series of columns, shows about how it is written.
    shared_clues: frozenset[str] | None = None
    # A data frame declared these to be categories, even if they are written as numbers.
    declared_text: bool = False

    def take(self, index: Array) -> "Column":
        return replace(self, cells=self.cells[index], rows=self.rows[index])

    def place(self, position: int) -> str:
        return f"{self.source}, row {self.rows[position]}, column {quoted(self.name)}"

    def cell(self, position: int) -> str:
        return spell(self.cells[position])

    def refuse(self, wrong: Array, problem: str) -> None:
        """Stop at the first wrong cell, if there is one."""
        if wrong.any():
            self._fail(int(wrong.argmax()), problem)

    def _fail(self, position: int, problem: str) -> NoReturn:
        cell = self.cell(position)
        raise InputError(f"{self.place(position)}: {quoted(cell) if cell else 'an empty cell'} {problem}")

    def _refuse_unless_missing(self, wrong: Array, problem: str, otherwise: str = "") -> None:
        if wrong.any():
            position = int(wrong.argmax())
            remedy = option("missing", self.cell(position)[:60])
            self._fail(position, f"{problem}. Correct it or, if it means missing, give {remedy}.{otherwise}")

    @cached_property
    def _coded(self) -> tuple[Array, Array]:
        if self.cells.dtype != PACKED:
            return factorize(self.cells)
        # Packed digits differ in few bits, and collide in pandas's hash table unless they are stirred first.
        codes, distinct = factorize(self.cells.view(np.uint64) * _STIR)
        distinct = distinct * _UNSTIR
        texts = b"\0".join(distinct.view(PACKED).tolist()).decode(errors="replace").split("\0")
        return codes, np.array(texts[: len(distinct)], dtype=object)

    def _spread(self, flags: Array) -> Array:
        """From a flag for each distinct cell to one for each row. Mostly none is set, which saves the work."""
        return np.asarray(flags[self._coded[0]]) if flags.any() else np.zeros(len(self.cells), dtype=bool)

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
            large = (readings[0] == NUMBER) & (readings[1] == readings[2]) & (readings[1] > 9999)
            for position in np.flatnonzero(large):
                if np.isfinite(day := date_from_number(readings[1, position])):
                    readings[:, position] = DATE, day, day
        return readings

    @cached_property
    def categories(self) -> tuple[Array, Array]:
        """A code for each cell, and the labels. Spellings that differ in case or spaces take the first one's label."""
        codes, distinct = self._coded
        if distinct.dtype.kind in "iu":
            return codes, np.array(list(map(str, distinct.tolist())), dtype=object)
        if self._is_digits or _are_tidy(distinct):
            return codes, distinct
        labels = np.array([spell(value) for value in distinct.tolist()], dtype=object)
        merged, kept = factorize(np.array([fold(label) for label in labels], dtype=object))
        if len(kept) == len(labels):
            return codes, labels
        return merged[codes], labels[first_positions(merged)]

    def identifiers(self, what: str) -> tuple[Array, Array]:
        """The categories of a column in which every row must say which site, visit or animal it is about."""
        problem = f"does not say which {what} this is. Fill it in on every row, or delete the row."
        self.refuse(self.among(BLANKS), problem)
        return self.categories

    @cached_property
    def _is_digits(self) -> bool:
        """A quick test that spares a large file's numeric ids the search for words and spellings."""
        if self.cells.dtype != PACKED:
            return False
        letters = self.cells.view(np.uint8)
        # The zeros that pad a cell wrap round to 255.
        return bool(
            self.cells.view(np.uint64).all() and letters.max() <= ord("9") and (letters - 1).min() >= ord("0") - 1
        )

    @cached_property
    def _lowered(self) -> list[str]:
        return list(map(str.lower, self.categories[1].tolist()))

    def among(self, words: frozenset[str]) -> Array:
        """Which cells are one of these lower-case words, none of which is a number."""
        if self._is_digits or words.isdisjoint(self._lowered):
            return np.zeros(len(self.cells), dtype=bool)
        found: Array = np.array([label in words for label in self._lowered])[self.categories[0]]
        return found

    def mentions(self, word: str) -> bool:
        """Whether any cell holds this lower-case word, which is far quicker to tell than which."""
        return not self._is_digits and word in "\n".join(self._lowered)

    def matches(self, pattern: re.Pattern[str]) -> Array:
        codes, labels = self.categories
        found: Array = np.fromiter(map(pattern.match, labels), bool, len(labels))[codes]
        return found

    @cached_property
    def clues(self) -> frozenset[str]:
        """The kind of most cells, and the conventions that some cell can only be read by."""
        if self.shared_clues is not None:
            return self.shared_clues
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

    @property
    def kind(self) -> int:
        return next((kind for kind, name in _KINDS.items() if name in self.clues), TEXT)

    @property
    def kinds(self) -> Array:
        """The kind of each cell."""
        kinds: Array = self._readings[0][self._coded[0]]
        return kinds

    def missing(self, options: ReadOptions) -> Array:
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
        kinds, first, second = self._readings
        numbers: Array = np.where(kinds == NUMBER, np.fmax(first, second), np.nan)[self._coded[0]]
        return numbers

    def rough_days(self) -> Array:
        """Two rows: the dates read day first and month first, NaN where that is impossible."""
        return np.where(self._readings[0] == DATE, self._readings[1:], np.nan)[:, self._coded[0]]

    def numbers(self, options: ReadOptions, kind: int = NUMBER, otherwise: str = "", whole: bool = False) -> Array:
        """The cells as numbers of one kind, NaN where missing. Among `whole` numbers, 1.000 may be a thousand."""
        kinds, first, second = self._readings
        present = ~self.missing(options)
        self._refuse_unless_missing(self._spread(kinds != kind) & present, f"is not a {_KINDS[kind]}", otherwise)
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
            cells = [MARKS.get(fold(spell(cell)), cell) for cell in distinct]
            return replace(self, cells=np.array(cells, dtype=object)[codes]).counts(options)
        values = self.numbers(options, whole=True)
        self._refuse_unless_missing(values < 0, "is negative")
        self._refuse_unless_missing(np.floor(values) < values, "is not a whole number")
        self.refuse(values > limits.COUNT, f"is too large: the limit is {limits.COUNT:,}.")
        return values

    def percentages(self) -> Array:
        """Which cells are written with a % sign."""
        written = self._coded[1].tolist() if self._coded[1].dtype == object else []
        return self._spread(np.array([isinstance(cell, str) and "%" in cell for cell in written], dtype=bool))

    def covariate(self, options: ReadOptions, as_text: bool = False) -> Array:
        """Numbers with NaN for missing or, if most cells are not numbers, dates or times, text with None."""
        kinds, first, second = self._readings
        numbers = np.where(kinds == NUMBER, np.fmax(first, second), np.nan)
        coded = np.isin(numbers, _MISSING_CODES)
        if not ((numbers < -50) & ~coded & ~np.isin(numbers, _SHORT_CODES)).any():
            coded |= np.isin(numbers, _SHORT_CODES)
        placeholders = self._spread(coded) & ~self.missing(options)
        self._refuse_unless_missing(placeholders, "looks like a code for a missing value")
        if as_text or self.declared_text or self.kind == TEXT:
            merged, labels = self.categories
            return np.where(self.missing(options), np.array(None), labels[merged])
        values = self.numbers(options, self.kind, f" If the column holds categories, give {option('text', self.name)}.")
        if (percent := self.percentages()).any():
            self.refuse(~percent & (abs(values) > 0), "has no % sign, but other cells do. Write them all alike.")
        return values


def alike(columns: list[Column]) -> list[Column]:
    """Columns of one series, each read by the clues of all: date.1 may not show its order where date.2 does."""
    clues = frozenset().union(*(column.clues for column in columns))
    return [column if column.clues == clues else replace(column, shared_clues=clues) for column in columns]
