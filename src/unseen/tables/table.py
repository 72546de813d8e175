"""Named columns that remember where in the file each row stood."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables.column import Column
from unseen.tables.names import ROLES, fold, listed, numbered, plain, quoted, same_name
from unseen.tables.options import ReadOptions, option


@dataclass(frozen=True, eq=False)
class Table:
    source: str
    columns: tuple[Column, ...]
    # "bare" is a file with no header; like an array's, its columns are named by their position.
    form: Literal["named", "bare", "array", "mark"] = "named"
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def rows(self) -> Array:
        return self.columns[0].rows

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def has_header(self) -> bool:
        return self.form in ("named", "mark")

    def take(self, index: Array) -> "Table":
        return replace(self, columns=tuple(column.take(index) for column in self.columns))

    def noting(self, note: str) -> "Table":
        return replace(self, notes=(*self.notes, note))

    def column(self, name: str) -> Column:
        """The column of this name or, failing that, of this name apart from case and stray spaces."""
        matches = same_name(name, self.names)
        if not matches:
            raise InputError(f"{self.source} has no column {quoted(name)}. Its columns are {listed(self.names)}.")
        if len(matches) > 1:
            raise InputError(f"{self.source} has {len(matches)} columns named {quoted(name)}. Rename all but one.")
        return self.columns[self.names.index(matches[0])]

    def candidates(self, role: str, options: ReadOptions) -> list[Column]:
        """The columns that could play a role: the one that the user named, or those with a usual name for it."""
        if (name := options.named(role)) is not None:
            return [self.column(name)] if name else []
        taken = {fold(name) for other in ROLES if (name := options.named(other))}
        # Beside x, y is a coordinate.
        taken |= {"y"} if same_name("x", self.names) else set()
        free = [column for column in self.columns if fold(column.name) not in taken]
        tiers = ([column for column in free if plain(column.name) in tier] for tier in ROLES[role])
        return next(filter(None, tiers), [])

    def find(self, role: str, options: ReadOptions) -> Column | None:
        found = self.candidates(role, options)
        if len(found) > 1:
            raise self.undecided(role, [column.name for column in found])
        return found[0] if found else None

    def require(self, role: str, options: ReadOptions) -> Column:
        if column := self.find(role, options):
            return column
        raise self.lacks(role)

    def undecided(self, role: str, names: list[str]) -> InputError:
        if len(set(names)) == 1:
            return InputError(f"{self.source} has {len(names)} columns named {quoted(names[0])}. Rename all but one.")
        return InputError(
            f"{self.source}: any of {listed(names)} could be the {role} column. "
            f"Say which with {option(role, names[0])}."
        )

    def lacks(self, role: str) -> InputError:
        if not self.has_header:
            return InputError(f"{self.source} has no header. Add a first row that names the columns, one as {role!r}.")
        return InputError(
            f"{self.source} has no {role} column among {listed(self.names)}. Name it with {option(role, 'NAME')}, "
            f"or, if those are not the column names, give their row with {option('header', 'ROW')}."
        )

    @cached_property
    def stems(self) -> dict[str, list[tuple[int, Column]]]:
        """Numbered columns by stem, in the order of their numbers."""
        found: dict[str, list[tuple[int, Column]]] = {}
        spellings: dict[str, str] = {}
        for column in self.columns:
            if parts := numbered(column.name):
                found.setdefault(spellings.setdefault(plain(parts[0]), parts[0]), []).append((parts[1], column))
        return {stem: sorted(members, key=lambda member: member[0]) for stem, members in found.items()}

    def series(self, stem: str) -> dict[int, Column]:
        """The columns of one stem by number, such as wind.1 and wind.2."""
        numbers, columns = zip(*self.stems[stem], strict=True)
        if len(set(numbers)) < len(numbers):
            twice = (column.name for number, column in self.stems[stem] if numbers.count(number) > 1)
            raise InputError(f"{self.source}: the columns {listed(twice)} repeat a number. Rename or delete one.")
        return dict(zip(numbers, columns, strict=True))

    def split(self, column: str) -> dict[str, "Table"]:
        """One table for each value of a column, in order of first appearance."""
        key = self.column(column)
        codes, labels = key.categories
        key.refuse((labels == "")[codes], "does not say which group this is. Fill it in, or delete the row.")
        whole = replace(self, columns=tuple(replace(each, shared_clues=each.clues) for each in self.columns))
        members = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
        return {label: whole.take(index) for label, index in zip(labels, members, strict=True)}
