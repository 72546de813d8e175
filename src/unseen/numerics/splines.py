"""Cubic curves through a few costly values, which never swing far from them."""

import numpy as np

from unseen.numerics.arrays import Array


class Spline:
    """A cubic Hermite curve with the slopes of local parabolas, limited so that a steady run stays monotone."""

    def __init__(self, knots: Array, heights: Array) -> None:
        self._knots, self._heights, self._widths = knots, heights, np.diff(knots)
        self._secants = np.diff(heights) / self._widths
        self._slopes = np.gradient(heights, knots, edge_order=2)
        before, after = np.append(self._secants[0], self._secants), np.append(self._secants, self._secants[-1])
        steepest = np.where(before * after > 0, 3 * np.minimum(np.abs(before), np.abs(after)), 0)
        # Only next to its highest knot may the curve turn within an interval.
        beside_peak = np.abs(np.arange(len(knots)) - heights.argmax()) <= 1
        self._slopes = np.where(beside_peak, self._slopes, np.clip(self._slopes, -steepest, steepest))

    def __call__(self, points: Array) -> Array:
        at = np.clip(np.searchsorted(self._knots, points, side="right") - 1, 0, len(self._widths) - 1)
        run, secant = points - self._knots[at], self._secants[at]
        share = run / self._widths[at]
        bend = (1 - share) * (self._slopes[at] - secant) - share * (self._slopes[at + 1] - secant)
        return np.asarray(self._heights[at] + run * (secant + (1 - share) * bend))

    def continued(self, points: Array, slope: float) -> Array:
        """The curve, and beyond its last knot a straight line."""
        last = self._knots[-1]
        return np.asarray(self(np.minimum(points, last)) + slope * np.maximum(points - last, 0))

    def errors(self) -> Array:
        """For each interval, how far apart the parabolas through it and either neighbour are at its middle."""
        curvatures = np.diff(self._secants) / (self._knots[2:] - self._knots[:-2])
        return np.asarray(np.pad(np.abs(np.diff(curvatures)), 1, mode="edge") * self._widths**2 / 4)


def between_rows(points: Array, knots: Array, rows: Array) -> Array:
    """Linear interpolation of whole rows, which stay level beyond the first and last knot."""
    places = np.interp(points, knots, np.arange(len(knots)))
    below = np.floor(places).astype(np.intp)
    above = np.minimum(below + 1, len(knots) - 1)
    return np.asarray(rows[below] + (places - below)[:, None] * (rows[above] - rows[below]))
