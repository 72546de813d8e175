"""A cheap stand-in for a smooth function that is costly to evaluate."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

from unseen.numerics.arrays import Array

_DEGREE = 15
_NODES = chebyshev.chebpts1(_DEGREE + 1)
_FIT = np.linalg.inv(chebyshev.chebvander(_NODES, _DEGREE)).T
_DEEPEST = 5


class Interpolant:
    """Chebyshev polynomials between the given edges, halved until they fit to about 1e-8."""

    def __init__(self, function: Callable[[Array], Array], edges: Array) -> None:
        starts, widths = edges[:-1], np.diff(edges)
        kept = []
        for depth in range(_DEEPEST + 1):
            points = starts[:, None] + widths[:, None] * (_NODES + 1) / 2
            coefficients = function(points.ravel()).reshape(points.shape) @ _FIT
            misfit = np.abs(coefficients[:, -2:]).max(axis=1)
            fits = (misfit < 5e-8 + 1e-14 * np.abs(coefficients[:, 0])) | (depth == _DEEPEST)
            kept.append(np.column_stack([starts, widths, coefficients])[fits])
            if fits.all():
                break
            starts, halves = starts[~fits], widths[~fits] / 2
            starts, widths = np.append(starts, starts + halves), np.tile(halves, 2)
        pieces = np.concatenate(kept)
        self._pieces = pieces[np.argsort(pieces[:, 0])]

    def __call__(self, points: Array) -> Array:
        pieces = self._pieces[np.searchsorted(self._pieces[:, 0], points, side="right") - 1]
        positions = 2 * (points - pieces[:, 0]) / pieces[:, 1] - 1
        return np.asarray(chebyshev.chebval(positions, pieces[:, 2:].T, tensor=False))
