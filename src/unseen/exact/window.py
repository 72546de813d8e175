"""Find the box of whole numbers that holds the mass of a function about which nothing is known."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from unseen.errors import InputError
from unseen.exact.solution import LOG_LEFT_OUT, MOST_CELLS, evaluate
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import scaled
from unseen.numerics.search import Range, size, spaced

_SCOUTING_CELLS = 2**16  # a few hundredths of a second for most functions
_FARTHEST = 1e11  # mass that is still spilling here is taken to spill for ever
_NEGLIGIBLE = math.exp(LOG_LEFT_OUT) / 10  # beyond each of up to ten faces
_CROWDED = 1e-7  # in its place, where the grid would otherwise pass the limit; six digits still hold


class Endless(Exception):
    """The mass runs off to infinity."""


def enclose(
    log_weight: Callable[..., Array], ranges: Sequence[Range], start: Sequence[float]
) -> tuple[list[Array], Array, float]:
    """Axes and log weights of a full grid, and an estimate of the share that it leaves out.

    Coarse grids scout from the upper ends in `start`: a side grows while mass touches it and shrinks while it is empty.
    """
    side = int(_SCOUTING_CELLS ** (1 / max(len(ranges), 2)))
    box = [(low, min(high, max(first, low + side - 1))) for (low, high), first in zip(ranges, start, strict=True)]
    scouting, negligible = True, _NEGLIGIBLE
    for _ in range(200):
        if not scouting and size(box) > MOST_CELLS and negligible == _NEGLIGIBLE:
            negligible = _CROWDED
            box = [_trimmed(log_weight, box, index, ranges[index], side) for index in range(len(box))]
        if not scouting and size(box) > MOST_CELLS:
            break
        full = not scouting or size(box) <= 16 * _SCOUTING_CELLS
        axes = [spaced(low, high, MOST_CELLS if full else side) for low, high in box]
        logs = evaluate(log_weight, axes)
        weights = scaled(logs)[0]
        if not weights.any():
            wider = [(low, min(high, 4 * last)) for (low, high), (_, last) in zip(ranges, box, strict=True)]
            if full and wider == box:
                return axes, logs, 0.0
            scouting = wider != box and max(last for _, last in box) < _FARTHEST
            if not scouting and size(box) > MOST_CELLS:
                return axes, logs, 0.0
            box = wider if scouting else box
            continue
        fits = [_fit(axis, weights, index, ranges[index], negligible) for index, axis in enumerate(axes)]
        closer, spill = [ends for ends, _ in fits], sum(spill for _, spill in fits)
        contained = all(spill <= negligible for _, spill in fits)
        if contained and full:
            return axes, logs, spill
        if max(high for _, high in closer) > _FARTHEST:
            raise Endless
        scouting = scouting and not (contained and size(closer) > 0.7 * size(box))
        if not scouting:
            closer = [_fit(axis, weights, index, ranges[index], negligible, 0.25)[0] for index, axis in enumerate(axes)]
        box = closer
    raise InputError(
        f"The posterior spreads over more than {MOST_CELLS:,} combinations of the unknowns, the limit for a model of "
        "your own. Give a firmer prior, or `limits`."
    )


def enclose_all(
    log_weight: Callable[..., Array], ranges: Sequence[Range], start: Sequence[float]
) -> tuple[list[Array], Array, float]:
    """As `enclose`, but first look far and wide, so that a second peak beyond a deep valley is taken in too."""
    side = int(_SCOUTING_CELLS ** (1 / len(ranges)))
    for far in (1e7, 1e5, 1e3):
        axes = [low - 1 + np.unique(np.geomspace(1, min(high - low + 1, far), side).round()) for low, high in ranges]
        try:
            logs = evaluate(log_weight, axes)
        except InputError:
            continue  # the function overflows out there
        widths = np.meshgrid(*(np.diff(axis, prepend=axis[0] - 1) for axis in axes), indexing="ij", sparse=True)
        masses = logs + sum(map(np.log, widths))
        if masses.max() > -math.inf:
            found = np.nonzero(masses > masses.max() + LOG_LEFT_OUT - 20)
            start = [
                max(first, axis[min(at.max() + 1, len(axis) - 1)])
                for first, axis, at in zip(start, axes, found, strict=True)
            ]
        break
    return enclose(log_weight, ranges, start)


def _trimmed(log_weight: Callable[..., Array], box: Sequence[Range], index: int, allowed: Range, side: int) -> Range:
    """Among many unknowns the scouts are far apart, so one side is measured finely while the others stay coarse."""
    axes = [spaced(*ends, 256 if other == index else side) for other, ends in enumerate(box)]
    weights = scaled(evaluate(log_weight, axes))[0]
    return _fit(axes[index], weights, index, allowed, _CROWDED, 0.25)[0] if weights.any() else box[index]


def _fit(
    axis: Array, weights: Array, index: int, allowed: Range, negligible: float, growth: float = 2.0
) -> tuple[Range, float]:
    """Better ends for one axis, and the share that lies beyond its present ones."""
    masses = weights.sum(axis=tuple(other for other in range(weights.ndim) if other != index))
    # As if the mass on a face went on undiminished for the length of the axis again.
    spills = masses / masses.sum() * len(axis)
    below = spills[:2].max() if axis[0] > allowed[0] else 0.0
    above = spills[-2:].max() if axis[-1] < allowed[1] else 0.0
    kept = np.flatnonzero(spills > negligible / 10).tolist()
    step = math.ceil(growth * (axis[-1] - axis[0] + 1))
    low = axis[0] - step if below > negligible else axis[max(kept[0] - 2, 0)]
    high = axis[-1] + step if above > negligible else axis[min(kept[-1] + 2, len(axis) - 1)]
    return (max(low, allowed[0]), min(high, allowed[1])), float(max(below, above))
