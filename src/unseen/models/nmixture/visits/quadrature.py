"""Large counts and long tails: the sum as an integral, at a cost that does not grow with the number of animals.

Where the terms rise and fall well clear of the fewest animals, a trapezoid rule serves. Elsewhere the first few are
added one by one, and the rest go to Gauss and Legendre's rule with Euler and Maclaurin's end correction.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import digamma

from unseen.models.nmixture.visits.terms import Growth, Summands
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import scaled
from unseen.sampling.weights import pick

_MOST_ANIMALS = 1e10  # past this, differences of log gamma functions lose their digits. No survey comes near it.
_DEPTH = 28  # slope × distance from the peak where the terms end: 5.3 standard deviations, were they normal
_HALVINGS = 9
_CLEARANCE, _NARROWEST, _WIDEST_RATIO = 4, 16, 40
_STEPS = np.arange(16.0)[:, None]
_HEAD = np.arange(16.0)[:, None]
_NODES, _WEIGHTS = (values[:, None] for values in np.polynomial.legendre.leggauss(24))


class _Rule(NamedTuple):
    elements: Array
    extra: Array
    """Nodes × elements."""
    weights: Array
    """The share of the sum at each node."""
    blur: Array
    """Over how many values of N a draw at each node is spread."""


class Quadrature:
    """With a generator the trapezoid's nodes are moved at random, so that one picked by its weight is a draw."""

    def __init__(self, summands: Summands, rng: np.random.Generator | None = None) -> None:
        self._summands, self._rules = summands, list[_Rule]()
        low, high = _ends(summands.growth())
        self.log_total = np.empty(len(low))
        clear = (low > _CLEARANCE) & (high - low > _NARROWEST) & (high < _WIDEST_RATIO * low)
        if (elements := np.flatnonzero(clear)).size:
            step = np.log(high / low)[elements] / (len(_STEPS) - 1)
            extra = low[elements] * np.exp(step * (_STEPS + (rng.uniform(-0.5, 0.5, step.shape) if rng else 0)))
            self._add(elements, extra, extra * step, np.zeros(extra.shape))
        if (elements := np.flatnonzero(~clear)).size:
            head = np.floor(low[elements] - 0.5) + _HEAD
            start = head[-1] - 0.5
            half = np.log(np.maximum(high[elements] / start, 1.5)) / 2
            tail = start * np.exp(half * (_NODES + 1))
            spans = np.vstack([np.ones(head.shape), half * _WEIGHTS * tail])
            spans[len(head) - 2 : len(head)] = [[23 / 24], [1 / 24]]
            self._add(elements, np.vstack([head, tail]), spans, np.vstack([0 * head, spans[len(head) :]]))

    def draw(self, rng: np.random.Generator) -> Array:
        """The number of extra animals."""
        drawn = np.empty(len(self.log_total))
        for elements, extra, weights, blur in self._rules:
            chosen = pick(weights, rng), np.arange(len(elements))
            drawn[elements] = np.rint(extra[chosen] + blur[chosen] * rng.uniform(-0.5, 0.5, len(elements)))
        return np.fmax(drawn, 0)

    def moments(self) -> tuple[Array, Array]:
        """As for a series."""
        arguments = self._summands.arguments
        mean, digammas = np.empty(len(self.log_total)), -digamma(arguments)
        for elements, extra, weights, _ in self._rules:
            mean[elements] = (weights * extra).sum(axis=0)
            digammas[:, elements] += (weights * digamma(arguments[:, None, elements] + extra)).sum(axis=1)
        return mean, digammas

    def _add(self, elements: Array, extra: Array, spans: Array, blur: Array) -> None:
        terms, top = scaled(self._summands.at(elements).growth().log(extra), 0)
        terms *= spans
        total = terms.sum(axis=0)
        self.log_total[elements] = np.log(total) + top
        self._rules.append(_Rule(elements, extra, terms / total, blur))


def _ends(growth: Growth) -> tuple[Array, Array]:
    """The numbers of extra animals between which the terms matter."""
    ratio = growth.ratio
    peak = _crossing(lambda extra: ratio(extra) > 1, np.full(len(growth.rise), 0.5), _MOST_ANIMALS, 2 * _HALVINGS)
    # Neither end is nearer than a fraction of an animal, or of a Poisson number's standard deviation.
    near = 0.1 + 0.01 * np.sqrt(peak)
    above = _crossing(lambda gap: -np.log(ratio(peak + gap)) * gap < _DEPTH, near, _MOST_ANIMALS, _HALVINGS)

    def within(log_ratio: Array) -> Array:
        extra = peak * np.exp(-log_ratio)
        return np.asarray(np.log(ratio(extra)) * extra * log_ratio < _DEPTH)

    below = _crossing(within, near / peak, np.log(2 * peak), _HALVINGS)
    high = np.where(peak + above < _MOST_ANIMALS / 2, peak + above, np.nan)
    return np.maximum(peak * np.exp(-below), 0.5), high


def _crossing(holds: Callable[[Array], Array], low: Array, high: Array | float, halvings: int) -> Array:
    """Just past where a condition stops holding, by bisection on the log scale."""
    factor = high / low
    for _ in range(halvings):
        factor = np.sqrt(factor)
        middle = low * factor
        low = np.where(holds(middle), middle, low)
    return np.asarray(low * factor)
