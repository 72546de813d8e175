"""Integrating out a normal random effect, for many levels and draws at once.

The rule is a trapezoid over a few standard deviations of each level's own posterior. Where all its nodes are moved by
one random part of a step, it has no bias, and a node picked by its weight is a draw from that posterior.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from unseen.numerics.arrays import Array
from unseen.numerics.logspace import scaled
from unseen.sampling.weights import pick

# Nodes × levels × some draws of the effects, and which draws those are, to the log likelihood of each level's data.
LevelLikelihood = Callable[[Array, Array], Array]

_SPAN = 3.3  # the nodes cover this times √nodes standard deviations: more of them are both wider and closer
# Nodes serve if the posterior that they find is within this many of their sds, and this factor of that sd.
_DRIFT, _STRETCH = 1.3, 1.7
_MOST_ROUNDS = 12  # each narrows the nodes up to threefold, which reaches the sharpest level of any survey


class Nodes(NamedTuple):
    effects: Array
    """Nodes × levels × draws."""
    weights: Array
    """The same shape, summing to one over the nodes."""
    log_integral: Array
    """Levels × draws."""

    def moments(self) -> tuple[Array, Array]:
        """The mean and sd of each level's effect."""
        mean = np.einsum("n...,n...->...", self.weights, self.effects)
        return mean, np.sqrt(np.einsum("n...,n...->...", self.weights, np.square(self.effects - mean)))

    def draw(self, rng: np.random.Generator) -> Array:
        return np.asarray(np.take_along_axis(self.effects, pick(self.weights, rng)[None], axis=0)[0])


def integrate(
    likelihood: LevelLikelihood, spread: Array, centre: Array, width: Array, count: int, rng: np.random.Generator | None
) -> Nodes:
    """Start with `count` nodes at these guesses, levels × draws, and move them where the guesses were poor."""
    step, draws = _SPAN / np.sqrt(count), np.arange(len(spread))
    steps = step * (np.arange(count) - (count - 1) / 2)[:, None, None]
    for attempt in range(_MOST_ROUNDS):
        effects = centre + width * (steps + step * rng.uniform(-0.5, 0.5, centre.shape) if rng else steps)
        logs = likelihood(effects, draws) - np.square(effects / spread[draws]) / 2
        weights, top = scaled(np.fmax(logs, -np.inf), 0)
        sums = weights.sum(axis=0)
        found = Nodes(effects, weights / sums, top + np.log(sums * width * (step / np.sqrt(2 * np.pi) / spread[draws])))
        if attempt == 0:
            nodes = found
        else:
            for whole, part in zip(nodes, found, strict=True):
                whole[..., draws] = part
        mean, sd = found.moments()
        drift = np.abs(mean - centre) / width
        poor = ((drift > _DRIFT) | (sd > _STRETCH * width) | (sd * _STRETCH < width)).any(axis=0)
        if not poor.any():
            break
        # Mass on an end node looks narrow only because it runs on past the end.
        width = np.where(drift > steps[-2], 1.5 * width, np.maximum(sd, width / 3))[:, poor]
        centre, draws = mean[:, poor], draws[poor]
    return nodes
