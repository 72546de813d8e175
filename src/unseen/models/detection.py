"""The chance of missing something on every one of several visits."""

import numpy as np

from unseen.numerics.arrays import Array

_VISITS_PER_LOG = 4  # a longer product of odds could overflow


def missed_and_caught(odds: Array) -> tuple[Array, Array]:
    """log Π(1 − p) and 1 − Π(1 − p) over the first axis, with few logarithms and no loss of digits when p is tiny."""
    log_missed, caught = _of_a_few(odds[:_VISITS_PER_LOG])
    for start in range(_VISITS_PER_LOG, len(odds), _VISITS_PER_LOG):
        log_missed_too, caught_later = _of_a_few(odds[start : start + _VISITS_PER_LOG])
        log_missed += log_missed_too
        caught += (1 - caught) * caught_later
    return log_missed, caught


def _of_a_few(odds: Array) -> tuple[Array, Array]:
    """From Π(1 + odds), and its excess over 1."""
    excess = odds[:1].sum(axis=0)
    product = excess + 1
    for visit in odds[1:]:
        product *= visit
        excess += product
        np.add(excess, 1, out=product)
    if odds.dtype == np.float32 and not product.max() < np.inf:
        log_missed, caught = _of_a_few(odds.astype(float))
        return log_missed.astype(np.float32), caught.astype(np.float32)
    excess /= product
    return np.negative(np.log(product, out=product), out=product), excess
