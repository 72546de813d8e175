"""Find who was caught when, in whichever layout the table has."""

from dataclasses import dataclass, replace

import numpy as np

from unseen.core.wording import listed, quoted
from unseen.numerics.arrays import Array
from unseen.tables import limits
from unseen.tables.cells import DATE
from unseen.tables.codes import first_positions
from unseen.tables.column import Column
from unseen.tables.guards.captures import (
    list_among_traits,
    trait_among_lists,
    unlikely_frequencies,
    unnamed_frequencies,
)
from unseen.tables.guards.doubt import Doubt, refuse
from unseen.tables.guards.individuals import record_numbers_as_animals, repeated_individual
from unseen.tables.guards.populations import (
    dividers,
    mark_groups,
    periods_of_open_log,
    restarted_log,
    several_populations,
)
from unseen.tables.guards.totals import should_drop, without_sum_row
from unseen.tables.layouts import flags
from unseen.tables.layouts.logs import animal_codes, find_occasions, identify_animals
from unseen.tables.layouts.occasions import Occasions, of_columns, unnamed
from unseen.tables.layouts.records import one_species
from unseen.tables.layouts.strings import HISTORY, as_matrix, as_strings, is_strings, read_strings
from unseen.tables.names import DAY_NAMES, LIST_WORDS, Role, numbered, plain, words
from unseen.tables.options import ReadOptions, option
from unseen.tables.table import Table, ends_in_sum

_LOST = Role("lost", "lost dead died killed removed notreleased lossoncapture")
_LISTS = frozenset(LIST_WORDS[:4])
# What else a log may call its occasions, if no column has a usual name for a visit.
_OTHER_OCCASIONS = (
    *("secondary", "secondaryoccasion", "secondarysession", "secondaryperiod"),
    *("sample", "event", "trip", "week", "month", "time", "year", "yr", "season"),
)
# With more dates than this over several years, each is hardly meant as an occasion of its own.
_MOST_DATED_OCCASIONS = 30


@dataclass(frozen=True)
class Captures:
    """A history and a frequency, negative if not released, for each row of `individuals`."""

    table: Table
    individuals: Table
    histories: list[str]
    numbers: Array
    occasions: Occasions
    used: dict[str, str]


def find_captures(table: Table, options: ReadOptions, noun: str, is_open: bool) -> Captures:
    """`noun` is the word for an occasion. In an open population, years and sessions are the occasions."""
    options.allow("count", "site", "visit", "year", "species", "history", "frequency", "animal", _LOST, "ids", "rows")
    table = one_species(table, options)
    refuse(several_populations(table, options, "species") or mark_groups(table, options))
    animal = table.find("animal", options)
    has_histories = options.count or table.find(HISTORY, options)
    if animal and not has_histories and (visit := _log_occasions(table, options, animal, noun, is_open)):
        return _from_log(table, options, animal, visit, noun, is_open)
    return _from_rows(table, options, noun)


def _from_rows(table: Table, options: ReadOptions, noun: str) -> Captures:
    frequencies = _find_frequencies(table, options)
    if frequencies and not table.columns[0].cell(-1):
        table = without_sum_row(table, frequencies, options)
        frequencies = _find_frequencies(table, options)
    animal = table.find("animal", options)
    others = [*frequencies, *filter(None, [animal, table.find(_LOST, options) if options.named(_LOST) else None])]
    bare_strings = not table.has_header and is_strings(table.columns[0]) and len(table.columns) <= 2
    if strings := (table.columns[0] if bare_strings else table.find(HISTORY, options)):
        columns, histories = [strings], _closed_strings(strings)
        frequencies = list(table.columns[1:]) if bare_strings else frequencies
        occasions, used = unnamed(len(histories[0])), {"histories": strings.name}
    else:
        columns, occasions = of_columns(flags.occasion_columns(table, options, others), options)
        occasions = occasions if table.has_header else unnamed(len(columns))
        seen = flags.read_flags(columns, options)
        histories, used = as_strings(seen), {f"{noun}s": ", ".join(occasions.names)}
        if len(frequencies) == 1 and _adds_up(frequencies[0], seen, bool(animal), options):
            frequencies = []
    if not others:
        refuse(unnamed_frequencies(table, histories, columns + frequencies, options))
    if len(frequencies) == 1 and table.form == "named":
        refuse(unlikely_frequencies(table, frequencies[0], histories, animal, options))
    if frequencies:
        used["frequencies"] = ", ".join(column.name for column in frequencies)
    numbers = _signed_numbers(histories, frequencies, options)
    if not strings and not options.count and not all(numbered(column.name) for column in columns):
        refuse(list_among_traits(table, columns, seen, numbers))
        refuse(trait_among_lists(table, columns, seen, abs(numbers)))
    if occasions.ordered or options.named(_LOST):
        numbers = np.where(_not_released(table, options), -abs(numbers), numbers)
    captures = Captures(table, table, histories, numbers, occasions, used)
    if animal and not frequencies:
        codes = animal_codes(animal)
        refuse(repeated_individual(table, animal, None, options))
        return _merged(captures, codes)
    return captures


