"""Distance surveys with a known truth, for trying out a design before going to the field."""

import numpy as np
import pandas as pd

from unseen.core.validation import choose, number, positive, whole_number
from unseen.errors import InputError
from unseen.models.distances.curves import Curves, HalfNormal, HazardRate

_MOST_ANIMALS = 10**7
_HECTARE = 1e4


def simulate_distances(
    transects: int,
    density: float,
    scale: float,
    truncate: float,
    transect: str = "line",
    *,
    effort: float = 1,
    shape: float | None = None,
    dispersion: float = 0,
    group_size: float = 1,
    size_bias: float = 0,
    seed: int = 0,
) -> pd.DataFrame:
    """A table ready for `fit_distances`, with a row for each sighting and for each transect that had none.

    Parameters
    ----------
    transects
        How many lines or points.
    density
        Individuals per hectare.
    scale, truncate
        The detection curve's σ, and how far out animals are looked for, in metres.
    transect
        "line" or "point".
    effort
        The length of each line in kilometres, or the number of visits to each point.
    shape
        That of a hazard-rate curve. Left out, the curve is half-normal.
    dispersion
        The squared coefficient of variation of density between transects.
    group_size, size_bias
        The mean of a geometric distribution of sizes, and the power of its size by which a group's σ is multiplied.
    seed
        The same seed gives the same table.

    Returns
    -------
    DataFrame
        Its headers give the units.

    Examples
    --------
    >>> list(simulate_distances(20, density=0.5, scale=40, truncate=100, group_size=2).columns)
    ['transect', 'effort (km)', 'distance (m)', 'size']
    """
    count = whole_number(transects, "The number of transects", least=1, most=_MOST_ANIMALS)
    power = choose("transect", transect, {"line": 1, "point": 2})
    far, effort = positive(truncate, "`truncate`"), positive(effort, "The effort")
    group_size, dispersion = number(group_size, "The group size"), number(dispersion, "The dispersion")
    if group_size < 1 or dispersion < 0:
        raise InputError("The group size must be 1 or more, and the dispersion 0 or more.")
    searched = effort * (2000 * far if power == 1 else np.pi * far**2) / _HECTARE
    rng = np.random.default_rng(whole_number(seed, "The seed"))
    means = np.full(count, positive(density, "The density") * searched / group_size)
    means *= rng.gamma(1 / dispersion, dispersion, count) if dispersion else 1
    if means.sum() > _MOST_ANIMALS:
        raise InputError(
            f"The strips would hold over the limit of {_MOST_ANIMALS:,} animals. Simulate a smaller survey."
        )

    places = np.repeat(np.arange(count), rng.poisson(means))
    distances, sizes = far * rng.random(len(places)) ** (1 / power), rng.geometric(1 / group_size, len(places))
    log_scales = np.log(positive(scale, "The scale")) + number(size_bias, "`size_bias`") * np.log(sizes)
    curves: Curves = HalfNormal(log_scales, power)
    if shape is not None:
        curves = HazardRate(log_scales, power, np.array(positive(shape, "The shape")))
    seen = rng.random(len(places)) < np.exp(curves.log_chance(distances))

    sightings = pd.DataFrame({"transect": places + 1, "distance (m)": distances, "size": sizes})[seen]
    efforts = pd.DataFrame({"transect": np.arange(count) + 1, "effort (km)" if power == 1 else "effort": effort})
    table = efforts.merge(sightings.astype({"size": "Int64"}), how="left", on="transect")
    return table if group_size > 1 else table.drop(columns="size")
