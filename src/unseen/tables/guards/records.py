"""Rows that are single animals or parts of a visit, where a row for each visit was expected."""

import re

import numpy as np

from unseen.core.wording import listed, quoted
from unseen.numerics.arrays import Array
from unseen.tables import limits
from unseen.tables.cells import BLANKS, NUMBER, TEXT, day_from_month
from unseen.tables.column import PRESENCES, Column
from unseen.tables.guards.doubt import Doubt
from unseen.tables.guards.populations import likely_labels
from unseen.tables.names import ROLES, TRAITS, Holds, is_id, is_measure, plain, plays, stem_of, words
from unseen.tables.options import ReadOptions, argument, option, repeated_option
from unseen.tables.table import Table, combine

_COUNT_WORDS = ROLES["count"].usual[0] - {"y"} | {"total", "no", "num", "animals"}
_GROUP_SIZE = re.compile(r"(?:group|cluster|flock|herd|pod|school|party)size")
# What divides one visit's catch, as opposed to naming another population.
_PARTS = TRAITS | {
    *("pot", "trap", "net", "gear", "haul", "tow", "line", "string", "band", "distance", "distanceband", "ring"),
    *("observer", "obs", "interval", "minute", "size", "sizeclass", "class", "ageclass", "length", "lifestage"),
    *("fyke", "board", "coverboard"),
}
_ALIKE = 4  # the mean counts of two visits seldom differ by a greater factor
_BEYOND_CHANCE = 3  # standard errors
_TELLING_SITES = 20
_TIMES = ("dawn", "dusk", "morning", "evening", "early", "late", "spring", "summer", "autumn", "before")
_SPECIES_STEMS = ("spec", "taxa", "otu", "asv", "kind", "morph", "morphospecies")


def could_be_counts(column: Column) -> bool:
    """Whether nothing in a column's name or values says that it is not a count."""
    name = plain(stem_of(column.name))
    if name in ("x", "y") or name in _PARTS or (is_measure(column.name) and not _GROUP_SIZE.fullmatch(name)):
        return False
    return column.kind == NUMBER and column.suits(Holds.COUNTS) and not column.numbers_rows


def _says_presence(column: Column) -> bool:
    return column.level_count > 1 and bool(column.among(BLANKS | frozenset(PRESENCES)).all())


def _named_like_counts(column: Column) -> bool:
    """As "No. of fish" and "total_catch" are, but not "Fish no."."""
    name = column.name
    return bool(_GROUP_SIZE.fullmatch(plain(name)) or (_COUNT_WORDS & set(words(name)) and not is_id(name)))


def _unlike_counts(column: Column) -> tuple[bool, ...]:
    """Counts vary, though not as 1, 2, 3 do, and are now and then 0. A total is likelier than its parts."""
    numbers = column.rough_numbers()
    regular = len(numbers) > 1 and (column.level_count == 1 or bool((numbers == np.arange(len(numbers)) + 1).all()))
    named = _named_like_counts(column)
    return not named, is_id(column.name), regular, "total" not in words(column.name), 0 not in numbers


def no_counts(table: Table, options: ReadOptions) -> Doubt:
    """No column is named like a count: it has another name, or each row is one animal."""
    keys = [column for role in ("site", "year", "species", "visit") for column in table.candidates(role, options)]
    visits = table.candidates("visit", options)
    has_repeats = bool(keys) and not table.has_one_row_for_each(keys)
    has_repeats |= any((column.rough_days() % 1 > 0).any() for column in visits)
    animals = {"each row is one animal": option("rows", "count")} if has_repeats else {}
    free = [each for each in table.columns if each not in keys and each.name not in table.keys]
    spare = [each for each in free if could_be_counts(each) or _says_presence(each)]
    spare.sort(key=lambda each: (each.kind == TEXT, _unlike_counts(each)))
    problem = f"{table.source} has no count column among {listed(table.names)}."
    if not spare:
        unnamed = "" if animals else " If those are not the column names, give their row with the `header` option."
        return Doubt(problem + unnamed, animals)
    best = spare[0]
    groups = [argument("rows", "sum")] if has_repeats and _GROUP_SIZE.fullmatch(plain(best.name)) else []
    named = {f"it is {quoted(best.name)}": option("count", best.name, *groups)}
    if not visits and len(names := _fellow_visits(best, [each for each in free if each in spare])) > 1:
        as_visits = {f"{listed(names)} are visits": option("count", ",".join(names))}
        as_species = {f"each is a species, and you want {quoted(best.name)}": option("count", best.name)}
        if len(table) == 1 or _named_like_visits(names):
            named = as_visits | named
        else:
            agree = _agree(_complete_rows([table.column(name) for name in names]))
            named = as_visits | as_species if agree else as_species | as_visits
    # A count of a few species or parts is now and then 0, which a measurement never is.
    is_likely = _named_like_counts(best) or 0 in best.rough_numbers()
    return Doubt(problem, named | animals if is_likely else animals | named)


