"""How far away each sighting was: an exact distance, or a band in any of the ways that people write one."""

import re
from dataclasses import dataclass, fields, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np

from unseen.core.validation import flat_list, number
from unseen.core.wording import listed, plural, shown
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables.column import Column
from unseen.tables.guards import distances as guards
from unseen.tables.guards.doubt import Doubt, refuse
from unseen.tables.layouts.transects import LENGTHS, with_units
from unseen.tables.names import Holds, Role
from unseen.tables.options import ReadOptions, option
from unseen.tables.table import Table

DISTANCE = Role(
    "distance",
    with_units("perpendiculardistance perpdistance perpdist perpendicular perp", LENGTHS),
    with_units("distance dist radialdistance", LENGTHS),
)
BEGIN = Role("distbegin", with_units("distbegin distancefrom mindistance distmin", LENGTHS), holds=Holds.NUMBERS)
END = Role("distend", with_units("distend distanceto maxdistance distmax", LENGTHS), holds=Holds.NUMBERS)
BAND = Role("band", with_units("distanceband distband distanceclass distclass distancebin", LENGTHS), "band bin")
ANGLE = Role("angle", "angle sightingangle angledeg angledegrees", holds=Holds.NUMBERS)
TALLY = Role("count", "count counts n number y", holds=Holds.COUNTS)
BAND_ROLES = (DISTANCE, BEGIN, END, BAND, ANGLE, TALLY)

_MOST_BANDS = 200
_NO_COUNT = "is the count of a band, which is needed. Write 0 for none."
_RANGE = re.compile(r"[^\d>]*?(\d+(?:\.\d+)?)\s*(?:[-–_]|to)\s*(\d+(?:\.\d+)?)\s*[a-z]*\)?", re.IGNORECASE)


@dataclass(frozen=True)
class Sightings:
    """Each entry is some sightings alike, from one row of the table. An exact distance is both `near` and `far`."""

    rows: Array
    near: Array
    far: Array
    counts: Array
    sizes: Array

    def take(self, index: Array) -> Self:
        return replace(self, **{each.name: getattr(self, each.name)[index] for each in fields(self)})


@dataclass(frozen=True)
class Distances:
    """With an entry for every cell that could hold sightings. Those with no distance have NaN."""

    entries: Sightings
    edges: Array | None
    columns: list[Column]
    """Those that the distances were read from."""
    notes: tuple[str, ...] = ()


def checked_breaks(breaks: Any) -> Array:
    """The `breaks` option, as numbers or as text with commas."""
    given = breaks.replace(",", " ").split() if isinstance(breaks, str) else flat_list(breaks, "The `breaks` option")
    edges = np.array([number(each, "One of the `breaks`") for each in given])
    if not 3 <= len(edges) <= _MOST_BANDS + 1 or edges[0] < 0 or (np.diff(edges) <= 0).any():
        raise InputError(
            f"The `breaks` option is {shown(breaks)}. Give the edges of 2 to {_MOST_BANDS} bands in rising order, "
            "such as 0,25,50,100."
        )
    return edges


def is_wide(table: Table, options: ReadOptions) -> bool:
    """Whether no column gives distances, so that there must be one for each band."""
    return not any(table.candidates(role, options) for role in (DISTANCE, BEGIN, BAND))


def find_distances(table: Table, options: ReadOptions, breaks: Array | None, points: bool) -> Distances:
    if is_wide(table, options):
        return _from_columns(table, options, breaks)
    exact, begin, band = (table.find(role, options) for role in (DISTANCE, BEGIN, BAND))
    tally = table.find(TALLY, options)
    counts = tally.counts(options) if tally else np.ones(len(table))
    if exact and (_holds_ranges(exact) or (begin and exact.missing(options).all())):
        exact, band = None, exact
    if begin and not (exact and options.named(DISTANCE)):
        end = table.require(END, options)
        near, far, columns = begin.numbers(options), end.numbers(options), [begin, end]
        end.refuse(np.isnan(near) != np.isnan(far), "gives only one end of a band. Fill in the other.")
    elif exact and not (band and options.named(BAND)):
        return _from_exact(table, exact, options, breaks, points, counts)
    else:
        assert band
        (near, far), columns = _from_labels(band, options, breaks), [band]
    if tally:
        tally.refuse(np.isnan(counts) & ~np.isnan(near), _NO_COUNT)
    entries = Sightings(np.arange(len(table)), near, far, counts, np.ones(len(table)))
    return Distances(entries, _edges(near, far, columns[0], breaks, bool((counts == 0).any())), columns)


def _from_exact(
    table: Table, column: Column, options: ReadOptions, breaks: Array | None, points: bool, counts: Array
) -> Distances:
    distances, notes = column.numbers(options), []
    if not points and guards.are_signed(distances):
        column.covariate(options)  # which refuses codes such as -999
        distances = np.abs(distances)
        notes.append("Negative distances were taken to be on the other side of the line.")
    refuse(guards.negative_distance(column, distances))
    if not points and (angle := table.find(ANGLE, options)):
        refuse(guards.radial_distances(column, angle, DISTANCE, ANGLE, options))
        if options.named(ANGLE):
            degrees = angle.numbers(options)
            angle.refuse(np.isnan(degrees) & ~np.isnan(distances), "is the angle of a sighting. Fill it in.")
            distances = distances * np.abs(np.sin(np.radians(degrees)))
    near = far = distances
    if breaks is None:
        refuse(guards.bands_as_distances(column, distances, counts))
    else:
        refuse(guards.band_numbers_as_distances(column, distances, breaks, BAND, options))
        # As in Distance, a sighting on a break belongs to the band that ends there.
        bands = np.maximum(np.searchsorted(breaks, distances), distances == breaks[0])
        near, far = np.append(-np.inf, breaks)[bands], np.append(breaks, np.inf)[bands]
        far = np.where(np.isnan(distances), np.nan, np.where(bands == 0, np.inf, far))
    entries = Sightings(np.arange(len(table)), near, far, np.nan_to_num(counts, nan=1), np.ones(len(table)))
    return Distances(entries, breaks, [column], tuple(notes))


