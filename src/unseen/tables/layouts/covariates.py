"""Where each covariate of a survey is written: in a column, in numbered columns, or in a second file."""

from collections.abc import Collection, Sequence

import numpy as np

from unseen.core.wording import plural, quoted
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables.column import Column
from unseen.tables.files.sources import read_second_table
from unseen.tables.layouts.counts import Layout
from unseen.tables.layouts.joins import matching_rows
from unseen.tables.layouts.survey import Cells
from unseen.tables.layouts.units import Units
from unseen.tables.layouts.visits import gives_days
from unseen.tables.names import same_name
from unseen.tables.options import ReadOptions
from unseen.tables.table import Table

Covariates = dict[str, list[Cells]]


def own_covariates(layout: Layout, index: Array, parts: list[Column], visit: Column | None) -> Covariates:
    """Those in the survey's own table."""
    table = layout.table
    counts = {column.name for column in layout.columns}
    found = _series(table, layout.numbers or (), index, counts)
    for column in table.columns:
        if column.name not in counts:
            as_text = column in parts[:1] or (column is visit and not gives_days(column))
            found.setdefault(column.name, []).append(Cells([column], index, as_text))
    for name in ("visit", "pass") if "pass" in layout.columns[0].name.lower() else ("visit",):
        if not same_name(name, found):
            found[name] = [Cells([], index)]
    return found


def _series(table: Table, visits: Sequence[int], index: Array, counts: Collection[str] = ()) -> Covariates:
    """Numbered columns that give a value for each visit. A lone x2 beside x is a column of its own."""
    found = {}
    for stem, members in table.stems.items():
        numbers = [number for number, column in members if column.name not in counts]
        lone = len(members) == 1 and same_name(stem, table.names)
        if stem and set(numbers) & set(visits) and len(set(numbers)) == len(members) and not lone:
            series = table.series(stem)
            found[stem] = [Cells([series.get(number) for number in visits], index)]
    return found


def add_joined(covariates: Covariates, layout: Layout, units: Units, options: ReadOptions) -> Table:
    """Add the columns of the second file, and give that table with its notes."""
    other = read_second_table(options.covariates, options, options.covariate_sheet)
    if not units.parts:
        raise layout.table.lacks("site", options)
    pairs = [(part, other.column(part.name)) for part in units.parts if same_name(part.name, other.names)]
    if not pairs or pairs[0][0] is not units.parts[0]:
        if (site := other.find("site", ReadOptions())) is None:
            raise InputError(f"{other.source} has no column of site ids. Call it {quoted(units.parts[0].name)}.")
        pairs.insert(0, (units.parts[0], site))
    index = matching_rows([ours.take(units.first_rows) for ours, _ in pairs], [theirs for _, theirs in pairs])
    for column in other.columns:
        if not same_name(column.name, [part.name for part in units.parts]):
            covariates.setdefault(column.name, []).append(Cells([column], index))
    for stem, cells in _series(other, layout.numbers or (), index).items():
        covariates.setdefault(stem, []).extend(cells)
    if unused := len(other) - len(np.unique(index[index >= 0])):
        return other.noting(f"Not in the survey, and so not in the total: {plural(unused, 'site')} of {other.source}.")
    return other
