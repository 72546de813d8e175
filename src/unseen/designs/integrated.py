"""The likelihood of the total, for a model whose other parameters have no closed-form integral.

At each of a few dozen totals, the knots, Newton's method finds the peak over the parameters, and weighted points around
that peak give the integral. A spline joins the knots. The result is a smooth function of the total like any other
likelihood, so it takes any prior and combines with any design.
"""

import math
from abc import abstractmethod
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from unseen.core.distribution import Distribution
from unseen.designs.rules import BATCHES, Rule, grid_rule, random_rule
from unseen.exact.protocols import Observation
from unseen.exact.rates import Rate
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import log_sum
from unseen.numerics.splines import Spline, between_rows
from unseen.sampling.density import Smooth
from unseen.sampling.mode import Peaks, climb
from unseen.sampling.weights import normalise, resample

_KNOT_SPACING = 0.7  # about a doubling of the number unseen
_FAR_KNOTS = np.array([5.0, 7.0, 9.5, 12.0])  # in logs of the number seen; by the last, the likelihood is a power
_FARTHEST = 20.0  # unless it is still high there, and knots go on to this
_DEPTH = 14.0  # further below its top than this, the log likelihood need only be rough
_FLATTEST = 0.3  # every coordinate's prior alone bends the density about this much
_MOST_STEPS = 100  # large samples make narrow, curved ridges, which are slow to climb
_RECENTRINGS = 2
DRAWS = 1000  # enough for a rate's interval to two digits


class Joint(Smooth):
    """Prior × likelihood. A point is log(1 + total − `low`), and then parameters with a prior spread near 1."""

    low: float
    tail: float  # the power with which the likelihood ends up falling
    size: int  # of a point
    loose = 0  # the last so many parameters may be left loose by the data, while the others follow them on a curve
    sampled = False  # too many parameters for a grid
    nudge = 1e-4  # for the Hessian; exact gradients bear a shorter one

    @abstractmethod
    def start(self, beyond: Array) -> Array:
        """For each total, as its excess over `low`, a guess at the parameters."""


class _Curve(NamedTuple):
    knots: Array
    peaks: Peaks
    spline: Spline
    near: Array  # which knots have weighted points
    points: Array  # by knot and point
    log_weights: Array
    batch_errors: Array  # by knot and batch: the log of a batch's integral over that of all


class Integrated(Observation):
    """A `Joint` with its parameters integrated out. Nothing is computed until it is needed."""

    def __init__(self, joint: Joint) -> None:
        self.joint, self.low, self.tail = joint, joint.low, joint.tail

    def log_likelihood(self, total: Array) -> Array:
        places, last = np.log1p(total - self.low), self._curve.knots[-1]
        return self._curve.spline(np.minimum(places, last)) - self.tail * np.maximum(places - last, 0)

    @property
    def landmarks(self) -> Iterable[float]:
        return self.low + np.expm1(self._curve.knots)

    def peak_at(self, total: Array) -> Array:
        """The most probable point at each total."""
        return between_rows(np.log1p(total - self.low), self._curve.knots, self._curve.peaks.points)

    def draws(self, total: Distribution, count: int = DRAWS) -> Array:
        """Equally weighted points, whose totals have this distribution."""
        (totals, masses), random = total.atoms(), np.random.default_rng(0)
        return self.draws_at(totals[resample(masses, count, random)], random)

    def draws_at(self, totals: Array, random: np.random.Generator) -> Array:
        """For each total, a point drawn given it: one from the nearest knot, moved along with the peak."""
        curve = self._curve
        places, knots = np.log1p(totals - self.low), curve.knots[curve.near]
        nearest = np.abs(places[:, None] - knots).argmin(axis=1)
        points = self.peak_at(totals) - curve.peaks.points[curve.near][nearest]
        for knot in np.unique(nearest):
            chosen = resample(normalise(curve.log_weights[knot]), int(np.sum(nearest == knot)), random)
            points[nearest == knot] += curve.points[knot, random.permutation(chosen)]
        points[:, 0] = places
        return points

    def batch_errors(self, total: Array) -> Array:
        """For each total, how far the log likelihood would move if each batch of random points stood alone."""
        curve = self._curve
        return between_rows(np.log1p(total - self.low), curve.knots[curve.near], curve.batch_errors)

    @cached_property
    def _curve(self) -> _Curve:
        joint = self.joint
        peaks = _refined_peaks(joint)
        knots, heights = peaks.points[:, 0], _laplace(peaks)
        # Under the default prior, heights are masses per unit of the knots' scale but for this factor.
        masses = heights + knots - np.logaddexp(math.log(self.low + 1), knots)
        near = (masses > masses.max() - _DEPTH) | (heights > heights.max() - _DEPTH * (1 if joint.sampled else 2))
        rule = (random_rule if joint.sampled else grid_rule)(joint.size - 1 - joint.loose, joint.loose)
        points, log_weights = _weighted_points(joint, Peaks(*(part[near] for part in peaks)), rule)
        integrals = log_sum(log_weights, 1)
        batches = log_sum(log_weights.reshape(len(points), BATCHES, -1), 2) + math.log(BATCHES) if joint.sampled else 0
        errors = np.zeros((len(points), BATCHES)) + joint.sampled * (batches - integrals[:, None])
        spline = Spline(knots, heights + np.interp(knots, knots[near], integrals - heights[near]))
        return _Curve(knots, peaks, spline, near, points, log_weights, errors)