def _fellow_visits(best: Column, spare: list[Column]) -> list[str]:
    """The columns that are named like this one, as "Pass I" and "Pass II" are, or else hold numbers of its size."""
    stem = words(best.name)[:-1]
    if stem and len(alike := [each.name for each in spare if words(each.name)[:-1] == stem]) > 1:
        return alike
    if _named_like_counts(best):
        return []
    sizes = {each.name: np.log1p(np.nansum(abs(each.rough_numbers())) / len(each.cells)) for each in spare}
    return [name for name, size in sizes.items() if abs(size - sizes[best.name]) < np.log(_ALIKE)]


def _named_like_visits(names: list[str]) -> bool:
    """As "Pass I, Pass II", "A, B", "May, June" and "dawn, dusk" are, and "wren, robin" are not."""
    timely = (len(name) < 3 or plain(name) in _TIMES or np.isfinite(day_from_month(name)) for name in names)
    return any(timely) or bool(set.intersection(*(set(words(name)) for name in names)))


def species_as_visits(table: Table, columns: list[Column], stem: str) -> Doubt | None:
    """Numbered columns of an unfamiliar `stem`, which is a word for species or whose counts are unlike visits'."""
    if not (plays(stem, "species") or plain(stem) in _SPECIES_STEMS or _unlike_visits(_complete_rows(columns))):
        return None
    names = [column.name for column in columns]
    return Doubt(
        f"{table.source}: {listed(names)} may be species, and not visits.",
        {
            f"they are, and you want {quoted(names[0])}": option("count", names[0]),
            "they are visits": option("count", ",".join(names)),
        },
    )


def _complete_rows(columns: list[Column]) -> Array:
    counts = np.column_stack([column.rough_numbers() for column in columns])
    return np.asarray(counts[(counts >= 0).all(axis=1) & (counts <= limits.COUNT).all(axis=1)])


def _correlations(counts: Array) -> Array:
    """Of each pair of columns that vary, in standard errors."""
    if len(varying := counts[:, (counts != counts[:1]).any(axis=0)].T) < 2:
        return np.zeros(1)
    return np.asarray(np.corrcoef(varying)[np.triu_indices(len(varying), 1)] * np.sqrt(len(counts) - 1))


def _agree(counts: Array) -> bool:
    """Whether the columns are high at the same sites, as visits are."""
    pairs = _correlations(counts)
    return bool(pairs.sum() > _BEYOND_CHANCE * np.sqrt(len(pairs)))


def _unlike_visits(counts: Array) -> bool:
    """Two columns shun each other's sites, or they do not agree and differ far more than weather would make them."""
    if len(counts) < _TELLING_SITES or _agree(counts):
        return False
    totals = counts.sum(axis=0)
    low, high = totals.min(), totals.max()
    # Removal passes fall from the first on.
    far_apart = high > _ALIKE * low + _BEYOND_CHANCE * np.sqrt(high + _ALIKE**2 * low) and totals.argmax() > 0
    return bool(far_apart or _correlations(counts).min() < -_BEYOND_CHANCE - 1)


