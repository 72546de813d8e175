"""The columns of a mark and recapture study, whether its rows are samples, pots or single animals."""

import re
from dataclasses import replace

import numpy as np

from unseen.core.wording import listed, quoted
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables.cells import NUMBER
from unseen.tables.column import MARKS, Column
from unseen.tables.guards.doubt import Doubt
from unseen.tables.layouts.logs import identify_animals
from unseen.tables.layouts.visits import by_day, find_visits
from unseen.tables.names import Holds, Role, fold, words
from unseen.tables.options import ReadOptions, argument, option
from unseen.tables.table import Table

CAUGHT = Role(
    "caught",
    "caught catch captured captures totalcaught totalcatch totalcaptured examined samplesize",
    "unmarked untagged unbanded unringed unclipped new",
    holds=Holds.NUMBERS,
)
RECAPTURED = Role(
    "recaptured", "recaptured recaptures recapture recaps recap withmarks markedinsample retraps retrap recoveries"
)
RELEASED = Role("released", "released releases returned releasedalive retmarks")
DEATHS = Role("deaths", "deaths dead died losses lost removed killed mortalities mortality morts")
MARKED = Role(
    "marked", "marked mark marks markedatlarge atlarge marksatlarge newlymarked newmarks nm", holds=Holds.NUMBERS
)
ROLES = (CAUGHT, RECAPTURED, RELEASED, DEATHS, MARKED)
_UNMARKED = re.compile(r"un(?:marked|tagged|banded|ringed|clipped)|\b(?:new|u)\b")
# R is the recaptures in one tradition and the releases in the other, so letters count only as a set.
_LETTERS = (
    {"caught": "C", "recaptured": "R", "marked": "M"},
    {"caught": "n", "recaptured": "m", "released": "R", "marked": "M"},
    {"caught": "n2", "recaptured": "m2", "marked": "n1"},
)
_ABOUT_MARKS = re.compile(r"(?<![a-z])(?:(?:fin)?clip|mark|tag|band|ring|recap|status)", re.IGNORECASE)
# How a row for one animal says whether it bore a mark. N is "no" or "new", and U "unmarked".
_BORE_A_MARK = MARKS | dict.fromkeys(["r", "recap", "recapture", "recaptured", "retrap", "marked", "1"], 1)
_BORE_A_MARK |= dict.fromkeys(["u", "new", "unmarked", "0", ""], 0)


def find_columns(table: Table, options: ReadOptions) -> dict[str, Column]:
    """The column for each role that has one, by its name or its letter."""
    found = {role.name: table.find(role, options) for role in ROLES[:-1]}
    found["marked"] = next(iter(table.candidates(MARKED, options)), None)
    # With both roles named in words, a lone R could be anything.
    fitting = [found] if found["caught"] and found["recaptured"] else _by_letters(table, found, options)
    if len(fitting) > 1:
        first, second = (
            option(CAUGHT, each["caught"].name, argument(RECAPTURED, each["recaptured"].name))  # type: ignore[union-attr]
            for each in fitting
        )
        problem = f"{table.source}: its one-letter column names can be read in two ways."
        raise Doubt(problem, {"R is the recaptures": first, "m is": second})
    if not fitting:
        raise _lacking(table, options, found["caught"], found["recaptured"])
    return {
        role: column
        for role, column in fitting[0].items()
        if column and (role != "marked" or list(fitting[0].values()).count(column) == 1)
    }


def counts_unmarked(column: Column) -> bool:
    """Whether a column of catches leaves out the recaptures, as "unbanded" and "NewCaptures" do."""
    return bool(_UNMARKED.search(f"{column.name.lower()} {' '.join(words(column.name))}"))


def _by_letters(table: Table, found: dict[str, Column | None], options: ReadOptions) -> list[dict[str, Column | None]]:
    letters = [
        (match[1], column)
        for column in table.columns
        if (match := re.fullmatch(r"(\w\d?)(?:_?[ti]|\([ti]\))?", column.name))
    ]
    fitting = []
    for convention in _LETTERS:
        matched = dict(found)
        for role, letter in convention.items():
            # Case is all that tells m from M.
            exact = letter in "mM" and "m" in convention.values()
            same = [
                column for name, column in letters if name == letter or (not exact and name.lower() == letter.lower())
            ]
            if not matched[role] and len(same) == 1 and same[0] not in matched.values() and options.named(role) is None:
                matched[role] = same[0]
        if matched["caught"] and matched["recaptured"]:
            fitting.append(matched)
    return fitting


