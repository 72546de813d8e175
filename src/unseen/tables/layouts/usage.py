"""On which occasion each capture was made, and how much each trap was in use on each."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from unseen.core.wording import plural, quoted
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables import limits
from unseen.tables.cells import DATE, NUMBER, read_cell
from unseen.tables.column import Column
from unseen.tables.guards.doubt import Doubt
from unseen.tables.layouts.camera_roles import END, START
from unseen.tables.layouts.clocks import DAY, occasion_length
from unseen.tables.layouts.logs import find_occasions
from unseen.tables.layouts.occasions import of_columns
from unseen.tables.names import Holds, Role, is_effort, is_year, plain, same_name, suggests_effort
from unseen.tables.options import ReadOptions, option
from unseen.tables.table import Table

MOST_OCCASIONS = 2000

OCCASION = Role("visit", "occasion occ visit so", "night day check week round period", "date datetime timestamp")
EFFORT = Role("effort", "effort usage", holds=Holds.NUMBERS)

_USE_STEMS = frozenset(
    ["", "usage", "use", "u", "effort", "occasion", "occ", "o", "night", "day", "week", "x", "v", "so"]
)
_FLAGS = re.compile("[01]+$")
_UNLIKELY = 1e-6


@dataclass(frozen=True)
class Timing:
    """Each capture's occasion, counted from 0, and the use of each trap as occasions × traps."""

    occasions: Array
    usage: Array
    words: str
    removed: Array | None = None
    """Whether the animal was not released, for each capture."""


def read_timing(captures: Table, traps: Table, trap: Array, options: ReadOptions, used: Collection[str]) -> Timing:
    """`trap` is the row of each capture's trap, and `used` are the columns that a formula names."""
    visit = captures.find(OCCASION, options)
    effort = None if options.named(EFFORT) in traps.stems else traps.find(EFFORT, options)
    series, days = _use_by_occasion(traps, effort, options, used)
    amounts = _amounts(effort, options) if effort and series is None else None
    if series is None and amounts is None:
        _refuse_unused_effort(traps, options, used)
    if visit is None:
        totals = series.sum(axis=0) if series is not None else np.ones(len(traps)) if amounts is None else amounts
        return Timing(np.zeros(len(captures), dtype=int), totals[None], "as one occasion")

    if amounts is not None and options.occasion:
        amounts = amounts * DAY / occasion_length(options)
    least = len(series) if series is not None else 0 if amounts is None else int(np.ceil(amounts.max()))
    occasions, removed = _occasions(captures, visit, options, least, days)
    count = max(int(occasions.max()) + 1, least)
    if amounts is not None and not occasions.any():
        return Timing(
            occasions, amounts[None], f"as one occasion, with the effort in {quoted(effort.name if effort else '')}"
        )
    if count > MOST_OCCASIONS:
        raise InputError(
            f"The survey has {count:,} occasions, above the limit of {MOST_OCCASIONS:,}. Check the occasions, and that "
            "a trap's effort is its number of occasions in use."
        )
    span = plural(count, "occasion")
    if series is not None:
        visit.refuse(occasions >= len(series), f"is beyond the {plural(len(series), 'occasion')} of {traps.source}.")
        return Timing(occasions, series, f"{span}, with each trap's use on each", removed)
    if effort is None or amounts is None:
        return Timing(
            occasions, np.ones((count, len(traps))), f"{span}, with every trap taken to be in use on all", removed
        )
    _refuse_early_end(effort, occasions, count, options)
    usage = _spread(effort, amounts, occasions, trap, count)
    return Timing(occasions, usage, f"{span}, with each trap's use from {quoted(effort.name)}", removed)


def _use_by_occasion(
    traps: Table, effort: Column | None, options: ReadOptions, used: Collection[str]
) -> tuple[Array | None, Array | None]:
    """Occasions × traps, if the table gives that much, and the occasions' days if it names them."""
    if options.named(EFFORT) == "":
        return None, None
    width = max(map(len, effort.categories[1])) if effort and effort.matches(_FLAGS).all() else 0
    if effort and width > (1 if plain(effort.name) == "usage" else 3):
        # A spreadsheet drops the leading zeros.
        return np.array([list(effort.cell(row).zfill(width)) for row in range(len(traps))], dtype=float).T, None
    named = [traps.series(stem) for stem in traps.stems if plain(stem) in _USE_STEMS and not same_name(stem, used)]
    dated = [column for column in traps.columns if read_cell(column.name)[0] == DATE]
    if len(dated) > 1:
        columns, found = of_columns(dated, options)
        return np.array([_amounts(column, options, blank=0) for column in columns]), np.array(found.times)
    if chosen := options.named(EFFORT):
        named = [traps.series(chosen)] if chosen in traps.stems else []
    if len(series := max(named, key=len, default={})) > 1:
        if gaps := sorted(set(range(1, max(series) + 1)) - set(series)):
            raise InputError(f"{traps.source} has a column of use for some occasions, but none for occasion {gaps[0]}.")
        return np.array([_amounts(column, options) for column in series.values()]), None
    start, end = traps.find(START, options), traps.find(END, options)
    if start and end and start.kind == NUMBER:
        first, last = (_amounts(column, options) for column in (start, end))
        end.refuse((last < first) | (last > MOST_OCCASIONS), "is not the number of an occasion at or after the start.")
        numbers = np.arange(1, last.max() + 1)[:, None]
        return ((numbers >= first) & (numbers <= last)).astype(float), None
    return None, None


