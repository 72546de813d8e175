"""A table of the cells where animals can live, such as secr's mask or a raster saved as points."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from unseen.core.extent import find_extents
from unseen.core.units import AREA, Measure, measure
from unseen.core.wording import figure, plural, quoted
from unseen.errors import InputError
from unseen.formulas.variables import is_missing
from unseen.numerics.arrays import Array
from unseen.tables.codes import first_repeat
from unseen.tables.guards.doubt import Doubt
from unseen.tables.layouts.places import Places, read_places
from unseen.tables.names import Role, same_name
from unseen.tables.options import ReadOptions, option
from unseen.tables.table import Table

HABITAT = Role("habitat", "habitat suitable mask include")

_HECTARE = measure("ha").size
_UNEVEN = 0.05  # the share by which a grid's steps may differ, through rounding or projection


@dataclass(frozen=True)
class Region:
    table: Table
    options: ReadOptions
    centres: Array
    sides: Array
    """Of a cell, in metres."""
    hectares: Array

    @property
    def description(self) -> str:
        return f"{plural(len(self.table), 'cell')} of habitat, {area_in_words(self.hectares.sum())} in all"


def area_in_words(hectares: float) -> str:
    size, unit = (hectares, "ha") if hectares < 500 else (hectares / 100, "km²")
    return f"{figure(round(size) if size > 100 else float(size))} {unit}"


def read_region(
    table: Table, options: ReadOptions, units: Mapping[str, Measure], traps: Places, used: Collection[str]
) -> Region:
    """`used` are the columns that a formula names."""
    places = read_places(table, options, units, traps)
    centres, sides = places.metres, _sides(table, places)
    hectares = _given_hectares(table, options, units)
    if hectares is None:
        hectares = np.full(len(table), sides.prod() / _HECTARE)
    elif (excess := hectares * _HECTARE / sides.prod()).max() > 1 + 4 * _UNEVEN or excess.max() < 0.5:
        raise InputError(
            f"{table.source}: the largest cell has {area_in_words(hectares.max())}, but the cells lie "
            f"{figure(sides[0])} m apart. Check the units of their areas and coordinates."
        )
    kept = _habitable(table, options, used)
    return Region(table.take(kept), options, centres[kept], sides, hectares[kept])


def cell_hectares(table: Table, options: ReadOptions, units: Mapping[str, Measure], traps: Places) -> Array:
    """From a column of areas, or else from the spacing of the cells."""
    if (given := _given_hectares(table, options, units)) is not None:
        return given
    try:
        return np.full(len(table), _sides(table, read_places(table, options, units, traps)).prod() / _HECTARE)
    except InputError as error:
        raise InputError(f"{error} Or give each cell's size in a column such as 'area (ha)'.") from None


def _given_hectares(table: Table, options: ReadOptions, units: Mapping[str, Measure]) -> Array | None:
    extent = find_extents(table.names, lambda name: table.column(name).numbers(options), units).get(AREA)
    return extent.in_units_of("ha") if extent else None


def _sides(table: Table, places: Places) -> Array:
    """The steps of the grid in x and y. One that is turned, as after a change of projection, must be square."""
    from scipy.spatial import KDTree

    if pair := first_repeat(places.written[:, 0] + 1j * places.written[:, 1]):
        raise InputError(f"{table.source}, rows {table.rows[pair[0]]} and {table.rows[pair[1]]} are the same cell.")
    if len(table) < 2:
        raise InputError(f"{table.source} has one cell, whose size is not known.")
    centres = places.metres
    gaps, nearest = KDTree(centres).query(centres, k=min(len(table), 9))
    moves, step = np.abs(centres[nearest[:, 1:]] - centres[:, None]).reshape(-1, 2), np.median(gaps[:, 1])
    if np.mean(abs(gaps[:, 1] / step - 1) < _UNEVEN) < 0.8:
        raise InputError(f"The cells of {table.source} do not lie on an even grid, so their size is not known.")
    sides = np.full(2, step)
    for axis in (0, 1):
        if (along := moves[moves[:, 1 - axis] < _UNEVEN * step, axis]).size:
            sides[axis] = np.median(along[along < 1.5 * along.min()])
    return sides


def _habitable(table: Table, options: ReadOptions, used: Collection[str]) -> Array:
    if named := options.named(HABITAT):
        column = table.column(named)
        column.refuse(~np.isin(flags := column.counts(options, marks=True), (0, 1)), "is not 0 or 1, or yes or no.")
        if not flags.any():
            raise InputError(f"{table.source} has no cell of habitat, by {quoted(named)}.")
        return np.asarray(flags == 1)
    for column in table.candidates(HABITAT, options):
        if column.is_flags and column.level_count > 1 and not same_name(column.name, used):
            raise Doubt(
                f"{table.source}: {quoted(column.name)} may say in which cells animals can live.",
                {"it does": option(HABITAT, column.name), "they can live in all": option(HABITAT, "")},
            )
    return np.ones(len(table), dtype=bool)


def complete_covariate(table: Table, name: str, options: ReadOptions) -> Array:
    """A covariate that every row must have."""
    column = table.column(name)
    values = column.covariate(options)
    column.refuse(is_missing(values), "leaves out a value that the formula needs. Fill it in.")
    return values