def rate_of(draws: Array) -> Rate:
    logits = np.sort(logit(np.clip(draws, 1e-300, 1 - 1e-16)))
    return Rate(float(draws.mean()), logits, (np.arange(len(draws)) + 0.5) / len(draws))


def sampling_error(total: Distribution, models: Iterable[tuple[Observation, Array]]) -> float:
    """The relative standard error of the median, given each model's share of each of the total's atoms."""
    totals, masses = total.atoms()
    ratios = np.zeros((len(totals), BATCHES))
    for model, shares in models:
        ratios += shares[:, None] * (np.exp(model.batch_errors(totals)) if isinstance(model, Integrated) else 1)
    weights = masses[:, None] * ratios
    middles = (np.cumsum(weights, axis=0) - weights / 2) / weights.sum(axis=0)
    medians = [np.interp(0.5, column, np.log1p(totals)) for column in middles.T]
    return float(np.std(medians, ddof=1) / math.sqrt(BATCHES))


def _refined_peaks(joint: Joint) -> Peaks:
    """Peaks at whole totals, added until a spline through them is good wherever the likelihood is high."""
    scale = math.log(joint.low + 3)
    places = np.append(np.arange(0, scale + 4, _KNOT_SPACING), scale + _FAR_KNOTS)
    beyond = np.unique(np.round(np.expm1(places)))
    peaks = _climbed(joint, np.column_stack([np.log1p(beyond), joint.start(beyond)]))
    tolerance = 0.1 if joint.sampled else 0.01  # of a parabola; the cubic does several times better
    for _ in range(math.ceil(1 + scale / 2)):  # each round halves the spacing, and a peak is about 1/√n wide
        knots, heights = peaks.points[:, 0], _laplace(peaks)
        depths = heights.max() - np.maximum(heights[1:], heights[:-1])
        rough = (Spline(knots, heights).errors() > tolerance * (1 + depths)) & (depths < 2 * _DEPTH)
        middles = np.round(np.expm1((knots[1:] + knots[:-1])[rough] / 2))
        if heights[-1] > heights.max() - _DEPTH and joint.tail > 1 and knots[-1] < scale + _FARTHEST:
            middles = np.append(middles, np.round(np.expm1(knots[-1] + np.array([3, 6]))))
        middles = np.log1p(np.setdiff1d(middles, np.round(np.expm1(knots))))
        if not len(middles):
            break
        starts = between_rows(middles, knots, peaks.points)
        starts[:, 0] = middles
        order = np.argsort(np.append(knots, middles))
        peaks = Peaks(*(np.concatenate(parts)[order] for parts in zip(peaks, _climbed(joint, starts), strict=True)))
    return peaks


def _climbed(joint: Joint, starts: Array) -> Peaks:
    return climb(
        joint, starts, held=[0], tolerance=0.003, flattest=_FLATTEST, nudge=joint.nudge, most_steps=_MOST_STEPS
    )


def _laplace(peaks: Peaks) -> Array:
    return np.asarray(peaks.heights + np.linalg.slogdet(2 * np.pi * peaks.covariances)[1] / 2)


def _weighted_points(joint: Joint, peaks: Peaks, rule: Rule) -> tuple[Array, Array]:
    """The rule's points around each peak, and log weights that sum to the integral there.

    One rule serves every knot, so that its error changes smoothly with the total and mostly cancels.
    """
    firm = joint.size - 1 - joint.loose
    # An upper triangular root moves the loose parameters first, and then the others given those.
    roots = np.linalg.cholesky(peaks.covariances[:, ::-1, ::-1])[:, ::-1, ::-1]
    roots = np.pad(roots, ((0, 0), (1, 0), (0, 0)))
    centres = peaks.points[:, None] + rule.loose @ roots[:, :, firm:].mT
    if joint.loose:
        centres = _recentred(joint, centres, roots[:, :, :firm])
    points = centres[:, :, None] + rule.firm @ roots[:, None, :, :firm].mT
    heights = joint.log_density(points.reshape(-1, joint.size)).reshape(points.shape[:-1])
    log_volumes = np.linalg.slogdet(peaks.covariances)[1] / 2
    log_weights = (heights + rule.log_weights).reshape(len(points), -1) + log_volumes[:, None]
    return points.reshape(len(points), -1, joint.size), log_weights


def _recentred(joint: Joint, centres: Array, roots: Array) -> Array:
    """Follow a curved ridge by Newton steps in the firm parameters. Such a shear leaves volumes as they are."""

    def surveyed(points: Array) -> tuple[Array, Array]:
        heights, gradients = joint.with_gradient(points.reshape(-1, joint.size))
        return heights.reshape(*points.shape[:-1], 1), gradients.reshape(points.shape) @ roots @ roots.mT

    heights, steps = surveyed(centres)
    for _ in range(_RECENTRINGS):
        tried = centres + steps / np.maximum(1, np.abs(steps).max(axis=-1, keepdims=True))
        new_heights, new_steps = surveyed(tried)
        better = new_heights > heights
        centres, heights = np.where(better, tried, centres), np.maximum(new_heights, heights)
        steps = np.where(better, new_steps, steps / 3)
    return centres
