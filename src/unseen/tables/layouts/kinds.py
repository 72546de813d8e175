"""How often each kind was seen: a frequency table, a count for each kind, a row for each sighting, or a matrix."""

import re

import numpy as np

from unseen.core.wording import listed, plural, quoted
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables.cells import BLANKS, NUMBER
from unseen.tables.column import NO_COUNT, Column
from unseen.tables.guards.doubt import Doubt
from unseen.tables.guards.totals import should_drop, without_labelled_totals, without_sum_row
from unseen.tables.layouts.sheet import Sheet, make_sheet
from unseen.tables.names import NOTHING, Holds, Role, plain, plays, stem_of
from unseen.tables.options import ReadOptions, option
from unseen.tables.table import Table, combine

_KIND = Role(
    "kind",
    "kind kinds species spp sp taxon taxa otu asv word die bug",
    "scientificname speciesname",
    "commonname",
    "person patient case animal individual tag type",
    "id name",
)
_COUNT = Role(
    "count",
    "count counts times timesseen abundance individuals sightings captures occurrences reads k",
    "n number catch caught seen present presence",
    holds=Holds.COUNTS,
)
_FREQUENCY = Role("frequency", "frequency frequencies freq f fk people persons cases patients", holds=Holds.COUNTS)
_SAMPLE = Role("sample", "sample plot quadrat site station trap transect point", "visit survey", holds=Holds.LABELS)
_POOLED = re.compile(r"[>≥]|\d+\s*(\+|or more)$")
_NOT_A_KIND = NOTHING | BLANKS | {"unknown", "unidentified", "unid", "?"}


def read_kinds(table: Table, options: ReadOptions | None = None, *, presence: bool = False) -> Sheet:
    """Read how many kinds were seen once, twice and so on.

    Parameters
    ----------
    table, options
        What `read_table` gave, and how to read it.
    presence
        Where the table has samples, count those that hold each kind, even if it also says how many were in each.

    Returns
    -------
    Sheet
        Its arguments are `frequencies` and, for presence, `samples`.

    Examples
    --------
    >>> import pandas as pd
    >>> from unseen.tables import read_table
    >>> read_kinds(read_table(pd.DataFrame({"species": ["wren", "robin", "wren"]}))).arguments
    {'frequencies': {1: 1, 2: 1}}
    """
    options = options or ReadOptions()
    options.allow(_KIND, _COUNT, _FREQUENCY, _SAMPLE)
    if not table.has_header:
        return _bare(table, options, presence)
    if len(named := table.several(options.count) if options.count else []) > 1:
        return _matrix(table, options, named, presence)
    kind, count, frequency = (_find(table, role, options) for role in (_KIND, _COUNT, _FREQUENCY))
    if count and (frequency := _frequency_column(table, options, kind, count, frequency)):
        return _frequency_table(table, options, count, frequency)
    if not (count := count or (frequency if options.count is None else None)) and options.count is None:
        numbers = [each for each in _free(table, options) if each is not kind and _is_numeric(each)]
        is_long = kind and kind.level_count < len(table)
        if len(numbers) > 1 and not is_long:
            return _matrix(table, options, numbers, presence)
        count = _unnamed_count(table, numbers, bool(is_long))
    words = [each for each in _free(table, options) if each.kind != NUMBER and each is not count]
    kind = kind or (words[0] if len(words) == 1 and options.named(_KIND) is None else None)
    if kind:
        return _long(table, options, kind.name, count.name if count else None, presence)
    if not count:
        raise table.lacks(_KIND, options)
    return _sheet(table, count.complete_counts(options), {"counts": count.name})


def _find(table: Table, role: Role, options: ReadOptions) -> Column | None:
    """A column that the table was split by says nothing within a group."""
    found = table.find(role, options)
    return None if found and found.name in table.keys else found


def _free(table: Table, options: ReadOptions) -> list[Column]:
    """The columns that do not say where or when."""
    taken = {*table.keys, *options.named_columns().values()}
    placed = {"x", "y", "lat", "lon", "latitude", "longitude", "date", "rank"}
    return [
        each
        for each in table.columns
        if each.name not in taken and plain(each.name) not in placed and not plays(each.name, "year", "effort", _SAMPLE)
    ]


def _is_numeric(column: Column) -> bool:
    return column.is_flags or (column.kind == NUMBER and column.suits(Holds.COUNTS)) or not column.level_count


