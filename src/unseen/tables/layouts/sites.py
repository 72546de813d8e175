"""Counts at many sites, from a wide or a long table."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from unseen.core.notes import Note, NoteKind
from unseen.core.wording import plural
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables import limits
from unseen.tables.cells import DATE, NUMBER, TIME
from unseen.tables.column import Column
from unseen.tables.guards.designs import nines_for_missing, only_presences, only_sightings, removal_passes
from unseen.tables.guards.doubt import Doubt, refuse
from unseen.tables.guards.effort import idle_visits, seen_without_effort
from unseen.tables.guards.headings import lone_heading
from unseen.tables.guards.populations import distant_visits, several_populations
from unseen.tables.guards.records import row_numbers_as_sites, telling_column
from unseen.tables.guards.series import unnamed_years
from unseen.tables.layouts.camera_roles import CAMERA_OPTIONS
from unseen.tables.layouts.counts import Layout, find_layout
from unseen.tables.layouts.covariates import add_joined, own_covariates
from unseen.tables.layouts.recording import Recording
from unseen.tables.layouts.records import RECORD_OPTIONS, with_empty_visits
from unseen.tables.layouts.reshaping import reshaped, visit_keys
from unseen.tables.layouts.sightings import chosen_species
from unseen.tables.layouts.survey import Cells, Survey
from unseen.tables.layouts.units import Units, find_units, site_columns
from unseen.tables.layouts.visits import check_passes, find_visits, gives_days
from unseen.tables.names import is_effort, is_id, numbered, same_name, stem_of
from unseen.tables.options import ReadOptions, option
from unseen.tables.table import Table

_COUNTS = Recording()
_USED = ("count", "site", "visit", "year", "species", "effort", "history", "frequency", "covariates", *RECORD_OPTIONS)


def read_survey(
    table: Table,
    options: ReadOptions | None = None,
    recording: Recording = _COUNTS,
    keys: Iterable[str] = (),
) -> Survey:
    """Read counts, removal passes or presences at many sites.

    Parameters
    ----------
    table, options
        What `read_table` gave, and how to read it.
    recording
        What the model expects of the values.
    keys
        Columns that group the sites. They are suggested first as part of the id if some site comes twice, but never
        change which rows are one site.

    Returns
    -------
    Survey

    Examples
    --------
    >>> from unseen.tables import read_table
    >>> read_survey(read_table([[3, 0, 2], [1, None, 2]])).description
    'the array: wide, 2 sites, 3 visits, 1 missing'
    """
    options = options or ReadOptions()
    options.allow(*_USED, *CAMERA_OPTIONS)
    layout = _find_counts(table, options, recording)
    table = layout.table
    visit = None if layout.numbers else _visit_column(table, options, recording)
    refuse(unnamed_years(table, [visit], options, split=False) if visit and options.visit is None else None)
    units, order, labels = _place_rows(layout, options, recording, visit, (keys,) if isinstance(keys, str) else keys)
    index = units.first_rows
    values = layout.values(options, marks=recording.presence)
    refuse(nines_for_missing(table, layout.columns, values, options))
    if visit:
        index = np.full((len(index), len(labels)), -1)
        index[units.codes, order] = np.arange(len(table))
        # A camera that was off saw nothing, whatever an absent row means elsewhere.
        options = replace(options, absent="missing") if table.shares else options
        refuse(only_sightings(table, values, int((index < 0).sum()), options))
        values = np.append(values, 0 if options.absent == "zero" else np.nan)[index]
    elif units.parts:
        refuse(lone_heading(table, units.parts[0], np.asarray(np.isnan(values).all(axis=1)), options))
    if recording == _COUNTS:
        name = visit.name if visit else stem_of(layout.columns[0].name)
        refuse(only_presences(table, layout.columns, values, options) or removal_passes(table, name, values, options))
    if options.visit_table is None and (options.rows == "count" or (visit and options.absent == "zero")):
        zeros = "A visit with no row counts as 0. " if options.absent == "zero" else ""
        table = table.noting(f"{zeros}A site with no row at all is not part of the survey.")

    covariates = own_covariates(layout, index, units.parts, visit)
    joined = [] if options.covariates is None else [add_joined(covariates, layout, units, options)]
    notes = tuple(note for each in [table, *joined] for note in each.notes)
    effort = np.append(table.column(table.shares).numbers(options), 0)[index] if table.shares else None
    cells = Cells(list(layout.columns), index)
    survey = Survey(
        units.ids, tuple(labels), values, "", notes, *units.over_years(table), effort, cells, covariates, options
    )
    survey = _without_idle_visits(survey, options)
    survey.counts.flags.writeable = False
    return replace(survey, description=_describe(survey, layout, recording, visit, units, joined))


def _find_counts(table: Table, options: ReadOptions, recording: Recording) -> Layout:
    """The count columns of one species, in a table with a row for each site or visit."""
    table = reshaped(table, options, [], marks=recording.presence)
    if options.species is not None and not table.shares:
        table = chosen_species(table, options)
    elif not set(table.candidates("species", options)) & set(site_columns(table, options)):
        refuse(several_populations(table, options, "species"))
    if table.form == "bare" and options.header is None:
        problem = f"{table.source} has no header, such as site,y.1,y.2."
        if all(column.kind == NUMBER for column in table.columns):
            raise Doubt(problem, {"every column is a visit": option("header", 0)})
        raise InputError(f"{problem} Add one.")
    layout = find_layout(table, options, site_columns(table, options) + table.candidates("visit", options))
    if options.visit_table is None:
        return layout
    keys = visit_keys(layout.table, options, wide=bool(layout.numbers))
    table = with_empty_visits(layout.table, keys, layout.columns, options)
    return Layout(table, [table.column(column.name) for column in layout.columns], layout.numbers)


def _visit_column(table: Table, options: ReadOptions, recording: Recording) -> Column | None:
    if recording.removes and options.named("visit") is None and same_name("pass", table.names):
        return table.column("pass")
    return table.find("visit", options)


def _place_rows(
    layout: Layout, options: ReadOptions, recording: Recording, visit: Column | None, keys: Iterable[str]
) -> tuple[Units, Array, list[str]]:
    """Each row's unit and visit, and the visits' labels."""
    table = layout.table
    if visit:
        visits = find_visits(visit, options, needs_order=recording.removes)
        order, labels, times = visits.order, visits.labels, visits.times
    else:
        times = np.array(layout.numbers or [1])
        order, labels = np.zeros(len(table), dtype=int), [str(number) for number in times]
    units = find_units(layout, options, tuple(keys), visit, order)
    if not units.parts and not layout.numbers and len(table.columns) > 1 and (visit or options.site != ""):
        # In a long table, the site is what tells apart the rows of each visit.
        telling = telling_column(table, order, layout.columns) if visit else None
        raise table.lacks("site", options, telling)
    if visit and len(units.parts) == 1 and options.site is None:
        refuse(row_numbers_as_sites(table, units.parts[0], visit, layout.columns))
    if visit and (visits.dated or gives_days(visit) or (not recording.removes and _names_outings(visit, units))):
        if visit.kind == DATE:
            refuse(distant_visits(visit, abs(times[order] - times[order[units.first_rows[units.codes]]]), options))
        order = _rank_within(units.codes, order)
        labels = [str(number + 1) for number in range(order.max() + 1)]
    elif recording.removes:
        check_passes(table.source, times)
    advice = "Number the visits 1, 2, 3 within each site."
    limits.check_size(table.source, len(units.first_rows) * len(labels), limits.SITE_VISITS, "sites × visits", advice)
    return units, order, labels


def _names_outings(visit: Column, units: Units) -> bool:
    """Whether each visit to each site has an id of its own, as in a database, so that no two sites share one."""
    revisited = is_id(visit.name) or np.bincount(units.codes).min() > 1
    return bool(visit.level_count == len(units.codes) > len(units.first_rows) > 1 and revisited)


def _rank_within(units: Array, order: Array) -> Array:
    """Sites are visited on different days, so dates become each site's first, second and third visit."""
    by_time = np.lexsort((order, units))
    rank = np.empty_like(order)
    rank[by_time] = np.arange(len(units)) - np.searchsorted(units[by_time], units[by_time])
    return rank


