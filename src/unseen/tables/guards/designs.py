"""Values that do not look like those of the design at hand."""

import numpy as np

from unseen.core.wording import plural, quoted
from unseen.numerics.arrays import Array
from unseen.tables.column import Column
from unseen.tables.guards.doubt import Doubt
from unseen.tables.guards.records import could_be_counts
from unseen.tables.names import is_known, numbered
from unseen.tables.options import ReadOptions, option, repeated_option
from unseen.tables.table import Table, varies_within

# With fewer 1s than this, the lack of a 2 says nothing, and makes little difference.
_TELLING_ONES = 5
# A removal pass seldom takes under 30% of what is there, and repeated counts seldom keep falling so fast.
_STEEP_FALL = 0.7
_BEYOND_CHANCE = 3  # standard deviations
# Words for removal passes that some also use for repeated counts.
_PASS_WORDS = ("run", "catch", "removal", "haul", "sweep", "p")
# With this many rows and never a 0, a long table probably lists only what was seen.
_ROWS_WITHOUT_ZERO = 20
_FAR_BELOW_A_CODE = 8  # so that a 9 is in doubt only among 0s and 1s


def only_presences(table: Table, columns: list[Column], counts: Array, options: ReadOptions) -> Doubt | None:
    """A whole survey of 0s and 1s. A rare species beside others with real counts is not in doubt."""
    if (counts > 1).any() or (counts == 1).sum() < _TELLING_ONES or any(c.name in table.above_one for c in columns):
        return None
    sites = table.codes(table.candidates("site", options))
    is_long = sites.max() + 1 < len(table)
    for other in table.columns if options.count else ():
        alike = bool(numbered(other.name)) == bool(numbered(columns[0].name)) and not is_known(other.name)
        # In a long table, another species' counts differ between the visits to a site, and a site's own traits do not.
        alike &= not is_long or varies_within(sites, other)
        if alike and could_be_counts(other) and (other.rough_numbers() > 1).any() and 0 in other.rough_numbers():
            return None
    return Doubt(
        f"{table.source} has only 0s and 1s. For the number of occupied sites, use `unseen occupancy`.",
        {
            "they record presence, and you want the number of animals": option("design", "presence"),
            "they are counts": option("design", "counts"),
        },
    )


def nines_for_missing(table: Table, columns: list[Column], counts: Array, options: ReadOptions) -> Doubt | None:
    """A 9, 99 or 999 that recurs, far above every other count."""
    top = np.nanmax(counts, initial=0)
    if options.count or top not in (9, 99, 999, 9999) or (counts == top).sum() < 2:
        return None
    if np.nanmax(counts, initial=0, where=counts < top) * _FAR_BELOW_A_CODE > top:
        return None
    return Doubt(
        f"{table.source} has {top:.0f} several times, far above every other count.",
        {
            "it means missing": repeated_option("missing", [f"{top:.0f}", *options.missing]),
            "it is a count": option("count", ",".join(column.name for column in columns)),
        },
    )


def removal_passes(table: Table, name: str, counts: Array, options: ReadOptions) -> Doubt | None:
    """Totals that fall steeply from visit to visit, or visits whose `name` is that of passes."""
    before, after = _paired_totals(counts)
    named_so = "pass" in name.lower() or (name.lower() in _PASS_WORDS and len(before) and (after < before).all())
    if not _fall_steeply(before, after) and not (named_so and not options.count and not options.visit):
        return None
    totals = ", ".join(f"{total:,.0f}" for total in np.nansum(counts, axis=0)[:8])
    return Doubt(
        f"{table.source} seems to have passes: the totals are {totals}.",
        {
            "each took its catch away": option("design", "removal"),
            "they are repeated counts": option("design", "counts"),
        },
    )


def _paired_totals(counts: Array) -> tuple[Array, Array]:
    """The totals of each visit and of the next, over the sites that had both."""
    visits = np.ascontiguousarray(counts.T)
    both = ~np.isnan(visits[:-1] + visits[1:])
    return visits[:-1].sum(axis=1, where=both), visits[1:].sum(axis=1, where=both)


def _fall_steeply(before: Array, after: Array) -> bool:
    fall = (before - after).sum()
    # The last passes catch so few that they may rise by chance, so only the first step and the whole must be steep.
    steep = (
        len(before)
        and after[0] <= _STEEP_FALL * before[0]
        and after[-1] <= _STEEP_FALL ** len(before) * before[0]
        and (after <= _STEEP_FALL * before + _BEYOND_CHANCE * np.sqrt(before + 1)).all()
    )
    return bool(steep and fall > _BEYOND_CHANCE * np.sqrt(2 * before[0] - min(fall, before[0])))


def passes_as_counts(visit: Column | None, counts: Array, options: ReadOptions) -> Doubt | None:
    """One population's passes, whose catches fall steeply."""
    if not visit or options.visit or "pass" not in visit.name.lower():
        return None
    if not _fall_steeply(*_paired_totals(counts[None])):
        return None
    return Doubt(
        f"{visit.source} has passes whose counts fall steeply. If each took its catch away, use `unseen removals`.",
        {"they are repeated counts": option("visit", visit.name)},
    )


def only_sightings(table: Table, values: Array, gaps: int, options: ReadOptions) -> Doubt | None:
    """A long table with visits that have no row, and with no sign that a visit with nothing seen would have one."""
    no_zeros = len(values) >= _ROWS_WITHOUT_ZERO and (values == 1).any() and (values > 0).all()
    if options.absent or options.visit_table is not None or not gaps or not (no_zeros or options.rows == "count"):
        return None
    return Doubt(
        f"{table.source} lists no count of 0 for {plural(gaps, 'visit')} with no row.",
        {
            "nothing was seen on those": option("absent", "zero"),
            "they were not made": option("absent", "missing"),
            "another file lists the visits": "it with the `visit_table` option",
        },
    )


def frequencies_of_kinds(counts: Array, repeats: Array, frequency: str, source: str) -> Doubt | None:
    """A table of frequencies that has no zeros and falls from 1 is how many kinds were seen once, twice and so on."""
    once, twice, thrice = (repeats[counts == times].sum() for times in (1, 2, 3))
    if repeats[counts == 0].any() or not once > twice >= thrice or not twice:
        return None
    return Doubt(
        f"{source} has no count of 0, and {quoted(frequency)} falls from a count of 1. If it says how many kinds or "
        "individuals were seen once, twice and so on, use `unseen kinds`.",
        {"these are repeated counts of one population": option("frequency", frequency)},
    )
