"""Columns with unfamiliar names whose values show that the rows are not one population's visits, in order."""

from collections.abc import Callable

import numpy as np

from unseen.core.wording import listed, quoted
from unseen.numerics.arrays import Array
from unseen.tables.cells import DATE, TEXT
from unseen.tables.column import Column
from unseen.tables.guards.doubt import Doubt
from unseen.tables.guards.populations import over_years
from unseen.tables.names import is_measure, is_year, plays, suggests_effort, words
from unseen.tables.options import ReadOptions, option
from unseen.tables.table import Table

# Weather and observers seldom double a count, and chance seldom moves a mean by this many standard errors.
_FAR_APART = 2
_BEYOND_CHANCE = 4
_TIMES = frozenset(["day", "week", "month"])


def unnamed_populations(table: Table, options: ReadOptions, divides: Callable[[Array], bool]) -> Doubt | None:
    """A column of labels, such as "Creek", whose codes part the rows where `divides` finds separate populations."""
    for column in table.columns if options.site is None else ():
        if column.kind != TEXT or is_measure(column.name) or plays(column.name, "visit", "species", "year"):
            continue
        codes, labels = column.categories
        if column.level_count == len(labels) > 1 and np.bincount(codes).min() > 1 and divides(codes):
            return Doubt(
                f"{table.source}, column {quoted(column.name)} seems to name several populations: {listed(labels)}.",
                {"each needs an answer": table.by_option([column]), "they are one": option("site", "")},
            )
    return None


def counts_differ(counts: Array, codes: Array) -> bool:
    """Whether one group's counts are far above another's."""
    made = ~np.isnan(counts)
    visits = np.bincount(codes, made)
    if not visits.all():
        return False
    means = np.bincount(codes, np.where(made, counts, 0)) / visits
    low, high = means.argmin(), means.argmax()
    error = np.sqrt(means[low] / visits[low] + means[high] / visits[high])
    return bool(means[high] > max(_FAR_APART * means[low], means[low] + _BEYOND_CHANCE * error))


def catches_start_again(catches: Array, codes: Array) -> bool:
    """Whether each group is one run of rows, whose first catch is far above the last of the run before."""
    starts = _starts_of_runs(codes)
    return bool(len(starts) and (catches[starts] > _FAR_APART * catches[starts - 1]).all())


def marks_start_again(recaptured: Array, codes: Array) -> bool:
    """Whether each group is one run of rows that starts with no recapture, though the run before ended with some."""
    starts = _starts_of_runs(codes)
    return bool(len(starts) and not (recaptured[starts] > 0).any() and (recaptured[starts - 1] > 0).any())


def _starts_of_runs(codes: Array) -> Array:
    steps = np.diff(codes)
    return np.flatnonzero(steps * (steps >= 0).all()) + 1


def unnamed_order(table: Table, used: list[Column], options: ReadOptions) -> Doubt | None:
    """With no column of visits the rows are taken in order, which dates or the numbers 1, 2, 3 may contradict."""
    for column in table.columns if options.visit is None else ():
        if column in used or column.level_count < len(table) or suggests_effort(column.name):
            continue
        numbers = column.rough_numbers()
        if column.kind == DATE:
            shuffled = not any((np.diff(days) > 0).all() for days in column.rough_days())
        else:
            is_score = is_measure(column.name) and _TIMES.isdisjoint(words(column.name))
            shuffled = (
                not is_score and len(table) > 2 and sorted(numbers) == [*range(1, len(table) + 1)] != list(numbers)
            )
        if shuffled:
            return Doubt(
                f"{table.source}: the rows are not in the order of {quoted(column.name)}.",
                {"that is the order of time": option("visit", column.name), "the rows' own is": option("visit", "")},
            )
    return None


def unnamed_years(table: Table, among: list[Column], options: ReadOptions, split: bool) -> Doubt | None:
    """Years under another name, such as "Winter" or "survey". A design with no place for years must be `split`."""
    for column in among if options.named("year") is None and not table.candidates("year", options) else ():
        numbers = column.rough_numbers()
        # Any measurement may lie near 2000, but one population's years come in order.
        in_order = not split or (np.diff(numbers) >= 0).all() or (np.diff(numbers) <= 0).all()
        if column.level_count > 1 and in_order and not suggests_effort(column.name) and all(map(is_year, numbers)):
            problem = f"{table.source}: {quoted(column.name)} seems to hold years, between which a population changes."
            return over_years(problem, table.by_option([column]) if split else option("year", column.name))
    return None