def _frequency_column(
    table: Table, options: ReadOptions, kind: Column | None, count: Column, frequency: Column | None
) -> Column | None:
    """Beside the counts, a column of numbers headed "species" may hold how many species, or their codes."""
    if options.named(_FREQUENCY) is not None:
        return frequency
    if options.named(_KIND) or (kind and kind.kind != NUMBER) or count.level_count < len(table):
        return None if kind else frequency
    others = [each for each in _free(table, options) if each is not count]
    other = frequency or (others[0] if len(others) == 1 and others[0].kind == NUMBER else None)
    if not other or other is frequency or other.level_count < len(table):
        return other
    if other.numbers_rows:
        return None
    if count.numbers_rows:
        return other
    raise Doubt(
        f"{table.source}: the numbers in {quoted(other.name)} can be read in two ways.",
        {
            "they say how many kinds had each count": option(_FREQUENCY, other.name),
            "each is the code of one kind": option(_KIND, other.name),
        },
    )


def _unnamed_count(table: Table, numbers: list[Column], is_long: bool) -> Column | None:
    if not is_long:
        return numbers[0] if numbers else None
    if likely := next((each for each in numbers if _COUNT.resembles(each.name) or plays(each.name, "frequency")), None):
        raise Doubt(
            f"{table.source}: {quoted(likely.name)} could say how many were seen.",
            {"it does": option(_COUNT, likely.name), "each row is one sighting": option(_COUNT, "")},
        )
    return None


def _frequency_table(table: Table, options: ReadOptions, count: Column, frequency: Column) -> Sheet:
    table = without_labelled_totals(table, count, options)
    count, frequency = table.column(count.name), table.column(frequency.name)
    count.refuse(count.matches(_POOLED), "stands for several counts. Give each count its own row.")
    counts, kinds = (column.complete_counts(options) for column in (count, frequency))
    count.refuse((counts == 0) & (kinds > 0), "gives the kinds never seen, which are to be estimated. Delete the row.")
    if count.level_count < len(table):
        others = table.telling_apart(count.categories[0], [each for each in table.columns if each is not frequency])
        raise Doubt(
            f"{table.source}: a count in {quoted(count.name)} has more than one row. Give each one row.",
            {"there are several samples": table.by_option(others)} if others else None,
        )
    return _sheet(table, counts, {"counts": count.name, "frequencies": frequency.name}, kinds=kinds)


def _long(table: Table, options: ReadOptions, kind_name: str, count_name: str | None, presence: bool) -> Sheet:
    if count_name:
        table = without_labelled_totals(table, table.column(kind_name), options)
    kind, sample, used = table.column(kind_name), _find(table, _SAMPLE, options), {"kinds": kind_name}
    unnamed = kind.among(_NOT_A_KIND) | kind.missing(options)
    counts = np.ones(len(table))
    if count_name:
        used["counts"], column = count_name, table.column(count_name)
        counts = column.counts(options, marks=True)
        column.refuse(np.isnan(counts) & ~unnamed, NO_COUNT)
    if (unnamed & (counts > 0)).any():
        labels = listed(dict.fromkeys(kind.cell(row) for row in np.flatnonzero(unnamed)[:50]))
        table = table.noting(
            f"Left out {plural(unnamed.sum(), 'row')} in which {quoted(kind.name)} names no kind: {labels}."
        )
    counts = np.where(unnamed, 0, counts)
    codes = kind.categories[0]
    if sample and sample.level_count > 1:
        cells = combine(sample.identifiers("sample")[0], kind)
        # A sample with one row at most is a sighting's own number, and not a place where kinds were sought.
        only_presence = np.bincount(cells, counts).max() <= 1 and sample.level_count < len(table)
        if presence or only_presence or options.named(_SAMPLE):
            firsts = np.unique(cells[counts > 0], return_index=True)[1]
            found = np.bincount(codes[counts > 0][firsts])
            return _sheet(table, found, used | {"samples": sample.name}, samples=sample.level_count)
    return _sheet(table, np.bincount(codes, counts), used)


