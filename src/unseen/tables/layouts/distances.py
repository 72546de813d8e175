"""A distance survey: Distance's flat file, a row for each band, or a column for each band."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from unseen.core.notes import Note, NoteKind
from unseen.core.units import AREA, LENGTH, Measure, measure, unit_of
from unseen.core.wording import plural, quoted
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables.cells import BLANKS
from unseen.tables.column import Column
from unseen.tables.files.sources import read_second_table
from unseen.tables.guards import distances as guards
from unseen.tables.guards.doubt import refuse
from unseen.tables.guards.headings import lone_heading
from unseen.tables.guards.populations import several_populations
from unseen.tables.guards.totals import without_footer
from unseen.tables.layouts.bands import BAND_ROLES, TALLY, Distances, Sightings, find_distances, is_wide
from unseen.tables.layouts.records import species_named
from unseen.tables.layouts.transects import (
    LINE_EFFORT,
    STRATUM,
    STRATUM_AREA,
    TRANSECT,
    Transects,
    joined,
    read_transects,
    transect_roles,
)
from unseen.tables.names import NOTHING, TRAITS, Holds, Role, plain, plays
from unseen.tables.options import ReadOptions
from unseen.tables.table import Table

SIZE = Role("size", "size groupsize clustersize flocksize herdsize podsize schoolsize", holds=Holds.NUMBERS)


@dataclass(frozen=True, eq=False)
class DistanceSurvey:
    transects: Transects
    sightings: Sightings
    edges: Array | None
    """Those of the bands, if the distances are not exact."""
    distance_unit: Measure
    area_unit: Measure
    """In which to give densities."""
    measured_share: float
    """Of all the sightings, those that have a distance."""
    columns_read: str
    notes: tuple[Note, ...]

    @property
    def has_groups(self) -> bool:
        return bool((self.sightings.sizes != 1).any())

    def varies_by_sighting(self, name: str) -> bool:
        return self.transects.column(name) is self.transects.roles.get("size") or not self.transects.is_described_by(
            name
        )

    def of_sightings(self, name: str, sightings: Sightings) -> Array:
        """A covariate of each of these sightings."""
        values, gaps = self.transects.cells(name)
        column = self.transects.column(name).take(sightings.rows)
        column.refuse(gaps[sightings.rows], "is missing for this sighting. Fill it in.")
        return np.asarray(values[sightings.rows])


def read_distances(
    table: Table, options: ReadOptions, points: bool | None, units: Mapping[str, Measure], breaks: Array | None
) -> DistanceSurvey:
    """Find the transects and sightings in a table.

    Parameters
    ----------
    table, options
        What `read_table` gave, and how to read it.
    points
        Whether the transects are points. None means lines, unless the table looks otherwise.
    units
        By role, those that the user gave.
    breaks
        The edges of the bands, if the user gave them.

    Returns
    -------
    DistanceSurvey
        With every sighting, however far.

    Examples
    --------
    >>> import pandas as pd
    >>> from unseen.tables import read_table
    >>> rows = pd.DataFrame({"point": [1, 1, 2], "distance (m)": [12, 30, None]})
    >>> survey = read_distances(read_table(rows, ReadOptions()), ReadOptions(), True, {}, None)
    >>> survey.transects.description, survey.sightings.far.tolist()
    ('2 points', [12.0, 30.0])
    """
    table = _prepared(table, options)
    found = find_distances(table, options, breaks, bool(points))
    roles = transect_roles(table, options, bool(points)) | {"distance": found.columns[0]}
    if "site" not in roles and not is_wide(table, options):
        raise table.lacks(TRANSECT, options)
    if "site" in roles:
        refuse(lone_heading(table, roles["site"], found.columns[0].missing(options), options))
    if size := table.find(SIZE, options):
        roles["size"] = size
    elif not is_wide(table, options) and found.edges is breaks:
        refuse(guards.counts_of_sightings(table, table.find(TALLY, options), SIZE, options))
    sightings, unmeasured = _sightings(table, options, found, size, roles.get("site"))
    if points is None:
        refuse(guards.points_as_lines(table, roles, sightings.near, sightings.far, sightings.counts))
    if not points and "effort" not in roles:
        raise guards.no_lengths(table, LINE_EFFORT, options)

    measures = _units(found, roles, units, bool(points), options)
    sizes = {role: unit.size for role, unit in measures.items()}
    transects = read_transects(table, options, roles, bool(points), sizes)
    if "effort" in roles:
        idle = transects.efforts[transects.of_rows[sightings.rows]] == 0
        roles["effort"].take(sightings.rows).refuse(idle, "is the effort of a transect with sightings. Correct it.")
    if transects.areas is not None:
        reach = float(np.median(sightings.far)) * sizes["distance"]
        ground = np.pi * reach**2 if points else 2 * reach * np.median(transects.efforts / transects.visits.clip(1))
        refuse(guards.area_of_one_transect(roles["area"], transects.areas, ground, STRATUM_AREA, options))

    measured, notes = float(sightings.counts.sum()), list(found.notes)
    if unmeasured:
        notes.append(f"With no distance, and taken to be spread like the others: {plural(unmeasured, 'sighting')}.")
    distance = measures["distance"]
    area = measures.get("area") or measure("ha" if distance.text in ("m", "ft") else f"{distance.text}2")
    named = [role for role in ("distance", "size", "effort", "area") if role in roles]
    return DistanceSurvey(
        transects,
        sightings,
        found.edges,
        distance,
        measure("ha") if area.text in ("m2", "ft2") else area,
        measured / (measured + unmeasured),
        ", ".join(_as_read(role, roles[role], measures.get(role)) for role in named),
        (*table.notes, *(Note(NoteKind.READING, note) for note in notes)),
    )


def split_distances(table: Table, by: str, options: ReadOptions) -> tuple[list[str], Iterable[Table]]:
    """The groups of a survey. Each species or sex keeps the rows of the others, as the effort that it shared."""
    table = without_footer(table, options)
    kinds = [key for key in table.several(by) if plays(key.name, "species") or plain(key.name) in TRAITS]
    if not kinds:
        groups = table.split(by)
        return list(groups), groups.values()
    named = np.flatnonzero(~np.any([key.among(BLANKS | NOTHING) for key in kinds], axis=0))
    if not len(named):
        raise InputError(f"{table.source} names no group in {quoted(by)}. Fill it in for each sighting.")
    groups, outings = table.take(named).split(by), table.codes([key for key in table.several(by) if key not in kinds])

    def with_effort(group: Table) -> Table:
        own = np.isin(table.rows, group.rows)
        return replace(_only(table, kinds, own), keys=group.keys).take(outings == outings[own][0])

    return list(groups), map(with_effort, groups.values())


def _only(table: Table, keys: list[Column], own: Array) -> Table:
    """A blank in one of a table's `keys` marks a row that shows effort and no more."""
    blanked = {key: replace(key, cells=np.where(own, key.cells.astype(object), "")) for key in keys}
    columns = tuple(blanked.get(column, column) for column in table.columns)
    return replace(table, columns=columns, keys=(*table.keys, *(key.name for key in keys)))


