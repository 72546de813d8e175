"""The mode of each variant, in the coordinates in which it will be sampled."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from unseen.numerics.arrays import Array
from unseen.regression.density import VariantDensity
from unseen.regression.nesting import find_nesting
from unseen.regression.priors import CoefficientPrior
from unseen.regression.protocol import FittedModel
from unseen.regression.whitening import Expansion, Whitened
from unseen.sampling.density import Density
from unseen.sampling.mode import Mode, approach, climb, find_mode

_FIRST_SPREAD_SCORE = -0.3  # a spread of about a half, which is usual
# Above this work in one Hessian, gradients one at a time are cheaper than Newton's steps.
_COSTLY_HESSIAN = 3e5
_SLOW_HESSIAN = 5e4  # and above this, they are worth taking between a first Hessian and a last
_DEARER = 2  # the abundance families cost about the same, and varying detection several times as much
_GUESSED_VARIANCE = 0.1  # of a coordinate whose prior has 1; a step that is too short costs less than one too long
_HOPELESS = 12  # in log evidence: a weight too small to be sampled, even if a rough mode is off by 4
_NEAR_ENOUGH = 4  # squared standard deviations


@dataclass(frozen=True, eq=False)
class VariantMode:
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


def is_costly(density: VariantDensity) -> bool:
    """Whether work is worth saving: the data are many, or the variant is far dearer than the simplest."""
    model = density.model
    dearer = model.cost(density.variant) > _DEARER * model.cost(model.variants[0])
    return dearer or bool(density.effect_slices) or density.size * density.cost > _COSTLY_HESSIAN


def find_peaks(model: FittedModel, prior: CoefficientPrior) -> list[VariantMode]:
    """Where Hessians are costly, a variant that is plainly far behind keeps a rough mode."""
    nesting, peaks, rough = find_nesting(model), list[VariantMode](), []
    for variant in model.variants:
        density = VariantDensity(model, variant, prior, nesting)
        simpler = [peak for peak in peaks if set(peak.density.variant.scalars) <= set(variant.scalars)]
        nearest = max(simpler or peaks, key=lambda peak: peak.mode.log_density, default=None)
        peak = _carried_over(density, nearest, _start(density, peaks)) if nearest else _first_guess(density)
        if is_costly(density) and (nearest or model.factors):
            rough.append(len(peaks))
            floor = max((other.mode.log_density for other in peaks), default=-np.inf) - _HOPELESS
            peaks.append(replace(peak, mode=approach(peak.seen, peak.mode.point, peak.mode.covariance, floor)))
        else:
            peaks.append(_settled(peak, approached=False))

    best = max((peak.mode.log_evidence for at, peak in enumerate(peaks) if at not in rough), default=-np.inf)
    for at in sorted(rough, key=lambda at: -peaks[at].mode.log_evidence):
        if peaks[at].mode.log_evidence > best - _HOPELESS:
            peaks[at] = _settled(peaks[at], approached=True)
            best = max(best, peaks[at].mode.log_evidence)
    return peaks


def expanded(density: VariantDensity, point: Array, free: Sequence[int] | None = None) -> VariantMode:
    """Not yet a peak: the density made ready for the neighbourhood of a point, with its mode guessed to be there.

    By default all that is not a ridge is whitened along with the sampled effects.
    """
    density, covariance = density.anchored(point), _GUESSED_VARIANCE * np.eye(density.size)
    if not density.effect_slices:
        return VariantMode(density, Mode(point, -np.inf, covariance))
    whitened = Whitened(density, Expansion.of(density, point), free := free or _not_ridges(density))
    covariance[free, free] = 1
    return VariantMode(density, Mode(whitened.start, -np.inf, covariance), whitened)


def _first_guess(density: VariantDensity) -> VariantMode:
    start = _start(density)
    if not density.model.factors and density.size * density.cost < _SLOW_HESSIAN:
        return expanded(density, start)
    # Sampled effects of 0 would pull their spreads to 0 too, so those wait until the effects have been found.
    held = [density.spread_axis(factor) for factor in density.effect_slices]
    moving = np.delete(np.eye(density.size), held, axis=0)
    points, _, covariances = climb(
        density := density.anchored(start),
        start[None],
        held=held,
        tolerance=1,
        most_steps=2 if density.model.factors else 1,
    )
    mode = approach(density, points[0], moving.T @ covariances[0] @ moving)
    peak = expanded(density, mode.point)
    return peak if peak.whitened else replace(peak, mode=mode)


def _carried_over(density: VariantDensity, other: VariantMode, start: Array) -> VariantMode:
    """Another variant's peak, with its curvature, anchor and whitening, in the coordinates that the two share."""
    theirs = _names(other.density)
    shared = np.array([[ours == name for name in theirs] for ours in _names(density)], dtype=float)
    new = 1 - shared.sum(axis=1)

    def point(values: Array) -> Array:
        return np.asarray(shared @ values + new * start)

    if anchor := other.density.anchor:
        density = replace(
            density, anchor=replace(anchor, point=point(anchor.point), response=anchor.response @ shared.T)
        )
    whitened = None
    if other.whitened:
        centre, gradient, hessian = other.whitened.expansion
        expansion = Expansion(point(centre), shared @ gradient, shared @ hessian @ shared.T)
        whitened = Whitened(density, expansion, _not_ridges(density))
    covariance = shared @ other.mode.covariance @ shared.T + _GUESSED_VARIANCE * np.diag(new)
    return VariantMode(density, Mode(point(other.mode.point), -np.inf, covariance), whitened)


