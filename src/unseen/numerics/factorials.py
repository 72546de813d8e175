"""Factorial ratios and count probabilities that keep their digits at any size.

A difference of `gammaln` values is off by 1e-5 at N = 1e9. Here Stirling's formula is cancelled on paper, and only
small remainders are subtracted (the saddle-point form of Loader, 2000). Arguments may be real, and broadcast.
"""

import math
from typing import Any

import numpy as np
from scipy.special import gammaln, xlogy

from unseen.numerics.arrays import Array

_HALF_LOG_2PI = 0.5 * math.log(2 * math.pi)
_SERIES_FROM = 16.0  # five terms of Stirling's series reach double precision here


def _remainder(values: Any) -> Array:
    """log x! − (x log x − x), for x ≥ 0."""
    x = np.asarray(values, dtype=float)
    large = np.maximum(x, _SERIES_FROM)
    inverse = 1 / large
    square = inverse * inverse
    series = inverse * (1 / 12 - square * (1 / 360 - square * (1 / 1260 - square * (1 / 1680 - square / 1188))))
    result = np.asarray(0.5 * np.log(large) + _HALF_LOG_2PI + series)
    small = x < _SERIES_FROM
    if (few := x[small]).size:
        result[small] = gammaln(few + 1) - xlogy(few, few) + few
    return result


def _deviance(count: Any, mean: Any, gap: Any) -> Array:
    """count·log(count/mean) − gap, given gap = count − mean to full precision."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        return np.asarray(count * np.log1p(np.fmax(np.divide(gap, mean), 2**-52 - 1)) - gap)


def log_falling_ratio(total: Any, drawn: Any) -> Array:
    """log [total·(total−1)···(total−drawn+1) / total^drawn], for drawn ≤ total."""
    left = np.maximum(total - drawn, 0.0)
    return np.asarray(_remainder(total) - _remainder(left) - _deviance(left, total, -drawn))


def log_falling(total: Any, drawn: Any) -> Array:
    """log [total! / (total − drawn)!], for drawn ≤ total."""
    return np.asarray(log_falling_ratio(total, drawn) + xlogy(drawn, total))


def log_rising_ratio(start: Any, steps: Any) -> Array:
    """log [Γ(start + steps) / (Γ(start) start^steps)], for start > 0."""
    end = start + steps
    return np.asarray((end - 1) * np.log1p(steps / start) - steps + _remainder(end) - _remainder(start))


def log_rising(start: Any, steps: Any) -> Array:
    """log [Γ(start + steps) / Γ(start)], for start > 0."""
    return np.asarray(log_rising_ratio(start, steps) + steps * np.log(start))


def log_choose(total: Any, chosen: Any) -> Array:
    """The log binomial coefficient, for 0 ≤ chosen ≤ total."""
    fewer = np.minimum(chosen, total - chosen)
    return np.asarray(log_falling(total, fewer) - gammaln(fewer + 1))


def log_poisson(count: Any, mean: Any) -> Array:
    """The log Poisson probability of a count ≥ 0."""
    return np.asarray(-_remainder(count) - _deviance(count, mean, count - mean))


def log_binomial(hits: Any, misses: Any, rate: Any, miss_rate: Any) -> Array:
    """The log binomial probability; −inf for negative misses. Both rates are given, as either may be tiny."""
    possible = misses >= 0
    misses = np.maximum(misses, 0.0)
    trials = hits + misses
    gap = hits * miss_rate - misses * rate
    spread = _remainder(trials) - _remainder(hits) - _remainder(misses)
    logs = spread - _deviance(hits, trials * rate, gap) - _deviance(misses, trials * miss_rate, -gap)
    return np.asarray(np.where(possible, logs, -np.inf))
