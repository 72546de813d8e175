"""Distributions that are easy to draw from, shaped to resemble a posterior."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import lgamma
from typing import Protocol

import numpy as np
from scipy.special import ndtri

from unseen.numerics.arrays import Array
from unseen.numerics.logspace import log_sum
from unseen.sampling.draws import Draws
from unseen.sampling.weights import effective_size, normalise

_WIDE_REACH = 4  # in widths of the peak: far enough to land where a normal curve would have no draws
_SHOULDER, _SHOULDER_WIDTH = 0.6, 0.5  # a unit normal prior cut off from above has about this offset and spread
_MOST_PARTS = 4  # enough to follow one bend; more would be fitted to noise


class Proposal(Protocol):
    def draw(self, size: int, rng: np.random.Generator) -> Array: ...

    def log_density(self, points: Array) -> Array: ...


@dataclass(frozen=True)
class StudentT:
    """A multivariate Student-t distribution."""

    centre: Array
    spread: Array
    freedom: float

    @cached_property
    def root(self) -> Array:
        return np.linalg.cholesky(self.spread)

    @cached_property
    def _whitener(self) -> Array:
        return np.linalg.inv(self.root)

    def draw(self, size: int, rng: np.random.Generator) -> Array:
        # A Latin hypercube fills each axis evenly, which takes most of the noise out of means and medians.
        strata = rng.permuted(np.tile(np.arange(size), (self.centre.size, 1)), axis=1).T
        normal = ndtri((strata + rng.uniform(1e-9, 1 - 1e-9, strata.shape)) / size)
        stretch = np.sqrt(self.freedom / rng.chisquare(self.freedom, (size, 1)))
        points: Array = self.centre + (stretch * normal) @ self.root.T
        return points

    def log_density(self, points: Array) -> Array:
        white = (points - self.centre) @ self._whitener.T
        power = (self.freedom + self.centre.size) / 2
        peak = (
            lgamma(power)
            - lgamma(self.freedom / 2)
            - np.log(np.sqrt(np.pi * self.freedom) * self.root.diagonal()).sum()
        )
        heights: Array = peak - power * np.log1p(np.vecdot(white, white) / self.freedom)
        return heights

    def stretched(self, axis: int) -> "StudentT":
        """Reaching much further along one axis, with the other coordinates following it."""
        direction = self.spread[axis] / np.sqrt(self.spread[axis, axis])
        return StudentT(self.centre, self.spread + _WIDE_REACH**2 * np.outer(direction, direction), self.freedom)

    def shoulder(self, axis: int) -> "StudentT":
        """Lower along one axis, where that coordinate has ceased to matter and only its prior holds it back."""
        direction = self.spread[axis] / np.sqrt(self.spread[axis, axis])
        centre, spread = self.centre - _SHOULDER * direction, self.spread - np.outer(direction, direction)
        centre[axis], spread[axis, axis] = self.centre[axis] - _SHOULDER, _SHOULDER_WIDTH**2
        return StudentT(centre, spread, self.freedom)


@dataclass(frozen=True)
class MixtureProposal:
    """Several distributions, which together can follow a curved or lopsided posterior."""

    parts: tuple[Proposal, ...]
    shares: Array

    def with_wide_parts(self, axes: Sequence[int], share: float) -> "MixtureProposal":
        """Send a share of the draws far along the given axes, so that a long low ridge shows in the weights."""
        bells = [part for part in self.parts if isinstance(part, StudentT)]
        return self.beside([bell.stretched(axis) for bell in bells for axis in axes], share)

    def beside(self, others: Sequence[Proposal], share: float) -> "MixtureProposal":
        """Give a share of the draws to other proposals, in equal parts."""
        shares = np.append((1 - share) * self.shares, [share / len(others)] * len(others))
        return MixtureProposal((*self.parts, *others), shares)

    def draw(self, size: int, rng: np.random.Generator) -> Array:
        sizes = np.diff(np.floor(size * np.append(0, np.cumsum(self.shares)) + rng.random())).astype(int)
        return np.vstack([part.draw(count, rng) for part, count in zip(self.parts, sizes, strict=True) if count])

    def log_parts(self, points: Array) -> Array:
        terms: Array = np.log(self.shares)[:, None] + np.array([part.log_density(points) for part in self.parts])
        return terms

    def log_density(self, points: Array) -> Array:
        return np.asarray(log_sum(self.log_parts(points), axis=0))


def refit(previous: StudentT, draws: Draws) -> tuple[StudentT, MixtureProposal]:
    """One distribution and a mixture, both fitted to weighted draws."""
    points, dimension = draws.points, previous.centre.size
    weights = _tempered(draws.log_weights, min(10 * dimension, len(draws) / 10))
    worth = effective_size(weights)
    overall = _matching(points, worth * weights, previous.spread)
    count = int(np.clip(worth // (4 * dimension * (dimension + 3)), 1, _MOST_PARTS))

    # Start from slices across the direction in which the draws are most lopsided, then reassign them (EM).
    white = np.linalg.solve(overall.root, (points - overall.centre).T).T
    position = white @ ((weights * np.vecdot(white, white)) @ white)
    order = np.argsort(position)
    slices = np.minimum(np.cumsum(weights[order]) * count, count - 1).astype(int)[np.argsort(order)]
    membership = np.eye(count)[:, slices]
    for _ in range(2 * count - 1):
        masses = worth * weights * membership + 1e-12
        parts = tuple(_matching(points, mass, overall.spread / count) for mass in masses)
        mixture = MixtureProposal(parts, masses.sum(axis=1) / masses.sum())
        membership = normalise(mixture.log_parts(points).T).T
    return overall, mixture


def _matching(points: Array, masses: Array, guess: Array) -> StudentT:
    """The distribution with these points' moments. The guess steadies the spread when few points have mass."""
    centre = masses @ points / masses.sum()
    offsets = points - centre
    trust = centre.size**2 / 8 + 1
    spread = ((offsets.T * masses) @ offsets + trust * guess) / (masses.sum() + trust)
    return StudentT(centre, spread, freedom=4 + centre.size)


def _tempered(log_weights: Array, least: float) -> Array:
    """Flatten the weights until they are worth `least` draws, so that a poor proposal still learns a direction."""
    for power in 0.7 ** np.arange(60):
        weights = normalise(power * log_weights)
        if effective_size(weights) >= least:
            break
    return weights