def _find_frequencies(table: Table, options: ReadOptions) -> list[Column]:
    """The column that says how many had each history, or several that are to be added up."""
    if name := options.named("frequency"):
        return table.several(name)
    column = table.find("frequency", options) if table.has_header and options.rows != "count" else None
    return [column] if column else []


def _closed_strings(column: Column) -> list[str]:
    histories = read_strings(column)
    column.refuse(
        np.array(["." in history for history in histories]),
        "has a '.' for an occasion with no survey, which these models cannot allow for. "
        "If nobody was sought then, leave that occasion out of every history.",
    )
    return histories


def _signed_numbers(histories: list[str], frequencies: list[Column], options: ReadOptions) -> Array:
    numbers = np.zeros(len(histories), dtype=np.int64) if frequencies else np.ones(len(histories), dtype=np.int64)
    never = np.array(["1" not in history for history in histories])
    for column in frequencies:
        rough = column.rough_numbers()
        # As in MARK, a minus sign marks those that were not released.
        lost = (rough < 0) & ~column.missing(options) & (len(frequencies) == 1)
        # A table of all combinations leaves the frequency of "never seen" blank: it is what we are to estimate.
        known = ~(never & np.isnan(rough))
        sizes = replace(column, cells=np.where(lost, -rough, column.cells.astype(object))).take(known)
        numbers[known] += np.where(lost[known], -1, 1) * sizes.complete_counts(options)
    return numbers


def _not_released(table: Table, options: ReadOptions) -> Array:
    """Which rows say that the animal was not let go again."""
    if options.named(_LOST):
        return np.asarray(flags.read_flags([table.require(_LOST, options)], options)[:, 0])
    for column in table.candidates(_LOST, options):
        if column.is_flags and column.ticked.any():
            raise Doubt(
                f"{table.source}: {quoted(column.name)} suggests that some animals were not released.",
                {"it marks those": option(_LOST, column.name), "all were released": option(_LOST, "")},
            )
    return np.zeros(len(table), dtype=bool)


def _merged(captures: Captures, animals: Array) -> Captures:
    """One history for each animal, from all its rows."""
    seen = np.zeros((animals.max() + 1, len(captures.occasions.names)), dtype=bool)
    np.logical_or.at(seen, animals, as_matrix(captures.histories) == b"1")
    numbers = np.ones(len(seen), dtype=np.int64)
    numbers[animals[captures.numbers < 0]] = -1
    individuals = captures.table.take(first_positions(animals))
    return replace(captures, individuals=individuals, histories=as_strings(seen), numbers=numbers)


def _adds_up(frequency: Column, seen: Array, has_ids: bool, options: ReadOptions) -> bool:
    """Whether a column such as "total" counts each animal's captures, rather than the animals."""
    what = f"{frequency.source}, column {quoted(frequency.name)} is the sum of each row"
    return (
        options.named("frequency") is None
        and (
            (has_ids and seen.sum() > len(seen))
            or ends_in_sum(np.vstack([seen.T, frequency.rough_numbers()]))
            or plain(frequency.name) == "total"
        )
        and bool((seen.sum(axis=1) == frequency.rough_numbers()).all())
        and should_drop(what, options)
    )


