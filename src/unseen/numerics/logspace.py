"""Sums of numbers that are held as logarithms."""

from collections.abc import Callable
from typing import Any

import numpy as np

from unseen.numerics.arrays import Array

_NEARLY_UNDERFLOW = 1e-280  # a smaller sum may have lost terms


def log(values: Any) -> Array:
    """The natural logarithm, with log 0 = −inf and no warning."""
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(values))


def log1p(values: Array) -> Array:
    """`np.log1p` has no quick version, so this corrects the rounding of 1 + x by hand."""
    sums = values + 1
    lost: Array = 1 - sums  # all in place from here, since fresh arrays cost more than the arithmetic
    lost += values
    lost /= sums
    lost += np.log(sums, out=sums)
    return lost


def chance_of_any(hazards: Array) -> Array:
    """1 − exp(−hazard), which keeps its digits near 0 as `np.expm1` does, in a fraction of the time."""
    tangents = np.tanh(hazards / 2)
    halves = tangents + 1
    halves /= 2
    return np.asarray(np.divide(tangents, halves, out=tangents))


def softplus(x: Array) -> Array:
    """log(1 + exp(x)), several times faster than `np.logaddexp(0, x)`."""
    return np.asarray(np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))))


def scaled(logs: Array, axis: int | None = None) -> tuple[Array, Array]:
    """exp(logs) divided by its largest value along the axis, and the log of that divisor."""
    top = np.max(logs, axis=axis, keepdims=True, initial=-np.inf)
    top = np.where(np.isfinite(top), top, 0.0)
    return np.exp(logs - top), np.squeeze(top, axis)


def log_sum(logs: Any, axis: int | None = None) -> Any:
    """log Σ exp(logs). SciPy's `logsumexp` costs more per call than a whole small posterior."""
    weights, top = scaled(np.asarray(logs, dtype=float), axis)
    return log(weights.sum(axis=axis)) + top


def log_sum_by(groups: Array, logs: Array, count: int) -> Array:
    """log Σ exp(logs) within each of `count` groups."""
    top = np.full(count, -np.inf)
    np.maximum.at(top, groups, logs)
    top[np.isneginf(top)] = 0.0
    return np.asarray(log(np.bincount(groups, np.exp(logs - top[groups]), minlength=count)) + top)


def log_dot(left: Array, right: Array) -> Array:
    """log Σ exp(left + right) over the first axis. The other axes broadcast, at one `exp` per input value."""
    if left.shape == right.shape:
        return np.asarray(log_sum(left + right, 0))
    (left_weights, left_top), (right_weights, right_top) = scaled(left, 0), scaled(right, 0)
    sums = np.einsum("i...,i...", left_weights, right_weights)
    result = np.asarray(log(sums) + left_top + right_top)
    lost = np.unravel_index(np.flatnonzero(sums < _NEARLY_UNDERFLOW), sums.shape)
    left, right = np.broadcast_arrays(left, right)
    result[lost] = in_blocks(lambda *at: log_sum(left[:, *at] + right[:, *at], 0), *lost, cost=len(left))
    return result


def leading(values: Array, like: Array) -> Array:
    """A vector along a new first axis, to broadcast against `like`."""
    return values.reshape(-1, *[1] * like.ndim)


def in_blocks(function: Callable[..., Array], *arrays: Array, cost: int = 1) -> Array:
    """Apply a row-by-row function a block at a time, so that `cost` temporaries per row stay in the cache."""
    size = max(1, 2**15 // max(cost, 1))
    if len(arrays[0]) <= size:
        return function(*arrays)
    starts = range(0, len(arrays[0]), size)
    return np.concatenate([function(*(array[start : start + size] for array in arrays)) for start in starts])


def by_table(function: Callable[[Array], Array], values: Array) -> Array:
    """Apply a function of whole numbers once per value, where a grid repeats each of them many times."""
    if values.ndim > 1 and values.size:
        low, high = values.min(), values.max()
        if 2 * (high - low) < values.size and high < 2**53:
            return np.asarray(function(np.arange(low, high + 1))[(values - low).astype(np.intp)])
    return function(values.ravel()).reshape(values.shape)
