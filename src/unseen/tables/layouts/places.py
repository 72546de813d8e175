"""Where traps or cells are, in metres: from x and y, or projected from longitude and latitude."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from unseen.core.units import LENGTH, Measure, split_header, unit_of
from unseen.core.wording import listed, quoted
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables.column import Column
from unseen.tables.guards.doubt import Doubt
from unseen.tables.names import Holds, Role, same_name
from unseen.tables.options import ReadOptions, argument, option
from unseen.tables.table import Table

DISTANCE = "distance"

X = Role("x", "x easting eastings east utmx xutm utme utmeasting xcoord xcoordinate coordx", holds=Holds.NUMBERS)
Y = Role("y", "y northing northings north utmy yutm utmn utmnorthing ycoord ycoordinate coordy", holds=Holds.NUMBERS)
LONGITUDE = Role("longitude", "longitude lon long lng decimallongitude", holds=Holds.NUMBERS)
LATITUDE = Role("latitude", "latitude lat decimallatitude", holds=Holds.NUMBERS)
COORDINATES = (X, Y, LONGITUDE, LATITUDE)

_FURTHEST = 1e6  # metres from the middle, where a flat map stretches lengths by 0.4%
_WIDEST_IN_DEGREES = 5


@dataclass(frozen=True)
class Places:
    """Each row's coordinates as they were `written`, in a `unit` or else in degrees, and in `metres`."""

    columns: tuple[Column, Column]
    written: Array
    unit: Measure | None
    origin: tuple[float, float] | None = None
    """The longitude and latitude at the middle of the projection."""

    @property
    def metres(self) -> Array:
        return self.written * self.unit.size if self.unit else self._projected(self.written)

    def as_written(self, metres: Array) -> Array:
        """Other points in these coordinates."""
        return metres / self.unit.size if self.unit else self._projected(metres, inverse=True)

    def _projected(self, points: Array, inverse: bool = False) -> Array:
        from pyproj import Proj

        assert self.origin
        projection = Proj(proj="aeqd", ellps="WGS84", lon_0=self.origin[0], lat_0=self.origin[1])
        return np.column_stack(projection(points[:, 0].tolist(), points[:, 1].tolist(), inverse=inverse))


def find_pair(table: Table, options: ReadOptions, roles: tuple[Role, Role]) -> tuple[Column, Column] | None:
    """The columns of two coordinates, whose names may end in a unit."""
    found: list[Column] = []
    for role in roles:
        named = options.named(role)
        usual = [name for name in table.names if role.tier(split_header(name)[0]) is not None]
        names = [] if named == "" else same_name(named or "", table.names) or usual
        if len(names) > 1:
            raise table.undecided(role, names)
        found += map(table.column, names)
    return (found[0], found[1]) if len(found) == 2 else None


def read_places(table: Table, options: ReadOptions, units: Mapping[str, Measure], like: Places | None = None) -> Places:
    """A second table is read `like` the first: in degrees if that was, and in its unit unless it gives its own."""
    flat, round_ = find_pair(table, options, (X, Y)), find_pair(table, options, (LONGITUDE, LATITUDE))
    if like:
        flat, round_ = (flat, None) if like.unit else (None, round_)
    elif round_ and options.named(LONGITUDE):
        flat = None
    if not (columns := flat or round_):
        raise _lacks_coordinates(table, options, like)
    written = np.column_stack([column.numbers(options) for column in columns])
    for column, values in zip(columns, written.T, strict=True):
        column.refuse(np.isnan(values), "does not say where this is. Fill it in.")
    places = _flat(columns, written, options, units, like) if flat else _in_degrees(columns, written, like)
    apart = np.abs((metres := places.metres) - np.median(metres, axis=0))
    for column, values in zip(columns, apart.T, strict=True):
        column.refuse(~(values <= _FURTHEST), "is over 1,000 km from most of the others. Check it, and its unit.")
    return places


def _flat(
    columns: tuple[Column, Column],
    written: Array,
    options: ReadOptions,
    units: Mapping[str, Measure],
    like: Places | None,
) -> Places:
    given = {} if like and split_header(columns[0].name)[1] else units
    across, up = (unit_of(DISTANCE, column.name, given, LENGTH) for column in columns)
    unit, names = across or up or (like.unit if like else None), listed(column.name for column in columns)
    if across and up and across != up:
        raise InputError(f"{columns[0].source}: {names} have different units. Give both in one.")
    spread = np.ptp(written, axis=0).max()
    could_be_degrees = (abs(written) <= (180, 90)).all() and spread < _WIDEST_IN_DEGREES and (written % 1).any()
    in_degrees = option(LONGITUDE, columns[0].name, argument(LATITUDE, columns[1].name))
    if could_be_degrees and not like and not options.named(X) and (not unit or unit.size <= 1):
        flat = option(X, columns[0].name) if unit else "the `units` option (`--units.distance=km`)"
        raise Doubt(f"{columns[0].source}: {names} look like degrees.", {"they are": in_degrees, "not": flat})
    if not unit:
        likeliest, other = ("m", "km") if spread > 60 else ("km", "m")
        raise Doubt(
            f"{columns[0].source} does not give the unit of {names}.",
            {f"it is {likeliest}": f"the `units` option (`--units.distance={likeliest}`)"}
            | {f"it is {other}": f"`--units.distance={other}`"},
        )
    return Places(columns, written, unit)


def _in_degrees(columns: tuple[Column, Column], written: Array, like: Places | None) -> Places:
    for column, values, most in zip(columns, written.T, (360, 90), strict=True):
        problem = (
            f"is not in degrees. If these are lengths, give {option(X, columns[0].name, argument(Y, columns[1].name))}."
        )
        column.refuse(abs(values) > most, problem)
    # The mean of directions, since the longitudes of one study may lie on both sides of 180°.
    longitude = np.angle(np.exp(1j * np.radians(written[:, 0])).mean(), deg=True)
    return Places(columns, written, None, like.origin if like else (float(longitude), float(np.median(written[:, 1]))))


def _lacks_coordinates(table: Table, options: ReadOptions, like: Places | None) -> InputError:
    problem = f"{table.source} has no pair of coordinates among {listed(table.names)}."
    if like:
        return InputError(f"{problem} It needs {listed(column.name for column in like.columns)}, as the traps have.")
    spare = [each for each in table.spare(X, options) if not each.numbers_rows and each is not table.columns[0]]
    if len(spare) < 2:
        return InputError(f"{problem} It needs 'x' and 'y', or 'longitude' and 'latitude'.")
    first, second = (column.name for column in spare[:2])
    return Doubt(problem, {f"they are {quoted(first)} and {quoted(second)}": option(X, first, argument(Y, second))})
