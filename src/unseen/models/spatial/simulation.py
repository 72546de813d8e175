"""Surveys with a known truth, for checking a fit and for trying out a grid of traps before going to the field."""

from typing import Any

import numpy as np
import pandas as pd

from unseen.core.units import AREA, checked_units, measure
from unseen.core.validation import choose, number, positive, whole_number
from unseen.errors import InputError
from unseen.models.spatial.ground import HECTARE, Habitat, Plane
from unseen.models.spatial.traps import REACH, TrapArray
from unseen.numerics.arrays import Array
from unseen.tables import ReadOptions, read_table
from unseen.tables.layouts.places import DISTANCE, read_places
from unseen.tables.layouts.trapping import DETECTORS, trap_names
from unseen.tables.layouts.usage import MOST_OCCASIONS

_MOST_ANIMALS = 200_000
_MOST_ENCOUNTERS = 2_000_000
_PAIRS_AT_ONCE = 2**16  # of an animal and a trap


def simulate_spatial(
    traps: object,
    occasions: int,
    density: float,
    detection: float,
    movement: float,
    *,
    detector: str,
    per: str = "ha",
    response: float = 1,
    units: Any = None,
    seed: int = 0,
) -> pd.DataFrame:
    """A log of captures, ready for `fit_spatial`.

    Parameters
    ----------
    traps
        A file or data frame with `trap`, `x` and `y`. All are in use on every occasion.
    occasions
        How many there are.
    density, per
        The number of home centres in an area such as "ha" or "100 km2".
    detection
        λ₀: the expected number of encounters on one occasion with a trap at an animal's home centre.
    movement
        σ, in metres.
    detector, units
        As for `fit_spatial`.
    response
        What multiplies λ₀ after an animal's first capture.
    seed
        The same seed gives the same log.

    Returns
    -------
    DataFrame
        `animal`, `occasion` and `trap`, with a row for each capture.

    Examples
    --------
    >>> traps = pd.DataFrame({"trap": ["A", "B"], "x (m)": [0, 30], "y (m)": [0, 0]})
    >>> list(simulate_spatial(traps, 5, density=10, detection=0.3, movement=25, detector="multi"))
    ['animal', 'occasion', 'trap']
    """
    table, reading = read_table(traps), ReadOptions()
    places = read_places(table, reading, checked_units(units, [DISTANCE])).metres
    usage = np.ones((whole_number(occasions, "The number of occasions", least=1, most=MOST_OCCASIONS), len(places)))
    kind = choose("detector", detector, {each: each for each in DETECTORS})
    grid = TrapArray(kind, places, usage, np.broadcast_to(np.arange(2)[:, None, None], (2, *usage.shape)))
    if (unit := measure(per, "`per`")).power != AREA or number(response, "The response") < 0:
        raise InputError("`per` must be an area, such as 'ha', and the response must be 0 or more.")
    rates = positive(detection, "The detection") * np.array([1, response])
    scale, rng = positive(movement, "The movement"), np.random.default_rng(whole_number(seed, "The seed"))
    per_hectare = np.array([positive(density, "The density") * HECTARE / unit.size])
    cells = Plane().near(places, REACH * scale)
    if is_too_large(grid, cells, per_hectare, rates, scale):
        raise InputError("That survey is too large to simulate. Check the units of the density and the movement.")
    animal, occasion, trap = draw_captures(grid, draw_centres(cells, per_hectare, rng), rates, scale, rng).T
    names = trap_names(table, reading)
    return pd.DataFrame({"animal": pd.factorize(animal)[0] + 1, "occasion": occasion + 1, "trap": names[trap]})


def is_too_large(grid: TrapArray, cells: Habitat, density: Array, rates: Array, scale: float) -> bool:
    encounters = density.max() / HECTARE * 2 * np.pi * scale**2 * rates.max() * grid.usage.size * grid.usage.max()
    return bool(cells.hectares @ density[cells.kinds] > _MOST_ANIMALS or encounters > _MOST_ENCOUNTERS)


def draw_centres(cells: Habitat, density: Array, rng: np.random.Generator) -> Array:
    centres = np.repeat(cells.centres, rng.poisson(cells.hectares * density[cells.kinds]), axis=0)
    return np.asarray(centres + cells.sides * rng.uniform(-0.5, 0.5, centres.shape))


def draw_captures(grid: TrapArray, centres: Array, rates: Array, scale: float, rng: np.random.Generator) -> Array:
    """A row of animal, occasion and trap for each capture, in that order.

    Encounters are drawn at each trap's highest rate, and thinned to the rate on their own occasion.
    """
    hazards = grid.usage * rates[grid.rows]
    highest, occasions = hazards.max(axis=(0, 1)), len(grid.usage)
    animal, trap = _encounters(centres, grid.traps, highest * occasions, scale, rng)
    occasion = rng.integers(occasions, size=len(trap))
    naive, experienced = rng.random(len(trap)) * highest[trap] < hazards[:, occasion, trap]
    first = np.full(len(centres), occasions)
    np.minimum.at(first, animal[naive], occasion[naive])
    kept = rng.permutation(np.flatnonzero(np.where(occasion > first[animal], experienced, naive)))
    nights = (animal * occasions + occasion)[kept]
    if grid.detector == "count":
        order = np.argsort(nights, kind="stable")
    else:
        keys = nights if grid.detector == "multi" else nights * len(highest) + trap[kept]
        order = np.unique(keys, return_index=True)[1]
    return np.column_stack([each[kept[order]] for each in (animal, occasion, trap)])


def _encounters(centres: Array, traps: Array, peaks: Array, scale: float, rng: np.random.Generator) -> Array:
    """The animal and the trap of each."""
    step, found = max(_PAIRS_AT_ONCE // len(traps), 1), [np.zeros(0, dtype=int)]
    ours, theirs = ((each - traps.mean(axis=0)) / scale for each in (centres, traps))
    for start in range(0, len(centres), step):
        some = ours[start : start + step]
        logs = some @ theirs.T - np.vecdot(some, some)[:, None] / 2 - np.vecdot(theirs, theirs) / 2
        pairs = np.flatnonzero(logs > -(REACH**2) / 2)
        counts = rng.poisson(peaks[pairs % len(traps)] * np.exp(logs.ravel()[pairs]))
        found.append(start * len(traps) + np.repeat(pairs, counts))
    return np.array(np.divmod(np.concatenate(found), len(traps)))
