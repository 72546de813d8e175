"""How far importance weights can be trusted. Draws run along the last axis.

The Pareto diagnostic and smoothing follow the method that ArviZ implements, and the tests hold them to it.
They are written out here because importing that library takes longer than a whole fit.
"""

import numpy as np

from unseen.numerics.arrays import Array


def pareto_threshold(draws: int) -> float:
    """The heaviest tail, as a Pareto k, at which this many draws give a reliable estimate."""
    return float(min(1 - 1 / np.log10(draws), 0.7))


def normalise(log_weights: Array) -> Array:
    """Weights that sum to one."""
    weights = np.exp(log_weights - log_weights.max(axis=-1, keepdims=True))
    shares: Array = weights / weights.sum(axis=-1, keepdims=True)
    return shares


def effective_size(weights: Array) -> float:
    """How many independent draws these normalised weights are worth.

    >>> effective_size(np.array([0.5, 0.5, 0.0]))
    2.0
    """
    return 1 / float(weights @ weights)


def resample(weights: Array, size: int, rng: np.random.Generator) -> Array:
    """Indices of `size` equally weighted draws, picked at even steps so that little noise is added."""
    edges = np.cumsum(weights)
    return np.searchsorted(edges / edges[-1], (np.arange(size) + rng.random()) / size, side="right")


def pick(weights: Array, rng: np.random.Generator) -> Array:
    """One row for each column, with chances in proportion to the weights."""
    left = weights.sum(axis=0) * rng.random(weights.shape[1:], weights.dtype)
    return rows_passed(left, weights[:-1]).astype(np.intp)


def rows_passed(left: Array, weights: Array) -> Array:
    """Take each row of weights in turn from what is `left`, in place, and count the rows that leave something."""
    passed = np.zeros(left.shape, np.min_scalar_type(len(weights)))
    for row in weights:  # quicker than a cumulative sum along the first axis
        left -= row
        passed += (left > 0).view(np.uint8)
    return passed


def pareto_smooth(log_weights: Array) -> tuple[Array, Array]:
    """Normalised weights whose largest values follow a fitted Pareto tail, and that tail's shape k."""
    weights = normalise(log_weights)
    size = weights.shape[-1]
    length = int(min(size / 5, 3 * np.sqrt(size)))
    order = np.argsort(weights, axis=-1)[..., -length - 1 :]
    largest = np.take_along_axis(weights, order, axis=-1)
    cutoff = largest[..., :1]
    with np.errstate(all="ignore"):
        shape, scale = _fit_pareto(largest[..., 1:] - cutoff)
        quantiles = cutoff + scale * np.expm1(-shape * np.log1p(-(np.arange(length) + 0.5) / length)) / shape
    smoothed = np.where(np.isfinite(quantiles), np.minimum(quantiles, largest[..., -1:]), largest[..., 1:])
    np.put_along_axis(weights, order[..., 1:], smoothed, axis=-1)
    # The fit fails on ties: either all weights are equal, or all but a few are zero.
    unfitted = np.where(largest[..., -1:] < 2 * cutoff, 0, np.inf)
    return weights / weights.sum(axis=-1, keepdims=True), np.where(np.isfinite(shape), shape, unfitted)[..., 0]


def _fit_pareto(excess: Array) -> tuple[Array, Array]:
    """Shape and scale of a generalised Pareto distribution, averaged over a grid of their ratio."""
    length = excess.shape[-1]
    points = 30 + int(np.sqrt(length))
    quartile = excess[..., [int(length / 4 + 0.5) - 1]]
    ratios = 1 / excess[..., -1:] + (1 - np.sqrt(points / (np.arange(points) + 0.5))) / (3 * quartile)
    shapes = np.log1p(-ratios[..., None] * excess[..., None, :]).mean(axis=-1)
    support = normalise(length * (np.log(-ratios / shapes) - shapes - 1))
    ratio = (ratios * support).sum(axis=-1, keepdims=True)
    shape = np.log1p(-ratio * excess).mean(axis=-1, keepdims=True)
    return (length * shape + 5) / (length + 10), -shape / ratio