def _amounts(column: Column, options: ReadOptions, blank: float = np.nan) -> Array:
    values = column.counts(options, marks=True) if column.marks.any() else column.numbers(options)
    values = np.where(np.isnan(values), blank, values)
    column.refuse(~(values >= 0), "does not say how much this trap was in use. Give a number, with 0 for not at all.")
    return values


def _occasions(
    captures: Table, visit: Column, options: ReadOptions, least: int, days: Array | None
) -> tuple[Array, Array | None]:
    """As in secr, a minus sign before an occasion's number says that the animal was not released."""
    if visit.kind == NUMBER:
        numbers = visit.numbers(options, whole=True)
        visit.refuse(~(numbers % 1 == 0) | (abs(numbers) > limits.COUNT), "is not the number of an occasion.")
        first, last = abs(numbers).min(), abs(numbers).max()
        if all(map(is_year, (first, last))) and first < last:
            raise Doubt(
                f"{visit.source}: {quoted(visit.name)} holds years, over which animals come, go and move house.",
                {"each year is a survey of its own": captures.by_option([visit])},
            )
        # Days of the year start anywhere, but the first occasions of 1, 2, 3 may have caught nothing.
        start = first if first == 0 or (last > least and first > max(last - first, 10)) else 1
        return (abs(numbers) - start).astype(int), numbers < 0
    codes, found, _ = find_occasions(captures, visit, options)
    if not found.ordered:
        raise InputError(
            f"{visit.source}: the order of the occasions in {quoted(visit.name)} is not clear. Number them."
        )
    times = np.array(found.times or range(len(found.names)))
    if days is not None:
        visit.refuse(~np.isin(times, days)[codes], "is not among the dates that head the traps' columns.")
        return np.searchsorted(days, times)[codes], None
    if visit.kind == DATE and options.occasion:
        return ((times - times[0]) * DAY // occasion_length(options)).astype(int)[codes], None
    # Traps that are checked once a week have dates a week apart, and a date that caught nothing is missing.
    steps = (times - times[0]).round().astype(int)
    return (steps // max(np.gcd.reduce(steps), 1))[codes] if least > len(times) else codes, None


def _spread(effort: Column, amounts: Array, occasions: Array, trap: Array, count: int) -> Array:
    """A trap was in use when it caught something. The rest of its effort is shared among the other occasions."""
    known = np.zeros((count, len(amounts)), dtype=bool)
    known[occasions, trap] = True
    least = known.sum(axis=0)
    effort.refuse(np.ceil(amounts) < least, "is fewer than the occasions on which this trap caught something.")
    rest = np.maximum(amounts - least, 0) / np.maximum(count - least, 1)
    return np.asarray(np.where(known, np.minimum(amounts / np.maximum(least, 1), 1), rest))


def _refuse_early_end(effort: Column, occasions: Array, count: int, options: ReadOptions) -> None:
    """An effort in days beside weekly occasions would make it seem that capture stopped."""
    last = int(occasions.max()) + 1
    if count >= 2 * last and (last / count) ** len(occasions) < _UNLIKELY and not options.occasion:
        raise Doubt(
            f"{effort.source}: {quoted(effort.name)} goes up to {count:,}, but nothing was caught after occasion "
            f"{last}, so it may not be a number of occasions.",
            {
                f"it is in days, and an occasion lasts {count / last:.3g}": option("occasion", f"{count / last:.3g}d"),
                "the traps were all used alike": option(EFFORT, ""),
            },
        )


def _refuse_unused_effort(traps: Table, options: ReadOptions, used: Collection[str]) -> None:
    if options.named(EFFORT) == "":
        return
    for column in traps.columns:
        suggestive = is_effort(column.name) or suggests_effort(column.name) or plain(column.name) == "occasions"
        if suggestive and column.kind == NUMBER and column.level_count > 1 and not same_name(column.name, used):
            raise Doubt(
                f"{traps.source}: {quoted(column.name)} may say how long each trap was in use.",
                {"it is the number of occasions": option(EFFORT, column.name), "not": option(EFFORT, "")},
            )
    for stem, members in traps.stems.items():
        if len(members) > 1 and all(each.is_flags for _, each in members) and not same_name(stem, used):
            raise Doubt(
                f"{traps.source}: {quoted(members[0][1].name)} and those like it may say when each trap was in use.",
                {"they do": option(EFFORT, stem), "not": option(EFFORT, "")},
            )