def _matrix(table: Table, options: ReadOptions, columns: list[Column], presence: bool) -> Sheet:
    rows_are_kinds = _rows_are_kinds(table, options, columns)
    if labels := next((each for each in table.columns if each not in columns and each.name not in table.keys), None):
        table = without_labelled_totals(table, labels, options)
    last = columns[-1]
    is_total = plain(last.name) in ("total", "totals", "sum") or (len(columns) > 2 and table.last_is_sum(columns))
    if is_total and should_drop(f"{table.source}, column {quoted(last.name)} adds up the others", options):
        columns = columns[:-1]
    table = without_sum_row(table, [table.column(each.name) for each in columns], options)
    columns = [table.column(each.name) for each in columns]
    counts = np.nan_to_num([each.counts(options, marks=True) for each in columns])
    for column in columns:
        column.refuse(
            column.missing(options) & ~column.among(frozenset([""])),
            "is missing. Fill it in, or leave that sample out.",
        )
    if options.count is None and len(columns) > 3 and (larger := counts.max(axis=1) > 1).sum() == 1 and rows_are_kinds:
        raise Doubt(
            f"{table.source}: only {quoted(columns[larger.argmax()].name)} has numbers above 1.",
            {
                "it is no sample": option(
                    _COUNT, ",".join(each.name for each, out in zip(columns, larger, strict=True) if not out)
                ),
                "it is one": option(_COUNT, ",".join(each.name for each in columns)),
            },
        )
    counts = counts.T if rows_are_kinds else counts
    used = {"samples" if rows_are_kinds else "kinds": f"{columns[0].name} to {columns[-1].name}"}
    if counts.shape[1] > 1 and (presence or counts.max() <= 1):
        return _sheet(table, (counts > 0).sum(axis=1), used, samples=counts.shape[1])
    if (samples := counts.shape[1]) > 1:
        table = table.noting(
            f"Each kind's counts were added up over the {samples:,} samples. If kinds come in clumps, use only their "
            f"presence: {option('samples', samples)}."
        )
    return _sheet(table, counts.sum(axis=1), used)


def _rows_are_kinds(table: Table, options: ReadOptions, columns: list[Column]) -> bool:
    kind, sample = options.named(_KIND), options.named(_SAMPLE)
    if kind is not None or sample is not None:
        return bool(kind) or sample == ""
    stems = {stem_of(each.name) for each in columns}
    if len(stems) == 1 and plays(stem := stems.pop(), _KIND, _SAMPLE, "visit"):
        return not plays(stem, _KIND)
    labels = [each for each in table.columns if each not in columns and each.name not in table.keys]
    names_kinds = any(_KIND.tier(each.name) in (0, 1, 2, 3) for each in labels)
    if names_kinds != any(plays(each.name, _SAMPLE) for each in labels):
        return names_kinds
    raise Doubt(
        f"{table.source} has numbers in {listed(each.name for each in columns)}.",
        {"each row is a kind": option(_SAMPLE, ""), "each column is a kind": option(_KIND, "")},
    )


def _bare(table: Table, options: ReadOptions, presence: bool) -> Sheet:
    first, *others = table.columns
    if first.kind != NUMBER and len(others) < 2:
        return _long(table, options, first.name, others[0].name if others else None, presence)
    if not others or len(table) == 1:
        return _sheet(table, np.concatenate([each.complete_counts(options) for each in table.columns]), {})
    if len(others) == 1 and options.named(_SAMPLE) is None:
        raise InputError(
            f"{table.source} has two columns of numbers and no header. Add a first row that names them: "
            "count,frequency for how many kinds had each count, or kind,count for the count of each kind."
        )
    return _matrix(table, options, [each for each in table.columns if _is_numeric(each)], presence)


def _sheet(
    table: Table, counts: Array, used: dict[str, str], *, kinds: Array | None = None, samples: int | None = None
) -> Sheet:
    """`kinds` says how many had each of the counts, if not one."""
    distinct, groups = np.unique(counts, return_inverse=True)
    frequencies = {
        int(count): int(n) for count, n in zip(distinct, np.bincount(groups, kinds), strict=True) if count and n
    }
    if not frequencies:
        raise InputError(f"{table.source} has no kind that was seen.")
    effort = plural(samples, "sample") if samples else plural(sum(k * n for k, n in frequencies.items()), "sighting")
    arguments = {"frequencies": frequencies} | ({"samples": samples} if samples else {})
    return make_sheet(table, arguments, f"{plural(sum(frequencies.values()), 'kind')}, {effort}", used)
