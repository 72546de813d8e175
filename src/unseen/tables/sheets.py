"""The layouts that describe one population, each read into the arguments of its design."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from unseen.core.wording import listed, plural, quoted
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables import limits
from unseen.tables.cells import NUMBER, TIME
from unseen.tables.column import Column, alike
from unseen.tables.layout import (
    Layout,
    check_passes,
    find_layout,
    first_repeat,
    is_one_list,
    refuse_headings,
    visit_labels,
    visit_order,
)
from unseen.tables.names import plain, suggests_effort
from unseen.tables.options import ReadOptions, option
from unseen.tables.populations import check_one_population, check_one_season
from unseen.tables.table import Table

_PERCENT = re.compile(r"%|per ?cent|pct", re.IGNORECASE)


@dataclass(frozen=True)
class Sheet:
    """Keyword arguments for a design, with one line on what was read."""

    arguments: dict[str, Any]
    description: str
    notes: tuple[str, ...] = ()


def make_sheet(table: Table, arguments: dict[str, Any], size: str, used: dict[str, str]) -> Sheet:
    columns = [f"{role} in {name}" for role, name in used.items() if table.has_header]
    return Sheet(arguments, "; ".join([f"{table.source}: {size}", *columns]), table.notes)


def complete_counts(column: Column, options: ReadOptions) -> list[int]:
    values = column.counts(options)
    column.refuse(np.isnan(values), "is not a number. Fill it in, with 0 if there were none.")
    return _integers(values)


def _integers(values: Array) -> list[Any]:
    return [None if value != value else int(value) for value in values.tolist()]


@dataclass(frozen=True)
class _Series:
    """One number for each visit, whether they run along a row or down a column."""

    layout: Layout
    # The rows in the order of time.
    order: Array
    options: ReadOptions
    # Among all the passes, those that have a row; None unless the others stand for a catch of 0.
    listed: Array | None = None

    def counts(self) -> Array:
        return np.concatenate([column.counts(self.options)[self.order] for column in self.layout.columns])

    def refuse(self, wrong: Array, problem: str, columns: list[Column] | None = None) -> None:
        for column, part in zip(columns or self.layout.columns, wrong.reshape(-1, len(self.order)), strict=True):
            column.take(self.order).refuse(part, problem)

    def beside(self, role: str, made: Array) -> tuple[Array, str] | None:
        """Another number for each visit that was made, and the name of its column or stem."""
        table, numbers = self.layout.table, self.layout.numbers
        name = self.options.named(role)
        stems = [stem for stem in table.stems if plain(stem) == plain(role if name is None else name)]
        if numbers and stems and name != "":
            name, series = stems[0], table.series(stems[0])
            if lacking := [
                number for number, wanted in zip(numbers, made, strict=False) if wanted and number not in series
            ]:
                raise InputError(f"{table.source} has no column of {name} for number {lacking[0]}. Add one.")
            columns = alike([series.get(number, next(iter(series.values()))) for number in numbers])
        elif column := table.find(role, self.options):
            # A single effort beside a row of passes may be their sum, and says nothing of how they differ.
            if numbers and role == "effort":
                return None
            name, columns = column.name, [column] * len(self.layout.columns)
        else:
            return None
        for column in columns:
            column.refuse(column.kinds == TIME, f"is a time. Write the {role} as a plain number, such as of minutes.")
        values = np.concatenate([column.numbers(self.options)[self.order] for column in columns])
        if role == "detection" and _PERCENT.search(columns[0].name):
            values = self._from_percent(values, made, columns)
        top, bounds = (1, "from 0 to 1") if role == "detection" else (np.inf, "of 0 or more")
        self.refuse(
            made & ~((values >= 0) & (values <= top)), f"cannot be the {role}. Give a number {bounds}.", columns
        )
        return values, name

    def _from_percent(self, values: Array, made: Array, columns: list[Column]) -> Array:
        unsigned = ~np.concatenate([column.percentages()[self.order] for column in columns])
        if not (values[unsigned] > 1).any():
            self.refuse(
                made & unsigned & (values > 0),
                "could be a percentage, as the column's name says, or a probability. "
                "Write each with its sign, as in 50%, or take the percent out of the name.",
                columns,
            )
        return np.where(unsigned, values / 100, values)

    def refuse_unnamed_effort(self, made: Array) -> None:
        """Passes of unequal length bias the answer, so a column such as "trap nights" cannot be passed over."""
        table, numbers = self.layout.table, self.layout.numbers
        if numbers:
            passes = np.array(numbers)[made]
            found = {stem: [each for at, each in series if at in passes] for stem, series in table.stems.items()}
        else:
            others = [each for each in table.columns if each not in table.candidates("visit", self.options)]
            found = {each.name: [each.take(self.order[made])] for each in others}
        counts = {column.name for column in self.layout.columns}
        for name, columns in found.items():
            if suggests_effort(name) and columns and columns[0].name not in counts:
                values = np.concatenate([column.rough_numbers() for column in columns])
                if len(np.unique(values[~np.isnan(values)])) > 1:
                    raise InputError(
                        f"{table.source}: {quoted(name)} differs between passes. If it is their effort, give "
                        f'{option("effort", name)}. If the effort was equal, use `--columns.effort=""`.'
                    )


def _frequencies(table: Table, options: ReadOptions, values: list[Column], what: str) -> tuple[Array, str] | None:
    """How often each row's value came up, in a table of values and their frequencies."""
    name, others = options.named("frequency"), [each for each in table.columns if each not in values]
    usual = next((each for each in others if plain(each.name) in ("frequency", "freq")), None)
    column = table.column(name) if name else usual
    if name == "" or not column or len(values) > 1:
        return None
    if not name and (len(others) > 1 or "hz" in column.name.lower()):
        raise InputError(
            f"{table.source}: if {quoted(column.name)} says how often each {what} came up, give "
            f'{option("frequency", column.name)}. If each row stands once, use `--columns.frequency=""`.'
        )
    repeats = complete_counts(column, options)
    limits.check_size(table.source, sum(repeats), limits.VISITS, "observations", f"Check column {quoted(column.name)}.")
    return np.array(repeats), column.name


