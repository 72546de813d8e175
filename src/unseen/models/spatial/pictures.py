"""What the pictures of a spatial fit show."""

from typing import TYPE_CHECKING

import numpy as np

from unseen.core.exhibits import Graph, Map, Series
from unseen.core.quantity import Quantity
from unseen.core.units import Measure
from unseen.core.wording import level_words
from unseen.models.spatial.lattices import ChosenNodes, Lattices
from unseen.numerics.arrays import Array
from unseen.regression.parameters import Values

if TYPE_CHECKING:
    from unseen.models.spatial.model import SpatialCaptures

_PIXELS = 160  # along the longer side


def density_histogram(density: Quantity, unit: Measure, level: float) -> Graph:
    edges = np.linspace(density.quantile(0.001), density.quantile(0.995), 31)
    chances, ends = np.diff(density.cdf(edges)), list(density.summary(level).values())
    # A NaN after each upright line parts it from the next.
    lines = np.repeat(ends, 3), np.concatenate([[0, share * chances.max(), np.nan] for share in (1.05, 0.5, 0.5)])
    series = [Series("", edges, chances, "bars"), Series("", *lines)]
    return Graph(f"Animals per {unit}", "Probability", series, title=f"Median and {level_words(level)} interval")


def trap_map(model: "SpatialCaptures", values: Values, centres: Array) -> Map:
    """The traps, the centres and the captures, over the chance of being caught at one draw's `values`."""
    trapping, parts = model.trapping, model.batch.parts(values)
    traps, margin = trapping.places.metres, 3 * np.exp(max(part.log_scale[0] for part in parts))
    low, high = traps.min(axis=0) - margin, traps.max(axis=0) + margin
    step = (high - low).max() / _PIXELS
    lattice = Lattices.around((low + high)[None] / 2, np.array([step]), np.ceil((high - low) / step))
    caught = np.zeros((*lattice.xs.shape, lattice.ys.shape[1]))
    for part in parts:
        grid = model.batch.classes[part.of_class].grid
        exposure = (grid.usage * np.exp(part.log_rates[grid.rows[0], 0])).sum(axis=0)
        caught -= part.share * np.expm1(-lattice.summed(traps[None], exposure[None], np.exp(part.log_scale[0])))

    size, unit = (1000, "km") if (high - low).max() > 5000 else (1, "m")
    cover = model.ground.cover(lattice)
    animal, trap = np.unique(trapping.captures[:, ::2], axis=0).T
    spokes = np.stack([centres[animal], traps[trap], np.full((len(trap), 2), np.nan)], axis=1).reshape(-1, 2)
    points = (("Likely home centre", centres), ("Trap", traps))
    marks = [Series(label, each[:, 0] / size, each[:, 1] / size, "points") for label, each in points]
    marks.append(Series("Caught there", spokes[:, 0] / size, spokes[:, 1] / size))
    layers = {"Chance that an animal living here is caught": caught[cover]}
    x, y = ChosenNodes(lattice, cover).places[0].T / size
    return Map(x, y, layers, marks, unit)
