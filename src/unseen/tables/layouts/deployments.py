"""When the cameras at each station were running, from a Camtrap DP or camtrapR table, cut into occasions."""

import re
from dataclasses import dataclass

import numpy as np

from unseen.core.wording import listed
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables import limits
from unseen.tables.cells import BLANKS, DATE
from unseen.tables.codes import members
from unseen.tables.column import Column, alike
from unseen.tables.guards.doubt import Doubt
from unseen.tables.layouts.camera_roles import END, START
from unseen.tables.layouts.clocks import DAY, HOUR, Moments, read_moments
from unseen.tables.names import plain
from unseen.tables.options import ReadOptions, argument, option
from unseen.tables.table import Table

_PROBLEM = re.compile(r"problem(\d+)(from|to)")

Span = tuple[int, int]


@dataclass(frozen=True)
class Deployments:
    """Each row's start and end, and its spells out of action, in seconds."""

    table: Table
    starts: Array
    ends: Array
    problems: list[list[Span]]
    dates_only: bool
    in_utc: bool
    # How far each row's clock is ahead of these times.
    ahead: Array

    def running(self, row: int) -> list[Span]:
        """The spells in which a row's camera worked."""
        spells, since, end = [], int(self.starts[row]), int(self.ends[row])
        for first, last in sorted(self.problems[row]):
            spells.append((since, min(first, end)))
            since = max(since, last)
        return [(first, last) for first, last in [*spells, (since, end)] if first < last]


def read_deployments(table: Table, options: ReadOptions, events: Moments) -> Deployments:
    """Time zones count only if both tables give them. Otherwise all the clocks are taken to agree."""
    problems = {match.groups(): each for each in table.columns if (match := _PROBLEM.fullmatch(plain(each.name)))}
    columns = alike([*_start_and_end(table, options, list(problems.values())), *problems.values()])
    start, end, *others = (read_moments(column, options) for column in columns)
    in_utc = all(each.ahead is not None for each in (start, end, events))
    # As in camtrapR, a camera with only dates was set up and taken down at noon.
    starts, ends = (each.seconds(in_utc) + each.dates_only * DAY / 2 for each in (start, end))
    for column, values in zip(columns, (starts, ends), strict=False):
        column.refuse(np.isnan(values), "does not say when the camera ran. Fill it in.")
    columns[1].refuse(ends < starts, "is before the camera's start.")
    moments = dict(zip(problems, others, strict=True))
    spells: list[list[Span]] = [[] for _ in starts]
    for number in {number for number, _ in problems}:
        if (number, "from") not in problems or (number, "to") not in problems:
            raise InputError(f"{table.source} needs both Problem{number}_from and Problem{number}_to.")
        since, until = (moments[number, edge].seconds(in_utc) for edge in ("from", "to"))
        # A day with a problem is left out whole, since its hour is not known.
        until = until + moments[number, "to"].dates_only * DAY
        problems[number, "from"].refuse(np.isnan(since) & ~np.isnan(until), "does not say when the problem began.")
        problems[number, "to"].refuse(until < since, "is before the problem began.")
        for row in np.flatnonzero(~np.isnan(since)):
            spells[row].append((int(since[row]), int(ends[row] if np.isnan(until[row]) else until[row])))
    ahead = start.clock - start.seconds(in_utc)
    return Deployments(table, starts, ends, spells, start.dates_only or end.dates_only, in_utc, ahead)


def _start_and_end(table: Table, options: ReadOptions, problems: list[Column]) -> list[Column]:
    """Under other names, the earliest and the latest of the columns of dates are suggested."""
    start, end = table.find(START, options), table.find(END, options)
    if start and end:
        return [start, end]
    dates = [each for each in table.columns if each.kind == DATE and each not in problems]
    dates.sort(key=lambda each: np.nanmean(each.rough_days()))
    problem = f"{table.source} needs the dates on which each camera started and ended."
    if len(dates) < 2:
        raise InputError(f"{problem} Its columns are {listed(table.names)}.")
    first, last = (start or dates[0]).name, (end or dates[-1]).name
    raise Doubt(problem, {f"they are {listed([first, last])}": option(START, first, argument(END, last))})


