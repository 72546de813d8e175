"""Columns beside capture histories that may or may not be occasions, lists or frequencies."""

import re
from functools import reduce

import numpy as np

from unseen.core.wording import listed, quoted
from unseen.numerics.arrays import Array
from unseen.tables.cells import DATE, NUMBER, TEXT, day_from_month, read_cell
from unseen.tables.codes import factorize
from unseen.tables.column import Column
from unseen.tables.guards.doubt import Doubt
from unseen.tables.names import LIST_WORDS, TRAITS, Holds, is_id, is_measure, is_year, numbered, plain, plays, words
from unseen.tables.options import ReadOptions, argument, option
from unseen.tables.table import Table, combine

# If a true list would have had this many to itself, it has none by chance only one time in seven.
_TELLING_NUMBER_ALONE = 2
# A column of any other name that has nobody to itself is in doubt, however few it would be expected to have.
_LIST_NAME = re.compile(
    r"[a-z]|gps?|(?:lab|laboratory|clinic|hospital|police|pharmacy|survey|census|ngo|school|court|prison|shelter)s?"
)
# Any real table of frequencies has some rare history. Radio frequencies and years have no small values.
_LARGEST_RAREST_FREQUENCY = 100
# Frequencies of single animals' histories repeat their small values, unless there are only a few rows.
_MANY_DISTINCT = 10
_ONE_RADIO_BAND = 1.25  # from 148 to 174 MHz, with room to spare


def could_be_frequencies(table: Table, used: list[Column]) -> list[Column]:
    """The other columns of whole numbers that are not flags, traits, years, constant or the rows' numbers."""

    def could_be(column: Column) -> bool:
        numbers = column.rough_numbers()
        known = numbers[~np.isnan(numbers)]
        # Only the frequency of those never seen may be left blank.
        whole = len(numbers) - len(known) <= 1 and (known % 1 == 0).all() and (known >= 0).all()
        regular = column.numbers_rows or (len(known) > 1 and np.ptp(known) == 0) or all(map(is_year, known))
        return bool(whole and not regular and not column.is_flags)

    taken = {column.name for column in used} | set(table.keys)
    return [
        column for column in table.columns if column.name not in taken and column.kind == NUMBER and could_be(column)
    ]


def named_otherwise(column: Column) -> bool:
    """Whether a column's name, such as "weight" or "survey", makes it an unlikely frequency."""
    return is_measure(column.name) or is_id(column.name) or plays(column.name, "site", "visit")


def is_tabulated(table: Table, histories: list[str], numbers: list[Column]) -> bool:
    """Whether no history comes twice within a stratum, such as a region, as in a table of `numbers`."""
    codes = factorize(np.array(histories, dtype=object))[0]
    labels = [each for each in table.columns if each not in numbers and (each.kind == TEXT or each.suits(Holds.LABELS))]
    strata = [each for each in labels if 2 * each.level_count <= len(table)]
    return bool(reduce(combine, strata, codes).max() + 1 == len(table))


def unnamed_frequencies(table: Table, histories: list[str], used: list[Column], options: ReadOptions) -> Doubt | None:
    """Where no history comes twice, a column of numbers probably says how many animals had each."""
    spare = could_be_frequencies(table, used) if options.named("frequency") is None else []
    single = {"each row is one individual": option("frequency", "")}
    likely = [column for column in spare if not named_otherwise(column)]
    if spare and not likely and len(set(histories)) == len(histories):
        many = {f"{quoted(spare[0].name)} says how many had each": option("frequency", spare[0].name)}
        return Doubt(f"{table.source}: no history comes twice, as in a table of frequencies.", single | many)
    if not likely or not is_tabulated(table, histories, spare):
        return None
    names = [column.name for column in likely]
    readings = {f"{quoted(names[0])} does": option("frequency", names[0])}
    if len(names) > 1:
        together = {"they all do, and you want to add them up": option("frequency", ",".join(names))}
        readings = together | readings if all(plain(name) in TRAITS for name in names) else readings | together
    return Doubt(f"{table.source}: {listed(names)} could say how many had each history.", readings | single)


