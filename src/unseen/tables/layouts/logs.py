"""The animals and the occasions in a log of captures."""

import numpy as np

from unseen.core.wording import plural, quoted
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables.cells import DATE, TEXT, spell
from unseen.tables.codes import factorize, first_repeat, speaking_rows
from unseen.tables.column import Column
from unseen.tables.guards.doubt import refuse
from unseen.tables.guards.individuals import placeholders, recycled_ids, rounded_ids, sexes, untagged_animals
from unseen.tables.layouts.occasions import Occasions, timed
from unseen.tables.layouts.visits import days_of, find_visits
from unseen.tables.names import LIST_WORDS, numbered, plain, plays
from unseen.tables.options import ReadOptions
from unseen.tables.table import Table


def animal_codes(column: Column) -> Array:
    """Tags are compared to the letter, since a slip turns one recapture into two new animals."""
    codes, labels = column.identifiers("animal")
    spellings = np.array([spell(cell) for cell in column.cells], dtype=object)
    column.refuse(
        spellings != labels[codes],
        "differs from an earlier id only in case or spaces. Make them the same, or clearly different.",
    )
    unpadded = np.array([label.lstrip("0") for label in labels], dtype=object)
    if pair := first_repeat(unpadded):
        column.refuse(codes == pair[1], f"differs from {quoted(labels[pair[0]])} only in its zeros. Write ids alike.")
    return codes


def identify_animals(table: Table, animal: Column, options: ReadOptions) -> tuple[Table, Array]:
    """The table, with a note on any rows left out, and each row's animal counted from 0, or -1 for such a row."""
    refuse(rounded_ids(animal) or untagged_animals(animal, options))
    known = ~placeholders(animal, options) if options.ids == "drop" else np.ones(len(table), dtype=bool)
    if not known.any():
        raise InputError(f"{table.source}, column {quoted(animal.name)} has no ids.")
    tagged, tags = table.take(known), animal.take(known)
    refuse(recycled_ids(tagged, tags, options))
    codes = animal_codes(tags)
    if options.ids == "split":
        sex = sexes(tagged)
        # A capture that was not sexed goes with the sex that its id first had.
        first = sex[speaking_rows(sex, sex == 0, codes)[0]]
        codes = factorize(3 * codes + np.where(sex > 0, sex, first[codes]))[0]
    animals = np.full(len(table), -1)
    animals[known] = codes
    if not known.all():
        table = table.noting(f"Left out for having no id: {plural(int((~known).sum()), 'capture')}.")
    return table, animals


def find_occasions(table: Table, visit: Column, options: ReadOptions) -> tuple[Array, Occasions, str]:
    """Each row's occasion, the occasions, and words for them. Those that caught only other species count."""
    visit = table.with_other_species(visit)
    visits = find_visits(visit, options)
    codes = visits.order[-len(table) :]
    if visit.kind == DATE and (visits.times % 1).any():
        days, described = days_of(visit, visits.times, options)
        days, ranks = np.unique(days, return_inverse=True)
        return ranks[codes], timed([str(np.datetime64(int(day), "D")) for day in days], days, dated=True), described
    mere_words = visit.kind == TEXT and not visits.dated and not any(map(numbered, visits.labels))
    if plain(visit.name) in LIST_WORDS or (mere_words and not plays(visit.name, "visit", "year")):
        return codes, Occasions(tuple(visits.labels), ordered=False), visit.name
    return codes, timed(visits.labels, visits.times, visits.dated), visit.name
