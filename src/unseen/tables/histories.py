"""Capture histories: as strings, as a 0/1 column for each occasion or list, or as a log of captures."""

import math
import re
from collections import Counter

import numpy as np

from unseen.core.wording import listed, plural, quoted
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables import limits
from unseen.tables.cells import NUMBER, TEXT
from unseen.tables.column import MARKS, Column
from unseen.tables.layout import find_layout, first_repeat
from unseen.tables.logs import Occasions, animal_codes, find_occasions, refuse_untagged
from unseen.tables.names import DAY_NAMES, TRAITS, fold, numbered, plain
from unseen.tables.options import ReadOptions, option
from unseen.tables.populations import check_one_log, check_one_population, pooled_over
from unseen.tables.sheets import Sheet, complete_counts, make_sheet
from unseen.tables.table import Table
from unseen.tables.totals import ends_in_sum, should_drop, without_sum_row

# Traits that are often coded 0 or 1, and would pass for another list.
_TRAITS = TRAITS | {"dead", "died", "group", "treatment"}
_LISTS = ("list", "source", "register")
_AS_TEXT = "A spreadsheet drops the zeros from the front of 0011: format the column as text and enter them again."


def read_histories(table: Table, options: ReadOptions | None = None) -> Sheet:
    """How many animals had each history, as in {"0110": 3}."""
    options = options or ReadOptions()
    options.allow("count", "site", "visit", "year", "species", "history", "frequency", "animal")
    check_one_population(table, options, ("species",))
    if table.form == "mark" and not options.groups and len(groups := table.column("group").categories[1]) > 1:
        raise InputError(
            f"{table.source} seems to hold {len(groups)} groups. Use `--by group` for an answer each, or say how many "
            f"of the numbers after each history to add up as frequencies with {option('groups', len(groups))}."
        )
    frequency = table.find("frequency", options) if table.has_header else None
    if frequency and not table.columns[0].cell(-1):
        table = without_sum_row(table, [frequency], options)
        frequency = table.find("frequency", options)
    if frequency and options.named("frequency") is None and _numbers_rows(frequency):
        raise InputError(
            f"{table.source}: {quoted(frequency.name)} seems to number the rows. If each row is one individual, use "
            f'`--columns.frequency=""`; if it says how many had each, give {option("frequency", frequency.name)}.'
        )
    animal = table.find("animal", options)
    used = {}
    if not table.has_header and _is_strings(table.columns[0]) and len(table.columns) <= 2:
        histories, frequency = _strings(table.columns[0]), table.columns[1] if len(table.columns) == 2 else None
    elif column := table.find("history", options):
        histories, used["histories"] = _strings(column), column.name
        if not (frequency or animal):
            _refuse_unnamed_frequencies(table, histories, [column], options)
    elif animal and not options.count and (visit := _log_occasions(table, options)):
        refuse_untagged(animal, options)
        if plain(visit.name) not in _LISTS:
            check_one_log(table, options, animal, visit)
        occasions = find_occasions(table, visit, options)
        histories = _from_log(table, animal, occasions, options)
        used = {"animals": animal.name, "occasions": occasions.described}
        if occasions.note:
            table = table.noting(occasions.note)
        animal = frequency = None
    else:
        columns = _occasion_columns(table, options, [animal, frequency])
        seen = _flags(columns, options)
        histories, used["occasions"] = _spelt(seen), ", ".join(column.name for column in columns)
        if not (frequency or animal):
            _refuse_unnamed_frequencies(table, histories, columns, options)
        if frequency and _adds_up(frequency, seen, options):
            frequency = None

    if animal and not frequency and (pair := first_repeat(animal_codes(animal))):
        raise InputError(f"{animal.place(pair[1])} repeats row {table.rows[pair[0]]}. Keep one row for each animal.")
    if frequency:
        used["frequencies"] = frequency.name
    tally = _tally(table, histories, frequency, options)
    size = f"{plural(sum(tally.values()), 'individual')}, {plural(len(histories[0]), 'occasion')}"
    if pooled := [name for name in pooled_over(table, options) if name not in used.get("occasions", "").split(", ")]:
        size += f", pooled over {' and '.join(pooled)}"
    return make_sheet(table, {"histories": tally}, size, used)


