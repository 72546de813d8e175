"""Learn the shape of a user's function of one unknown by trying it."""

import math

import numpy as np

from unseen.errors import InputError
from unseen.exact.model import Model
from unseen.exact.protocols import TOTAL
from unseen.exact.solution import LOG_LEFT_OUT, MOST_CELLS, evaluate
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import log_sum, scaled

_MOST_TURNS = 256  # peaks and troughs that get a panel's edge of their own; a function with more is jagged


def first_listed(model: Model) -> int:
    """A user's function may do anything, so this many of its first values are always listed."""
    return 2**9 if model.costly else 2**16


def turning_points(model: Model, low: float, edge: float) -> Array:
    """Peaks and troughs beyond the listed values, which a panel's 25 nodes could step over.

    The scouts are an 8,192th of the total apart, and so see a peak as narrow as a count's, √N, up to about N = 10^10.
    """
    last = min(edge - 1, model.prior.reach(-700).get(TOTAL, math.inf)) - low
    first = first_listed(model)
    if last <= first:
        return np.empty(0)
    values = low + np.geomspace(first, last, math.ceil(first / 8 * math.log(last / first)) + 2).round()
    logs = evaluate(model.log_weight, [values])
    weights = scaled(logs + np.log(values - low))[0]
    rises = np.sign(np.diff(np.maximum(logs, -1e300)))
    turns = np.flatnonzero(rises[1:] != rises[:-1]) + 1
    sharpness = np.abs(np.diff(weights, 2))[turns - 1]
    sharpest = np.argsort(-sharpness)[:_MOST_TURNS]
    return np.asarray(values[turns[sharpest[sharpness[sharpest] > 1e-16]]])


def is_jagged(model: Model, start: float) -> bool:
    """Whether the log weight keeps jumping from here on, so that no polynomial can stand in for it."""
    logs = model.log_weight(start + np.arange(float(first_listed(model))))
    with np.errstate(invalid="ignore"):
        bends = np.diff(logs, 2)
        sharp = bends[np.isfinite(bends) & (np.abs(bends) > 1e-4 + 1e-13 * (np.abs(logs[1:-1]) + 10 * start))]
    return bool(np.count_nonzero(np.diff(np.isfinite(logs))) + np.count_nonzero(np.diff(sharp > 0)) > 8)


def list_jagged(model: Model, low: float, high: float) -> tuple[Array, Array, float]:
    """Every value and log weight until the last half of them is negligible, and that half's share."""
    far = model.prior.reach(LOG_LEFT_OUT).get(TOTAL, high if high - low < MOST_CELLS else low)
    logs = np.empty(0)
    while len(logs) < MOST_CELLS and far - low < MOST_CELLS:
        more = np.arange(low + len(logs), min(low + max(2 * len(logs), 16 * first_listed(model)), high + 1))
        latest = evaluate(model.log_weight, [more])
        logs = np.append(logs, latest)
        with np.errstate(invalid="ignore"):
            log_share = -math.inf if more[-1] == high else log_sum(logs[len(logs) // 2 :]) - log_sum(logs)
        if more[-1] == high or (more[-1] >= far and log_share < LOG_LEFT_OUT - 10):
            return low + np.arange(len(logs)), logs, math.exp(log_share)
    raise InputError(
        f"The posterior is jagged, so every value must be listed, but it reaches past the limit of {MOST_CELLS:,}. "
        "Give a firmer prior or `limits`, or count in larger units."
    )


def probe_tail(model: Model, low: float) -> tuple[float, float]:
    """How far a user's function must be followed, and its tail exponent there, read off its slope.

    Such functions overflow or lose every digit at large N, so they are followed no further than needed.
    """
    sizes: list[float] = []  # log N
    peaks: list[float] = []
    for octave in range(4, 45):
        start = low + 2.0**octave
        try:
            peaks.append(float(model.log_weight(start + np.arange(12.0)).max()))
        except InputError:
            if peaks and peaks[-1] < max(peaks) - 100:
                return low + 2.0 ** (octave - 1), math.inf
            raise
        sizes.append(math.log(start))
        variances = np.add(peaks, 3 * np.array(sizes))
        # A cheap function is followed far in any case, for a second peak.
        if model.costly and octave >= 10 and variances[-1] < variances.max() - 100:
            return start, math.inf
        if octave < 32 or max(peaks) == -math.inf:
            continue
        if peaks[-1] == -math.inf:
            return start, math.inf
        with np.errstate(invalid="ignore"):
            earlier, slope = -np.diff(peaks[-5::2]) / np.diff(sizes[-5::2])
        # A power law has a steady slope; a lighter tail keeps steepening. Rounding error blurs the slope as N grows.
        blur = max(1e-4, 1e-14 * start)
        if abs(slope - earlier) < blur and slope > 1 + 2 * blur:
            return start, round(slope) if abs(slope - round(slope)) < 2 * blur else float(slope)
        if variances[-1] < variances.max() - (35 if octave == 44 else 100):
            return start, math.inf
    if max(peaks) == -math.inf:
        return start, math.inf
    if (reach := model.prior.reach(-100).get(TOTAL, math.inf)) < 2.0**100:
        return max(start, 2 * reach), math.inf  # the prior ends it, and the function has held up so far
    if abs(slope - earlier) < blur:
        raise model.improper()
    raise InputError(
        f"The posterior still has mass near {start:.0e}, the limit for a function of your own, and may be improper. "
        "Give a firmer prior or `limits`."
    )
