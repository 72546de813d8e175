"""Distributions that are easy to draw from, shaped to resemble a posterior."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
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
    """A multivariate Student-t distribution.

    A `wide_share` of its draws reach much further along one of the `wide_axes`, with the other coordinates following,
    so that a long low ridge shows in the weights.
    """

    centre: Array
    spread: Array
    freedom: float
    wide_axes: Sequence[int] = ()
    wide_share: float = 0

    @cached_property
    def root(self) -> Array:
        return np.linalg.cholesky(self.spread)

    @cached_property
    def _whitener(self) -> Array:
        return np.linalg.inv(self.root)

    def draw(self, size: int, rng: np.random.Generator) -> Array:
        # A Latin hypercube fills each axis evenly, which takes most of the noise out of means and medians.
        strata = np.array([rng.permutation(size) for _ in self.centre])
        offsets = self.root @ ndtri((strata + rng.uniform(1e-9, 1 - 1e-9, strata.shape)) / size)
        if self.wide_axes:
            ends = _ends(np.full(len(self.wide_axes), self.wide_share / len(self.wide_axes)), size, rng)
            for axis, (start, stop) in zip(self.wide_axes, pairwise(ends), strict=True):
                offsets[:, start:stop] += np.outer(self._along(axis), rng.normal(0, _WIDE_REACH, stop - start))
        offsets *= np.sqrt(self.freedom / rng.chisquare(self.freedom, size))
        return np.asarray((offsets + self.centre[:, None]).T)

    def log_density(self, points: Array) -> Array:
        offsets, power = points.T - self.centre[:, None], (self.freedom + self.centre.size) / 2
        distances = np.square(self._whitener @ offsets).sum(axis=0) + self.freedom
        heights = -power * np.log(distances / self.freedom)
        if axes := list(self.wide_axes):
            widening = 1 + _WIDE_REACH**2
            nearer = np.square(offsets[axes]) * ((1 - 1 / widening) / self.spread.diagonal()[axes, None])
            wide = -power * np.log(1 - nearer / distances) + np.log(self.wide_share / len(axes) / widening**0.5)
            heights += log_sum([np.full(len(points), np.log1p(-self.wide_share)), *wide], axis=0)
        volume = np.log(np.sqrt(np.pi * self.freedom) * self.root.diagonal()).sum()
        return np.asarray(heights + (lgamma(power) - lgamma(self.freedom / 2) - volume))

    def _along(self, axis: int) -> Array:
        """One standard deviation of this coordinate, and how the others follow it."""
        return np.asarray(self.spread[axis] / np.sqrt(self.spread[axis, axis]))

    def shoulder(self, axis: int) -> "StudentT":
        """Lower along one axis, where that coordinate has ceased to matter and only its prior holds it back."""
        direction = self._along(axis)
        centre, spread = self.centre - _SHOULDER * direction, self.spread - np.outer(direction, direction)
        centre[axis], spread[axis, axis] = self.centre[axis] - _SHOULDER, _SHOULDER_WIDTH**2
        return StudentT(centre, spread, self.freedom)


@dataclass(frozen=True)
class MixtureProposal:
    """Several distributions, which together can follow a curved or lopsided posterior."""

    parts: tuple[Proposal, ...]
    shares: Array

    def with_wide_parts(self, axes: Sequence[int], share: float) -> "MixtureProposal":
        """Send a share of each Student-t's draws far along the given axes."""
        parts = (replace(p, wide_axes=axes, wide_share=share) if isinstance(p, StudentT) else p for p in self.parts)
        return MixtureProposal(tuple(parts), self.shares)

    def beside(self, other: Proposal, share: float) -> "MixtureProposal":
        """Give a share of the draws to another proposal."""
        return MixtureProposal((*self.parts, other), np.append((1 - share) * self.shares, share))

    def draw(self, size: int, rng: np.random.Generator) -> Array:
        sizes = np.diff(_ends(self.shares, size, rng))
        return np.hstack([part.draw(count, rng).T for part, count in zip(self.parts, sizes, strict=True) if count]).T

    def log_parts(self, points: Array) -> Array:
        terms: Array = np.log(self.shares)[:, None] + np.array([part.log_density(points) for part in self.parts])
        return terms

    def log_density(self, points: Array) -> Array:
        return np.asarray(log_sum(self.log_parts(points), axis=0))


def _ends(shares: Array, size: int, rng: np.random.Generator) -> Array:
    """Of runs of draws, each as near as may be to its share of them."""
    return np.asarray(size * np.append(0, np.cumsum(shares)) + rng.random()).astype(int)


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