def unlikely_frequencies(
    table: Table, frequency: Column, histories: list[str], animal: Column | None, options: ReadOptions
) -> Doubt | None:
    """A column named like a frequency whose values number the rows, or describe single animals."""
    numbers = abs(frequency.rough_numbers())
    if options.named("frequency") is not None or not (numbers > 1).any():
        return None
    # A history rightly comes a second time for those that were not released, whose number is negative.
    histories = [each + "-" * int(lost) for each, lost in zip(histories, frequency.rough_numbers() < 0, strict=True)]
    repeated = len(set(histories)) < len(histories)
    all_large = np.nanmin(numbers) >= _LARGEST_RAREST_FREQUENCY
    if not animal and (all_large or repeated):
        labels = [each for each in table.columns if each.kind == TEXT and each.level_count == len(table) > 2]
        animal = next((each for each in labels if not each.is_flags and each.cell(0) != histories[0]), None)
    single = {"each row is one individual": option("frequency", "")}
    many = {"it says how many had each history": option("frequency", frequency.name)}
    where = f"{frequency.source}: {quoted(frequency.name)}"
    if frequency.numbers_rows:
        return Doubt(f"{where} seems to number the rows.", single | many)
    like_tags = frequency.level_count == len(table) and max(len(table), np.nanmin(numbers)) >= _MANY_DISTINCT
    if like_tags and not is_tabulated(table, histories, [frequency]):
        return Doubt(f"{where} differs on every row, as a tag does, and some histories come twice.", single | many)
    if animal and (repeated or all_large or not animal.numbers_rows):
        return Doubt(
            f"{where} is above 1, though {quoted(animal.name)} seems to name individuals.",
            single | many if repeated or all_large else many | single,
        )
    if (
        all_large
        and (repeated or np.nanmax(numbers) < _ONE_RADIO_BAND * np.nanmin(numbers))
        and plain(frequency.name).startswith("freq")
    ):
        return Doubt(f"{where} is large on every row, as a radio frequency is.", single | many)
    return None


def trait_among_lists(table: Table, columns: list[Column], seen: Array, numbers: Array) -> Doubt | None:
    """Every true list has some individuals to itself. A trait is known only for those whom a list has found."""
    times_seen, expected = seen.sum(axis=1), {}
    for position, on_it in enumerate(seen.T):
        if len(columns) > 2 and numbers[on_it].any() and not numbers[on_it & (times_seen == 1)].any():
            once, twice = (float(numbers[times_seen - on_it == times].sum()) for times in (1, 2))
            # Chao's lower bound on the number that the other columns miss.
            missed = once**2 / (2 * (twice + 1)) * (len(columns) - 2) / (len(columns) - 1)
            expected[position] = missed * numbers[on_it].sum() / numbers.sum()
    traits = []
    for position in sorted(expected, key=expected.__getitem__, reverse=True):
        without = times_seen - seen[:, position]
        telling = expected[position] >= _TELLING_NUMBER_ALONE or not _named_like_list(columns[position].name)
        if telling and not numbers[without == 0].any():
            times_seen = without
            traits.append(columns[position].name)
    lists = [column.name for column in columns if column.name not in traits]
    if not traits or len(lists) < 2:
        return None
    return Doubt(
        f"{table.source}: nobody is in {listed(traits)} alone, which is unlike a list or an occasion.",
        {
            "that describes the individuals": option("count", ",".join(lists)),
            "it is a list or occasion": option("count", ",".join(column.name for column in columns)),
        },
    )


def _named_like_list(name: str) -> bool:
    """As "lab", "cancer registry", "B" and "June" are."""
    is_day = read_cell(name)[0] == DATE or np.isfinite(day_from_month(name))
    is_source = _LIST_NAME.fullmatch(plain(name)) or not set(words(name)).isdisjoint(LIST_WORDS)
    return bool(is_day or is_source or plays((numbered(name) or [""])[0], "visit"))


def list_among_traits(table: Table, columns: list[Column], seen: Array, numbers: Array) -> Doubt | None:
    """Individuals on no list, who all have a tick in a column that was taken for a trait, such as "dead"."""
    if (unlisted := ~seen.any(axis=1) & (numbers != 0)).any():
        for column in table.columns:
            if column.is_flags and column.ticked[unlisted].all() and column.level_count > 1:
                names = ",".join(each.name for each in table.columns if each in columns or each is column)
                problem = (
                    f"{table.source}, row {table.rows[unlisted.argmax()]} has a tick only in {quoted(column.name)}."
                )
                return Doubt(problem, {"that is a list too": option("count", names)})
    return None


def unclear_occasions(table: Table, likely: list[Column], others: list[Column], spare: list[Column]) -> Doubt:
    """Further columns could be occasions too, or (`spare`) the frequencies."""
    names = [column.name for column in likely]
    with_frequency = [argument("frequency", column.name) for column in spare[:1]]
    readings = {f"they are {listed(names)}": option("count", ",".join(names))}
    if spare:
        case = f"they are {listed(names)}, and {quoted(spare[0].name)} says how many had each history"
        counted = {case: option("count", ",".join(names), *with_frequency)}
        tabulated = is_tabulated(table, list(map(str, table.codes(likely))), spare)
        readings = counted | readings if tabulated else readings | counted
    if others:
        everything = [column.name for column in table.columns if column in likely or column in others]
        readings["they all are"] = option("count", ",".join(everything))
    doubtful = dict.fromkeys(column.name for column in likely + others + spare)
    return Doubt(f"{table.source}: it is not clear which of {listed(doubtful)} are the occasions or lists.", readings)


def open_population(source: str, names: list[str], options: ReadOptions) -> Doubt | None:
    """Occasions that lie a year or more apart."""
    if options.named("year") == "":
        return None
    return Doubt(
        f"{source}: the occasions {listed(names)} span years, between which animals come and go. `unseen open` "
        "allows for that.",
        {"the same ones were there throughout": option("year", "")},
    )