def _tally(table: Table, histories: list[str], frequency: Column | None, options: ReadOptions) -> dict[str, int]:
    never = np.array(["1" not in history for history in histories])
    numbers = np.ones(len(histories), dtype=int)
    if frequency:
        frequency.refuse(
            (frequency.rough_numbers() < 0) & ~frequency.missing(options),
            "marks animals lost on capture, which these models cannot allow for. Use `unseen recaptures` with the "
            "numbers released, or leave those animals out and add them to the answer.",
        )
        # A table of all combinations leaves the frequency of "never seen" blank: it is what we are to estimate.
        known = ~(never & np.isnan(frequency.rough_numbers()))
        numbers[~known] = 0
        numbers[known] = complete_counts(frequency.take(known), options)
    if (wrong := never & (numbers > 0)).any():
        raise InputError(
            f"{table.source}, row {table.rows[wrong.argmax()]}: the history is all zeros, but only those seen at least "
            "once can be listed. Correct the row or delete it."
        )
    tally: Counter[str] = Counter()
    for history, number in zip(histories, numbers.tolist(), strict=True):
        tally[history] += number
    if not +tally:
        raise InputError(f"{table.source} lists nobody who was seen.")
    return dict(sorted((+tally).items()))


def _refuse_unnamed_frequencies(table: Table, histories: list[str], used: list[Column], options: ReadOptions) -> None:
    """Where no history comes twice, a column of numbers probably says how many animals had each."""
    if options.named("frequency") is not None or len(set(histories)) < len(histories):
        return
    taken = {column.name for column in used}
    numeric = [each for each in table.columns if each.name not in taken and each.kind == NUMBER]
    names = [each.name for each in numeric if not _is_regular(each) and not _is_flags(each)]
    if names:
        raise InputError(
            f"{table.source}: if one of {listed(names)} says how many had each history, name it with "
            f"{option('frequency', names[0])}. If several do, add them up in one column. "
            'If each row is one individual, use `--columns.frequency=""`.'
        )


def _is_strings(column: Column) -> bool:
    return bool(column.matches(re.compile(r"[01.]{2,}$")).any())


def _strings(column: Column) -> list[str]:
    codes, labels = column.categories
    column.refuse(
        column.matches(re.compile(r"(?=.*\.)[01.]+$")),
        "has a '.' for an occasion with no survey, which these models cannot allow for. "
        "If nobody was sought then, delete that occasion from every history.",
    )
    column.refuse(~column.matches(re.compile(r"'?[01][01 ]*$")), "is not a history of 0s and 1s, such as 0110.")
    histories = np.array([label.lstrip("'").replace(" ", "") for label in labels], dtype=object)
    lengths = np.array([len(history) for history in histories])
    column.refuse(
        (lengths < lengths.max())[codes], f"is shorter than the {lengths.max()} occasions of others. {_AS_TEXT}"
    )
    if lengths.max() > 15:
        numeric = np.array([not isinstance(cell, str) for cell in column.cells])
        column.refuse(numeric, "is stored as a number, which keeps only 15 digits. Format the column as text.")
    return list(histories[codes])


def _spelt(seen: Array) -> list[str]:
    digits = np.ascontiguousarray(seen, dtype=np.uint8) + np.uint8(ord("0"))
    return [row.tobytes().decode() for row in digits]


def _occasion_columns(table: Table, options: ReadOptions, others: list[Column | None]) -> list[Column]:
    if options.count:
        return find_layout(table, ReadOptions(count=options.count, totals="keep"), []).columns
    if not table.has_header:
        return list(table.columns)
    flags = [column for column in table.columns if column not in others and _is_flags(column)]
    flags = [column for column in flags if plain(column.name) not in _TRAITS and column.name not in table.keys]
    stems = {
        parts[0] for column in flags if (parts := numbered(column.name)) and len(table.stems.get(parts[0], [])) > 1
    }
    if len(stems) == 1:
        series = list(table.series(*stems).values())
        if {column.name for column in flags} <= {column.name for column in series}:
            return series
    if len(flags) < 2:
        raise InputError(
            f"{table.source}: no capture histories among {listed(table.names)}. Give a column 'history', a 0/1 column "
            f"for each occasion, or columns 'animal' and 'occasion'; or name them with {option('history', 'NAME')}."
        )
    names = [column.name for column in flags]
    # Any other column of numbers might be the frequencies, or a list with too many slips to be recognised.
    spare = [column for column in table.columns if column.kind == NUMBER and column not in [*flags, *others]]
    spare = [column for column in spare if plain(column.name) not in _TRAITS and not _is_regular(column)]
    unexplained = not any(others) and options.named("frequency") is None
    if stems or any(unexplained or (column.rough_numbers() == 0).any() for column in spare):
        raise InputError(
            f"{table.source}: it is not clear which of {listed(names + [column.name for column in spare])} are the "
            f"occasions or lists. Name those with {option('count', ','.join(names))} and, if a column says how many "
            f"had each history, name that too with {option('frequency', spare[0].name if spare else 'NAME')}."
        )
    return flags


