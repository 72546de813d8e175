"""The mode of each variant, in the coordinates in which it will be sampled."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from unseen.numerics.arrays import Array
from unseen.regression.density import VariantDensity
from unseen.regression.nesting import find_nesting
from unseen.regression.priors import CoefficientPrior
from unseen.regression.protocol import FittedModel
from unseen.regression.whitening import Whitened
from unseen.sampling.density import Density
from unseen.sampling.mode import Mode, approach, climb, find_mode

_FIRST_SPREAD_SCORE = -0.3  # a spread of about a half, which is usual
# Above this work in one Hessian, gradients one at a time are cheaper than Newton's steps.
_COSTLY_HESSIAN = 3e5


@dataclass(frozen=True, eq=False)
class Peak:
    density: VariantDensity
    mode: Mode
    """Of the density as the sampler sees it."""
    whitened: Whitened | None = None

    @property
    def seen(self) -> Density:
        return self.whitened or self.density

    def plain(self, points: Array) -> Array:
        return self.whitened.plain(points) if self.whitened else points

    @property
    def point(self) -> Array:
        """The mode, in the density's own coordinates."""
        return np.asarray(self.plain(self.mode.point[None])[0])


def find_peaks(model: FittedModel, prior: CoefficientPrior) -> list[Peak]:
    nesting, peaks = find_nesting(model), list[Peak]()
    for variant in model.variants:
        density = VariantDensity(model, variant, prior, nesting)
        simpler = [peak for peak in peaks if set(peak.density.variant.scalars) <= set(variant.scalars)]
        nearest = max(simpler or peaks, key=lambda peak: peak.mode.log_density, default=None)
        peaks.append(_peak_near(density, nearest) if nearest else _first_peak(density))
    return peaks


def _first_peak(density: VariantDensity) -> Peak:
    start = _start(density)
    if density.model.factors:
        # Sampled effects of 0 would pull their spreads to 0 too, so those wait until the effects have been found.
        held = [density.spread_axis(factor) for factor in density.effect_slices]
        start = climb(density.anchored(start), start[None], held=held, tolerance=0.5).points[0]
    return settle(density, start)


def _peak_near(density: VariantDensity, other: Peak) -> Peak:
    """Start from another variant's peak, and its curvature, in the coordinates that the two share."""
    ours, theirs = _names(density), _names(other.density)
    shared = [at for at, name in enumerate(ours) if name in theirs]
    there = [theirs.index(ours[at]) for at in shared]
    start, covariance = _start(density), 0.1 * np.eye(density.size)
    start[shared], covariance[np.ix_(shared, shared)] = other.point[there], other.mode.covariance[np.ix_(there, there)]
    return settle(density, start, covariance)


def settle(
    density: VariantDensity, start: Array, covariance: Array | None = None, free: Sequence[int] = (), **accuracy: float
) -> Peak:
    """Climb from near the peak. By default all that is not a ridge is whitened along with the sampled effects."""
    free = free or [axis for axis in range(density.size) if axis not in density.ridges]
    for _ in range(3):
        density = density.anchored(start)
        whitened = Whitened(density, start, free) if density.effect_slices else None
        seen, first = whitened or density, whitened.start if whitened else start
        point = first
        if covariance is not None and density.size * density.cost > _COSTLY_HESSIAN:
            point = approach(seen, point, covariance)
        peak = Peak(density, find_mode(seen, point, **accuracy), whitened)
        # The anchor and the whitening were made at the start, and are made again if that was far off.
        moved, covariance = peak.mode.point - first, peak.mode.covariance
        if not density.model.factors or moved @ np.linalg.solve(covariance, moved) < 4 * density.size:
            break
        start = peak.point
    return peak


def _start(density: VariantDensity) -> Array:
    start = np.zeros(density.size)
    spreads = [_FIRST_SPREAD_SCORE] * len(density.model.factors)
    start[density.score_slice] = [*(scalar.start for scalar in density.variant.scalars), *spreads]
    return start


def _names(density: VariantDensity) -> list[int | str]:
    """Variants of one model differ only in their scalars."""
    scalars = [scalar.name for scalar in density.variant.scalars]
    common, split = list(range(density.size - len(scalars))), density.score_slice.start
    return [*common[:split], *scalars, *common[split:]]
