"""One family's posterior density, in the coordinates that the sampler sees.

A point holds the inner abundance coefficients, the inner detection coefficients, and the family's score if it has
one. The abundance coefficients are shifted so as to straighten the `Ridge`.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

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

    @property
    def gradient_cost(self) -> int:
        """The score's difference takes two more passes over the sites."""
        return self.records.cost * (3 if self.family.parameter else 1)

    @np.errstate(all="ignore")
    def parameters(self, points: Array) -> Parameters:
        abundance = (points[:, self._abundance] - self.records.ridge.bend(points[:, self._detection])).T
        detection, scores = points[:, self._detection].T, points[:, self._coefficients :].T
        ones = np.ones(len(points))
        return Parameters(np.vstack([abundance, ones]), np.vstack([detection, ones]), self.family, scores)

    @np.errstate(all="ignore")  # a point too extreme to evaluate has no weight
    def log_likelihood(self, points: Array) -> Array:
        return self._log_likelihood(self.parameters(points))

    @np.errstate(all="ignore")
    def log_prior(self, draws: Parameters) -> Array:
        return self._prior_with_gradient(draws)[0]

    @np.errstate(all="ignore")
    def log_density(self, points: Array) -> Array:
        draws = self.parameters(points)
        return _finite(self._log_likelihood(draws) + self.log_prior(draws))

    @np.errstate(all="ignore")
    def with_latent(self, points: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """The latent values are the two parts of the total's `Abundance`."""
        draws = self.parameters(points)
        sums = np.zeros((3, len(draws)))
        for batch, run in blocks(self.records.batches, len(draws), "Weighing draws"):
            heights, abundance = batch.draw(draws[run], rng)
            sums[:, run] += [values.sum(axis=0) for values in (heights, *abundance)]
        return _finite(sums[0] + self.log_prior(draws)), sums[1:].T

    @np.errstate(all="ignore")
    def with_gradient(self, points: Array) -> tuple[Array, Array]:
        draws = self.parameters(points)
        heights, gradients = self._prior_with_gradient(draws)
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
        gradients[:, self._detection] -= self.records.ridge.pull(
            points[:, self._detection], gradients[:, self._abundance]
        )
        usable = np.isfinite(heights) & np.isfinite(gradients).all(axis=1)
        return np.where(usable, heights, -np.inf), np.where(usable[:, None], gradients, 0)

    @property
    def _abundance(self) -> slice:
        return slice(0, self.records.abundance.size)

    @property
    def _detection(self) -> slice:
        return slice(self.records.abundance.size, self._coefficients)

    @property
    def _coefficients(self) -> int:
        return self.records.abundance.size + self.records.detection.size

    def _log_likelihood(self, draws: Parameters) -> Array:
        total = np.zeros(len(draws))
        for batch, run in blocks(self.records.batches, len(draws), "Climbing"):
            total[run] += batch.log_likelihood(draws[run]).sum(axis=0)
        return _finite(total)

    @cached_property
    def _scoring(self) -> tuple[Array, float]:
        """The matrix from inner coordinates and a 1 to standard normal scores, and the log density's constant."""
        matrix = np.eye(self.size, self.size + 1)
        for part, predictor in ((self._abundance, self.records.abundance), (self._detection, self.records.detection)):
            own = np.arange(part.start, part.stop)
            matrix[np.ix_(own, np.append(own, -1))] = self.prior.adjusted_scores(predictor)
        return matrix, np.linalg.slogdet(matrix[:, :-1])[1] - self.size / 2 * np.log(2 * np.pi)

    def _prior_with_gradient(self, draws: Parameters) -> tuple[Array, Array]:
        matrix, constant = self._scoring
        inner = np.vstack([draws.abundance[:-1], draws.detection[:-1], draws.scores])
        scores = inner.T @ matrix[:, :-1].T + matrix[:, -1]
        heights, gradients = constant - np.vecdot(scores, scores) / 2, -scores @ matrix[:, :-1]
        return self.prior_power * heights, self.prior_power * gradients


def _finite(logs: Array) -> Array:
    return np.where(np.isfinite(logs), logs, -np.inf)
