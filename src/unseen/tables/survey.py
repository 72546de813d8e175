"""Counts at many sites, from a wide or a long table, with covariates read on demand."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from unseen.core.wording import listed, plural, quoted
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables import limits
from unseen.tables.cells import DATE
from unseen.tables.column import Column, alike, first_positions
from unseen.tables.layout import Layout, check_passes, find_layout, refuse_headings, visit_order
from unseen.tables.names import DAY_NAMES, plain, same_name
from unseen.tables.options import ReadOptions, option
from unseen.tables.populations import refuse_long_seasons
from unseen.tables.sources import read_table
from unseen.tables.table import Table, joined_labels
from unseen.tables.units import find_units, join, site_columns

# With this many rows and never a 0, a long table probably lists only what was seen.
_ROWS_WITHOUT_ZERO = 20
# Words for removal passes that some also use for repeated counts.
_PASS_WORDS = ("run", "catch", "removal", "haul", "sweep", "p")


@dataclass(frozen=True)
class _Cells:
    """Where one variable is written: in a single column, or in one column (or none) for each visit."""

    columns: list[Column | None]
    # The position in the column for each site, or for each site and visit; -1 where the table has no row.
    index: Array
    as_text: bool = False

    def read(self, options: ReadOptions, as_text: bool) -> Array:
        series = iter(alike(list(filter(None, self.columns))))
        parsed = [
            next(series).covariate(options, as_text or self.as_text) if column else None for column in self.columns
        ]
        blank = np.array([None if any(part is not None and part.dtype == object for part in parsed) else np.nan])
        parts = [blank if part is None else np.append(part, blank)[self.index] for part in parsed]
        return parts[0] if len(parts) == 1 else np.column_stack(np.broadcast_arrays(*parts))


@dataclass(frozen=True, eq=False)
class Survey:
    """A checked survey. `counts` is sites × visits, with NaN for a visit that was not made."""

    ids: tuple[str, ...]
    visits: tuple[str, ...]
    counts: Array
    description: str
    notes: tuple[str, ...]
    _counts: _Cells = field(repr=False)
    _covariates: dict[str, list[_Cells]] = field(repr=False)
    _options: ReadOptions = field(repr=False)

    @property
    def names(self) -> tuple[str, ...]:
        """The covariates on offer."""
        return tuple(self._covariates)

    def covariate(self, name: str) -> Array:
        """Values by site if they never change within one, else by site and visit.

        Numbers are floats with NaN for missing, and text is objects with None. Dates are days since 1970-01-01,
        and times of day are hours.
        """
        values = [self._read(name, cells) for cells in self._find(name)]
        if any(not np.array_equal(values[0].astype(str), other.astype(str)) for other in values[1:]):
            places = " and ".join(self._place(cells, 0, None) for cells in self._find(name))
            raise InputError(f"{quoted(name)} could be either of two columns that differ ({places}). Rename one.")
        return values[0]

    def columns(self, name: str) -> list[Column]:
        """The columns in which a covariate is written."""
        return list(filter(None, self._find(name)[0].columns))

    def place(self, site: int, visit: int | None = None, name: str | None = None) -> str:
        """The file, row and column of a count, or of the covariate `name`. Sites and visits count from 0."""
        return self._place(self._counts if name is None else self._find(name)[0], site, visit)

    def _find(self, name: str) -> list[_Cells]:
        if not (matches := same_name(name, self.names)):
            raise InputError(f"There is no covariate {quoted(name)}. The choices are: {listed(self.names) or 'none'}.")
        return [cells for match in matches for cells in self._covariates[match]]

    def _read(self, name: str, cells: _Cells) -> Array:
        if not cells.columns:
            return np.tile(np.array(self.visits, dtype=object), (len(self.ids), 1))
        values = cells.read(self._options, as_text=bool(same_name(name, self._options.text)))
        if values.ndim == 1:
            return values
        known = np.not_equal(values, np.array(None)) if values.dtype == object else ~np.isnan(values)
        first: Array = values[np.arange(len(values)), known.argmax(axis=1)]
        # A gap at a visit that was made stays a gap, rather than being filled from another visit.
        matters = (known | ~np.isnan(self.counts)) & known.any(axis=1, keepdims=True)
        return values if (matters & (values != first[:, None])).any() else first

    def _place(self, cells: _Cells, site: int, visit: int | None) -> str:
        columns = cells.columns or self._counts.columns
        some = next(filter(None, columns))
        column = some if len(columns) == 1 else None if visit is None else columns[visit]
        positions = np.atleast_1d(cells.index[site])
        position = positions[(positions >= 0).argmax() if visit is None or len(positions) == 1 else visit]
        at_visit = "" if visit is None else f", visit {self.visits[visit]}"
        if position < 0:
            return f"{some.source}, which has no row for site {quoted(self.ids[site])}{at_visit}"
        return column.place(position) if column else f"{some.source}, row {some.rows[position]}{at_visit}"


def read_survey(
    table: Table, options: ReadOptions | None = None, design: str = "counts", keys: Iterable[str] = ()
) -> Survey:
    """Read counts, removal passes or presences. `keys` are columns that, with the site, identify a unit.

    >>> survey = read_survey(read_table([[3, 0, 2], [1, None, 2]]))
    >>> survey.description
    'the array: wide, 2 sites, 3 visits, 1 missing'
    """
    options = options or ReadOptions()
    options.allow("count", "site", "visit", "year", "species", "effort", "covariates")
    if table.form == "bare" and options.header is None:
        raise InputError(
            f"{table.source} has no header. Add a first row such as site,y.1,y.2 or, "
            f"if every column is a visit, give {option('header', 0)}."
        )
    layout = find_layout(table, options, site_columns(table, options) + table.candidates("visit", options))
    table = layout.table
    visit = None if layout.numbers else _visit_column(table, options, design)
    if visit:
        order, labels, times = visit_order(visit, options, needed=design == "removal")
    else:
        times = np.array(layout.numbers or [1])
        order, labels = np.zeros(len(table), dtype=int), [str(number) for number in times]
    units, parts = find_units(table, options, (keys,) if isinstance(keys, str) else tuple(keys), visit, order)
    if not parts and not layout.numbers and len(table.columns) > 1:
        raise table.lacks("site")
    first_rows = first_positions(units)
    notes = list(table.notes)
    if visit and _gives_days(visit):
        if visit.kind == DATE and options.named("year") != "":
            refuse_long_seasons(visit, abs(times[order] - times[order[first_rows[units]]]))
        order = _rank_within(units, order)
        labels = [str(number + 1) for number in range(order.max() + 1)]
    elif design == "removal":
        check_passes(table.source, times)
    advice = "Number the visits 1, 2, 3 within each site."
    limits.check_size(table.source, len(first_rows) * len(labels), limits.SITE_VISITS, "sites × visits", advice)

    index = first_rows
    values = np.column_stack([column.counts(options, marks=design == "presence") for column in layout.columns])
    if visit:
        index = np.full((len(first_rows), len(labels)), -1)
        index[units, order] = np.arange(len(table))
        values = np.append(values, _absent_count(table, values, index, options, notes))[index]
    elif parts:
        refuse_headings(table, parts[0], np.isnan(values).all(axis=1))
    if design == "counts" and not (options.count or options.visit):
        _refuse_passes(table, layout, visit, values)
    values.flags.writeable = False

    covariates = _own_covariates(layout, index, parts, visit)
    used = [f"counts in {layout.named}"] * table.has_header + [
        f"visits in {column.name}" for column in [visit] if column
    ]
    if parts:
        used.append(("sites in " if len(parts) == 1 else "one site for each ") + " + ".join(p.name for p in parts))
    if options.covariates is not None:
        used.append(f"covariates in {_add_joined(covariates, layout, parts, first_rows, options, notes)}")
    size = [
        plural(len(first_rows), "site"),
        plural(len(labels), *("pass", "passes") if design == "removal" else ("visit",)),
    ]
    shape = ", ".join(["long" if visit else "wide", *size, f"{np.isnan(values).sum():,} missing"])
    return Survey(
        joined_labels(parts, first_rows) if parts else tuple(map(str, range(1, len(first_rows) + 1))),
        tuple(labels),
        values,
        "; ".join([f"{table.source}: {shape}", *used]),
        tuple(notes),
        _Cells(list(layout.columns), index),
        covariates,
        options,
    )


def _visit_column(table: Table, options: ReadOptions, design: str) -> Column | None:
    if design == "removal" and options.named("visit") is None and same_name("pass", table.names):
        return table.column("pass")
    return table.find("visit", options)


def _rank_within(units: Array, order: Array) -> Array:
    """Sites are visited on different days, so dates become each site's first, second and third visit."""
    by_time = np.lexsort((order, units))
    rank = np.empty_like(order)
    rank[by_time] = np.arange(len(units)) - np.searchsorted(units[by_time], units[by_time])
    return rank


