"""Camera records as a long survey: a row for each species, station and occasion on which a camera ran."""

from dataclasses import replace
from functools import reduce

import numpy as np

from unseen.core.wording import plural, quoted
from unseen.numerics.arrays import Array
from unseen.tables import limits
from unseen.tables.codes import first_positions
from unseen.tables.column import Column
from unseen.tables.files.years import season_years
from unseen.tables.guards.doubt import Doubt, refuse
from unseen.tables.guards.populations import SEASON_DAYS, over_years
from unseen.tables.layouts.camera_roles import TIME
from unseen.tables.layouts.cameras import Cameras, group_sizes, read_cameras, several_species, species_column
from unseen.tables.layouts.clocks import DAY, HOUR, occasion_length
from unseen.tables.names import plays, same_name
from unseen.tables.options import ReadOptions, option
from unseen.tables.table import Table, combine

_SHARE = "running"


def camera_survey(table: Table, options: ReadOptions, by: list[str]) -> Table:
    """Each count is the most animals in one event, since the same ones may pass a camera again and again."""
    cameras = read_cameras(table, options)
    species = species_column(cameras.events, options)
    if species and species.level_count > 1 and not same_name(species.name, by):
        raise several_species(table, species)
    kinds, names = species.categories if species else (np.zeros(len(cameras.events), dtype=int), np.array([""]))
    made = np.nonzero(cameras.effort)
    limits.check_size(table.source, len(names) * len(made[0]), limits.SITE_VISITS, "species × occasions", "Choose one.")
    placed = cameras.deployments.take(cameras.rows[made])
    some, days = placed.columns[0], cameras.days[made]
    periods = _periods(placed, days, options)
    units = placed.codes([some.holding(made[0]), *periods])
    refuse(_over_years(cameras, units, days, options))
    first = first_positions(units)[units]
    own = {
        "visit": made[1] - made[1][first] + 1,
        "date": np.floor(days).astype("datetime64[D]").astype(str).astype(object),
        _SHARE: cameras.effort[made],
    }
    if not options.site:
        own["site"] = np.array(cameras.station_ids, dtype=object)[made[0]]
    columns = [*(some.holding(cells, name) for name, cells in own.items()), *periods]
    # The deployments' columns become covariates, apart from any that would now be taken for a role.
    taken = [column.name for column in columns]
    own_roles = ["count", "species", "year", "visit"]
    spent = [] if options.site else placed.called("site", "sites")
    kept = [each for each in placed.columns if each not in spent and not plays(each.name, *own_roles)]
    columns += [each for each in kept if not same_name(each.name, taken)]
    survey = Table(table.source, tuple(columns)).take(np.tile(np.arange(len(days)), len(names)))
    position = np.cumsum(cameras.effort > 0).reshape(cameras.effort.shape) - 1
    counts = np.zeros((len(names), len(days)), dtype=int)
    where = kinds, position[cameras.event_station, cameras.event_occasion]
    np.maximum.at(counts, where, _event_sizes(cameras, kinds, options))
    added = [survey.columns[0].holding(counts.ravel(), options.count or "count")]
    if species:
        added.append(survey.columns[0].holding(names.repeat(len(days)), species.name))
    length = occasion_length(options)
    lasting = plural(length / DAY, "day") if length % DAY == 0 else f"{length / HOUR:g} hours"
    notes = cameras.events.noting(
        f"The camera records were cut into occasions of {lasting} from each deployment's start. "
        "A count is the most animals in one event."
    ).notes
    return replace(survey.adding(*added), notes=notes, gathered=True, sums=frozenset(), shares=_SHARE)


def _periods(placed: Table, days: Array, options: ReadOptions) -> list[Column]:
    """The year or session of each occasion, where the deployments or the user give one."""
    if options.year_from:
        return [placed.columns[0].holding(season_years(days), "year")]
    sessions = placed.called("session", "season")
    seasons = [replace(each, name="season") for each in sessions[:1] if options.named("year") != ""]
    return placed.candidates("year", options)[:1] or seasons


def _over_years(cameras: Cameras, units: Array, days: Array, options: ReadOptions) -> Doubt | None:
    late = days - days[first_positions(units)[units]] >= SEASON_DAYS
    if options.year_from or options.named("year") is not None or not late.any():
        return None
    station = cameras.station_ids[np.nonzero(cameras.effort)[0][late.argmax()]]
    problem = f"{cameras.deployments.source}: the occasions at {quoted(station)} span {SEASON_DAYS} days or more."
    return over_years(problem, option("year_from", cameras.events.require(TIME, options).name))


def _event_sizes(cameras: Cameras, kinds: Array, options: ReadOptions) -> Array:
    """For each record, the animals of its species in its event, which may have a row for each sex or age."""
    events = cameras.events
    keys = [*events.called("deploymentid", "camera", "cameraid", "time"), events.require(TIME, options)]
    same = reduce(combine, keys, cameras.event_station * (kinds.max() + 1) + kinds)
    sizes = group_sizes(events, options)
    # Without Camtrap DP's levels, two rows at one moment may as well be two pictures of one animal.
    return np.asarray(np.bincount(same, sizes)[same] if events.called("observationlevel") else sizes, dtype=int)
