"""A Schnabel table: a row for each sample, with how many were caught and how many of them bore marks."""

import re
from functools import partial

import numpy as np

from unseen.core.wording import plural, quoted
from unseen.numerics.arrays import Array
from unseen.tables.cells import NUMBER, TEXT
from unseen.tables.column import NO_COUNT, Column
from unseen.tables.guards.doubt import Doubt, refuse
from unseen.tables.guards.populations import likely_labels, long_season, several_series
from unseen.tables.guards.records import could_be_counts
from unseen.tables.guards.series import marks_start_again, unnamed_order, unnamed_populations
from unseen.tables.guards.totals import without_sum_row
from unseen.tables.layouts import marks
from unseen.tables.layouts.records import gather, one_species
from unseen.tables.layouts.samples import one_row_a_visit
from unseen.tables.layouts.sheet import Sheet, make_sheet
from unseen.tables.layouts.visits import find_visits
from unseen.tables.options import ReadOptions, option
from unseen.tables.table import Table

_FATES = re.compile(r"dea(?:d|th)|died|mort|kill|loss|lost|remov|mark(?:ed|s)|tag(?:ged|s)|releas", re.IGNORECASE)


def read_recaptures(table: Table, options: ReadOptions | None = None) -> Sheet:
    """Read the numbers caught and recaptured in each sample.

    Parameters
    ----------
    table, options
        What `read_table` gave, and how to read it.

    Returns
    -------
    Sheet
        Its arguments are `caught`, `recaptured` and, if the table gives it, `released`.

    Examples
    --------
    >>> from unseen.tables import read_table
    >>> import pandas as pd
    >>> read_recaptures(read_table(pd.DataFrame({"M": [23], "C": [19], "R": [4]}))).arguments
    {'caught': [23, 19], 'recaptured': [0, 4]}
    """
    options = options or ReadOptions()
    options.allow("site", "visit", "year", "species", *marks.ROLES, "animal", "rows", "ids")
    table = one_species(table, options)
    if options.rows == "count":
        refuse(several_series(table, options))
        table, options = marks.with_catches(table, options)
    table = marks.with_sums(table, options)
    columns = marks.find_columns(table, options)
    table = without_sum_row(table, [columns["caught"], columns["recaptured"]], options)
    refuse(several_series(table, options))
    table = _in_order(table, options)
    columns = marks.find_columns(table, options)

    caught = columns["caught"].complete_counts(options)
    recaptured = columns["recaptured"].counts(options)
    recaptured[0] = np.nan_to_num(recaptured[0])
    columns["recaptured"].refuse(np.isnan(recaptured), NO_COUNT)
    if marks.counts_unmarked(columns["caught"]):
        caught = caught + recaptured.astype(int)
        table = table.noting(f"Each catch is {columns['caught'].name!r} plus {columns['recaptured'].name!r}.")
    columns["recaptured"].refuse(recaptured > caught, f"is more than the catch in {columns['caught'].name!r}.")
    if len(table) == 1 and "marked" in columns:
        # One row of marked, caught and recaptured is a study of two samples.
        marked = int(columns["marked"].complete_counts(options)[0])
        both = {"caught": [marked, int(caught[0])], "recaptured": [0, int(recaptured[0])]}
        return make_sheet(table, both, "2 samples", {role: column.name for role, column in columns.items()})

    if len(table) == 1 and recaptured[0]:
        refuse(_unnamed_marks(table, list(columns.values()), int(recaptured[0])))
    arguments = {"caught": caught, "recaptured": recaptured}
    if "released" in columns:
        released = columns["released"].counts(options)
        # What became of the last catch changes nothing, and is often left blank.
        released[-1] = caught[-1] if np.isnan(released[-1]) else released[-1]
        columns["released"].refuse(~(released <= caught), "is not a number from 0 up to the number caught.")
        arguments["released"] = released
    elif "deaths" in columns:
        deaths = np.nan_to_num(columns["deaths"].counts(options))
        columns["deaths"].refuse(deaths > caught, "is more than the number caught.")
        arguments["released"] = caught - deaths
    elif options.named("released") is None and options.named("deaths") is None:
        refuse(_unnamed_losses(table, list(columns.values()), caught - recaptured, recaptured))
    if at_large := columns.pop("marked", None):
        added = arguments.get("released", caught) - recaptured
        agrees = _follows(at_large.counts(options), added, recaptured)
        refuse(_unexplained_marks(table, [at_large, *columns.values()], agrees, recaptured))
    lists = {name: values.astype(int).tolist() for name, values in arguments.items()}
    return make_sheet(table, lists, plural(len(table), "sample"), {role: each.name for role, each in columns.items()})


