"""Sum a model with one unknown, whatever its size or tail."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from unseen.errors import InputError
from unseen.exact.distribution import Distribution, Tabulated
from unseen.exact.model import Model
from unseen.exact.protocols import TOTAL
from unseen.exact.solution import LOG_LEFT_OUT, LeftOut, Solution, Truncated, evaluate
from unseen.exact.spread import Spread
from unseen.numerics.arrays import Array
from unseen.numerics.search import Range
from unseen.numerics.summation import doubling_panels, resolve

LogWeight = Callable[[Array], Array]

_LISTED = 2048  # a table this long is quicker than panels
_LISTED_OPAQUE = 2**16  # a user's function may do anything, so list more of it
_FARTHEST = 2.0**110  # corrections to a power-law tail, of order (animals seen)²/N, have died out here


class Line(Solution):
    def __init__(self, model: Model) -> None:
        self.model = model
        low, high = model.range(TOTAL)
        if low > high:
            raise model.impossible()
        total = self._listed(low, high) or self._bounded(low, high) or self._spread(low, high)
        self._total, self.log_weight = total, total.log_weight

    def marginal(self, name: str) -> Distribution:
        return self._total

    def _listed(self, low: float, high: float) -> Tabulated | None:
        values = self.model.prior.support
        if values is None and high - low >= (16 * _LISTED_OPAQUE if self.model.opaque else _LISTED):
            return None
        values = np.arange(low, high + 1) if values is None else values
        logs = evaluate(self.model.log_weight, [values])
        if np.isneginf(logs).all():
            raise self.model.impossible()
        self.left_out = LeftOut(0.0, is_bound=True)
        return Tabulated(values, logs)

    def _bounded(self, low: float, high: float) -> Tabulated | None:
        """A likelihood is at most one, so the prior's mass beyond a table bounds what the table leaves out."""
        model = self.model
        log_mass = 4 * LOG_LEFT_OUT
        for _ in range(2 if model.prior.normalised and not model.opaque else 0):
            last = min(high, model.prior.reach(log_mass).get(TOTAL, math.inf))
            if not low <= last < low + _LISTED:
                break
            values = np.arange(low, last + 1)
            logs = model.log_weight(values)
            if np.isneginf(logs).all():
                break
            table = Truncated(values, logs, (low, high), lambda far: model.log_weight(far) - self.log_weight)
            if log_mass - table.log_weight < 1.5 * LOG_LEFT_OUT:
                self.left_out = LeftOut(math.exp(log_mass - table.log_weight), is_bound=True)
                return table
            log_mass = table.log_weight + 2 * LOG_LEFT_OUT
        return None

    def _spread(self, low: float, high: float) -> Spread:
        model = self.model
        landmarks = [mark for observation in model.observations for mark in observation.landmarks]
        if model.opaque:
            edge, tail = (high + 1, math.inf) if high < 2**44 else _probe_tail(model, low)
            landmarks.extend(low + np.arange(0, _LISTED_OPAQUE, 255))
        else:
            edge, tail = min(high + 1, _FARTHEST), model.tail()
        if tail <= 1:
            raise model.improper()
        # Built-in likelihoods lose digits in step with the animals seen; `gammaln` in a user's, in step with N.
        noise = (lambda values: 2e-14 * values) if model.opaque else (lambda _: 1e-14 * low)
        found = spread(model.log_weight, (low, high), edge, tail, landmarks, noise=noise)
        if found is None:
            raise model.impossible()
        total, log_dropped = found
        self.left_out = LeftOut(math.exp(log_dropped - total.log_weight), is_bound=False)
        return total


def spread(
    log_weight: LogWeight,
    ends: Range,
    edge: float,
    tail: float,
    landmarks: Iterable[float] = (),
    **accuracy: Any,
) -> tuple[Spread, float] | None:
    """The distribution with these log weights and the log weight that it drops; None if all weights are zero."""
    low = ends[0]
    _, starts, _ = doubling_panels(np.array([low]), np.array([edge - 1]))
    marks = np.round(np.array([*landmarks], dtype=float))
    edges = np.unique(np.concatenate([starts, marks[(marks > low) & (marks < edge)], [edge]]))
    rows = np.zeros(len(edges) - 1, dtype=np.intp)
    order = highest_moment(tail)
    pieces = resolve(lambda values, _: log_weight(values), rows, edges[:-1], edges[1:], order=order, **accuracy)
    if not len(pieces.panels.rows) and np.isneginf(pieces.points.logs).all():
        return None
    found = Spread(log_weight, ends, pieces, edge, tail)
    if edge <= ends[1] and math.isinf(tail) and found.sf((low + edge) / 2) > 1e-12:
        raise InputError(f"The posterior reaches beyond {edge / 2:.0e}, the limit. Give a firmer prior or `limits`.")
    return found, float(pieces.log_dropped[0])


def highest_moment(tail: float) -> int:
    """Of the mean and variance, how many exist."""
    return 2 if tail > 3 else 1 if tail > 2 else 0


def _probe_tail(model: Model, low: float) -> tuple[float, float]:
    """How far a user's function must be followed, and its tail exponent there, read off its slope.

    Such functions overflow or lose every digit at large N, so they are followed no further than needed.
    """
    peaks: list[float] = []
    for octave in range(4, 45):
        start = low + 2.0**octave
        try:
            peaks.append(float(model.log_weight(start + np.arange(12.0)).max()))
        except InputError:
            if len(peaks) > 1 and peaks[-1] < max(peaks) - 100:
                return low + 2.0 ** (octave - 1), math.inf
            raise
        if octave >= 32 and np.argmax(peaks) < len(peaks) - 10:
            if peaks[-1] == -math.inf:
                return start, math.inf
            slope = (peaks[-3] - peaks[-1]) / math.log(start / (low + 2.0 ** (octave - 2)))
            # Rounding error and the approach to the limit blur the last digits: 2.0001 must not pass for "above 2".
            if slope > 1.005:
                return start, round(slope) if abs(slope - round(slope)) < 0.005 else slope
    if peaks[-1] < max(peaks) - 100:
        return start, math.inf
    raise model.improper()
