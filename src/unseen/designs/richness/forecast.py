"""What more sampling would find, from draws of the total and of the unevenness."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from unseen.designs.richness.unevenness import Unevenness
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import in_blocks

_STEP = 0.01  # of the effort so far, for derivatives with respect to effort
_MULTIPLES = np.geomspace(1, 10_000, 33)  # of the effort so far, among which a wanted coverage is sought
MOST_MULTIPLE = float(_MULTIPLES[-1])


class ShapeDraws(NamedTuple):
    shape: Unevenness
    points: Array

    def log_missed(self, multiple: float) -> Array:
        """The log chance that a kind not seen so far is still unseen at this multiple of the effort."""
        effort = self.shape.effort
        later = replace(effort, size=multiple * effort.size)
        return np.asarray(self.shape.log_never(self.points, later) - self.shape.log_never(self.points, effort))[:, 0]

    def seen_rate(self) -> Array:
        """The sightings that the kinds already seen would give, in as much effort again."""
        shape, more = self.shape, self.shape.effort.one_more()

        def summed(points: Array) -> Array:
            logs = shape.log_chances(shape.counts + 1, points, more) - shape.log_chances(
                shape.counts, points, shape.effort
            )
            return np.asarray(np.exp(logs) @ (shape.frequencies * (shape.counts + 1)) * shape.effort.size / more.size)

        return in_blocks(summed, self.points, cost=shape.cost * len(shape.counts))


class Forecast:
    """Every result has one value for each draw. Effort is a multiple of that so far, which it includes."""

    def __init__(self, parts: Sequence[ShapeDraws]) -> None:
        self._parts = parts
        self._unseen = np.round(np.expm1(np.concatenate([part.points[:, 0] for part in parts])))

    def _log_missed(self, multiple: float) -> Array:
        return np.concatenate([part.log_missed(multiple) for part in self._parts])

    def new_kinds(self, multiple: float) -> Array:
        unseen = np.minimum(self._unseen, 2.0**62).astype(np.int64)
        return np.random.default_rng(0).binomial(unseen, -np.expm1(np.minimum(self._log_missed(multiple), 0)))

    def chance_of_new(self, multiple: float = 1) -> Array:
        """The share of the next sightings that are of kinds not seen by then: one minus the sample's coverage."""
        return np.asarray(self._unseen_rate(multiple) / self._whole_rate)

    def _unseen_rate(self, multiple: float) -> Array:
        before, after = (self._log_missed(multiple * (1 + side * _STEP)) for side in (-1, 1))
        mean = (before - after) / (2 * _STEP * multiple)
        return np.asarray(self._unseen * np.exp((before + after) / 2) * mean * self._luck)

    @cached_property
    def _luck(self) -> Array:
        """A draw of the unseen kinds' summed rate, relative to its expectation: a gamma with the right variance."""
        before, after = (self._log_missed(1 + side * _STEP) for side in (-1, 1))
        mean, variance = (before - after) / (2 * _STEP), np.maximum(before + after, 1e-100) / _STEP**2
        shape = np.clip(self._unseen * mean**2 / variance, 1e-3, 1e12)
        return np.asarray(np.random.default_rng(0).gamma(shape) / shape)

    @cached_property
    def _whole_rate(self) -> Array:
        return np.asarray(self._unseen_rate(1) + np.concatenate([part.seen_rate() for part in self._parts]))

    def effort_for(self, coverage: float) -> Array:
        """Infinite where it is beyond `MOST_MULTIPLE`."""
        logs = np.log([np.maximum(self.chance_of_new(multiple), 1e-300) for multiple in _MULTIPLES])
        wanted = np.log1p(-coverage)
        found = [np.interp(-wanted, -column, np.log(_MULTIPLES), right=np.inf) for column in logs.T]
        return np.asarray(np.exp(found))


def summarised(draws: Array, level: float) -> dict[str, float]:
    """The median and the ends of the interval. Each is one of the draws, so whole numbers stay whole."""
    ends = np.quantile(draws, [0.5, (1 - level) / 2, (1 + level) / 2], method="inverted_cdf")
    return dict(zip(("median", "low", "high"), ends.tolist(), strict=True))