def _read_series(table: Table, options: ReadOptions, removal: bool) -> _Series:
    options.allow("count", "site", "visit", "year", "species", *(["effort"] if removal else ["detection", "frequency"]))
    layout = find_layout(table, options, [])
    table = layout.table
    if not table.has_header and len(layout.columns) == 1:
        layout = replace(layout, numbers=None)
    if layout.numbers:
        if len(table) > 1:
            raise _several(table, "samples", layout.columns)
        if removal:
            check_passes(table.source, np.array(layout.numbers))
        return _Series(layout, np.arange(1), options)
    check_one_population(table, options, ("site", "species", "year"))
    visit = table.find("visit", options)
    check_one_season(visit, options)
    if (labels := table.columns[0]) is not layout.columns[0]:
        refuse_headings(table, labels, layout.columns[0].missing(options))
    if visit is None:
        return _Series(layout, np.arange(len(table)), options)
    # The order of counts does not matter, so their dates need not be understood.
    order, _, times = visit_order(visit, options, needed=True) if removal else (visit_labels(visit)[0], [], None)
    if pair := first_repeat(order):
        raise InputError(
            f"{table.source}, rows {table.rows[pair[0]]} and {table.rows[pair[1]]} both give {visit.name} "
            f"{quoted(visit.cell(pair[0]))}. Correct one or, if they are different samples, use `--by COLUMN` with the "
            f"column that tells them apart. If they are separate visits, give {option('visit', '')}."
        )
    if times is None:
        return _Series(layout, np.argsort(order), options)
    among_all, labels_of_all, all_times = visit_order(table.with_other_species(visit), options, needed=True)
    has_row = np.isin(np.arange(len(all_times)), among_all[-len(table) :])
    if options.absent is None and not has_row.all():
        raise InputError(
            f"{table.source} has no row for {visit.name} {labels_of_all[has_row.argmin()]} here, though other species "
            f"do. If nothing was caught, give {option('absent', 'zero')}; if it was not sought, `--absent=missing`."
        )
    filled = options.absent == "zero" and not has_row.all()
    check_passes(table.source, all_times if filled else times, visit.kind)
    return _Series(layout, np.argsort(order), options, has_row if filled else None)


def _several(table: Table, what: str, used: list[Column]) -> InputError:
    if not table.has_header:
        return InputError(
            f"{table.source} has several rows and columns but no header. Give one row or one column of numbers, "
            "with no commas inside a number, or add a first row that names the columns, such as pass,catch."
        )
    names = [name for name in table.names if name not in {column.name for column in used}]
    return InputError(
        f"{table.source} has {len(table):,} {what}, one in each row. For an answer each, use `--by COLUMN` with "
        + (f"the column that names them, one of {listed(names)}." if names else "a column that names them.")
    )


