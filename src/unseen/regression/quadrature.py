"""Integrating out a normal random effect, for many levels and draws at once.

The rule is a trapezoid over a few standard deviations of each level's own posterior. Where all its nodes are moved by
one random part of a step, it has no bias, and a node picked by its weight is a draw from that posterior.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from unseen.numerics.arrays import Array
from unseen.numerics.logspace import scaled
from unseen.regression.parameters import Values
from unseen.regression.protocol import Batch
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
    """Start with `count` nodes at these guesses, levels × draws, and move them where the guesses were poor.

    The work is done in the precision of the guesses.
    """
    step, draws, spread = _SPAN / count**0.5, np.arange(len(spread)), spread.astype(centre.dtype)
    steps = step * (np.arange(count, dtype=centre.dtype) - (count - 1) / 2)[:, None, None]
    for attempt in range(_MOST_ROUNDS):
        middle = centre + width * step * (rng.random(centre.shape, centre.dtype) - 0.5) if rng else centre
        effects = width * steps + middle
        logs = np.square(effects) * (-0.5 / np.square(spread[draws]))
        logs += likelihood(effects, draws)
        weights, top = scaled(np.fmax(logs, -np.inf, out=logs), 0)
        weights /= (sums := weights.sum(axis=0))
        found = Nodes(effects, weights, top + np.log(sums * width * (step / (2 * np.pi) ** 0.5 / spread[draws])))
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


def log_likelihood_at_nodes(batch: Batch, values: Values, name: str, shifts: Array) -> Array:
    """As `Batch.log_likelihood_shifted`. While draws are few, one call for all the nodes costs less than one each."""
    if shifts.size > batch.block:
        return batch.log_likelihood_shifted(values, name, shifts)
    nodes, units, draws = shifts.shape
    return batch.log_likelihood(side_by_side(values, name, shifts)).reshape(units, nodes, draws).transpose(1, 0, 2)


def side_by_side(values: Values, name: str, shifts: Array) -> Values:
    """A copy of the draws for each node, with its shifts added to one predictor."""
    nodes, units, draws = shifts.shape
    return values.of_draws(np.tile(np.arange(draws), nodes)).shifted(name, shifts.swapaxes(0, 1).reshape(units, -1))
