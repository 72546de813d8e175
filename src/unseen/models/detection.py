"""The chance of missing something on every one of several visits."""

from typing import NamedTuple

import numpy as np

from unseen.numerics.arrays import Array

# A product of four such odds is just within single precision. Past this logit, log(1 − p) is minus the logit.
_VISITS_PER_LOG, _HIGHEST_LOGIT = 4, 21


class Misses(NamedTuple):
    odds: Array
    """Of detection on each visit, held below overflow."""
    missed: Array
    """Π(1 − p)."""
    log_missed: Array
    caught: Array
    """1 − Π(1 − p)."""


def misses(logits: Array) -> Misses:
    """Over the first axis, with few logarithms and no loss of digits when p is tiny."""
    if not logits.max(initial=0) <= _HIGHEST_LOGIT:
        found = misses(held := np.fmin(logits, _HIGHEST_LOGIT))
        log_missed = found.log_missed - (logits - held).sum(axis=0)
        return found._replace(missed=np.exp(log_missed), log_missed=log_missed)
    odds = np.exp(logits)
    missed, caught = _of_a_few(odds[:_VISITS_PER_LOG])
    log_missed = np.log(missed)
    for start in range(_VISITS_PER_LOG, len(odds), _VISITS_PER_LOG):
        missed_too, caught_later = _of_a_few(odds[start : start + _VISITS_PER_LOG])
        caught += missed * caught_later
        missed *= missed_too
        log_missed += np.log(missed_too)
    return Misses(odds, missed, log_missed, caught)


def _of_a_few(odds: Array) -> tuple[Array, Array]:
    """The chances of being missed and caught, from Π(1 + odds) and its excess over 1."""
    excess = odds[:2].sum(axis=0)
    if len(odds) > 1:
        excess += odds[0] * odds[1]
    product = excess + 1
    for visit in odds[2:]:
        product *= visit
        excess += product
        np.add(excess, 1, out=product)
    missed = np.divide(1, product, out=product)
    excess *= missed
    return missed, excess
