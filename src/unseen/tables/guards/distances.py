"""Signs that the file of a distance survey does not mean what it seems to."""

from collections.abc import Mapping

import numpy as np

from unseen.core.wording import figure, quoted
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables.cells import DATE
from unseen.tables.column import Column
from unseen.tables.guards.doubt import Doubt
from unseen.tables.guards.records import telling_column
from unseen.tables.names import Holds, Role, is_year, plain, suggests_effort
from unseen.tables.options import ReadOptions, option
from unseen.tables.table import Table, combine

_SURPRISE = 3  # standard errors; lines then pass for points in under one survey in 700
_MOST_BANDS, _LEAST_PER_BAND = 6, 5
_LEAST_SHARE_ON_A_SIDE = 0.15
_GROUP_WORDS = ("size", "group", "cluster", "flock", "herd", "individuals", "animals", "birds", "total")


def points_as_lines(table: Table, roles: Mapping[str, Column], near: Array, far: Array, counts: Array) -> Doubt | None:
    """Beside a line, sightings can only thin out with distance. Around a point they first grow, as the area does."""
    reach = np.quantile(far, 0.5, weights=counts, method="inverted_cdf")
    exact = near == far
    middle = reach / 2 if exact.all() else far.min()
    inner, both = counts[far <= middle].sum(), counts[far <= reach].sum()
    share = middle / reach if reach else 1
    if "site" in roles and plain(roles["site"].name) in ("point", "station"):
        sign = f"its transects are called {quoted(roles['site'].name)}"
    elif "effort" not in roles:
        sign = "it gives no length for its transects"
    elif both * share - inner > _SURPRISE * np.sqrt(both * share * (1 - share)):
        sign = f"only {inner:,.0f} of the {both:,.0f} sightings within {figure(float(reach))} are within {middle:g}"
    else:
        return None
    return Doubt(
        f"{table.source} may be a survey from points: {sign}.",
        {"it is": option("transect", "point"), "it is from lines": option("transect", "line")},
    )


def no_lengths(table: Table, effort: Role, options: ReadOptions) -> InputError:
    """Lines need a length."""
    if table.spare(effort, options):
        return table.lacks(effort, options)
    return InputError(f"{table.source} needs a column 'effort', with the length that was covered on each line.")


def unknown_units(columns: Mapping[str, Column], farthest: float) -> Doubt:
    """Units are never assumed, but the sizes of the numbers say which to offer first."""
    largest = {role: float(np.nanmax(column.rough_numbers(), initial=0)) for role, column in columns.items()}
    largest["distance"] = farthest
    likely = {
        "distance": "m" if farthest > 10 else "km",
        "effort": "m" if largest.get("effort", 0) >= 200 and farthest > 10 else "km",
        "area": "ha" if farthest > 10 else "km2",
    }
    found = ", ".join(f"{role} (up to {figure(largest[role])})" for role in columns)
    arguments = " ".join(f"--units.{role}={likely[role]}" for role in columns)
    return Doubt(
        f"{next(iter(columns.values())).source} does not give the unit of {found}. Put each in its header, as in "
        f"'distance (m)', or give the `units` option, changing any of these that is wrong: `{arguments}`. Lengths are "
        "m, km, ft, mi and nmi; areas are ha, acre, or a length followed by 2."
    )


def are_signed(distances: Array) -> bool:
    """Whether negative distances mark one side of the line, and not a missing value."""
    negative = distances[distances < 0]
    return len(np.unique(negative)) > 2 and len(negative) > _LEAST_SHARE_ON_A_SIDE * np.isfinite(distances).sum()


def negative_distance(column: Column, distances: Array) -> Doubt | None:
    if not (negative := distances < 0).any():
        return None
    row = int(negative.argmax())
    return Doubt(column.finding(row, "is negative."), {"it means no sighting": option("missing", column.cell(row))})


def radial_distances(column: Column, angle: Column, distance: Role, role: Role, options: ReadOptions) -> Doubt | None:
    """Beside an angle, a distance is likely to be from the observer and not from the line."""
    if options.named(role) or distance.tier(column.name) == 0:
        return None
    return Doubt(
        f"{column.source} has {quoted(angle.name)} beside {quoted(column.name)}.",
        {
            "the distance is from the observer, at that many degrees from the line": option(role, angle.name),
            "it is from the line already": option(role, ""),
        },
    )


