"""The peaks of a model's parameters at enough totals, the knots, to draw a curve through."""

import math
from abc import abstractmethod

import numpy as np

from unseen.numerics.arrays import Array
from unseen.numerics.splines import Spline, between_rows
from unseen.sampling.density import DIFFERENCE_STEP, Smooth, usable
from unseen.sampling.mode import Peaks, approach, climb

DEPTH = 14.0  # further below its top than this, the log likelihood need only be rough
_SPACING = 0.8  # in the log of the number unseen, before refinement
_FAR_KNOTS = np.array([5.0, 7.0, 9.5, 12.0])  # in logs of the number seen; by the last, the likelihood is a power
_FARTHEST = 20.0  # unless it is still high there, and knots go on to this
_FLATTEST = 0.3  # every coordinate's prior alone bends the density about this much
_MOST_STEPS = 100  # large samples make narrow, curved ridges, which are slow to climb
_CLIFF = 0.3  # in the log likelihood; smaller steps between knots are left to the spline
_MANY_PARAMETERS = 30  # from here a Hessian costs more than a whole climb without one


class Joint(Smooth):
    """Prior × likelihood. A point is log(1 + total − `low`), and then parameters with a prior spread near 1."""

    low: float
    tail: float  # the power with which the likelihood ends up falling
    size: int  # of a point
    loose = 0  # the last so many parameters may be left loose by the data, while the others follow them on a curve
    bell_shaped = False  # in the other parameters, given the loose ones; a coarser grid will then do
    sampled = False  # too many parameters for a grid
    nudge = 1e-4  # for the Hessian; exact gradients bear a shorter one

    @property
    def firm(self) -> int:
        return self.size - 1 - self.loose

    def with_gradient(self, points: Array) -> tuple[Array, Array]:
        return self._with_differences(points, self.size - 1)

    def with_firm_gradient(self, points: Array) -> tuple[Array, Array]:
        """The other slopes may be left at zero. A joint that is sampled has exact ones, which cost no more."""
        return self.with_gradient(points) if self.sampled else self._with_differences(points, self.firm)

    def _with_differences(self, points: Array, count: int) -> tuple[Array, Array]:
        """Slopes along the first so many parameters. The total is always held, so it needs none."""
        axes = np.eye(self.size)[1 : count + 1]
        nudged = points[:, None] + DIFFERENCE_STEP * np.vstack([np.zeros(self.size), axes, -axes])
        heights = self.log_density(nudged.reshape(-1, self.size)).reshape(len(points), -1)
        with np.errstate(invalid="ignore"):
            gradients = (heights[:, 1 : count + 1] - heights[:, count + 1 :]) / (2 * DIFFERENCE_STEP) @ axes
        return usable(heights[:, 0], gradients)

    @abstractmethod
    def start(self, beyond: Array) -> Array:
        """For each total, as its excess over `low`, a guess at the parameters."""


def find_peaks(joint: Joint) -> Peaks:
    """Peaks at whole totals, added until a spline through them is good wherever the likelihood is high."""
    scale = math.log(joint.low + 3)
    places = np.append(np.arange(0, scale + 4, _SPACING), scale + _FAR_KNOTS)
    beyond = np.unique(np.round(np.expm1(places)))
    peaks = _climbed(joint, np.column_stack([np.log1p(beyond), joint.start(beyond)]))
    tolerance = 0.1 if joint.sampled else 0.01  # of a parabola; the cubic does several times better
    for attempt in range(math.ceil(3 + scale / 2)):  # each round halves the spacing, and a peak is about 1/√n wide
        if attempt > 1:
            _carry_over(joint, peaks, np.flatnonzero(_rough(peaks, _CLIFF)))
        knots, heights, rough = peaks.points[:, 0], laplace(peaks), _rough(peaks, tolerance)
        middles = np.round(np.expm1((knots[1:] + knots[:-1])[rough] / 2))
        if heights[-1] > heights.max() - DEPTH and joint.tail > 1 and knots[-1] < scale + _FARTHEST:
            middles = np.append(middles, np.round(np.expm1(knots[-1] + np.array([3, 6]))))
        middles = np.log1p(np.setdiff1d(middles, np.round(np.expm1(knots))))
        if not len(middles):
            break
        starts = between_rows(middles, knots, peaks.points)
        starts[:, 0] = middles
        order = np.argsort(np.append(knots, middles))
        peaks = Peaks(*(np.concatenate(parts)[order] for parts in zip(peaks, _climbed(joint, starts), strict=True)))
    return peaks


def _rough(peaks: Peaks, tolerance: float) -> Array:
    """Which intervals matter, and are too wide for a spline."""
    heights = laplace(peaks)
    depths = heights.max() - np.maximum(heights[1:], heights[:-1])
    errors = Spline(peaks.points[:, 0], heights).errors()
    return np.asarray((errors > tolerance * (1 + depths)) & (depths < 2 * DEPTH))


def _carry_over(joint: Joint, peaks: Peaks, intervals: Array) -> None:
    """A cliff may mean that a knot is on a lesser peak. Climb again from its neighbour's, while that helps."""
    directions = np.where(peaks.heights[intervals] > peaks.heights[intervals + 1], 1, -1)
    targets = intervals + (directions > 0)
    while len(targets):
        places = peaks.points[targets, 0]
        starts = peaks.points[targets - directions]
        starts[:, 0] = places
        found = _climbed(joint, starts)
        better = found.heights > peaks.heights[targets] + _CLIFF
        for old, new in zip(peaks, found, strict=True):
            old[targets[better]] = new[better]
        targets, directions = (targets + directions)[better], directions[better]
        inside = (targets >= 0) & (targets < len(peaks.heights))
        targets, directions = targets[inside], directions[inside]


def _climbed(joint: Joint, starts: Array) -> Peaks:
    starts = _approached(joint, starts) if joint.size > _MANY_PARAMETERS else starts
    # Off the crest of a narrow, curved ridge, the curvature along it is wrong by about √(tolerance × sample size).
    tolerance = float(np.clip(1 / (joint.low + 1), 1e-5, 0.003)) if joint.sampled else 0.003
    return climb(
        joint, starts, held=[0], tolerance=tolerance, flattest=_FLATTEST, nudge=joint.nudge, most_steps=_MOST_STEPS
    )


def laplace(peaks: Peaks) -> Array:
    """Laplace's approximation to the log of the integral around each peak."""
    return np.asarray(peaks.heights + np.linalg.slogdet(2 * np.pi * peaks.covariances)[1] / 2)


class _AtTotal(Smooth):
    """The density of the parameters alone."""

    def __init__(self, joint: Joint, place: float) -> None:
        self._joint, self._place = joint, place

    def log_density(self, points: Array) -> Array:
        return self._joint.log_density(np.insert(points, 0, self._place, axis=1))

    def with_gradient(self, points: Array) -> tuple[Array, Array]:
        heights, gradients = self._joint.with_gradient(np.insert(points, 0, self._place, axis=1))
        return heights, gradients[:, 1:]


def _approached(joint: Joint, starts: Array) -> Array:
    """Near each peak in turn, helped by what the last one showed of the curvature and of the starts' error."""
    points, shift = starts.copy(), np.zeros(joint.size - 1)
    (covariance,) = climb(joint, starts[:1], held=[0], tolerance=np.inf, flattest=1, nudge=joint.nudge).covariances
    for point in points:
        density, guesses = _AtTotal(joint, point[0]), point[1:] + np.outer([0, 1], shift)
        mode = approach(density, guesses[density.log_density(guesses).argmax()], covariance)
        point[1:], shift, covariance = mode.point, mode.point - point[1:], mode.covariance
    return points
