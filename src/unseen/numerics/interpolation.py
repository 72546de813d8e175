"""Cheap stand-ins for smooth functions that are costly to evaluate."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import in_blocks
from unseen.numerics.summation import (
    SHORTEST_PANEL,
    growing_panels,
    listing,
    panel_ceilings,
    panel_coefficients,
    panel_nodes,
    split_panels,
)

_DEGREE = 15  # eight digits of a smooth curve, mostly without halving
_NODES = chebyshev.chebpts1(_DEGREE + 1)
_FIT = np.linalg.inv(chebyshev.chebvander(_NODES, _DEGREE)).T
_DEEPEST = 5  # halvings; what still misfits then is rounding error
_WHOLE_ACCURACY = 1e-10  # relative to the logarithm, so that only the values that matter cost many digits
_MOST_EVALUATIONS = 10**5  # a smooth function needs about two thousand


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


class WholeInterpolant:
    """A log weight on the whole numbers from low to high, to about ten digits: listed where it is not smooth."""

    def __init__(self, function: Callable[[Array], Array], low: float, high: float) -> None:
        _, starts, stops = growing_panels(np.array([float(low)]), np.array([float(high)]))
        pieces, listed = [], []
        evaluations = 0
        while len(starts):
            widths = stops - starts
            short = widths < SHORTEST_PANEL
            values = listing(starts[short], starts[short], stops[short])[1]
            starts, widths = starts[~short], widths[~short]
            nodes = panel_nodes(starts, widths)
            if (evaluations := evaluations + values.size + nodes.size) > _MOST_EVALUATIONS:
                raise InputError("The posterior is too wide and jagged to follow. Give `limits`, or a smooth prior.")
            logs = in_blocks(function, np.append(values, nodes), cost=16)
            listed.append([values, logs[: len(values)]])
            logs = logs[len(values) :].reshape(nodes.shape)
            possible = logs > -np.inf
            logs = np.where(possible, logs, 0)
            coefficients = panel_coefficients(widths, logs)
            # A count's log probability has a rounding error that grows as its standard deviation does.
            allowed = (_WHOLE_ACCURACY + 1e-14 * np.sqrt(starts)) * (1 + np.maximum(-panel_ceilings(logs), 0))
            empty = ~possible.any(axis=1)
            fits = empty | (possible.all(axis=1) & (np.abs(coefficients[:, -3:]).max(axis=1) < allowed))
            pieces.append(np.column_stack([starts, widths, np.where(empty, -np.inf, 0), coefficients])[fits])
            _, starts, stops = split_panels(starts[~fits], starts[~fits], widths[~fits])
        values, logs = np.concatenate(listed, axis=1)
        # A listed value is a piece of width one.
        singles = np.zeros((len(values), pieces[0].shape[1]))
        singles[:, :3] = np.column_stack([values, np.ones(len(values)), logs])
        table = np.concatenate([*pieces, singles])
        self._starts, self._widths, self._constants, *terms = table[np.argsort(table[:, 0])].T
        self._terms = np.array(terms)

    def __call__(self, values: Array) -> Array:
        at = np.searchsorted(self._starts, values, side="right") - 1
        logs = self._constants[at]
        curved = self._widths[at] > 1
        at = at[curved]
        positions = (2 * (values[curved] - self._starts[at]) + 1) / self._widths[at] - 1
        logs[curved] += chebyshev.chebval(positions, self._terms[:, at], tensor=False)
        return np.asarray(logs)
