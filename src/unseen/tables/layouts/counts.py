"""Which columns hold the counts, and in what order the visits come."""

import re
from dataclasses import dataclass, replace

import numpy as np

from unseen.core.wording import listed
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables.cells import NUMBER, TEXT
from unseen.tables.column import Column, alike
from unseen.tables.guards.doubt import Doubt, refuse
from unseen.tables.guards.records import no_counts, species_as_visits
from unseen.tables.guards.totals import should_drop, without_labelled_totals, without_sum_row
from unseen.tables.names import COUNT_STEMS, is_known, is_year, numbered, plain, same_name
from unseen.tables.options import ReadOptions, option
from unseen.tables.table import Table

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY = (
    rf"(?i)(?:\d\d?(?:st|nd|rd|th)?\W*{_MONTH}|{_MONTH}\W*\d\d?(?:st|nd|rd|th)?)(?:\W+\d+)?|\d+([-/.])\d+\1\d+[ \d:]*"
)
_LAST = re.compile(r"\b(?:final|last|extra)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """A table without its totals, and its count columns: one for each visit if wide, else a single one."""

    table: Table
    columns: list[Column]
    # The visit that each column of a wide table stands for.
    numbers: list[int] | None

    def values(self, options: ReadOptions, marks: bool = False) -> Array:
        """Rows × columns of counts. They are read as one column, so that one message has every code for missing."""
        first, size = self.columns[0], len(self.table)
        if len(self.columns) > 1:
            names = np.empty((size, len(self.columns)), dtype=object)
            for at, each in enumerate(self.columns):
                names[:, at] = each.name if each.origins is None else each.origins
            cells = np.array([column.cells for column in self.columns]).ravel("F")
            rows = np.array([column.rows for column in self.columns]).ravel("F")
            first = replace(first, cells=cells, rows=rows, origins=names.ravel(), shared_clues=first.clues)
        return first.counts(options, marks).reshape(size, -1)

    @property
    def named(self) -> str:
        names = [column.name for column in self.columns]
        return ", ".join(names) if len(names) <= 4 else f"{names[0]} to {names[-1]}"


def find_layout(table: Table, options: ReadOptions, labels: list[Column]) -> Layout:
    """`labels` are the columns in which a row of totals would say so."""
    for name in [column.name for column in labels]:
        table = without_labelled_totals(table, table.column(name), options)
    layout = _find_counts(table, options)
    if (trimmed := without_sum_row(table, layout.columns, options)) is not table:
        layout = _find_counts(trimmed, options)
    last = f"{table.source}, column {layout.columns[-1].name!r}"
    if (
        layout.numbers
        and trimmed.last_is_sum(layout.columns)
        and should_drop(f"{last} is the sum of the columns before it", options)
    ):
        return Layout(trimmed.noting(f"Left out as a total: {last}."), layout.columns[:-1], layout.numbers[:-1])
    return layout


def _find_counts(table: Table, options: ReadOptions) -> Layout:
    if (name := options.named("count")) is not None:
        # Rows that were counted have a column of their own, whatever the file had.
        return _named_counts(table, name or ("count" if options.rows == "count" else ""))
    if not table.has_header:
        return _listed(table, list(table.columns))
    singles = table.candidates("count", options)
    stems = [stem for stem in table.stems if is_count_stem(stem) and _could_be_counts(table, stem)]
    # Beside numbered counts, a column such as "n" is their summary, unless the rows are visits too.
    if stems and not table.candidates("visit", options):
        singles = [column for column in singles if plain(column.name) in ("count", "counts", "catch")]
    if not stems and not singles:
        _refuse_dates_as_names(table)
        stems = [stem for stem, members in table.stems.items() if len(members) > 1 and _could_be_counts(table, stem)]
        numeric = [column for column in table.columns if column.kind == NUMBER and not is_known(column.name)]
        # An unfamiliar name, such as that of a species, is trusted only where nothing else could be the count.
        if len(stems) == 1 and len(numeric) > len(table.stems[stems[0]]):
            raise InputError(
                f"{table.source} has no column that is named like a count. "
                f"If the columns that start with {stems[0]!r} hold the counts, "
                f"give {option('count', _name_for(table, stems[0]))}."
            )
        if is_one_list(table, options) and not is_known(table.names[0]):
            return Layout(table, list(table.columns), None)
    names = [_name_for(table, stem) for stem in stems]
    names += [column.name for column in singles]
    if len(names) != 1:
        raise table.undecided("count", names) if names else no_counts(table, options)
    if not stems:
        return Layout(table, singles, None)
    if options.named("year") != "" and all(is_year(number) for number, _ in table.stems[stems[0]]):
        raise Doubt(
            f"{table.source}: {listed(column.name for _, column in table.stems[stems[0]])} look like years, between "
            "which a population changes. `unseen sites` allows for that.",
            {"the same animals were there throughout": option("year", "")},
        )
    layout = _series(table, stems[0])
    _refuse_stray_visit(layout, names[0])
    if len(layout.columns) > 1 and not is_count_stem(stems[0]):
        refuse(species_as_visits(table, layout.columns, stems[0]))
    return layout


def _name_for(table: Table, stem: str) -> str:
    """What the `count` option must say to choose a series: its stem, unless that is empty or a column's name."""
    return stem if stem and not same_name(stem, table.names) else ",".join(each.name for _, each in table.stems[stem])


def _refuse_dates_as_names(table: Table) -> None:
    """The months in "26 May, 9 June" are not the stems of two series."""
    dated = [each.name for each in table.columns if each.kind == NUMBER and re.fullmatch(_DAY, each.name)]
    if len({plain(parts[0]) for parts in map(numbered, dated) if parts}) > 1:
        raise InputError(
            f"{table.source} has dates for column names. If they are visits to the same animals, give "
            f"{option('count', ','.join(dated))}."
        )


def _refuse_stray_visit(layout: Layout, stem: str) -> None:
    """After "Catch 1, Catch 2", a column "Pass 3" or "Final pass" may be one more."""
    names, following = [column.name for column in layout.columns], (layout.numbers or [0])[-1] + 1
    for column in layout.table.columns:
        other, number = numbered(_LAST.sub(str(following), column.name)) or ("", 0)
        if column.name not in names and number == following and other and is_count_stem(other):
            raise InputError(
                f"{column.source}: if {column.name!r} holds counts too, give "
                f"{option('count', ','.join([*names, column.name]))}. If not, give {option('count', stem)}."
            )


def is_one_list(table: Table, options: ReadOptions) -> bool:
    """Whether there is a single column, under what is surely its name."""
    return len(table.columns) == 1 and (table.names[0][:1].isalpha() or bool(options.header))


def is_count_stem(stem: str) -> bool:
    """Whether numbered columns with this stem are named like counts."""
    return plain(stem) in COUNT_STEMS or all(plain(word) in COUNT_STEMS for word in stem.replace(" ", "_").split("_"))


def _could_be_counts(table: Table, stem: str) -> bool:
    """Not a series of dates or observers, and not a lone column such as "2024" or "P50"."""
    members = table.stems[stem]
    if len(members) == 1 and members[0][0] != 1:
        return False
    kinds = {column.kind for _, column in members}
    return NUMBER in kinds or (kinds == {TEXT} and is_count_stem(stem))


def _named_counts(table: Table, name: str) -> Layout:
    if same_name(name, table.names):
        return Layout(table, [table.column(name)], None)
    if stems := [stem for stem in table.stems if plain(stem) == plain(name)]:
        return _series(table, stems[0])
    columns = table.several(name)
    if len(set(columns)) < len(columns):
        raise InputError(f"The `count` option names a column twice: {name!r}.")
    return _listed(table, columns)


def _series(table: Table, stem: str) -> Layout:
    series = table.series(stem)
    return Layout(table, alike(list(series.values())), list(series))


def _listed(table: Table, columns: list[Column]) -> Layout:
    """Columns keep their own numbers, if they have them, so that y.2 and y.3 still pair with wind.2 and wind.3."""
    numbers = [parts[1] for column in columns if (parts := numbered(column.name))]
    in_order = len(set(numbers)) == len(columns) and numbers == sorted(numbers)
    return Layout(table, alike(columns), numbers if in_order else list(range(1, len(columns) + 1)))
