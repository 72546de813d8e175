"""Hamiltonian moves, for a posterior that bends in so many directions that no proposal resembles it.

Poor weighted draws are resampled, and each starts a chain of its own. All the chains move at once, until they have
forgotten where they were, and their last places are then independent draws. Bridge sampling gives the evidence.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from unseen.numerics.arrays import Array
from unseen.sampling.density import Density
from unseen.sampling.draws import Draws
from unseen.sampling.importance import SamplingError
from unseen.sampling.proposals import Proposal, StudentT, refit
from unseen.sampling.weights import normalise, resample

_ROUNDS = (3, 3, 6, 6, 12, 24, 48, 96)  # of moves; between rounds the chains' shape is measured again
_WARMING_ROUNDS = 2
_PATH, _LEAPS = 2, (8, 64)  # a move crosses the width of the posterior, in a number of steps between these
_FIRST_STEP, _ACCEPTED = 0.3, 0.7  # the share of moves taken at which such chains mix fastest
_STEP_RANGE = (-1.2, 0.4)  # in logarithms; chains in a narrow part of the posterior move only by short steps
_MOST_MEMORY = 0.3  # a correlation over one round; chance alone gives up to 0.25 among 200 chains
_BRIDGE_DRAWS, _BRIDGE_STEPS = 4000, 50


@dataclass
class _Chains:
    density: Density
    points: Array
    heights: Array
    gradients: Array
    step: float = _FIRST_STEP

    @np.errstate(all="ignore")  # a path that flies off has no weight, and is refused
    def move(self, root: Array, rng: np.random.Generator) -> Array:
        """One move each, in units of a covariance with this Cholesky factor. Gives the new places."""
        points, gradients, speeds = self.points, self.gradients, rng.standard_normal(self.points.shape)
        before = self.heights - np.vecdot(speeds, speeds) / 2
        steps = self.step * np.exp(rng.uniform(*_STEP_RANGE, (len(points), 1)))
        for _ in range(int(np.clip(_PATH / self.step, *_LEAPS))):
            speeds += steps / 2 * (gradients @ root)
            points = points + steps * (speeds @ root.T)
            heights, gradients = self.density.with_gradient(points)
            speeds += steps / 2 * (gradients @ root)
        taken = heights - np.vecdot(speeds, speeds) / 2 - before > -rng.exponential(size=len(points))
        self.points[taken], self.heights[taken], self.gradients[taken] = points[taken], heights[taken], gradients[taken]
        self.step *= np.exp(taken.mean() - _ACCEPTED)
        return self.points.copy()


def moved(density: Density, rough: Draws, size: int, rng: np.random.Generator) -> Draws:
    """`size` draws of equal weight, starting from `rough` ones that need not be reliable."""
    # Capping the weights keeps a few heavy draws from starting every chain.
    capped = np.minimum(rough.log_weights, np.quantile(rough.log_weights, 0.9, method="higher"))
    starts = rough.points[resample(normalise(capped), size, rng)]
    shape = StudentT(starts.mean(axis=0), np.diag(starts.var(axis=0)), freedom=4)
    shape, mixture = refit(shape, Draws(rough.points, rough.latent, capped, rough.method))
    chains = _Chains(density, starts, *density.with_gradient(starts))
    for done, moves in enumerate(_ROUNDS):
        before = chains.points.copy()
        visited = np.vstack([chains.move(shape.root, rng) for _ in range(moves)])
        if done >= _WARMING_ROUNDS and (memory := _correlation(before, chains.points)) < _MOST_MEMORY:
            log_weights = np.full(size, _log_evidence(chains, mixture, rng))
            return Draws(chains.points, density.with_latent(chains.points, rng)[1], log_weights, "Hamiltonian moves")
        shape, mixture = refit(shape, Draws(visited, visited[:, :0], np.zeros(len(visited)), ""))
    raise SamplingError(f"after {sum(_ROUNDS)} Hamiltonian moves, the draws still had a correlation of {memory:.2f}")


def _correlation(before: Array, after: Array) -> float:
    """The largest, over the coordinates."""
    first, second = ((each - each.mean(axis=0)) / each.std(axis=0) for each in (before, after))
    return float((first * second).mean(axis=0).max())


def _log_evidence(chains: _Chains, proposal: Proposal, rng: np.random.Generator) -> float:
    """By Meng and Wong's iteration, which needs the proposal only to overlap the posterior, and not to cover it."""
    fresh = proposal.draw(_BRIDGE_DRAWS, rng)
    proposed = chains.density.log_density(fresh) - proposal.log_density(fresh)
    reached = chains.heights - proposal.log_density(chains.points)
    log_evidence, log_odds = float(np.median(reached)), np.log(len(reached) / len(proposed))
    for _ in range(_BRIDGE_STEPS):
        balance = log_evidence - log_odds
        log_evidence += np.log(expit(proposed - balance).sum() / expit(balance - reached).sum())
    return log_evidence
