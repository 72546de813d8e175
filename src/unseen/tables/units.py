"""What makes a row's site: its id, and the year or region where ids come round again."""

import numpy as np

from unseen.core.wording import quoted
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables.column import Column
from unseen.tables.layout import first_repeat
from unseen.tables.names import REGIONS, fold, plain, plays, same_name
from unseen.tables.options import ReadOptions, option
from unseen.tables.table import Table, combine


def site_columns(table: Table, options: ReadOptions) -> list[Column]:
    if name := options.named("site"):
        return table.several(name)
    found = table.candidates("site", options)
    # Unlike names, such as transect and point, are parts of one id.
    if len({plain(column.name) for column in found}) < len(found):
        raise table.undecided("site", [column.name for column in found])
    return found


def find_units(
    table: Table, options: ReadOptions, keys: tuple[str, ...], visit: Column | None, visits: Array
) -> tuple[Array, list[Column]]:
    """Each row's site, counted from 0, and the columns that identify it. `visits` holds each row's visit."""
    parts = site_columns(table, options)
    if not parts:
        return np.arange(len(table)), []
    units = parts[0].identifiers("site")[0]
    for part in parts[1:]:
        part.identifiers("site")
        units = combine(units, part)

    def repeats(units: Array) -> int:
        # The stable sort takes linear time on rows that are already in order, as most are.
        return int((np.diff(np.sort(units * (visits.max() + 1) + visits, kind="stable")) == 0).sum())

    # A population does not stay the same from year to year, so a year always makes a new unit.
    given = [table.column(key) for key in keys if same_name(key, table.names)] + table.candidates("year", options)
    wider = [column for column in table.columns if plain(column.name) in REGIONS]
    left = repeats(units)
    for column in given + wider:
        if column is visit or not (left or column in given):
            continue
        finer = combine(units, column)
        if finer.max() > units.max() and (column in given or repeats(finer) < left):
            column.identifiers(column.name)
            units, parts, left = finer, [*parts, column], repeats(finer)
    if left and (pair := first_repeat(units * (visits.max() + 1) + visits)):
        telling = [column for column in table.columns if not repeats(combine(units, column))]
        raise _repeated(table, parts, visit, pair, telling)
    return units, parts


def _repeated(
    table: Table, parts: list[Column], visit: Column | None, pair: tuple[int, int], telling: list[Column]
) -> InputError:
    what = ", ".join(f"{column.name} {quoted(column.cell(pair[0]))}" for column in [*parts, *filter(None, [visit])])
    advice = "Delete or correct one of them."
    # Measurements differ between any two rows; a column that names groups has few values.
    groups = [column for column in telling if plays(column.name, "species")]
    groups += [column for column in telling if 2 * len(column.categories[1]) <= len(table)]
    if groups:
        name = groups[0].name
        site = option("site", ",".join([*(part.name for part in parts), name]))
        advice += f" If {quoted(name)} tells them apart, use `--by {name}` for an answer each, or {site} for one total."
    if visit is None:
        advice += f" If the rows are visits, name the column that numbers them with {option('visit', 'NAME')}."
    return InputError(
        f"{table.source}, rows {table.rows[pair[0]]} and {table.rows[pair[1]]} both give {what}. {advice}"
    )


def join(parts: list[Column], first_rows: Array, other: Table) -> Array:
    """The row of a table of covariates for each site, or -1."""
    if not parts:
        raise InputError(
            f"To join {other.source}, the survey needs a column of ids. Name it with {option('site', 'NAME')}."
        )
    pairs = [(part, other.column(part.name)) for part in parts if same_name(part.name, other.names)]
    if not pairs or pairs[0][0] is not parts[0]:
        if (site := other.find("site", ReadOptions())) is None:
            raise InputError(f"{other.source} has no column of site ids. Call it {quoted(parts[0].name)}.")
        pairs.insert(0, (parts[0], site))

    def spelt(columns: tuple[Column, ...], rows: Array) -> list[tuple[str, ...]]:
        coded = [column.identifiers("site") for column in columns]
        return list(zip(*(map(fold, labels[codes[rows]]) for codes, labels in coded), strict=True))

    ours, theirs = zip(*pairs, strict=True)
    found: dict[tuple[str, ...], int] = {}
    for row, key in enumerate(spelt(theirs, np.arange(len(other)))):
        if (earlier := found.setdefault(key, row)) != row:
            raise InputError(
                f"{other.source}, rows {other.rows[earlier]} and {other.rows[row]} both give site "
                f"{quoted(theirs[0].cell(row))}. Keep one row for each site."
            )
    return np.array([found.get(key, -1) for key in spelt(ours, first_rows)])