def _settled(peak: VariantMode, approached: bool) -> VariantMode:
    """By Newton's method. The anchor and the whitening are made anew until they are made near the mode."""
    if not peak.density.model.factors:
        return replace(peak, mode=find_mode(peak.density, peak.mode.point))
    if not approached:
        peak = replace(peak, mode=find_mode(peak.seen, peak.mode.point, tolerance=0.2))
    for _ in range(3):
        peak = expanded(peak.density, peak.point)
        start = peak.mode.point
        mode = _mode_over_ridges(peak) if peak.whitened and approached else find_mode(peak.seen, start)
        peak, moved = replace(peak, mode=mode), mode.point - start
        if moved @ np.linalg.solve(mode.covariance, moved) < _NEAR_ENOUGH:
            break
    return peak


def _mode_over_ridges(peak: VariantMode) -> Mode:
    """The scores are standard normal where the whitening was made, so only the other coordinates need a Hessian."""
    free, ridges = _not_ridges(peak.density), peak.density.ridges
    (point,), (height,), (across,) = climb(peak.seen, peak.mode.point[None], held=free, tolerance=0.05)
    covariance = np.eye(len(point))
    covariance[np.ix_(ridges, ridges)] = across
    return Mode(point, float(height), covariance)


def _not_ridges(density: VariantDensity) -> list[int]:
    return [axis for axis in range(density.size) if axis not in density.ridges]


def _start(density: VariantDensity, peaks: Sequence[VariantMode] = ()) -> Array:
    """Each scalar starts where the highest of the peaks that have it put it."""
    scores = {scalar: scalar.start for scalar in density.variant.scalars}
    for peak in sorted(peaks, key=lambda peak: peak.mode.log_density):
        scores |= zip(peak.density.variant.scalars, peak.mode.point[peak.density.score_slice], strict=False)
    start = np.zeros(density.size)
    spreads = [_FIRST_SPREAD_SCORE] * len(density.model.factors)
    start[density.score_slice] = [*(scores[scalar] for scalar in density.variant.scalars), *spreads]
    return start


def _names(density: VariantDensity) -> list[int | str]:
    """Variants of one model differ only in their scalars."""
    scalars = [scalar.name for scalar in density.variant.scalars]
    common, split = list(range(density.size - len(scalars))), density.score_slice.start
    return [*common[:split], *scalars, *common[split:]]
