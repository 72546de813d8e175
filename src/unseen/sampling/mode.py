"""The peak of a density, by Newton's method."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from unseen.numerics.arrays import Array
from unseen.sampling.density import Density

_NUDGE = 1e-4  # between the gradients whose difference gives the Hessian
_LONGEST_STEP = 3.0  # in prior spreads; a longer step lands where the density overflows
_PACE = 5  # steps over which a climb's pace is judged, and how many times that gain it may still hope for
_STEP_FRACTIONS = (np.array([2, 1, 0.5, 0.2]), 0.4 ** np.arange(3, 15))
_FEWER_FRACTIONS = (np.array([2, 0.8, 0.3]), np.array([0.08]))  # where points are too costly for Hessians


@dataclass(frozen=True)
class Mode:
    """The highest point found, and the normal distribution that matches the density there."""

    point: Array
    log_density: float
    covariance: Array

    @property
    def log_evidence(self) -> float:
        """Laplace's approximation to the log of the density's integral."""
        return self.log_density + 0.5 * float(np.linalg.slogdet(2 * np.pi * self.covariance)[1])


class Peaks(NamedTuple):
    """Several climbs, one a row. The covariances are over the coordinates that were free to move."""

    points: Array
    heights: Array
    covariances: Array


def find_mode(density: Density, start: Array, *, tolerance: float = 0.01, flattest: float = 0.1) -> Mode:
    (point,), (height,), (covariance,) = climb(density, start[None], tolerance=tolerance, flattest=flattest)
    return Mode(point, float(height), covariance)


def climb(
    density: Density,
    starts: Array,
    *,
    held: Sequence[int] = (),
    tolerance: float,
    flattest: float = 0.1,
    floor: float = -np.inf,
    nudge: float = _NUDGE,
    most_steps: int | None = None,
    covariance: Array | None = None,
) -> Peaks:
    """Climb from each start until a step promises less than `tolerance`, or cannot hope to reach `floor`.

    The coordinates `held` stay as they are, and no curvature is taken to be below `flattest`. A `covariance` of the
    other coordinates stands in for their inverse curvature everywhere.
    """
    axes = np.delete(np.eye(starts.shape[1]), list(held), axis=0)
    peaks = Peaks(starts.copy(), np.empty(len(starts)), np.empty((len(starts), len(axes), len(axes))))
    going, tries = np.arange(len(starts)), _STEP_FRACTIONS if covariance is None else _FEWER_FRACTIONS
    for steps_left in reversed(range(most_steps or (25 if held else 200))):
        if not going.size:
            break
        if covariance is None:
            heights, gradients, covariances = _newton_terms(density, peaks.points[going], axes, flattest, nudge)
        else:
            heights, gradients = density.with_gradient(peaks.points[going])
            gradients, covariances = gradients @ axes.T, np.tile(covariance, (len(going), 1, 1))
        peaks.heights[going], peaks.covariances[going] = heights, covariances
        steps = np.vecdot(covariances, gradients[:, None])
        gains = np.vecdot(gradients, steps) / 2
        worthwhile = (gains > tolerance) & (heights + 3 * gains > floor) & (steps_left > 0)
        if not (going := going[worthwhile]).size:
            break
        peaks.points[going], moved = _search(
            density, peaks.points[going], heights[worthwhile], steps[worthwhile] @ axes, tries
        )
        going = going[moved]
    return peaks


def approach(density: Density, start: Array, covariance: Array, floor: float = -np.inf) -> Mode:
    """Nearly the mode, from one gradient a step and a guess at the covariance there (the BFGS method).

    It gives up once it could not reach `floor` at its recent pace.
    """
    point, (height,), (gradient,) = start, *density.with_gradient(start[None])
    heights = []
    for _ in range(60):
        heights.append(height)
        step = covariance @ gradient
        hopeless = len(heights) > _PACE and height + _PACE * (height - heights[-_PACE]) < floor
        if gradient @ step < 0.02 or hopeless:
            break
        for fraction in min(1, _LONGEST_STEP / np.abs(step).max()) * 0.3 ** np.arange(6):
            (higher,), (next_gradient,) = density.with_gradient((point + fraction * step)[None])
            if higher > height:
                break
        else:
            break
        step, change = fraction * step, gradient - next_gradient
        if (curvature := step @ change) > 0:
            keep = np.eye(len(point)) - np.outer(step, change) / curvature
            covariance = keep @ covariance @ keep.T + np.outer(step, step) / curvature
        point, height, gradient = point + step, higher, next_gradient
    return Mode(point, float(height), covariance)


def hessians(density: Density, points: Array, axes: Array, nudge: float = _NUDGE) -> tuple[Array, Array, Array]:
    """The height, gradient and Hessian at each point, along the given axes."""
    nudged = points[:, None] + np.vstack([0 * axes[0], nudge * axes])
    heights, gradients = density.with_gradient(nudged.reshape(-1, points.shape[1]))
    gradients = gradients.reshape(nudged.shape) @ axes.T
    differences = (gradients[:, 1:] - gradients[:, :1]) / nudge
    return heights[:: len(axes) + 1], gradients[:, 0], (differences + differences.mT) / 2


def _newton_terms(
    density: Density, points: Array, axes: Array, flattest: float, nudge: float
) -> tuple[Array, Array, Array]:
    """Heights, gradients and inverse curvatures, made positive so that every step leads uphill."""
    heights, gradients, second = hessians(density, points, axes, nudge)
    curvatures, bases = np.linalg.eigh(-second)
    return heights, gradients, (bases / np.maximum(np.abs(curvatures), flattest)[:, None]) @ bases.mT


def _search(
    density: Density, points: Array, heights: Array, steps: Array, tries: Sequence[Array]
) -> tuple[Array, Array]:
    """The best of several points along each step, and whether any was higher."""
    steps = steps * np.minimum(1, _LONGEST_STEP / np.abs(steps).max(axis=1, keepdims=True))
    best, moved = points.copy(), np.zeros(len(points), dtype=bool)
    for fractions in tries:
        if (stuck := np.flatnonzero(~moved)).size:
            candidates = points[stuck, None] + fractions[:, None] * steps[stuck, None]
            tried = density.log_density(candidates.reshape(-1, points.shape[1])).reshape(len(stuck), -1)
            higher = tried.max(axis=1) > heights[stuck]
            best[stuck[higher]], moved[stuck[higher]] = candidates[higher, tried.argmax(axis=1)[higher]], True
    return best, moved
