"""A column of cells as text: where each stands in the file, and which are the same."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from unseen.core.wording import quoted
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables.cells import BLANKS, FAILED_FORMULAS, spell
from unseen.tables.codes import factorize, first_positions
from unseen.tables.names import fold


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
class TextColumn:
    """Named cells, each with the number of its row in the `source`."""

    name: str
    cells: Array
    rows: Array
    source: str
    # For a column put together from several of the file's, the name of each cell's own.
    origins: Array | None = field(default=None, kw_only=True)

    def take(self, index: Array) -> Self:
        origins = None if self.origins is None else self.origins[index]
        return replace(self, cells=self.cells[index], rows=self.rows[index], origins=origins)

    def extended(self, cells: Array, rows: Array) -> Self:
        """With further cells, which have no column of their own in the file."""
        return replace(self, cells=np.append(self.cells, cells), rows=np.append(self.rows, rows), origins=None)

    def place(self, position: int) -> str:
        name = self.name if self.origins is None else self.origins[position]
        return f"{self.source}, row {self.rows[position]}, column {quoted(name)}"

    def finding(self, position: int, problem: str) -> str:
        """A sentence that starts with a cell's place and content."""
        cell = self.cell(position)
        return f"{self.place(position)}: {quoted(cell) if cell else 'an empty cell'} {problem}"

    def cell(self, position: int) -> str:
        return spell(self.cells[position])

    def refuse(self, wrong: Array, problem: str) -> None:
        """Stop at the first wrong cell, if there is one."""
        if wrong.any():
            raise InputError(self.finding(int(wrong.argmax()), problem))

    @cached_property
    def _coded(self) -> tuple[Array, Array]:
        return factorize(self.cells)

    def _spread(self, flags: Array) -> Array:
        """From a flag for each distinct cell to one for each row. Mostly none is set, which saves the work."""
        return np.asarray(flags[self._coded[0]]) if flags.any() else np.zeros(len(self.cells), dtype=bool)

    @cached_property
    def categories(self) -> tuple[Array, Array]:
        """A code for each cell, and the labels. Spellings that differ in case or spaces take the first one's label."""
        codes, distinct = self._coded
        if distinct.dtype.kind in "iu":
            return codes, np.array(list(map(str, distinct.tolist())), dtype=object)
        if _are_tidy(distinct):
            return codes, distinct
        labels = np.array([spell(value) for value in distinct.tolist()], dtype=object)
        merged, kept = factorize(np.array([fold(label) for label in labels], dtype=object))
        if len(kept) == len(labels):
            return codes, labels
        return merged[codes], labels[first_positions(merged)]

    def identifiers(self, what: str) -> tuple[Array, Array]:
        """The categories of a column in which every row must say which site, visit or animal it is about."""
        self.refuse(self.among(BLANKS | FAILED_FORMULAS), f"does not say which {what} this is. Fill it in.")
        return self.categories

    @cached_property
    def _lowered(self) -> list[str]:
        """The labels in lower case, or none if all are whole numbers, which spares a million ids the search."""
        if self.cells.dtype.kind in "iu":
            return []
        labels = self.categories[1].tolist()
        return [] if all(labels) and "".join(labels).isdigit() else list(map(str.lower, labels))

    def among(self, words: frozenset[str]) -> Array:
        """Which cells are one of these lower-case words, none of which is a number."""
        if self.cells.dtype.kind == "f":
            return np.asarray(np.isnan(self.cells) & ("" in words))
        if words.isdisjoint(self._lowered):
            return np.zeros(len(self.cells), dtype=bool)
        found: Array = np.array([label in words for label in self._lowered])[self.categories[0]]
        return found

    def mentions(self, word: str) -> bool:
        """Whether any cell holds this lower-case word, which is far quicker to tell than which."""
        return word in "\n".join(self._lowered)

    def matches(self, pattern: re.Pattern[str]) -> Array:
        codes, labels = self.categories
        found: Array = np.fromiter(map(pattern.match, labels), bool, len(labels))[codes]
        return found

    def has_at_most(self, levels: int) -> bool:
        """Whether the cells have few different values. Numbers need not be spelt to tell."""
        return len((self.categories if self.cells.dtype == object else self._coded)[1]) <= levels

    @cached_property
    def level_count(self) -> int:
        """How many different values the filled cells have."""
        labels = self.categories[1]
        return len(labels) if self.cells.dtype.kind in "iu" else int(np.count_nonzero(labels))
