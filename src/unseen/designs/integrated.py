"""The likelihood of the total, for a model whose other parameters have no closed-form integral.

At each of a few dozen totals, the knots, Newton's method finds the peak over the parameters, and weighted points around
that peak give the integral. A spline joins the knots. The result is a smooth function of the total like any other
likelihood, so it takes any prior and combines with any design.
"""

import math
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from unseen.core.distribution import Distribution
from unseen.designs.knots import DEPTH, Joint, find_peaks, laplace
from unseen.designs.rules import BATCHES, Rule, grid_rule, random_rule
from unseen.exact.protocols import Observation
from unseen.exact.rates import Rate
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import log_sum
from unseen.numerics.splines import Spline, between_rows
from unseen.sampling.mode import Peaks
from unseen.sampling.weights import normalise, resample

_MOST_RECENTRINGS, _CENTRED = 12, 0.05  # steps back to a ridge, and the gain in log density below which they stop
# The groups of points in a batch, and the relative error of the integrals that ends the tries. Most of that error is
# shared by all the knots, and moves only the model's weight.
_TRIES = ((8, 0.04), (32, 0.1), (96, 0.0))
_SMALL_SAMPLE = 100  # above it, what a grid adds to Laplace's approximation is so smooth that every other knot will do
DRAWS = 1000  # enough for a rate's interval to two digits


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
        return self._curve.spline.continued(np.log1p(total - self.low), -self.tail)

    @property
    def knots(self) -> Array:
        return self._curve.knots

    @property
    def landmarks(self) -> Iterable[float]:
        return self.low + np.expm1(self.knots)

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
        return np.asarray(points)

    def batch_errors(self, total: Array) -> Array:
        """For each total, how far the log likelihood would move if each batch of random points stood alone."""
        curve = self._curve
        return between_rows(np.log1p(total - self.low), curve.knots[curve.near], curve.batch_errors)

    @cached_property
    def _curve(self) -> _Curve:
        joint = self.joint
        peaks = find_peaks(joint)
        knots, heights = peaks.points[:, 0], laplace(peaks)
        # Under the default prior, heights are masses per unit of the knots' scale but for this factor.
        masses = heights + knots - np.logaddexp(math.log(self.low + 1), knots)
        near = (masses > masses.max() - DEPTH) | (heights > heights.max() - DEPTH)
        if not joint.sampled and joint.low > _SMALL_SAMPLE:
            near[np.flatnonzero(near)[1:-1:2]] = False
        chosen = Peaks(*(part[near] for part in peaks))
        if joint.sampled:
            points, log_weights, errors = _sampled_points(joint, chosen, normalise(masses[near]))
        else:
            points, log_weights = _weighted_points(joint, chosen, grid_rule(joint.firm, joint.loose, joint.bell_shaped))
            errors = np.zeros((len(points), BATCHES))
        integrals = log_sum(log_weights, 1)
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


def _sampled_points(joint: Joint, peaks: Peaks, masses: Array) -> tuple[Array, Array, Array]:
    """Weighted random points, and each batch's error. There are more if few leave the integrals unsure."""
    for groups, tolerated in _TRIES:
        points, log_weights = _weighted_points(joint, peaks, random_rule(joint.firm, joint.loose, groups))
        batches = log_sum(log_weights.reshape(len(points), BATCHES, -1), 2)
        errors = batches - log_sum(batches, 1)[:, None] + math.log(BATCHES)
        if masses @ np.exp(errors).std(axis=1) / math.sqrt(BATCHES - 1) < tolerated:
            break
    return points, log_weights, errors


def _weighted_points(joint: Joint, peaks: Peaks, rule: Rule) -> tuple[Array, Array]:
    """The rule's points around each peak, and log weights that sum to the integral there.

    One rule serves every knot, so that its error changes smoothly with the total and mostly cancels.
    """
    firm = joint.firm
    # An upper triangular root moves the loose parameters first, and then the others given those.
    roots = np.linalg.cholesky(peaks.covariances[:, ::-1, ::-1])[:, ::-1, ::-1]
    roots = np.pad(roots, ((0, 0), (1, 0), (0, 0)))
    centres = peaks.points[:, None] + rule.loose @ roots[:, :, firm:].mT
    if joint.loose:
        centres = _recentred(joint, centres, roots[:, :, :firm], peaks.heights - DEPTH)
    points = centres[:, :, None] + rule.firm @ roots[:, None, :, :firm].mT
    heights = joint.log_density(points.reshape(-1, joint.size)).reshape(points.shape[:-1])
    log_volumes = np.linalg.slogdet(peaks.covariances)[1] / 2
    log_weights = (heights + rule.log_weights).reshape(len(points), -1) + log_volumes[:, None]
    return points.reshape(len(points), -1, joint.size), log_weights


def _recentred(joint: Joint, centres: Array, roots: Array, floors: Array) -> Array:
    """Follow a curved ridge by Newton steps in the firm parameters, unless it lies below each knot's floor.

    Such a shear leaves volumes as they are.
    """
    covariances, points = roots @ roots.mT, centres.reshape(-1, joint.size).copy()
    heights, gradients = joint.with_firm_gradient(points)
    fractions, floors = np.ones(len(points)), np.repeat(floors, centres.shape[1])
    for _ in range(_MOST_RECENTRINGS):
        steps = fractions[:, None] * (gradients.reshape(centres.shape) @ covariances).reshape(points.shape)
        gains = np.vecdot(steps, gradients) / 2
        if not (going := np.flatnonzero((gains > _CENTRED) & (heights + 3 * gains / fractions > floors))).size:
            break
        tried = points[going] + steps[going] / np.maximum(1, np.abs(steps[going]).max(axis=1, keepdims=True))
        new_heights, new_gradients = joint.with_firm_gradient(tried)
        better = new_heights > heights[going]
        moved = going[better]
        points[moved], heights[moved], gradients[moved] = tried[better], new_heights[better], new_gradients[better]
        fractions[going[~better]] /= 3
    return points.reshape(centres.shape)