def _gives_days(visit: Column) -> bool:
    return visit.kind == DATE or plain(visit.name) in DAY_NAMES


def _refuse_passes(table: Table, layout: Layout, visit: Column | None, counts: Array) -> None:
    name = visit.name if visit else layout.columns[0].name.rstrip("0123456789._ ")
    doubtful = name.lower() in _PASS_WORDS and counts.shape[1] > 1
    if "pass" in name.lower() or (doubtful and (np.diff(np.nansum(counts, axis=0)) < 0).all()):
        raise InputError(
            f"{table.source} seems to have passes. If each took its catch away, give {option('design', 'removal')}. "
            f"If they are repeated counts, say so with {option('visit' if visit else 'count', name)}."
        )


def _absent_count(table: Table, values: Array, index: Array, options: ReadOptions, notes: list[str]) -> float:
    if options.absent == "zero":
        notes.append("A visit with no row counts as 0. A site with no row at all is not part of the survey.")
        return 0
    only_sightings = len(values) >= _ROWS_WITHOUT_ZERO and (values == 1).any() and (values > 0).all()
    if options.absent is None and only_sightings and (index < 0).any():
        raise InputError(
            f"{table.source} has no count of 0, and no row for {plural(int((index < 0).sum()), 'visit')}. If nothing "
            f"was seen on those, add rows of 0, also for sites where nothing was ever seen, or give "
            f"{option('absent', 'zero')}. If they were not made, use `--absent=missing`."
        )
    return np.nan