def station_columns(table: Table, options: ReadOptions, link: Column) -> list[Column]:
    """What makes a station: a location's id or name, or else its coordinates, or else the id that records use."""
    if options.site:
        return table.several(options.site)
    filled = {re.sub(r"[\W_]", "", each.name.lower()): each for each in table.columns if not each.among(BLANKS).any()}
    for name in ("locationid", "locationname", "station", "site"):
        if name in filled:
            return [filled[name]]
    coordinates = [filled[name] for name in ("latitude", "longitude") if name in filled]
    shared = len(coordinates) == 2 and table.codes(coordinates).max() < link.categories[0].max()
    return coordinates if shared else [link]


@dataclass(frozen=True)
class Schedule:
    """One station's occasions: the number, start and share of time running of each, and its deployment's row."""

    numbers: Array
    starts: Array
    shares: Array
    rows: Array
    # When an occasion takes over from the one before, and the spells in which an event can have been recorded.
    handovers: Array
    spells: list[Span]

    def occasion_at(self, times: Array) -> Array:
        """Each time's position among these occasions, or -1 if no camera was running."""
        if not len(self.numbers):
            return np.full(len(times), -1)
        firsts, lasts = np.array(self.spells).T
        spell = np.searchsorted(firsts, times, side="right") - 1
        position = np.maximum(np.searchsorted(self.handovers, times, side="right") - 1, 0)
        return np.where((spell >= 0) & (times <= lasts[spell]), position, -1)


def schedules(
    deployments: Deployments, stations: Array, length: int, hour: int | None, shared_start: bool, to_the_day: bool
) -> list[Schedule]:
    """Occasions run from each deployment's start or the study's, and from `hour` o'clock if that is given.

    With `to_the_day`, an event counts if it is on the day of setting up or taking down, whatever its time.
    """
    origins = deployments.starts
    if hour is not None or deployments.dates_only:
        shift = (hour or 0) * HOUR - deployments.ahead
        origins = (origins - shift) // DAY * DAY + shift
    if shared_start:
        origins = np.full_like(origins, origins.min())
    size = int(((deployments.ends - origins) // length + 1).sum())
    advice = "Check the dates, or use longer occasions."
    limits.check_size(deployments.table.source, size, limits.CAMERA_OCCASIONS, "camera occasions", advice)
    return [_schedule(deployments, rows, origins, length, shared_start, to_the_day) for rows in members(stations)]


def _schedule(
    deployments: Deployments, rows: Array, origins: Array, length: int, shared_start: bool, to_the_day: bool
) -> Schedule:
    rows = rows[np.argsort(deployments.starts[rows], kind="stable")]
    # Cameras that overlap in time at one station are one look at it.
    ended = np.maximum.accumulate(deployments.ends[rows])
    runs = [rows] if shared_start else np.split(rows, np.flatnonzero(deployments.starts[rows][1:] >= ended[:-1]) + 1)
    parts, recording, count = [], [], 0
    for run in runs:
        if not (spells := _joined([spell for row in run for spell in deployments.running(row)])):
            continue
        edges = np.arange(origins[run[0]], spells[-1][1] + length, length)
        # The time spent running grows within each spell, and is flat between them.
        worked = np.cumsum([step for first, last in spells for step in (0, last - first)])
        shares = np.diff(np.interp(edges, np.ravel(spells), worked)) / length
        made = np.flatnonzero(shares > 0)
        current = np.searchsorted(deployments.starts[run], edges[made], side="right") - 1
        handovers = np.maximum(edges[made], spells[0][0])
        parts.append((count + made, edges[made], shares[made], run[np.maximum(current, 0)], handovers))
        count += len(shares)
        recording += [_whole_days(spell, deployments, run) if to_the_day else spell for spell in spells]
    numbers, starts, shares, used, handovers = (
        map(np.concatenate, zip(*parts, strict=True)) if parts else [rows[:0]] * 5
    )
    return Schedule(numbers, starts, shares, used, handovers, _joined(recording))


def _whole_days(spell: Span, deployments: Deployments, run: Array) -> Span:
    first, last = spell
    return (
        first // DAY * DAY if first in deployments.starts[run] else first,
        last // DAY * DAY + DAY - 1 if last in deployments.ends[run] else last,
    )


def _joined(spells: list[Span]) -> list[Span]:
    joined: list[Span] = []
    for first, last in sorted(spells):
        if joined and first <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(last, joined[-1][1])
        else:
            joined.append((first, last))
    return joined
