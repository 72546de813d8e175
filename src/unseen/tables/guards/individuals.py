"""Ids that may not each stand for one animal."""

import re

import numpy as np

from unseen.core.wording import quoted
from unseen.numerics.arrays import Array
from unseen.tables.cells import NUMBER
from unseen.tables.codes import first_repeat
from unseen.tables.column import Column
from unseen.tables.guards.doubt import Doubt
from unseen.tables.guards.headings import HAS_DIGIT
from unseen.tables.names import ROLES, Holds, is_measure, plain
from unseen.tables.options import ReadOptions, option
from unseen.tables.table import Table, combine

_NO_TAG = re.compile(
    r"(?:[-?–]+|-\d+|un(?:marked|tagged|banded|ringed|known|read\w*|id\w*|k)|none|escaped?|lost.*|new|x{3,}"
    r"|not?[ _-]?(?:tag|id|mark|band|ring|read)(?:g?ed|s)?)$",
    re.IGNORECASE,
)
_ABBREVIATION = re.compile(r".{1,3}$")
_ROUND_CODE = re.compile(r"0+|9{3,}")
_ROUNDED = re.compile(r"\d[.,]\d+e\+\d+$", re.IGNORECASE)


def placeholders(animal: Column, options: ReadOptions) -> Array:
    """Which ids only say that the animal had none. 0 and 999 do if they recur, and no id comes next to them."""
    codes, labels = animal.categories
    found = animal.matches(_NO_TAG) | animal.missing(options)
    numbers = np.where(found, np.nan, animal.rough_numbers())
    for code, label in enumerate(labels):
        if _ROUND_CODE.fullmatch(label) and (codes == code).sum() > 1 and not (abs(numbers - float(label)) == 1).any():
            found |= codes == code
    # So does an abbreviation such as NT, among ids that all have digits.
    wordy = ~animal.matches(HAS_DIGIT) & ~found
    if (
        (wordy & animal.matches(_ABBREVIATION)).sum() > 1
        and len(set(codes[wordy])) == 1
        and len(set(codes[~wordy & ~found])) > 1
    ):
        found |= wordy
    return found


def likely_animals(table: Table, visit: Column | None, options: ReadOptions) -> list[Column]:
    """The unused columns whose labels come again, but seldom on one occasion, as animals do. The likeliest is first."""
    spare = [each for each in table.spare("animal", options) if each is not visit and not is_measure(each.name)]
    recurring = [each for each in spare if 2 < each.level_count < len(table) and each.suits(Holds.LABELS)]
    return sorted(recurring, key=lambda each: (not ROLES["animal"].resembles(each.name), -each.level_count))


def record_numbers_as_animals(table: Table, animal: Column, visit: Column, options: ReadOptions) -> Doubt | None:
    """In a log, an `id` that never comes twice names the record, if another column could name the animals."""
    if options.named("animal") is not None or plain(animal.name) != "id" or animal.level_count < len(table):
        return None
    for column in likely_animals(table, visit, options)[:1]:
        return Doubt(
            f"{table.source}: no {quoted(animal.name)} comes twice.",
            {
                f"{quoted(column.name)} names the individuals": option("animal", column.name),
                "none was seen again": option("animal", animal.name),
            },
        )
    return None


def untagged_animals(animal: Column, options: ReadOptions) -> Doubt | None:
    """Several animals under one word would pass for a single one that was caught often."""
    if options.ids in ("keep", "drop") or not (found := placeholders(animal, options)).any():
        return None
    return Doubt(
        animal.finding(int(found.argmax()), "looks like a placeholder, and does not say which animal this is."),
        {
            "such animals could not be known again": option("ids", "drop"),
            "it is one animal's id": option("ids", "keep"),
        },
    )


def rounded_ids(animal: Column) -> Doubt | None:
    """Long tag numbers that a spreadsheet has cut to six digits."""
    if not (found := animal.matches(_ROUNDED)).any():
        return None
    problem = "is an id that a spreadsheet has rounded. Import the ids again, into a text column."
    return Doubt(animal.finding(int(found.argmax()), problem))


def sexes(table: Table) -> Array:
    """1 for each row of a female, 2 for a male, and 0 where the table does not say."""
    if not (column := table.first_called("sex", "gender")):
        return np.zeros(len(table), dtype=int)
    female, male = (column.among(frozenset(words)) for words in (["f", "female"], ["m", "male"]))
    if column.kind == NUMBER:
        # Which is which does not matter. Beside 1 and 2, a 0 is unknown.
        numbers = column.rough_numbers()
        female, male = numbers == (2 if 2 in numbers else 0), numbers == 1
    return np.asarray(female + 2 * male)


def recycled_ids(table: Table, animal: Column, options: ReadOptions) -> Doubt | None:
    """An id whose animal changes sex may have been given out twice."""
    sex, codes = sexes(table), animal.categories[0]
    both = np.intersect1d(codes[sex == 1], codes[sex == 2])
    if options.ids in ("keep", "split") or not len(both):
        return None
    first, second = sorted(int(((codes == both[0]) & (sex == each)).argmax()) for each in (1, 2))
    return Doubt(
        animal.finding(second, f"has another sex than in row {table.rows[first]}."),
        {"one animal was sexed wrongly": option("ids", "keep"), "two animals had that id": option("ids", "split")},
    )


def repeated_individual(table: Table, animal: Column, visit: Column | None, options: ReadOptions) -> Doubt | None:
    """Beside a whole history on each row, an id that comes twice may name a plot, and not an animal."""
    if options.rows == "sum" or not (pair := first_repeat(animal.categories[0])):
        return None
    readings = {
        "each row is an individual of its own": option("animal", ""),
        "the rows with one id are one individual": option("rows", "sum"),
    }
    if visit:
        as_log = {f"each row is a capture on the {quoted(visit.name)} given": option("visit", visit.name)}
        once_a_visit = combine(animal.categories[0], visit).max() + 1 == len(table)
        readings = as_log | readings if once_a_visit else readings | as_log
    return Doubt(animal.finding(pair[1], f"repeats row {table.rows[pair[0]]}."), readings)