def _log_occasions(table: Table, options: ReadOptions, animal: Column, noun: str, is_open: bool) -> Column | None:
    """The occasion column of a log. A date beside 0/1 columns is only when the animal was first caught."""
    if options.named("visit") is not None:
        return table.find("visit", options)
    lists = table.called(*_LISTS)
    if noun == "list":
        lists += [each for each in table.columns if set(words(each.name)[-1:]) & _LISTS and not each.is_flags]
    sessions = [each for each in table.called("session") if each.level_count > 1]
    periods = dividers(table, options, "year") + sessions if is_open else []
    other = lists[0] if lists else table.first_called(*_OTHER_OCCASIONS)
    visit = periods[0] if periods else table.find("visit", options) or other
    if visit and not is_open and plain(visit.name) == "session":
        visit = _within_session(table, visit)
    ticks = flags.flag_columns(table, [animal, *filter(None, [visit])])
    if len(ticks) > 1 and animal.level_count == len(table):
        return None
    # A log often has flags such as "recapture" and "scrotal", but only a history has a tick on every row.
    if len(ticks) > 1 and np.any([column.ticked for column in ticks], axis=0).all():
        if options.rows != "sum":
            refuse(repeated_individual(table, animal, visit, options))
        return None
    if visit and lists and plain(visit.name) in DAY_NAMES:
        raise table.undecided("visit", [lists[0].name, visit.name])
    return visit


def _within_session(table: Table, session: Column) -> Column:
    """Sessions are the occasions, unless there is only one, or the days start again in each."""
    for day in table.called(*DAY_NAMES):
        again = day.kind != DATE and table.codes([day, session]).max() + 1 > day.level_count
        if day.level_count > 1 and (again or session.level_count == 1):
            return day
    return session


def _from_log(table: Table, options: ReadOptions, animal: Column, visit: Column, noun: str, is_open: bool) -> Captures:
    refuse(record_numbers_as_animals(table, animal, visit, options))
    table, animals = identify_animals(table, animal, options)
    if plain(visit.name) not in LIST_WORDS:
        refuse((periods_of_open_log if is_open else restarted_log)(table, options, animal, visit))
    codes, occasions, described = find_occasions(table, visit, options)
    count = len(occasions.names)
    if is_open and occasions.span_years and visit.kind == DATE and count > _MOST_DATED_OCCASIONS and not options.visit:
        raise Doubt(
            f"{table.source}, column {quoted(visit.name)} has {count:,} dates over several years.",
            {"each year is one occasion": option("year_from", visit.name), "each date is": option("visit", visit.name)},
        )
    if not is_open and occasions.times and visit.kind != DATE and (np.diff(occasions.times) > 1).any():
        table = table.noting(
            f"The log has only occasions {listed(occasions.names)}. Any on which nothing was caught need 0/1 columns "
            "to count."
        )
    shape = int(animals.max() + 1), count
    limits.check_size(table.source, shape[0] * count, limits.CELLS, "animals × occasions", "Use longer occasions.")
    # A log may also list the occasions on which an animal was not caught.
    outcome = table.find("count", options)
    caught = flags.read_flags([outcome], options)[:, 0] if outcome and outcome.is_flags else np.ones(len(table), bool)
    rows = np.flatnonzero(caught & (animals >= 0))
    rows = rows[np.argsort(codes[rows], kind="stable")]
    seen = np.zeros(shape, dtype=bool)
    seen[animals[rows], codes[rows]] = True
    found, first = np.unique(animals[rows], return_index=True)
    numbers = np.ones(shape[0], dtype=np.int64)
    if occasions.ordered:
        lost = _not_released(table, options) & (animals >= 0)
        last = count - 1 - seen[:, ::-1].argmax(axis=1)
        animal.refuse(lost & (codes < last[animals]), "was not released, but is caught again later. Correct one row.")
        numbers[animals[lost]] = -1
    used = {"animals": animal.name, f"{noun}s": described}
    return Captures(table, table.take(rows[first]), as_strings(seen[found]), numbers[found], occasions, used)