def counts_on_single_animals(table: Table, options: ReadOptions) -> Doubt | None:
    """Rows that are to be counted, though a column says that some stand for several animals."""
    sizes = [each for each in table.columns if _GROUP_SIZE.fullmatch(plain(each.name))]
    for column in table.candidates("count", options) + (sizes if options.count is None else []):
        numbers = column.rough_numbers()
        # A column "number" may number the animals, through the file or within each visit.
        steps = np.diff(numbers)
        numbering = (numbers > 3).any() and ((steps > 0).all() or ((steps == 1) | (numbers[1:] == 1)).all())
        if options.count or ((numbers > 1).any() and not (numbering and plain(column.name) in ("number", "n"))):
            return Doubt(
                f"{quoted(column.name)} holds counts, so the rows of {table.source} may not be one animal each.",
                {
                    "they are to be added up": option("rows", "sum", argument("count", column.name)),
                    "each row counts once all the same": option("count", ""),
                },
            )
    return None


def sites_within_sites(table: Table, sites: list[Column], options: ReadOptions) -> Doubt | None:
    """Animals that are to be counted for each site, in a table that also names plots or points within the sites."""
    places = [each for each in table.columns if ROLES["site"].tier(each.name) == 1 and each.suits(Holds.LABELS)]
    if options.site or not (finer := table.telling_apart(table.codes(sites), places)):
        return None
    return Doubt(
        f"{table.source} has several of {listed(each.name for each in finer)} in one {quoted(sites[0].name)}.",
        {
            "each has its own animals": option("site", ",".join(each.name for each in sites + finer)),
            "they are parts of one site": option("site", ",".join(each.name for each in sites)),
        },
    )


def repeated_visit(table: Table, keys: list[Column], counts: list[Column], others: dict[str, str]) -> Doubt | None:
    """Two rows for one visit. `others` are readings in which they are separate after all."""
    visits = table.codes(keys)
    if visits.max() + 1 == len(table):
        return None
    again = np.flatnonzero(np.maximum.accumulate(visits)[:-1] >= visits[1:]) + 1
    first = int((visits == visits[again[0]]).argmax())
    what = ", ".join(f"{column.name} {quoted(column.cell(first))}" for column in keys)
    problem = f"{table.source}, rows {table.rows[first]} and {table.rows[again[0]]} both give {what}."
    summed = {"they are parts of one visit": option("rows", "sum")}
    if counts[0].numbers_rows:
        return Doubt(problem, {"each row is one animal": option("rows", "count")} | summed)
    if telling := telling_column(table, visits, counts):
        is_part = bool(_PARTS & {plain(telling.name), *words(telling.name)}) or plain(telling.name).startswith("dist")
        # Where nothing else names the visits, each observer's count is one.
        is_part &= not (plain(telling.name).startswith("obs") and not any(plays(key.name, "visit") for key in keys))
        return Doubt(problem, summed | others if is_part else others | summed)
    if len(again) == 1 and not table.has_one_row_for_each(list(table.columns)):
        twice = {"one row was entered twice": repeated_option("skip_rows", [table.rows[again[0]]])}
        return Doubt(problem, twice | summed | others)
    apart = len(counts) > 1 or len(others) > 1 or not visits.any()
    return Doubt(f"{problem} If that is a slip, correct it.", others | summed if apart else summed | others)


def telling_column(table: Table, visits: Array, counts: list[Column]) -> Column | None:
    """A column of a few labels that tells apart all the rows of each visit. Measurements differ between any two."""
    others = likely_labels([column for column in table.columns if column not in counts])
    few = [column for column in others if 2 * column.level_count <= len(table) or column.kind != NUMBER]
    telling = [column for column in few if combine(visits, column).max() + 1 == len(table)]
    return min(telling, key=lambda column: (is_id(column.name), column.level_count), default=None)


def row_numbers_as_sites(table: Table, site: Column, visit: Column, counts: list[Column]) -> Doubt | None:
    """In a long table, an id that never comes twice names the row, if another column has a row for each visit."""
    if site.level_count < len(table) or visit.level_count == 1:
        return None
    others = [each for each in likely_labels(list(table.columns)) if each not in [visit, *counts]]
    for column in others:
        if 1 < column.level_count <= len(table) * 2 / 3 and table.has_one_row_for_each([column, visit]):
            return Doubt(
                f"{table.source}: no {quoted(site.name)} has more than one visit.",
                {
                    f"{quoted(column.name)} names the sites": option("site", column.name),
                    "that is so": option("site", site.name),
                },
            )
    return None
