"""Named columns that remember where in the file each row stood."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Literal

import numpy as np

from unseen.core.notes import Note, NoteKind
from unseen.core.wording import listed, quoted
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables.cells import DATE, FAILED_FORMULAS, TEXT
from unseen.tables.codes import factorize, first_positions, members
from unseen.tables.column import Column
from unseen.tables.names import (
    TRAITS,
    Holds,
    Role,
    as_role,
    fold,
    is_id,
    is_known,
    is_measure,
    named_for,
    numbered,
    plain,
    plays,
    same_name,
)
from unseen.tables.options import ReadOptions, option

# A column with more different values than this, unless they are dates, does not name occasions.
_MOST_OCCASIONS = 400
# A third pass may be the sum of the first two in a row or two, by chance.
_LEAST_TELLING_ROWS = 3
# Small numbers add up by chance, as in 1, 1, 2.
_LEAST_TELLING_SUM = 8


@dataclass(frozen=True, eq=False)
class Table:
    """What `read_table` gives: named columns whose cells are read only when a layout asks for them.

    Examples
    --------
    >>> from unseen.tables import read_table
    >>> table = read_table("examples/sunfish.csv")
    >>> table.names, table.column("caught").place(0)
    (('day', 'caught', 'recaptured'), "examples/sunfish.csv, row 2, column 'caught'")
    """

    source: str
    columns: tuple[Column, ...]
    # "bare" is a file with no header; like an array's, its columns are named by their position.
    form: Literal["named", "bare", "array", "mark"] = "named"
    notes: tuple[Note, ...] = ()
    # What a group knows of its file: the columns that add up a series in every row,
    sums: frozenset[str] | None = None
    # the columns that have a number above 1 somewhere,
    above_one: frozenset[str] = frozenset()
    # and each different cell in the columns that may name occasions, from all the species sought with it.
    occasions: tuple[Column, ...] = ()
    # The columns that it was split by.
    keys: tuple[str, ...] = ()
    # Its raw records have been gathered into a row for each visit, which must not be done twice.
    gathered: bool = False
    # The table of deployments that came in one package with these camera records.
    deployments: "Table | None" = None
    # The column that says how much of a whole occasion each row stands for, where the layout worked that out.
    shares: str | None = None

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def rows(self) -> Array:
        return self.columns[0].rows

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def has_header(self) -> bool:
        return self.form in ("named", "mark")

    def take(self, index: Array) -> "Table":
        return replace(self, columns=tuple(column.take(index) for column in self.columns))

    def adding(self, *columns: Column, without: Collection[Column | None] = ()) -> "Table":
        return replace(self, columns=(*(column for column in self.columns if column not in without), *columns))

    def swapping(self, old: Column, new: Column) -> "Table":
        return replace(self, columns=tuple(new if column is old else column for column in self.columns))

    def noting(self, note: str) -> "Table":
        return replace(self, notes=(*self.notes, Note(NoteKind.READING, note)))

    def column(self, name: str) -> Column:
        """The column of this name or, failing that, of this name apart from case and stray spaces."""
        matches = same_name(name, self.names)
        if not matches:
            raise InputError(f"{self.source} has no column {quoted(name)}. Its columns are {listed(self.names)}.")
        if len(matches) > 1:
            raise InputError(f"{self.source} has {len(matches)} columns named {quoted(name)}. Rename all but one.")
        return self.columns[self.names.index(matches[0])]

    def several(self, names: str) -> list[Column]:
        """The columns whose names are joined by commas, unless one has that very name."""
        parts = [names] if same_name(names, self.names) else [part.strip() for part in names.split(",")]
        return [self.column(part) for part in parts]

    def called(self, *names: str) -> list[Column]:
        """The columns that have one of these plain names, in the order of the file."""
        return [column for column in self.columns if plain(column.name) in names]

    def first_called(self, *names: str) -> Column | None:
        """The column with the earliest of these plain names."""
        return next((column for name in names for column in self.called(name)), None)

    def candidates(self, role: Role | str, options: ReadOptions) -> list[Column]:
        """The columns that could play a role: the user's choice, or those whose name and values both suit it."""
        role = as_role(role)
        if (name := options.named(role)) is not None:
            return [self.column(name)] if name else []
        if not (positions := named_for(role, self.names)):
            return []
        taken = set(map(fold, options.named_columns().values()))
        # Beside x, y is a coordinate.
        taken |= {"y"} if "x" in map(fold, self.names) else set()
        tiers = [[self.columns[at] for at in tier if fold(self.names[at]) not in taken] for tier in positions]
        if role.name == "species" and options.species:
            # Of a code, a common and a scientific name, the one in which the species was asked for.
            having = [each for tier in tiers for each in tier if same_name(options.species, each.categories[1])]
            tiers = [having[:1]] if having else tiers
        for tier in tiers:
            # Under the role's own name, unsuitable values are slips to report, and no reason to pass the column over.
            if suited := [each for each in tier if plain(each.name) == role.name or each.suits(role.holds)]:
                return suited
        return []

    def find(self, role: Role | str, options: ReadOptions) -> Column | None:
        """The one column that plays a role, if there is any."""
        found = self.candidates(role, options)
        if len(found) > 1:
            # Of "VisitID" and "Visit", the first numbers the rows.
            raise self.undecided(role, [column.name for column in sorted(found, key=lambda each: is_id(each.name))])
        return found[0] if found else None

    def require(self, role: Role | str, options: ReadOptions) -> Column:
        """The one column that plays a role that must be filled."""
        if column := self.find(role, options):
            return column
        raise self.lacks(role, options)

    def undecided(self, role: Role | str, names: list[str]) -> InputError:
        """The error for several columns that could play one role, of which the first is the likeliest."""
        role = as_role(role)
        if len(set(names)) == 1:
            return InputError(f"{self.source} has {len(names)} columns named {quoted(names[0])}. Rename all but one.")
        return InputError(
            f"{self.source}: any of {listed(names)} could be the {role.name} column. "
            f"Say which with {option(role, names[0])}."
        )

    def lacks(self, role: Role | str, options: ReadOptions | None = None, likely: Column | None = None) -> InputError:
        """The error for a role that no column plays. It suggests only a column whose values could."""
        role = as_role(role)
        if not self.has_header:
            return InputError(
                f"{self.source} has no header. Add a first row that names the columns, one as {role.name!r}."
            )
        problem = f"{self.source} has no {role.name} column among {listed(self.names)}."
        if any(role.tier(column.cell(0)) is not None for column in self.columns):
            return InputError(f"{problem} If the names are in the next row, give {option('header', self.rows[0])}.")
        if spare := [likely] if likely else self.spare(role, options or ReadOptions()):
            return InputError(f"{problem} If it is {quoted(spare[0].name)}, give {option(role, spare[0].name)}.")
        return InputError(f"{problem} If those are not the column names, give their row with the `header` option.")

    def spare(self, role: Role | str, options: ReadOptions) -> list[Column]:
        """The columns whose values suit a role and whose names claim no other, the likeliest first."""
        role = as_role(role)
        taken = set(map(fold, options.named_columns().values()))
        free = [each for each in self.columns if fold(each.name) not in taken and not is_known(each.name)]
        suited = [each for each in free if each.name not in self.keys and each.suits(role.holds)]
        if role.holds is Holds.CATEGORIES:
            suited = [each for each in suited if each.kind == TEXT and 2 * each.level_count <= len(self)]
        return sorted(
            suited, key=lambda column: (not role.resembles(column.name), is_measure(column.name), column.numbers_rows)
        )

    @cached_property
    def stems(self) -> dict[str, list[tuple[int, Column]]]:
        """Numbered columns by stem, in the order of their numbers."""
        found: dict[str, list[tuple[int, Column]]] = {}
        spellings: dict[str, str] = {}
        for column in self.columns:
            if parts := numbered(column.name):
                found.setdefault(spellings.setdefault(plain(parts[0]), parts[0]), []).append((parts[1], column))
        return {stem: sorted(series, key=lambda member: member[0]) for stem, series in found.items()}

    def series(self, stem: str) -> dict[int, Column]:
        """The columns of one stem by number, such as wind.1 and wind.2."""
        numbers, columns = zip(*self.stems[stem], strict=True)
        if len(set(numbers)) < len(numbers):
            twice = (column.name for number, column in self.stems[stem] if numbers.count(number) > 1)
            raise InputError(f"{self.source}: the columns {listed(twice)} repeat a number. Rename or delete one.")
        return dict(zip(numbers, columns, strict=True))

    def last_is_sum(self, columns: list[Column]) -> bool:
        """Whether the last of these columns adds up the others throughout the file."""
        if self.sums is not None:
            return columns[-1].name in self.sums
        if len(columns) < 3:
            return False
        named_as_visit = self.has_header and numbered(columns[-1].name)
        values = np.array([column.rough_numbers() for column in columns])
        return self.form != "array" and ends_in_sum(values, _LEAST_TELLING_ROWS if named_as_visit else 1)

    def split(self, column: str) -> dict[str, "Table"]:
        """One table for each value of a column, or of several joined by commas, in order of first appearance."""
        keys = self.several(column)
        for key in keys:
            key.refuse(key.among(FAILED_FORMULAS | {"", "#n/a"}), "does not say which group this is. Fill it in.")
        series = [[each for _, each in stem] for stem in self.stems.values() if len(stem) > 2]
        whole = replace(
            self,
            columns=tuple(replace(each, shared_clues=each.clues) for each in self.columns),
            keys=tuple(dict.fromkeys([*self.keys, *(key.name for key in keys)])),
            above_one=self.above_one | {each.name for each in self.columns if (each.rough_numbers() > 1).any()},
            sums=frozenset(columns[-1].name for columns in series if self.last_is_sum(columns)),
        )
        # Species share their trapping nights, but sites and years each have their own.
        places = [key for key in keys if not (plays(key.name, "species") or plain(key.name) in TRAITS)]
        outings = self.codes(places)
        occasions = [whole.take(rows)._occasions() for rows in members(outings)] if places != keys else None
        groups = members(self.codes(keys))
        names = joined_labels(keys, np.array([rows[0] for rows in groups]))
        if len(set(names)) < len(names):
            raise InputError(
                f"{self.source}: two groups of {quoted(column)} get one name. Take ' / ' out of the cells."
            )
        return {
            name: replace(whole.take(rows), occasions=occasions[outings[rows[0]]] if occasions else ())
            for name, rows in zip(names, groups, strict=True)
        }

    def group_values(self, by: str) -> dict[str, dict[str, str]]:
        """For each group of `split`, by name, its value in each of the columns."""
        keys = self.several(by)
        rows = first_positions(self.codes(keys))
        values = zip(*(joined_labels([key], rows) for key in keys), strict=True)
        return {" / ".join(each): dict(zip((key.name for key in keys), each, strict=True)) for each in values}

    def with_other_species(self, visit: Column) -> Column:
        """A column of occasions, led by those of all the species that were sought together with this group."""
        for shared in self.occasions:
            if shared.name == visit.name:
                sound = shared.take(shared.kinds == visit.kind)  # a slip in one group must not stop the others
                return replace(visit, cells=sound.cells, rows=sound.rows).extended(visit.cells, visit.rows)
        return visit

    def codes(self, keys: list[Column]) -> Array:
        return reduce(combine, keys, np.zeros(len(self), dtype=int))

    def has_one_row_for_each(self, keys: list[Column]) -> bool:
        return bool(self.codes(keys).max() + 1 == len(self))

    def telling_apart(self, codes: Array, among: Iterable[Column]) -> list[Column]:
        """Those of the columns, in turn, that divide the rows further than `codes` and the earlier ones do."""
        found = []
        for column in among:
            if (finer := combine(codes, column)).max() + 1 > len(np.unique(codes)):
                codes = finer
                found.append(column)
        return found

    def by_option(self, columns: Iterable[Column]) -> str:
        """The option that splits the file by these columns, besides those that it is split by already."""
        return option("by", ",".join([*self.keys, *(column.name for column in columns)]))

    def _occasions(self) -> tuple[Column, ...]:
        likely = [each for each in self.columns if each.kind == DATE or each.has_at_most(_MOST_OCCASIONS)]
        return tuple(each.take(first_positions(each.categories[0])) for each in likely)


def combine(codes: Array, column: Column) -> Array:
    """Codes for each pair of a code and a column's value, in order of first appearance."""
    more, labels = column.categories
    return factorize(codes * len(labels) + more)[0]


def varies_within(codes: Array, column: Column) -> bool:
    """Whether some rows with one code have different values in a column."""
    return bool(combine(codes, column).max() > codes.max())


def joined_labels(columns: list[Column], rows: Array) -> tuple[str, ...]:
    """A name for each of these rows, such as "R01 / trout"."""
    pieces = [labels[codes[rows]].tolist() for codes, labels in (column.categories for column in columns)]
    return tuple(pieces[0] if len(pieces) == 1 else map(" / ".join, zip(*pieces, strict=True)))


def ends_in_sum(values: Array, least_columns: int = 1) -> bool:
    """Whether the last row of a matrix is the sum of the others, and hardly by chance."""
    body, last = np.nan_to_num(values[:-1]), values[-1]
    return bool(
        np.nansum(last) >= _LEAST_TELLING_SUM
        and (np.count_nonzero(body, axis=0) >= 2).sum() >= least_columns
        and (body.sum(axis=0) == np.nan_to_num(last)).all()
    )