def read_counts(table: Table, options: ReadOptions | None = None) -> Sheet:
    """Repeated counts of one population, with None for a missed visit, and the detection rates if given."""
    series = _read_series(table, options or ReadOptions(), removal=False)
    counts = series.counts()
    made = ~np.isnan(counts)
    repeats, used = np.ones(len(counts), dtype=int), {"counts": series.layout.named}
    if frequencies := _frequencies(series.layout.table, series.options, series.layout.columns, "count"):
        repeats, used["frequencies"] = frequencies[0][series.order], frequencies[1]
    if not repeats[made].any():
        raise InputError(f"{table.source}: every count is missing. Write 0 for a visit on which nothing was seen.")
    arguments: dict[str, Any] = {"counts": _integers(counts.repeat(repeats))}
    if detection := series.beside("detection", made):
        rates, used["detection"] = detection
        # A missed visit needs no rate, and any will do in its place.
        arguments["detection"] = np.where(made, rates, rates[made][0]).repeat(repeats).tolist()
    size = f"{plural(int(repeats.sum()), 'visit')}, {repeats[~made].sum():,} missing"
    return make_sheet(series.layout.table, arguments, size, used)


def read_removals(table: Table, options: ReadOptions | None = None) -> Sheet:
    """The catch of each pass, and its effort if given. Passes left empty at the end were not made."""
    series = _read_series(table, options or ReadOptions(), removal=True)
    catches = series.counts()
    made = ~np.isnan(catches)
    needed = np.arange(len(made)) <= np.flatnonzero(made).max(initial=0)
    series.refuse(needed & ~made, "is not a catch. Only the last passes can be missing; write 0 if nothing was caught.")
    arguments = {"catches": _integers(catches[made])}
    used = {"catches": series.layout.named}
    if effort := series.beside("effort", made):
        arguments["effort"], used["effort"] = effort[0][made].tolist(), effort[1]
    elif series.options.named("effort") is None:
        series.refuse_unnamed_effort(made)
    if series.listed is not None:
        if effort or not made.all():
            raise InputError(f"{table.source}: with efforts or missing catches, every pass needs its row. Add them.")
        arguments["catches"] = _integers(np.where(series.listed, catches[np.cumsum(series.listed) - 1], 0))
    size = plural(len(arguments["catches"]), "pass", "passes") + " of equal effort" * (not effort)
    return make_sheet(series.layout.table, arguments, size, used)


def read_serials(table: Table, options: ReadOptions | None = None) -> Sheet:
    """Serial numbers, down a column or along a bare row."""
    options = options or ReadOptions()
    options.allow("serial", "frequency")
    bare = not table.has_header and len(table) == 1
    columns = list(table.columns) if bare else [_only_column(table, "serial", options)]
    values = np.concatenate([column.counts(options) for column in columns])
    used = {"serials": columns[0].name}
    if frequencies := _frequencies(table, options, columns, "serial number"):
        values, used["frequencies"] = values.repeat(frequencies[0]), frequencies[1]
    serials = _integers(values[~np.isnan(values)])
    if not serials:
        raise InputError(f"{table.source} has no serial numbers.")
    size = f"{plural(len(serials), 'serial number')}, {len(values) - len(serials):,} missing"
    return make_sheet(table, {"serials": serials}, size, used)


def _only_column(table: Table, role: str, options: ReadOptions) -> Column:
    if is_one_list(table, options) and table.columns[0].kind == NUMBER:
        return table.find(role, options) or table.columns[0]
    return table.require(role, options)


def read_socks(table: Table, options: ReadOptions | None = None) -> Sheet:
    """The odd socks of one wash, and its pairs if given."""
    options = options or ReadOptions()
    options.allow("odd", "pairs")
    found = {"odd": table.require("odd", options), "pairs": table.find("pairs", options)}
    if len(table) > 1:
        raise _several(table, "washes", list(filter(None, found.values())))
    arguments = {role: complete_counts(column, options)[0] for role, column in found.items() if column}
    return make_sheet(table, arguments, "1 wash", {role: column.name for role, column in found.items() if column})
