"""Allow for the error of carrying a shape on, from the kinds that were seen to those too rare to show.

Shapes that fit the counts equally well can disagree on the number never seen, however large the sample. The counts
vouch only for Chao's bound, so whatever a shape adds to that is taken to be right only to within some factor.
"""

import math
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from unseen.core.distribution import Distribution
from unseen.core.tabulated import tabulate
from unseen.designs.integrated import Integrated
from unseen.exact.protocols import Observation
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import log_sum, scaled
from unseen.numerics.splines import Spline

DOUBT = 0.4  # the sd of that factor's log: 19 times in 20, the truth is from about half to twice what is added
_LEAST_DOUBT = 0.05  # of the whole number unseen, which keeps the sum smooth where a shape adds nothing
_FEW = 3  # among so few unseen, chance outweighs any error of shape
_STEP = 0.04  # at most, between places; it must resolve the least doubt
_MARGIN = 3.0  # the places go this far beyond the last knot


class Extrapolated(Observation):
    """A shape's likelihood, blurred along the place log(1 + unseen). Its evidence under the default prior is kept."""

    def __init__(self, shaped: Integrated, chao: float) -> None:
        self.shaped, self.low, self.tail = shaped, shaped.low, shaped.tail
        self._vouched = chao - self.low + _FEW

    def log_likelihood(self, total: Array) -> Array:
        return self._spline.continued(np.log1p(total - self.low), -self.tail)

    @property
    def landmarks(self) -> Iterable[float]:
        return self.shaped.landmarks

    def as_shaped(self, total: Distribution) -> Distribution:
        """What the shape itself makes the total, if the true one has this distribution."""
        totals, masses = total.atoms(64)
        weights = scaled(self._log_joint(np.log1p(totals - self.low)), 1)[0]
        return tabulate(np.rint(self.low + np.expm1(self._places)), masses / weights.sum(axis=1) @ weights)

    @cached_property
    def _places(self) -> Array:
        """Several between each pair of knots, which are close together wherever the likelihood is narrow."""
        knots = np.append(self.shaped.knots, self.shaped.knots[-1] + _MARGIN)
        steps = np.append(0, np.maximum(np.ceil(np.diff(knots) / _STEP), 4).cumsum())
        return np.asarray(np.interp(np.arange(steps[-1] + 1), steps, knots))

    def _log_joint(self, true_places: Array) -> Array:
        """By true place and the shape's own: the density of the first times the mass of the second."""
        places = self._places
        logs = self.shaped.log_likelihood(self.low + np.expm1(places)) + self._log_prior(places)
        doubts = np.hypot(DOUBT * np.maximum(1 - self._vouched * np.exp(-places), 0), _LEAST_DOUBT)
        logs += np.log(np.gradient(places) / doubts / math.sqrt(2 * math.pi))
        return np.asarray(logs - ((true_places[:, None] - places) / doubts) ** 2 / 2)

    def _log_prior(self, places: Array) -> Array:
        """The default prior, as a density of the place."""
        return np.asarray(places - np.log1p(self.low + np.expm1(places)))

    @cached_property
    def _spline(self) -> Spline:
        first, last = math.log(2), self.shaped.knots[-1]
        places = np.linspace(first, last, math.ceil((last - first) / (2 * _LEAST_DOUBT)))
        heights = log_sum(self._log_joint(places), 1) - self._log_prior(places)
        return Spline(np.append(0, places), np.append(self.shaped.log_likelihood(np.array([self.low])), heights))
