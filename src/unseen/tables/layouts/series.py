"""One number for each visit to one population: repeated counts, or the catches of removal passes."""

import re
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from unseen.core.wording import plural, quoted
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables.cells import NUMBER, TIME
from unseen.tables.column import Column, alike
from unseen.tables.guards.designs import frequencies_of_kinds, passes_as_counts
from unseen.tables.guards.doubt import refuse
from unseen.tables.guards.effort import idle_visits, seen_without_effort, unequal_effort
from unseen.tables.guards.headings import lone_heading
from unseen.tables.guards.populations import long_season, row_for_each_population, several_populations
from unseen.tables.guards.series import (
    catches_start_again,
    counts_differ,
    unnamed_order,
    unnamed_populations,
    unnamed_years,
)
from unseen.tables.layouts.counts import Layout, find_layout
from unseen.tables.layouts.records import RECORD_OPTIONS, one_species
from unseen.tables.layouts.samples import gathered_samples, one_row_a_visit, with_absent_visits
from unseen.tables.layouts.sheet import Sheet, find_repeats, integers, make_sheet
from unseen.tables.layouts.visits import check_passes, find_visits, gives_days
from unseen.tables.names import ROLES, Role, is_effort, plain, suggests_effort
from unseen.tables.options import ReadOptions
from unseen.tables.table import Table

_DETECTION = Role("detection", "detection detectionprobability detectability p")
_EFFORT = ROLES["effort"]
_SHARED = ("count", "site", "visit", "year", "species", *RECORD_OPTIONS)
_PERCENT = re.compile(r"%|per ?cent|pct", re.IGNORECASE)


@dataclass(frozen=True)
class _Series:
    """One number for each visit, whether they run along a row or down a column."""

    layout: Layout
    # The rows in the order of time.
    order: Array
    options: ReadOptions

    def counts(self) -> Array:
        return self.layout.values(self.options)[self.order].ravel()

    def refuse(self, wrong: Array, problem: str, columns: list[Column] | None = None) -> None:
        if wrong.any():
            for column, part in zip(columns or self.layout.columns, wrong.reshape(-1, len(self.order)), strict=True):
                column.take(self.order).refuse(part, problem)

    def place(self, visit: int) -> str:
        column, row = divmod(visit, len(self.order))
        return self.layout.columns[column].place(self.order[row])

    def beside(self, role: Role, made: Array) -> tuple[Array, str] | None:
        """Another number for each visit that was made, and the name of its column or stem."""
        table, numbers = self.layout.table, self.layout.numbers
        name = self.options.named(role)
        stems = [stem for stem in table.stems if plain(stem) == plain(role.name if name is None else name)]
        if numbers and stems and name != "":
            name, series = stems[0], table.series(stems[0])
            if lacking := [
                number for number, wanted in zip(numbers, made, strict=False) if wanted and number not in series
            ]:
                raise InputError(f"{table.source} has no column of {name} for number {lacking[0]}. Add one.")
            columns = alike([series.get(number, next(iter(series.values()))) for number in numbers])
        elif column := table.find(role, self.options):
            # A single effort beside a row of passes may be their sum, and says nothing of how they differ.
            if numbers and role is _EFFORT:
                return None
            name, columns = column.name, [column] * len(self.layout.columns)
        else:
            return None
        # Only the ratios of efforts matter, so 1:30 may be hours or minutes.
        kind = TIME if role is _EFFORT and columns[0].kind == TIME else NUMBER
        values = np.concatenate([column.numbers(self.options, kind)[self.order] for column in columns])
        if role is _DETECTION and _PERCENT.search(columns[0].name):
            values = self._from_percent(values, made, columns)
        top, bounds = (1, "from 0 to 1") if role is _DETECTION else (np.inf, "of 0 or more")
        wrong = made & ~((values >= 0) & (values <= top))
        self.refuse(wrong, f"cannot be the {role.name}. Give a number {bounds}.", columns)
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

    def possible_efforts(self) -> dict[str, Array]:
        """Each visit's value in the columns or stems that are named like an effort, such as "trap nights"."""
        table, numbers, counts = self.layout.table, self.layout.numbers, self.layout.columns
        if not numbers:
            others = [each for each in table.columns if each not in counts + table.candidates("visit", self.options)]
            return {each.name: each.rough_amounts()[self.order] for each in others if suggests_effort(each.name)}
        found = {stem: dict(members) for stem, members in table.stems.items() if suggests_effort(stem)}
        return {
            stem: np.array([series[number].rough_amounts()[0] if number in series else np.nan for number in numbers])
            for stem, series in found.items()
            if counts[0].name not in {column.name for column in series.values()}
        }