def _without_idle_visits(survey: Survey, options: ReadOptions) -> Survey:
    """A visit with no effort was not made."""
    named = options.named("effort")
    for name in [named] if named else filter(is_effort, survey.names):
        columns = survey.columns(name)
        if (numbered(name) and not named) or not any((each.rough_amounts() == 0).any() for each in columns):
            continue
        if not all(column.kind in (NUMBER, TIME) or not column.level_count for column in columns):
            continue
        effort = np.broadcast_to(survey.covariate(name).T, survey.counts.T.shape).T
        if effort.dtype == object:
            continue
        idle, contradicted = idle_visits(effort, survey.counts)
        if contradicted.any() and named != "":
            site, visit = np.argwhere(contradicted)[0].tolist()
            raise seen_without_effort(survey.place(site, visit), name)
        if idle.any() and not contradicted.any():
            note = Note(NoteKind.READING, f"Read as not made: {plural(int(idle.sum()), 'visit')} with {name} of 0.")
            survey = replace(survey, counts=np.where(idle, np.nan, survey.counts), notes=(*survey.notes, note))
    return survey


def _describe(
    survey: Survey, layout: Layout, recording: Recording, visit: Column | None, units: Units, joined: list[Table]
) -> str:
    size = ["long" if visit else "wide", plural(len(survey.place_ids), "site")]
    if survey.years is not None:
        size.append(plural(len(np.unique(survey.years)), "year"))
    size.append(
        plural(len(survey.visits), "pass", "passes") if recording.removes else plural(len(survey.visits), "visit")
    )
    parts = [f"{layout.table.source}: {', '.join(size)}, {np.isnan(survey.counts).sum():,} missing"]
    if layout.table.has_header:
        parts.append(f"counts in {layout.named}")
    if visit:
        parts.append(f"visits in {visit.name}")
    year = None if survey.years is None else units.year
    if names := [part.name for part in units.parts if part is not year]:
        parts.append(f"sites in {names[0]}" if len(names) == 1 else f"one site for each {' + '.join(names)}")
    if year:
        parts.append(f"years in {year.name}")
    return "; ".join(parts + [f"covariates in {table.source}" for table in joined])