def _lacking(table: Table, options: ReadOptions, caught: Column | None, recaptured: Column | None) -> InputError:
    """Guess the columns from their names or else their sizes, since recaptures are part of the catch."""
    if not table.has_header:
        return table.lacks(CAUGHT)
    problem = f"{table.source} has no {'recaptured' if caught else 'caught'} column among {listed(table.names)}."
    samples = find_samples(table, options)
    has_repeats = samples is not None and samples.level_count < len(table)
    if not caught and has_repeats and (_mark_flags(table, options) or table.find("animal", options)):
        return Doubt(problem, {"each row is one animal": option("rows", "count")})
    used = [caught, recaptured, samples, *table.candidates("year", options), *table.candidates("site", options)]
    spare = [each for each in table.columns if each not in used and each.kind == NUMBER and not each.numbers_rows]
    spare = sorted(
        (each for each in spare if each.suits(Holds.COUNTS)), key=lambda each: np.nansum(each.rough_numbers())
    )
    like_recaptures = [each for each in table.columns if each in spare and RECAPTURED.resembles(each.name)]
    guesses = {}
    if not caught and (others := [each for each in spare if each not in like_recaptures]):
        guesses[CAUGHT] = [next((each for each in others if CAUGHT.resembles(each.name)), others[-1])]
    if not recaptured and (others := [each for each in spare if each not in guesses.get(CAUGHT, [])]):
        guesses[RECAPTURED] = like_recaptures or others[:1]
    if len(guesses) < (not caught) + (not recaptured):
        return InputError(f"{problem} It needs the number caught in each sample, and how many of those bore a mark.")
    names = [(role, ",".join(column.name for column in columns)) for role, columns in guesses.items()]
    case = " and ".join(f"{role.name} is {quoted(name)}" for role, name in names)
    return Doubt(problem, {case: option(*names[0], *(argument(*each) for each in names[1:]))})


def find_samples(table: Table, options: ReadOptions) -> Column | None:
    """The column that says which sample a row belongs to."""
    others = table.called("sample", "t", "i", "event")
    return table.find("visit", options) or (others[0] if others and options.named("visit") is None else None)


def with_sums(table: Table, options: ReadOptions) -> Table:
    """Where several columns were named for one role, such as the recaptures of each colour, their sum plays it."""
    for role in ROLES:
        if (name := options.named(role)) and len(parts := table.several(name)) > 1:
            total = parts[0].holding(np.nansum([part.counts(options) for part in parts], axis=0), name)
            table = table.adding(total, without=parts)
    return table


def with_catches(table: Table, options: ReadOptions) -> tuple[Table, ReadOptions]:
    """From a row for each animal, columns of 1s and 0s that add up to each sample's numbers, and their names."""
    table = by_day(table, find_samples(table, options) or table.require("visit", options), options)
    samples = find_samples(table, options) or table.require("visit", options)
    if flags := _mark_flags(table, options):
        caught, marked = np.ones(len(table), dtype=int), _read_marks(flags)
    elif animal := table.find("animal", options):
        table, animals = identify_animals(table, animal, options)
        order = find_visits(samples, options).order
        # An animal counts once in each sample, and is a recapture after its first.
        caught = np.zeros(len(table), dtype=int)
        caught[np.unique(animals * (order.max() + 1) + order, return_index=True)[1]] = 1
        caught[animals < 0] = 0
        first = np.full(animals.max() + 1, order.max())
        np.minimum.at(first, animals[animals >= 0], order[animals >= 0])
        marked = caught * (order > first[animals])
    else:
        raise table.lacks(RECAPTURED, options)
    made = {"caught": caught, "recaptured": marked}
    for role in (RELEASED, DEATHS):
        if column := table.find(role, options):
            made[role.name] = _read_marks(column)
    columns = (samples, *(samples.holding(values, name) for name, values in made.items()))
    return replace(table, columns=columns), replace(
        options, visit=samples.name, columns={"year": ""} if options.named("year") == "" else {}
    )


def _mark_flags(table: Table, options: ReadOptions) -> Column | None:
    if found := table.find(RECAPTURED, options):
        return found
    named = [each for each in table.columns if _ABOUT_MARKS.search(each.name)]
    return next(
        (each for each in named if each.level_count and set(map(fold, each.categories[1])) <= set(_BORE_A_MARK)), None
    )


def _read_marks(column: Column) -> Array:
    codes, labels = column.categories
    values = np.array([_BORE_A_MARK.get(fold(label), -1) for label in labels])[codes]
    column.refuse(values < 0, "is neither yes nor no.")
    return np.asarray(values)