def _own_covariates(layout: Layout, index: Array, parts: list[Column], visit: Column | None) -> dict[str, list[_Cells]]:
    table = layout.table
    counts = {column.name for column in layout.columns}
    found = _series(table, layout.numbers or (), index, counts)
    for column in table.columns:
        if column.name not in counts:
            as_text = column in parts[:1] or (column is visit and not _gives_days(column))
            found.setdefault(column.name, []).append(_Cells([column], index, as_text))
    for name in ("visit", "pass") if "pass" in layout.columns[0].name.lower() else ("visit",):
        if not same_name(name, found):
            found[name] = [_Cells([], index)]
    return found


def _series(table: Table, visits: Sequence[int], index: Array, counts: Collection[str] = ()) -> dict[str, list[_Cells]]:
    """Numbered columns that give a value for each visit. A lone x2 beside x is a column of its own."""
    found = {}
    for stem, members in table.stems.items():
        numbers = [number for number, column in members if column.name not in counts]
        lone = len(members) == 1 and same_name(stem, table.names)
        if stem and set(numbers) & set(visits) and len(set(numbers)) == len(members) and not lone:
            series = table.series(stem)
            found[stem] = [_Cells([series.get(number) for number in visits], index)]
    return found


def _add_joined(
    covariates: dict[str, list[_Cells]],
    layout: Layout,
    parts: list[Column],
    first_rows: Array,
    options: ReadOptions,
    notes: list[str],
) -> str:
    """Add the columns of the second file, and give its name."""
    its_options = replace(options, sheet=options.covariate_sheet, header=None, separator=None)
    other = read_table(options.covariates, its_options, sheet_option="covariate_sheet")
    index = join(parts, first_rows, other)
    for column in other.columns:
        if not same_name(column.name, [part.name for part in parts]):
            covariates.setdefault(column.name, []).append(_Cells([column], index))
    for stem, cells in _series(other, layout.numbers or (), index).items():
        covariates.setdefault(stem, []).extend(cells)
    notes += other.notes
    if unused := len(other) - len(np.unique(index[index >= 0])):
        notes.append(f"Not in the survey, and so not in the total: {plural(unused, 'site')} of {other.source}.")
    return other.source