def _holds_ranges(column: Column) -> bool:
    return any(map(_RANGE.fullmatch, column.categories[1][:20])) and "number" not in column.clues


def _from_labels(column: Column, options: ReadOptions, breaks: Array | None) -> tuple[Array, Array]:
    """Bands written as 0-50, or as their numbers."""
    if _holds_ranges(column):
        codes, labels = column.categories
        ends = np.array([match.groups() if (match := _RANGE.fullmatch(each)) else ("nan",) * 2 for each in labels])
        near, far = np.where(column.missing(options), np.nan, ends.astype(float)[codes].T)
        if (open_ended := np.isnan(near) & ~column.missing(options)).any():
            row = int(open_ended.argmax())
            remedy = option("missing", column.cell(row))
            raise Doubt(column.finding(row, "is not a band with two ends."), {"it lies beyond the others": remedy})
        return near, far
    numbers = column.counts(options)
    if breaks is None:
        raise InputError(
            f"{column.source} numbers its bands, but does not say where they end. Give their "
            f"{np.nanmax(numbers, initial=1) + 1:.0f} edges, from 0 up and joined by commas, with the `breaks` option."
        )
    column.refuse((numbers < 1) | (numbers >= len(breaks)), f"is not the number of a band, 1 to {len(breaks) - 1}.")
    bands, ends = np.nan_to_num(numbers).astype(int), np.append(np.nan, breaks)
    return ends[bands], np.where(bands > 0, ends[bands + 1], np.nan)


def _from_columns(table: Table, options: ReadOptions, breaks: Array | None) -> Distances:
    ranges = {column: match for column in table.columns if (match := _RANGE.fullmatch(column.name))}
    if options.count:
        columns = (
            list(table.series(options.count).values()) if options.count in table.stems else table.several(options.count)
        )
    elif len(ranges) > 1:
        columns = sorted(ranges, key=lambda column: float(ranges[column][1]))
    else:
        columns = _numbered_columns(table, options, breaks)
    if all(column in ranges for column in columns) and breaks is None:
        near, far = np.array([ranges[column].groups() for column in columns], dtype=float).T
    elif breaks is None or len(breaks) != len(columns) + 1:
        raise InputError(
            f"{table.source} has a column for each of {plural(len(columns), 'band')}: "
            f"{listed(column.name for column in columns)}. Give their {len(columns) + 1} edges, from 0 up and joined "
            "by commas, with the `breaks` option."
        )
    else:
        near, far = breaks[:-1], breaks[1:]
    counts = np.array([column.complete_counts(options, _NO_COUNT) for column in columns], dtype=float)
    bands, rows = np.indices(counts.shape).reshape(2, -1)
    entries = Sightings(rows, near[bands], far[bands], counts.ravel(), np.ones(counts.size))
    return Distances(entries, _edges(near, far, columns[0], breaks, complete=True), columns)


def _numbered_columns(table: Table, options: ReadOptions, breaks: Array | None) -> list[Column]:
    if not table.has_header and breaks is not None:
        return list(table.columns)
    stems = {stem: [column for _, column in series] for stem, series in table.stems.items() if len(series) > 1}
    stems = {stem: series for stem, series in stems.items() if all(each.suits(Holds.COUNTS) for each in series)}
    fitting = [stem for stem, series in stems.items() if breaks is None or len(series) == len(breaks) - 1] or [*stems]
    if not fitting:
        raise table.lacks(Role("distance", holds=Holds.NUMBERS), options)
    if len(fitting) > 1:
        raise table.undecided("count", fitting)
    return stems[fitting[0]]


def _edges(near: Array, far: Array, column: Column, breaks: Array | None, complete: bool) -> Array:
    """`complete` says that every band is listed, even where it holds nothing."""
    bands = np.unique(np.column_stack([near, far])[~np.isnan(near)], axis=0)
    edges = np.unique(bands) if breaks is None else breaks
    if len(edges) < 3 or len(edges) > _MOST_BANDS + 1:
        raise InputError(f"{column.source} has {plural(max(len(edges) - 1, 0), 'band')}, but needs 2 to {_MOST_BANDS}.")
    allowed = set(pairwise(edges.tolist()))
    if odd := [band for band in map(tuple, bands.tolist()) if band not in allowed or band[0] < 0]:
        raise InputError(
            f"{column.source}: the band from {odd[0][0]:g} to {odd[0][1]:g} does not lie between two neighbours among "
            f"the edges {', '.join(f'{edge:g}' for edge in edges[:12])}. Bands must run upward and not overlap."
        )
    if breaks is None:
        refuse(guards.missing_bands(column.source, edges, bands, complete))
    return edges
