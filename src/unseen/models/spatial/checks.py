"""What to compare between the captures and those of surveys simulated from the fit."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from unseen.models.spatial.ground import Habitat
from unseen.models.spatial.likelihood import DENSITY
from unseen.models.spatial.simulation import draw_captures, draw_centres, is_too_large
from unseen.models.spatial.traps import REACH
from unseen.numerics.arrays import Array
from unseen.regression.parameters import Values
from unseen.regression.protocol import Discrepancies

if TYPE_CHECKING:
    from unseen.models.spatial.model import SpatialCaptures

_ANIMALS, _TRAPS, _MOVES, _NEW = "spread between animals", "spread between traps", "longest move", "late newcomers"
_RANGES = "spread between ranges"
_FAULTS = {
    _ANIMALS: ("animals differ more in how often they are caught", ""),
    _RANGES: ("animals differ more in how far they range", ""),
    _TRAPS: ("traps differ more in how much they catch", ""),
    _MOVES: ("some animals move much further", ""),
    _NEW: ("more animals first appear late in the survey", "fewer animals first appear late in the survey"),
}
_ADVICE = {
    _ANIMALS: "Animals that are hard to catch make the density too low; a class such as sex in the `detection` and "
    "`movement` formulas may allow for them.",
    _RANGES: "Ranges that differ make the density too low; try a class such as sex in the `movement` formula.",
    _TRAPS: "Try a trap covariate in the `detection` formula, or habitat in the `density` formula.",
    _MOVES: "Check the longest moves for a mistaken id or trap, or for an animal that was passing through.",
    _NEW: "Animals may have come or gone, or capture may change: try `caught_before` or `occasion` in the "
    "`detection` formula.",
}
_MOST_BINS = 10


def spatial_discrepancies(model: "SpatialCaptures") -> Discrepancies:
    batch, trapping = model.batch, model.trapping
    traps, effort = trapping.places.metres, trapping.usage.sum(axis=0)
    halfway = np.searchsorted(np.cumsum(trapping.usage.sum(axis=1)), effort.sum() / 2)
    most = int(np.bincount(trapping.captures[:, 0]).max())
    edges = np.arange(1, most + 2) if most < _MOST_BINS else np.unique(np.geomspace(1, most, _MOST_BINS).round())

    def described(captures: Array) -> Array:
        """The statistics, and then the number of animals in each bin."""
        if not len(captures):
            return np.zeros(len(_FAULTS) + len(edges))
        _, starts, animal, times = np.unique(captures[:, 0], True, True, True)
        places, expected = traps[captures[:, 2]], len(captures) * effort / effort.sum()
        means = np.column_stack([np.bincount(animal, axis) for axis in places.T]) / times[:, None]
        away = np.hypot(*(places - means[animal]).T)
        surplus = np.bincount(captures[:, 2], minlength=len(traps)) - expected
        statistics = [
            times.var() / times.mean(),
            _unevenness(np.bincount(animal, np.square(away)), times - 1),
            np.mean(np.square(surplus[effort > 0]) / expected[effort > 0]),
            away.max(),
            np.mean(captures[starts, 1] > halfway),
        ]
        return np.append(statistics, np.bincount(np.searchsorted(edges, times, "right") - 1, minlength=len(edges)))

    @cache
    def cells(log_reach: float) -> Habitat:
        return model.ground.near(traps, np.exp(log_reach))

    def simulated(values: Values, rng: np.random.Generator) -> Array:
        found, counted = [], 0
        for part in batch.parts(values):
            grid, density = batch.classes[part.of_class].grid, part.share * np.exp(values[DENSITY][:, 0, 0])
            scale, rates = np.exp(part.log_scale[0]), np.exp(part.log_rates[:, 0])
            near = cells(np.ceil(5 * np.log(REACH * scale)) / 5)
            if is_too_large(grid, near, density, rates, scale):
                return trapping.captures  # a wild draw then counts neither for the fit nor against it
            centres = draw_centres(near, density, rng)
            found.append(draw_captures(grid, centres, rates, scale, rng) + np.array([counted, 0, 0]))
            counted += len(centres)
        return np.vstack(found)

    ours, count = described(trapping.captures), len(_FAULTS)

    def compare(values: Values, rng: np.random.Generator) -> tuple[Array, Array, Array]:
        draws = values[DENSITY].shape[-1]
        surveys = (simulated(values.of_draws(np.array([draw])), rng) for draw in range(draws))
        theirs = np.column_stack(list(map(described, surveys)))
        return np.repeat(ours[:count, None], draws, axis=1), theirs[:count], theirs[count:]

    def advice(failed: Sequence[str]) -> str:
        return " ".join(_ADVICE[name] for name in failed)

    lows, highs = edges.astype(int).tolist(), [*(edges[1:].astype(int) - 1).tolist(), None]
    labels = [
        f"{low}+" if not high else str(low) if low == high else f"{low}–{high}"
        for low, high in zip(lows, highs, strict=True)
    ]
    bins = {"label": labels, "from": lows, "to": highs}
    return Discrepancies(batch.rows, _FAULTS, compare, bins, ours[count:], ("Times caught", "Animals"), advice)


def _unevenness(squares: Array, freedom: Array) -> float:
    """How far each animal's own spread of places falls short of the pooled one, which wide rangers inflate."""
    again = freedom > 0
    if not squares.any():
        return 0.0
    ratios = squares[again] / freedom[again] * freedom.sum() / squares.sum()
    return float(np.mean(np.sqrt(freedom[again]) * (1 - np.sqrt(ratios))))