def bands_as_distances(column: Column, distances: Array, counts: Array) -> Doubt | None:
    """A few values, each many times over, stand for bands."""
    values = np.unique(distances[~np.isnan(distances)])
    if not 1 < len(values) <= _MOST_BANDS or np.nansum(counts[~np.isnan(distances)]) < _LEAST_PER_BAND * len(values):
        return None
    problem = f"{column.source}: {quoted(column.name)} is always one of {_joined(values)}, as if these stood for bands."
    if values[0] == 1 and (np.diff(values) == 1).all():
        return Doubt(f"{problem} Give the edges of the bands, from 0 up and joined by commas, as the `breaks` option.")
    around = [0.0]
    for middle in values:
        around.append(2 * middle - around[-1])
    halfway = [0, *(values[1:] + values[:-1]) / 2, 1.5 * values[-1] - values[-2] / 2]
    if not values[0]:
        return Doubt(problem, {"they are rounded": option("breaks", _joined(halfway))})
    readings = {"they are the outer edges": option("breaks", _joined([0, *values]))}
    middles = {"they are the middles": option("breaks", _joined(around))} if (np.diff(around) > 0).all() else {}
    return Doubt(problem, middles | readings)


def band_numbers_as_distances(
    column: Column, distances: Array, breaks: Array, band: Role, options: ReadOptions
) -> Doubt | None:
    """Distances of 1, 2 and 3 that fall in the first of three bands."""
    values = distances[~np.isnan(distances)]
    if options.named("distance") or not np.isin(values, range(1, len(breaks))).all() or breaks[-1] <= len(breaks):
        return None
    return Doubt(
        f"{column.source}: {quoted(column.name)} holds only whole numbers up to {len(breaks) - 1}.",
        {
            "they number the bands": option(band, column.name),
            "they are distances": option(Role("distance"), column.name),
        },
    )


def missing_bands(source: str, edges: Array, bands: Array, complete: bool) -> Doubt | None:
    """A stretch of distances with no row may have been empty, or not searched, or be a slip such as 0–50, 51–100."""
    absent = np.setdiff1d(edges[:-1], bands[:, 0])
    widths = np.diff(edges)[np.isin(edges[:-1], absent)]
    if len(absent) and (complete or widths.min() < np.ptp(bands, axis=1).min() / 4):
        return Doubt(
            f"{source} has no band that starts at {absent[0]:g}. Each band must start where the last one ends."
        )
    if edges[0] == 0 or complete:
        return None
    return Doubt(
        f"{source} has no sighting nearer than {edges[0]:g}.",
        {
            "that band was searched": option("breaks", _joined([0, *edges])),
            "it could not be": option("breaks", _joined(edges)),
        },
    )


def counts_of_sightings(table: Table, tally: Column | None, size: Role, options: ReadOptions) -> Doubt | None:
    """With no column of group sizes, another may hold them. Animals in a group are not separate sightings."""
    if options.named(size) is not None or options.count:
        return None
    spare = [each for each in table.spare(size, options) if any(word in plain(each.name) for word in _GROUP_WORDS)]
    spare += table.called("individuals", "animals")
    for column in [tally] if tally else spare:
        if column.suits(Holds.COUNTS) and (column.rough_numbers() > 1).any():
            other = {"they were seen one by one": option("count", column.name)} if tally else {"not": option(size, "")}
            return Doubt(
                f"{table.source}: {quoted(column.name)} may say how many animals each row stands for.",
                {"it is the size of a group": option(size, column.name)} | other,
            )
    return None


def repeated_visits(visit: Column, effort: Column | None, repeats: bool, options: ReadOptions) -> Doubt | None:
    """The effort of a transect that was covered twice may be for each time, or for both."""
    if not repeats or options.visit or (effort is None and visit.kind != DATE):
        return None
    problem = f"{visit.source}: some transects have more than one {quoted(visit.name)}."
    each, whole = option("visit", visit.name), option("visit", "")
    if effort is None:
        return Doubt(problem, {"each is a visit, and every visit has a row": each, "there was one visit": whole})
    return Doubt(problem, {f"{quoted(effort.name)} is for each visit": each, "it is for all of them together": whole})


