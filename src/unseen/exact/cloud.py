"""Weighted points that stand in for a joint posterior with continuous unknowns. No random number is used."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from unseen.core.quantity import Quantity
from unseen.exact.continuous import Cells, ContinuousPrior, Marginalised
from unseen.exact.protocols import TOTAL
from unseen.exact.solution import Solution
from unseen.numerics.arrays import Array

# Cells of the whole numbers, and points along each continuous unknown within a cell. Each cell's points are shifted by
# an amount of its own, so that together they resolve a probability to three digits.
_CELLS = 1024
_POINTS = {1: 128, 2: 24}
_SHIFTS = ((5**0.5 - 1) / 2, 2**0.5 - 1)  # multiples of these irrational numbers fill the unit interval evenly
_NEGLIGIBLE = 1e-14  # a million such points would not show in eight digits
_PRIOR_SCORES = np.array([0.0, 12, 16])  # far enough out for a heavy tail to be a pure power
_POSTERIOR_SCORES = np.array([0.0, 4, 5.5])  # as far out as the points resolve


@dataclass(frozen=True)
class Cloud:
    """Each unknown's value at each point, the total among them, and the points' masses."""

    values: Mapping[str, Array]
    masses: Array
    priors: Mapping[str, ContinuousPrior]

    def marginal(self, name: str) -> Quantity:
        """The posterior of a continuous unknown. It lacks a moment only if it falls as slowly as a prior that does."""
        light = Quantity(self.values[name], self.masses)
        tails = []
        for sign in (1, -1):
            before = _order(self.priors[name].at_scores(sign * _PRIOR_SCORES), ndtr(-_PRIOR_SCORES))
            after = _order(light.quantiles(ndtr(sign * _POSTERIOR_SCORES)), ndtr(-_POSTERIOR_SCORES))
            tails.append((max(before, after), sign))
        return light if min(tails)[0] > 2 else Quantity(light.values, light.masses, *min(tails))


def _order(values: Array, tails: Array) -> float:
    """The power with which a tail falls, from its median and two far values."""
    near, far = np.abs(values[1:] - values[0])
    return round(math.log(tails[1] / tails[2]) / math.log(far / near), 1) if far > 1.01 * near > 0 else math.inf


def cloud_of(solution: Solution, mixed: Marginalised) -> Cloud:
    cells, masses = _whole_cells(solution)
    copies = np.ceil(masses * _CELLS).astype(int)  # a probable cell is repeated, with other shifts
    logs = np.log(masses / copies) - mixed.log_given(cells)
    points = _POINTS[len(mixed.priors)]
    for name, shift in zip(mixed.priors, _SHIFTS, strict=False):
        low, high = mixed.windows(name, cells)
        rows = np.repeat(np.arange(len(logs)), copies * (high > low))
        spacings = (high - low)[rows, None] / points
        steps = low[rows, None] + spacings * (np.arange(points) + (shift * np.arange(1, len(rows) + 1) % 1)[:, None])
        cells, log_priors = mixed.at_steps(name, cells, steps.ravel(), np.repeat(rows, points))
        logs = np.repeat(logs[rows] + np.log(spacings[:, 0]), points) + log_priors
        copies = np.ones(len(logs), dtype=int)
    masses = np.exp(logs + mixed.log_given(cells))
    kept = masses > _NEGLIGIBLE
    return Cloud(
        {name: column[kept] for name, column in cells.items()}, masses[kept] / masses[kept].sum(), mixed.priors
    )


def _whole_cells(solution: Solution) -> tuple[Cells, Array]:
    total = solution.marginal(TOTAL)
    if len(solution.model.unknowns) > 1:
        cells, masses = solution.cells()
    else:
        low, high = total.quantiles(np.array([1e-10, 1 - 1e-10]))
        if high - low < 2 * _CELLS:
            values = np.arange(low, high + 1)
            masses = total.pmf(values)
        else:
            values, masses = total.atoms(_CELLS)
        cells, masses = {TOTAL: values}, masses * (total.pmf(values) > 0)
    if len(masses) > 4 * _CELLS:
        # Light cells are thinned: every so much of the mass, one cell stands for those passed over.
        masses = np.diff(np.round(np.cumsum(masses) * 4 * _CELLS), prepend=0) / (4 * _CELLS)
    kept = masses > _NEGLIGIBLE
    return {name: column[kept] for name, column in cells.items()}, masses[kept]
