"""One family's posterior density, in the coordinates that the sampler sees.

A point holds the inner abundance coefficients, the inner detection coefficients, and the family's score if it has
one. Data fix abundance × detection far better than either, so the first coordinate is the log of that product,
which straightens the ridge between them and leaves volumes unchanged.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from unseen.numerics.arrays import Array
from unseen.sites.families import Family
from unseen.sites.likelihood import Parameters, blocks
from unseen.sites.priors import CoefficientPrior
from unseen.sites.records import Records

_SCORE_STEP = 1e-3


@dataclass(frozen=True, eq=False)
class Model:
    records: Records
    family: Family
    prior: CoefficientPrior
    prior_power: float = 1
    """Near 0, the mode is the maximum of the likelihood."""

    @property
    def size(self) -> int:
        return self._coefficients + bool(self.family.parameter)

    @property
    def ridges(self) -> list[int]:
        """Average detection and the family's score: thin data say little about either."""
        return [self.records.abundance.size, *range(self._coefficients, self.size)]

    def parameters(self, points: Array) -> Parameters:
        abundance, detection, scores = np.split(self._unbend(points).T, [self._detection, self._coefficients])
        ones = np.ones(len(points))
        return Parameters(np.vstack([abundance, ones]), np.vstack([detection, ones]), self.family, scores)

    @np.errstate(all="ignore")  # a point too extreme to evaluate has no weight
    def log_likelihood(self, points: Array) -> Array:
        return self._log_likelihood(self.parameters(points))

    @np.errstate(all="ignore")
    def log_prior(self, points: Array) -> Array:
        return self._prior_with_gradient(points)[0]

    def log_density(self, points: Array) -> Array:
        return _finite(self.log_likelihood(points) + self.log_prior(points))

    @np.errstate(all="ignore")
    def with_gradient(self, points: Array) -> tuple[Array, Array]:
        draws = self.parameters(points)
        heights, gradients = self._prior_with_gradient(points)
        for batch, run in blocks(self.records.batches, len(draws), "Climbing"):
            height, by_abundance, by_detection = batch.with_gradient(draws[run])
            heights[run] += height
            gradients[run, : self._coefficients] += np.vstack([by_abundance[:-1], by_detection[:-1]]).T
        if self.family.parameter:
            # One central difference serves every family and kind of sum, where each would need its own formula.
            twice = draws[np.tile(np.arange(len(draws)), 2)]
            nudged = replace(twice, scores=twice.scores + np.repeat([_SCORE_STEP, -_SCORE_STEP], len(draws)))
            ahead, behind = np.split(self._log_likelihood(nudged), 2)
            gradients[:, -1] += (ahead - behind) / (2 * _SCORE_STEP)
        gradients[:, self._detection] -= gradients[:, 0] * self._log_catch(points)[1]
        usable = np.isfinite(heights) & np.isfinite(gradients).all(axis=1)
        return np.where(usable, heights, -np.inf), np.where(usable[:, None], gradients, 0)

    @property
    def _detection(self) -> int:
        return self.records.abundance.size

    @property
    def _coefficients(self) -> int:
        return self.records.abundance.size + self.records.detection.size

    def _log_likelihood(self, draws: Parameters) -> Array:
        total = np.zeros(len(draws))
        for batch, run in blocks(self.records.batches, len(draws), "Weighing draws"):
            total[run] += batch.log_likelihood(draws[run]).sum(axis=0)
        return _finite(total)

    def _unbend(self, points: Array) -> Array:
        inner = points.copy()
        inner[:, 0] -= self._log_catch(points)[0]
        return inner

    @cached_property
    def _passes(self) -> float:
        return self.records.design.passes(self.records.counts)

    @np.errstate(all="ignore")
    def _log_catch(self, points: Array) -> tuple[Array, Array]:
        """The log of the average animal's chance of being recorded, over that at the origin, and its derivative."""
        logits = points[:, self._detection]
        if not (self.records.abundance.has_level and self.records.detection.has_level):
            return np.zeros(len(points)), np.zeros(len(points))
        hazard = self._passes * np.logaddexp(0, logits)
        return np.log(-np.expm1(-hazard) / (1 - 0.5**self._passes)), self._passes * expit(logits) / np.expm1(hazard)

    @cached_property
    def _scoring(self) -> tuple[Array, float]:
        """The matrix from inner coordinates and a 1 to standard normal scores, and the log density's constant."""
        matrix = np.eye(self.size, self.size + 1)
        for start, predictor in ((0, self.records.abundance), (self._detection, self.records.detection)):
            own = np.arange(start, start + predictor.size)
            matrix[np.ix_(own, [*own, -1])] = self.prior.adjusted_scores(predictor)
        return matrix, np.linalg.slogdet(matrix[:, :-1])[1] - self.size / 2 * np.log(2 * np.pi)

    def _prior_with_gradient(self, points: Array) -> tuple[Array, Array]:
        matrix, constant = self._scoring
        scores = self._unbend(points) @ matrix[:, :-1].T + matrix[:, -1]
        return self.prior_power * (constant - np.vecdot(scores, scores) / 2), -self.prior_power * scores @ matrix[
            :, :-1
        ]


def _finite(logs: Array) -> Array:
    return np.where(np.isfinite(logs), logs, -np.inf)