def uneven_effort(table: Table, effort: Column, differs: Array, visits: Array) -> Doubt:
    """Two efforts for one transect are those of its segments or visits, or one is a slip."""
    problem = effort.finding(int(differs.argmax()), "differs from the effort on another row of the same transect.")
    pieces = combine(visits, effort)
    rows = np.unique(pieces, return_index=True)[1]
    telling = telling_column(pieces_table := table.take(rows), visits[rows], [pieces_table.column(effort.name)])
    if telling and combine(pieces, table.column(telling.name)).max() < len(table) / 2:
        return Doubt(problem, {f"each {quoted(telling.name)} has its own": option("visit", telling.name)})
    return Doubt(f"{problem} Correct it or, if the transect has parts, name their column with the `visit` option.")


def effort_as_time(effort: Column, options: ReadOptions) -> Doubt | None:
    """Minutes at a point would be taken for visits."""
    unit = effort.name.lower().replace("effort", "")
    if options.named("effort") or not (suggests_effort(unit) or "min" in unit):
        return None
    return Doubt(
        f"{effort.source}: a point's effort is its number of visits, but {quoted(effort.name)} seems to be a time.",
        {"it is": option("effort", ""), "it does count visits": option("effort", effort.name)},
    )


def years_as_strata(stratum: Column | None, role: Role, options: ReadOptions) -> Doubt | None:
    """Strata are added up, which years must not be."""
    if not stratum or options.named(role) or stratum.level_count < 2:
        return None
    if not all(map(is_year, np.unique(stratum.rough_numbers()))):
        return None
    return Doubt(
        f"{stratum.source}: the strata in {quoted(stratum.name)} look like years.",
        {"they are": option("year", stratum.name), "they are places": option(role, stratum.name)},
    )


def stray_stratum(
    stratum: Column, transects: Array, areas: Array | None, role: Role, options: ReadOptions
) -> Doubt | None:
    """A misspelt stratum would bring its area into the total twice. `transects` and `areas` are those of each row."""
    codes = stratum.categories[0]
    pairs = np.unique(np.column_stack([codes, transects]), axis=0)
    sizes = np.bincount(pairs[:, 0])
    for lone in np.flatnonzero(sizes == 1) if options.named(role) is None else ():
        row = int((codes == lone).argmax())
        same = transects == transects[row] if areas is None else areas == areas[row]
        if (alike := same & (sizes[codes] > 1)).any():
            other, shared = stratum.cell(int(alike.argmax())), "number" if areas is None else "area"
            problem = (
                f"has only one transect, with the same {shared} as one in {quoted(other)}. Correct it if it is a slip."
            )
            return Doubt(stratum.finding(row, problem), {"it is a stratum of its own": option(role, stratum.name)})
    return None


def uneven_area(table: Table, area: Column, differs: Array, roles: tuple[Role, Role], options: ReadOptions) -> Doubt:
    """Areas that differ are those of strata under another name, or of the transects."""
    stratum, role = roles
    areas = area.categories[0]
    alike = [
        each for each in table.spare(stratum, options) if each is not area and each.level_count == area.level_count
    ]
    names = [each.name for each in alike if combine(areas, each).max() == areas.max() < len(table) / 2]
    return Doubt(
        area.finding(int(differs.argmax()), "differs from another row of the same stratum."),
        {f"{quoted(name)} names the strata": option(stratum, name) for name in names[:1]}
        | {"it is not the area of a whole stratum": option(role, "")},
    )


def area_of_one_transect(column: Column, areas: Array, ground: float, role: Role, options: ReadOptions) -> Doubt | None:
    """`ground` is one transect's out to the median distance, which is seldom under a tenth of all that it covers."""
    if options.named(role) or areas.sum() > 10 * ground:
        return None
    return Doubt(
        f"{column.source}: {quoted(column.name)} is hardly more than one transect covers. Check its unit.",
        {
            "it is the area of a transect": option(role, ""),
            "it is that of the whole stratum": option(role, column.name),
        },
    )


def _joined(edges: Array | list[float]) -> str:
    return ",".join(f"{edge:.10g}" for edge in edges)