def _is_regular(column: Column) -> bool:
    """Whether a column is constant or merely numbers the rows."""
    steps = np.diff(column.rough_numbers())
    return bool(len(steps) > 0 and (steps == 0).all()) or _numbers_rows(column)


def _numbers_rows(column: Column) -> bool:
    return len(column.cells) > 3 and bool((np.diff(column.rough_numbers()) == 1).all())


def _is_flags(column: Column) -> bool:
    """Whether most cells say seen or not seen. The rest are then reported, rather than the column passed over."""
    codes, labels = column.categories
    flag = _marks(column) | np.isin(column.rough_numbers(), (0, 1))
    return bool(flag.sum() > 0.7 * (labels != "")[codes].sum())


def _marks(column: Column) -> Array:
    """Which cells are words such as yes and no."""
    codes, labels = column.categories
    return np.asarray(np.array([fold(label) in MARKS for label in labels])[codes])


def _flags(columns: list[Column], options: ReadOptions) -> Array:
    problem = "is neither 0 nor 1. Write 1 for seen and 0 for not seen."
    for column in columns:
        column.refuse((column.kinds == TEXT) & ~_marks(column), problem)
    seen = np.column_stack([column.counts(options, marks=True) for column in columns])
    # On a sheet of ticks, with no 0 anywhere, an empty cell means not seen.
    ticks = not (seen == 0).any()
    for column, values in zip(columns, seen.T, strict=True):
        empty = column.among(frozenset([""])) & ticks
        column.refuse(~(np.isin(values, (0, 1)) | empty), problem)
    return np.asarray(seen == 1)


def _adds_up(frequency: Column, seen: Array, options: ReadOptions) -> bool:
    """Whether a column such as "total" counts each animal's captures, rather than the animals."""
    what = f"{frequency.source}, column {quoted(frequency.name)} is the sum of each row"
    return (
        options.named("frequency") is None
        and (ends_in_sum(np.vstack([seen.T, frequency.rough_numbers()])) or plain(frequency.name) == "total")
        and bool((seen.sum(axis=1) == frequency.rough_numbers()).all())
        and should_drop(what, options)
    )


def _log_occasions(table: Table, options: ReadOptions) -> Column | None:
    """The occasion column of a log. A date beside 0/1 columns is only when the animal was first caught."""
    visit = table.find("visit", options)
    lists = [column for column in table.columns if plain(column.name) in _LISTS]
    if not options.named("visit") and sum(_is_flags(each) for each in table.columns if each is not visit) > 1:
        animal = table.require("animal", options)
        if len(animal.categories[1]) == len(table):
            return None
    if visit and lists and options.named("visit") is None and plain(visit.name) in DAY_NAMES:
        raise table.undecided("visit", [lists[0].name, visit.name])
    return visit or next(iter(lists), None)


def _from_log(table: Table, animal: Column, occasions: Occasions, options: ReadOptions) -> list[str]:
    animals = animal_codes(animal)
    shape = int(animals.max() + 1), occasions.count
    limits.check_size(
        table.source, math.prod(shape), limits.CELLS, "animals × occasions", "Number the occasions 1, 2, 3."
    )
    seen = np.zeros(shape, dtype=bool)
    # A log may also list the occasions on which an animal was not caught.
    outcome = table.find("count", options)
    caught = _flags([outcome], options)[:, 0] if outcome and _is_flags(outcome) else True
    np.logical_or.at(seen, (animals, occasions.codes), caught)
    return _spelt(seen[seen.any(axis=1)] if seen.any() else seen)
