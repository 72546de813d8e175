"""Many sums at once, each over a huge range of whole numbers, of summands that are usually one smooth peak.

Coarse grids close in on the peak. There every k-th value, times k, gives the sum to many digits, as the trapezoid rule
does for a bell curve. A sum that fails the check on this goes to the slower panels of `summation`, which take
any shape.
"""

import numpy as np

from unseen.numerics.arrays import Array
from unseen.numerics.logspace import log_sum
from unseen.numerics.summation import LogWeight, resolve

_DEPTH = 30  # a window reaches this far below the peak on the log scale, and so leaves out about 1e-13
_POINTS = (64, 256)  # the first suits a bell curve, and the second a skewed one
_AGREEMENT = 1e-7  # between all the points and half of them; the error of all of them is then far smaller
_LOG_END_WEIGHT = 7  # weight at a window's end is an error in itself, so it counts a thousandfold
_RELATIVE_NOISE = 1e-11  # a huge logarithm has lost digits


def peak_windows(log_weight: LogWeight, low: Array, high: Array, scouts: int = 32) -> tuple[Array, Array]:
    """Per row, the part of low..high that holds the weight. Where none is found, the end is below the start."""
    low, high = low.astype(float), high.astype(float)
    rows = np.flatnonzero(high - low > scouts)
    while len(rows):
        widths = (high - low)[rows]
        values = low[rows, None] + np.round(widths[:, None] * np.linspace(0, 1, scouts + 1))
        logs = _on_grid(log_weight, values, rows)
        top = logs.max(axis=1)
        kept = _ceilings(logs) >= top[:, None] - _DEPTH
        first, last = kept.argmax(axis=1) - 1, scouts + 1 - kept[:, ::-1].argmax(axis=1)
        low[rows], high[rows] = (values[np.arange(len(rows)), at.clip(0, scouts)] for at in (first, last))
        high[rows] = np.where(np.isneginf(top), low[rows] - 1, high[rows])
        narrowed = (high - low)[rows]
        rows = rows[(narrowed < widths / 2) & (narrowed > scouts)]
    return low, high


def log_window_sums(log_weight: LogWeight, low: Array, high: Array, noise: float = 0.0) -> Array:
    """log Σ exp(log_weight) over each window. `noise` is the rounding error of the log weight."""
    sums = np.full(len(low), -np.inf)
    rows = np.flatnonzero(high >= low)
    for points in _POINTS:
        if not len(rows):
            return sums
        strides = np.ceil((high - low + 1)[rows] / points)
        values = low[rows, None] + strides[:, None] * np.arange(points)
        inside = values <= high[rows, None]
        logs = _on_grid(log_weight, np.minimum(values, high[rows, None]), rows)
        ends = np.maximum(logs[:, 0], logs[:, -1])
        logs = np.where(inside, logs, -np.inf)
        whole = log_sum(logs, 1)
        with np.errstate(invalid="ignore", over="ignore"):
            errors = np.abs(log_sum(logs[:, ::2], 1) + np.log(2) - whole) + np.exp(ends - whole + _LOG_END_WEIGHT)
        sums[rows] = whole + np.log(strides)
        rows = rows[(strides > 1) & ~(errors < _AGREEMENT + noise + _RELATIVE_NOISE * np.abs(whole))]
    if len(rows):
        edges = low[rows, None] + np.round((high - low + 1)[rows, None] * np.linspace(0, 1, 9))
        panels = np.repeat(rows, 8), edges[:, :-1].ravel(), edges[:, 1:].ravel()
        sums[rows] = resolve(log_weight, *panels, count=len(low), tolerance=1e-10, noise=lambda _: noise).log_sums()[
            rows
        ]
    return sums


def _on_grid(log_weight: LogWeight, values: Array, rows: Array) -> Array:
    return log_weight(values.ravel(), np.repeat(rows, values.shape[1])).reshape(values.shape)


def _ceilings(logs: Array) -> Array:
    """How high the log weight may be near each point: a local peak may rise by as much again as its steeper side."""
    padded = np.pad(logs, ((0, 0), (1, 1)), mode="edge")
    with np.errstate(invalid="ignore"):
        drops = np.array([logs - padded[:, :-2], logs - padded[:, 2:]])
    rises = np.where(np.isfinite(drops), drops, 0).max(axis=0)
    return np.asarray(logs + np.where((drops >= 0).all(axis=0), rises, 0))