def _in_order(table: Table, options: ReadOptions) -> Table:
    """A row for each sample, sorted by its number or date where a column gives one."""
    visit = marks.find_samples(table, options)
    if options.rows:
        found = marks.find_columns(table, options)
        counts = {column.name: column.counts(options) for role, column in found.items() if role != "marked"}
        # Pots with no recapture are often left blank.
        counts[found["recaptured"].name] = np.nan_to_num(counts[found["recaptured"].name])
        visit = visit or table.require("visit", options)
        table = gather(table, [visit], counts, options)
        visit = table.column(visit.name)
    found = marks.find_columns(table, options)
    if visit is None:
        refuse(unnamed_populations(table, options, partial(marks_start_again, found["recaptured"].rough_numbers())))
        refuse(unnamed_order(table, list(found.values()), options))
        return table
    if visit.level_count > 2:
        refuse(long_season(table, visit, options))
    one_row_a_visit(table, visit, list(found.values()))
    order = find_visits(visit, options).order
    if visit.kind == TEXT and len(table) == 2 and found["recaptured"].rough_numbers()[order.argmin()] > 0:
        # Whatever two samples are called, the one with no recaptures came first.
        order = found["recaptured"].rough_numbers() > 0
    return table.take(np.argsort(order, kind="stable"))


def _unnamed_marks(table: Table, used: list[Column], recaptured: int) -> Doubt | None:
    """A lone sample with recaptures needs the number that were marked before it."""
    spare = [each for each in table.columns if each not in used and each.name not in table.keys]
    for column in sorted(filter(could_be_counts, spare), key=lambda each: not _FATES.search(each.name)):
        if column.rough_numbers()[0] >= recaptured:
            return Doubt(
                f"{table.source} does not say how many were marked beforehand.",
                {f"that is {quoted(column.name)}": option(marks.MARKED, column.name)},
            )
    return None


def _unexplained_marks(table: Table, used: list[Column], agrees: Array, recaptured: Array) -> Doubt | None:
    """A column of the marks at large must follow from the catches, unless each row is a study of its own."""
    if agrees.all():
        return None
    problem = used[0].finding(int(agrees.argmin()), "does not follow from the catches and recaptures.")
    labels = [each for each in likely_labels(list(table.columns)) if each.level_count == len(table)]
    labels = [each for each in labels if each not in used]
    if recaptured[0] and labels:
        return Doubt(problem, {"each row is a study of two samples": table.by_option(labels[:1])})
    return Doubt(
        f"{problem} If some animals died or were let go unmarked, add a column 'released' with the number put back "
        "with a mark; if some were marked beforehand, add them as a first sample.",
        {"the catches alone are right": option(marks.MARKED, "")},
    )


def _unnamed_losses(table: Table, used: list[Column], added: Array, recaptured: Array) -> Doubt | None:
    """A column such as "Trap deaths" or "Tagged" may show that fewer marks were at large than the catches suggest."""
    for column in table.columns:
        if column not in used and column.kind == NUMBER and _FATES.search(column.name):
            given = column.rough_numbers()
            if (given > 0).any() and not _follows(given, added, recaptured).all():
                lost = {"it counts those that were not": option(marks.DEATHS, column.name)}
                kept = {"it counts all that were, old marks and new": option(marks.RELEASED, column.name)}
                return Doubt(
                    f"{table.source}: {quoted(column.name)} suggests that not every animal was put back with a mark.",
                    (lost | kept if 2 * np.nansum(given) < added.sum() else kept | lost)
                    | {"all were": option(marks.DEATHS, "")},
                )
    return None


def _follows(given: Array, added: Array, recaptured: Array) -> Array:
    """Where a column of marks agrees with the catches, under the meaning that suits it best."""
    after = np.cumsum(added)
    meanings = [after - added, after, added, added + recaptured]
    agrees = [(given == meaning) | np.isnan(given) for meaning in meanings]
    for agreement in agrees[1:]:
        agreement[-1] = True
    return np.asarray(max(agrees, key=np.sum))
