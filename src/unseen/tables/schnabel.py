"""A Schnabel table: a row for each sample, with how many were caught and how many of them bore marks."""

import re

import numpy as np

from unseen.core.wording import plural, quoted
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables.cells import NUMBER
from unseen.tables.column import Column
from unseen.tables.layout import first_repeat, visit_order
from unseen.tables.names import plain
from unseen.tables.options import ReadOptions, option
from unseen.tables.populations import check_one_series
from unseen.tables.sheets import Sheet, complete_counts, make_sheet
from unseen.tables.table import Table
from unseen.tables.totals import without_sum_row

# R is the recaptures in one tradition and the releases in the other, so letters count only as a set.
_LETTERS = (
    {"caught": "C", "recaptured": "R", "marked": "M"},
    {"caught": "n", "recaptured": "m", "released": "R", "marked": "M"},
)
_MARKED = ("marked", "markedatlarge", "atlarge", "marksatlarge", "newlymarked", "newmarks", "nm")
_UNMARKED = re.compile(r"un(?:marked|tagged)|\bnew\b", re.IGNORECASE)
_FATES = re.compile(r"dea(?:d|th)|died|mort|kill|loss|lost|remov|mark(?:ed|s)|tag(?:ged|s)|releas", re.IGNORECASE)


def read_recaptures(table: Table, options: ReadOptions | None = None) -> Sheet:
    """The numbers caught, recaptured and, if given, released in each sample."""
    options = options or ReadOptions()
    options.allow("site", "visit", "year", "species", "caught", "recaptured", "released", "deaths")
    columns = _find_columns(table, options)
    table = without_sum_row(table, [columns["caught"], columns["recaptured"]], options)
    check_one_series(table, options, table.find("visit", options))
    table = _in_order(table, options)
    columns = _find_columns(table, options)

    caught = np.array(complete_counts(columns["caught"], options))
    recaptured = columns["recaptured"].counts(options)
    recaptured[0] = np.nan_to_num(recaptured[0])
    columns["recaptured"].refuse(np.isnan(recaptured), "is not a number. Fill it in, with 0 if there were none.")
    if _UNMARKED.search(columns["caught"].name):
        caught = caught + recaptured.astype(int)
        table = table.noting(f"Each catch is {columns['caught'].name!r} plus {columns['recaptured'].name!r}.")
    columns["recaptured"].refuse(recaptured > caught, f"is more than the catch in {columns['caught'].name!r}.")
    if len(table) == 1 and "marked" in columns:
        # One row of marked, caught and recaptured is a study of two samples.
        marked = complete_counts(columns["marked"], options)[0]
        both = {"caught": [marked, int(caught[0])], "recaptured": [0, int(recaptured[0])]}
        return make_sheet(table, both, "2 samples", {role: column.name for role, column in columns.items()})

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
        _refuse_unnamed_losses(table, list(columns.values()), caught - recaptured, recaptured)
    if marks := columns.pop("marked", None):
        marks.refuse(
            ~_follows(marks.counts(options), arguments.get("released", caught) - recaptured, recaptured),
            "does not follow from the catches and recaptures. If some animals died or were let go unmarked, add a "
            "column 'released' with the number put back with a mark; if some were marked beforehand, add them as a "
            "first sample.",
        )
    lists = {name: values.astype(int).tolist() for name, values in arguments.items()}
    return make_sheet(table, lists, plural(len(table), "sample"), {role: each.name for role, each in columns.items()})


def _find_columns(table: Table, options: ReadOptions) -> dict[str, Column]:
    found = {role: table.find(role, options) for role in ("caught", "recaptured", "released", "deaths")}
    found["marked"] = next((column for column in table.columns if plain(column.name) in _MARKED), None)
    letters = [
        (match[1], column)
        for column in table.columns
        if (match := re.fullmatch(r"(\w)(?:_?[ti]|\([ti]\))?", column.name))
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
    # With both roles named in words, a lone R could be anything.
    if found["caught"] and found["recaptured"]:
        fitting = [found]
    if len(fitting) > 1:
        raise InputError(
            f"{table.source}: its one-letter column names can be read in two ways. "
            f"Name the columns with {option('caught', 'NAME')} and `--columns.recaptured=NAME`."
        )
    if not fitting:
        raise table.lacks("recaptured" if found["caught"] else "caught")
    return {
        role: column
        for role, column in fitting[0].items()
        if column and (role != "marked" or list(fitting[0].values()).count(column) == 1)
    }


def _in_order(table: Table, options: ReadOptions) -> Table:
    """Sort the samples by their number or date, where a column gives one."""
    samples = [column for column in table.columns if plain(column.name) in ("sample", "t", "i")]
    visit = table.find("visit", options) or (samples[0] if samples and options.named("visit") is None else None)
    if visit is None:
        return table
    order = visit_order(visit, options, needed=False)[0]
    if pair := first_repeat(order):
        raise InputError(
            f"{visit.place(pair[1])} repeats row {table.rows[pair[0]]}. Correct one, use `--by COLUMN` if they are of "
            f"different populations, or give {option('visit', '')} to take the rows as samples in order."
        )
    return table.take(np.argsort(order))


def _refuse_unnamed_losses(table: Table, used: list[Column], added: Array, recaptured: Array) -> None:
    """A column such as "Trap deaths" or "Tagged" may show that fewer marks were at large than the catches suggest."""
    for column in table.columns:
        if column not in used and column.kind == NUMBER and _FATES.search(column.name):
            given = column.rough_numbers()
            if (given > 0).any() and not _follows(given, added, recaptured).all():
                raise InputError(
                    f"{table.source}: {quoted(column.name)} suggests that not every animal was put back with a mark. "
                    f"If it counts those that were not, give {option('deaths', column.name)}. Otherwise add a column "
                    "'released' with the number put back with a mark, old or new, or ignore it with "
                    '`--columns.deaths=""`.'
                )


def _follows(marks: Array, added: Array, recaptured: Array) -> Array:
    """Where a column of marks agrees with the catches, under the meaning that suits it best."""
    after = np.cumsum(added)
    meanings = [after - added, after, added, added + recaptured]
    agrees = [(marks == meaning) | np.isnan(marks) for meaning in meanings]
    for agreement in agrees[1:]:
        agreement[-1] = True
    return np.asarray(max(agrees, key=np.sum))
