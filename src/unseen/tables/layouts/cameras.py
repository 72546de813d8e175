"""Camera trap records: Camtrap DP's observations or camtrapR's record table, placed in their stations' occasions."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from unseen.core.wording import listed, plural, quoted
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables import limits
from unseen.tables.cells import BLANKS, DATE
from unseen.tables.codes import factorize, first_positions, members
from unseen.tables.column import Column
from unseen.tables.files.sources import read_second_table
from unseen.tables.guards.doubt import Doubt
from unseen.tables.layouts.camera_roles import TIME
from unseen.tables.layouts.clocks import DAY, Moments, occasion_length, read_moments
from unseen.tables.layouts.deployments import Deployments, Schedule, read_deployments, schedules, station_columns
from unseen.tables.layouts.joins import matching_rows
from unseen.tables.layouts.records import species_named
from unseen.tables.names import Holds, Role, plain, same_name
from unseen.tables.options import ReadOptions, option
from unseen.tables.table import Table, combine, joined_labels

INDIVIDUAL = Role("individual", "individualid individual animalid animal")
_GROUP_SIZE = Role("count", "count nindividuals groupsize", holds=Holds.COUNTS)


@dataclass(frozen=True)
class Cameras:
    """Events, and the occasions on which each station's cameras were running.

    Attributes
    ----------
    events
        The records of the chosen species, or of all, with no event twice. Its notes say what was left out.
    event_station, event_occasion
        Where and when each was, counted from 0.
    station_ids, stations
        The stations' names, and the first row of each in the table of deployments.
    effort
        Stations × occasions: the share of the occasion in which a camera was running.
    days, rows
        Stations × occasions: when it starts, in days since 1970, and its row among the `deployments` (or -1).
    """

    events: Table
    event_station: Array
    event_occasion: Array
    station_ids: tuple[str, ...]
    stations: Table
    effort: Array
    days: Array
    rows: Array
    deployments: Table


def read_cameras(table: Table, options: ReadOptions, shared_start: bool = False) -> Cameras:
    """Place each event in an occasion of its station.

    Parameters
    ----------
    table, options
        The records, and the options that give the `deployments`, `species` and `occasion`.
    shared_start
        Count all the stations' occasions from the study's start, and not each deployment's from its own.

    Returns
    -------
    Cameras

    Examples
    --------
    >>> import pandas as pd
    >>> from unseen.tables import read_table
    >>> records = pd.DataFrame({"Station": ["A"], "Species": "lynx", "DateTimeOriginal": "2024-03-02 20:10"})
    >>> stations = pd.DataFrame({"Station": ["A"], "Setup_date": "2024-03-01", "Retrieval_date": "2024-03-03"})
    >>> cameras = read_cameras(read_table(records), ReadOptions(deployments=stations))
    >>> cameras.effort, cameras.event_occasion
    (array([[0.5, 1. , 0.5]]), array([1]))
    """
    placed = _deployment_table(table, options)
    ours, theirs = _link(table, placed, options)
    row_of = first_positions(theirs.categories[0])
    found = matching_rows([ours], [theirs.take(row_of)])
    ours.refuse(found < 0, f"is not in {placed.source}. Add it there, or correct it.")
    table, placed, links = _with_sound_clocks(table, placed, row_of[found])
    events, links = _events(table, links, options)
    time = events.require(TIME, options)
    moments = read_moments(time, options, events.first_called("time"))
    time.refuse(np.isnan(moments.clock), "does not say when this was. Fill it in.")
    deployments = read_deployments(placed, options, moments)
    parts = station_columns(placed, options, placed.column(theirs.name))
    for part in parts:
        part.identifiers("station")
    stations = placed.codes(parts)
    to_the_day = deployments.dates_only or moments.dates_only
    plans = schedules(deployments, stations, occasion_length(options), options.day_starts, shared_start, to_the_day)
    occasions = _occasions_of(moments, deployments, stations[links], plans)
    if (off := occasions < 0).any():
        problem = f"at a time when no camera was running there, by {placed.source}"
        if off.all():
            raise InputError(time.finding(0, f"is {problem}, and so are all the others. Check the clocks and dates."))
        events = events.noting(
            f"Left out: {plural(int(off.sum()), 'record')} {problem}, first {time.place(int(off.argmax()))}."
        )
    first = first_positions(stations)
    return Cameras(
        replace(events.take(~off), notes=(*events.notes, *placed.notes)),
        stations[links][~off],
        occasions[~off],
        joined_labels(parts, first),
        placed.take(first),
        *_matrices(plans, deployments),
        placed,
    )


def _deployment_table(table: Table, options: ReadOptions) -> Table:
    if options.deployments is not None:
        return read_second_table(options.deployments, options)
    if table.deployments is not None:
        return table.deployments
    problem = f"{table.source} seems to hold camera records, which need a table of when each camera ran."
    beside = Path(table.source).with_name("deployments.csv")
    if beside.is_file():
        raise Doubt(problem, {f"that is {beside.name}": option("deployments", beside)})
    raise InputError(f"{problem} Give it with the `deployments` option.")


def _link(table: Table, placed: Table, options: ReadOptions) -> tuple[Column, Column]:
    """The column of each table that says which deployment or station a row is about."""
    for name in ("deploymentid", "deployment"):
        if (ours := table.first_called(name)) and (theirs := placed.first_called(name)):
            return ours, theirs
    usual = ["station", *(column.name for column in table.candidates("site", replace(options, site=None)))]
    names = [options.site or "", "trap", "detector", *usual, "camera", *table.names]
    shared = [name for name in names if same_name(name, placed.names) and same_name(name, table.names)]
    shared = [name for name in shared if table.column(name).kind != DATE]
    if not shared:
        raise InputError(
            f"{table.source} and {placed.source} share no column, such as 'deploymentID' or 'Station'. "
            f"The first has {listed(table.names)}, and the second {listed(placed.names)}."
        )
    return table.column(shared[0]), placed.column(shared[0])


def _with_sound_clocks(table: Table, placed: Table, links: Array) -> tuple[Table, Table, Array]:
    """Without the deployments whose times Camtrap DP marks as wrong, whose events would fall in the wrong occasions."""
    issues = placed.first_called("timestampissues")
    if issues is None or not (wrong := issues.ticked).any():
        return table, placed, links
    if wrong[links].all():
        raise InputError(f"{placed.source}: every deployment with a record has {quoted(issues.name)}.")
    note = f"Left out for {quoted(issues.name)}: {plural(int(wrong.sum()), 'deployment')} of {placed.source}."
    return table.take(~wrong[links]), placed.take(~wrong).noting(note), (np.cumsum(~wrong) - 1)[links[~wrong[links]]]


def _events(table: Table, links: Array, options: ReadOptions) -> tuple[Table, Array]:
    """The rows that are events of the species, and the deployment of each."""
    kept = np.ones(len(table), dtype=bool)
    if kind := table.first_called("observationtype"):
        kept = kind.among(BLANKS | {"animal"})
        if unread := int(kind.among(frozenset(["unclassified"])).sum()):
            table = table.noting(f"Not yet classified, and so read as showing nothing: {plural(unread, 'record')}.")
    if species := species_column(table, options):
        kept &= ~species.among(BLANKS)
        if options.species is not None:
            kept &= species.among(frozenset([species_named(species, options).lower()]))
    elif options.species is not None:
        raise table.lacks("species", options)
    if (level := table.first_called("observationlevel")) and (media := level.among(frozenset(["media"]))).any():
        kept &= ~_repeats_an_event(table, links, media, kept, species, options)
    if not kept.any():
        raise InputError(f"{table.source} has no record of an animal.")
    return table.take(kept), links[kept]


def species_column(table: Table, options: ReadOptions) -> Column | None:
    """The column of species. Early versions of Camtrap DP also have a `taxonID`, which nobody would ask for."""
    found = next(iter(table.candidates("species", options)), None)
    is_code = found and plain(found.name) == "taxon" and options.species is None and options.named("species") is None
    translated = [each for each in table.columns if plain(each.name).startswith("vernacularname")]
    having = [each for each in translated if same_name(options.species or "", filter(None, each.categories[1]))]
    scientific = table.called("scientificname") if is_code else []
    return next(filter(None, [*having, *scientific, found, *translated]), None)


def _repeats_an_event(
    table: Table, links: Array, media: Array, wanted: Array, species: Column | None, options: ReadOptions
) -> Array:
    """Which media rows belong to an event that has its own rows, or that another media row stands for."""
    event, time = table.first_called("eventid"), table.require(TIME, options)
    has_id = ~event.among(BLANKS) if event else np.zeros(len(table), dtype=bool)
    events = combine(links, event or time)
    covered = has_id & np.isin(events, events[~media & has_id])
    if (media & ~has_id).any() and not media.all():
        starts = read_moments(time, options).seconds(in_utc=True)
        ends = np.fmax(starts, read_moments(table.first_called("eventend") or time, options).seconds(in_utc=True))
        for rows in members(factorize(links)[0]):
            own = rows[~media[rows]]
            begun = np.searchsorted(np.sort(starts[own]), starts[rows], side="right")
            covered[rows] |= ~has_id[rows] & (begun > np.searchsorted(np.sort(ends[own]), starts[rows]))
    # Of the pictures of one event, the one with the most animals stands for it.
    same = combine(events, time)
    same = np.where(has_id, events, same + len(table))
    for column in filter(None, [species, *table.candidates(INDIVIDUAL, options)]):
        same = combine(same, column)
    rows = np.flatnonzero(media & wanted & ~covered)
    rows = rows[np.argsort(-group_sizes(table.take(rows), options), kind="stable")] if len(rows) else rows
    repeats = media.copy()
    repeats[rows[np.unique(same[rows], return_index=True)[1]]] = False
    return repeats


def group_sizes(events: Table, options: ReadOptions) -> Array:
    """How many animals each record shows: 1, unless it says otherwise."""
    column = events.find(_GROUP_SIZE, options)
    return np.nan_to_num(column.counts(options), nan=1) if column else np.ones(len(events))


def _occasions_of(moments: Moments, deployments: Deployments, stations: Array, plans: list[Schedule]) -> Array:
    times = moments.seconds(deployments.in_utc) + moments.dates_only * DAY / 2
    occasions = np.full(len(times), -1)
    for plan, rows in zip(plans, members(stations), strict=False):
        occasions[rows] = np.append(plan.numbers, -1)[plan.occasion_at(times[rows])]
    return occasions


def _matrices(plans: list[Schedule], deployments: Deployments) -> tuple[Array, Array, Array]:
    shape = len(plans), max(int(plan.numbers.max(initial=0)) for plan in plans) + 1
    advice = "Check the dates, or use longer occasions."
    limits.check_size(deployments.table.source, shape[0] * shape[1], limits.SITE_VISITS, "stations × occasions", advice)
    effort, days, rows = np.zeros(shape), np.full(shape, np.nan), np.full(shape, -1)
    for station, plan in enumerate(plans):
        effort[station, plan.numbers], rows[station, plan.numbers] = plan.shares, plan.rows
        days[station, plan.numbers] = (plan.starts + deployments.ahead[plan.rows]) / DAY
    return effort, days, rows


def several_species(table: Table, species: Column, weights: Array | None = None) -> Doubt:
    """The commonest is offered first."""
    codes, names = species.categories
    commonest = names[np.bincount(codes, weights).argmax()]
    readings = {
        f"you want {quoted(commonest)}": option("species", commonest),
        "you want each": table.by_option([species]),
    }
    return Doubt(f"{table.source} has {species.level_count:,} species in {quoted(species.name)}.", readings)
