"""The chance of missing something on every one of several visits."""

from typing import NamedTuple

import numpy as np

from unseen.numerics.arrays import Array

# A product of four such odds is just within single precision. Past this logit, log(1 − p) is minus the logit.
_VISITS_PER_LOG, _HIGHEST_LOGIT = 4, 22


class Misses(NamedTuple):
    odds: Array
    """Of detection on each visit, held below overflow."""
    log_missed: Array
    """log Π(1 − p)."""
    caught: Array
    """1 − Π(1 − p)."""


def misses(logits: Array) -> Misses:
    """Over the first axis, with few logarithms and no loss of digits when p is tiny."""
    if not logits.max(initial=0) <= _HIGHEST_LOGIT:
        odds, log_missed, caught = misses(held := np.fmin(logits, _HIGHEST_LOGIT))
        return Misses(odds, log_missed - (logits - held).sum(axis=0), caught)
    odds = np.exp(logits)
    log_missed, caught = _of_a_few(odds[:_VISITS_PER_LOG])
    for start in range(_VISITS_PER_LOG, len(odds), _VISITS_PER_LOG):
        log_missed_too, caught_later = _of_a_few(odds[start : start + _VISITS_PER_LOG])
        log_missed += log_missed_too
        caught += (1 - caught) * caught_later
    return Misses(odds, log_missed, caught)


def _of_a_few(odds: Array) -> tuple[Array, Array]:
    """From Π(1 + odds), and its excess over 1."""
    excess = odds[:1].sum(axis=0)
    product = excess + 1
    for visit in odds[1:]:
        product *= visit
        excess += product
        np.add(excess, 1, out=product)
    excess /= product
    return np.negative(np.log(product, out=product), out=product), excess
