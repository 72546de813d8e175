"""Weighted points that integrate a function shaped roughly like a standard normal density."""

import math
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from unseen.numerics.arrays import Array
from unseen.numerics.integration import nodes

BATCHES = 8  # independent parts of a random rule, whose spread gives the sampling error
# The spacing of a grid, and its steps to either side. A second loose coordinate multiplies the cost, and gets fewer.
_FIRM_GRID, _BELL_GRID, _LOOSE_GRIDS = (1.0, 5), (1.15, 3), [(1.0, 0), (0.65, 8), (0.8, 5)]


class Rule(NamedTuple):
    """Points come in groups, which share the values of the loose coordinates."""

    loose: Array  # by group and coordinate
    firm: Array  # by group, point and coordinate
    log_weights: Array  # by group and point


@cache
def grid_rule(firm: int, loose: int, bell_shaped: bool) -> Rule:
    """A product of trapezoid rules, for up to three coordinates."""
    outer, outer_weights = _grid(loose, *_LOOSE_GRIDS[loose])
    inner, inner_weights = _grid(firm, *(_BELL_GRID if bell_shaped else _FIRM_GRID))
    return Rule(outer, np.broadcast_to(inner, (len(outer), *inner.shape)), outer_weights[:, None] + inner_weights)


@cache
def random_rule(firm: int, loose: int, per_batch: int) -> Rule:
    """Seeded importance sampling: Latin hypercubes, mirrored to cancel skewness, and with tails beyond the normal's."""
    random = np.random.default_rng(0)
    pairs = 1 + firm // 20  # weights scatter more in more dimensions
    outer = [_hypercube(per_batch // 2, loose, random) for _ in range(BATCHES)]
    inner = [_hypercube(per_batch * pairs, firm, random) for _ in range(BATCHES)]
    loose_points, loose_logs = _stretched(np.concatenate([[half, -half] for half in outer], axis=None), loose, 2.5)
    firm_points, firm_logs = _stretched(np.stack([inner, np.negative(inner)], axis=2), firm, 3 + firm / 6)
    groups = BATCHES * per_batch
    loose_logs = loose_logs if loose else np.zeros(groups)
    log_weights = loose_logs[:, None] + firm_logs.reshape(groups, -1) - math.log(2 * groups * pairs)
    return Rule(loose_points.reshape(groups, loose), firm_points.reshape(groups, -1, firm), log_weights)


def _grid(dimension: int, spacing: float, steps: int) -> tuple[Array, Array]:
    points, log_weights = nodes(np.zeros(()), np.ones(()), spacing, reach=steps * spacing)
    cells = np.array(list(product(range(len(points)), repeat=dimension)), dtype=np.intp)
    return points[cells], log_weights[cells].sum(axis=1)


def _hypercube(size: int, dimension: int, random: np.random.Generator) -> Array:
    strata = random.permuted(np.tile(np.arange(size), (dimension, 1)), axis=1).T
    return np.asarray(ndtri((strata + random.uniform(1e-9, 1 - 1e-9, strata.shape)) / size))


def _stretched(normal: Array, dimension: int, scale: float) -> tuple[Array, Array]:
    """Normal draws pulled outward by sinh, and the log of one over their density."""
    normal = normal.reshape(-1, dimension) if dimension else np.empty((0, 0))
    logs = normal**2 / 2 + math.log(2 * math.pi) / 2 + np.log(np.cosh(normal / scale))
    return scale * np.sinh(normal / scale), logs.sum(axis=1)
