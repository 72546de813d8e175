"""Traps with a date of start and of end, which are read as cameras are."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from unseen.core.units import Measure
from unseen.core.wording import plural
from unseen.numerics.arrays import Array
from unseen.tables.cells import DATE
from unseen.tables.guards.doubt import Doubt
from unseen.tables.guards.populations import SEASON_DAYS
from unseen.tables.layouts.camera_roles import END, START, TIME
from unseen.tables.layouts.cameras import Cameras, read_cameras
from unseen.tables.layouts.clocks import DAY, occasion_length, read_moments
from unseen.tables.layouts.places import read_places
from unseen.tables.layouts.usage import OCCASION, Timing
from unseen.tables.options import ReadOptions, option
from unseen.tables.table import Table

_SAME_STATION = 0.01  # of the span of all the traps: a camera may move to the next tree


def read_dated(
    log: Table, traps: Table, options: ReadOptions, units: Mapping[str, Measure]
) -> tuple[Table, Table, Array, Array, Timing]:
    """The captures within a trap's dates, each trap's row and name, each capture's trap, and the timing."""
    if not log.candidates(TIME, options) and not any(column.kind == DATE for column in log.columns):
        log = _dated(log, traps, options)
    cameras = read_cameras(log, replace(options, deployments=traps), shared_start=True)  # type: ignore[arg-type]
    _refuse_moved_stations(cameras, options, units)
    used = np.flatnonzero(cameras.effort.any(axis=0))
    days = np.nanmax(cameras.days) - np.nanmin(cameras.days)
    events = cameras.events
    if days > SEASON_DAYS:
        events = events.noting(
            f"The survey spans {days:,.0f} days, in which animals may have come, gone or moved house."
        )
    words = f"{plural(len(used), 'occasion')} of {options.occasion or 'a day'}, from each trap's start to its end"
    timing = Timing(np.searchsorted(used, cameras.event_occasion), cameras.effort.T[used], words)
    return events, cameras.stations, np.array(cameras.station_ids, dtype=object), cameras.event_station, timing


def _dated(log: Table, traps: Table, options: ReadOptions) -> Table:
    """A log of numbered occasions, with the middle of each as its time. They run from the day of the first start."""
    visit = log.require(OCCASION, options)
    numbers = visit.counts(options)
    visit.refuse(~(numbers >= 1), "is not the number of an occasion, counted from 1.")
    starts, ends = (read_moments(traps.require(role, options), options).clock for role in (START, END))
    if not options.occasion:
        days = max(round((np.nanmax(ends) - np.nanmin(starts)) / DAY / numbers.max()), 1)
        raise Doubt(
            f"{traps.source} gives each trap's use by dates, and {log.source} gives numbered occasions.",
            {f"each lasts {plural(days, 'day')}, from the first trap's start": option("occasion", f"{days}d")},
        )
    seconds = np.nanmin(starts) // DAY * DAY + (numbers - 0.5) * occasion_length(options)
    times = seconds.astype("datetime64[s]").astype(str).astype(object)
    return log.adding(visit.holding(times, "datetime"))


def _refuse_moved_stations(cameras: Cameras, options: ReadOptions, units: Mapping[str, Measure]) -> None:
    """A station has one place, that of its first deployment."""
    places, ran = read_places(cameras.deployments, options, units), cameras.rows >= 0
    first = np.where(ran, cameras.rows, len(cameras.deployments)).min(axis=1, keepdims=True)
    rows, others = cameras.rows[ran], np.broadcast_to(first, ran.shape)[ran]
    moves = np.hypot(*((metres := places.metres)[rows] - metres[others]).T)
    if moves.max() > _SAME_STATION * np.hypot(*np.ptp(metres, axis=0)):
        apart = [each for each in cameras.deployments.columns if each.level_count == len(cameras.deployments)]
        raise Doubt(
            places.columns[0].finding(
                rows[moves.argmax()], f"is {moves.max():,.0f} m from this station's first place."
            ),
            {"each row is a trap of its own": option("site", apart[0].name)} if apart else {},
        )