def _prepared(table: Table, options: ReadOptions) -> Table:
    """Without totals, with any second table joined on, and with the sightings of one species."""
    others = ("visit", "year", "species", "covariates", "visit_table")
    options.allow(*BAND_ROLES, SIZE, TRANSECT, STRATUM, STRATUM_AREA, LINE_EFFORT, *others)
    table = without_footer(table, options)
    for source, sheet in ((options.visit_table, None), (options.covariates, options.covariate_sheet)):
        if source is not None:
            table = joined(table, read_second_table(source, options, sheet), options, source is options.visit_table)
    if options.species is not None:
        codes, labels = (species := table.require("species", options)).categories
        table = _only(table, [species], labels[codes] == species_named(species, options))
    refuse(several_populations(table, options, "species"))
    return table


def _sightings(
    table: Table, options: ReadOptions, found: Distances, size: Column | None, site: Column | None
) -> tuple[Sightings, float]:
    """Those that have a distance, and the number that have none."""
    others = np.any([np.zeros(len(table), bool), *(table.column(key).among(BLANKS) for key in table.keys)], axis=0)
    entries = found.entries.take(~others[found.entries.rows] & (found.entries.counts > 0))
    blank, unmeasured = np.isnan(entries.far), 0.0
    if size and site:
        sizes = size.numbers(options)[entries.rows]
        wrong = ~blank & ~(sizes >= 1) & (sizes != 0)
        size.take(entries.rows).refuse(wrong, "is the size of a group that was seen, so it must be 1 or more.")
        # Some people give a size of 1 to the lone row of a transect on which nothing was seen.
        lone = np.bincount(site.categories[0])[site.categories[0]][entries.rows] == 1
        unmeasured = float(entries.counts[blank & (sizes > lone)].sum())
        entries, blank = replace(entries, sizes=sizes), blank | (sizes == 0)
    sightings = entries.take(~blank & np.isfinite(entries.far))
    if not sightings.far.any():
        raise InputError(f"{table.source} has no sighting at a distance above 0, so detection cannot be learnt.")
    return sightings, unmeasured


def _units(
    found: Distances, roles: Mapping[str, Column], given: Mapping[str, Measure], points: bool, options: ReadOptions
) -> dict[str, Measure]:
    if points and "effort" in given:
        raise InputError("A point's effort is its number of visits, which has no unit. Leave out the unit of effort.")
    needed = {role: roles[role] for role in (["distance"] if points else ["distance", "effort"])}
    if "area" in roles and (roles["area"].numbers(options) > 0).any():
        needed["area"] = roles["area"]
    names = {role: needed[role].name if role in needed else "" for role in dict.fromkeys([*needed, *given])}
    units = {role: unit_of(role, name, given, AREA if role == "area" else LENGTH) for role, name in names.items()}
    if unknown := {role: needed[role] for role, unit in units.items() if unit is None}:
        far = found.entries.far
        raise guards.unknown_units(unknown, float(far[np.isfinite(far)].max()))
    return {role: unit for role, unit in units.items() if unit}


def _as_read(role: str, column: Column, unit: Measure | None) -> str:
    source = "" if plain(column.name).startswith(role) else f" from {quoted(column.name)}"
    if unit is None:
        return f"{'group size' if role == 'size' else role}{source}{' in visits' if role == 'effort' else ''}"
    return f"{role}{source} in {unit}"
