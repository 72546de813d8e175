"""Seen or not seen: a column of ticks for each occasion or list."""

import re

import numpy as np

from unseen.core.wording import listed
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables.cells import BLANKS, DATE, NUMBER, TEXT
from unseen.tables.column import Column
from unseen.tables.guards.captures import could_be_frequencies, named_otherwise, unclear_occasions
from unseen.tables.guards.individuals import likely_animals
from unseen.tables.layouts.counts import find_layout
from unseen.tables.layouts.strings import HISTORY
from unseen.tables.names import ROLES, TRAITS, numbered, plain
from unseen.tables.options import ReadOptions, argument, option
from unseen.tables.table import Table

# Traits that are often coded 0 or 1, and would pass for another list.
_TRAITS = TRAITS | {"dead", "died", "lost", "group", "treatment"}


def read_flags(columns: list[Column], options: ReadOptions) -> Array:
    """Rows × columns, true where seen."""
    problem = "is neither 0 nor 1. Write 1 for seen and 0 for not seen."
    for column in columns:
        column.refuse((column.kinds == TEXT) & ~column.marks, problem)
    seen = np.column_stack([column.counts(options, marks=True) for column in columns])
    # On a sheet of ticks, with no 0 anywhere, an empty cell means not seen. So does NA, once the user has confirmed it.
    ticks = not (seen == 0).any()
    for column, values in zip(columns, seen.T, strict=True):
        empty = column.among(BLANKS if options.count else frozenset([""])) & ticks
        column.refuse(~(np.isin(values, (0, 1)) | empty), problem)
    return np.asarray(seen == 1)


def flag_columns(table: Table, others: list[Column]) -> list[Column]:
    """The columns of 0s and 1s that are not named like traits."""
    flags = [column for column in table.columns if column not in others and column.is_flags]
    return [column for column in flags if plain(column.name) not in _TRAITS and column.name not in table.keys]


def occasion_columns(table: Table, options: ReadOptions, others: list[Column]) -> list[Column]:
    """The columns that are occasions or lists, given the `others` that have their roles already."""
    if options.count:
        return find_layout(table, ReadOptions(count=options.count, totals="keep", columns={"year": ""}), []).columns
    if not table.has_header:
        return list(table.columns)
    flags = flag_columns(table, others)
    stems = {
        parts[0] for column in flags if (parts := numbered(column.name)) and len(table.stems.get(parts[0], [])) > 1
    }
    series = list(table.series(*stems).values()) if len(stems) == 1 else []
    if series and set(flags) <= set(series):
        return series
    if len(flags) < 2:
        raise _no_histories(table, options)
    spare = [] if others or options.named("frequency") is not None else could_be_frequencies(table, flags)
    spare = [column for column in spare if plain(column.name) not in _TRAITS and not named_otherwise(column)]
    # A list with many slips is no longer recognised as one.
    slipped = [each for each in table.columns if each not in flags + others and _is_mostly_zeros_and_ones(each)]
    if series or spare or slipped or (stems and not all(numbered(column.name) for column in flags)):
        likely = series or flags
        raise unclear_occasions(table, likely, [each for each in flags + slipped if each not in likely], spare)
    return flags


def _is_mostly_zeros_and_ones(column: Column) -> bool:
    if column.kind != NUMBER or plain(column.name) in _TRAITS or column.is_flags or column.numbers_rows:
        return False
    numbers = column.rough_numbers()
    return bool((numbers == 0).any() and 2 * np.isin(numbers, (0, 1)).sum() >= len(numbers))


def _unlike_occasions(column: Column) -> tuple[bool, bool, bool, int]:
    named = ROLES["visit"].resembles(column.name)
    return plain(column.name) in _TRAITS, not named, column.kind != DATE, column.level_count


def _no_histories(table: Table, options: ReadOptions) -> InputError:
    problem = f"{table.source}: no capture histories among {listed(table.names)}."
    spare = table.spare(HISTORY, options)
    if strings := [column for column in spare if column.matches(re.compile(r"'?[01]{2,}$")).all()]:
        return InputError(
            f"{problem} If {listed([strings[0].name])} holds them, give {option(HISTORY, strings[0].name)}."
        )
    ticks = [each.name for each in table.columns if each.ticked.any() and (each.ticked | each.among(BLANKS)).all()]
    if len(ticks) > 1 and any(table.column(name).among(BLANKS - {""}).any() for name in ticks):
        return InputError(f"{problem} If NA means not seen, give {option('count', ','.join(ticks))}.")
    # In a log, both the animals and the occasions come again, and the occasions are fewer.
    animal, visits = table.find("animal", options), table.candidates("visit", options)
    animals = [animal] if animal else likely_animals(table, None, options)
    recurring = [each for each in spare if each not in animals[:1] and 1 < each.level_count < len(table)]
    if animals and animals[0].level_count < len(table) and (visits or recurring):
        named = [] if animal else [("animal", animals[0].name)]
        named += [] if visits else [("visit", min(recurring, key=_unlike_occasions).name)]
        if named:
            advice = option(*named[0], *(argument(*each) for each in named[1:]))
            return InputError(f"{problem} If each row is a capture, give {advice}.")
    return InputError(
        f"{problem} They can be a column 'history', a 0/1 column for each occasion, or columns 'animal' and 'occasion'."
    )