def _read_series(table: Table, options: ReadOptions, in_order: bool) -> _Series:
    table = gathered_samples(one_species(table, options), options)
    layout = find_layout(table, options, [])
    table = layout.table
    if not table.has_header and len(layout.columns) == 1:
        layout = replace(layout, numbers=None)
    if layout.numbers:
        refuse(row_for_each_population(table, "samples", layout.columns))
        if in_order:
            check_passes(table.source, np.array(layout.numbers))
        return _Series(layout, np.arange(1), options)
    refuse(several_populations(table, options, "site", "species", "year"))
    visit = table.find("visit", options)
    refuse(long_season(table, visit, options))
    if (labels := table.columns[0]) is not layout.columns[0]:
        refuse(lone_heading(table, labels, layout.columns[0].missing(options), options))
    if visit:
        one_row_a_visit(table, visit, layout.columns)
    if not (in_order and visit):
        divides = catches_start_again if in_order else counts_differ
        refuse(unnamed_populations(table, options, partial(divides, layout.columns[0].rough_numbers())))
    refuse(unnamed_years(table, [each for each in table.columns if each not in layout.columns], options, split=True))
    if visit is None:
        refuse(unnamed_order(table, layout.columns, options) if in_order else None)
        return _Series(layout, np.arange(len(table)), options)
    table = with_absent_visits(table, visit, layout.columns, options, numbered_on=in_order)
    layout = Layout(table, [table.column(layout.columns[0].name)], None)
    # The order of counts does not matter, so their dates need not be understood.
    if not in_order:
        return _Series(layout, np.arange(len(table)), options)
    visits = find_visits(table.column(visit.name), options, needs_order=True)
    table.column(visit.name).refuse(np.bincount(visits.order)[visits.order] > 1, "is the same pass as another row's.")
    if not (visits.dated or gives_days(visit)):
        check_passes(table.source, visits.times)
    return _Series(layout, np.argsort(visits.order), options)


def read_counts(table: Table, options: ReadOptions | None = None) -> Sheet:
    """Read repeated counts of one population.

    Parameters
    ----------
    table, options
        What `read_table` gave, and how to read it.

    Returns
    -------
    Sheet
        Its arguments are `counts`, with None for a missed visit, and `detection` if the table gives it.

    Examples
    --------
    >>> from unseen.tables import read_table
    >>> read_counts(read_table([[7, None, 1]])).arguments
    {'counts': [7, None, 1]}
    """
    options = options or ReadOptions()
    options.allow(*_SHARED, _DETECTION, "frequency")
    series = _read_series(table, options, in_order=False)
    table, counts = series.layout.table, series.counts()
    refuse(passes_as_counts(next(iter(table.candidates("visit", options)), None), counts, options))
    efforts = {name: values for name, values in series.possible_efforts().items() if is_effort(name)}
    for name, effort in efforts.items():
        idle, contradicted = idle_visits(effort, counts)
        if not contradicted.any():
            counts[idle] = np.nan
        elif options.named("effort") is None:
            raise seen_without_effort(series.place(int(contradicted.argmax())), name)
    made = ~np.isnan(counts)
    repeats, used = np.ones(len(counts), dtype=int), {"counts": series.layout.named}
    if frequencies := find_repeats(table, options, series.layout.columns, "count"):
        repeats, used["frequencies"] = frequencies[0][series.order], frequencies[1]
        if options.named("frequency") is None:
            refuse(frequencies_of_kinds(counts, repeats, frequencies[1], table.source))
    if not repeats[made].any():
        raise InputError(f"{table.source}: every count is missing. Write 0 for a visit on which nothing was seen.")
    arguments: dict[str, Any] = {"counts": integers(counts.repeat(repeats))}
    if detection := series.beside(_DETECTION, made):
        rates, used["detection"] = detection
        # A missed visit needs no rate, and any will do in its place.
        arguments["detection"] = np.where(made, rates, rates[made][0]).repeat(repeats).tolist()
    elif options.named("effort") is None:
        refuse(unequal_effort(table.source, {name: values[made] for name, values in efforts.items()}, passes=False))
    size = f"{plural(int(repeats.sum()), 'visit')}, {repeats[~made].sum():,} missing"
    cells = [
        f"row {row}, column {quoted(each.name)}" for each in series.layout.columns for row in each.rows[series.order]
    ]
    places = np.array(cells, dtype=object).repeat(repeats)
    return replace(make_sheet(table, arguments, size, used), places=tuple(places))


def read_removals(table: Table, options: ReadOptions | None = None) -> Sheet:
    """Read the catch of each pass. Passes left empty at the end were not made.

    Parameters
    ----------
    table, options
        What `read_table` gave, and how to read it.

    Returns
    -------
    Sheet
        Its arguments are `catches`, and `effort` if the table gives it.

    Examples
    --------
    >>> from unseen.tables import read_table
    >>> read_removals(read_table([[38, 26, None]])).arguments
    {'catches': [38, 26]}
    """
    options = options or ReadOptions()
    options.allow(*_SHARED, "effort")
    series = _read_series(table, options, in_order=True)
    table, catches = series.layout.table, series.counts()
    made = ~np.isnan(catches)
    needed = np.arange(len(made)) <= np.flatnonzero(made).max(initial=0)
    series.refuse(needed & ~made, "is not a catch. Only the last passes can be missing; write 0 if nothing was caught.")
    used = {"catches": series.layout.named}
    if effort := series.beside(_EFFORT, made):
        idle, contradicted = idle_visits(effort[0], catches)
        if contradicted.any():
            raise seen_without_effort(series.place(int(contradicted.argmax())), effort[1])
        made &= ~idle
        if not made.any():
            raise InputError(f"{table.source}: every pass has an effort of 0.")
    elif options.named("effort") is None:
        efforts = {name: values[made] for name, values in series.possible_efforts().items()}
        refuse(unequal_effort(table.source, efforts, passes=True))
    arguments = {"catches": integers(catches[made])}
    size = plural(len(arguments["catches"]), "pass", "passes")
    if not effort:
        return make_sheet(table, arguments, f"{size} of equal effort", used)
    return make_sheet(table, arguments | {"effort": effort[0][made].tolist()}, size, used | {"effort": effort[1]})
